"""A step's entry in kgen.lock, and the pins that follow from it."""

from __future__ import annotations

import re
from functools import lru_cache

from kgen import references
from kgen.lockfile.entries import MACHINES, Request, Resolution
from kgen.rendering.images import Images
from kgen.rendering.pipelines.packages import Requirement, StepPackages, torch

ASSUMED_PYTHON = "3.12"
ASSUMED_LIBC = "glibc 2.28"

_PYTHON_TAG = re.compile(r"(?:^python:|(?<![a-z])py(?:thon)?-?)3\.?([89]|[1-9][0-9])(\.[0-9]{1,3})?(?![0-9])")
# By a word in the image's name or tag. The first match counts.
_LIBC = {
    "alpine|musl": "musl",
    "buster|ubi8": "glibc 2.28",
    r"bullseye|focal|ubuntu-?20\.04": "glibc 2.31",
    "ubi9": "glibc 2.34",
    r"jammy|ubuntu-?22\.04": "glibc 2.35",
    r"noble|ubuntu-?24\.04": "glibc 2.39",
    "trixie": "glibc 2.41",
    "bookworm|(?:^|/)python:": "glibc 2.36",
}


def request_of(packages: StepPackages, image: str, images: Images) -> Request:
    """The image's Python is what `images` declares, else its PYTHON_VERSION, else what its tag says."""
    key, locked = images.key(image), images.lock and images.lock.image(image)
    tagged, libc = _from_name(image)
    declared = images.config.images[key].python if key is not None else None
    python = declared or (locked.python if locked else None) or tagged
    return Request.model_construct(
        requirements=_sorted(packages.requirements),
        constraints=_sorted(packages.constraints),
        cpu_first=_sorted(torch.installed_first(packages)),
        index_url=packages.index_url,
        extra_index_urls=packages.extra_index_urls,
        find_links=packages.find_links,
        options=packages.options,
        python=python or ASSUMED_PYTHON,
        libc=libc or ASSUMED_LIBC,
        assumed=(*(() if python else ("python",)), *(() if libc else ("libc",))),
    )


def pinned(packages: StepPackages, image: str, images: Images) -> StepPackages:
    """Requirements with hashes are exact already. Whether the pins cover every architecture is a rule's to say."""
    if not images.lock or any(each.hashes for each in packages.requirements):
        return packages
    entry = images.lock.packages.get(request_of(packages, image, images), {})
    own = {arch: each for arch, each in entry.items() if arch in packages.architectures or not packages.architectures}
    return packages._replace(pins=_pins(own, packages))


def _pins(resolutions: dict[str, Resolution], packages: StepPackages) -> tuple[Requirement, ...]:
    """A pin is a constraint, which installs nothing. So it needs a marker only where it may not hold everywhere."""
    versions: dict[str, dict[str, list[str]]] = {}
    for arch, resolution in sorted(resolutions.items()):
        for name, package in resolution.installs.items():
            if package.version:
                versions.setdefault(name, {}).setdefault(package.version, []).append(MACHINES[arch])
    covered = set(packages.architectures) == {arch for arch, each in resolutions.items() if not each.unchecked}
    return tuple(
        Requirement(name, packages.at, specifier=f"=={version}", marker=marker)
        for name, choices in sorted(versions.items())
        for version, machines in choices.items()
        for marker in ["" if covered and len(choices) == 1 else _on(machines)]
    )


def _on(machines: list[str]) -> str:
    return " or ".join(f"platform_machine == '{machine}'" for machine in machines)


def _sorted(requirements: tuple[Requirement, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(map(str, requirements))))


@lru_cache(maxsize=1024)
def _from_name(image: str) -> tuple[str, str]:
    if not (reference := references.maybe(image)):
        return "", ""
    name = f"{reference.repository}:{reference.tag}".lower()
    python = _PYTHON_TAG.search(name.rpartition("/")[2])
    libc = next((libc for words, libc in _LIBC.items() if re.search(words, name)), "")
    return f"3.{python[1]}{python[2] or ''}" if python else "", libc
