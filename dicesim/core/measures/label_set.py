"""A set of labels a trial, such as the cards that were bought. Each label has a chance of being in it."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import FORMAT_WITH_COLLECTIONS
from dicesim.core.measures.entry_table import Key, checked_key, in_order
from dicesim.core.measures.exact_sums import ExactSums
from dicesim.core.measures.keyed import Keyed, KeyedMoments, KeyedSums, KeyedTable
from dicesim.core.measures.labelled import check_label_limit
from dicesim.core.measures.returned import WrongKind
from dicesim.core.statistics import (
    NO_LIMITS,
    SOLVER_ERROR,
    YES_OR_NO,
    Limits,
    share_half_width,
    share_surprise,
    trials_for_share,
)


@dataclass(frozen=True)
class LabelSet(Keyed):
    """It is stored as a dict whose numbers are all 1."""

    kind = "set"
    annotation = "set"
    holds_payoffs = False

    def checked(self, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, set | frozenset):
            raise WrongKind
        try:
            return tuple(in_order({checked_key(label, self.name) for label in value}))
        except WrongKind:
            raise ValueError(f"{self.name} must be a set of texts or ints, and of nothing else.") from None

    def pairs(self, value: Any) -> Any:
        return [(label, 1.0) for label in value]

    def count(self, values: NDArray, start: int) -> KeyedSums:
        sets = [each for each in values.tolist() if each is not None]
        counts = Counter(chain.from_iterable(sets))
        check_label_limit(counts, self.name)
        return KeyedSums(
            len(sets), {key: ExactSums(*[Fraction(counts[key])] * 2) for key in in_order(counts)}
        )

    def exact(self, chances: Mapping[Any, float], left_out: float) -> KeyedMoments:
        holding = defaultdict[Key, set](set)
        for labels in chances:
            for label in labels:
                holding[label].add(labels)
        moments = {}
        for label in in_order(holding):
            inside = math.fsum(chances[labels] for labels in holding[label])
            # For a label that is almost always there, 1 - p would have no digits left.
            outside = 1 - inside
            if inside > 0.5:
                outside = math.fsum(chances[labels] for labels in chances.keys() - holding[label])
            chance = min(inside, 1.0) if left_out <= SOLVER_ERROR * inside else math.nan
            has_spread = left_out <= SOLVER_ERROR * outside
            moments[label] = (chance, math.sqrt(chance * outside) if has_spread else math.nan)
        return KeyedMoments(moments, bool(left_out))

    def limits(self, span: Limits = NO_LIMITS) -> Limits:
        return YES_OR_NO

    def format_version(self) -> int:
        return FORMAT_WITH_COLLECTIONS

    def has_mean_interval(self, total: KeyedSums, trials: int, span: Limits) -> bool:
        return True

    def half_width(self, total: KeyedSums, trials: int, span: Limits = NO_LIMITS) -> float:
        if not trials:
            return math.inf
        return share_half_width(np.append(total.estimates(list(total.sums))[0], 0), trials)

    def fewest_trials(self, precision: float) -> float:
        return trials_for_share(precision)

    def disagreement(
        self, total: KeyedSums, answer: KeyedMoments, trials: int, allowed_surprise: float
    ) -> str:
        keys = list(total.sums | answer.moments)
        shares, chances = total.estimates(keys)[0], answer.of(keys)[0]
        surprise = share_surprise(shares, np.where(np.isnan(chances), shares, chances), trials, 0.0)
        if not (wrong := surprise > allowed_surprise).any():
            return ""
        at = int(np.argmax(wrong))
        return f"P({keys[at]}) is {shares[at]:.6g} in {trials:,} trials, and should be {chances[at]:.6g}"

    def labelled(self, value: Any) -> list[tuple[Any, ...]]:
        return [(label, 1) for label in value or ()] or [(None, None)]

    def plain(self, value: Any) -> Any:
        return list(value)

    def told(self, value: Any) -> str:
        return f"{{{', '.join(map(repr, value))}}}"


class LabelSetTable(KeyedTable):
    @property
    def is_yes_or_no(self) -> bool:
        return True

    @property
    def _mean_name(self) -> str:
        return f"chance of each label in {self.measure.long_name}"

    @property
    def _has_absent_numbers(self) -> bool:
        return False
