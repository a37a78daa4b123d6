"""The rules against a real API server's verdict, on objects that were changed at random."""

import pytest

from tests.rules import seeds
from tests.rules.checking import errors
from tests.rules.mutations import mutants

# What the API server stores, and the kubelet cannot start.
LATER = {"kubernetes/too-few-bytes"}
# What only Kueue's webhook refuses, or nothing does. No webhook runs here.
BEYOND_THE_CRD = {
    "kubernetes/invalid-key",
    "kubernetes/invalid-label-value",
    "kubernetes/invalid-selector",
    "kueue/check-on-foreign-flavor",
    "kueue/duplicate",
    "kueue/lends-above-quota",
    "kueue/limit-without-cohort",
    "kueue/resources-differ",
}
WEBHOOK_MESSAGES = ("is below zero", "is too small", "names no ClusterQueue")


def verdicts(cluster, changes, **installed):
    """For each change: what it was, the server's refusal or "", and kgen's errors."""
    rows = []
    for what, body in changes:
        params = {"dryRun": "All", "fieldValidation": "Strict"}
        answer = cluster.client.post(cluster.path(body | {"metadata": {}}), params=params, json=body)
        rows.append((what, "" if answer.is_success else answer.json()["message"], errors(body, **installed)))
    assert 0.2 < sum(bool(refusal) for _, refusal, _ in rows) / len(rows) < 0.8, "both verdicts must be common"
    return rows


@pytest.mark.parametrize(("objects", "count"), [(seeds.kubernetes, 800), (seeds.rare, 400)])
def test_kubernetes_own_kinds(cluster, objects, count):
    rows = verdicts(cluster, mutants(objects().values(), count, seed=7))
    assert [(what, refusal) for what, refusal, found in rows if refusal and not found] == []
    assert [
        (what, e.message) for what, refusal, found in rows for e in found if not refusal and e.code not in LATER
    ] == []


@pytest.mark.parametrize(
    ("fixture", "version", "api"),
    [("cluster", "0.19", "v1beta2"), ("cluster", "0.19", "v1beta1"), ("old_cluster", "0.14", "v1beta1")],
)
def test_kueues_crds(request, fixture, version, api):
    changes = mutants(seeds.kueue(api).values(), 300, seed=7)
    is_converted = (version, api) == ("0.19", "v1beta1")
    rows = verdicts(request.getfixturevalue(fixture), changes, kueue={"version": version})
    assert [
        (what, why) for what, why, found in rows if why and not found and not is_mended(what, why, is_converted)
    ] == []
    assert [(what, e.message) for what, why, found in rows for e in found if not why and is_of_the_crd(e)] == []


def is_mended(what, refusal, is_converted):
    """Where Kueue runs, a ClusterQueue's webhook corrects these before the CRD looks."""
    is_emptied = is_converted and 'Unsupported value: ""' in refusal and "stopPolicy" not in refusal
    is_rewritten = "nominalQuota: Required" in refusal or '"number"' in refusal
    return what.startswith("ClusterQueue") and (is_emptied or is_rewritten)


def is_of_the_crd(problem):
    return problem.code not in BEYOND_THE_CRD and not any(words in problem.message for words in WEBHOOK_MESSAGES)
