"""Files as people save them give the clean file's result."""

import shutil

import pytest

from tests.support.building import rendered
from tests.support.encodings import ENCODINGS

MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\ndata:\n  text: |\n    caf\u00e9\n  more: x\n"


def output(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.glob("rendered/**/*.yaml")}


@pytest.fixture
def prod(project):
    """The example with a manifest and a requirements file too, and its clean output."""
    folder = project.copy_case("prod")
    project.write(folder / "notes.yaml", MANIFEST)
    project.write(folder / "requirements.txt", "scikit-learn\nnumpy>=1.26\n")
    text = (folder / "kgen.yaml").read_text().replace("packages: [scikit-learn]", "requirements: requirements.txt")
    project.write(folder / "kgen.yaml", f"{text}manifests: [notes.yaml]\n")
    assert project.run("render").exit_code == 0
    clean = output(folder)
    shutil.rmtree(folder / "rendered")
    return folder, clean


@pytest.mark.parametrize("form", ENCODINGS)
def test_every_reader_takes_the_encoding(project, prod, form):
    folder, clean = prod
    for file in folder.iterdir():
        file.write_bytes(ENCODINGS[form](file.read_text()))
    assert project.run("render").exit_code == 0
    assert output(folder) == clean


def test_document_markers_and_empty_documents(project, prod):
    folder, clean = prod
    for file in folder.glob("*.yaml"):
        file.write_text(f"---\n# nothing\n---\n{file.read_text()}...\n---\n")
    assert project.run("render").exit_code == 0
    assert output(folder) == clean


def test_kgen_yml_in_a_path_with_spaces_and_accents_through_a_symlink(project, prod):
    folder, clean = prod
    (folder / "kgen.yaml").rename(folder / "kgen.yml")
    home = project.root / "mes mod\u00e8les"
    home.mkdir()
    folder.rename(home / "prod")
    (project.root / "link").symlink_to(home / "prod")
    assert project.run("render", "link").exit_code == 0
    assert output(home / "prod") == clean


def test_a_checkout_with_crlf_in_rendered_is_fresh(project, prod):
    folder, _ = prod
    project.run("render")
    for file in (folder / "rendered").rglob("*"):
        if file.is_file():
            file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert project.run("render", "--check").exit_code == 0


def test_anchors_and_merge_keys(project):
    short = "platforms:\n  a: &a {flavor: true, labels: &l {x: y}, arch: amd64}\n  b: {arch: arm64, <<: *a}"
    long = (
        "platforms:\n  a: {flavor: true, labels: {x: y}, arch: amd64}\n  b: {flavor: true, labels: {x: y}, arch: arm64}"
    )
    assert rendered(project, short) == rendered(project, long)


def test_a_folder_name_that_is_no_label_value_still_renders(project):
    project.env("namespaces: {a: {}}", "pr\u00e9 prod")
    assert project.run("render").exit_code == 0
    assert project.objects("pr\u00e9 prod")["Namespace/a"]["metadata"]["labels"]["kgen/environment"].startswith(
        "pr-prod-"
    )


@pytest.mark.parametrize("data", ["caf\u00e9: 1".encode("latin-1"), "a: 1".encode("utf-16-le")])
def test_other_encodings_are_named(project, data):
    project.write("environments/demo/kgen.yaml", data)
    assert [finding["code"] for finding in project.findings()] == ["input/encoding"]


@pytest.mark.parametrize("argument", ["demo", "env/demo", "environments/demo", "environments/demo/kgen.yaml"])
def test_ways_to_name_an_environment(project, argument):
    folder = project.env("namespaces: {a: {}}")
    other = project.env("namespaces: {b: {}}", "other")
    assert project.run("render", argument).exit_code == 0
    assert [(each / "rendered").exists() for each in (folder, other)] == [True, False]


def test_an_unknown_environment_gets_the_nearest(project):
    project.env("", "prod")
    result = project.run("render", "env/prdo")
    assert (result.exit_code, "did you mean prod?" in result.stderr) == (2, True)
