"""Upstream releases, and how to look up what differs between them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Version(NamedTuple):
    major: int
    minor: int

    @staticmethod
    def parse(text: str) -> Version:
        """Read `0.19`, `0.19.2` or `v0.19.2`. Patch releases do not differ for kgen."""
        match = re.fullmatch(r"v?(\d{1,4})\.(\d{1,4})(\.\d+[-+.\w]*)?", text, re.ASCII)
        if not match:
            raise ValueError(f"{text!r} is not a version: write MAJOR.MINOR, such as 0.19")
        return Version(int(match[1]), int(match[2]))

    def patched(self, last: Mapping[int, int]) -> str:
        """With its last patch release, which `last` gives by minor version where that is not .0."""
        return f"{self}.{last.get(self.minor, 0)}"

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def since(table: Mapping[tuple[int, int], T], version: Version) -> T:
    """The row in force at `version`, from a table keyed by the release that brought each row."""
    return table[max((first for first in table if first <= version), default=min(table))]
