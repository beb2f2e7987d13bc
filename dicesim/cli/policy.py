"""The `policy` command."""

from dicesim.cli.output import Format, write_rows
from dicesim.cli.reading import Repeated, read_results
from dicesim.core.terminal import say


def policy(dir: str, /, *, where: Repeated = None, format: Format = "table") -> None:
    """Print who chooses what on seeing what, with each option's chance and value. It runs no stored code.

    Args:
        dir: The results folder.
        where: NAME=VALUE, for an axis, the player or something seen, such as pot=15..25. May be repeated.
        format: How to print.
    """
    from dicesim.analysis.policy import deciding_cells, policy_rows
    from dicesim.sweep.conditions import read_where

    results = read_results(dir)
    axes = {axis.casefold() for axis in results.axes}
    of_axes = [text for text in where or () if text.partition("=")[0].strip().casefold() in axes]
    others = [text for text in where or () if text not in of_axes]
    cells = deciding_cells(results, read_where(of_axes, results.axes))
    write_rows(*policy_rows(results, cells, lambda labels: read_where(others, labels)), format)
    if format == "table":
        if any(results.records[cell].choices.has_choosers for cell in cells):
            say("A position that cannot arise when everybody makes these choices may be left out.")
        say("A running total that the choice does not see, such as a count of turns, counts from here on.")
