"""`kgen lock`: asking registries and package indexes, once."""


class Failure(Exception):
    """A question got no answer. Its text never holds credentials, nor anything that a server could have echoed."""

    def __init__(self, cause: str, help: str = "") -> None:
        super().__init__(cause)
        self.help = help


class NoSuchImage(Failure):
    """The registry answered, and has no such image."""
