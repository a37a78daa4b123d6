"""What the Training Operator's webhooks refuse, and what its controllers cannot make or leave out."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error, warning
from kgen.core.objects import Object, dig, entries, mapping, text
from kgen.core.state import DesiredState
from kgen.core.words import counted, suggest
from kgen.core.workloads import count_at
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import as_key, shown
from kgen.engine.operators import TEMPLATE, low_problems, name_problems, spec_problems
from kgen.engine.shapes import ANY_KEY, REQUIRED, Shape, alike, choices
from kgen.systems.training_operator import GROUP
from kgen.systems.training_operator.kinds import FRAMEWORKS, Framework

RESTART_POLICIES = ("Always", "OnFailure", "Never", "ExitCode")
CLEAN_POLICY = choices("None", "Running", "All")
RUN_LIMITS = ("ttlSecondsAfterFinished", "activeDeadlineSeconds", "backoffLimit")
_ELASTIC = ("spec", "elasticPolicy")
_ELASTIC_POLICY = {
    **alike(int, "minReplicas maxReplicas rdzvPort nProcPerNode maxRestarts"),
    **alike(str, "rdzvBackend rdzvHost rdzvId"),
    **alike(list, "rdzvConf metrics"),
    "standalone": bool,
}
_OWN_FIELDS: dict[str, dict[str, Shape]] = {
    "PyTorchJob": {"elasticPolicy": _ELASTIC_POLICY, "nprocPerNode": str},
    "TFJob": {"successPolicy": str, "enableDynamicWorker": bool},
    "PaddleJob": {"elasticPolicy": dict},
}


def spec_shape(field: str, operator: str, restart_policies: tuple[str, ...] = RESTART_POLICIES) -> dict[str, Shape]:
    """What all kinds with replica specs have."""
    replica = {
        "replicas": int,
        "restartPolicy": choices(*restart_policies),
        "template": TEMPLATE,
    }
    run_policy = {
        **dict.fromkeys(RUN_LIMITS, int),
        "cleanPodPolicy": CLEAN_POLICY if operator == "mpi-operator" else str,
        "managedBy": choices(f"{GROUP}/{operator}", "kueue.x-k8s.io/multikueue"),
        "schedulingPolicy": dict,
        "suspend": bool,
    }
    return {field: {ANY_KEY: replica}, "runPolicy": run_policy, REQUIRED: (field,)}


@for_objects(GROUP, *FRAMEWORKS)
def training_job(obj: Object, state: DesiredState) -> Iterator[Problem]:
    framework = FRAMEWORKS[obj.kind]
    shape = spec_shape(framework.field, "training-operator") | _OWN_FIELDS.get(obj.kind, {})
    yield from spec_problems(obj, shape, "training/invalid-field")
    root = ("spec", framework.field)
    counts = {role: count_at(obj, (*root, role, "replicas")) for role in mapping(obj.body, *root)}
    suffix = max((f"-{role.lower()}-{count - 1}" for role, count in counts.items() if count), key=len, default="")
    yield from name_problems(obj, 63 - len(suffix))  # for each pod's Service
    for role in counts:
        yield from _role(obj, framework, (*root, role), role)
        yield from overridden_restart_policy("training/ignored-field", obj, (*root, role), framework.restart_policy)
    if obj.kind == "TFJob" and "Chief" in counts and "Master" in counts:
        at = as_key(obj.at(*root, "Master"))
        yield error("training/invalid-role", at, "a TFJob cannot have both a Chief and a Master", "remove one")
    if obj.kind == "XGBoostJob" and "Master" not in counts:
        yield error("training/invalid-role", as_key(obj.at(*root)), "an XGBoostJob needs a Master", "add one")
    if obj.kind == "PyTorchJob" and dig(obj.body, *_ELASTIC) is not None:
        yield from _elastic(obj, counts)


def overridden_restart_policy(code: str, obj: Object, replica: KeyPath, default: str) -> Iterator[Problem]:
    path, used = (*replica, "template", "spec", "restartPolicy"), text(obj.body, *replica, "restartPolicy") or default
    if (written := text(obj.body, *path)) and written != ("Never" if used == "ExitCode" else used):
        message = f"the operator replaces the pod's restartPolicy {written} with the {replica[-1]}'s, which is {used}"
        yield warning(code, obj.at(*path), message, "move it up, beside replicas")


def _role(obj: Object, framework: Framework, path: KeyPath, role: str) -> Iterator[Problem]:
    if role not in framework.roles:
        at, help = as_key(obj.at(*path)), suggest(role, framework.roles)
        if obj.kind != "TFJob":
            yield error("training/invalid-role", at, f"{shown(role)} is not a role of {obj.kind}", help)
        elif _is_queued(obj):
            yield warning("training/invalid-role", at, f"Kueue neither charges nor places the role {shown(role)}", help)
    replicas = (*path, "replicas")
    if role == "Master" and obj.kind in ("PyTorchJob", "XGBoostJob"):
        if (count := dig(obj.body, *replicas)) is None:  # kgen is not told the operator's release
            message = "from 1.8 on, the Training Operator refuses a Master whose replicas are not written"
            yield warning("training/invalid-role", obj.at(*replicas), message, "set replicas: 1")
        elif count != 1:
            yield error(
                "training/invalid-role", obj.at(*replicas), "the Master's replicas must be 1", "set replicas: 1"
            )
    else:
        yield from low_problems(obj, replicas, "training/invalid-role", 1 if obj.kind == "PyTorchJob" else 0)
    pod = (*path, "template", "spec")
    named = [text(each, "name") for _, each in entries(obj.body, *pod, "containers")]
    if named and framework.container not in named:
        at, message = obj.at(*pod, "containers", 0, "name"), f"the {role} has no container named {framework.container}"
        yield error("training/no-main-container", at, message, "give that name to the one that trains")
    if dig(obj.body, *pod, "resources") is not None:
        message = f"the CRD of {obj.kind} has no resources for a whole pod, so these are dropped or refused"
        yield warning(
            "training/ignored-field", as_key(obj.at(*pod, "resources")), message, "set them on its containers"
        )


def _is_queued(obj: Object) -> bool:
    return bool(text(obj.body, "metadata", "labels", names.QUEUE_LABEL))


def _elastic(obj: Object, counts: dict[str, int]) -> Iterator[Problem]:
    policy, code = mapping(obj.body, *_ELASTIC), "training/invalid-elastic-policy"
    if "Worker" not in counts:
        yield error(code, as_key(obj.at(*_ELASTIC)), "an elastic job needs a Worker", "add one, or remove the policy")
    if policy.get("nProcPerNode") is not None and dig(obj.body, "spec", "nprocPerNode") is not None:
        message = "nProcPerNode cannot be set here and as spec.nprocPerNode too"
        yield error(code, obj.at(*_ELASTIC, "nProcPerNode"), message, "remove this one, which is deprecated")
    least = count_at(obj, (*_ELASTIC, "minReplicas"), 0)
    most, pods = count_at(obj, (*_ELASTIC, "maxReplicas"), least), sum(counts.values())
    if least > most:
        yield error(code, obj.at(*_ELASTIC, "minReplicas"), f"minReplicas is above maxReplicas, {most}", "lower it")
    elif least > pods and not policy.get("metrics"):
        message = f"training waits for {least} pods, and the job runs {counted(pods, 'pod')}"
        yield warning(code, obj.at(*_ELASTIC, "minReplicas"), message, "lower it, or raise the Worker's replicas")
    elif policy.get("metrics") and 0 < least < most and _is_queued(obj):
        message = "Kueue admits a fixed number of pods, so it stops and requeues the job each time that it scales"
        yield warning(code, as_key(obj.at(*_ELASTIC, "metrics")), message, "remove metrics, or the queue's label")
