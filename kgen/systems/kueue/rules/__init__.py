"""What Kueue's CRDs and webhooks refuse, and what leaves a queue admitting nothing."""

GROUP = "kueue.x-k8s.io"
