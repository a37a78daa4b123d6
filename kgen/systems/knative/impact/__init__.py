"""Knative's flags in a diff."""
