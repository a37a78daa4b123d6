"""Running uv's resolver, which is never allowed to build anything."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from kgen import http
from kgen.http import Failure
from kgen.lock.sources import Sources
from kgen.lock.target import Target
from kgen.lock.uv_messages import refusal

_SECONDS = 900
_KEPT = ("UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES")  # they cannot change the answer


class Uv:
    """One request on one target. Addresses go in files of `folder`, which only this user can read."""

    def __init__(self, folder: Path, cache: Path, sources: Sources, target: Target) -> None:
        self.folder, self.cache, self.sources, self.target = folder, cache, sources, target

    def compile(
        self, requirements: Sequence[str], constraints: Sequence[str], excluded: Sequence[str], options: Sequence[str]
    ) -> str:
        """The solution, as uv prints it. Raises NoSolution, or Failure where uv could not ask."""
        first, *others = self.sources.indexes or [""]
        places = [f"--index-url {first}" if first else "--no-index", *(f"--extra-index-url {url}" for url in others)]
        places += [f"--find-links {url}" for url in self.sources.links]
        files = {"step": [*places, *requirements], "constraints": constraints, "excludes": excluded}
        for name, lines in files.items():
            (self.folder / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
        done = self._run(["step.txt", "--constraints=constraints.txt", "--excludes=excludes.txt", *options])
        if done.returncode:
            raise refusal(done.stderr, done.returncode)
        return done.stdout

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
