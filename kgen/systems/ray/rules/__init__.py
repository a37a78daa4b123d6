"""KubeRay's rules, and Kueue's for its kinds."""
