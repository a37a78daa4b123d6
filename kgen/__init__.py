"""kgen: a GitOps config generator for ML platforms on Kubernetes."""
