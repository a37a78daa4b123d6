"""Knative's kinds."""

from kgen.core.kinds import Kind, Wave
from kgen.systems.knative import GROUP, OPERATOR

KINDS = {(GROUP, "Service"): Kind(wave=Wave.SERVICES), (OPERATOR, "KnativeServing"): Kind(wave=Wave.KNATIVE)}
