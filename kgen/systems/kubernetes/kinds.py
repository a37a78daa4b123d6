"""Kubernetes' own kinds."""

from kgen.core.kinds import Kind
from kgen.systems.kubernetes import workloads

KINDS = {
    ("", "Pod"): Kind(workloads.bare_pod),
    ("apps", "Deployment"): Kind(workloads.replicated),
    ("apps", "ReplicaSet"): Kind(workloads.replicated),
    ("apps", "StatefulSet"): Kind(workloads.stateful_set),
    ("apps", "DaemonSet"): Kind(workloads.daemon_set),
    ("batch", "Job"): Kind(workloads.job),
    ("batch", "CronJob"): Kind(workloads.job),
}
