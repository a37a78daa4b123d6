"""Edits of LeaderWorkerSets, Ray's kinds and AppWrappers."""

import pytest
import yaml

from tests.rules.checking import changed
from tests.rules.test_appwrapper import WRAPPER
from tests.rules.test_lws import LWS, SUB
from tests.rules.test_ray import CLUSTER, SERVICE

IMAGE = "headGroupSpec template spec containers 0 image = ray:2"
GROUPED = changed(LWS, f"{SUB} subGroupSize = 4")


@pytest.mark.parametrize(
    ("body", "changes", "words"),
    [
        (LWS, f"{SUB} subGroupSize = 4", "is immutable"),
        (GROUPED, f"{SUB} subGroupSize = 2", "is immutable"),
        (GROUPED, f"{SUB} subGroupPolicyType = LeaderExcluded", None),
        (WRAPPER, "spec components 0 template spec replicas = 4", "is immutable"),
        (WRAPPER, "spec components 0 annotations a = b", None),
        (CLUSTER, f"spec {IMAGE}", "running pods stay"),
        (CLUSTER, "spec workerGroupSpecs 0 replicas = 3", None),
        (
            changed(CLUSTER, "spec upgradeStrategy type = Recreate"),
            f"spec {IMAGE}",
            "group small of the RayCluster r will restart",
        ),
        (SERVICE, f"spec rayClusterConfig {IMAGE}", "group small of the RayService r will restart"),
        (SERVICE, "spec rayClusterConfig workerGroupSpecs 0 replicas = 3", None),
        (SERVICE, "spec serveConfigV2 = 'applications: []'", None),
    ],
)
def test_what_an_edit_does(demo, body, changes, words):
    body = changed(body, "metadata namespace = team")
    demo.add("manifests: [m.yaml]")
    demo.project.write("environments/demo/m.yaml", yaml.safe_dump(body))
    demo.commit()
    demo.project.write("environments/demo/m.yaml", yaml.safe_dump(changed(body, changes)))
    (change,) = demo.diff("--base", "HEAD")["changes"]
    assert any(words in each for each in change["impact"]) if words else change["impact"] == []
