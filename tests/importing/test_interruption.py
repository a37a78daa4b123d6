"""The real process is killed, and its real writes fail."""

import itertools
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from tests.importing.oracle import service
from tests.importing.test_command import ACCOUNT, tree

IMPORT = ["import", "input.yaml", "-o", "environments/demo"]
# Kills itself at its Nth change of a file or a folder.
KILLER = """
import os, signal, sys
from kgen.cli import application
left = int(sys.argv[1])

def hook(event, args):
    global left
    if event in ("os.rename", "os.mkdir") or (event == "open" and args[1] in ("x", "w")):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(hook)
application()(sys.argv[2:])
"""


def visible(root):
    return {path: data for path, data in tree(root).items() if data is not False and path.name[0] != "."}


def test_killed_at_any_point_it_leaves_whole_files_and_the_next_run_finishes(importer, project):
    project.write("schemas/kgen.schema.json", "{}")
    importer.run(importer.write([service(), ACCOUNT]))
    whole = visible(project.root)
    for step in itertools.count():
        shutil.rmtree("environments")
        done = subprocess.run([sys.executable, "-B", "-c", KILLER, str(step), *IMPORT], capture_output=True)
        if done.returncode != -signal.SIGKILL:
            break
        assert visible(project.root).items() < whole.items()
        assert not (importer.folder / "kgen.yaml").exists()
        importer.run("input.yaml")
        assert visible(project.root) == whole
    assert (done.returncode, step >= 4) == (0, True), done.stderr


@pytest.mark.parametrize("overwrites", [False, True])
def test_a_failed_write_changes_nothing(importer, project, overwrites):
    """The manifest is written, and then kgen.yaml is too large."""
    project.write("schemas/kgen.schema.json", "{}")
    if overwrites:
        importer.run(importer.write([service(), ACCOUNT]))
    importer.write([service(annotations={"notes": "x" * 5000}), ACCOUNT | {"automountServiceAccountToken": False}])
    before = tree(project.root)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "kgen", *IMPORT, "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "cannot write environments/demo/kgen.yaml" in done.stderr) == (2, True), done.stderr
    assert tree(project.root) == before


def test_two_at_once_give_the_result_of_one(importer, project):
    importer.write([service(), ACCOUNT])
    runs = [subprocess.Popen([sys.executable, "-m", "kgen", *IMPORT], stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    before = tree(project.root)
    assert "unchanged" in importer.run("input.yaml").stdout
    assert tree(project.root) == before


def test_a_checkout_with_crlf_is_unchanged(importer):
    importer.run(importer.write([service()]))
    file = importer.folder / "kgen.yaml"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert "unchanged" in importer.run("input.yaml").stdout
