"""References to container images, read as container runtimes read them."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

DOCKER_HUB = "docker.io"
DIGEST = "sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}"

_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_REGISTRY = re.compile(rf"(?:{_LABEL}(?:\.{_LABEL})*|\[[0-9A-Fa-f:]+\])(?::[0-9]{{1,5}})?")
_REPOSITORY = re.compile(r"[a-z0-9]+(?:(?:[./]|__?|-+)[a-z0-9]+)*")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_LONGEST = 255


class Reference(NamedTuple):
    """With Docker's defaults filled in, so that every spelling of one image is equal."""

    registry: str
    repository: str
    tag: str  # empty only beside a digest
    digest: str = ""

    @property
    def name(self) -> str:
        return f"{self.registry}/{self.repository}"

    def __str__(self) -> str:
        return self.name + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")


def parse(text: str) -> Reference:
    """Raises ValueError, which says what is wrong."""
    if "://" in text:
        raise ValueError("it has a scheme such as https://")
    rest, at_sign, digest = text.partition("@")
    if at_sign and not re.fullmatch(DIGEST, digest):
        raise ValueError("what follows @ must be sha256: and 64 lower-case hexadecimal digits")
    registry, slash, path = rest.partition("/")
    if not slash or (registry != "localhost" and registry == registry.lower() and not {".", ":"} & set(registry)):
        registry, path = DOCKER_HUB, rest
    repository, colon, tag = path.partition(":")
    if registry == "index.docker.io":
        registry = DOCKER_HUB
    if registry == DOCKER_HUB and "/" not in repository:
        repository = f"library/{repository}"
    if len(registry) + len(repository) >= _LONGEST:
        raise ValueError(f"its name is longer than {_LONGEST} characters")
    if not _REGISTRY.fullmatch(registry):
        raise ValueError("its registry must be a host's name or address, with a port if need be")
    if not _REPOSITORY.fullmatch(repository):
        raise ValueError("its name must be lower-case letters and digits, joined by /, ., _ or -")
    if colon and not _TAG.fullmatch(tag):
        raise ValueError("its tag must be 1 to 128 letters, digits, _, . and -, and not start with . or -")
    return Reference(registry, repository, tag or ("" if digest else "latest"), digest)


@lru_cache(maxsize=4096)
def maybe(text: str) -> Reference | None:
    try:
        return parse(text)
    except ValueError:
        return None


def is_template(text: str) -> bool:
    """Whether Katib, KFP or a GitOps controller fills in part of it later."""
    return "${" in text or "{{" in text
