"""Fills in report.html: one file, with no scripts and nothing to fetch."""

import base64
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from dicesim.analysis.agreement import agreement_of
from dicesim.analysis.results import Results
from dicesim.analysis.solver_notes import solver_notes
from dicesim.core.text import one_line
from dicesim.report.choices.build import has_best_choices
from dicesim.report.findings import Summary, summary_of
from dicesim.report.learning.section import learning_section
from dicesim.report.project import project_of
from dicesim.report.reproducing import instructions_for
from dicesim.report.rules import rules_of, shown_files
from dicesim.report.tables import Table, command, is_asked_otherwise, means_table, readings
from dicesim.report.templates import asset, digest, render


class Picture(NamedTuple):
    file_name: str
    title: str
    caption: str
    png: bytes

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


def render_page(results: Results, pictures: Sequence[Picture], summary: Summary | None = None) -> str:
    sweep, summary = results.sweep, summary or summary_of(results)
    style, project = asset("page.css"), project_of(results)
    agreements = agreement_of(results)
    resume_options = ["--trust"] if sweep.holds_code else []
    return render(
        "page.html",
        results,
        style=Markup(style),
        style_hash=digest(style),
        has_best_choices=has_best_choices(results),
        rules=rules_of(sweep),
        game_files=shown_files(project),
        cautions=[*summary.cautions, *(fault for found in agreements for fault in found.faults)],
        summary=summary,
        pictures=pictures,
        tables=list(_tables(results, summary)),
        learning=learning_section(results),
        readings=readings(results),
        agreements=agreements,
        solver_notes=solver_notes(results),
        steps=instructions_for(project, sweep.name),
        commands={
            "resume": command(results, "resume", *resume_options),
            **{verb: command(results, verb) for verb in ("verify", "report")},
        },
    )


def _tables(results: Results, summary: Summary) -> Iterator[tuple[Table, list[str]]]:
    """The question's table leads. Each has the cautions on its measure that the findings did not need."""
    question = summary.question
    if is_asked_otherwise(results, question):
        yield means_table(results, question.measure, question), []
    for name in dict.fromkeys([question.measure, *results.sweep.measure_names]):
        cautions = [text for text in results.measure_cautions(name) if one_line(text) not in summary.cautions]
        yield means_table(results, name), cautions
