"""Knative Serving: what it takes of a pod, and its feature flags."""

from kgen.core.systems import System

SYSTEM = System("Knative", ("serving.knative.dev", "operator.knative.dev"))
