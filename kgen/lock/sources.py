"""Where a request's packages come from, as this machine reaches them."""

from __future__ import annotations

import os
import re
from urllib.parse import quote, unquote

from kgen.credentials.values import credentials_in
from kgen.http import Failure
from kgen.lockfile.entries import Request
from kgen.systems.kfp.render.packages.torch import CPU_INDEX

PYPI = "https://pypi.org/simple"
_STAND_INS = {PYPI: "KGEN_INDEX_URL", CPU_INDEX: "KGEN_TORCH_INDEX_URL"}
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_USERINFO = re.compile(r"(?<=://)([^/\s]*)@")


class Sources:
    """Its addresses have their stand-ins and credentials filled in, so none may be shown without `redact`."""

    def __init__(self, request: Request) -> None:
        self._real: dict[str, str] = {}
        self._secrets: set[str] = set()
        written = () if "--no-index" in request.options else (request.index_url or PYPI, *request.extra_index_urls)
        self.indexes = [self.fill(url) for url in written]
        self.links = [self.fill(url) for url in request.find_links]

    def fill(self, text: str) -> str:
        """`${NAME}` is taken from the environment, as pip takes it from the pod's."""
        if stand_in := os.environ.get(_STAND_INS.get(text.rstrip("/"), "")):
            self._real[_USERINFO.sub("", stand_in).rstrip("/")] = text.rstrip("/")
            text = stand_in
        filled = _VARIABLE.sub(self._value, text)
        for userinfo in _USERINFO.findall(filled):
            self._secrets.add(userinfo.rpartition(":")[2])
        self._secrets |= credentials_in([filled])
        return filled

    def _value(self, match: re.Match[str]) -> str:
        if not (value := os.environ.get(match[1])):
            raise Failure(f"{match[0]} is not set", f"export {match[1]} with the value that the step gets")
        filled = quote(value, safe="%" if match.string[match.end() :].startswith((":", "@")) else "%/:@")
        self._secrets |= {value, filled}
        return filled

    def redact(self, text: str) -> str:
        text = _USERINFO.sub("", text)
        for secret in sorted(self._secrets | set(map(unquote, self._secrets)), key=len, reverse=True):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", text) if secret else text
        return text

    def for_the_lock(self, text: str) -> str:
        """Without credentials, and with the real hosts in place of their stand-ins."""
        text = _USERINFO.sub("", text)
        for stand_in, real in self._real.items():
            text = text.replace(stand_in, real)
        return self.redact(text)
