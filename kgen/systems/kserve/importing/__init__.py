"""InferenceServices as entries of kgen.yaml."""
