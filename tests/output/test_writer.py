import difflib
import shutil

import pytest

from kgen.output.layout import HEADER


def queues(*names):
    return "queues: {" + ", ".join(f"{name}: {{}}" for name in names) + "}"


def snapshot(folder):
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_files_that_are_no_longer_rendered_go_and_others_stay(project):
    rendered = project.env(queues("a", "b") + "\nnamespaces: {n: {}}") / "rendered"
    project.run("render")
    project.write(rendered / "cluster/kueue/README.md", "mine")
    shutil.copy(rendered / "cluster/kueue/clusterqueue_a.yaml", rendered / "cluster/kueue/copy.yaml")
    project.env(queues("a", "b"))
    assert project.run("render").exit_code == 0
    assert not (rendered / "cluster/namespaces").exists()
    assert {"cluster/kueue/README.md", "cluster/kueue/copy.yaml"} < snapshot(rendered).keys()
    assert project.run("render", "--check").exit_code == 0


def test_a_small_edit_gives_a_small_diff_and_touches_no_other_file(project):
    folder = project.copy_case("prod")
    project.run("render")
    before, times = (
        snapshot(folder / "rendered"),
        {file: file.stat().st_ino for file in folder.glob("rendered/**/*.yaml")},
    )
    project.write(folder / "kgen.yaml", (folder / "kgen.yaml").read_text().replace("max: 2}", "max: 3}"))
    project.run("render")
    old, new = ("".join(text for _, text in sorted(each.items())) for each in (before, snapshot(folder / "rendered")))
    changed = [
        line for line in difflib.unified_diff(old.splitlines(), new.splitlines(), n=0) if line[:2] in ("+ ", "- ")
    ]
    assert changed == ["-    maxReplicas: 2", "+    maxReplicas: 3"]
    assert sum(file.stat().st_ino != inode for file, inode in times.items()) == 1


def test_check_names_what_is_stale_and_writes_nothing(project):
    folder = project.env(queues("a", "b"))
    project.run("render")
    project.env(queues("a", "c"))
    before = snapshot(folder)
    result = project.run("render", "--check")
    assert result.exit_code == 1
    assert "missing: cluster/kueue/clusterqueue_c.yaml" in result.stdout
    assert "obsolete: cluster/kueue/clusterqueue_b.yaml" in result.stdout
    assert snapshot(folder) == before


def test_an_error_in_one_environment_leaves_all_as_they_were(project):
    good = project.env(queues("a"), "a")
    project.run("render")
    before = snapshot(good / "rendered")
    project.env(queues("a", "b"), "a")
    project.env("nonsense: 1", "b")
    assert project.run("render").exit_code == 1
    assert snapshot(good / "rendered") == before


@pytest.mark.parametrize(("left", "refused"), [((), True), (("a",), True), (("a", "b"), False)])
def test_removing_most_objects_needs_the_flag(project, left, refused):
    project.env(queues("a", "b", "c", "d"))
    project.run("render")
    project.env(queues(*left))
    result = project.run("render")
    assert (result.exit_code, "--allow-removal" in result.stderr) == (int(refused), refused)
    assert len(project.objects()) == (4 if refused else len(left))
    assert project.run("render", "--allow-removal").exit_code == 0
    assert len(project.objects()) == len(left)


def test_a_file_that_kgen_did_not_write_is_not_overwritten(project):
    file = project.write(project.env(queues("a")) / "rendered/cluster/kustomization.yaml", "resources: [mine.yaml]")
    result = project.run("render")
    assert (result.exit_code, file.read_text()) == (2, "resources: [mine.yaml]")


def test_an_edited_index_deletes_nothing_else(project):
    rendered = project.env(queues("a")) / "rendered"
    project.run("render")
    outside = project.write("outside/file.yaml", f"# {HEADER}")
    mine = project.write(rendered / "cluster/mine.yaml", "mine")
    (project.root / "outside/empty").mkdir()
    (rendered / "cluster/link").symlink_to(outside.parent)
    lines = [outside, "../../../outside/file.yaml", "cluster/../../../../outside/file.yaml", "cluster/link/file.yaml"]
    with (rendered / ".kgen-index").open("a") as index:
        index.writelines(
            f"{line}\n" for line in [*lines, "cluster/link/empty/x.yaml", "cluster/mine.yaml", "<<<<<<< HEAD"]
        )
    assert project.run("render").exit_code == 0
    assert [path.exists() for path in (outside, mine, outside.with_name("empty"))] == [True] * 3


@pytest.mark.parametrize("link", ["rendered", "rendered/cluster", "rendered/cluster/kueue"])
def test_no_write_goes_through_a_symlinked_folder(project, link):
    outside = project.root / "outside"
    outside.mkdir()
    path = project.env(queues("a")) / link
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(outside)
    assert project.run("render").exit_code == 2
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize(
    "link", ["rendered/cluster/kueue/clusterqueue_a.yaml", "rendered/.kgen-index", ".rendered.staging"]
)
def test_other_symlinks_are_replaced_and_not_followed(project, link):
    folder = project.env(queues("a"))
    project.run("render")
    outside = project.write("outside/file", "theirs")
    (folder / link).unlink(missing_ok=True)
    (folder / link).symlink_to(outside.parent if "staging" in link else outside)
    assert project.run("render").exit_code == 0
    assert (outside.read_text(), (folder / link).is_symlink()) == ("theirs", False)


def test_any_name_gets_a_file_of_its_own_inside_rendered(project):
    names = ["system:reader", "system-reader", "System-Reader", "a_b", "x" * 250]
    role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: '%s'}}"
    project.write("environments/demo/m.yaml", "\n---\n".join(role % name for name in names))
    project.env("manifests: [m.yaml]")
    assert project.run("render").exit_code == 0
    assert sorted(project.objects()) == sorted(f"ClusterRole/{name}" for name in names)


def test_a_lost_index_neither_lets_a_mass_removal_through_nor_leaves_old_objects(project):
    rendered = project.env(queues("a", "b", "c")) / "rendered"
    project.run("render")
    (rendered / ".kgen-index").unlink()
    before = snapshot(rendered)
    project.env("")
    assert "--allow-removal" in project.run("render").output
    assert snapshot(rendered) == before
    project.env(queues("a", "b"))
    assert project.run("render").exit_code == 0
    assert before.keys() - snapshot(rendered).keys() == {"cluster/kueue/clusterqueue_c.yaml"}
