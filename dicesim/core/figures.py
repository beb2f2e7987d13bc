"""Matplotlib figures that keep dicesim's look, and show in a notebook, without changing any setting."""

import io
import textwrap
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from dicesim.core.cautions import learning_note
from dicesim.core.drawing import STYLE
from dicesim.core.presentation import Chart

_TITLE_LETTERS_AN_INCH, _NOTE_LETTERS_AN_INCH = 10, 16


class StyledFigure(Figure):
    def draw(self, renderer: Any) -> None:
        with rc_context(STYLE):  # Ticks are made as it is drawn.
            super().draw(renderer)

    def png(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png", dpi=STYLE["savefig.dpi"])
        return content.getvalue()

    _repr_png_ = png


def figure_of(chart: Chart, learners: int = 0) -> StyledFigure:
    """A figure travels without its page, so it says itself if it rests on one learner."""
    with rc_context(STYLE):
        figure = StyledFigure(figsize=chart.size_inches)
        figure.suptitle(textwrap.fill(chart.title, int(chart.size_inches[0] * _TITLE_LETTERS_AN_INCH)))
        chart.draw(figure)
        if learners == 1:
            note = textwrap.fill(learning_note(1), int(chart.size_inches[0] * _NOTE_LETTERS_AN_INCH))
            figure.supxlabel(note, fontsize=8)
    return figure
