import pytest

from tests.support.building import errors, rendered

HEAD = "platforms: {g: {labels: {pool: g}}}\n"
QUEUE = "queues: {q: {cohort: c, quota: {g: {gpu: 1}}, %s}}"
SERVICE = "inferenceServices: {s: {predictor: {image: 'im:1', %s}}}"
STEP = "pipelines: {p: {steps: {s: {image: 'im:1', command: [run], %s}}}}"
DEFAULTS = "pipelines: {p: {defaults: {%s}, steps: {s: {image: 'im:1', command: [run]}}}}"
SEARCH = "experiments: {e: {objective: {maximize: a}, search: {x: [1]}, trial: {image: 'im:1'}, %s}}"
SELECTOR = "patch: {spec: {namespaceSelector: {matchLabels: @}}}"
# The file, with @ for the value; the path of that; and a value.
KEYS = [
    (QUEUE % "namespaces: @", "queues.q.namespaces", "[a]"),
    (QUEUE % "localQueues: @", "queues.q.localQueues", "{l: [a]}"),
    (QUEUE % "localQueues: {l: @}", "queues.q.localQueues.l", "[a]"),
    (QUEUE % "localQueues: {l: {namespaces: @}}", "queues.q.localQueues.l.namespaces", "[a]"),
    (QUEUE % "borrow: @", "queues.q.borrow", "none"),
    (QUEUE % "lend: @", "queues.q.lend", "none"),
    (QUEUE % SELECTOR, "queues.q.patch.spec.namespaceSelector.matchLabels", "{a: b}"),
    (
        QUEUE % "preemption: {borrowWithinCohort: {maxPriorityThreshold: @}}",
        "queues.q.preemption.borrowWithinCohort.maxPriorityThreshold",
        "1",
    ),
    ("cohorts: {c: {parent: p, borrow: @}}", "cohorts.c.borrow", "none"),
    (SERVICE % "platform: @", "inferenceServices.s.predictor.platform", "g"),
    (SERVICE % "replicas: @", "inferenceServices.s.predictor.replicas", "2"),
    (SERVICE % "replicas: {max: @}", "inferenceServices.s.predictor.replicas.max", "2"),
    (STEP % "timeout: @", "pipelines.p.steps.s.timeout", "1h"),
    (DEFAULTS % "platform: @", "pipelines.p.defaults.platform", "g"),
]
IN_LISTS_OR_ALONE = [
    (QUEUE % "admissionChecks: [{name: a, onFlavors: @}]", "queues.q.admissionChecks[0].onFlavors"),
    (SERVICE % "queue: @", "inferenceServices.s.predictor.queue"),
    (SERVICE % "tolerations: [{operator: Exists, key: @}]", "inferenceServices.s.predictor.tolerations[0].key"),
    (SEARCH % "trials: @", "experiments.e.trials"),
    (SEARCH % "trials: {max: 2, maxFailed: @}", "experiments.e.trials.maxFailed"),
    ("ignore: [{code: image/bare-name, reason: r, at: @}]", "ignore[0].at"),
]


def emptied(project, text):
    return [each.location.path for each in errors(project, HEAD + text) if each.code == "input/emptied-key"]


@pytest.mark.parametrize(("text", "path"), [row[:2] for row in KEYS] + IN_LISTS_OR_ALONE)
def test_an_emptied_key_is_an_error_and_null_is_not(project, text, path):
    assert emptied(project, text.replace("@", "")) == [path]
    assert emptied(project, text.replace("@", "null")) == []


@pytest.mark.parametrize(("text", "value"), [(text, value) for text, _, value in KEYS])
def test_a_bases_value_stands(project, text, value):
    project.write("environments/base.yaml", HEAD + text.replace("@", value))
    assert rendered(project, "extends: ../base.yaml\n" + text.replace("@", "")) == rendered(
        project, "extends: ../base.yaml"
    )


@pytest.mark.parametrize("value", ["{g: }", "{g: {gpu: }}"])
def test_an_emptied_amount_is_not_unlimited(project, value):
    [finding] = errors(project, HEAD + QUEUE % f"borrow: {value}")
    assert finding.location.path.startswith("queues.q.borrow.g")


@pytest.mark.parametrize(
    "text",
    [
        QUEUE % "namespaces: [a], localQueues: ",
        QUEUE % "namespaces: all, localQueues: {l: }",
        QUEUE % f"namespaces: [a], {SELECTOR.replace('@', '')}",
        "cluster: {kserve: {mode: standard}}\n" + SERVICE % "replicas: ",
        "pipelines: {p: {defaults: {platform: g}, steps: {s: {image: 'im:1', command: [run], platform: }}}}",
    ],
)
def test_a_key_that_something_else_bounds_may_be_empty(project, text):
    assert errors(project, HEAD + text) == []
