"""Writes a results folder's figures and its pages."""

import re
import warnings
from collections.abc import Callable, Iterator

from matplotlib import rc_context

from dicesim.analysis.results import Results
from dicesim.analysis.stored_model import reporting_model
from dicesim.core.drawing import STYLE
from dicesim.core.figures import figure_of
from dicesim.core.presentation import Chart
from dicesim.core.terminal import say
from dicesim.core.text import file_stem
from dicesim.report.charts import general_charts
from dicesim.report.choices.build import write_choices_page
from dicesim.report.comparisons import chart_of
from dicesim.report.explorer.build import render_explorer
from dicesim.report.findings import Summary, summary_of
from dicesim.report.learning.charts import learning_charts
from dicesim.report.page import Picture, render_page
from dicesim.report.policy_maps import policy_maps

_NO_FONT = re.compile("Glyph .* missing from|Matplotlib currently does not support")


def write_report(results: Results, say: Callable[[str], None] = say) -> None:
    summary = summary_of(results)
    with rc_context(STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _NO_FONT.pattern)
        pictures = list(_pictures(_charts(results, summary), results.sweep.learners))
    others = [warning for warning in caught if not _NO_FONT.match(str(warning.message))]
    for warning in others:
        warnings.showwarning(warning.message, warning.category, warning.filename, warning.lineno)
    if len(others) < len(caught):
        say("The figures show boxes for characters that no font here has. Try installing Noto Sans CJK.")
    page = render_page(results, pictures, summary)
    with results.storage.replacing("figures") as folder:
        for picture in pictures:
            (folder / picture.file_name).write_bytes(picture.png)
    results.storage.write("explore.html", render_explorer(results).encode())
    write_choices_page(results)
    results.storage.write("report.html", page.encode())


def _charts(results: Results, summary: Summary) -> list[Chart]:
    if not any(record.trials for record in results.records):
        return []
    model = reporting_model(results.sweep)
    own = list(model.charts(results)) if model else []
    charts = (figure if isinstance(figure, Chart) else chart_of(figure) for figure in own)
    general = general_charts(results, bool(own and model and model.covers(results)), summary)
    choices = learning_charts(results) if results.sweep.learning else policy_maps(results)
    return [*filter(None, charts), *general, *choices]


def _pictures(charts: list[Chart], learners: int = 0) -> Iterator[Picture]:
    taken: set[str] = set()
    for chart in charts:
        stem = name = file_stem(chart.name)
        copies = 1
        while name.casefold() in taken:  # Some file systems ignore case.
            copies += 1
            name = f"{stem}-{copies}"
        taken.add(name.casefold())
        yield Picture(f"{name}.png", chart.title, chart.caption, figure_of(chart, learners).png())
