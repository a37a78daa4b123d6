"""An experiment's `trial` as Katib's trialTemplate."""

from __future__ import annotations

import json
from copy import deepcopy

from kgen.core.findings import KeyPath
from kgen.core.objects import Json, Origins, compact, mapping
from kgen.engine.render.container import container
from kgen.engine.render.context import Context
from kgen.engine.render.placement import place
from kgen.systems.katib.model import Experiment, Trial
from kgen.systems.katib.render.command import TRIAL_FACTS, Words
from kgen.systems.katib.render.empties import empty_fields
from kgen.systems.katib.trials import JOB, TEMPLATE, WRAPPING, placeholder

CONTAINER = "trial"
_POD = (*JOB, "spec", "template")
_MAIN = (*_POD, "spec", "containers", 0)
# Istio's proxy never exits, so a Job that has it never ends. Kubeflow's namespaces inject it.
_NO_PROXY = {"sidecar.istio.io/inject": "false"}


def trial_template(ctx: Context, experiment: Experiment, at: KeyPath, namespace: str | None) -> tuple[Json, Origins]:
    """The template of the experiment at `at`, with origins by path in the Experiment."""
    trial, trial_at = _with_facts(experiment.trial), (*at, "trial")
    placed, built = place(ctx, trial, trial_at, namespace), container(ctx, trial, trial_at)
    main = {"name": CONTAINER, **built.fields}
    _spell_command(experiment, trial, main)
    pod_spec = {"restartPolicy": "Never", "serviceAccountName": trial.service_account, **placed.spec}
    pod = {
        "metadata": compact({"labels": _NO_PROXY, "annotations": placed.annotations}),
        "spec": compact(pod_spec | {"containers": [main], "volumes": built.volumes}),
    }
    job_spec = compact({"backoffLimit": trial.retries, "activeDeadlineSeconds": trial.timeout or None, "template": pod})
    # The queue goes on the Job, as the Experiment's labels would also queue the algorithm's pod.
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": compact({"labels": placed.labels}), "spec": job_spec}

    searched = sorted(experiment.search)
    references = {name: name for name in searched}
    references |= {fact: f"${{{fact}}}" for fact in TRIAL_FACTS if placeholder(fact) in json.dumps(main)}
    template = compact({"primaryContainerName": CONTAINER, "retain": trial.retain or None}) | {
        "trialParameters": [{"name": name, "reference": reference} for name, reference in references.items()],
        "trialSpec": _without_empties(compact(job)),
    }

    origins: Origins = dict.fromkeys((TEMPLATE, JOB, _POD, (*_POD, "spec"), _MAIN), trial_at)
    origins[*_POD, "spec", "serviceAccountName"] = (*trial_at, "serviceAccount")
    origins |= {(*TEMPLATE, "trialParameters", n): (*at, "search", name) for n, name in enumerate(searched)}
    origins |= {(*(_POD if path[0] == "spec" else JOB), *path): origin for path, origin in placed.origins.items()}
    origins |= {(*_MAIN, *path): origin for path, origin in built.origins.items()}
    origins |= {(*_POD, "spec", "volumes", index): origin for index, origin in enumerate(built.volume_origins)}
    if trial.command and experiment.collector.kind in WRAPPING:
        origins[*_MAIN, "command", 2] = (*trial_at, "command")
    return template, origins


def _without_empties(job: Json) -> Json:
    job = deepcopy(job)  # parts of it are the model's
    for *path, key in list(empty_fields(job)):
        del mapping(job, *path)[str(key)]
    return job


def _with_facts(trial: Trial) -> Trial:
    """Katib fills in ${trialSpec.Name} only by way of a trial parameter."""

    def declared(text: str) -> str:
        for fact in TRIAL_FACTS:
            text = text.replace(f"${{{fact}}}", placeholder(fact))
        return text

    words = {"command": tuple(map(declared, trial.command)), "args": tuple(map(declared, trial.args))}
    return trial.model_copy(update={**words, "env": {name: declared(value) for name, value in trial.env.items()}})


def _spell_command(experiment: Experiment, trial: Trial, main: Json) -> None:
    words = Words({name: each.values for name, each in experiment.search.items()}, {*trial.env, *trial.secrets})
    if experiment.collector.kind not in WRAPPING:
        main |= {key: list(map(words.direct, main[key])) for key in ("command", "args") if key in main}
    elif trial.command:
        main["command"] = ["sh", "-c", words.script([*trial.command, *main.pop("args", ())])]
    elif trial.args:
        main["args"] = list(map(words.quoted, trial.args))
    if words.env:
        main["env"] = [*main.get("env", ()), *words.env.values()]
