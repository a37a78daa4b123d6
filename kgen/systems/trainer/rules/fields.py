"""The fields of a TrainJob in every 2.x release, and runtimes by themselves."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem, error
from kgen.core.objects import Object, Part, entries, mapping, text
from kgen.core.state import DesiredState
from kgen.core.words import listing
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import as_key
from kgen.engine.operators import low_problems, spec_problems
from kgen.engine.shapes import ONE_OF, REQUIRED, Limited, alike, choices
from kgen.systems.jobset import rules as jobset
from kgen.systems.jobset.kinds import JOBS, POD
from kgen.systems.trainer import GROUP
from kgen.systems.trainer.jobset import JOB_PATCH, PATCHABLE, POD_PATCH, SPELLINGS, TRAINER
from kgen.systems.trainer.runtimes import CLUSTER_RUNTIME, CONTAINERS, RUNTIME, step_of

_TARGETS = {"targetJobs": [{"name": str}], REQUIRED: ("targetJobs",)}
_REPLICATED_JOB = {"name": str, "template": JOB_PATCH, REQUIRED: ("name",)}
_PATCH = {
    "manager": Limited(str, test=jobset.manager_name),
    "time": object,
    "trainingRuntimeSpec": {"template": {"metadata": dict, "spec": {"replicatedJobs": [_REPLICATED_JOB]}}},
    REQUIRED: ("manager",),
}
_JOB = {
    "runtimeRef": {
        "name": Limited(str, least=1),
        "kind": choices(CLUSTER_RUNTIME, RUNTIME),
        "apiGroup": choices(GROUP),
        REQUIRED: ("name",),
    },
    "trainer": {
        "image": str,
        **alike(list, "command args env"),
        "numNodes": int,
        "numProcPerNode": object,  # a word too, before 2.2
        "resourcesPerNode": {**alike(dict, "requests limits"), "claims": list},
    },
    "initializer": alike({"storageUri": str, "env": list, "secretRef": {"name": str}}, "dataset model"),
    "podSpecOverrides": [PATCHABLE | _TARGETS],
    "podTemplateOverrides": [POD_PATCH | _TARGETS],
    "runtimePatches": [_PATCH],
    **alike(dict, "labels annotations"),
    "suspend": bool,
    "activeDeadlineSeconds": int,
    "managedBy": choices(f"{GROUP}/trainjob-controller", "kueue.x-k8s.io/multikueue"),
    REQUIRED: ("runtimeRef",),
}
_POLICIES = ("torch", "mpi", "jax", "xgboost", "flux")
_MPI = {
    "numProcPerNode": int,
    "mpiImplementation": choices("OpenMPI"),
    "sshAuthMountPath": str,
    "runLauncherAsNode": bool,
}
_RUNTIME = {
    "mlPolicy": {"numNodes": int, **dict.fromkeys(_POLICIES, dict), "mpi": _MPI, ONE_OF: _POLICIES},
    "podGroupPolicy": alike(dict, "coscheduling volcano"),
    "template": {"metadata": dict, "spec": jobset.SPEC},
}


@for_objects(GROUP, "TrainJob")
def job_fields(job: Object, state: DesiredState) -> Iterator[Problem]:
    yield from spec_problems(job, _JOB, "trainer/invalid-field")
    yield from low_problems(job, ("spec", "activeDeadlineSeconds"), "trainer/invalid-field", 1)
    yield from low_problems(job, (*TRAINER, "numProcPerNode"), "trainer/invalid-field", 1)
    yield from low_problems(job, (*TRAINER, "numNodes"), "trainer/invalid-field")
    if len(used := [field for field in SPELLINGS if mapping(job.body, "spec").get(field)]) > 1:
        spelt = listing(f"{field} ({SPELLINGS[field]})" for field in used)
        message, help = f"no release of Trainer has {spelt} together", "keep the one of the installed release"
        yield error("trainer/invalid-patch", as_key(job.at("spec", used[0])), message, help)
    taken = set()
    for index, patch in entries(job.body, "spec", "runtimePatches"):
        if (manager := text(patch, "manager")) and manager in taken:
            at = job.at("spec", "runtimePatches", index, "manager")
            yield error("trainer/invalid-patch", at, f"there are two patches by {manager}", "merge them")
        taken.add(manager)


@for_objects(GROUP, CLUSTER_RUNTIME, RUNTIME)
def runtime_fields(runtime: Object, state: DesiredState) -> Iterator[Problem]:
    yield from spec_problems(runtime, _RUNTIME, "trainer/invalid-field")
    root = ("spec", "template")
    template = Part(mapping(runtime.body, *root), runtime, lambda *path: runtime.at(*root, *path))
    yield from jobset.check_references(template)
    for index, job in entries(template.body, *JOBS):
        if (step := step_of(job)) not in CONTAINERS:
            continue
        if job.get("replicas") not in (None, 1):
            help = "remove it" + (", and set mlPolicy.numNodes" if step == "trainer" else "")
            message = f"the {step}'s replicas must be 1"
            yield error("trainer/invalid-runtime", template.at(*JOBS, index, "replicas"), message, help)
        if CONTAINERS[step] not in [text(each, "name") for _, each in entries(job, *POD, "spec", "containers")]:
            at = template.at(*JOBS, index, *POD, "spec", "containers", 0, "name")
            yield error("trainer/invalid-runtime", at, f"the {step} has no container {CONTAINERS[step]}", "rename one")
