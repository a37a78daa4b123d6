import pytest

from tests.support.building import build


def service(name, more=""):
    return f"inferenceServices: {{{name}: {{predictor: {{image: 'im:1'}}, {more}}}}}"


FILES = {
    "a": "namespace: a\n" + service("sa"),
    "b": "namespace: b\n" + service("sb"),
    "also-a": "namespace: a\n" + service("other"),
    "homeless": service("sh"),
    "explicit": "namespace: a\n" + service("se", "namespace: a"),
    "a-in-b": "extends: a.yaml\nnamespace: b",
    "under-a": "extends: a.yaml\n" + service("su"),
    "both": "extends: [a.yaml, b.yaml]",
    "both-in-b": "extends: both.yaml\nnamespace: b",
    "none": "namespace: null",
    "pipeline": "namespace: a\npipelines: {p: {steps: {s: {image: 'im:1', command: [run]}}}}",
}


def lay(project, names, own=""):
    for name, text in FILES.items():
        project.write(f"environments/{name}.yaml", text)
    return build(project, f"extends: [{', '.join(f'../{name}.yaml' for name in names.split())}]\n{own}")


@pytest.mark.parametrize(
    ("names", "moved", "at"),
    [
        ("a b", "inferenceServices.sa of environments/a.yaml from a to b", "b"),
        ("both", "inferenceServices.sa of environments/a.yaml from a to b", "b"),
        ("a none", "inferenceServices.sa of environments/a.yaml from a to none", "none"),
        ("pipeline b", "pipelines.p of environments/pipeline.yaml from a to b", "b"),
        ("under-a a-in-b", "inferenceServices.su of environments/under-a.yaml from a to b", "a-in-b"),
        ("a-in-b under-a", "inferenceServices.su of environments/under-a.yaml from a to b", "a-in-b"),
    ],
)
def test_files_side_by_side_do_not_move_each_others_entries(project, names, moved, at):
    [finding] = [each for each in lay(project, names).findings if each.severity == "error"]
    assert (finding.code, finding.location.file) == ("input/namespace-conflict", f"environments/{at}.yaml")
    assert finding.message.endswith(moved)


@pytest.mark.parametrize(
    ("names", "own", "namespaces"),
    [
        ("a also-a", "", {"sa": "a", "other": "a"}),
        ("homeless b", "", {"sh": "b", "sb": "b"}),
        ("explicit b", "", {"se": "a", "sb": "b"}),
        ("a a-in-b", "", {"sa": "b"}),
        ("a-in-b b", "", {"sa": "b", "sb": "b"}),
        ("both-in-b homeless", "", {"sa": "b", "sb": "b", "sh": "b"}),
        ("a b", "namespace: c", {"sa": "c", "sb": "c"}),
        ("a b", "inferenceServices: {sa: {namespace: a}}", {"sa": "a", "sb": "b"}),
        ("a b", "inferenceServices: {sa: null}", {"sb": "b"}),
    ],
)
def test_a_move_that_was_asked_for_and_no_move_are_fine(project, names, own, namespaces):
    done = lay(project, names, own)
    assert done.ok, done.findings
    assert {obj.name: obj.namespace for obj in done.objects if obj.kind == "InferenceService"} == namespaces
