"""What practice remembers of its payoffs: their scale, and the learning curve. Both are JSON values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dicesim.core.measures.base import Floats
from dicesim.own_game.payoffs import Aims, chooser_name

_NEWNESS = 0.1
"""The share that each batch has in a scale."""
_POINTS_ON_THE_CURVE = 40


def scaled(payoffs: Sequence[float], scale: dict[str, float]) -> Floats:
    """Returns one chooser's payoffs about zero, with a spread of about one, and brings `scale` up to date."""
    halves = [payoff / 2 for payoff in payoffs]  # No difference of these can overflow.
    scale["batches"] = scale.get("batches", 0) + 1
    newness, spread = max(_NEWNESS, 1 / scale["batches"]), scale.get("spread", 0.0)
    centre = scale.get("centre", halves[0])
    scale["centre"] = centre + newness * _mean([half - centre for half in halves])
    gaps = np.array(halves) - scale["centre"]
    if largest := max(spread, float(np.abs(gaps).max())):
        old, new = spread / largest, _mean(np.square(gaps / largest).tolist())
        spread = scale["spread"] = largest * math.sqrt((1 - newness) * old * old + newness * new)
    return gaps / spread if spread else gaps


def add_to_curve(
    notes: dict[str, Any], by_seat: Sequence[Sequence[float]], aims: Aims, games: int, progress: float
) -> None:
    """A point is the mean over a share of the practice, so the curve never grows past a fixed length."""
    curve, point = notes["curve"], int(progress * _POINTS_ON_THE_CURVE)
    if not curve or point > notes["point"]:
        notes["point"], notes["means"] = point, []
        curve.append({})
    means = notes["means"]
    means += [[0, 0.0] for _ in by_seat[len(means) :]]
    for seat, payoffs in enumerate(by_seat):
        count, mean = means[seat]
        share = len(payoffs) / (count + len(payoffs))
        means[seat] = [count + len(payoffs), mean * (1 - share) + _mean(payoffs) * share]
    by_name = {chooser_name(mind, aims): mean for mind, (_, mean) in zip(aims, means, strict=True)}
    has_sides = any(type(mind) is bool for mind in aims)
    curve[-1] = {"games": games, "payoffs": by_name, "mean": means[0][1] if has_sides else None}


def _mean(numbers: Sequence[float]) -> float:
    """`fsum` rounds only once, so no order of adding can change it."""
    return math.fsum([number / len(numbers) for number in numbers])
