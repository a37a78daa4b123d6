"""The `version` of a system's section under `cluster`."""

from typing import Any

from kgen.core.systems import System
from kgen.core.versions import Version
from kgen.model.base import Mistake, ReadBy

VERSION = "The installed release. It selects API versions, spellings and rules."


def version_of(system: System) -> ReadBy:
    """A section's default version is part of kgen/v1: it stays when kgen learns later releases."""
    title, oldest = system.title, min(system.versions or ())

    def read(value: Any) -> Version:
        if not isinstance(value, str):
            raise Mistake("expected a version, and found a map or a list", "write MAJOR.MINOR, such as 0.19")
        version = Version.parse(value)
        if version < oldest:
            message = f"{title} {version} is older than kgen supports"
            help = f"upgrade to {title} {oldest} or later, or remove the version if nothing here uses {title}"
            raise Mistake(message, help, "input/unsupported-version")
        return version

    return ReadBy(read, {"type": ["string", "number"]})
