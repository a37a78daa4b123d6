"""The one answer to "where can this pod run?"."""

from kgen.engine.placement.destinations import Destinations, destinations

__all__ = ["Destinations", "destinations"]
