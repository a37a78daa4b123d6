"""What Knative drops or refuses in a Service."""

from kgen.core.workloads import Pod
from kgen.systems.knative.revisions import Revision


def on_knative(pod: Pod) -> bool:
    return isinstance(pod, Revision)
