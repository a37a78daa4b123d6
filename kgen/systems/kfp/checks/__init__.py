"""The checks of a PipelineVersion: whether KFP reads all of it, and can run it."""
