"""What KServe's webhook refuses in an LLMInferenceService, and what it admits and then cannot run."""
