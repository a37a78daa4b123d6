"""Katib: hyperparameter searches."""

from kgen.core.systems import System

SYSTEM = System("Katib", ("kubeflow.org",))
