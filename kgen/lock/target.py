"""The machine that a step's pip runs on."""

from __future__ import annotations

from functools import cached_property

from packaging import tags
from packaging.markers import Marker
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from kgen.lockfile.entries import MACHINES, Request

_OLD_NAMES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_UV_GLIBC = (17, 28, *range(31, 41))


class Target:
    def __init__(self, request: Request, arch: str) -> None:
        self.machine = MACHINES.get(arch, arch)
        # A tag such as 3.11 stands for the latest release of that series.
        self.python = request.python if request.python.count(".") == 2 else f"{request.python}.99"
        self.glibc = None if request.libc == "musl" else int(request.libc.rpartition(".")[2])

    @property
    def uv_platform(self) -> str | None:
        """None where uv has no such target."""
        if self.glibc is None:
            return f"{self.machine}-unknown-linux-musl" if self.machine in ("x86_64", "aarch64") else None
        if self.machine == "riscv64":
            return "riscv64-unknown-linux"
        glibc = max((known for known in _UV_GLIBC if known <= self.glibc), default=_UV_GLIBC[0])
        known = self.machine in ("x86_64", "aarch64", "ppc64le", "s390x")
        return f"{self.machine}-manylinux_2_{glibc}" if known else None

    @cached_property
    def ranks(self) -> dict[tags.Tag, int]:
        """The tags of the wheels that it takes. pip prefers the lowest rank."""
        families = ["musllinux_1_2", "musllinux_1_1"] if self.glibc is None else []
        for minor in range(self.glibc or 0, 4, -1):
            families += filter(None, (f"manylinux_2_{minor}", _OLD_NAMES.get(minor)))
        platforms = [f"{family}_{self.machine}" for family in (*families, "linux")]
        version = (3, int(self.python.split(".")[1]))
        interpreter = f"cp3{version[1]}"
        taken = [*tags.cpython_tags(version, [interpreter], platforms)]
        taken += tags.compatible_tags(version, interpreter, platforms)
        return {tag: rank for rank, tag in enumerate(taken)}

    def has_python(self, requires_python: str) -> bool:
        try:
            return SpecifierSet(requires_python).contains(self.python)
        except InvalidSpecifier:
            return True  # as pip takes it

    def meets(self, marker: Marker | None) -> bool:
        facts = {
            "platform_machine": self.machine,
            "python_full_version": self.python,
            "implementation_version": self.python,
            "python_version": self.python.rpartition(".")[0],
            "sys_platform": "linux",
            "platform_system": "Linux",
            "os_name": "posix",
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
        }
        try:
            return marker is None or marker.evaluate(facts)
        except (ValueError, KeyError):
            return True
