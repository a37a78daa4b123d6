"""Kueue's objects as entries of kgen.yaml."""
