"""A step's entry in kgen.lock, and the pins that follow from it."""

from __future__ import annotations

from kgen.engine.render.images import Images
from kgen.lockfile.entries import MACHINES, Request, Resolution
from kgen.systems.kfp.render.packages import Requirement, StepPackages, torch
from kgen.systems.kfp.render.packages.image import python_and_libc

ASSUMED_PYTHON = "3.12"
ASSUMED_LIBC = "glibc 2.28"


def request_of(packages: StepPackages, image: str, images: Images) -> Request:
    python, libc = python_and_libc(image, images)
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
