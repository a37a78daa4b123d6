"""Kubernetes itself: its own kinds, what its API server refuses, and its scheduler."""

from kgen.core.systems import System

_AREAS = ("apiextensions", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage")
_GROUPS = ("", "apps", "batch", "snapshot.storage.k8s.io", "bitnami.com", "external-secrets.io")
SYSTEM = System("Kubernetes", (*_GROUPS, *(f"{area}.k8s.io" for area in _AREAS)), always_checks=True)
