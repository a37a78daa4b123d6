import pytest

from tests.rules import seeds
from tests.rules.checking import changed, findings, problems, table, verdict

OBJECTS = seeds.kueue()
GROUP = "spec resourceGroups 0"
CPU, GPU = f"{GROUP} flavors 0 resources 0", f"{GROUP} flavors 0 resources 1"
CHECK = "spec admissionChecksStrategy admissionChecks"
POLICY = "spec concurrentAdmissionPolicy migration mode = TryPreferredFlavors"
TABLES = {
    "ClusterQueue": f"""
         -> ok
        spec cohortName = ~; spec preemption = ~ -> kueue/limit-without-cohort
        spec cohortName = ~; spec cohort = research -> kueue/other-api-version
        spec admissionChecks = [provision] -> kueue/other-api-version
        spec flavorFungibility = {{whenCanBorrow: Borrow}} -> kueue/other-api-version
        apiVersion = kueue.x-k8s.io/v1beta1 -> kueue/other-api-version
        apiVersion = kueue.x-k8s.io/v1alpha1 -> warning kueue/api-not-served
        spec resourceGroup = [] -> kueue/unknown-field
        spec stopPolicy = hold -> kueue/invalid-value
        {GPU} lendingLimit = 8 -> ok
        {GPU} lendingLimit = 8001m -> kueue/lends-above-quota
        {GPU} nominalQuota = ~ -> kueue/lends-above-quota, warning kueue/missing-field
        {CPU} nominalQuota = ~ -> warning kueue/missing-field
        {CPU} nominalQuota = 0.5 -> ok
        {CPU} borrowingLimit = -1 -> kubernetes/invalid-quantity
        {GROUP} coveredResources = [nvidia.com/gpu, cpu] -> kueue/resources-differ
        {GPU} = ~ -> kueue/resources-differ
        {GROUP} coveredResources 0 = memory; {CPU} name = memory -> warning kubernetes/too-few-bytes
        {GROUP} flavors 0 name = licences; {CHECK} 0 onFlavors = ~ -> kueue/duplicate
        {GROUP} flavors = []; {CHECK} 0 onFlavors = ~ -> kueue/missing-field
        spec fairSharing weight = 0 -> ok
        spec fairSharing weight = 1n -> kueue/invalid-value
        spec preemption reclaimWithinCohort = ~ -> kueue/conflicting-policies
        spec flavorFungibility whenCanPreempt = ~ -> ok
        spec flavorFungibility whenCanBorrow = ~ -> kueue/conflicting-policies
        {POLICY} -> kueue/conflicting-policies
        {POLICY}; spec resourceGroups 1 = ~ -> ok
        {CHECK} 0 onFlavors = [h100] -> kueue/check-on-foreign-flavor
        {CHECK} 1 = {{name: provision}} -> kueue/duplicate
        {CHECK} 0 onFlavors = [a=b] -> kueue/invalid-value
        {CHECK} 0 name = "" -> kueue/invalid-value
        spec namespaceSelector = {{}} -> ok
        spec namespaceSelector = ~ -> warning kueue/admits-nobody
        spec namespaceSelector matchLabels stage = prod -> ok
        spec namespaceSelector matchLabels stage = dev -> warning kueue/admits-nobody
        spec namespaceSelector matchExpressions 0 operator = Gt -> kubernetes/invalid-selector
    """,
    "Cohort": f"""
         -> ok
        spec parentName = ~ -> kueue/limit-without-cohort
        spec parentName = seed -> kueue/cohort-cycle
        {CPU} nominalQuota = 0.5 -> kubernetes/invalid-quantity
        {CPU} nominalQuota = ~ -> kueue/missing-field
    """,
    "ResourceFlavor": """
         -> ok
        spec = ~ -> ok
        spec nodeLabels = {} -> kueue/topology-without-labels
        spec nodeLabels = {a: x, b: x, c: x, d: x, e: x, f: x, g: x, h: x} -> ok
        spec nodeLabels = {a: x, b: x, c: x, d: x, e: x, f: x, g: x, h: x, i: x} -> kueue/too-many
        spec nodeLabels pool = a b -> kubernetes/invalid-label-value
        spec nodeTaints 1 = {key: reserved, effect: NoExecute} -> ok
        spec nodeTaints 1 = {key: reserved, effect: NoSchedule} -> kueue/duplicate
        spec tolerations 0 key = reserved -> warning kueue/no-effect
        spec tolerations 0 value = "" -> kubernetes/invalid-toleration
    """,
    "Topology": """
         -> ok
        spec levels 2 = {nodeLabel: slot} -> kueue/hostname-not-last
        spec levels 1 = ~ -> warning kueue/no-hostname-level
        spec levels 0 nodeLabel = a/b/c -> kubernetes/invalid-key
        spec levels 0 = {} -> kueue/missing-field
        spec levels = [] -> kueue/missing-field
    """,
    "LocalQueue": """
         -> ok
        spec = ~ -> kueue/missing-field
        spec fairSharing weight = -1 -> warning kubernetes/invalid-quantity
    """,
    "WorkloadPriorityClass": " -> ok\nvalue = 3000000000 -> kueue/invalid-value\nspec = {} -> kueue/unknown-field",
    "AdmissionCheck": """
         -> ok
        spec parameters kind = 9a -> kueue/invalid-value
        spec parameters name = a.b -> kueue/invalid-value
    """,
    "ProvisioningRequestConfig": """
         -> ok
        spec managedResources = [a, a] -> kueue/duplicate
        spec podSetUpdates nodeSelector 1 = {key: own, valueFromProvisioningClassDetail: a} -> kueue/duplicate
        spec podSetUpdates nodeSelector 0 key = a/b/c -> kubernetes/invalid-key
        spec podSetUpdates nodeSelector 0 valueFromProvisioningClassDetail = "" -> kueue/invalid-value
    """,
}


@pytest.mark.parametrize(
    ("kind", "changes", "expected"), [(k, *row) for k, rows in TABLES.items() for row in table(rows)]
)
def test_object(kind, changes, expected):
    assert verdict(problems(changed(OBJECTS[kind], changes))) == expected


@pytest.mark.parametrize(
    ("version", "api", "changes", "expected"),
    [
        ("0.14", "v1beta1", "", ""),
        ("0.14", "v1beta2", "", "kueue/api-not-served"),
        ("0.14", "v1beta1", "spec flavorFungibility whenCanBorrow = MayStopSearch", "kueue/invalid-value"),
        ("0.19", "v1beta1", "spec flavorFungibility whenCanBorrow = MayStopSearch", ""),
        ("0.19", "v1beta1", "spec flavorFungibility whenCanBorrow = Borrow", ""),
        ("0.19", "v1beta1", "spec cohort = ~; spec preemption = ~", "kueue/limit-without-cohort"),
        ("0.19", "v1beta1", f"{CHECK} 1 = {{name: provision}}", "warning kueue/duplicate"),
        ("0.19", "v1beta1", "spec queueingStrategy = ''", ""),
        ("0.19", "v1beta1", "spec stopPolicy = ''", "kueue/invalid-value"),
        ("0.19", "v1beta2", "spec queueingStrategy = ''", "kueue/invalid-value"),
        ("0.30", "v1beta2", "spec novelty = 1", "warning kueue/unknown-field"),
    ],
)
def test_by_version(version, api, changes, expected):
    assert verdict(problems(changed(seeds.kueue(api)["ClusterQueue"], changes), kueue={"version": version})) == expected


@pytest.mark.parametrize(("flavors", "resources", "expected"), [(64, 8, ""), (57, 9, "kueue/too-many")])
def test_pairs_in_a_group(flavors, resources, expected):
    covered = [f"example.com/r{n}" for n in range(resources)]
    rows = [{"name": name, "nominalQuota": 1} for name in covered]
    group = {"coveredResources": covered, "flavors": [{"name": f"f{n}", "resources": rows} for n in range(flavors)]}
    queue = OBJECTS["ClusterQueue"] | {"spec": {"namespaceSelector": {}, "resourceGroups": [group]}}
    assert verdict(problems(queue)) == expected


def test_what_plain_manifests_name_is_only_not_checked():
    found = problems(*OBJECTS.values())
    assert {(each.severity, each.code) for each in found} == {("note", "kueue/reference-not-checked")}
    assert len(found) == len(["a100", "licences", "provision", "research", "racks"])


def test_an_external_entry_settles_a_reference(project):
    text = "queues: {batch: {admissionChecks: [provision]}}\n"
    (found,) = findings(project, text)
    assert (found.severity, found.location.path) == ("error", "queues.batch.admissionChecks[0]")
    assert findings(project, text + found.help.rpartition(", add ")[2]) == []


@pytest.mark.parametrize(
    ("selector", "namespace", "expected"),
    [
        ("{}", None, ""),
        ("{matchLabels: {kubernetes.io/metadata.name: ml}}", None, ""),
        ("{matchLabels: {kubernetes.io/metadata.name: web}}", None, "kueue/namespace-not-admitted"),
        ("{matchLabels: {team: ml}}", None, ""),
        ("{matchLabels: {team: ml}}", {"team": "ml"}, ""),
        ("{matchLabels: {team: ml}}", {}, "warning kueue/namespace-not-admitted"),
    ],
)
def test_a_local_queues_namespace(selector, namespace, expected):
    objects = [
        changed(OBJECTS["ClusterQueue"], f"spec namespaceSelector = {selector}"),
        changed(OBJECTS["LocalQueue"], "metadata namespace = ml; spec clusterQueue = seed"),
    ]
    if namespace is not None:
        objects.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ml", "labels": namespace}})
    assert verdict(problems(*objects)) == expected


def test_a_cycle_is_walked_once_without_what_leads_to_it(project):
    (found,) = findings(project, "cohorts: {leaf: {parent: a}, a: {parent: b}, b: {parent: c}, c: {parent: a}}")
    assert found.message.endswith(": a -> b -> c -> a")
    assert found.location.path == "cohorts.a.parent"
