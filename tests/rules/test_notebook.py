import pytest

from tests.rules.checking import changed, table
from tests.rules.operated import QUEUED, assert_any_shape_is_read, body_of, said, state_of

NOTEBOOK = body_of("{apiVersion: kubeflow.org/v1, kind: Notebook, metadata: {name: lab}, spec: {template: POD}}")
RULES = f"""
 -> ok
{QUEUED} -> ok
metadata name = {"a" * 52} -> ok
metadata name = {"a" * 53} -> kubernetes/invalid-name at name
metadata name = 1st -> kubernetes/invalid-name at name
spec template metadata labels a = b -> warning notebook/invalid-field at metadata
spec template spec hostIPC = 'yes' -> notebook/invalid-field at hostIPC
spec template spec restartPolicy = Never -> kubernetes/invalid-value at restartPolicy
"""


@pytest.mark.parametrize(("changes", "expected"), table(RULES))
def test_rules(changes, expected):
    assert said(changed(NOTEBOOK, changes)) == expected


def test_its_pod_has_its_labels_and_its_templates_spec():
    (pod,) = state_of(changed(NOTEBOOK, QUEUED)).pods
    assert (pod.queue, pod.replicas, str(pod.requests["cpu"])) == ("q", (1, 1), "2")
    assert pod.at("metadata", "labels").path == ("metadata", "labels")
    assert pod.at_request("cpu").path == ("spec", "template", "spec", "containers", 0, "resources", "limits", "cpu")


def test_a_stopped_one_takes_no_room():
    (pod,) = state_of(changed(NOTEBOOK, "metadata annotations kubeflow-resource-stopped = ''")).pods
    assert pod.replicas == (0, 0)


def test_any_shape():
    assert_any_shape_is_read(changed(NOTEBOOK, QUEUED))
