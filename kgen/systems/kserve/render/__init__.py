"""`inferenceServices` as KServe's objects."""
