"""What uv printed. Its words are no interface, so those that are not known here are a Failure, never an answer."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from packaging.version import VERSION_PATTERN

from kgen.http import Failure

_NAME = r"([a-z0-9][a-z0-9-]*)"
_LINE = re.compile(rf"{_NAME}(?:==(\S+)| @ (\S+))(?: +; [^#]*?)?(?: +# via (.*))?")
_VERSION = re.compile(VERSION_PATTERN, re.VERBOSE)
_CONCLUSION = "your requirements are unsatisfiable."
_MISSING = (
    rf"{_NAME}\S* ha(?:s|ve) no (?:usable )?wheels",
    rf"Wheels are (?:available|required) for `{_NAME}`",
    rf"{_NAME}\S* was not found",
    rf"there (?:is no version|are no versions) of {_NAME}",
    rf"{_NAME}\S* (?:depends? on|requires?) Python",
    rf"{_NAME}\S* (?:was|were) yanked",
    rf"{_NAME}\S* ha(?:s|ve) (?:an invalid package format|invalid metadata|inconsistent metadata)",
    rf"only {_NAME}[<>]\S* is available",
)
# Beside packages, these are all the words of a proof that requirements contradict each other.
_CONTRADICTION = re.compile(
    r"all|and|are|available|be|[Bb]ecause|And|can|cannot|conclude|depends?|following|from|incompatible|is|know|of|on|"
    r"one|only|requirements|requires?|that|the|unsatisfiable|used|versions|we|which|you|your|\(\d+\)"
)
_QUOTED_CHARACTERS = 300


class Chosen(NamedTuple):
    version: str  # or else
    url: str
    parents: tuple[str, ...]


def chosen(output: str, roots: Collection[str]) -> dict[str, Chosen]:
    """The packages of a solution. Every line must be read, and every one of `roots` be there."""
    found = {}
    for line in (line.rstrip() for line in output.splitlines() if line.strip() and not line.startswith("#")):
        if not (match := _LINE.fullmatch(line)) or (match[2] and not _VERSION.fullmatch(match[2])):
            raise unknown(line)
        found[match[1]] = Chosen(match[2] or "", match[3] or "", tuple((match[4] or "").split(", ")))
    if not found.keys() >= set(roots):
        raise unknown(output)
    return found


def refusal(errors: str, status: int) -> NoSolution | Failure:
    if "No solution found" in errors:
        return NoSolution(errors)
    said = errors[max(errors.find("error: "), 0) :]  # less the warnings
    lines = [re.sub(r"^(?:error|cause): ", "", line.strip()) for line in said.splitlines() if line.strip()]
    cause = ": ".join(dict.fromkeys(lines[:1] + lines[-1:])) or f"it ended with {status}"
    return Failure(f"uv says: {cause}", "check the step's packages and indexes, the network and the proxy settings")


def unknown(text: str) -> Failure:
    """Cut between words, so that half a secret cannot slip past redaction."""
    quoted = shortened(" ".join(text.split()), _QUOTED_CHARACTERS) or "(nothing)"
    help = "mend the packages, if its words name a fault; or install kgen again, with the uv that it asks for"
    return Failure(f"kgen does not understand this answer of uv's: {quoted}", help)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rpartition(' ')[0]} ..."


class NoSolution(Exception):
    """uv's proof that nothing meets the requirements."""

    def __init__(self, output: str) -> None:
        without_markers = re.sub(r"\{[^{}]*\}", "", output.partition("No solution found")[2])
        self.text = " ".join(without_markers.split())

    @property
    def proof(self) -> str:
        return self.text[max(self.text.find("Because"), 0) :].partition("hint:")[0].strip()

    @property
    def lacking(self) -> list[str]:
        """The packages of which some versions cannot be had."""
        return [name for each in _MISSING for name in re.findall(rf"(?<![\w.=-]){each}", self.text)]

    @property
    def missing(self) -> str:
        """The one to blame. If uv got as far as its dependencies, a package had versions that could be had."""
        usable = {parent for parents in self.parents.values() for parent in parents}
        return next((name for name in self.lacking if name not in usable), "")

    @property
    def parents(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for parent, child in re.findall(rf"(?<!\S){_NAME}\S* depends? on (?:one of: )?(?={_NAME})", self.proof):
            found.setdefault(child, []).append(parent)
        return found

    @property
    def packages(self) -> set[str]:
        """Those that it is about, found in several ways, so that no one phrase decides."""
        with_versions = re.findall(rf"(?<!\S){_NAME}(?:\[\S*\])?[<>=!~]", self.proof)
        named = re.findall(rf"versions of {_NAME}", self.proof)
        return {*self.lacking, *with_versions, *named, *self.parents}

    def is_understood(self, roots: Collection[str]) -> bool:
        """Whether it names a package that cannot be had, or says no more than that requirements contradict."""
        names = {*roots, *self.packages}
        words = (word.rstrip(".,:") for word in self.proof.split())
        others = (word for word in words if re.split(r"[\[<>=!~]", word)[0] not in names)
        has_a_cause = bool(self.lacking) or all(map(_CONTRADICTION.fullmatch, others))
        return has_a_cause and self.proof.endswith(_CONCLUSION) and "could not be fetched" not in self.proof
