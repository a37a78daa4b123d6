"""The files that package indexes and pages of links offer. uv leaves out source archives, and often sizes."""

from __future__ import annotations

import netrc
import os
from contextlib import suppress
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from packaging.tags import Tag
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version
from urllib3.util import Url

from kgen.core.objects import dig, entries, text
from kgen.http import Answer, Failure, Http, address, same_origin
from kgen.lock.credentials import Login
from kgen.lock.once import Once
from kgen.lock.sources import Sources

_ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_PAGE_BYTES = 128 << 20
_ARCHIVE_BYTES = 64 << 20


class File(NamedTuple):
    name: str
    version: Version
    tags: frozenset[Tag]  # none for a source archive
    url: str
    page: str  # the address that listed it, whose credentials it gets if it is on that host
    size: int | None = None
    requires_python: str = ""
    yanked: bool = False

    @staticmethod
    def at(url: str, page: str) -> File | None:
        """None for what is neither a wheel nor a source archive."""
        with suppress(ValueError):
            filename = unquote(urlsplit(url).path.rpartition("/")[2])
            if filename.endswith(".whl"):
                name, version, _, tags = parse_wheel_filename(filename)
                return File(name, version, tags, url, page)
            return File(*parse_sdist_filename(filename.replace(".tar.bz2", ".tar.gz")), frozenset(), url, page)
        return None


class Indexes:
    """Each page is read once, whatever the number of steps and architectures."""

    def __init__(self, http: Http) -> None:
        self._http = http
        self._page = Once(self._read_page)
        self.size = Once(self._size)
        self.archive = Once(self._archive)

    def files(self, sources: Sources, name: str) -> list[File]:
        pages = [(url, name) for url in sources.indexes] + [(url, "") for url in sources.links]
        return [file for page in pages for file in self._page(page) if file.name == name]

    def _read_page(self, page: tuple[str, str]) -> list[File]:
        source, name = page
        if not name and (file := File.at(source, source)):
            return [file]
        answer = self._ask("GET", f"{source.rstrip('/')}/{name}/" if name else source, source, {"Accept": _ACCEPT})
        # PyTorch's index is a bucket, which answers 403 for what it lacks.
        if name and (answer.status == 404 or (answer.status == 403 and str(answer.url.host).endswith(".pytorch.org"))):
            return []
        files = []
        for _, entry in entries(_listing(_accepted(answer)), "files"):
            with suppress(ValueError):
                if file := File.at(urljoin(str(answer.url), text(entry, "url")), source):
                    size = entry["size"] if type(entry.get("size")) is int and entry["size"] >= 0 else None
                    python, yanked = text(entry, "requires-python"), entry.get("yanked") not in (None, False)
                    files.append(file._replace(size=size, requires_python=python, yanked=yanked))
        return files

    def _size(self, file: File) -> int | None:
        """The page's word, else that of a HEAD request, else that of a request for one byte."""
        if file.size is not None:
            return file.size
        answer = self._ask("HEAD", file.url, file.page, {"Accept-Encoding": "identity"})
        size = answer.headers.get("Content-Length", "") if answer.status == 200 else ""
        if not size.isdecimal() or not int(size):
            answer = self._ask("GET", file.url, file.page, {"Range": "bytes=0-0"}, limit=0)
            header = {206: "Content-Range", 200: "Content-Length"}.get(answer.status, "")
            size = answer.headers.get(header, "").rpartition("/")[2]
        return int(size) if size.isdecimal() else None

    def _archive(self, file: File) -> bytes:
        """A source archive, or nothing where it is too large to be worth reading."""
        size = self.size(file)
        return b"" if size is None or size > _ARCHIVE_BYTES else _accepted(self._ask("GET", file.url, file.page)).body

    def _ask(
        self, method: str, url: str, source: str, headers: dict[str, str] | None = None, limit: int = _PAGE_BYTES
    ) -> Answer:
        target, home = address(url, "a package's link"), address(source, "a package index")
        target = target._replace(auth=home.auth if same_origin(target, home) else None)  # which comes before .netrc
        return self._http.request(method, target, _netrc(target).basic | (headers or {}), limit=limit)


def _netrc(url: Url) -> Login:
    with suppress(OSError, ValueError, netrc.NetrcParseError):
        user, _, password = netrc.netrc(os.environ.get("NETRC")).hosts.get(str(url.host), ("", "", ""))
        return Login(user, password or "")
    return Login()


def _accepted(answer: Answer) -> Answer:
    if answer.status in (401, 403):
        raise answer.failure("check the credentials: ${NAME} in the index's address, or ~/.netrc")
    if answer.status != 200:
        raise answer.failure()
    return answer


def _listing(answer: Answer) -> object:
    """A page in PEP 691's form, whichever it came in."""
    if "json" not in answer.headers.get("Content-Type", ""):
        links = _Links()
        links.feed(answer.body.decode(errors="replace"))
        return {"files": links.files}
    if not isinstance(dig(listing := answer.json(), "files"), list):
        raise Failure(f"what {answer.url.netloc} sent is not a page of a package index")
    return listing


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.files: list[dict[str, object]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (url := (found := dict(attrs)).get("href")):
            python = found.get("data-requires-python")
            self.files.append({"url": url, "requires-python": python, "yanked": "data-yanked" in found})
