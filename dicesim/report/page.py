"""Fills in report.html: one file, with no scripts and nothing to fetch."""

import base64
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

from markupsafe import Markup
from ruamel.yaml import YAML

from dicesim.analysis.agreement import agreement_of
from dicesim.analysis.results import Results
from dicesim.analysis.solver_notes import solver_notes
from dicesim.report.findings import conclusions
from dicesim.report.learning.section import learning_section
from dicesim.report.rules import rules_of
from dicesim.report.tables import command, means_table, readings
from dicesim.report.templates import asset, digest, render


class Picture(NamedTuple):
    file_name: str
    title: str
    caption: str
    png: bytes

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


def render_page(results: Results, pictures: Sequence[Picture]) -> str:
    sweep = results.sweep
    style = asset("page.css")
    agreements = agreement_of(results)
    resume_options = ["--trust"] if sweep.holds_code else []
    return render(
        "page.html",
        results,
        style=Markup(style),
        style_hash=digest(style),
        rules=rules_of(sweep),
        cautions=[*results.cautions(), *(fault for found in agreements for fault in found.faults)],
        findings=conclusions(results),
        pictures=pictures,
        tables=[means_table(results, name) for name in sweep.measure_names],
        learning=learning_section(results),
        readings=readings(results),
        agreements=agreements,
        solver_notes=solver_notes(results),
        sweep_yaml=yaml_text(sweep.as_run()),
        commands={
            "resume": command(results, "resume", *resume_options),
            **{verb: command(results, verb) for verb in ("verify", "report")},
        },
    )


def yaml_text(sweep: dict[str, Any]) -> str:
    writer = YAML(typ="safe", pure=True)
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.default_flow_style = False
    text = io.StringIO()
    writer.dump(sweep, text)
    return text.getvalue()
