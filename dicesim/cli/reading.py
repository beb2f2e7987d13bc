"""The commands that read stored results."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from dicesim.cli.arguments import OptionalWhole, Whole
from dicesim.cli.output import Format, write_rows
from dicesim.core.terminal import say
from dicesim.core.text import counted, listed, one_line, printable
from dicesim.engine.options import Options

if TYPE_CHECKING:
    import xarray as xr

    from dicesim.analysis.results import Results

Repeated = Annotated[list[str] | None, Parameter(json_list=False)]
_PLACES_WITH_ROOM = 3
_MOST_FAILURES_SHOWN = 10


def read_results(
    location: str,
    revision: int | None = None,
    given: list[str] | None = None,
    by: str | None = None,
    measure: str | None = None,
) -> "Results":
    from dicesim.analysis.results import Results

    results = Results.read(location, revision).given(given, by, measure)
    _say_all(results.folder_cautions())
    return results


def _say_all(cautions: list[str]) -> None:
    for caution in cautions:
        say(caution)


def status(
    dir: str, /, *, revision: OptionalWhole = None, format: Literal["table", "json"] = "table"
) -> None:
    """Count the done, missing and failed cells, also during a run.

    Args:
        dir: The results folder.
        revision: An earlier sweep of this folder, by its number in `dicesim history`.
        format: How to print.
    """
    from dicesim.analysis.results import Results
    from dicesim.analysis.solver_notes import solver_notes
    from dicesim.engine.status import status_of

    results = Results.read(dir, revision)
    state = status_of(results)
    if format == "json":
        print(json.dumps(state, indent=1))
        _say_all(results.exact_cautions())
        return
    title = one_line(f"{state['name']} ({state['model']})")
    lines = [
        f"{title}: {'complete' if state['complete'] else 'not complete'}",
        "cells: {done:,} done, {missing:,} missing, {failed:,} failed".format(**state),
        "trials: {trials_done:,} done, {trials_missing:,} missing".format(**state),
    ]
    if results.sweep.learning:
        practice = counted(state["practice_games_done"], "practice game")
        learners = "learners: {learners_done:,} done, {learners_missing:,} missing".format(**state)
        lines.append(f"{learners}, after {practice}")
    lines += [f"damaged: {path}" for path in state["damaged"]]
    lines += [
        f"hit the cap: {results.sweep.cell_text(cell)}" for cell in results.capped[:_MOST_FAILURES_SHOWN]
    ]
    lines += [
        f"waiting: {results.sweep.cell_text(cell)}: {results.records[cell].slow_trial}"
        for cell in [cell for cell in results.unfinished if results.records[cell].slow_trial][
            :_MOST_FAILURES_SHOWN
        ]
    ]
    for failure in state["failures"][:_MOST_FAILURES_SHOWN]:
        labels = ", ".join(f"{name}={one_line(label)}" for name, label in failure["cell"].items())
        lines.append(f"failed: {labels or 'the only cell'}: {failure['error']}")
    if (unlisted := state["failed"] - _MOST_FAILURES_SHOWN) > 0:
        lines.append(f"and {counted(unlisted, 'more failure')}: see --format json")
    print(printable("\n".join([*lines, *results.exact_cautions(), *solver_notes(results)])))
    if (not state["complete"] or state["damaged"]) and revision is None:
        command = Options().resume_command(dir, results.sweep.holds_code)
        say(f"If no run is under way, go on with: {command}")


def query(
    dir: str,
    /,
    *,
    measure: str | None = None,
    show: Repeated = None,
    where: Repeated = None,
    versus: str | None = None,
    given: Repeated = None,
    by: str | None = None,
    average_over: Repeated = None,
    wide: str | None = None,
    revision: OptionalWhole = None,
    format: Format = "table",
) -> None:
    """Print tidy rows of results, each with its 95% interval and exact value.

    Args:
        dir: The results folder.
        measure: Default: the model's first.
        show: A variable, such as at_least, median or q90. Default: the mean. May be repeated.
        where: DIM=VALUE, such as sides=20 or threshold=2..13. May be repeated.
        versus: DIM=LABEL. Give differences from that label.
        given: Count only the trials with, say, won=1, rounds=5.. or lead[8]=..0. May be repeated.
        by: A measure whose values, or keys, each get their own rows.
        average_over: A dimension to average away. May be repeated.
        wide: A dimension whose labels become the columns.
        revision: An earlier sweep of this folder, by its number in `dicesim history`.
        format: How to print.
    """
    from dicesim.analysis.query import WideRows, ask

    results = read_results(dir, revision, given, by, measure)
    rows, cautions = ask(results, measure, show, where, versus, average_over, wide)
    write_rows(*rows, format)
    if isinstance(rows, WideRows) and format == "table":
        basis = "Values are exact where that is known" if rows.has_exact else "These values are simulated"
        say(f"{basis}. Leave out --wide to see the intervals.")
    _say_all(cautions)


def best(
    dir: str,
    /,
    *,
    among: str,
    measure: str | None = None,
    show: str | None = None,
    where: Repeated = None,
    given: Repeated = None,
    by: str | None = None,
    average_over: Repeated = None,
    revision: OptionalWhole = None,
    lowest: bool = False,
    closest_to: float | None = None,
    within: float | None = None,
    simulated: bool = False,
    places: Whole = 1,
    format: Format = "table",
) -> None:
    """Say who wins, who ties, and where the lead changes.

    Args:
        dir: The results folder.
        among: The dimension whose labels compete, or several with commas between.
        measure: Default: the model's first.
        show: The variable to compare, such as at_least or median. Default: the mean.
        where: DIM=VALUE, such as sides=20 or threshold=2..13. May be repeated.
        given: Count only the trials with, say, won=1, rounds=5.. or lead[8]=..0. May be repeated.
        by: A measure whose values, or keys, each get their own rows.
        average_over: A dimension to average away first. May be repeated.
        revision: An earlier sweep of this folder, by its number in `dicesim history`.
        lowest: The lowest value wins.
        closest_to: The value nearest to this wins.
        within: Also say which options are surely this close to the best.
        simulated: Judge by the trials even where there are exact values.
        places: Also give the runners-up, to this many places.
        format: How to print.
    """
    from dicesim.analysis.cautions import target_cautions
    from dicesim.analysis.verdicts import Contest, verdict_rows
    from dicesim.cli.verdicts import range_dimension, verdict_lines

    results = read_results(dir, revision, given, by, measure)
    contest = Contest.read(results, among, measure, show, where, average_over)
    ranges_along = range_dimension(contest.data[contest.show], contest.among) if places == 1 else None
    if format == "table" and places == 1 and not ranges_along:
        places = _PLACES_WITH_ROOM
    ranking = contest.rank(
        lowest=lowest, simulated=simulated, places=places, closest_to=closest_to, within=within
    )
    if format == "table":
        print(*map(one_line, verdict_lines(ranking, ranges_along, within, contest.is_chance)), sep="\n")
        say(_basis(ranking))
        _say_all(_trials_compared(contest.results, contest.measure))
    else:
        write_rows(*verdict_rows(ranking, with_standing=places > 1), format)
    _say_all([*contest.cautions(ranking), *target_cautions(ranking, closest_to)])


def diff(
    dir: str,
    other: str | None = None,
    /,
    *,
    measure: str | None = None,
    show: str | None = None,
    where: Repeated = None,
    given: Repeated = None,
    revision: OptionalWhole = None,
    format: Format = "table",
) -> None:
    """Show what an edit changed: the latest sweep minus the previous different one, or DIR minus OTHER.

    Args:
        dir: The results folder.
        other: Another results folder to subtract.
        measure: Default: the model's first.
        show: The variable to compare, such as at_least or median. Default: the mean.
        where: DIM=VALUE, such as sides=20 or threshold=2..13. May be repeated.
        given: Count only the trials with, say, won=1, rounds=5.. or lead[8]=..0. May be repeated.
        revision: The sweep to subtract, by its number in `dicesim history`.
        format: How to print.
    """
    from dicesim.analysis.differences import difference_between, previous_different

    after = read_results(dir, None, given, measure=measure)
    if other is None and revision is None:
        revision = previous_different(after.storage, after.sweep)
    before = read_results(other or dir, revision, given, measure=after.sweep.measure_named(measure))
    found = difference_between(after, before, measure, show, where)
    write_rows(*found.rows(), format)
    subtracted = f"revision {revision}" if other is None else other
    heading = f"The latest sweep minus {subtracted}. All the intervals hold at once, 95 times in 100."
    _say_all([heading, *found.summary(0), *found.unmatched])


def _trials_compared(results: "Results", measure: str) -> list[str]:
    """Say which trials count, unless all do."""
    if not (question := results.question):
        condition = results.table(measure).condition
        return [f"This compares {measure} only{condition}."] if condition else []
    notes = []
    if question.conditions:
        notes.append(f"Only the trials with {listed([each.text for each in question.conditions])} count.")
    if by := question.by:
        having = f"whose {by} holds it" if by.is_collection else "that had that value"
        each = "key" if by.is_collection else "value"
        notes.append(f"For each {each} of {by}, {measure} is taken from just the trials {having}.")
    return notes


def _basis(ranking: "xr.Dataset") -> str:
    if ranking.is_exact.all():
        return "By exact values."
    where_used = " where an exact value is missing" if ranking.is_exact.any() else ""
    return f"By the trials{where_used}: an option is ruled out only at a family-wise 5%."


def report(dir: str, /) -> None:
    """Rebuild the datasets, figures and page from the ledger.

    Args:
        dir: The results folder.
    """
    from dicesim.analysis.results import Results
    from dicesim.report.build import write_report

    results = Results.read(dir)
    _say_all(results.cautions())
    results.publish()
    write_report(results)
    say(f"Report: {results.storage.path('report.html')}")
