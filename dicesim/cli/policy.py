"""The `policy` command."""

from itertools import chain
from pathlib import Path

from dicesim.cli.output import Format, write_rows
from dicesim.cli.reading import Repeated, read_results
from dicesim.core.errors import InputError
from dicesim.core.terminal import say


def policy(
    dir: str, /, *, where: Repeated = None, format: Format = "table", page: Path | None = None
) -> None:
    """Print who chooses what on seeing what, with each option's chance and value. It runs no stored code.

    Where play was learned, it prints how often each option was taken when it was offered.

    Args:
        dir: The results folder.
        where: NAME=VALUE, for an axis, the player or something seen, such as pot=15..25. May be repeated.
        format: How to print.
        page: Write a page for looking up these cells' best choices, however large, such as mine.html.
    """
    from dicesim.analysis.policy import ask_policy

    if page:
        _write_page(dir, where, page)
        return
    (columns, rows), notes = ask_policy(read_results(dir), where)
    rows = iter(rows)
    if first := next(rows, None):
        rows = chain([first], rows)
    write_rows(columns, rows, format)
    if not first:
        say("No stored position has all of these values. Leave one out to see the positions near it.")
    if format == "table":
        say("\n".join(notes))


def _write_page(dir: str, where: Repeated, file: Path) -> None:
    from dicesim.report.choices.build import page_of_cells
    from dicesim.store.folder import write_lone_file

    if file.suffix.lower() != ".html" or file.is_dir():
        raise InputError(f"--page takes a file whose name ends in .html, unlike {file}.")
    write_lone_file(file, page_of_cells(read_results(dir), where).encode())
    say(f"Page: {file}")
