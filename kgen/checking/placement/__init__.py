"""The one answer to "where can this pod run?"."""

from kgen.checking.placement.landing import Landing, landing

__all__ = ["Landing", "landing"]
