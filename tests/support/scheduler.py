"""The real kube-scheduler beside a `ControlPlane`, and nodes for it to choose from."""

import json

from tests.support.processes import Server


def node(name, allocatable, labels=None, taints=()):
    """A Node to apply. It has room for 110 pods, and its name as its hostname label."""
    room = {"pods": "110"} | {resource: str(amount) for resource, amount in allocatable.items()}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name} | (labels or {})},
        "spec": {"taints": list(taints)},
        "status": {"capacity": room, "allocatable": room},
    }


class Scheduler(Server):
    """Use as `with Scheduler(cluster, config) as scheduler`, where `config` is a KubeSchedulerConfiguration.

    The configuration is used as given, but for its connection and leader election.
    """

    def __init__(self, cluster, config=None):
        self.cluster = cluster
        config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"} | (config or {})
        config["clientConnection"] = {"kubeconfig": str(cluster.kubeconfig), "qps": 1000, "burst": 1000}
        config["leaderElection"] = {"leaderElect": False}
        file = cluster.folder / "scheduler.json"
        file.write_text(json.dumps(config))
        super().__init__("kube-scheduler", [f"--config={file}", "--secure-port=0"], cluster.folder)

    def verdict(self, pod):
        """Wait for the scheduler's first decision on an applied pod: its node's name, or None if no node takes it.

        The scheduler learns of nodes and pods by separate watches. For a None that can be trusted, apply the nodes
        before it starts, or first see a pod bound to the last of them.
        """

        def decided():
            stored = self.cluster.get(pod)
            refused = any(each.get("reason") == "Unschedulable" for each in stored["status"].get("conditions", []))
            return stored if refused or "nodeName" in stored["spec"] else None

        return self.wait_for(decided, f"a decision on {pod['metadata']['name']}")["spec"].get("nodeName")
