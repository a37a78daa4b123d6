"""What a step's image has, as far as its name, kgen.yaml and kgen.lock tell."""

from __future__ import annotations

import re
from functools import lru_cache

from kgen.core import references
from kgen.engine.render.images import Images

STOCK = re.compile(r"(?:(?:.*/)?library/|docker\.io/)?python(?:[:@].*)?")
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


def python_and_libc(image: str, images: Images) -> tuple[str, str]:
    """Each is empty if unknown. Its Python is what `images` declares, else its PYTHON_VERSION, else its tag's."""
    key, locked = images.key(image), images.lock and images.lock.image(image)
    tagged, libc = _from_name(image)
    declared = images.config.images[key].python if key is not None else None
    return declared or (locked.python if locked else None) or tagged, libc


@lru_cache(maxsize=1024)
def _from_name(image: str) -> tuple[str, str]:
    if not (reference := references.maybe(image)):
        return "", ""
    name = f"{reference.repository}:{reference.tag}".lower()
    python = _PYTHON_TAG.search(name.rpartition("/")[2])
    libc = next((libc for words, libc in _LIBC.items() if re.search(words, name)), "")
    return f"3.{python[1]}{python[2] or ''}" if python else "", libc
