"""Manifests as people save them, through each of the ways in which kgen reads them."""

import errno
import json
import os
import threading

import pytest
import yaml

from kgen.source import limits
from tests.source.test_limits import LAUGHS
from tests.support.encodings import ENCODINGS

WAYS = ("import file", "import folder", "import -", "check file", "check folder", "check -", "manifests")
TEXT = """\
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: cpu
  annotations: {owner: "Zoë 🐍"}
---
apiVersion: v1
kind: Pod
metadata: {name: trial, labels: {team: a}}
spec:
  containers:
    - name: main
      image: "ml/trial:1"
      resources: {requests: {memory: 8Gi}, limits: {memory: 8Gi}}
"""
OBJECTS = list(yaml.safe_load_all(TEXT))
BARE_POD = {key: OBJECTS[1][key] for key in ("metadata", "spec")}
SAME = {name: encode(TEXT) for name, encode in ENCODINGS.items()} | {
    name: text.encode()
    for name, text in {
        "markers": f"---\n---\n# nothing\n---\n{TEXT}...\n---\n",
        "empty-section": TEXT.replace("  name: cpu\n", "  name: cpu\n  labels:\n"),
        "anchors": TEXT.replace("{requests: {", "{requests: &size {").replace(
            "limits: {memory: 8Gi", "limits: {<<: *size"
        ),
        "json-list": json.dumps({"apiVersion": "v1", "kind": "List", "items": OBJECTS}, indent="\t"),
        "json-stream": "\n".join(json.dumps(obj, indent=2) for obj in OBJECTS),
        "json-run-together": "".join(map(json.dumps, OBJECTS)),
        "typed-list": json.dumps(OBJECTS[0]) + json.dumps({"apiVersion": "v1", "kind": "PodList", "items": [BARE_POD]}),
    }.items()
}
REFUSED = {
    "tab": (TEXT.replace("  name: cpu", "\tname: cpu"), "a tab"),
    "conflict": (f"<<<<<<< HEAD\n{TEXT}=======\n>>>>>>> main\n", "merge-conflict marker"),
    "curly": (TEXT.replace('"ml/trial:1"', "“ml/trial:1”"), "curly quotes"),
    "non-breaking": (TEXT.replace("name: cpu", "name: cpu\u00a0"), "non-breaking"),
    "8GB": (TEXT.replace("8Gi", "8GB"), "'8GB' is not a Kubernetes quantity"),
    "8 Gi": (TEXT.replace("8Gi", "8 Gi"), "'8 Gi' is not a Kubernetes quantity"),
    "Kind": (TEXT.replace("kind:", "Kind:"), "letter case"),
    "Metadata": (TEXT.replace("metadata:", "Metadata:"), "write metadata"),
    "Labels": (TEXT.replace("labels:", "Labels:"), "write labels"),
    "kind-case": (TEXT.replace("ResourceFlavor", "Resourceflavor"), "did you mean ResourceFlavor?"),
    "kind-period": (TEXT.replace("ResourceFlavor", "ResourceFlavor."), "did you mean ResourceFlavor?"),
    "size": (TEXT + "#" * limits.FILE_BYTES, f"larger than the limit of {limits.FILE_BYTES >> 20} MiB"),
    "nesting": (f"{TEXT}a: {'[' * 1000}{']' * 1000}", "limit of 100 levels"),
    "json-nesting": ('{"apiVersion": ' * 100_000, "limit of 100 levels"),
    "aliases": (TEXT + LAUGHS, f"limit of {limits.VALUES:,} values"),
    "number": (f"{TEXT}a: {'9' * 5000}", "limit of 64 characters"),
}


def read(project, way, data, file="our déploy/all.yaml"):
    """The command's result. What import reads, and `manifests` lists, is in the environment demo afterwards."""
    project.write(file, data)
    command, _, form = way.partition(" ")
    if command == "manifests":
        project.env("manifests: [../../our déploy]")
        return project.run("render")
    argument = {"file": file, "folder": "our déploy", "-": "-"}[form]
    return project.run(command, argument, *(("-o", "environments/demo") if command == "import" else ()), input=data)


def rendered(project):
    assert project.run("render").exit_code == 0
    objects = project.manifests()
    for obj in objects:
        labels, annotations = (obj["metadata"].pop(key) for key in ("labels", "annotations"))
        kept = {"labels": labels.keys() & {"team"}, "annotations": annotations.keys() & {"owner"}}
        marks = labels | annotations
        obj["metadata"] |= {part: {key: marks[key] for key in keys} for part, keys in kept.items() if keys}
    return objects


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("form", SAME)
def test_it_gives_the_clean_files_result(project, way, form):
    result = read(project, way, SAME[form])
    assert result.exit_code == 0, result.output
    if way.startswith("check"):
        assert "note[placement/not-checked]" in result.output  # of the Pod, which comes last
    else:
        assert rendered(project) == OBJECTS


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("fault", REFUSED)
def test_it_is_refused_with_the_cause(project, way, fault):
    text, words = REFUSED[fault]
    result = read(project, way, text.encode())
    assert (result.exit_code, words in result.output) == (1, True), result.output


@pytest.mark.parametrize("way", ["import folder", "check folder", "manifests"])
def test_a_link_to_a_folder_is_followed_once(project, way):
    folder = project.write("shared/all.yaml", TEXT.replace("8Gi", "8GB", 1)).parent
    (project.root / "our déploy").mkdir()
    for link, target in {"our déploy/a": folder, "our déploy/b": folder, "shared/up": project.root}.items():
        (project.root / link).symlink_to(target)
    result = read(project, way, b"")
    assert (result.exit_code, result.output.count("error[")) == (1, 1), result.output
    assert "our déploy/a/all.yaml:14" in result.output


def test_an_environment_lists_no_folder_outside_the_work_tree(project):
    (project.root / ".git").mkdir()
    (project.root / "our déploy").mkdir()
    (project.root / "our déploy/link").symlink_to(project.write("../outside/private.yaml", TEXT).parent)
    result = read(project, "manifests", b"")
    assert "link is outside the git work tree" in result.output
    assert "private" not in result.output


@pytest.mark.parametrize("way", ["import folder", "check folder", "manifests"])
def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(project, monkeypatch, way):
    """The fault is mocked, as permissions do not bind root."""
    project.write("our déploy/closed/more.yaml", TEXT)
    scan = os.scandir

    def refusing(path):
        if str(path).endswith("closed"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", refusing)
    result = read(project, way, TEXT.encode())
    assert (result.exit_code, "cannot list our déploy/closed" in result.output) == (2, True)


@pytest.mark.parametrize("way", ["import folder", "manifests"])
def test_fluxs_kustomization_is_an_object_whatever_its_files_name(project, way):
    flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec: {path: a}"
    result = read(project, way, flux.encode(), "our déploy/kustomization.yaml")
    assert "warning[" not in result.output
    assert [obj["kind"] for obj in rendered(project)] == ["Kustomization"]


@pytest.mark.parametrize("way", ["import folder", "check folder"])
def test_other_tools_files_in_a_folder_are_no_errors(project, way):
    project.write("our déploy/mkdocs.yml", "emoji: !!python/name:material.emoji")
    project.write("our déploy/tsconfig.json", '// a comment: here\n{"strict": true}')
    result = read(project, way, TEXT.encode())
    assert (result.exit_code, "mkdocs.yml" in result.output) == (0, True), result.output


@pytest.mark.parametrize("command", [["check"], ["import", "-o", "out"]], ids=lambda command: command[0])
def test_a_named_pipe_is_read(project, command):
    os.mkfifo(pipe := project.root / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=(REFUSED["8GB"][0].encode(),), daemon=True)
    writer.start()
    assert "--> pipe:14" in project.run(*command, "pipe").output
