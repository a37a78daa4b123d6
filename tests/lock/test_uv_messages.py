"""The real uv runs, and its words are changed as a later release might change them."""

import re

import pytest

from kgen.lock.uv import Uv


@pytest.fixture
def reword(index, monkeypatch):
    index.wheel("top", "1", requires=["dep"])
    index.wheel("dep", "2", "amd64")
    index.sdist("dep", "2")
    index.wheel("native", "1", "amd64")
    run = Uv._run

    def install(pattern, replacement):
        def reworded(self, arguments):
            done = run(self, arguments)
            done.stdout, done.stderr = (re.sub(pattern, replacement, text) for text in (done.stdout, done.stderr))
            return done

        monkeypatch.setattr(Uv, "_run", reworded)

    return install


@pytest.mark.parametrize(
    ("package", "pattern", "replacement", "word"),
    [
        ("top", "dep==2", "dep v2", "dep v2"),
        ("top", "dep==2", "dep==two", "dep==two"),
        ("top", "dep==2", "dep==2 (optional)", "(optional)"),
        ("top", "(?m)^dep", "  dep", "dep==2"),
        ("top", "top==1.*", "", "dep==2"),
        ("top", "(?s).+", "", "(nothing)"),
        ("native", "No solution found", "Unsatisfiable", "uv says: Unsatisfiable"),
        ("native", "(?s)Because.*", "it cannot be done", "it cannot be done"),
        ("native", "(?s)has no wheels.*?\\)|hint:.*", "timed out", "timed out"),
        ("native", "Because", "Because a==1 could not be fetched, and", "could not be fetched"),
        ("native", "are unsatisfiable", "may be fine", "may be fine"),
    ],
)
def test_an_unknown_message_fails_and_keeps_the_lock(demo, reword, package, pattern, replacement, word):
    demo.step(package, platform="power" if package == "native" else "x86")
    demo.lock()
    before = demo.file.read_bytes()
    reword(pattern, replacement)
    output = demo.lock("--upgrade", status=2).stderr
    assert f"cannot lock {package} on" in output and "uv" in output and word in output
    assert demo.file.read_bytes() == before


@pytest.mark.parametrize("pattern", ["(?s)hint:.*", "(?s)hint:.*|ha(s|ve) no (usable )?wheels"])
def test_a_source_archive_is_found_whatever_uv_calls_the_lack_of_a_wheel(demo, reword, pattern):
    reword(pattern, "lacks")
    demo.step("top", platform="power")
    demo.lock()
    assert [each["message"] for each in demo.findings()] == [
        "dep 2 would be built from source on ppc64le; top pulls it in"
    ]
