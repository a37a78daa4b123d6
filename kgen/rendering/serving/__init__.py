"""KServe's InferenceServices, and the Knative flags that they need."""
