"""A run's conclusions, as a few sentences computed from the data."""

from collections.abc import Iterator
from itertools import islice

from dicesim.analysis.question import matchup_axes
from dicesim.analysis.races import pairing_findings, race_findings
from dicesim.analysis.results import Results
from dicesim.analysis.stored_model import reporting_model
from dicesim.core.text import one_line
from dicesim.report.general_findings import general_findings
from dicesim.report.learning.findings import learning_findings
from dicesim.report.matchups import matchup_findings

_MOST_GENERAL = 10


def findings(results: Results) -> list[str]:
    """Cautions first, then the model's own findings or, where they do not cover the sweep, general ones."""
    return [one_line(sentence) for sentence in [*results.cautions(), *conclusions(results)]]


def conclusions(results: Results) -> list[str]:
    if not any(record.trials for record in results.records):
        return ["No trials have run yet."]
    return [
        *race_findings(results),
        *_of_the_model(results),
        *pairing_findings(results),
        *learning_findings(results),
    ]


def _of_the_model(results: Results) -> list[str]:
    model = reporting_model(results.sweep)
    own = list(model.findings(results)) if model else []
    if own and model and model.covers(results):
        return own
    return [*own, *islice(_general(results), _MOST_GENERAL)] or ["Too little has run to draw a conclusion."]


def _general(results: Results) -> Iterator[str]:
    names = results.sweep.measure_names
    for name in names:
        if sides := matchup_axes(results, name):
            yield from matchup_findings(results, name, sides)
        else:
            yield from islice(general_findings(results, name), max(2, _MOST_GENERAL // len(names)))
