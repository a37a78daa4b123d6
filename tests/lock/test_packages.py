"""Steps' packages, with real uv against indexes on loopback."""

import json
import os
import subprocess
import sys
from urllib.parse import unquote

import pytest
import yaml

from kgen.lock.uv import Uv
from tests.support.package_index import PackageIndex

ALL = ["x86", "arm", "power"]


def versions(installs):
    return {name: each.get("version") for name, each in installs.items()}


def rendered_command(demo):
    result = demo.project.run("render", "demo")
    assert result.exit_code == 0, result.output
    spec = next(yaml.safe_load_all((demo.file.parent / "rendered/kfp/p/pipeline.yaml").read_text()))
    return spec["deploymentSpec"]["executors"]["exec-f"]["container"]["command"]


@pytest.mark.parametrize("html", [False, True])
def test_versions_and_sizes_of_what_is_pulled_in(demo, index, html):
    index.html = html
    index.wheel("top", "1.0", requires=["dep", "only-arm; platform_machine == 'aarch64'"])
    index.wheel("top", "2.0", requires_python=">=3.12")
    index.wheel("dep", "3", "amd64", "arm64")
    index.sdist("dep", "4", yanked="broken")
    index.wheel("only-arm", "1")
    demo.step("top", platform=["x86", "arm"])
    demo.lock()
    size = len(index.files["dep-3-cp38-abi3-manylinux_2_17_x86_64.whl"])
    assert demo.installs()["dep"] == {"version": "3", "size": size}
    assert versions(demo.installs("arm64")) == {"dep": "3", "only-arm": "1", "top": "1.0"}
    assert demo.said() == []


def test_a_source_build_is_named_with_what_pulls_it_in_and_is_never_run(demo, index, tmp_path):
    index.wheel("top", "1", requires=["mid"])
    index.wheel("mid", "1", requires=["grpcio[x]"])
    index.wheel("grpcio", "1.0", "ppc64le")  # pip would still take the newest
    index.wheel("grpcio", "1.5", "amd64", "arm64")
    index.sdist("grpcio", "1.5", requires=["six"], setup=f"open({str(tmp_path / 'ran')!r}, 'w')")
    index.wheel("six", "1")
    demo.step("top", platform=ALL)
    demo.lock()
    [finding] = demo.findings()
    assert (finding["severity"], finding["path"]) == ("warning", "pipelines.p.steps.f.packages[0]")
    assert finding["message"] == "grpcio 1.5 would be built from source on ppc64le; top pulls it in, through mid"
    assert "six" in demo.installs("ppc64le")
    assert not (tmp_path / "ran").exists()
    demo.step("top", "--prefer-binary", platform="power")
    demo.lock()
    assert demo.installs("ppc64le")["grpcio"]["version"] == "1.0"


@pytest.mark.parametrize("newest", ["wheel", "sdist"])
def test_an_old_version_is_not_taken_to_avoid_a_source_build(demo, index, newest):
    """pip takes the newest board, and builds all that it needs."""
    publish = getattr(index, newest)
    index.wheel("top", "1", requires=["board"])
    publish("board", "1")
    publish("board", "2", requires=["grpcio", "yaml"])
    publish("board", "3", requires=["grpcio", "yaml", "six"])
    index.sdist("grpcio", "1.5")
    index.sdist("yaml", "6")
    index.wheel("six", "1", requires=["base<2"])
    for version in "12":
        index.wheel("base", version)
    demo.step("top", platform="power")
    demo.lock()
    expected = {"top": "1", "board": "3", "grpcio": "1.5", "yaml": "6", "six": "1", "base": "1"}
    assert versions(demo.installs("ppc64le")) == expected
    message = "grpcio 1.5 would be built from source on ppc64le; top pulls it in, through board"
    assert message in [each["message"] for each in demo.findings()]


def test_prefer_binary_keeps_an_old_wheel_beside_a_source_build(demo, index):
    index.wheel("top", "1", requires=["source"])
    index.sdist("top", "2")
    index.sdist("source", "1")
    demo.step("top", "--prefer-binary")
    demo.lock()
    assert versions(demo.installs()) == {"top": "1", "source": "1"}


@pytest.mark.parametrize(
    ("packages", "message"),
    [
        (["vision"], "native cannot be had on ppc64le with Python 3.11.9; vision pulls it in"),
        (["source", "native"], "native cannot be had on ppc64le with Python 3.11.9"),
        (["needy"], "native cannot be had on ppc64le with Python 3.11.9; needy pulls it in"),
        (["absent"], "absent cannot be had on ppc64le with Python 3.11.9"),
        (["native==9"], "native cannot be had on ppc64le with Python 3.11.9"),
        (["source", "--only-binary source"], "source cannot be had on ppc64le with Python 3.11.9"),
        (["withdrawn"], "withdrawn cannot be had on ppc64le with Python 3.11.9"),
        (["damaged"], "damaged cannot be had on ppc64le with Python 3.11.9"),
        (["future"], "future cannot be had on ppc64le with Python 3.11.9"),
        (["old", "new"], "this set of packages cannot be had on ppc64le with Python 3.11.9"),
        (["new", "base==1"], "this set of packages cannot be had on ppc64le with Python 3.11.9"),
        (["vision==1", "vision==2"], "this set of packages cannot be had on ppc64le with Python 3.11.9"),
        (
            ["native @ URL/files/native-2-cp38-abi3-manylinux_2_17_x86_64.whl"],
            "native cannot be had on ppc64le with Python 3.11.9",
        ),
    ],
)
def test_what_cannot_be_had_is_an_error(demo, index, packages, message):
    index.wheel("vision", "1", requires=["native==2"])
    index.wheel("native", "2", "amd64")
    index.sdist("source", "1")
    index.sdist("needy", "1", requires=["native"])
    index.wheel("withdrawn", "1", yanked="a mistake")
    index.add("damaged", "damaged-1-py3-none-any.whl", b"no archive", {})
    index.wheel("future", "1", requires_python=">=3.99")
    for version in "123":
        index.wheel("base", version)
        index.wheel("old", f"{version}.1", yanked="a mistake")
        index.wheel("old", version, requires=["base==1"])
        index.wheel("new", version, requires=[f"base>=2,!=2.{version}"])
    demo.step(*(each.replace("URL", index.url) for each in packages), platform="power")
    demo.lock()
    assert [(each["severity"], each["message"]) for each in demo.findings()] == [("error", message)]
    demo.lock("--check")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--only-binary :all:", "--no-binary both,source"], [("warning", "lock/built-from-source")] * 2),
        (["--only-binary :all:", "--only-binary :none:"], [("warning", "lock/built-from-source")]),
        (["--no-binary source", "--only-binary :ALL:"], [("error", "lock/package-unavailable")]),
        (["--no-binary :all:"], [("note", "lock/not-checked")]),
    ],
)
def test_the_last_option_on_wheels_counts(demo, index, options, said):
    index.wheel("wheel", "1")
    index.wheel("both", "1")
    index.sdist("both", "1")
    index.sdist("source", "1")
    demo.step("wheel", "both", "source", *options)
    demo.lock()
    assert demo.said() == said


def test_packages_without_a_lock_are_not_checked(demo):
    demo.step("grpcio", platform="power", top={"images": {"python": {"ref": "python:3.11", "arch": "ppc64le"}}})
    assert demo.said() == [("note", "lock/not-checked")]


def test_pins_leave_alone_an_architecture_that_was_not_resolved(demo, index, registry):
    registry.push("library/python:3.11-alpine", "amd64", "ppc64le")
    index.wheel("a", "1")
    demo.step("a", image="python:3.11-alpine", platform=["x86", "power"], top={"pin": {"packages": True}})
    demo.lock()
    assert demo.said() == [("warning", "lock/not-pinned")]
    assert json.loads(unquote(rendered_command(demo)[3]))["pip"][0]["constraint"] == [
        "a==1 ; platform_machine == 'x86_64'"
    ]


def test_torch_on_ppc64le_is_reported_once(demo, index):
    index.wheel("torch", "2.3.0", "amd64")
    demo.step("torch==2.3.0", platform="power")
    assert demo.lock().stderr.count("error[") == 1
    assert demo.locked["packages"][0]["architectures"]["ppc64le"]["unavailable"]["package"] == "torch"


@pytest.mark.parametrize("status", [401, 403, 500])
@pytest.mark.parametrize("path", ["/simple/dep", "/files/dep"])
def test_a_failing_index_is_never_an_answer(demo, index, status, path):
    index.wheel("top", "1", requires=["dep"])
    index.wheel("dep", "1")
    demo.step("top")
    demo.lock()
    before = demo.file.read_bytes()
    index.respond = lambda request: (status, {}, b"") if request.path.startswith(path) else index.serve(request)
    output = demo.lock("--upgrade", status=2).stderr
    assert "cannot lock top on amd64" in output and str(status) in output
    assert demo.file.read_bytes() == before


def test_sizes_against_the_disk_and_what_the_cpu_build_saves(demo, index, torch_index):
    index.wheel("torch", "2.3.0", "amd64", size=800_000_000, requires=["nvidia-cublas-cu12"])
    index.wheel("torch", "9.0", "amd64")
    index.wheel("nvidia-cublas-cu12", "12", "amd64", size=2_000_000_000)
    torch_index.wheel("torch", "2.3.0+cpu", "amd64")
    demo.step("torch==2.3.0")
    demo.lock()
    [finding] = demo.findings()
    assert finding["code"] == "lock/large-packages-without-disk"
    assert "2.80 GB" in finding["message"] and "torch: cpu saves at least the 2.00 GB" in finding["help"]
    for disk, said in (("7Gi", [("warning", "lock/packages-exceed-disk")]), ("8Gi", [])):
        demo.step("torch==2.3.0", resources={"disk": disk})
        assert demo.said() == said
    for requirement in ("torch==2.3.0", "torch"):
        demo.step(requirement, torch="cpu")
        demo.lock()
        assert versions(demo.installs()) == {"torch": "2.3.0+cpu"}
        assert "127.0.0.1" not in demo.file.read_text()


def test_links_urls_and_folders_of_the_pod(demo, index):
    with PackageIndex() as other:
        other.wheel("linked", "1")
        other.wheel("direct", "2")
        wheel, archive = f"{other.url}/files/direct-2-py3-none-any.whl", f"{other.url}/code.zip"
        demo.step(f"linked -f {other.links}", f"direct @ {wheel}", f"code @ {archive}")
        demo.lock()
    assert versions(demo.installs()) == {"code": None, "direct": "2", "linked": "1"}
    assert demo.said() == [("warning", "lock/built-from-source")]
    assert "/code.zip" not in [request.path for request in other.requests]
    demo.step("inside", findLinks=["/wheels"])
    demo.lock()
    assert demo.said() == [("note", "lock/not-checked")]


def test_credentials_reach_only_their_index(demo, index, monkeypatch):
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda command, **keys: commands.append(command) or run(command, **keys))
    index.wheel("public", "1")
    with PackageIndex(html=True, login="me:t0k/en") as private:
        private.wheel("secret", "1", requires=["public"])
        demo.step("secret", indexUrls=[f"http://me:${{TOKEN}}@{private.host}/simple", "https://pypi.org/simple"])
        assert "${TOKEN} is not set" in demo.lock(status=2).stderr
        monkeypatch.setenv("TOKEN", "t0k-wrong")
        seen = demo.lock(status=2).output
        monkeypatch.setenv("TOKEN", "t0k/en")
        seen += demo.lock().output + demo.file.read_text() + str(commands)
    assert versions(demo.installs()) == {"public": "1", "secret": "1"}
    assert "t0k" not in seen
    assert not any("authorization" in request.headers for request in index.requests)


def test_the_users_own_settings_do_not_change_the_answer(demo, index, monkeypatch, closed_url):
    for version in ("1", "2"):
        index.wheel("a", version)
    monkeypatch.setenv("UV_RESOLUTION", "lowest")
    monkeypatch.setenv("UV_EXTRA_INDEX_URL", closed_url)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(demo.project.write("uv/uv.toml", "offline = true").parents[1]))
    demo.step("a")
    demo.lock()
    assert versions(demo.installs()) == {"a": "2"}


def test_equal_sets_are_resolved_once_and_stale_ones_are_not_checked(demo, index, monkeypatch):
    calls, original = [], Uv.compile
    monkeypatch.setattr(Uv, "compile", lambda self, *args: calls.append(self.target.machine) or original(self, *args))
    index.wheel("a", "1")
    index.wheel("b", "1")
    demo.step("a")
    steps = {name: {"packages": packages} for name, packages in (("f", ["a", "b"]), ("g", ["B", "a"]))}
    defaults = {"python": "steps.py:f", "image": "python:3.11", "platform": "x86"}
    demo.write(pipelines={"p": {"defaults": defaults, "steps": steps}})
    demo.lock()
    demo.step("a", "b", platform=["x86", "power"])
    assert demo.said() == [("note", "lock/not-checked")]
    assert "missing: a and b on ppc64le" in demo.lock("--check", status=1).stdout
    demo.lock()
    assert calls == ["x86_64", "ppc64le"]


@pytest.mark.parametrize(
    ("image", "env", "declared", "expected"),
    [
        ("a:1", ["PYTHON_VERSION=3.10.4"], None, ("3.10.4", "glibc 2.28", ["libc"])),
        ("a:py310-ubuntu22.04", [], None, ("3.10", "glibc 2.35", [])),
        ("python:3.9-alpine", [], None, ("3.9", "musl", [])),
        ("b:1", [], None, ("3.12", "glibc 2.28", ["python", "libc"])),
        ("b:1", [], "3.13", ("3.13", "glibc 2.28", ["libc"])),
    ],
)
def test_python_comes_from_the_image(demo, index, registry, image, env, declared, expected):
    registry.push(f"library/{image}", "amd64", env=env)
    index.wheel("a", "1")
    demo.step("a", image=image, top={"images": {"i": {"ref": image, "python": declared}}})
    demo.lock()
    request = demo.locked["packages"][0]["request"]
    assert (request["python"], request["libc"], request.get("assumed", [])) == expected
    assert demo.said() == [("note", "lock/python-assumed")] * ("python" in expected[2])


def test_pins_hold_on_every_architecture_and_pip_obeys_them(demo, index):
    index.wheel("top", "1", requires=["dep"])
    index.wheel("dep", "1", "ppc64le")
    index.wheel("dep", "2", "amd64", "arm64")
    demo.step("top", platform=ALL, top={"pin": {"packages": True, "images": True}})
    demo.lock()
    command = rendered_command(demo)
    assert json.loads(unquote(command[3]))["pip"][0]["constraint"] == [
        "dep==2 ; platform_machine == 'x86_64' or platform_machine == 'aarch64'",
        "dep==1 ; platform_machine == 'ppc64le'",
        "top==1",
    ]
    index.wheel("top", "5")
    index.wheel("dep", "5")
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    clean |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": index.simple}
    probe = [sys.executable, *command[1:4], "python", "-c", "import top, dep; print(top.version, dep.version)"]
    assert subprocess.check_output(probe, env=clean, text=True).splitlines()[-1] == "1 2"
    demo.step("top", "dep", top={"pin": {"packages": True}})
    assert demo.said() == [("error", "lock/cannot-pin")]
    demo.lock()
    assert demo.said() == []
