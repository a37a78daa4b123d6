"""An object's place in the order of a sync. It follows from its identity alone, so no object ever moves."""

from __future__ import annotations

from kgen.core.kinds import Wave as Wave
from kgen.core.objects import Identity
from kgen.core.systems import kind_of

# The start of the names of the Job that sets Knative's flags, and of its account.
FLAGS_JOB = "kgen-features-"


def wave_of(identity: Identity) -> Wave:
    if (identity.group, identity.kind, identity.name) == ("", "ConfigMap", "config-features") or sets_flags(identity):
        return Wave.KNATIVE
    return kind_of(*identity[:2]).wave


def sets_flags(identity: Identity) -> bool:
    return identity.name.startswith(FLAGS_JOB) and identity.kind in ("Job", "ServiceAccount", "Role", "RoleBinding")


def holds_data(identity: Identity) -> bool:
    return bool(kind_of(*identity[:2]).holds)


def waits_for_workloads(identity: Identity) -> bool:
    """Argo CD ends a wave only when all in it is healthy, so an autoscaler, a route or the like must not come before
    what it serves. It judges the health of hundreds of kinds, so any unknown kind counts as such."""
    return wave_of(identity) is Wave.MANIFESTS and not kind_of(*identity[:2]).is_setting
