"""The commands that help to balance a game."""

from dicesim.cli.output import Format, write_rows
from dicesim.cli.reading import Repeated, read_results
from dicesim.core.terminal import say


def effects(
    dir: str,
    /,
    *,
    measure: str | None = None,
    show: str | None = None,
    where: Repeated = None,
    format: Format = "table",
) -> None:
    """Rank the axes by how much each moves a measure, and name strong interactions.

    Args:
        dir: The results folder.
        measure: Default: the model's first.
        show: The variable, such as at_least or median. Default: the mean.
        where: DIM=VALUE, such as sides=20 or threshold=13. May be repeated.
        format: How to print.
    """
    from dicesim.analysis.effects import cautions_but_for_play, effects_of
    from dicesim.analysis.results import Results

    results = Results.read(dir)
    for caution in cautions_but_for_play(results):
        say(caution)
    found = effects_of(results, measure, show, where)
    if found.play_note:
        say(found.play_note)
    if format == "table":
        print(*found.sentences(), sep="\n", flush=True)
        say(found.basis())
    else:
        write_rows(*found.rows(), format)
    for caution in found.cautions:
        say(caution)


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
