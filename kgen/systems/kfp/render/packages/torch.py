"""PyTorch without its CUDA libraries, and saying when a step has the wrong build."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kgen.core.findings import Problem, error, warning
from kgen.core.objects import Json
from kgen.core.words import listing
from kgen.systems.kfp.render.packages import Requirement, StepPackages

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
FAMILY = ("torch", "torchvision", "torchaudio")

_MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}  # those that PyTorch publishes for
# The first release whose CPU wheel is marked +cpu. Without the mark, pip still prefers a +cpu wheel of that version.
_MARKED_SINCE = {
    ("torch", "amd64"): (1, 2),
    ("torchvision", "amd64"): (0, 4),
    ("torchaudio", "amd64"): (0, 10),
    ("torch", "arm64"): (2, 6),
    ("torchvision", "arm64"): (0, 25),
    ("torchaudio", "arm64"): (2, 10),
}
_CUDA_PACKAGE = re.compile(r"nvidia-.*-cu\d+|cupy-cuda\w+|onnxruntime-gpu")
_CUDA_EXTRA = re.compile(r"and-cuda|cuda\d*(?:[-_]pip)?")


def for_cpu(packages: StepPackages) -> StepPackages:
    """Apply `torch: cpu`. A pin with +cpu fails if the index is down, where a plain one would take the CUDA build."""
    requirements = tuple(pin for each in packages.requirements for pin in _cpu_pins(each, packages.architectures))
    known = CPU_INDEX in (url.rstrip("/") for url in (packages.index_url, *packages.extra_index_urls))
    indexes = packages.extra_index_urls if known else (*packages.extra_index_urls, CPU_INDEX)
    return packages._replace(requirements=requirements, extra_index_urls=indexes, torch="cpu")


def installed_first(packages: StepPackages) -> tuple[Requirement, ...]:
    """With two indexes the newest release wins, CUDA or not. So what has no pin comes first, from the CPU index."""
    loose = tuple(each for each in packages.requirements if each.name in FAMILY and not each.pin and not each.url)
    return loose if packages.torch == "cpu" else ()


def first_pip_calls(packages: StepPackages) -> list[Json]:
    if not (loose := installed_first(packages)):
        return []
    alone = StepPackages(
        packages.at, loose, packages.constraints, CPU_INDEX, options=packages.options, pins=packages.pins
    )
    return [{"options": ["--no-deps"], **alone.pip_call()}]


def _cpu_pins(requirement: Requirement, architectures: tuple[str, ...]) -> list[Requirement]:
    if requirement.name not in FAMILY or not requirement.pin or "+" in requirement.pin or requirement.hashes:
        return [requirement]
    release = tuple(map(int, re.findall(r"\d{1,9}", requirement.pin)))
    possible = [arch for arch in _MACHINES if arch in architectures or not architectures]
    marked = [arch for arch in possible if release >= _MARKED_SINCE.get((requirement.name, arch), (10**9,))]
    cpu = requirement._replace(specifier=f"{requirement.specifier}+cpu")
    if len(marked) in (0, len(possible)):
        return [cpu if marked else requirement]
    also = f"({requirement.marker}) and " if requirement.marker else ""
    return [
        each._replace(marker=f"{also}platform_machine {operator} '{_MACHINES[marked[0]]}'")
        for each, operator in ((cpu, "=="), (requirement, "!="))
    ]


def problems(packages: StepPackages, *, has_gpu: bool) -> Iterator[Problem]:
    """For packages as they were written, with `torch` set and not yet applied."""
    family = [each for each in packages.requirements if each.name in FAMILY and not each.url]
    sources = [url for url in (packages.index_url, *packages.extra_index_urls, *packages.find_links) if url]
    wants_cpu = packages.torch == "cpu"
    lacking = [arch for arch in packages.architectures if arch not in _MACHINES]
    own_wheels = not wants_cpu and any("download.pytorch.org" not in url for url in sources)
    if lacking and not own_wheels and (unconditional := [each for each in family if not each.marker]):
        message = f"PyTorch publishes no {unconditional[0].name} wheel for {listing(lacking)}, where this step may run"
        help = "run the step on amd64 or arm64, or leave out torch: cpu and name an index that has such a wheel"
        yield error("packages/no-torch-for-architecture", unconditional[0].at, message, help)
    if wants_cpu:
        for each in family:
            if (build := each.pin.partition("+")[2]) not in ("", "cpu"):
                message = f"{each.name} is pinned to the build +{build}, but the step has torch: cpu"
                yield error("packages/torch-build-conflict", each.at, message, f"remove +{build}, or torch: cpu")
        if has_gpu and family:
            message = "this step asks for a GPU, which PyTorch's CPU build cannot use"
            yield warning("packages/cpu-torch-with-gpu", packages.at / "torch", message, "set torch: null on this step")
    if not has_gpu:
        on_x86 = "amd64" in packages.architectures or not packages.architectures
        cpu_source = wants_cpu or any("cpu" in url for url in sources)
        cuda = [each for each in family if on_x86 and not cpu_source and not each.pin.endswith("+cpu")]
        for each in [*cuda[:1], *filter(_brings_cuda, packages.requirements)]:
            message = f"{each.name} brings gigabytes of CUDA libraries, and this step asks for no GPU"
            help = "add torch: cpu to the step" if each.name in FAMILY else "install the package's CPU build"
            yield warning("packages/cuda-without-gpu", each.at, message, f"{help}, or ask for resources.gpu")


def _brings_cuda(requirement: Requirement) -> bool:
    return bool(_CUDA_PACKAGE.fullmatch(requirement.name)) or any(map(_CUDA_EXTRA.fullmatch, requirement.extras))
