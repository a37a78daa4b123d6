"""Katib: Experiments, and the images in its configuration."""
