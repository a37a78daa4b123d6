"""Running uv's resolver, which is never allowed to build anything, and reading what it says."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

from kgen.lock import Failure, http
from kgen.lock.sources import Sources
from kgen.lock.target import Target

_SECONDS = 900
_KEPT = ("UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES")  # they cannot change the answer
_NAME = r"([a-z0-9][a-z0-9-]*)"
_LINE = re.compile(rf"{_NAME}(?:==(\S+)| @ (\S+))[^#]*?(?:\s+# via (.*))?")
_MISSING = (
    rf"{_NAME}\S* ha(?:s|ve) no (?:usable )?wheels",
    rf"Wheels are (?:available|required) for `{_NAME}`",
    rf"{_NAME}\S* was not found",
    rf"there (?:is no version|are no versions) of {_NAME}",
    rf"{_NAME}\S* depends? on Python",
    rf"only {_NAME}[<>]\S* is available",
)


class Chosen(NamedTuple):
    version: str  # or else
    url: str
    parents: tuple[str, ...]


class NoSolution(Exception):
    """uv's proof that nothing meets the requirements."""

    def __init__(self, output: str) -> None:
        self.text = re.sub(r"\{[^{}]*\}", "", output)  # less the markers

    @property
    def proof(self) -> str:
        return " ".join(self.text[self.text.find("Because") :].partition("hint:")[0].split())

    @property
    def want_building(self) -> list[str]:
        return re.findall(rf"Wheels are required for `{_NAME}`", self.text)

    @property
    def missing(self) -> str:
        return next((match[1] for each in _MISSING if (match := re.search(rf"(?<![\w.=-]){each}", self.text))), "")

    @property
    def parents(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for parent, child in re.findall(rf"(?<!\S){_NAME}\S* depends? on (?:one of: )?(?={_NAME})", self.proof):
            found.setdefault(child, []).append(parent)
        return found


class Uv:
    """One request on one target. Addresses go in files of `folder`, which only this user can read."""

    def __init__(self, folder: Path, cache: Path, sources: Sources, target: Target) -> None:
        self.folder, self.cache, self.sources, self.target = folder, cache, sources, target

    def compile(
        self, requirements: Sequence[str], constraints: Sequence[str], excluded: Sequence[str], options: Sequence[str]
    ) -> dict[str, Chosen]:
        """Raises NoSolution, or Failure where uv could not ask."""
        first, *others = self.sources.indexes or [""]
        places = [f"--index-url {first}" if first else "--no-index", *(f"--extra-index-url {url}" for url in others)]
        places += [f"--find-links {url}" for url in self.sources.links]
        files = {"step": [*places, *requirements], "constraints": constraints, "excludes": excluded}
        for name, lines in files.items():
            (self.folder / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
        done = self._run(["step.txt", "--constraints=constraints.txt", "--excludes=excludes.txt", *options])
        if not done.returncode:
            matches = filter(None, (_LINE.fullmatch(line.rstrip()) for line in done.stdout.splitlines()))
            return {m[1]: Chosen(m[2] or "", m[3] or "", tuple((m[4] or "").split(", "))) for m in matches}
        if "No solution found" in done.stderr:
            raise NoSolution(done.stderr)
        lines = [re.sub(r"^(?:error|cause): ", "", line.strip()) for line in done.stderr.splitlines() if line.strip()]
        cause = ": ".join(dict.fromkeys(lines[:1] + lines[-1:])) or f"it ended with {done.returncode}"
        raise Failure(f"uv says: {cause}", "check the step's indexes, the network and the proxy settings")

    def _run(self, arguments: list[str]) -> subprocess.CompletedProcess[str]:
        fixed = ["--only-binary=:all:", "--index-strategy=unsafe-best-match"]  # the latter is how pip chooses
        fixed += ["--no-config", "--no-python-downloads", f"--python={sys.executable}", f"--cache-dir={self.cache}"]
        fixed += ["--no-header", "--annotation-style=line", "--color=never", "--no-progress"]
        fixed += [f"--python-version={self.target.python}", f"--python-platform={self.target.uv_platform}"]
        try:
            return subprocess.run(
                [find_uv_bin(), "pip", "compile", *fixed, *arguments],
                cwd=self.folder,
                env=_environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"uv found no answer in {_SECONDS} seconds", "pin some of the step's packages") from None
        except OSError as cause:
            raise Failure(f"cannot run uv: {cause.strerror or cause}", "install kgen again") from cause


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name in _KEPT or not name.startswith(("UV_", "RUST_"))}
    bundle = {"SSL_CERT_FILE": os.path.abspath(found)} if (found := http.certificate_bundle()) else {}
    return kept | bundle | {"UV_NO_WRAP": "1"}
