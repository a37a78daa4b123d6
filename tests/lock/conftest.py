"""A real registry that stands in for Docker Hub, and package indexes that stand in for PyPI and PyTorch's."""

import json

import pytest
import yaml

from kgen import http
from tests.support.package_index import PackageIndex
from tests.support.registry import Registry

PLATFORMS = {"x86": {"arch": "amd64"}, "arm": {"arch": "arm64"}, "power": {"arch": "ppc64le"}}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE", 0)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")


@pytest.fixture(scope="session")
def shared_registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as registry:
        registry.push("library/python:3.11", "amd64", "arm64", "ppc64le", env=["PYTHON_VERSION=3.11.9"])
        yield registry


@pytest.fixture
def registry(shared_registry, monkeypatch):
    monkeypatch.setenv("KGEN_DOCKER_HUB", shared_registry.url)
    return shared_registry


@pytest.fixture
def index(monkeypatch, registry):
    with PackageIndex() as index:
        monkeypatch.setenv("KGEN_INDEX_URL", index.simple)
        yield index


@pytest.fixture
def torch_index(monkeypatch):
    with PackageIndex(html=True) as index:
        monkeypatch.setenv("KGEN_TORCH_INDEX_URL", index.simple)
        yield index


class Demo:
    """The environment `demo`, with a platform for each of three architectures."""

    def __init__(self, project):
        self.project = project
        self.file = project.root / "environments/demo/kgen.lock"

    def write(self, **top):
        self.project.env(yaml.safe_dump({"platforms": PLATFORMS, **json.loads(json.dumps(top))}, sort_keys=False))

    def service(self, image, platform="x86", **top):
        self.write(inferenceServices={"s": {"predictor": {"image": image, "platform": platform}}}, **top)

    def step(self, *packages, top=None, **keys):
        step = {"python": "steps.py:f", "image": "python:3.11", "platform": "x86", "packages": packages, **keys}
        self.write(pipelines={"p": {"steps": {"f": step}}}, **(top or {}))
        self.project.write("environments/demo/steps.py", "def f(): pass")

    def lock(self, *options, status=0):
        result = self.project.run("lock", "demo", *options)
        assert result.exit_code == status, result.output
        return result

    @property
    def locked(self):
        return yaml.safe_load(self.file.read_text())

    def installs(self, arch="amd64"):
        [entry] = self.locked["packages"]
        return entry["architectures"][arch]["installs"]

    def findings(self, *areas):
        return [each for each in self.project.findings("demo") if each["code"].startswith(areas or ("lock/", "image/"))]

    def said(self):
        return [(each["severity"], each["code"]) for each in self.findings()]


@pytest.fixture
def demo(project):
    return Demo(project)
