"""What pip would install for a request, on one architecture."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from kgen.http import Failure
from kgen.lock import uv_messages
from kgen.lock.index import File, Indexes
from kgen.lock.once import Once
from kgen.lock.placeholders import Placeholders
from kgen.lock.sources import Sources
from kgen.lock.target import Target
from kgen.lock.uv import Uv
from kgen.lock.uv_messages import Chosen, NoSolution
from kgen.lockfile.entries import Package, Request, Resolution, Unavailable
from kgen.systems.kfp.render.packages.torch import CPU_INDEX

T = TypeVar("T")
_ROUNDS = 100
_REASON_CHARACTERS = 600


def resolve(request: Request, arch: str, indexes: Indexes, scratch: Path) -> Resolution:
    """Raises Failure where an index could not be asked: that is never an answer."""
    target = Target(request, arch)
    if not target.uv_platform:
        return Resolution(unchecked=f"uv cannot resolve for {arch} with {request.libc}")
    urls = [Requirement(line).url or "" for line in (*request.requirements, *request.constraints)]
    places = (request.index_url, *request.extra_index_urls, *request.find_links, *urls)
    if local := next((place for place in places if place.startswith(("/", "file:", "git+file:"))), None):
        return Resolution(unchecked=f"{local} is inside the step's pod")
    if request.cpu_first:
        alone = {"requirements": request.cpu_first, "index_url": CPU_INDEX, "extra_index_urls": (), "find_links": ()}
        first = _Resolver(request.model_copy(update=alone), target, indexes, scratch).run("--no-deps")
        if first.unavailable:
            return first
        pins = (f"{name}=={package.version}" for name, package in first.installs.items())
        request = request.model_copy(update={"constraints": (*request.constraints, *pins)})
    return _Resolver(request, target, indexes, scratch).run()


class _Resolver:
    """uv sees only wheels. Wherever pip would take a source archive instead, it gets a placeholder and runs again."""

    def __init__(self, request: Request, target: Target, indexes: Indexes, scratch: Path) -> None:
        self.request, self.target, self.indexes = request, target, indexes
        self.sources = Sources(request)
        self._files = Once(self._list_files)
        folder = Path(tempfile.mkdtemp(dir=scratch))
        self.uv = Uv(folder, scratch / "cache", self.sources, target)
        self.placeholders = Placeholders(folder / "sources")
        self.wanted = {line: each for line in request.requirements if target.meets((each := Requirement(line)).marker)}
        self.roots = {str(canonicalize_name(each.name)) for each in self.wanted.values()}
        self.direct = {each.name for each in self.wanted.values() if each.url}
        # A repository or an archive at a URL says what it needs only when it is built.
        self.at_urls = [each.name for each in self.wanted.values() if each.url and not _wheel_at(each.url)]

    def run(self, *options: str) -> Resolution:
        options += (f"--find-links={self.placeholders.folder.name}", *self._option("--pre", "--prerelease=allow"))
        try:
            return self._settle(options)
        except Failure as failure:
            raise Failure(self.sources.redact(str(failure)), failure.help) from None

    def _settle(self, options: Sequence[str]) -> Resolution:
        for _ in range(_ROUNDS):
            try:
                chosen = self._solve(options)
            except NoSolution as none:
                if not (self._offer_sources(none) or self._offer_sources(none, last_resort=True)):
                    return self._unavailable(none)
                continue
            if not (
                self._offer_newer_sources(chosen)
                or any(self._offer_what_holds_back(name, chosen, options) for name in chosen)
                or self._describe_sources(chosen)
            ):
                return self._resolution(chosen)
        raise Failure(f"there was no answer after {_ROUNDS} rounds of source archives", "pin some of the packages")

    def _solve(self, options: Sequence[str], *bounds: str) -> dict[str, Chosen]:
        requirements = [self.sources.fill(line) for line, each in self.wanted.items() if each.name not in self.at_urls]
        constraints = [*map(self.sources.fill, self.request.constraints), *bounds]
        solution = self.uv.compile(requirements, constraints, self.at_urls, options)
        return uv_messages.chosen(solution, self.roots - set(self.at_urls))

    def _option(self, option: str, *then: str) -> tuple[str, ...]:
        return then if option in self.request.options else ()

    def _form(self, name: str) -> str:
        """The last of --only-binary and --no-binary to cover a package, as pip takes them."""
        form = ""
        for option, _, value in (line.partition(" ") for line in self.request.options):
            for each in map(canonicalize_name, value.strip("'").split(",")) if option.endswith("-binary") else ():
                if each in (":all:", name) or (each, option) == (":none:", form):
                    form = "" if each == ":none:" else option
        return form

    def _list_files(self, name: str) -> list[File]:
        has_python = cache(self.target.has_python)
        return [file for file in self.indexes.files(self.sources, name) if has_python(file.requires_python)]

    def _fits(self, file: File) -> bool:
        return any(tag in self.target.ranks for tag in file.tags)

    def _to_build(self, name: str) -> list[File]:
        """The source archives of the versions that have no wheel for the target."""
        files, form = self._files(name), self._form(name)
        built = {file.version for file in files if self._fits(file) or form == "--only-binary"}
        exact = {each.version for r in self.wanted.values() if r.name == name for each in r.specifier}
        usable = (file for file in files if not file.yanked or str(file.version) in exact)
        return [file for file in usable if not file.tags and file.version not in built]

    def _offer_sources(self, none: NoSolution, *, last_resort: bool = False) -> bool:
        """uv takes a refusal or a broken page for a missing package. Reading the pages raises Failure for those."""
        names = sorted((self.roots | none.packages) - self.direct)
        if "--prefer-binary" in self.request.options and not last_resort:
            names = [name for name in names if not any(map(self._fits, self._files(name)))]
        return self.placeholders.add(file for files in _in_parallel(self._to_build, names) for file in files)

    def _offer_what_holds_back(self, name: str, chosen: dict[str, Chosen], options: Sequence[str]) -> bool:
        """uv passes in silence over a version that depends on a source archive. Asked for that version, it says why."""
        versions = {key: Version(Version(each.version).public) for key, each in chosen.items() if each.version}
        if name not in versions or not self._has_newer(name, versions[name]):
            return False
        parents = (f"{parent}>={versions[parent]}" for parent in chosen[name].parents if parent in versions)
        try:
            self._solve(options, f"{name}>{versions[name]}", *parents)
        except NoSolution as none:
            if self._offer_sources(none):
                return True
            self._understand(none)
        return False

    def _has_newer(self, name: str, version: Version) -> bool:
        files = (file for file in self._files(name) if not file.yanked and Version(file.version.public) > version)
        usable = {file.version for file in files if self._fits(file) or (name, file.version) in self.placeholders.files}
        allowed = SpecifierSet(
            ",".join(filter(None, (str(r.specifier) for r in self.wanted.values() if r.name == name)))
        )
        return any(allowed.filter(usable, prereleases="--pre" in self.request.options))

    def _offer_newer_sources(self, chosen: dict[str, Chosen]) -> bool:
        """pip takes the newest version, even where only an older one has a wheel."""
        names = [name for name, each in chosen.items() if each.version]
        archives = [file for files in _in_parallel(self._to_build, names) for file in files]
        newer = (file for file in archives if file.version > Version(chosen[file.name].version))
        return "--prefer-binary" not in self.request.options and self.placeholders.add(newer)

    def _describe_sources(self, chosen: dict[str, Chosen]) -> bool:
        files = [self.placeholders.files.get((name, Version(each.version or "0"))) for name, each in chosen.items()]
        new = [file for file in files if file and file not in self.placeholders.described]
        return sum(self.placeholders.describe(file, self.indexes.archive(file)) for file in new) > 0

    def _file(self, name: str, chosen: Chosen) -> File:
        if chosen.url:
            files = list(filter(None, [File.at(url := self._url(name, chosen), url)]))
        else:
            files = [file for file in self._files(name) if file.version == Version(chosen.version)]
        archives = [file for file in files if not file.tags]
        wheels = sorted(filter(self._fits, files), key=lambda f: min(self.target.ranks.get(t, 1 << 30) for t in f.tags))
        if found := [*archives, *wheels] if self._form(name) == "--no-binary" else [*wheels, *archives, *files]:
            return found[0]
        raise Failure(f"the index no longer lists {name} {chosen.version}", "run it again")

    def _url(self, name: str, chosen: Chosen) -> str:
        """As it was written, since uv hides its credentials."""
        return next((self.sources.fill(r.url) for r in self.wanted.values() if r.name == name and r.url), chosen.url)

    def _resolution(self, chosen: dict[str, Chosen]) -> Resolution:
        files = {name: self._file(name, each) for name, each in chosen.items()}
        parents = {name: each.parents for name, each in chosen.items()}
        for name, file in files.items():
            if file.tags and chosen[name].url and not self._fits(file):
                reason = f"Its wheel is for {min(map(str, file.tags))}."
                return Resolution(unavailable=Unavailable(package=name, via=self._via(name, parents), reason=reason))
            if file.tags and not chosen[name].url and self._form(name) == "--no-binary":
                return Resolution(unchecked=f"--no-binary covers {name} {file.version}, which has no source archive")
        installs = {name: Package(source=True) for name in self.at_urls}
        for (name, file), size in zip(files.items(), _in_parallel(self.indexes.size, files.values()), strict=True):
            via = () if file.tags else self._via(name, parents)
            installs[name] = Package(version=str(file.version), size=size, source=not file.tags, via=via)
        return Resolution(installs=installs)

    def _understand(self, none: NoSolution) -> None:
        if not none.is_understood(self.roots):
            raise uv_messages.unknown(none.proof)

    def _unavailable(self, none: NoSolution) -> Resolution:
        self._understand(none)
        reason = uv_messages.shortened(self.sources.for_the_lock(none.proof), _REASON_CHARACTERS)
        via = self._via(none.missing, none.parents)
        return Resolution(unavailable=Unavailable(package=none.missing, via=via, reason=reason))

    def _via(self, name: str, parents: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
        """The shortest way from one of the step's own requirements to a package, which is left out."""
        ways: list[tuple[str, ...]] = [(name,)]
        seen = {name}
        for way in ways:
            if way[0] in self.roots:
                return way[:-1]
            fresh = sorted(set(parents.get(way[0], ())) - seen)
            seen.update(fresh)
            ways += [(parent, *way) for parent in fresh]
        return ()


def _wheel_at(url: str) -> bool:
    return url.startswith(("http://", "https://")) and url.partition("#")[0].partition("?")[0].endswith(".whl")


def _in_parallel(ask: Callable[..., T], items: Iterable[object]) -> list[T]:
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(ask, items))
