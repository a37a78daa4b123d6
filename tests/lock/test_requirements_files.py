"""Requirements files as people save them: the clean file's result, or a message that names the cause."""

import pytest

from kgen.source import limits
from tests.lock.saved import SAVED_FORMS

CLEAN = """\
# the caf\u00e9's pins
--only-binary ":all:"
scikit-learn==1.5.2 \\
    --hash=sha256:abcd
pandas[excel]>=2,<3 ; python_version >= "3.9"  # a comment
"""
SAME = SAVED_FORMS | {
    "tabs": lambda text: text.replace("    ", "\t").replace("  #", "\t#").replace(" ; ", "\t;\t").encode(),
    "names-in-capitals": lambda text: text.replace("scikit-learn", "Scikit_Learn").encode(),
    "non-breaking-space-at-the-end": lambda text: text.replace("abcd", "abcd\u00a0").encode(),
}


@pytest.fixture
def file(demo):
    demo.step(requirements="requirements.txt")
    return demo.project.write("environments/demo/requirements.txt", CLEAN)


@pytest.mark.parametrize("form", SAME)
def test_the_output_is_the_clean_files(project, file, form):
    assert project.run("render").exit_code == 0
    assert "scikit-learn==1.5.2 --hash=sha256:abcd" in (file.parent / "rendered/kfp/p/pipeline.yaml").read_text()
    file.write_bytes(SAME[form](CLEAN))
    assert project.run("render", "--check").exit_code == 0


@pytest.mark.parametrize(
    ("old", "new", "line", "word"),
    [
        *((" a comment\n", f"\n{marker * 7} x\n", 6, "merge-conflict marker") for marker in "<|=>"),
        ('":all:"', "\u201c:all:\u201d", 2, "curly quotes"),
        ('"3.9"', "\u201c3.9\u201d", 5, "curly quotes"),
        ("--only", "\u2013only", 2, "the dash U+2013"),
        (" ; ", "\u00a0; ", 5, "non-breaking space"),
        ("pandas", "\u200bpandas", 5, "invisible character U+200B"),
        ("--only-binary", "--Only-Binary", 2, "did you mean --only-binary?"),
        ("python_version", "Python_Version", 5, "lower case"),
        ("sha256", "SHA256", 3, "--hash=sha256:"),
    ],
)
def test_a_slip_is_named_with_its_line(demo, file, old, new, line, word):
    file.write_bytes(CLEAN.replace(old, new).encode())
    [finding] = demo.findings("packages/")
    assert (finding["severity"], finding["file"], finding["line"]) == (
        "error",
        "environments/demo/requirements.txt",
        line,
    )
    assert word in finding["message"] + finding["help"]


def test_a_file_past_the_limit_is_refused(demo, file):
    file.write_text("a\n" * (limits.SOURCE_BYTES // 2 + 1))
    [finding] = demo.findings("input/")
    assert finding["message"] == "environments/demo/requirements.txt is larger than the limit of 1 MiB"


def test_a_number_past_the_limit_is_refused(demo, file):
    file.write_text(f"a==1.{'9' * 5000}\n")
    [finding] = demo.findings("packages/")
    assert "limit of 64" in finding["message"]


@pytest.mark.parametrize("next_one", ["{number}.txt", "1.txt"])
def test_includes_end(demo, file, next_one):
    file.write_text("-r 1.txt")
    for number in range(2, 20):
        file.with_name(f"{number - 1}.txt").write_text(f"-r {next_one.format(number=number)}")
    [finding] = demo.findings("packages/")
    assert "includes itself, or includes go more than 16 deep" in finding["message"]
