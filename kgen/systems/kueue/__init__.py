"""Kueue: queues, quota and admission."""

from kgen.core.systems import System

SYSTEM = System("Kueue", ("kueue.x-k8s.io",))
