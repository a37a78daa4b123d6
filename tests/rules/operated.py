"""Objects that an operator turns into pods: what is said of them, what runs, and what is charged."""

import yaml

from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.engine.check.run import run_rules
from kgen.engine.operators import TEMPLATE
from kgen.engine.shapes import ANY_KEY, ONE_OF, REQUIRED
from kgen.model.config import Config
from tests.rules.checking import MANIFEST
from tests.rules.mutations import misshapen
from tests.support import shared

QUEUED = "metadata labels kueue.x-k8s.io/queue-name = q"
POD = "{spec: {containers: [{name: main, image: 'ray:1', resources: {limits: {cpu: 2, memory: 4Gi}}}]}}"


def body_of(text):
    """POD stands for a pod template."""
    return yaml.safe_load(text.replace("POD", POD))


def state_of(*bodies, **cluster):
    config = Config.model_validate({"apiVersion": "kgen/v1", "cluster": cluster})
    return DesiredState([Object(body, {(): ()}, source=MANIFEST) for body in bodies], config)


def said(*bodies, **cluster):
    """Each error as `CODE at FIELD`, and each warning with that word first."""
    marks = {"error": "", "warning": "warning "}
    found = (each for each in run_rules(state_of(*bodies, **cluster)) if each.severity in marks)
    return ", ".join(sorted({f"{marks[each.severity]}{each.code} at {each.at.path[-1]}" for each in found}))


def sets(body):
    """By name: the pods that run, and those that are charged."""
    pods = state_of(body).pods
    return {pod.name: (pod.count, pod.count if pod.charged_count is None else pod.charged_count) for pod in pods}


def assert_any_shape_is_read(body):
    found = [problem for each in misshapen(body) for problem in run_rules(state_of(each))]
    assert any(problem.severity == "error" for problem in found)
    assert all(problem.message and problem.help for problem in found)


def assert_shape_is_the_crds(shape, release, kind):
    """Down to where the shape stops, or a pod begins: the same fields, and the same choices."""
    crds = (
        yaml.load(file.read_bytes(), yaml.CSafeLoader)
        for file in shared.path("upstream", release, "crds").glob(f"*_{kind.lower()}s.yaml")
    )
    (version,) = (each for crd in crds for each in crd["spec"]["versions"] if each["storage"])

    def compare(shape, schema):
        if isinstance(shape, list):
            compare(shape[0], schema["items"])
        elif isinstance(shape, dict) and shape is not TEMPLATE and ANY_KEY not in shape:
            assert shape.keys() - {REQUIRED, ONE_OF} == schema["properties"].keys()
            for name, inner in schema["properties"].items():
                compare(shape[name], inner)
        elif "enum" in schema:
            assert set(shape) == set(schema["enum"])

    compare(shape, version["schema"]["openAPIV3Schema"]["properties"]["spec"])
