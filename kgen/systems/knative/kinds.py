"""Knative's kinds."""

from kgen.core.kinds import Frozen, Kind, Wave
from kgen.core.objects import Json, text
from kgen.systems.knative import GROUP, OPERATOR
from kgen.systems.knative.services import TEMPLATE, as_stored, service_workloads


def _makes_a_revision(stored: Json, wanted: Json) -> bool:
    name = text(wanted, *TEMPLATE, "metadata", "name")
    return not name or name != text(stored, *TEMPLATE, "metadata", "name")


_NAMED_REVISION = Frozen(
    ("spec.template",), unless=_makes_a_revision, instead="change spec.template.metadata.name too, or remove it"
)
KINDS = {
    (GROUP, "Service"): Kind(
        service_workloads,
        Wave.SERVICES,
        frozen=(_NAMED_REVISION,),
        defaults={"spec": {"timeoutSeconds": 300, "containerConcurrency": 0, "enableServiceLinks": False}},
        canonical=as_stored,
    ),
    (OPERATOR, "KnativeServing"): Kind(wave=Wave.KNATIVE),
}
