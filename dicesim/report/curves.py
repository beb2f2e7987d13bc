"""Where curves of chances are worth showing, and where they cross."""

from typing import NamedTuple

import numpy as np

from dicesim.core.presentation import RUNNING
from dicesim.report.panels import Panel

TAIL = 0.001


class Crossover(NamedTuple):
    """One series leads at `before`, and the other at `after`. Their lines meet at (x, y)."""

    before: float
    after: float
    x: float
    y: float


def crossovers(panel: Panel) -> list[Crossover]:
    """Two series cross only where each is surely ahead on its own side."""
    found = []
    values, points = panel.best_known, panel.points
    for (one, other), lead in panel.leads.items():
        gap = values[one] - values[other]
        decided = np.flatnonzero(lead)
        for turn in np.flatnonzero(np.diff(lead[decided])):
            start, end = decided[turn], decided[turn + 1]
            step = start + np.argmax(gap[start + 1 : end + 1] * gap[start] <= 0)
            share = gap[step] / (gap[step] - gap[step + 1])
            x, y = (line[step] + share * (line[step + 1] - line[step]) for line in (points, values[one]))
            found.append(Crossover(points[start].item(), points[end].item(), float(x), float(y)))
    return found


def hidden_lines(panels: list[Panel]) -> list[tuple[int, int]]:
    """Pairs of series whose exact values tie everywhere, so that the later covers the earlier."""
    is_solved = np.isfinite(np.hstack([panel.estimates[-1] for panel in panels])).all(axis=1)
    if is_solved.sum() < 2:
        return []
    solved = [pair for pair in panels[0].leads if is_solved[list(pair)].all()]
    return [pair for pair in solved if not any(panel.leads[pair].any() for panel in panels)]


def trimmed(panels: list[Panel]) -> tuple[list[Panel], str]:
    """Return the panels without the ends at which nothing happens, and a note on what those are."""
    if RUNNING in panels[0].data:
        return _without_rare_steps(panels), f"steps that under {TAIL:.1%} of games reach are trimmed"
    if panels[0].show == "probability":
        return [_without_tails(panel) for panel in panels], f"tails that hold under {TAIL:.1%} are trimmed"
    if panels[0].show != "at_least":
        return panels, ""
    # Lone lines are compared across panels, which must then span the same N.
    groups = [[panel] for panel in panels] if len(panels[0].best_known) > 1 else [panels]
    kept = [panel for group in groups for panel in _without_flat_ends(group)]
    return kept, f"ends within {TAIL:.1%} of sure or impossible are trimmed"


def _without_rare_steps(panels: list[Panel]) -> list[Panel]:
    """A measure that is itself rare is judged against its commonest step."""
    shares = np.nan_to_num(np.vstack([panel.data[RUNNING].values for panel in panels]))
    common = np.flatnonzero((shares > TAIL * shares.max(axis=1, keepdims=True)).any(axis=0))
    return [panel.at(slice(common[-1] + 1)) for panel in panels] if len(common) else panels


def _without_flat_ends(panels: list[Panel]) -> list[Panel]:
    """Keeps one point beyond the stretch where something is neither sure nor hopeless."""
    values = np.vstack([panel.best_known for panel in panels])
    unsure, possible = np.flatnonzero((values < 1 - TAIL).any(0)), np.flatnonzero((values > TAIL).any(0))
    if not len(unsure) or not len(possible):
        return panels
    return [panel.at(slice(max(0, unsure[0] - 1), possible[-1] + 2)) for panel in panels]


def _without_tails(panel: Panel) -> Panel:
    """Drops outcomes from each end while they total under `TAIL` in every series."""
    values = np.nan_to_num(panel.best_known)
    below, above = values.cumsum(1), values[:, ::-1].cumsum(1)[:, ::-1]
    kept = np.flatnonzero(((below > TAIL) & (above > TAIL)).any(0))
    return panel.at(slice(kept[0], kept[-1] + 1)) if len(kept) else panel
