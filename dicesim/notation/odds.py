"""One roll's odds at once, with no cluster or store."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from dicesim.core.cautions import few_trials_cautions, learning_note, no_spread_cautions, withheld_cautions
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Measure
from dicesim.core.measures.kinds import table_of
from dicesim.core.measures.real import SAME_WITHIN, bins_of, numbers_of
from dicesim.core.measures.record import ChoicesMark, Record
from dicesim.core.measures.table import Cells
from dicesim.core.statistics import LEARNER_COUNTS, NO_LIMITS, Limits, learned_chance_interval, wilson
from dicesim.core.text import printable
from dicesim.core.truncation import LeftOut, exact_chances
from dicesim.notation.rules import DiceRules

_DICE_TO_SIMULATE = 10**9
_FEWEST_TRIALS, _MOST_TRIALS = 10**5, 10**7
_LONGEST_NAME = 60
_EQUILIBRIUM = (
    "The choices are an equilibrium, of which there may be others. Only the main measure's mean belongs to "
    "the game. Other values hold under this equilibrium."
)
_AMONG_SOME = "These odds are among only the plays that have a value."
_ROUNDED = "The chances are of results that were rounded down to four significant digits."


class _Chances(dict[int, float]):
    def __missing__(self, outcome: int) -> float:
        return 0.0


class _Tails(dict[int, float]):
    def __missing__(self, n: int) -> float:
        return next((chance for outcome, chance in self.items() if outcome >= n), 0.0)


class _RoundedOutcome(float):
    """A listed outcome. It stands for every result that rounds down to it, as a plain number does not."""


class _Rounded(dict[int, float]):
    """Chances of results that were rounded down. It refuses a number whose chance the rounding has lost."""

    def __init__(self, chances: Mapping[Any, float], event: str, holds_at_outcomes: bool = False) -> None:
        """`event` has a place for the number, as in "{} or more"."""
        listed: dict[Any, float] = {_RoundedOutcome(outcome): chance for outcome, chance in chances.items()}
        super().__init__(listed)
        self.unguarded, self._event, self._holds_at_outcomes = chances, event, holds_at_outcomes

    def __getitem__(self, n: float) -> float:
        if isinstance(n, _RoundedOutcome) or not math.isfinite(n):
            return self.unguarded[n]
        [rounded] = numbers_of(bins_of(np.array([n], float)))
        if rounded not in self or rounded == 0:  # Nothing but 0 is rounded to 0.
            return self.unguarded[n]
        if self._holds_at_outcomes and math.isclose(n, rounded, rel_tol=SAME_WITHIN):
            return self.unguarded[rounded]
        raise InputError(
            f"The chance of {self._event.format(n)} is not known. {_ROUNDED} "
            f"Ask about {rounded:g} or more, or have the game return a whole number."
        )

    def get(self, n: Any, default: Any = None) -> Any:
        if n not in self:
            return default
        return self[n]


class _Heads(dict[int, float]):
    def __missing__(self, n: int) -> float:
        return next((chance for outcome, chance in reversed(self.items()) if outcome <= n), 0.0)


class _Listed(NamedTuple):
    """All that a solver listed, beside what it left out. A chance that lacks nine digits is NaN."""

    chances: dict[Any, float]
    left_out: tuple[LeftOut, ...]

    def exactly(self, outcome: Any) -> float:
        number = 0 if isinstance(outcome, str) else outcome
        return float(exact_chances(self.chances.get(outcome, 0.0), number, number, self.left_out))

    def at_least(self, n: float) -> float:
        return self._between(n, math.inf)

    def at_most(self, n: float) -> float:
        return self._between(-math.inf, n)

    def _between(self, low: float, high: float) -> float:
        inside = [chance for outcome, chance in self.chances.items() if low <= outcome <= high]
        listed = 1.0 if len(inside) == len(self.chances) else math.fsum(inside)
        return float(exact_chances(listed, low, high, self.left_out))


class _ExactOnly(dict[int, float]):
    """Holds the chances that are exact, so that they can be summed. Any other is looked up."""

    def __init__(
        self, chances: Mapping[Any, float], listed: _Listed, look_up: Callable[[_Listed, Any], float]
    ) -> None:
        super().__init__(chances)
        self.listed, self._look_up = listed, look_up

    def __missing__(self, outcome: Any) -> float:
        return self._look_up(self.listed, outcome)


@dataclass(frozen=True)
class Odds:
    """What `dicesim.odds` returns."""

    roll: str
    reading: str
    """The roll in plain words."""
    method: Literal["exact", "simulated"]
    """How the mean was found. The chances are simulated whenever there are `trials`."""
    expected_value: float
    std_dev: float
    probability: dict[int, float] = field(repr=False)
    """P(X = outcome), for each outcome that can happen or, if simulated, that came up. Any other gives 0.

    If some cases were left out, a chance that they could change in its first nine digits is not listed,
    and gives NaN. So it is with `at_least` and `at_most`.
    """
    at_least: dict[int, float] = field(repr=False)
    """P(X ≥ outcome), for the same outcomes. Any other number may be looked up too. Empty for labels."""
    truncated: float
    """The probability of explosions too long for the solver to follow."""
    trials: int | None = None
    expected_value_low: float | None = None
    expected_value_high: float | None = None
    """This and `expected_value_low` are the 95% interval of a simulated mean; NaN if it had no spread."""
    why_not_exact: str | None = None
    """Why a game had to be simulated, and what to change."""
    notes: tuple[str, ...] = ()
    """Sentences on what a game's choices see, and on whether other choices would give other odds."""
    learners: int | None = None
    """How many learners played the trials, if play was learned."""
    learner_counts: dict[int, list[int]] | None = field(default=None, repr=False)
    """If several did, how often each of them saw each outcome."""

    @cached_property
    def at_most(self) -> dict[int, float]:
        """P(X ≤ outcome), for any number. Summed from the bottom, so a small chance keeps its digits."""
        if not self.at_least:  # Labels have no order.
            return {}
        if isinstance(self.probability, _Rounded):
            unguarded: Any = self.probability.unguarded
            return _Rounded(replace(self, probability=unguarded).at_most, "{} or less")
        if isinstance(self.probability, _ExactOnly):
            return _exact_heads(self.probability)
        chances = np.minimum(np.cumsum(list(self.probability.values())), 1.0)
        if not self.truncated:
            chances[-1] = 1.0
        return _Heads(zip(self.probability, chances.tolist(), strict=True))

    def _repr_html_(self) -> str:
        from dicesim.core.display import html_odds_chart, html_text

        facts = [f"Simulated from {self.trials:,} trials." if self.trials else "Exact."]
        if self.trials and self.method == "exact":
            facts = [f"The mean is exact. The chances are simulated from {self.trials:,} trials."]
        if not math.isnan(self.expected_value):
            mean = f"{self.expected_value:z,.6g}"
            if has_interval(self):
                mean += f" (95% interval {self.expected_value_low:,.6g} to {self.expected_value_high:,.6g})"
            elif self.method == "simulated":
                mean += " (no interval, as every trial gave the same result)"
            facts.insert(0, f"Mean {mean}, standard deviation {self.std_dev:,.6g}.")
        lines = [f"{self.roll}: {self.reading}", " ".join(facts), *filter(None, [self.why_not_exact])]
        lines += self.notes
        return "".join(map(html_text, lines)) + html_odds_chart(self.probability, self.at_least)


class GameOdds(Odds):
    """The odds of a user's game."""


def has_interval(odds: Odds) -> bool:
    return odds.expected_value_low is not None and not math.isnan(odds.expected_value_low)


def chance_intervals(odds: Odds, variable: str, outcomes: Sequence[Any]) -> tuple[list[float], list[float]]:
    """The 95% intervals of a simulated `probability`, `at_least` or `at_most` at each of the outcomes."""
    chances = np.array([chance_if_known(getattr(odds, variable), outcome) for outcome in outcomes])
    low, high = wilson(chances, odds.trials or 0)
    if odds.learner_counts:
        seen, counts = list(odds.learner_counts), np.array(list(odds.learner_counts.values()))
        below = np.cumsum(np.vstack([np.zeros_like(counts[0]), counts]), axis=0)
        before, through = (below[np.searchsorted(seen, outcomes, side)] for side in ("left", "right"))
        hits = {"probability": through - before, "at_least": below[-1] - before, "at_most": through}[variable]
        low, high = learned_chance_interval(chances, low, high, hits, below[-1])
    return low.tolist(), high.tolist()


def chance_if_known(chances: dict[int, float], outcome: int) -> float:
    """Return NaN for a chance that rounding has lost."""
    try:
        return chances[outcome]
    except InputError:
        return math.nan


def roll_odds(roll: str, trials: int | None = None) -> tuple[Odds, list[str]]:
    """Return a roll's odds and their cautions. `trials` are played only if there is no exact answer."""
    rules = DiceRules.of(roll)
    record, measure = _solved_or_simulated(rules, trials), rules.measures()[0]
    span = Limits(rules.roll.bounds.low, rules.roll.bounds.high)
    odds, cautions = odds_from(rules.text, rules.notes()["reading"], measure, record, span=span)
    return odds, [*map(printable, rules.cautions()), *cautions]


def _solved_or_simulated(rules: DiceRules, trials: int | None) -> Record:
    if answers := rules.solve():
        return Record(answers=answers)
    # The count and the seed follow from the roll, so that asking again gives the same answer.
    if trials is None:
        trials = 10 ** int(math.log10(_DICE_TO_SIMULATE / max(1, rules.roll.bounds.dice)))
        trials = min(max(trials, _FEWEST_TRIALS), _MOST_TRIALS)
    key = hashlib.sha256(rules.identity()["roll"].encode()).hexdigest()[:32]
    return Record(trials, rules.totals(key, 0, trials))


def _without_inexact_chances(odds: Odds, listed: _Listed) -> Odds:
    outcomes = [each for each, chance in odds.probability.items() if not math.isnan(chance)]
    if odds.at_least:
        outcomes = [each for each in outcomes if not math.isnan(odds.at_least[each])]
        tails = _ExactOnly({each: odds.at_least[each] for each in outcomes}, listed, _Listed.at_least)
        odds = replace(odds, at_least=tails)
    chances = {each: odds.probability[each] for each in outcomes}
    return replace(odds, probability=_ExactOnly(chances, listed, _Listed.exactly))


def _exact_heads(probability: _ExactOnly) -> _ExactOnly:
    chances, left_out = probability.listed
    heads = exact_chances(np.cumsum(list(chances.values())), -math.inf, list(chances), left_out)
    every = dict(zip(chances, heads.tolist(), strict=True))
    return _ExactOnly({each: every[each] for each in probability}, probability.listed, _Listed.at_most)


def _choice_notes(mark: ChoicesMark) -> tuple[str, ...]:
    notes = [*mark.seen.splitlines(), *mark.notes.splitlines()]
    return (*notes, _EQUILIBRIUM) if mark.is_equilibrium else tuple(notes)


def odds_from(
    name: str,
    reading: str,
    measure: Measure,
    record: Record,
    kind: type[Odds] = Odds,
    span: Limits = NO_LIMITS,
    learners: int = 0,
) -> tuple[Odds, list[str]]:
    """Estimate the odds just as for one cell of a sweep, with a threshold at each outcome."""
    cells = Cells({}, [record], [measure], [0], (), spans=[span], learners=learners)
    if "outcome" not in (coords := table_of(cells).coords):
        raise InputError(
            f"{measure.name} has a mean for each {' and '.join(measure.dims)}, and no odds. Run it as a "
            "sweep. For the odds of each number, return a named tuple or a dataclass."
        )
    if not (outcomes := coords["outcome"].values.tolist()):
        raise InputError(f"{measure.name} was None in all {record.trials:,} trials, so it has no odds.")
    table = table_of(cells._replace(thresholds=outcomes))
    names = [name for name in table.variables if name not in table.hidden]
    found = {name: rows[0].tolist() for name, rows in table.compute([0], names).items()}
    suffix = "" if record.trials else "_exact"
    tails = found.get(f"at_least{suffix}")
    odds = kind(
        roll=name,
        reading=reading,
        method="simulated" if record.trials else "exact",
        expected_value=found.get(f"expected_value{suffix}", math.nan),
        std_dev=found.get(f"std_dev{suffix}", math.nan),
        probability=_Chances(zip(outcomes, found[f"probability{suffix}"], strict=True)),
        at_least=_Tails(zip(outcomes, tails, strict=True)) if tails else {},
        truncated=0.0 if record.trials else found["truncated"],
        why_not_exact=record.why_not_exact or None,
        notes=_choice_notes(record.choices),
    )
    if learners:
        counts = dict(zip(outcomes, found[LEARNER_COUNTS], strict=True)) if LEARNER_COUNTS in found else None
        odds = replace(odds, learners=learners, learner_counts=counts, notes=(learning_note(learners),))
    answer: Any = record.answers.get(measure.name)
    if not record.trials and answer.left_out:
        chances = answer.listed_chances()
        odds = _without_inexact_chances(
            odds, _Listed(dict(zip(outcomes, chances, strict=True)), answer.left_out)
        )
    notes = [_AMONG_SOME] if measure.optional else []
    if table.rounded([0])[0]:
        tails = _Rounded(odds.at_least, "{} or more", holds_at_outcomes=True)
        odds = replace(odds, probability=_Rounded(odds.probability, "exactly {}"), at_least=tails)
        notes.append(_ROUNDED)
    if notes:
        odds = replace(odds, reading=f"{reading.rstrip('.')}. {' '.join(notes)}")
    if record.trials and math.isfinite(exact_mean := found.get("expected_value_exact", math.nan)):
        odds = replace(odds, method="exact", expected_value=exact_mean, std_dev=found["std_dev_exact"])
        odds = replace(odds, trials=found.get("valid", record.trials))
    elif record.trials:
        interval: dict[str, Any] = {
            name: found.get(name) for name in ("expected_value_low", "expected_value_high")
        }
        odds = replace(odds, trials=found.get("valid", record.trials), **interval)
    short = printable(name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…")
    mean, spread = table.withheld([0])
    few = table.few_trials([0])
    if odds.method == "exact":
        few = few.only(np.zeros(few.number.shape, bool))
    lacks_interval = odds.expected_value_low is not None and not has_interval(odds)
    return odds, [
        *no_spread_cautions(short, np.array([lacks_interval]), lambda _: ""),
        *withheld_cautions(short, mean, spread, lambda _: ""),
        *few_trials_cautions(short, few, np.full(few.number.shape, record.trials), lambda _: ""),
    ]
