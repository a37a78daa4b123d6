"""What kgen has to say about its input, and where."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

from kgen.credentials import HIDDEN
from kgen.credentials.lines import shown_line
from kgen.credentials.masking import masked
from kgen.credentials.values import credentials_in, scalars, value_at

Severity = Literal["error", "warning", "note"]
KeyPath = tuple[str | int, ...]
_END = 1000  # characters that a long message keeps at each end


class KgenError(Exception):
    """kgen could not do the job at all, whatever the input says. Commands exit with 2."""

    def __init__(self, message: str, help: str = "") -> None:
        super().__init__(masked(message))
        self.help = masked(help)

    @staticmethod
    def of(failure: OSError) -> KgenError:
        return KgenError(f"{failure.filename}: {failure.strerror}" if failure.filename else str(failure))


class Location(NamedTuple):
    """A spot in a file. Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1
    path: str = ""
    text: str = ""  # the whole line, for showing
    content: str = ""  # the whole file, which tells whether the line may be shown
    shift: int = 0  # how far masking has moved the column's character in `text`

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def masked(self) -> Location:
        """As it may be shown."""
        line = shown_line(self.text, self.line, self.column, self.content)
        return Location(
            self.file, self.line, self.column, masked(self.path), line.text, shift=line.column - self.column
        )


class Locator(Protocol):
    """Something that was read from files, and can find a path in them again."""

    def locate(self, path: KeyPath, *, key: bool = False) -> Location:
        """The deepest part of `path` that was written. With `key`, its key rather than its value."""


class Place(NamedTuple):
    """A path that has not been looked up yet: in the environment's kgen.yaml, unless `source` says otherwise."""

    path: KeyPath
    source: Locator | None = None
    key: bool = False

    def __truediv__(self, part: str | int) -> Place:
        return Place((*self.path, part), self.source)


At = Place | KeyPath | Location


class Problem(NamedTuple):
    """A finding before its place is turned into a file and a line."""

    severity: Severity
    code: str
    at: At
    message: str
    help: str
    notes: tuple[tuple[str, At], ...] = ()  # each reads as its text, then "at FILE:LINE"


def error(code: str, at: At, message: str, help: str, *notes: tuple[str, At]) -> Problem:
    """It will certainly fail."""
    return Problem("error", code, at, message, help, notes)


def warning(code: str, at: At, message: str, help: str, *notes: tuple[str, At]) -> Problem:
    """It looks wrong, but may be deliberate."""
    return Problem("warning", code, at, message, help, notes)


def note(code: str, at: At, message: str, help: str, *notes: tuple[str, At]) -> Problem:
    """Something was not checked, or is good to know."""
    return Problem("note", code, at, message, help, notes)


class Invalid(Exception):
    """Input too broken to carry on with."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("; ".join(problem.message for problem in problems))
        self.problems = problems


class Finding(NamedTuple):
    """One thing that is wrong or unchecked, where it is, and how to fix it."""

    severity: Severity
    code: str
    message: str
    help: str
    location: Location
    notes: tuple[tuple[str, Location], ...] = ()


def locate(at: At, default: Locator | None) -> Location:
    """Turn any kind of place into a file and a line. `default` is the environment's kgen.yaml."""
    if isinstance(at, Location):
        return at
    place = at if isinstance(at, Place) else Place(at)
    source = place.source or default
    return source.locate(place.path, key=place.key) if source else Location("", path=dotted(place.path))


def resolve(problems: Iterable[Problem], default: Locator | None) -> list[Finding]:
    """Locate problems, mask their credentials, drop repeats, and sort them the worst first, then in file order."""
    findings = {_finding(problem, default) for problem in problems}
    rank = {"error": 0, "warning": 1, "note": 2}
    return sorted(findings, key=lambda f: (rank[f.severity], f.location, f))


def _finding(problem: Problem, default: Locator | None) -> Finding:
    location = locate(problem.at, default)
    known = _credentials_at(problem, location, default)
    if problem.code.startswith("secret/"):  # it points at one, which a line's text alone may not give away
        location = location._replace(text="")
    message, help = (_shortened(masked(text, known)) for text in (problem.message, problem.help))
    notes = tuple((masked(text, known), locate(at, default).masked()) for text, at in problem.notes)
    return Finding(problem.severity, problem.code, message, help, location.masked(), notes)


def _credentials_at(problem: Problem, location: Location, default: Locator | None) -> set[str]:
    """Those of the line, and those of the value as it was read: a message has 0123 as 83, and an alias as its value."""
    line = shown_line(location.text, location.line, location.column, location.content)
    if isinstance(problem.at, Location):
        return set(line.hidden)
    path, source, _ = problem.at if isinstance(problem.at, Place) else Place(problem.at)
    value = value_at(getattr(source or default, "data", None), path)
    known = set() if line.is_confidential else set(line.hidden)
    if {"data", "stringData"} & set(path) if line.is_confidential else line.text.startswith(HIDDEN, line.column - 1):
        return known | {text for _, text in scalars(value)}
    # A CRD's rule, or kubeconform, may quote any part of what it refuses.
    return known | credentials_in(value) if problem.code.startswith("schema/") else known


def _shortened(text: str) -> str:
    """A message may quote a value of any length."""
    return text if len(text) <= 2 * _END else f"{text[:_END]}...{text[-_END:]}"


def has_errors(findings: Iterable[Finding | Problem]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def dotted(path: KeyPath) -> str:
    """A path as findings spell it: `queues.gpu-a.namespaces[0]`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
