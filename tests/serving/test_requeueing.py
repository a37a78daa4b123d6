"""Kueue freezes the queue and the priority of the Deployment that KServe makes in the standard mode."""

import json
import subprocess

import pytest

from kgen.core.objects import Object
from kgen.core.versions import Version
from kgen.engine.diff.changes import Level
from kgen.engine.diff.pairs import Pair
from kgen.systems.kserve.impact import explain_requeueing
from tests.rules import seeds
from tests.rules.checking import changed

QUEUE, PRIORITY = (f"spec predictor labels kueue.x-k8s.io/{name}" for name in ("queue-name", "priority-class"))
UNREADY = "status conditions = [{type: PredictorReady, status: 'False'}]"
REPLACED, MAYBE, UPDATED = (True, [Level.BREAKS]), (False, [Level.INFORMS]), (False, [])
ENVIRONMENT = """
    namespace: ml
    platforms: {cpu: {labels: {pool: cpu}}}
    queues:
      one: {namespaces: [ml], quota: {cpu: {cpu: 8, memory: 32Gi}}}
      two: {namespaces: [ml], quota: {cpu: {cpu: 8, memory: 32Gi}}}
    inferenceServices:
      web:
        mode: %s
        predictor: {image: example/server, queue: one}
        transformer: {image: example/server, queue: %s}
"""


@pytest.mark.parametrize(
    ("before", "after", "kueue", "expected"),
    [
        (f"{QUEUE} = a", f"{QUEUE} = b", 19, REPLACED),
        ("", f"{QUEUE} = b", 19, REPLACED),
        (f"{QUEUE} = a", "", 19, REPLACED),
        (f"{QUEUE} = a", "metadata labels kueue.x-k8s.io/queue-name = a", 19, UPDATED),
        (f"{QUEUE} = a", "metadata labels kueue.x-k8s.io/queue-name = b", 19, REPLACED),
        (f"{QUEUE} = a; {UNREADY}", f"{QUEUE} = b", 19, MAYBE),
        (f"{QUEUE} = a; {UNREADY}", "", 19, REPLACED),
        (f"{QUEUE} = a; metadata annotations serving.kserve.io/stop = 'true'", f"{QUEUE} = b", 19, UPDATED),
        (f"{QUEUE} = a", f"{QUEUE} = b; spec predictor name = renamed", 19, UPDATED),
        (f"{PRIORITY} = a", f"{PRIORITY} = b", 15, UPDATED),
        (f"{PRIORITY} = a", f"{PRIORITY} = b", 14, REPLACED),
        ("", f"{PRIORITY} = b", 19, REPLACED),
        (f"{PRIORITY} = a; {UNREADY}", "", 19, REPLACED),
    ],
)
def test_what_kueue_refuses(before, after, kueue, expected):
    body = seeds.service({"sklearn": {}}, "Standard")
    wanted = Object(changed(body, after), {(): ()})
    pair = Pair(wanted.identity, changed(body, before), wanted)
    explain_requeueing(pair, Object(pair.before, {(): ()}), wanted, Version(0, kueue))
    assert (pair.replaced, [impact.level for impact in pair.impacts]) == expected


@pytest.mark.parametrize(("mode", "action"), [("standard", "replace"), ("knative", "update")])
def test_diff_names_the_deployment_to_replace(project, mode, action):
    project.env(ENVIRONMENT % (mode, "one"))
    assert project.run("render").exit_code == 0
    for command in (
        "init -q",
        "add .",
        "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -qmx",
    ):
        subprocess.run(["git", *command.split()], check=True)
    project.env(ENVIRONMENT % (mode, "two"))
    [change] = json.loads(project.run("diff", "--base", "HEAD", "--format", "json").stdout)["changes"]
    commands = [text.split("`")[1] for text in change["impact"] if "kubectl" in text]
    assert change["action"] == action
    assert commands == (["kubectl delete deployment.apps web-transformer -n ml"] if action == "replace" else [])
