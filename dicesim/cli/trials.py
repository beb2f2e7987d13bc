"""The command that lists kept trials."""

import json
from typing import Any

from dicesim.cli.arguments import OptionalWhole
from dicesim.cli.output import Format, write_rows
from dicesim.cli.reading import Repeated, read_results
from dicesim.core.terminal import say


def trials(
    dir: str,
    /,
    *,
    measure: Repeated = None,
    where: Repeated = None,
    given: Repeated = None,
    revision: OptionalWhole = None,
    format: Format = "table",
) -> None:
    """List the kept trials of your own game, one row for each. No stored code is run.

    Args:
        dir: The results folder.
        measure: Default: all of them. May be repeated.
        where: DIM=VALUE, such as weapon=axe. May be repeated.
        given: MEASURE=VALUE, such as rounds=5.. or won=1. List only those trials. May be repeated.
        revision: An earlier sweep of this folder, by its number in `dicesim history`.
        format: How to print.
    """
    from dicesim.analysis.kept_trials import KeptTrials

    found = KeptTrials(read_results(dir, revision), where, given, measure)
    columns, rows = found.rows()
    if format != "json":
        rows = ({name: _in_one_field(value) for name, value in row.items()} for row in rows)
    write_rows(columns, rows, format)
    for line in [found.basis(), *found.cautions()]:
        say(line)


def _in_one_field(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
