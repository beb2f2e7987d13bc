"""Fills in explore.html."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import xarray as xr
from markupsafe import Markup

from dicesim.analysis.results import Results
from dicesim.core import limits
from dicesim.core.drawing import COLOURS
from dicesim.core.measures.table import dimension
from dicesim.core.text import printable
from dicesim.report.explorer.views import dimension_of, packed_json, views_of
from dicesim.report.project import project_of
from dicesim.report.rules import reading_of, rules_of, shown_files
from dicesim.report.templates import asset, digest, render

_SCRIPTS = ("data", "address", "verdict", "chart", "table", "controls", "main")
_MODULE_SYNTAX = re.compile(r"^import [^;]*;$|^export ", re.MULTILINE)
_BYTES_FOR_THE_REST = 100_000
_LONGEST_FAILURE = 300


def render_explorer(results: Results) -> str:
    # A page that is opened from disk may not import modules, so ours are joined into one.
    script = _MODULE_SYNTAX.sub("", "".join(asset(f"explorer/{name}.js") for name in _SCRIPTS))
    plotly, rules, cells = _plotly(), rules_of(results.sweep), packed_json(_cells(results))
    room = limits.BYTES_IN_THE_EXPLORER - len(plotly) - len(cells) - _BYTES_FOR_THE_REST
    files = shown_files(project_of(results))
    views, numbers, left_out = views_of(results, room - 2 * sum(len(file.text) for file in files))
    return render(
        "explorer/page.html",
        results,
        style=Markup(asset("page.css") + asset("explorer/page.css")),
        scripts=[(Markup(text), digest(text)) for text in (plotly, script)],
        blocks={"cells": cells, "views": packed_json(views)}
        | {f"view-{n}": v for n, v in enumerate(numbers)},
        cautions=[*results.cautions(), *filter(None, [left_out])],
        rules=rules,
        game_files=files,
    )


def _plotly() -> str:
    """Read Plotly's script as a file, since importing it takes longer than writing the page."""
    package: Any = find_spec("plotly")
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def _cells(results: Results) -> dict[str, Any]:
    sweep, table = results.sweep, results.table()
    axes = xr.Dataset(
        coords={name: dimension(name, labels).values for name, labels in sweep.selectable.items()}
    )
    levels = sweep.levels() if sweep.sample else {}
    marks = {cell: "stopped early" for cell, why in enumerate(sweep.rulings.reasons) if why == "out"}
    for cell in results.unfinished:
        failure = printable(results.records[cell].failure)[:_LONGEST_FAILURE]
        marks[cell] = f"failed: {failure}" if failure else "not finished"
    return {
        "name": printable(sweep.name),
        "axes": [dimension_of(axes, axis) for axis in table.axes],
        "settings": [dimension_of(axes, name) | {"levels": along.tolist()} for name, along in levels.items()],
        "marks": marks,
        "readings": [printable(reading_of(sweep, notes)) for notes in sweep.notes],
        "readingOf": list(map(int, sweep.note_of)),
        "colours": COLOURS,
    }
