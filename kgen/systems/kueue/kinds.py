"""Kueue's kinds."""

from __future__ import annotations

from kgen.core.kinds import ANY, Frozen, Kind, Wave
from kgen.core.objects import Json, dig, entries, mapping, sequence
from kgen.systems.kueue import GROUP

_STOP_SEARCH = {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}  # v1beta2 says MayStopSearch for both
_WEIGHT = {"fairSharing": {"weight": 1}}
_FINISH = "let its workloads finish"
_DRAIN = "set stopPolicy: HoldAndDrain on its queues and take it out of their quota, as Kueue keeps it until then"


def _cluster_queue(body: Json, api_version: str) -> Json:
    if not isinstance(body.get("spec"), dict):
        return body
    theirs, ours = ("cohortName", "cohort") if api_version.endswith("/v1beta1") else ("cohort", "cohortName")
    spec = {ours if key == theirs else key: value for key, value in body["spec"].items()}
    if checks := sequence(spec, "admissionChecks"):
        del spec["admissionChecks"]
        rules = [rule for _, rule in entries(spec, "admissionChecksStrategy", "admissionChecks")]
        spec["admissionChecksStrategy"] = {"admissionChecks": rules + [{"name": name} for name in checks]}
    if fungibility := mapping(spec, "flavorFungibility"):
        stops = {key: "MayStopSearch" for key, value in _STOP_SEARCH.items() if fungibility.get(key) == value}
        spec["flavorFungibility"] = fungibility | stops
    return body | {"spec": spec}


_ROWS = {
    ANY: Kind(),
    "ClusterQueue": Kind(
        frozen=(Frozen(("spec.concurrentAdmissionPolicy",), _FINISH),),
        defaults={
            "spec": {"queueingStrategy": "BestEffortFIFO", "stopPolicy": "None"},
            "preemption": {"reclaimWithinCohort": "Never", "withinClusterQueue": "Never"},
            "borrowWithinCohort": {"policy": "Never"},
            "flavorFungibility": {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "TryNextFlavor"},
            **_WEIGHT,
        },
        canonical=_cluster_queue,
        aliases={"cohortName": ("cohort",), "cohort": ("cohortName",)},
    ),
    "LocalQueue": Kind(
        frozen=(Frozen(("spec.clusterQueue",), _FINISH),), defaults={"spec": {"stopPolicy": "None"}, **_WEIGHT}
    ),
    "Cohort": Kind(defaults=_WEIGHT),
    "ResourceFlavor": Kind(
        frozen=(
            Frozen(
                ("spec.topologyName", "spec.nodeLabels", "spec.tolerations"),
                _DRAIN,
                lambda body: dig(body, "spec", "topologyName"),
            ),
        )
    ),
    "Topology": Kind(
        frozen=(Frozen(("spec.levels",), "delete the flavors that use it, as Kueue keeps it until then"),)
    ),
    "AdmissionCheck": Kind(
        frozen=(Frozen(("spec.controllerName",), "take it out of the queues that use it"),),
        defaults={"spec": {"retryDelayMinutes": 15}},
    ),
    "ProvisioningRequestConfig": Kind(
        defaults={"retryStrategy": {"backoffLimitCount": 3, "backoffBaseSeconds": 60, "backoffMaxSeconds": 1800}}
    ),
}
KINDS = {(GROUP, kind): row._replace(wave=Wave.KUEUE) for kind, row in _ROWS.items()}
