"""KServe's kinds."""

from kgen.core.kinds import Kind
from kgen.pods.kserve import GROUP, service_workloads

KINDS = {(GROUP, "InferenceService"): Kind(service_workloads)}
