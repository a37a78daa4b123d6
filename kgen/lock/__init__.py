"""`kgen lock`: asking registries and package indexes, once."""

from kgen.http import Failure


class NoSuchImage(Failure):
    """The registry answered, and has no such image."""
