"""One description for every pod, whatever object creates it."""

from kgen.pods.pod import Container, Pod

__all__ = ["Container", "Pod"]
