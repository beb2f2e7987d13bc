"""The command that hands results over as a workbook."""

from pathlib import Path

from dicesim.cli.arguments import OptionalWhole
from dicesim.cli.reading import Repeated, read_results
from dicesim.core.errors import InputError
from dicesim.core.terminal import say


def export(
    dir: str,
    file: Path,
    /,
    *,
    measure: str | None = None,
    show: Repeated = None,
    where: Repeated = None,
    revision: OptionalWhole = None,
) -> None:
    """Write an Excel workbook, with the findings and a sheet for each measure.

    Args:
        dir: The results folder.
        file: The workbook, such as results.xlsx. One of that name is replaced.
        measure: Only this measure.
        show: A variable of one measure, such as at_least or median. May be repeated.
        where: DIM=VALUE, such as sides=20. May be repeated.
        revision: An earlier sweep of this folder, by its number in `dicesim history`.
    """
    from dicesim.report.workbook import workbook_of
    from dicesim.store.folder import write_lone_file

    if file.suffix.lower() != ".xlsx":
        raise InputError(f"A workbook's name ends in .xlsx, unlike {file}. For CSV, use query --format csv.")
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name a file.")
    results = read_results(dir, revision, None)
    content = workbook_of(results, measure, show or [], where or [])
    write_lone_file(file, content)
    say(f"Workbook: {file}")
