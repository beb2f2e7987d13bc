"""Tells which cells failed, why, and how to see it again."""

from dicesim.analysis.completion import lacks_kept_trials
from dicesim.analysis.results import Results
from dicesim.core.commands import folder_command
from dicesim.core.documents.document import key_text
from dicesim.core.text import counted, one_line

_MOST_SHOWN = 2


def describe_failures(results: Results) -> str:
    sweep, failed = results.sweep, results.failed
    if not failed:
        return f"{len(results.unfinished):,} of {counted(sweep.size, 'cell')} are not finished. Run it again."
    lines = [f"{len(failed):,} of {counted(sweep.size, 'cell')} failed."]
    for cell in failed[:_MOST_SHOWN]:
        record = results.records[cell]
        lines.append(f"{sweep.cell_text(cell)}: {record.failure}")
        if sweep.holds_code and record.failure.startswith(f"trial {record.trials} failed"):
            where = [
                word
                for name, label in sweep.labels(cell).items()
                for word in ("--where", f"{name}={one_line(key_text(label))}")
            ]
            options = [*where, "--range", str(record.trials), "--trust"]
            lines.append(f"To see its throws: {folder_command('replay', results.storage.location, *options)}")
    if len(failed) > _MOST_SHOWN:
        lines.append("`dicesim status` lists the rest.")
    return "\n".join(lines)


def failures_to_keep(results: Results) -> list[str]:
    """A cell that has all its totals is finished, even if its trials failed when played again to be kept."""
    unfinished, sweep = set(results.unfinished), results.sweep
    cells = [
        cell
        for cell, record in enumerate(results.records)
        if record.failure and cell not in unfinished and lacks_kept_trials(sweep, record)
    ]
    if not cells:
        return []
    return [
        f"Too few trials are kept in {counted(len(cells), 'cell')}, such as {sweep.cell_text(cells[0])}, "
        f"where {results.records[cells[0]].failure}"
    ]
