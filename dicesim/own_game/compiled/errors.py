"""Compiled code gives way to plain Python in these two ways."""


class Refused(Exception):
    """The game does something that is not known to mean the same when compiled, so it runs plain."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.line = reason, line


class LimitMet(Exception):
    """A trial has met a value that compiled code cannot follow, so its block is played again."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.line = reason, line
