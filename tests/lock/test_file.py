"""kgen.lock as people save it, damaged, from a later kgen, and while it is written."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from kgen.source import limits
from tests.lock.saved import SAVED_FORMS

DIGEST = f"sha256:{'a' * 64}"
REQUEST = "- request: {requirements: [a], python: 3.11.9, libc: glibc 2.36}\n"
LOCK = f"""\
lockVersion: 1
images:
  docker.io/library/python:3.11:
    digest: {DIGEST}
    architectures: [amd64]
    python: 3.11.9
packages:
{REQUEST}\
  architectures:
    amd64:
      installs:
        a: {{version: '1.10', size: 5}}
"""
KILLED_BEFORE_THE_RENAME = """
import os, sys
from kgen.cli import application
sys.addaudithook(lambda event, args: event == "os.rename" and "kgen.lock" in args[0] and os.kill(os.getpid(), 9))
application()(["lock"])
"""


@pytest.fixture
def demo(demo):
    demo.step("a", top={"pin": {"images": True, "packages": True}})
    demo.file.write_text(LOCK)
    return demo


def files(demo):
    return sorted(os.listdir(demo.file.parent))


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_lock_as_it_is_saved_gives_the_same_output(demo, form):
    assert demo.project.run("render").exit_code == 0
    output = (demo.file.parent / "rendered/kfp/p/pipeline.yaml").read_text()
    assert DIGEST in output and "a==1.10" in output
    demo.file.write_bytes(SAVED_FORMS[form](LOCK))
    assert demo.project.run("render", "--check").exit_code == 0
    demo.lock("--check")
    assert demo.said() == []


def test_a_checkout_with_crlf_is_not_written_again(demo):
    demo.lock()
    demo.file.write_bytes(checked_out := demo.file.read_bytes().replace(b"\n", b"\r\n"))
    assert "no change" in demo.lock().stdout
    assert demo.file.read_bytes() == checked_out


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        ("packages:\n", "<<<<<<< HEAD\npackages:\n=======\n>>>>>>> main\n", "merge-conflict marker"),
        ("    python: 3.11.9", "\tpython: 3.11.9", "a tab"),
        ("'1.10'", "\u20181.10\u2019", "curly quotes"),
        ("glibc 2.36", "glibc\u00a02.36", "non-breaking"),
        ("    python: 3.11.9", "\u00a0\u00a0\u00a0\u00a0python: 3.11.9", "non-breaking"),
        ("lockVersion", "lockversion", "lockversion is no known key (letter case matters)"),
        ("digest", "Digest", "Digest is no known key"),
        ("[amd64]", "[AMD64]", "architectures[0] is not valid"),
        ("    amd64:", "    AMD64:", "AMD64 is not valid"),
        ("a: {", "A: {", "installs.A is not valid"),
        ("'1.10'", "'1 --pre'", "version is not valid"),
        (DIGEST, "x y", "digest is not valid"),
        (f"    digest: {DIGEST}\n", "", "either a digest or"),
        (LOCK[LOCK.index("      installs") :], "", "amd64 is not valid: it is empty"),
        ("packages:\n", f"packages:\n{REQUEST}  architectures: {{}}\n", "written twice"),
        ("lockVersion: 1\n", "", "lockVersion is missing"),
        ("[amd64]", "[amd64", "not valid YAML"),
        (LOCK, "", "one YAML map"),
        (LOCK, "[]", "its content"),
        ("[amd64]", lambda: "[" * 101 + "]" * 101, "limit of 100 levels"),
        ("size: 5", lambda: "size: " + "9" * 5000, "size is not valid"),
        ("images:", lambda: "#" * limits.FILE_BYTES + "\nimages:", "limit of 16 MiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "large",
)
def test_a_damaged_lock_is_named_and_kept(demo, old, new, word):
    demo.file.write_bytes(content := LOCK.replace(old, new if isinstance(new, str) else new()).encode())
    [finding] = demo.findings("lock/")
    assert (finding["code"], finding["file"]) == ("lock/unreadable", "environments/demo/kgen.lock")
    assert word in finding["message"]
    assert demo.project.run("render").exit_code == 1
    demo.lock(status=1)
    assert demo.file.read_bytes() == content


def test_only_a_whole_upgrade_replaces_a_damaged_lock(demo, index):
    demo.file.write_text(damaged := f"{LOCK}=======\n")
    index.respond = lambda _: (500, {}, b"")
    demo.lock("--upgrade", status=2)
    assert demo.file.read_text() == damaged
    index.respond = index.serve
    index.wheel("a", "1")
    demo.lock("--upgrade")
    assert demo.said() == []


@pytest.mark.parametrize("content", ["2\nother: 1\n", "'1.5'\n", "10\n---\nmore: 1\n", "2\na: 1\na: 2\n"])
def test_a_later_format_is_named_and_never_replaced(demo, content):
    demo.file.write_text(f"lockVersion: {content}")
    [finding] = demo.findings("lock/")
    assert (finding["code"], finding["help"]) == ("lock/later-version", "upgrade kgen")
    assert "and this kgen reads up to 1" in demo.lock("--upgrade", status=1).stderr
    assert demo.file.read_text() == f"lockVersion: {content}"


def test_a_write_that_fails_half_way_leaves_the_old_lock(demo):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    done = subprocess.run(
        [sys.executable, "-m", "kgen", "lock"], capture_output=True, text=True, preexec_fn=little_room
    )
    assert done.returncode == 2
    assert "cannot write environments/demo/kgen.lock" in done.stderr and "left as it was" in done.stderr
    assert (demo.file.read_text(), files(demo)) == (LOCK, ["kgen.lock", "kgen.yaml", "steps.py"])


def test_a_killed_run_leaves_the_old_lock_and_the_next_one_tidies(demo):
    assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_RENAME]).returncode == -signal.SIGKILL
    assert (demo.file.read_text(), len(files(demo))) == (LOCK, 4)
    assert "written" in demo.lock().stdout
    assert files(demo) == ["kgen.lock", "kgen.yaml", "steps.py"]


@pytest.mark.parametrize(("limit", "value"), [("FILE_BYTES", 2000), ("VALUES", 200)])
def test_a_lock_that_could_not_be_read_again_is_not_written(demo, index, monkeypatch, limit, value):
    for name in (many := [f"package-{number}" for number in range(70)]):
        index.wheel(name, "1")
    index.wheel("a", "1", requires=many)
    monkeypatch.setattr(limits, limit, value)
    output = demo.lock("--upgrade", status=2).stderr
    assert "could not be read again" in output and "limit" in output
    assert demo.file.read_text() == LOCK


def test_a_symlink_is_replaced_and_not_written_through(demo):
    demo.file.rename(other := demo.project.root / "other.lock")
    demo.file.symlink_to(other)
    demo.lock()
    assert (demo.file.is_symlink(), other.read_text()) == (False, LOCK)
