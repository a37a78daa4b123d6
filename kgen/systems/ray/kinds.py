"""KubeRay's kinds."""

from kgen.core.kinds import Frozen, Kind
from kgen.systems.ray import GROUP
from kgen.systems.ray.pods import CLUSTER_AT, workloads

KINDS = {
    (GROUP, kind): Kind(
        workloads, frozen=(Frozen(("spec.managedBy", f"{'.'.join(map(str, at))}.managedBy"), optional=True),)
    )
    for kind, at in CLUSTER_AT.items()
}
