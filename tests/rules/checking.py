"""Run the built-in rules in memory, on manifests or on a kgen.yaml."""

from copy import deepcopy

import yaml

from kgen.build import Build
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.engine.check.run import run_rules
from kgen.model.config import Config
from kgen.source.discovery import Environment

AREAS = ("kubernetes/", "kueue/", "kserve/", "knative/")
MANIFEST = object()  # stands for the file of an object whose findings are never located


def problems(*bodies, **cluster):
    """What the systems' own rules say of plain manifests. `cluster` is as in kgen.yaml."""
    config = Config.model_validate({"apiVersion": "kgen/v1", "cluster": cluster})
    objects = [Object(body, {(): ()}, source=MANIFEST) for body in bodies]
    scene = DesiredState(objects, config)
    return [problem for problem in run_rules(scene) if problem.code.startswith(AREAS)]


def errors(*bodies, **cluster):
    return [problem for problem in problems(*bodies, **cluster) if problem.severity == "error"]


def verdict(found):
    """Errors as their codes and warnings as "warning CODE", sorted and joined. Notes are left out."""
    marks = {"error": "", "warning": "warning "}
    return ", ".join(sorted({marks[each.severity] + each.code for each in found if each.severity in marks}))


def findings(project, text):
    """What the systems' own rules say of an environment, which must have no other error."""
    found = Build(Environment.at(project.env(text) / "kgen.yaml")).findings
    assert [each for each in found if each.severity == "error" and not each.code.startswith(AREAS)] == []
    return [each for each in found if each.code.startswith(AREAS)]


def changed(body, changes):
    """A copy with `PATH = YAML; PATH = YAML` applied. A path's parts are joined by spaces, and `~` removes it."""
    body = deepcopy(body)
    for change in filter(None, changes.split("; ")):
        path, _, written = change.partition(" = ")
        *parents, last = [int(part) if part.isdigit() else part for part in path.split()]
        holder = body
        for part in parents:
            holder = holder[part] if isinstance(part, int) else holder.setdefault(part, {})
        if written == "~":
            del holder[last]
        elif isinstance(last, int):
            holder[last : last + 1] = [yaml.safe_load(written)]
        else:
            holder[last] = yaml.safe_load(written)
    return body


def table(text):
    """The rows of `CHANGES -> VERDICT` lines. A verdict of `ok` means no error and no warning."""
    rows = [line.rpartition("-> ") for line in text.strip().splitlines()]
    return [(changes.strip(), "" if expected == "ok" else expected) for changes, _, expected in rows]
