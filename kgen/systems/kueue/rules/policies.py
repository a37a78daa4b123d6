"""A ClusterQueue's preemption, fungibility and admission checks."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Problem, error, warning
from kgen.core.objects import Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.words import suggest
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import is_generated, only_if, spelling
from kgen.systems.kubernetes.rules.labels import invalid_key, is_key
from kgen.systems.kueue.rules import GROUP
from kgen.systems.kueue.rules.quotas import GROUPS, cohort_of, flavors_of

CHECKS = ("spec", "admissionChecksStrategy", "admissionChecks")


@for_objects(GROUP, "ClusterQueue")
def preemption(obj: Object, state: DesiredState) -> Iterator[Problem]:
    path = ("spec", "preemption")
    written = mapping(obj.body, *path)
    reclaims = text(written, "reclaimWithinCohort") not in ("", "Never")
    if text(written, "borrowWithinCohort", "policy") not in ("", "Never") and not reclaims:
        message = "borrowWithinCohort can preempt only in a queue that also reclaims its own quota"
        help = "set preemption.reclaimWithinCohort to LowerPriority or Any"
        yield error("kueue/conflicting-policies", obj.at(*path, "borrowWithinCohort", "policy"), message, help)
    elif reclaims and not cohort_of(obj):
        message = f"{obj.name} is in no cohort, so it has nobody to reclaim quota from"
        help = "add it to a cohort, or to preempt its own workloads set withinClusterQueue"
        yield warning("kueue/no-effect", obj.at(*path, "reclaimWithinCohort"), message, help)


@for_objects(GROUP, "ClusterQueue")
def fungibility(obj: Object, state: DesiredState) -> Iterator[Problem]:
    written = mapping(obj.body, "spec", "flavorFungibility")
    policies = written.get("whenCanBorrow"), written.get("whenCanPreempt") or "TryNextFlavor"
    if written.get("preference") and policies != ("TryNextFlavor", "TryNextFlavor"):
        message = "a preference needs whenCanBorrow and whenCanPreempt both to be TryNextFlavor"
        place = obj.at("spec", "flavorFungibility", "preference")
        yield error("kueue/conflicting-policies", place, message, "set both, or remove preference")


@for_objects(GROUP, "ClusterQueue")
def checks(obj: Object, state: DesiredState) -> Iterator[Problem]:
    is_new, taken = not obj.api_version.endswith("v1beta1"), set()
    if not is_new and dig(obj.body, "spec", "admissionChecks") and dig(obj.body, *CHECKS[:2]) is not None:
        message = "a queue takes admissionChecks or admissionChecksStrategy, and not both"
        problem = error("kueue/conflicting-policies", obj.at("spec", "admissionChecks"), message, "keep the strategy")
        yield only_if(state.config.cluster.kueue.version < (0, 15), problem)
    for index, check in entries(obj.body, *CHECKS):
        name, listed = text(check, "name"), sequence(check, "onFlavors")
        if name in taken:
            problem = error(
                "kueue/duplicate", obj.at(*CHECKS, index), f"the check {name} is listed twice", "remove one"
            )
            yield only_if(is_new, problem)
        taken.add(name)
        own = [text(flavor, "name") for _, flavor in flavors_of(obj)] if listed else []
        for position, flavor in enumerate(listed):
            place = obj.at(*CHECKS, index, "onFlavors", position)
            if not (isinstance(flavor, str) and names.is_subdomain(flavor)) and not is_generated(place):
                continue  # the name has a finding of its own
            if flavor not in own:
                what = spelling(place, "platform", "flavor")
                message = f"the check {name} is for the {what} {flavor}, which {obj.name} does not have"
                problem = error("kueue/check-on-foreign-flavor", place, message, suggest(str(flavor), own, "remove it"))
                yield only_if(state.config.cluster.kueue.version >= (0, 15), problem)
            elif flavor in listed[:position]:
                yield only_if(is_new, error("kueue/duplicate", place, f"{flavor} is listed twice", "remove one"))


@for_objects(GROUP, "ClusterQueue")
def concurrent_admission(obj: Object, state: DesiredState) -> Iterator[Problem]:
    """The webhook refuses these once the feature's gate is on, and until then the policy does nothing."""
    path = ("spec", "concurrentAdmissionPolicy")
    if dig(obj.body, *path) is None:
        return
    migration, own = mapping(obj.body, *path, "migration"), [text(flavor, "name") for _, flavor in flavors_of(obj)]
    last = text(migration, "constraints", "lastAcceptableFlavorName")
    needs = {
        "exactly one resource group": len(sequence(obj.body, *GROUPS)) == 1,
        "at most 16 flavors": len(own) <= 16,
        "the strategy BestEffortFIFO": dig(obj.body, "spec", "queueingStrategy") != "StrictFIFO",
        "the mode TryPreferredFlavors for its constraints": (
            migration.get("constraints") is None or migration.get("mode") != "RetainFirstAdmission"
        ),
        f"its lastAcceptableFlavorName, {last}, among the queue's flavors": not last or last in own,
    }
    for need in (need for need, is_met in needs.items() if not is_met):
        message = f"concurrentAdmissionPolicy needs {need}"
        yield error("kueue/conflicting-policies", obj.at(*path), message, "change the queue, or remove the policy")


@for_objects(GROUP, "ProvisioningRequestConfig")
def selector_updates(obj: Object, state: DesiredState) -> Iterator[Problem]:
    path, taken = ("spec", "podSetUpdates", "nodeSelector"), set()
    for index, update in entries(obj.body, *path):
        if (key := text(update, "key")) and not is_key(key):
            yield invalid_key(obj.at(*path, index, "key"), key)
        elif key in taken:
            problem = error("kueue/duplicate", obj.at(*path, index), f"the key {key} is listed twice", "remove one")
            yield only_if(not obj.api_version.endswith("v1beta1"), problem)
        taken.add(key)


@for_objects(GROUP, "ProvisioningRequestConfig")
def managed_resources(obj: Object, state: DesiredState) -> Iterator[Problem]:
    listed = sequence(obj.body, "spec", "managedResources")[:100]
    for index in (index for index, name in enumerate(listed) if name in listed[:index]):
        place = obj.at("spec", "managedResources", index)
        yield error("kueue/duplicate", place, f"{listed[index]} is listed twice", "remove one")
