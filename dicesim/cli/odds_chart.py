"""Odds for people: each roll in words and figures, then a bar chart of them side by side."""

import math
import shutil
import textwrap
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from dicesim.core.text import chance_text, one_in_text, one_line, percent_text, printable
from dicesim.notation.odds import GameOdds, Odds, chance_intervals, has_interval

_EVENTS = {"at_least": "{} or more", "at_most": "{} or less", "probability": "exactly {}"}
_MOST_ROWS = 40
_LONGEST_LABEL = 30
_THIN_TAIL = 5e-4
_EIGHTHS = " ▏▎▍▌▋▊▉"
_NARROWEST_PERCENT = 8
_SHORTEST_BAR, _LONGEST_BAR = 6, 40


def print_odds(answers: Sequence[Odds], asked: dict[str, int]) -> None:
    """`asked` has a total for each variable whose chance is wanted."""
    width = shutil.get_terminal_size((100, 0)).columns
    for answer in answers:
        print(_name(answer))
        for line in _summary(answer, asked):
            print(textwrap.fill(line, max(40, width), initial_indent="  ", subsequent_indent="    "))
    labels, chances = _number_rows(answers) if answers[0].at_least else _label_rows(answers)
    heading = "total" if answers[0].at_least else "result"
    label_width = max(map(len, [*labels, heading]))
    percent_width = max(_NARROWEST_PERCENT, *(len(percent_text(each)) for row in chances for each in row))
    figures_width = 2 * percent_width + 4
    abreast = max(1, (width - label_width) // (figures_width + _SHORTEST_BAR + 2))
    room = (width - label_width) // min(abreast, len(answers)) - figures_width - 2
    bar_width = min(max(room, _SHORTEST_BAR), _LONGEST_BAR)
    scale = bar_width / max(row.max() for row in chances)
    columns = [
        _column(answer, row, scale, percent_width) for answer, row in zip(answers, chances, strict=True)
    ]
    for first in range(0, len(answers), abreast):
        print()
        for label, *cells in zip(["", heading, *labels], *columns[first : first + abreast], strict=True):
            size = figures_width + bar_width
            print("  ".join([label.rjust(label_width), *(_fitted(cell, size) for cell in cells)]).rstrip())


def _name(answer: Odds) -> str:
    return printable(" ".join(answer.roll.split()))


def _fitted(text: str, size: int) -> str:
    return text.ljust(size) if len(text) <= size else text[: size - 1] + "…"


def _summary(answer: Odds, asked: dict[str, int]) -> list[str]:
    mean = f"mean {_number(answer.expected_value)}"
    if answer.trials and answer.method == "exact":
        method = f"exact, but the chances are simulated with {answer.trials:,} trials"
    elif answer.trials:
        low, high = (_number(end) for end in (answer.expected_value_low, answer.expected_value_high))
        mean += f" (95%: {low} to {high})" if has_interval(answer) else " (no interval)"
        method = f"simulated with {answer.trials:,} trials"
        if answer.learners:
            method += " of learned play"
        elif not answer.why_not_exact:
            method += ": an exact answer would take too long"
    else:
        rest = "rarer results" if isinstance(answer, GameOdds) else "longer explosions"
        method = "exact"
        if answer.truncated:
            method += f" but for a chance of {one_in_text(answer.truncated)} of {rest}"
    moments = f"{mean}, standard deviation {_number(answer.std_dev)}; " if answer.at_least else ""
    lines = [printable(answer.reading), moments + method]
    for variable, total in asked.items():
        chance = getattr(answer, variable)[total]
        if math.isnan(chance):
            lines.append(
                f"{_EVENTS[variable].format(total)}: too rare for the solver to know nine digits of it"
            )
            continue
        lines.append(f"{_EVENTS[variable].format(total)}: {chance_text(chance, 4)}")
        if answer.trials:
            low, high = (percent_text(end, 4) for [end] in chance_intervals(answer, variable, [total]))
            lines[-1] += f" (95%: {low} to {high})"
    return lines


def _number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "unknown"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:z.6g}"
    return f"{value:z.7f}".rstrip("0").rstrip(".")


def _label_rows(answers: Sequence[Odds]) -> tuple[list[str], list[np.ndarray]]:
    """Put the likeliest label first. Labels that do not fit share the last row."""
    every: list[Any] = sorted({label for answer in answers for label in answer.probability})
    every.sort(key=lambda label: -sum(answer.probability[label] for answer in answers))
    names = [_fitted(one_line(label), _LONGEST_LABEL).rstrip() for label in every]
    if len(names) > _MOST_ROWS:
        names[_MOST_ROWS - 1 :] = [f"{len(names) - _MOST_ROWS + 1:,} others"]
    rows = np.minimum(np.arange(len(every)), _MOST_ROWS - 1)
    return names, [np.bincount(rows, [answer.probability[label] for label in every]) for answer in answers]


def _number_rows(answers: Sequence[Odds]) -> tuple[list[str], list[np.ndarray]]:
    starts, labels = _ranges(answers)
    return labels, [_binned(answer, starts) for answer in answers]


def _ranges(answers: Sequence[Odds]) -> tuple[list[Any], list[str]]:
    """The least outcome of each row, and its label. Thin tails and many outcomes are gathered into ranges."""
    outcomes = sorted({outcome for answer in answers for outcome in answer.probability})
    if len(outcomes) <= _MOST_ROWS:
        return outcomes, list(map(str, outcomes))
    low = min(max(n for n, tail in answer.at_least.items() if tail >= 1 - _THIN_TAIL) for answer in answers)
    high = max(max(n for n, tail in answer.at_least.items() if tail >= _THIN_TAIL) for answer in answers)
    starts: list[Any] = [outcome for outcome in outcomes if low <= outcome <= high]
    ends = starts
    if len(starts) > _MOST_ROWS and any(isinstance(outcome, float) for outcome in starts):
        return _fractional_ranges(outcomes, low, high)
    if len(starts) > _MOST_ROWS:
        step = int(_round_step(high - low + 1))
        starts = list(range(low - low % step, high + 1, step))
        ends = [start + step - 1 for start in starts]
    labels = [str(a) if a == b else f"{a}..{b}" for a, b in zip(starts, ends, strict=True)]
    if outcomes[0] < starts[0]:
        labels[0] = f"≤ {ends[0]}"
    if outcomes[-1] > ends[-1]:
        labels[-1] = f"≥ {starts[-1]}"
    return [outcomes[0], *starts[1:]], labels


def _fractional_ranges(outcomes: list[Any], low: float, high: float) -> tuple[list[Any], list[str]]:
    step = _round_step(high - low)
    first, last = (math.floor(Decimal(str(end)) / step) for end in (low, high))
    edges = [float(at * step) for at in range(first, last + 2)]
    labels = [f"{start:g} to <{end:g}" for start, end in pairwise(edges)]
    if outcomes[0] < edges[0]:
        labels[0] = f"< {edges[1]:g}"
    if outcomes[-1] >= edges[-1]:
        labels[-1] = f"≥ {edges[-2]:g}"
    return [outcomes[0], *edges[1:-1]], labels


def _round_step(span: float) -> Decimal:
    rough = Decimal(span) / _MOST_ROWS
    power = Decimal(1).scaleb(rough.adjusted())
    return next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)


def _binned(answer: Odds, starts: list[int]) -> np.ndarray:
    rows = np.searchsorted(starts, list(answer.probability), side="right") - 1
    return np.bincount(rows, list(answer.probability.values()), len(starts))


def _column(answer: Odds, chances: np.ndarray, scale: float, width: int) -> list[str]:
    tails = np.minimum(np.cumsum(chances[::-1])[::-1], 1.0)
    tails[: np.argmax(chances > 0) + 1] = 1.0
    heading = f"{'chance':>{width}}"
    if answer.at_least:
        heading += f" {'at least':>{width + 1}}"
    lines = [_name(answer), heading]
    for chance, tail in zip(chances, tails, strict=True):
        whole, eighths = divmod(round(8 * chance * scale), 8)
        figures = f"{percent_text(chance) if chance else '':>{width}}"
        if answer.at_least:
            figures += f" {percent_text(tail) if tail else '':>{width + 1}}"
        lines.append(f"{figures}  {'█' * whole}{_EIGHTHS[eighths]}".rstrip())
    return lines
