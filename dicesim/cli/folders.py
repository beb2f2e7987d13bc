"""The commands that look after a results folder."""

from typing import TYPE_CHECKING

from dicesim.cli.arguments import Whole
from dicesim.cli.output import Format, write_rows
from dicesim.core.commands import folder_command
from dicesim.core.errors import InputError
from dicesim.core.terminal import say
from dicesim.core.text import counted, listed, printable, size_text

if TYPE_CHECKING:
    from dicesim.store.storage import Storage


def history(dir: str, /, *, format: Format = "table") -> None:
    """List the sweeps that a results folder has held, and what changed.

    Args:
        dir: The results folder.
        format: How to print.
    """
    from dicesim.analysis.history import history
    from dicesim.store.locations import open_storage

    write_rows(*history(open_storage(dir)), format)


def merge(dir: str, /, *others: str) -> None:
    """Add other folders' finished trials to a results folder. The others are not changed.

    Args:
        dir: The results folder that gains them.
        others: Results folders of the same model.
    """
    from dicesim.analysis.results import Results
    from dicesim.engine.publishing import write_for_latest_sweep
    from dicesim.store.locations import open_storage
    from dicesim.store.merging import merge_folders

    if not others:
        raise InputError(
            "Name the folders to take trials from, as in: dicesim merge results/all results/laptop"
        )
    storage = open_storage(dir)
    for other, gain in zip(others, merge_folders(storage, list(map(open_storage, others))), strict=True):
        line = f"{other}: {counted(gain.trials, 'more trial')}, in {counted(gain.cells, 'cell')}."
        if gain.other_cells:
            line += f" The latest sweep here does not use {gain.other_cells:,} of them."
        print(printable(line))
        if gain.other_choices:
            cells = counted(gain.other_choices, "cell")
            say(f"Left out: {cells} of {other} with other best choices, or other learners.")
        if gain.other_python:
            cells = counted(gain.other_python, "cell")
            say(f"Left out: {cells} of {other} played under another minor version of Python.")
        if gain.maybe_miscounted:
            cells = counted(gain.maybe_miscounted, "cell")
            say(
                f"Left out: {cells} of {other} that an earlier dicesim ran with compiled=True, which could "
                "count rare trials wrongly. Resume that folder first."
            )
        if gain.damaged:
            say(f"{other} has {counted(len(gain.damaged), 'damaged segment')}, which it could not give.")
    results = write_for_latest_sweep(Results.read(dir), Results.publish)
    if "report.html" in storage.names():
        from dicesim.report.build import write_report

        write_for_latest_sweep(results, write_report)


def prune(dir: str, /, *, keep: Whole = 1, yes: bool = False) -> None:
    """Show what only earlier sweeps use, and any stored private files. Delete them with --yes.

    Args:
        dir: The results folder.
        keep: Keep the cells of this many different sweeps, counting back from the latest.
        yes: Delete those trials and files. It cannot be undone.
    """
    from dicesim.store.locations import open_storage
    from dicesim.store.pruning import plan_pruning

    if keep < 1:
        raise InputError("--keep must be 1 or more: the latest sweep is always kept.")
    pruning = plan_pruning(open_storage(dir), keep)
    files, holders = pruning.files, []
    if pruning.unused:
        trials = counted(sum(record.trials for record in pruning.unused.values()), "trial")
        holders.append(f"{counted(len(pruning.unused), 'cell')} with {trials}")
    if pruning.unused_objects:
        holders.append(counted(len(pruning.unused_objects), "stored file"))
    amount = f"{size_text(pruning.unused_bytes)}, held by {listed(holders)}" if holders else ""
    if not holders:
        print("Nothing to prune: the kept sweeps use every stored cell.")
    elif yes:
        pruning.carry_out()
        print(f"Freed {amount}.")
        if files.private or files.unused:
            _renew_pages(pruning.storage, dir)
    else:
        print(f"Pruning would free {amount}.")
    verb = "deleted" if yes else "to delete"
    for heading, digests in (
        (f"Copies of private files, {verb}", files.private),
        (f"Copies that no kept sweep uses, {verb}", files.unused),
        ("Copies of the game's files that stay", files.kept),
    ):
        if names := files.names_of(digests):
            print(printable(f"{heading}: {', '.join(names)}"))
    if holders and not yes:
        say(f"Nothing was deleted. To do so: {folder_command('prune', dir, '--keep', str(keep), '--yes')}")


def _renew_pages(storage: "Storage", dir: str) -> None:
    """The pages hold the game's files too, so they would keep what has just been deleted."""
    from dicesim.analysis.results import Results
    from dicesim.report.build import write_report

    if pages := {"report.html", "explore.html"}.intersection(storage.names()):
        for page in pages:
            storage.delete(page)
        write_report(Results.read(dir))
        say("The report and the explorer were written again, without the deleted files.")
