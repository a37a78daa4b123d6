"""The trial's template, and its parameters."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from kgen.core.findings import KeyPath, Problem, error, note, warning
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.versions import Version
from kgen.core.words import listing, suggest
from kgen.engine.check.wording import as_key, spelling
from kgen.systems.katib.rules.installed import SET_CONFIG, installation
from kgen.systems.katib.rules.job import check_job, scalars
from kgen.systems.katib.trials import PLACEHOLDER, TEMPLATE, Job, config_maps, defaults_for, job_of, placeholder

_DECLARED = (*TEMPLATE, "trialParameters")
_FACT = re.compile(r"\$\{trialSpec\.(?:Name|Namespace|Kind|APIVersion|(Labels|Annotations)\[(.+)\])\}")
_CONFIG_MAP = ("configMapName", "configMapNamespace", "templatePath")


def check(obj: Object, state: DesiredState) -> Iterator[Problem]:
    faults = list(_faults(mapping(obj.body, *TEMPLATE), state.config.cluster.katib.version))
    for path, message, help in faults:
        yield error("katib/invalid-template", obj.at(*TEMPLATE, *path), message, help)
    job = job_of(obj, state.derived(config_maps))
    if dig(obj.body, *_DECLARED) is not None:
        yield from _parameters(obj, job)
    if job:
        yield from _placeholders(obj, job)
        yield from check_job(obj, job, state)
        yield from _watched(job, state)
    elif not faults:
        yield _unread(obj, state)


def _faults(template: Json, version: Version) -> Iterator[tuple[KeyPath, str, str]]:
    if not template:
        yield (), "the Experiment has no trialTemplate", "add one, with primaryContainerName and trialSpec"
        return
    inline, held = template.get("trialSpec"), template.get("configMap")
    if (inline is None) == (held is None):
        yield (), "a trialTemplate needs exactly one of trialSpec and configMap", "give one of them"
    needed = ["primaryContainerName"]
    needed += [] if defaults_for(text(inline, "kind"), version) else ["successCondition", "failureCondition"]
    # The mutating webhook drops an empty list, so the validating one finds none.
    if missing := [key for key in (*needed, "trialParameters") if not template.get(key)]:
        yield (), f"the trial's template has no {listing(missing, 'or')}", "add what is missing"
    if held is not None and (missing := [key for key in _CONFIG_MAP if not held.get(key)]):
        yield ("configMap",), f"configMap has no {listing(missing, 'or')}", "add what is missing"


def _unread(obj: Object, state: DesiredState) -> Problem:
    named, at = mapping(obj.body, *TEMPLATE, "configMap"), obj.at(*TEMPLATE, "configMap")
    name, namespace, key = (text(named, each) for each in _CONFIG_MAP)
    holder = state.derived(config_maps).get((namespace, name))
    if holder and key not in (keys := mapping(holder.body, "data")):
        message = f"the ConfigMap {name} has no {key}"
        return error("katib/invalid-template", at / "templatePath", message, suggest(key, keys, "add it"))
    why = "cannot be read before its values are filled in" if holder else "was not given"
    message = f"not checked: the trial's template in the ConfigMap {name}, which {why}"
    return note("katib/not-checked", at, message, "check the ConfigMap together with this file, or use trialSpec")


def _parameters(obj: Object, job: Job | None) -> Iterator[Problem]:
    searched = {text(each, "name"): index for index, each in entries(obj.body, "spec", "parameters")}
    names: set[str] = set()
    references: set[str] = set()
    for index, each in entries(obj.body, *_DECLARED):
        name, reference, at = text(each, "name"), text(each, "reference"), obj.at(*_DECLARED, index)
        if not name or not reference or {"{", "}"} & set(name):
            message, help = "a trial parameter needs a reference, and a name without { or }", "give both"
            yield error("katib/invalid-trial-parameter", at, message, help)
        elif name in names or reference in references:
            message = f"{name if name in names else reference} is among the trial parameters twice"
            yield error("katib/invalid-trial-parameter", at, message, "remove one, and use its placeholder twice")
        elif fact := _FACT.search(reference):
            if job and fact[1] and fact[2] not in mapping(job.body, "metadata", fact[1].lower()):
                message = f"the trial's {fact[1].lower()} have no {fact[2]}, so no trial can be made"
                yield error("katib/invalid-trial-parameter", at, message, "add it to trialSpec.metadata")
        elif reference not in searched and (searched or "${trialSpec." in reference):
            message = f"{reference} is not a parameter of the search"
            yield error("katib/invalid-trial-parameter", at, message, suggest(reference, searched, "remove it"))
        names.add(name)
        references.add(reference)
    for name in searched.keys() - references - {""}:
        message = f"{name} is searched, but no trial parameter refers to it, so no trial can be made"
        help = f"add {{name: {name}, reference: {name}}} to trialParameters, and use it in the template"
        yield error("katib/unused-parameter", obj.at("spec", "parameters", searched[name]), message, help)


def _placeholders(obj: Object, job: Job) -> Iterator[Problem]:
    declared = {text(each, "name"): index for index, each in entries(obj.body, *_DECLARED)}
    written = json.dumps(job.body, ensure_ascii=False)
    for name, index in declared.items():
        if name and placeholder(name) not in written:
            at = as_key(obj.at(*_DECLARED, index))
            help = f"write {placeholder(name)} in {spelling(at, 'its command, args or env', 'the template')}"
            yield error("katib/unused-parameter", at, f"the trial does not use {name}, which Katib refuses", help)
    for path, value in scalars(job.body):
        rest = PLACEHOLDER.sub(lambda match: "" if match[1] in declared else match[0], str(value))
        if left := re.search(r"\$\{trialParameters\.([^{}]*)\}?", rest):
            message = f"{left[0]} stands for no parameter"
            yield error("katib/unknown-parameter", job.at(*path), message, suggest(left[1], declared, "search it"))


def _watched(job: Job, state: DesiredState) -> Iterator[Problem]:
    """As shipped, Katib watches the kinds that it has defaults for, each in its first version."""
    kind, (group, _, version) = text(job.body, "kind"), text(job.body, "apiVersion").rpartition("/")
    if not kind or not version:
        return
    name, release = f"{kind}.{version}.{group}", state.config.cluster.katib.version
    help = "add it to init.controller.trialResources in katib-config"
    if installed := state.derived(installation):
        if name not in (sequence(installed.configuration, "init", "controller", "trialResources") or ["Job.v1.batch"]):
            message = f"Katib does not watch {name}, so it will not see these trials end"
            yield warning("katib/kind-not-watched", job.at("kind"), message, help)
    elif not defaults_for(kind, release) or version not in ("v1", "v1alpha1"):
        message = f"Katib {release} as shipped does not watch {name}, so it will not see these trials end"
        yield warning("katib/kind-not-watched", job.at("kind"), message, f"{help} and to its role, and {SET_CONFIG}")
