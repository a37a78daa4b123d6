"""The upstream releases that kgen knows, and how to look up what differs between them."""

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

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


class System(NamedTuple):
    title: str
    oldest: Version
    newest: Version  # later releases get this one's rules, and a note


SYSTEMS = {
    "kueue": System("Kueue", Version(0, 14), Version(0, 19)),
    "kserve": System("KServe", Version(0, 15), Version(0, 20)),
    "knative": System("Knative", Version(1, 0), Version(1, 23)),
    "kfp": System("KFP", Version(2, 4), Version(2, 17)),
    "katib": System("Katib", Version(0, 16), Version(0, 19)),
}


def since(table: Mapping[tuple[int, int], T], version: Version) -> T:
    """The row in force at `version`, from a table keyed by the release that brought each row."""
    return table[max((first for first in table if first <= version), default=min(table))]
