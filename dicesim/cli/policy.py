"""The `policy` command."""

from dicesim.cli.output import Format, write_rows
from dicesim.cli.reading import Repeated, read_results
from dicesim.core.terminal import say


def policy(dir: str, /, *, where: Repeated = None, format: Format = "table") -> None:
    """Print who chooses what on seeing what, with each option's chance and value. It runs no stored code.

    Where play was learned, it prints how often each option was taken when it was offered.

    Args:
        dir: The results folder.
        where: NAME=VALUE, for an axis, the player or something seen, such as pot=15..25. May be repeated.
        format: How to print.
    """
    from dicesim.analysis.policy import ask_policy

    rows, notes = ask_policy(read_results(dir), where)
    write_rows(*rows, format)
    if format == "table":
        say("\n".join(notes))
