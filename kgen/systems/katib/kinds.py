"""Katib's kinds."""

from kgen.core.kinds import Kind
from kgen.pods.katib import GROUP, trial_workloads

KINDS = {(GROUP, "Experiment"): Kind(trial_workloads)}
