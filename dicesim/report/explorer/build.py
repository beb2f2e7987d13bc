"""Fills in explore.html."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from markupsafe import Markup

from dicesim.analysis.answers import answer_to
from dicesim.analysis.expectations import check_expectations
from dicesim.analysis.question import Question, question_of
from dicesim.analysis.results import Results
from dicesim.core import limits
from dicesim.core.drawing import COLOURS
from dicesim.core.statistics import RIVALS_TRIED, Verdict
from dicesim.core.text import printable
from dicesim.report.explorer.contents import contents_of
from dicesim.report.explorer.effects import effects_by_measure
from dicesim.report.explorer.learning import learning_curves
from dicesim.report.packing import packed_json
from dicesim.report.project import project_of
from dicesim.report.rules import reading_of, rules_of, shown_files
from dicesim.report.templates import asset, digest, render

_SCRIPTS = (
    *("data", "address", "standings", "verdict", "plotting", "chart", "download", "table"),
    *("search", "controls", "sections", "learning", "main"),
)
_MODULE_SYNTAX = re.compile(r"^import [^;]*;$|^export ", re.MULTILINE)
_LONGEST_FAILURE = 300
_BYTES_FOR_THE_REST = 20_000


def render_explorer(results: Results) -> str:
    # A page that is opened from disk may not import modules, so ours are joined into one.
    script = _MODULE_SYNTAX.sub("", "".join(asset(f"explorer/{name}.js") for name in _SCRIPTS))
    plotly, question, checks = _plotly(), question_of(results), check_expectations(results)
    values: dict[str, Any] = {
        "style": Markup(asset("page.css") + asset("explorer/page.css")),
        "answer": answer_to(results, question) if question.is_stated or question.fault else "",
        "unmet": [
            each.sentence
            for verdict in (Verdict.FAILS, Verdict.UNDECIDED)
            for each in checks
            if each.verdict == verdict
        ],
        "met": [each.sentence for each in checks if each.verdict == Verdict.HOLDS],
        "cautions": results.folder_cautions(),
        "rules": rules_of(results.sweep),
        "game_files": shown_files(project_of(results)),
        "blocks": {"sweep": packed_json(_about(results, question))},
    }
    frame = render("explorer/page.html", results, scripts=[], left_out="", **values)
    room = limits.BYTES_IN_THE_EXPLORER - _BYTES_FOR_THE_REST - len((frame + plotly + script).encode())
    contents = contents_of(results, question, room)
    values["blocks"] |= contents.blocks
    scripts = [(Markup(text), digest(text)) for text in (plotly, script)]
    return render("explorer/page.html", results, scripts=scripts, left_out=contents.left_out, **values)


def _plotly() -> str:
    """Read Plotly's script as a file, since importing it takes longer than writing the page."""
    package: Any = find_spec("plotly")
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def _about(results: Results, question: Question) -> dict[str, Any]:
    """Return what holds for every view."""
    sweep = results.sweep
    marks = {cell: "stopped early" for cell, why in enumerate(sweep.rulings.reasons) if why == "out"}
    for cell in results.unfinished:
        record = results.records[cell]
        marks[cell] = "not finished" if record.trials else "not run"
        if record.failure:
            marks[cell] = f"failed: {printable(record.failure)[:_LONGEST_FAILURE]}"
    return {
        "name": printable(sweep.name),
        "marks": marks,
        "readings": [printable(reading_of(sweep, notes)) for notes in sweep.notes],
        "readingOf": list(map(int, sweep.note_of)),
        "cautions": [
            (name, printable(caution))
            for name in sweep.measure_names
            for caution in results.measure_cautions(name)
        ],
        "effects": effects_by_measure(results, question),
        "learning": learning_curves(results),
        "colours": COLOURS,
        "rivalsTried": RIVALS_TRIED,
    }
