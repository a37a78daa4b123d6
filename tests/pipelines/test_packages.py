"""What a step installs, with real pip against an index on loopback."""

import json
import os
import subprocess
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from kgen.systems.kfp.render.packages import torch

PLATFORMS = "platforms: {x86: {arch: amd64}, arm: {arch: arm64}, power: {arch: ppc64le}}"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A main index with torch's CUDA builds, PyTorch's CPU index, and a page of links."""
    wheels = [("main/torch", "2.3.0"), ("main/torch", "9.0"), ("cpu/torch", "2.3.0+cpu"), ("links/extra", "1.0")]
    for folder, version in wheels:
        name = folder.partition("/")[2]
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(tmp_path / folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            info = f"{name}-{version}.dist-info"
            wheel.writestr(f"{name}.py", f"version = {version!r}")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(torch, "CPU_INDEX", f"{url}/cpu")
        yield url
        server.shutdown()


def container_of(spec):
    return spec["deploymentSpec"]["executors"]["exec-f"]["container"]


@pytest.mark.parametrize("requirement", ["torch==2.3.0", "torch"])
def test_steps_do_not_fill_the_nodes_disk(pipelines, index, tmp_path, requirement):
    """The CPU build, a -f link, installed on the scratch volume, in a pod that does not stay."""
    step = {
        "python": "steps.py:f",
        "packages": [requirement, f"extra==1.0 -f {index}/links/extra"],
        "indexUrls": [f"{index}/main"],
        "torch": "cpu",
        "platform": "x86",
        "resources": {"disk": "10Gi"},
    }
    source = "import torch, extra, tempfile\ndef f(): print(torch.version, extra.__file__, tempfile.gettempdir())"
    spec, kubernetes = pipelines.render({"keepPods": "10m", "steps": {"f": step}}, source, PLATFORMS)
    assert list(kubernetes["pipelineConfig"].values()) == [600] * 3
    [volume] = kubernetes["deploymentSpec"]["executors"]["exec-f"]["genericEphemeralVolume"]
    assert volume["size"] == "10Gi"

    container, scratch = container_of(spec), tmp_path / "scratch"
    scratch.mkdir()
    env = {each["name"]: each["value"].replace(volume["mountPath"], str(scratch)) for each in container["env"]}
    task = json.dumps({"outputs": {"outputFile": str(tmp_path / "out.json")}})
    command = [task if word == "{{$}}" else word for word in container["command"] + container["args"]]
    version, installed, temporary = subprocess.check_output(command, env=os.environ | env, text=True).split()[-3:]
    assert (version, temporary) == ("2.3.0+cpu", str(scratch))
    assert installed.startswith(str(scratch))


def test_a_failed_install_fails_the_step(pipelines, index):
    pipelines.render({"steps": {"f": {"python": "steps.py:f", "packages": ["absent"], "indexUrls": [f"{index}/main"]}}})
    with pytest.raises(RuntimeError, match="FAILURE"):
        pipelines.run()


def lines(pipelines, **keys):
    spec, _ = pipelines.render({"steps": {"f": {"python": "steps.py:f", **keys}}}, top=PLATFORMS)
    return json.loads(unquote(container_of(spec)["command"][3]))["pip"][-1]


@pytest.mark.parametrize(
    ("platform", "version", "pins"),
    [
        ("x86", "2.3.0", ["2.3.0+cpu"]),
        ("arm", "2.3.0", ["2.3.0"]),
        ("arm", "2.6.0", ["2.6.0+cpu"]),
        (["x86", "arm"], "2.3.0", ["2.3.0+cpu ; platform_machine == 'x86_64'", "2.3.0 ; platform_machine != 'x86_64'"]),
    ],
)
def test_the_cpu_pin_follows_architecture_and_version(pipelines, platform, version, pins):
    call = lines(pipelines, packages=[f"torch=={version}"], torch="cpu", platform=platform)
    assert call["requirement"] == [f"--extra-index-url {torch.CPU_INDEX}", *(f"torch=={pin}" for pin in pins)]


@pytest.mark.parametrize(
    ("name", "plain", "marked"), [("torchvision", "0.24.1", "0.25.0"), ("torchaudio", "2.9.1", "2.10.0")]
)
def test_torchs_companions_got_the_mark_later_on_arm(pipelines, name, plain, marked):
    for version, pin in ((plain, plain), (marked, f"{marked}+cpu")):
        call = lines(pipelines, packages=[f"{name}=={version}"], torch="cpu", platform="arm")
        assert call["requirement"][-1] == f"{name}=={pin}"


def test_requirements_files(pipelines, project):
    text = "# pins\r\n-i https://${USER}:${TOKEN}@example.com\r\nA_b[x]>=1,<2 \\\r\n --hash=sha256:ab # c\r\n-c c.txt"
    project.write("environments/demo/deps/r.txt", text.encode("utf-16"))
    project.write("environments/demo/deps/c.txt", "numpy<2")
    assert lines(pipelines, requirements="deps/r.txt") == {
        "requirement": ["--index-url 'https://${USER}:${TOKEN}@example.com'", "a-b[x]<2,>=1 --hash=sha256:ab"],
        "constraint": ["numpy<2"],
    }


@pytest.mark.parametrize("line", ["a=1", "a; echo x", "--target=/", "-e .", "-f", "a\nb", "a.whl", "-f 'x", "./a"])
def test_what_is_no_requirement_is_refused(pipelines, line):
    [finding] = pipelines.findings({"steps": {"f": {"python": "steps.py:f", "packages": ["ok", line]}}})
    assert (finding["code"], finding["path"]) == ("packages/bad-requirement", "pipelines.p.steps.f.packages[1]")
