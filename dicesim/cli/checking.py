"""The commands that check stored results."""

from dicesim.cli.output import Format, write_rows
from dicesim.cli.reading import Repeated
from dicesim.core.errors import DicesimError
from dicesim.core.terminal import say
from dicesim.core.text import counted, one_line


def verify(dir: str, /) -> None:
    """Check the checksums, the datasets against the ledger, and the trials against exact answers.

    Args:
        dir: The results folder.
    """
    from dicesim.analysis.agreement import agreement_of
    from dicesim.analysis.results import Results
    from dicesim.analysis.verification import checksum_faults, dataset_faults

    results = Results.read(dir)
    if results.unfinished:
        say(f"{counted(len(results.unfinished), 'cell')} not finished: checking what there is.")
    agreements = agreement_of(results)
    checks = {"ledger checksums": checksum_faults(results), "datasets": list(dataset_faults(results))}
    checks |= {
        f"{a.measure} against exact answers, in {counted(a.cells, 'cell')}": a.faults for a in agreements
    }
    if results.disagreed and not results.sweep.holds_code:
        checks["the model against its solver"] = results.exact_cautions()
    for name, faults in checks.items():
        print("\n  ".join(map(one_line, [f"{name}: {'FAULT' if faults else 'ok'}", *faults])))
    if results.distrusted:
        print(
            f"exact answers that are not trusted, in {counted(len(results.distrusted), 'cell')}: passed over"
        )
    elif not agreements:
        print("no exact answers to check the trials against")
    if results.sweep.holds_code:
        for caution in results.exact_cautions():
            say(caution)
    if failed := sum(map(bool, checks.values())):
        raise DicesimError(f"{counted(failed, 'check')} failed.")


def replay(
    dir: str,
    /,
    *,
    where: Repeated = None,
    range: str | None = None,
    find: Repeated = None,
    measure: str | None = None,
    trust: bool = False,
    format: Format = "table",
) -> None:
    """Print the individual trials of one cell. A single whole game is told turn by turn.

    Args:
        dir: The results folder.
        where: DIM=VALUE, once for each axis, or sample=NUMBER.
        range: The trials, counted from 0: one number, or FIRST..LAST. Default: 0..9.
        find: MEASURE=VALUE, such as won=0. Tell the first such trial, among the kept ones or those of
            --range. May be repeated.
        measure: Default: all the outcomes, or the first measure if that is a tally.
        trust: Run the Python code of a user's own game, which is stored in the folder.
        format: How to print.
    """
    from dicesim.analysis.replay import Replay
    from dicesim.analysis.results import Results
    from dicesim.analysis.trial_conditions import read_conditions
    from dicesim.store.game_files import with_game_files
    from dicesim.sweep.conditions import read_where
    from dicesim.sweep.loading import reload_sweep
    from dicesim.sweep.numbers import trial_range

    trials, results = trial_range("0..9" if range is None else range), Results.read(dir)
    stored = with_game_files(results.storage, results.sweep)
    cell = Replay(results, reload_sweep(stored, trust=trust), read_where(where, stored.selectable))
    if find:
        conditions = read_conditions(find, results.sweep, results.records, "--find")
        search = cell.find(conditions, None if range is None else trials)
        say(search.text(conditions))
        if search.trial is None:
            if format != "table":
                write_rows(cell.columns(measure), [], format)
            return
        trials = trial_range(str(search.trial))
    if len(trials) == 1 and format == "table" and not measure and (story := cell.story(trials[0])):
        print(*map(one_line, story), sep="\n")
    else:
        write_rows(*cell.rows(trials, measure), format)
