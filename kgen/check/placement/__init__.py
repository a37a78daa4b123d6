"""The one answer to "where can this pod run?"."""

from kgen.check.placement.landing import Landing, landing

__all__ = ["Landing", "landing"]
