"""A Kustomize folder means what Kustomize builds: its inputs, the build, and where each field was written."""
