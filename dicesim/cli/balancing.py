"""The commands that help to balance a game."""

from dicesim.cli.output import Format, write_rows
from dicesim.cli.reading import read_results
from dicesim.core.terminal import say


def check(dir: str, /, *, format: Format = "table") -> None:
    """Judge the sweep's `expect`. Exit with 0 if all hold, 1 if any fails, and otherwise 3.

    Args:
        dir: The results folder.
        format: How to print.
    """
    from dicesim.analysis.expectations import (
        cautions_of,
        check_expectations,
        check_rows,
        raise_unless_all_hold,
        require_expectations,
    )

    results = read_results(dir)
    require_expectations(results)
    found = check_expectations(results)
    if format == "table":
        print(*(checked.sentence for checked in found), sep="\n", flush=True)
    else:
        write_rows(*check_rows(found), format)
    for caution in cautions_of(found):
        say(caution)
    raise_unless_all_hold(found)
