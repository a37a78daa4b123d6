"""Kubeflow Pipelines."""

from kgen.core.systems import System

SYSTEM = System("KFP", ("pipelines.kubeflow.org",))
