"""What a step installs, and from where."""

from __future__ import annotations

import shlex
from typing import NamedTuple

from kgen.core.findings import At, Place
from kgen.core.objects import Json, compact
from kgen.core.quantity import Quantity


class Requirement(NamedTuple):
    name: str  # normalised, as in `python-swiftclient`
    at: At
    extras: tuple[str, ...] = ()
    specifier: str = ""
    url: str = ""
    marker: str = ""
    hashes: tuple[str, ...] = ()

    @property
    def pin(self) -> str:
        """The one version that it allows, or nothing."""
        version = self.specifier.removeprefix("==")
        return version if version != self.specifier and not set(version) & set("*,=") else ""

    def __str__(self) -> str:
        """As PEP 508 spells it."""
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        version = f" @ {self.url}" if self.url else self.specifier
        return f"{self.name}{extras}{version}" + (f" ; {self.marker}" if self.marker else "")


class StepPackages(NamedTuple):
    """A Python step's packages as pip gets them, with `torch: cpu` applied, and what is known of where they go."""

    at: Place  # the step
    requirements: tuple[Requirement, ...] = ()
    constraints: tuple[Requirement, ...] = ()
    index_url: str = ""  # without one, the image's own or PyPI
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    options: tuple[str, ...] = ()  # further lines of a requirements file, such as --pre
    torch: str | None = None
    architectures: tuple[str, ...] = ()  # none where nothing says
    disk: Quantity | None = None
    pins: tuple[Requirement, ...] = ()  # from kgen.lock; pip gets them as constraints

    def pip_call(self) -> Json:
        """One run of pip, as `pod/install.py` takes it."""
        sources = [("--index-url", self.index_url)] if self.index_url else []
        sources += [("--extra-index-url", url) for url in self.extra_index_urls]
        sources += [("--find-links", url) for url in self.find_links]
        lines = [*(f"{option} {shlex.quote(url)}" for option, url in sources), *self.options]
        lines += map(_line, self.requirements)
        return compact({"requirement": lines, "constraint": list(map(_line, self.constraints + self.pins))})


def _line(requirement: Requirement) -> str:
    return " --hash=".join([str(requirement), *requirement.hashes])
