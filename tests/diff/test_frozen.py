"""Fields that a CRD or Kueue will not let change."""

from functools import cache
from types import SimpleNamespace

import pytest
import yaml

from kgen.core.kinds import Frozen
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.core.systems import kind_of
from kgen.engine.diff.compare import Field, compare
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.impact.immutable import explain_frozen
from kgen.engine.diff.pairs import Pair
from kgen.model.validate import defaults
from kgen.systems.kueue.impact import explain
from tests.rules.checking import changed
from tests.support import ROOT, shared

QUEUE, PRIORITY, TIME = (
    f"metadata labels kueue.x-k8s.io/{name}" for name in ("queue-name", "priority-class", "max-exec-time-seconds")
)
WORKER, POD = "spec leaderWorkerTemplate workerTemplate spec", "spec template spec"
PARTIAL = "metadata annotations kueue.x-k8s.io/job-min-parallelism = '1'"
BORROWS = "spec rayClusterSpec = ~; spec clusterSelector = {a: b}; spec submitterPodTemplate spec containers = [{}]"
WAITS, NONE_READY = "spec suspend = true", "status readyReplicas = 0"


@cache
def case(name):
    return yaml.safe_load((ROOT / f"tests/cases/kinds/{name}.yaml").read_text())


@pytest.mark.parametrize(
    ("name", "before", "after", "state", "refused"),
    [
        ("jobset", "", f"{QUEUE} = b", None, "queue while it runs"),
        ("jobset", "", f"{QUEUE} = b", WAITS, ""),
        ("jobset", "", f"{QUEUE} = b; {WAITS}", "spec suspend = false", ""),
        ("mpijob", "", f"{QUEUE} = b", "spec runPolicy suspend = true", ""),
        ("rayservice", "", f"{QUEUE} = b", "spec rayClusterConfig suspend = true", ""),
        ("rayjob", "", f"{PRIORITY} = a", None, "priority while it runs"),
        ("rayjob", f"{PRIORITY} = a", f"{PRIORITY} = b", None, ""),
        ("rayjob", f"{PRIORITY} = a", "", WAITS, "priority"),
        ("rayjob", BORROWS, f"{BORROWS}; {QUEUE} = b", None, "queue while it runs"),
        ("job", "", f"{TIME} = '9'", None, "max-exec-time-seconds"),
        ("job", "", f"{TIME} = '9'", WAITS, ""),
        ("job", "", "metadata annotations kueue.x-k8s.io/elastic-job = 'true'", WAITS, "elastic-job annotation"),
        ("job", "", "metadata annotations kueue.x-k8s.io/admission-gated-by = a/b", WAITS, "admission gates"),
        ("job", PARTIAL, f"{PARTIAL}; spec parallelism = 9", None, "parallelism"),
        ("job", "", "spec parallelism = 9", None, ""),
        ("deployment", "", f"{TIME} = '9'; {POD} nodeSelector a = b", None, ""),
        ("deployment", "", f"{QUEUE} = b", NONE_READY, ""),
        ("statefulset", "", "spec replicas = 3", NONE_READY, "number of pods"),
        ("statefulset", "", "spec replicas = 0", None, ""),
        ("statefulset", "", f"{POD} containers 0 resources limits cpu = 2", None, ""),
        ("statefulset", "", f"{POD} containers 0 resources requests cpu = 1", None, "pods' requests"),
        ("statefulset", "", f"{POD} containers 0 image = other", f"{POD} nodeSelector added = b", ""),
        ("leaderworkerset", "", "spec leaderWorkerTemplate size = 4", None, "number of pods"),
        ("leaderworkerset", "", "spec replicas = 4", None, ""),
        ("leaderworkerset", "", f"{WORKER} nodeSelector a = b", None, "pods' nodeSelector"),
        ("leaderworkerset", "", f"{WORKER} initContainers = [{{name: a}}]", None, "pods' initContainers"),
    ],
)
def test_what_kueue_refuses(name, before, after, state, refused):
    """`state` is what the cluster adds to `before`, where one is read."""
    old, new = changed(case(name), before), Object(changed(case(name), after), {(): ()})
    stored = changed(old, state or "")
    pair = Pair(new.identity, stored, new, compare(old, new.body))
    live = state and SimpleNamespace(objects={new.identity: stored})
    explain(Comparison([pair], {}, DesiredState([], defaults()), live))
    said = [each.text.partition(", so the sync fails")[0] for each in pair.impacts]
    assert (pair.replaced, said) == (bool(refused), [f"Kueue refuses this change to its {refused}"] if refused else [])


def is_replaced(rules, field):
    wanted = Object({"kind": "Thing"}, {})
    pair = Pair(wanted.identity, wanted.body, wanted, [field])
    explain_frozen(pair, rules)
    return pair.replaced


@pytest.mark.parametrize(
    ("rule", "field", "expected"),
    [
        (Frozen(("a.b",)), Field(("a",), None, {"b": False}), True),
        (Frozen(("a.b",)), Field(("a",), {"c": 1}, None), False),
        (Frozen(("a",), but=("a[*].b",)), Field(("a",), None, [{"b": 1}]), False),
        (Frozen(("a.b",), optional=True), Field(("a", "b"), None, {"c": 1}), False),
        (Frozen(("a.b",), optional=True), Field(("a", "b", "c"), None, 1), True),
        (Frozen(("a.b",), optional=True), Field(("a", "b"), 1, 2), True),
    ],
)
def test_a_map_that_comes_or_goes_whole_is_judged_by_what_it_holds(rule, field, expected):
    assert is_replaced([rule], field) == expected


def unchangeable(schema, path=()):
    if any(each["rule"] == "self == oldSelf" for each in schema.get("x-kubernetes-validations", ())):
        yield path
    for key, child in schema.get("properties", {}).items():
        yield from unchangeable(child, (*path, key))
    if "items" in schema:  # an item with another key is another item
        keys = schema.get("x-kubernetes-list-map-keys", ())
        yield from (each for each in unchangeable(schema["items"], (*path, 0)) if each[-1] not in keys)


@pytest.mark.parametrize("release", ["jobset-0.12", "kuberay-1.6", "trainer-2.2", "training-operator-1.9"])
def test_each_field_that_a_crd_freezes_is_in_its_kinds_row(release):
    missing, count = [], 0
    for file in shared.path("upstream", release, "crds").iterdir():
        spec = yaml.load(file.read_bytes(), yaml.CSafeLoader)["spec"]
        rules = kind_of(spec["group"], spec["names"]["kind"]).frozen
        for path in (path for each in spec["versions"] for path in unchangeable(each["schema"]["openAPIV3Schema"])):
            count += 1
            missing += [] if is_replaced(rules, Field(path, "a", "b")) else [(spec["names"]["kind"], path)]
    assert count and missing == []
