"""Kubernetes itself: its own kinds, what its API server refuses, and its scheduler."""

from kgen.core.systems import System

SYSTEM = System("Kubernetes", ("", "apps", "batch"))
