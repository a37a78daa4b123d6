"""Steps' packages against the lock."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from kgen.core.findings import At, Problem, error, note, warning
from kgen.core.objects import text
from kgen.core.state import DesiredState
from kgen.core.words import listing
from kgen.core.workloads import Pod
from kgen.engine.check.wording import only_if
from kgen.engine.placement import destinations
from kgen.engine.render.images import Images
from kgen.lockfile.entries import MACHINES, Lock, Request, Resolution, Unavailable
from kgen.systems.kfp.render.packages import StepPackages
from kgen.systems.kfp.render.packages.locked import request_of
from kgen.systems.kfp.render.step_pod import StepPod

# pip keeps every download until it has unpacked them all, and a wheel unpacks to about twice its size.
DISK_PER_DOWNLOADED_BYTE = 3
LARGE = 500_000_000
_CUDA = re.compile(r"nvidia-.*|cuda-.*|triton")
ASSUMED_ARCHITECTURE = "amd64"


class Install(NamedTuple):
    """A step that has packages."""

    pod: Pod
    packages: StepPackages
    request: Request
    architectures: tuple[str, ...]
    assumed: bool  # it may also run on nodes of unknown architecture, which are taken for amd64


def installs(state: DesiredState, lock: Lock | None) -> Iterator[Install]:
    images = Images(state.config, lock)
    for pod in state.pods:
        if isinstance(pod, StepPod) and pod.packages and pod.packages.requirements:
            where = destinations(pod, state)
            assumed = where.unknown_architecture or not where.architectures
            architectures = {*where.architectures, *([ASSUMED_ARCHITECTURE] if assumed else [])} & MACHINES.keys()
            request = request_of(pod.packages, text(pod.spec, "containers", 0, "image"), images)
            yield Install(pod, pod.packages, request, tuple(sorted(architectures)), assumed)


def check(state: DesiredState, lock: Lock) -> Iterator[Problem]:
    told = state.rendered.problems if state.rendered else []
    no_torch = {problem.at for problem in told if problem.code == "packages/no-torch-for-architecture"}
    for step in installs(state, lock):
        entry = lock.packages.get(step.request, {})
        known = {arch: entry[arch] for arch in step.architectures if arch in entry and not entry[arch].unchecked}
        yield from _gaps(step, entry, pinning=state.config.pin.packages)
        yield from (problem for problem in _unavailable(step, known) if problem.at not in no_torch)
        yield from _sources(step, known)
        yield from _disk(step, known)


def _gaps(step: Install, entry: dict[str, Resolution], *, pinning: bool) -> Iterator[Problem]:
    at, subject = step.packages.requirements[0].at, f"the packages of {step.pod.what}"
    gaps: dict[tuple[str, str], list[str]] = {}
    for arch in step.architectures:
        if arch not in entry:
            gaps.setdefault(("kgen.lock has no entry for them", "run `kgen lock`"), []).append(arch)
        elif entry[arch].unchecked:
            gaps.setdefault((entry[arch].unchecked, "pin them yourself, or put them in the image"), []).append(arch)
    for (cause, help), architectures in gaps.items():
        what = f"{subject} on {listing(architectures)}, as {cause}"
        if not pinning:
            yield note("lock/not-checked", at, f"not checked: {what}", help)
        elif architectures[0] in entry:
            yield warning("lock/not-pinned", at, f"not pinned: {what}", help)
        else:
            yield error("lock/cannot-pin", at, f"cannot pin {what}", help, ("pin is set", ("pin",)))
    if not gaps and "python" in step.request.assumed:
        message = f"the packages were resolved for Python {step.request.python}, as the image does not say which it has"
        help = "add the image under `images`, with its `python`"
        found = warning if pinning else note
        yield found("lock/python-assumed", step.pod.at("spec", "containers", 0, "image"), message, help)
    if not gaps and step.assumed:
        message = f"not checked: {subject} on nodes of an unknown architecture, which is taken for amd64"
        yield note("lock/not-checked", at, message, "give the step a `platform`, and each platform its `arch`")


def _unavailable(step: Install, known: dict[str, Resolution]) -> Iterator[Problem]:
    """An error where the step is sent to that architecture, or can run on no other."""
    faults: dict[tuple[str, tuple[str, ...]], dict[str, Unavailable]] = {}
    for arch, resolution in known.items():
        if fault := resolution.unavailable:
            faults.setdefault((fault.package, fault.via), {})[arch] = fault
    certain = bool(step.pod.platforms) or sum(map(len, faults.values())) == len(step.architectures)
    for (name, via), where in faults.items():
        message = (
            f"{name or 'this set of packages'} cannot be had on {listing(where)} with Python {step.request.python}"
        )
        reason = next(iter(where.values())).reason
        help = f"change the packages, the image or the platform, then run `kgen lock`. {reason}"
        yield only_if(certain, error("lock/package-unavailable", _at(step, name, via), message + _via(via), help))


def _sources(step: Install, known: dict[str, Resolution]) -> Iterator[Problem]:
    built: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for arch, resolution in known.items():
        for name, package in resolution.installs.items():
            if package.source:
                built.setdefault((name, package.version, package.via), []).append(arch)
    for (name, version, via), architectures in built.items():
        message = f"{name} {version}".strip() + f" would be built from source on {listing(architectures)}{_via(via)}"
        help = "every run would build it, which may need a compiler: name an index with a wheel, or put it in the image"
        yield warning("lock/built-from-source", _at(step, name, via), message, help)


def _disk(step: Install, known: dict[str, Resolution]) -> Iterator[Problem]:
    if not known:
        return
    arch = max(known, key=lambda each: known[each].size)
    download, disk, packages = known[arch].size, step.packages.disk, known[arch].installs
    needed = download * DISK_PER_DOWNLOADED_BYTE
    figures = f"the packages download {_bytes(download)} on {arch} and need about {_bytes(needed)} to install"
    help = f"set resources.disk to {math.ceil(needed / 2**30)}Gi or more"
    cuda = sum(package.size or 0 for name, package in packages.items() if _CUDA.fullmatch(name))
    if cuda and "torch" in packages and not step.packages.torch:
        help += f"; if the step needs no GPU, torch: cpu saves at least the {_bytes(cuda)} of CUDA's libraries"
    if disk is not None and needed > float(disk):
        message = f"{figures}, but the step's disk is {disk}"
        yield warning("lock/packages-exceed-disk", step.packages.at / "resources" / "disk", message, help)
    elif disk is None and download >= LARGE:
        message = f"{figures}, all on the node's own disk"
        yield warning("lock/large-packages-without-disk", step.packages.at._replace(key=True), message, help)
    elif unknown := sorted(name for name, package in packages.items() if package.size is None and package.version):
        message = f"not checked: the size of {listing(unknown)}, which the index did not give"
        yield note("lock/not-checked", step.packages.at._replace(key=True), message, "leave room for it in `disk`")


def _at(step: Install, name: str, via: tuple[str, ...]) -> At:
    """The step's own requirement that leads to a package."""
    requirements = step.packages.requirements
    return next((each.at for each in requirements if each.name == (*via, name)[0]), requirements[0].at)


def _via(via: tuple[str, ...]) -> str:
    through = f", through {listing(via[1:])}" if via[1:] else ""
    return f"; {via[0]} pulls it in{through}" if via else ""


def _bytes(count: int) -> str:
    if count >= 10**9:
        return f"{count / 10**9:.2f} GB"
    return f"{count / 10**6:.0f} MB" if count >= 10**6 else f"{math.ceil(count / 10**3)} kB"
