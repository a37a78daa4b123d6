"""A package index on loopback, with wheels and source archives that the test makes."""

import base64
import io
import json
import tarfile
import zipfile
from html import escape

from tests.support.web import Web

JSON = "application/vnd.pypi.simple.v1+json"
TAGS = {
    None: "py3-none-any",
    "amd64": "cp38-abi3-manylinux_2_17_x86_64",
    "arm64": "cp38-abi3-manylinux_2_17_aarch64",
    "ppc64le": "cp38-abi3-manylinux_2_17_ppc64le",
}


def metadata(name, version, requires):
    lines = ["Metadata-Version: 2.2", f"Name: {name}", f"Version: {version}"]
    return "\n".join([*lines, *(f"Requires-Dist: {each}" for each in requires), ""])


class PackageIndex(Web):
    """Its index is at `simple`, and a page of links to every file is at `links`.

    It speaks PEP 691's JSON with sizes, or with `html` only PEP 503. `login` is the USER:PASSWORD that it demands.
    """

    def __init__(self, html=False, login=None):
        super().__init__(self.serve)
        self.html, self.login = html, login
        self.simple, self.links = f"{self.url}/simple", f"{self.url}/links"
        self.projects = {}  # name to the JSON entries of its files
        self.files = {}

    def wheel(self, name, version, *arches, requires=(), tag=None, **facts):
        """One wheel for each architecture, or a pure one. `facts` go on the page, such as a made-up `size`."""
        stem = f"{name.replace('-', '_')}-{version}"
        for each in [tag] if tag else [TAGS[arch] for arch in arches or [None]]:
            content = io.BytesIO()
            with zipfile.ZipFile(content, "w") as wheel:
                wheel.writestr(f"{name.replace('-', '_')}.py", f"version = {version!r}")
                wheel.writestr(f"{stem}.dist-info/METADATA", metadata(name, version, requires))
                wheel.writestr(f"{stem}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {each}\n")
                wheel.writestr(f"{stem}.dist-info/RECORD", "")
            self.add(name, f"{stem}-{each}.whl", content.getvalue(), facts)

    def sdist(self, name, version, requires=(), setup="raise SystemExit(1)", **facts):
        stem, content = f"{name.replace('-', '_')}-{version}", io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for path, text in {"PKG-INFO": metadata(name, version, requires), "setup.py": setup}.items():
                member = tarfile.TarInfo(f"{stem}/{path}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        self.add(name, f"{stem}.tar.gz", content.getvalue(), facts)

    def add(self, name, filename, content, facts):
        self.files[filename] = content
        entry = {"filename": filename, "url": f"/files/{filename}", "hashes": {}, "size": len(content)}
        self.projects.setdefault(name, []).append(entry | {key.replace("_", "-"): fact for key, fact in facts.items()})

    def serve(self, request):
        if (
            self.login
            and request.headers.get("authorization") != f"Basic {base64.b64encode(self.login.encode()).decode()}"
        ):
            return 401, {"WWW-Authenticate": 'Basic realm="index"'}, b""
        folder, _, name = request.path.strip("/").partition("/")
        if folder == "files" and (name := name.replace("%2B", "+")) in self.files:
            return 200, {}, self.files[name]
        if folder == "links":
            return page([entry for entries in self.projects.values() for entry in entries])
        if folder != "simple" or name not in self.projects:
            return 404, {}, b""
        if self.html or JSON not in request.headers.get("accept", ""):
            return page(self.projects[name])
        body = {"meta": {"api-version": "1.1"}, "name": name, "files": self.projects[name]}
        return 200, {"Content-Type": JSON}, json.dumps(body).encode()


def page(entries):
    def link(entry):
        facts = "".join(f' data-{key}="{escape(entry[key])}"' for key in ("yanked", "requires-python") if key in entry)
        return f'<a href="{entry["url"]}"{facts}>{entry["filename"]}</a>'

    return 200, {"Content-Type": "text/html"}, f"<!DOCTYPE html><body>{''.join(map(link, entries))}</body>".encode()
