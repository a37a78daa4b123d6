"""The controllers that sync what kgen renders."""

from kgen.core.systems import System

SYSTEM = System("Argo CD and Flux", ("argoproj.io", "kustomize.toolkit.fluxcd.io"))
