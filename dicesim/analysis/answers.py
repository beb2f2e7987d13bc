"""The answer to a question, in one finding. It never gives a value to an option that has none."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice, product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dicesim.analysis.question import Question, labels_text, quantity_of, scope_text
from dicesim.analysis.races import race_account
from dicesim.analysis.results import Results
from dicesim.analysis.verdicts import Contest
from dicesim.core.measures.base import Label
from dicesim.core.samples import is_sample, label_with_settings
from dicesim.core.statistics import JOINED, best_known, estimate_names
from dicesim.core.text import SMALL_CHANCE, capitalised, chance_text, counted, listed, number_text, one_line
from dicesim.core.wording import Place, contests, option_names, setting

if TYPE_CHECKING:
    import xarray as xr

_MOST_PLACES, _MOST_NAMED, _MOST_LONG_NAMES, _MOST_SPANS = 3, 4, 2, 4
_MOST_RACES, _MOST_FOR_AN_EXAMPLE = 2, 2
_DIGITS, _MOST_DIGITS = 4, 9


def answer_to(results: Results, question: Question) -> str:
    """Return nothing while no option has a value, or if nothing is compared and there are many numbers."""
    if question.is_race:
        return _race_verdict(results, question)
    if question.fault:
        return one_line(
            f"The question has no answer, as no trial had the result that it names: {question.fault}"
        )
    if not question.among:
        return one_line(_only_value(results, question))
    standings = Standings.of(results, question)
    return one_line(standings.sentence()) if standings else ""


def _race_verdict(results: Results, question: Question) -> str:
    account = race_account(results)
    standings = Standings.of(results, question) if len(account.verdicts) > _MOST_RACES else None
    if not standings:
        return " ".join(account.verdicts[:_MOST_RACES])
    return " ".join([one_line(standings.sentence(with_example=False)), *account.overall])


def value_text(value: float, is_chance: bool, digits: int) -> str:
    if not is_chance:
        return number_text(value, digits)
    return chance_text(value) if 0 < value < SMALL_CHANCE else f"{number_text(100 * value, digits)}%"


def _only_value(results: Results, question: Question) -> str:
    data = results.select(question.measure, question.show, where=question.where)
    if data[question.show].size != 1 or best_known(data, question.show).isnull().all():
        return ""
    value, low, high, exact = (data[name].item() for name in estimate_names(question.show))
    is_chance = question.show == "probability" or results.table(question.measure).is_yes_or_no
    opening = f"The {quantity_of(results, question)} is"
    if not np.isnan(exact):
        return f"{opening} {value_text(exact, is_chance, 9)} (exact)."
    if np.isnan(low + high):
        shown = value_text(value, is_chance, 6)
        return f"{opening} about {shown} (no interval, as the trials have shown no spread)."
    value, low, high = (value_text(each, is_chance, _digits_for(low, high)) for each in (value, low, high))
    return f"{opening} about {value} (95% interval {low} to {high})."


def _digits_for(low: float, high: float) -> int:
    """Return enough significant digits to give two of the interval's width."""
    if not 0 < high - low < np.inf:
        return _DIGITS
    return int(np.clip(np.ceil(np.log10(max(-low, high) / (high - low))) + 2, 3, _MOST_DIGITS))


class Standings(NamedTuple):
    """A question's contests: one for each setting of the dimensions that it leaves open."""

    question: Question
    contest: Contest
    ranking: "xr.Dataset"
    places: list[list[Place]]
    """Each contest's first places, without the options that have no value."""

    @classmethod
    def of(cls, results: Results, question: Question) -> "Standings | None":
        """Return None while no option has a value."""
        table = results.table(question.measure)
        table.offer(question.show)
        if not table.numbers_in(question.show):
            return None
        where = {dim: list(labels) for dim, labels in question.where.items()}
        contest = Contest.read(results, JOINED.join(question.among), question.measure, question.show, where)
        ranking = contest.rank(lowest=question.lowest, closest_to=question.closest_to, places=_MOST_PLACES)
        places = list(map(_with_values, contests(ranking)))
        return cls(question, contest, ranking, places) if any(places) else None

    @property
    def names(self) -> list[str]:
        if len(self.question.among) == 1:
            return option_names(self.ranking, self.contest.among)
        return [f"({label})" for label in self.ranking[self.contest.among].values.tolist()]

    @property
    def open_dims(self) -> list[str]:
        return [str(dim) for dim, size in self.ranking.is_exact.sizes.items() if size > 1]

    @property
    def singles_out_any(self) -> bool:
        """Whether some option is surely behind in some contest."""
        has_value = self.ranking["value"].notnull()
        return bool((has_value & (self.ranking["standing"] != 1)).any())

    @property
    def telling_contest(self) -> int:
        """Return the first contest in which the options lie furthest apart.

        A list of names tends to start with the plain case, which is preferred if the options differ there.
        """
        values = self.ranking["value"].values.reshape(len(self.places), -1)
        with np.errstate(invalid="ignore"):
            gaps = np.nan_to_num(np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1), nan=-1)
        is_plain = np.ones(len(gaps), bool)
        for dim, positions in self.point_of(np.arange(len(gaps))).items():
            if self.ranking[dim].dtype.kind not in "iuf":
                is_plain &= positions == 0
        if gaps[is_plain].max() > 0:
            gaps = np.where(is_plain, gaps, -1)
        return int(np.isclose(gaps, gaps.max(), atol=0).argmax())

    def point_of(self, contest: Any) -> dict[str, Any]:
        """Return a contest's position along each open dimension."""
        dims = self.open_dims
        positions = np.unravel_index(contest, [self.ranking.sizes[dim] for dim in dims]) if dims else ()
        return dict(zip(dims, positions, strict=True))

    def place_text(self, contest: int) -> str:
        point, coords = self.point_of(contest), self.ranking.coords
        return listed([setting(dim, label_with_settings(coords, dim, at)) for dim, at in point.items()])

    def sentence(self, with_example: bool = True) -> str:
        question, results = self.question, self.contest.results
        quantity = quantity_of(results, question)
        prize = f"the {'lowest' if question.lowest else 'highest'} {quantity}"
        if question.closest_to is not None:
            prize = f"the {quantity} closest to {value_text(question.closest_to, self.contest.is_chance, 12)}"
        if not self.singles_out_any:
            text = self._all_level(quantity)
        elif self.open_dims and sum(map(bool, self.places)) == 1:
            at = self.telling_contest
            text = f"{prize} with {self.place_text(at)} belongs to {self._order(at)}"
        elif self.open_dims:
            text = f"{prize} belongs to {self._leaders_by_setting()}"
            if with_example and len(self.open_dims) <= _MOST_FOR_AN_EXAMPLE and not self._has_long_names:
                at = self.telling_contest
                text += f". With {self.place_text(at)}, the order is {self._order(at)}"
        elif self.contest.among == "outcome" and question.show == "probability":
            text = f"the likeliest {results.table(question.measure).measure.long_name} is {self._order(0)}"
        else:
            text = f"{prize} belongs to {self._order(0)}"
        text = scope_text(results, question) + text
        return f"{capitalised(text)}.{self._unknown_text()}"

    def _unknown_text(self) -> str:
        is_unknown = self.ranking["value"].isnull() & self.ranking["is_present"]
        if not (count := int(is_unknown.sum())):
            return ""
        return f" That leaves out {counted(count, 'estimate')} for which no trial has run."

    def _all_level(self, quantity: str) -> str:
        firsts = [places[0] for places in self.places if places]
        options = listed(list(self.question.among))
        if len(firsts) == 1 == len(firsts[0].positions):
            return f"the {quantity} is {self._values(firsts[0])} for {self.names[firsts[0].positions[0]]}"
        if all(len(first.positions) == 1 for first in firsts):
            return f"too few cells have results to compare the {quantity} along {options}"
        ties = {first.tie for first in firsts}
        tie = next(tie for tie in ("too close to call", "no difference seen", "tied") if tie in ties)
        values = f", at {self._values(firsts[0])}" if len(firsts) == 1 else ""
        return f"no choice of {options} stands out by {quantity}{values} ({tie})"

    def _values(self, place: Place, digits: int = _DIGITS) -> str:
        return place.value_text(lambda value: value_text(value, self.contest.is_chance, digits))

    def _who(self, place: Place, names: Sequence[str]) -> str:
        """A list that is cut short still starts with the leader."""
        conjunction = "or" if place.is_uncertain else "and"
        return listed([names[at] for at in place.best_first], conjunction, self._most_named)

    @property
    def _most_named(self) -> int:
        return _MOST_LONG_NAMES if self._has_long_names else _MOST_NAMED

    @property
    def _has_long_names(self) -> bool:
        return len(self.question.among) > 1 or is_sample(self.ranking.coords, self.contest.among)

    def _order(self, contest: int) -> str:
        """Tell the first places, as far as their order is sure, and the last."""
        names, places, last = self.names, self.places[contest], None
        sure = next((at + 1 for at, place in enumerate(places) if place.is_uncertain), len(places))
        places = places[: 1 if self._has_long_names else sure]
        if self.question.closest_to is None and not self._has_long_names:
            backwards = contests(self.contest.rank(lowest=not self.question.lowest))
            last = next(iter(_with_values(next(islice(backwards, contest, None)))), None)
        digits = _digits_to_tell_apart([place.values[0] for place in places])

        def told(place: Place) -> str:
            if place.is_uncertain and len(place.positions) > self._most_named:
                leader = place.best_first[0]
                value = value_text(
                    place.values[place.positions.index(leader)], self.contest.is_chance, digits
                )
                return (
                    f"{names[leader]} at {value}, or one of {len(place.positions) - 1:,} others ({place.tie})"
                )
            text = f"{self._who(place, names)} at {self._values(place, digits)}"
            if place.tie == "tied" and self.question.closest_to is not None:
                return f"{text} (equally close)"
            return f"{text} ({place.tie})" if place.tie else text

        text = ", then ".join(map(told, places))
        if last and set(last.positions).isdisjoint(at for place in places for at in place.positions):
            text += f"; last is {told(last)}"
        return f"{text}, by {'exact values' if places[0].is_exact else 'the trials'}"

    def _leaders_by_setting(self) -> str:
        names, dims = self.names, self.open_dims
        leaders = [places[0] if places else None for places in self.places]
        along = [self.ranking[dim].values.tolist() for dim in dims]
        spans: dict[str, list[Label]] = defaultdict(list)
        for first, point in zip(leaders, product(*along), strict=True):
            if first:
                who = self._who(first, names)
                spans[f"{who} ({first.tie})" if first.tie else who].append(point[0])
        settings = f"settings of {listed(dims)}" if len(dims) <= _MOST_NAMED else "settings of the other axes"
        if is_sample(self.ranking.coords, dims[0]):
            settings = "cells" if len(dims) == 1 else f"cells and {settings}"
        known = sum(map(len, spans.values()))
        if len(spans) == 1:
            return f"{next(iter(spans))} in {_all(known)} {settings}"
        if len(dims) == 1 and len(spans) <= _MOST_SPANS and not is_sample(self.ranking.coords, dims[0]):
            return "; to ".join(f"{who} for {labels_text(dims[0], its)}" for who, its in spans.items())
        times = Counter(names[first.positions[0]] for first in leaders if first and not first.tie)
        counts = times.most_common()
        if len(counts) > _MOST_NAMED:
            rest = counts[_MOST_NAMED - 1 :]
            counts[_MOST_NAMED - 1 :] = [(f"{len(rest):,} others", sum(count for _, count in rest))]
        if known > times.total():
            counts.append(("no single option", known - times.total()))
        return f"{listed([f'{name} in {count:,}' for name, count in counts])} of the {known:,} {settings}"


def _digits_to_tell_apart(values: list[float]) -> int:
    enough = (
        n for n in range(_DIGITS, _MOST_DIGITS) if len({f"{v:.{n}g}" for v in values}) == len(set(values))
    )
    return next(enough, _MOST_DIGITS)


def _with_values(places: list[Place]) -> list[Place]:
    """A ranking cannot rule out what has not run, but there is nothing to say of its value."""
    kept = []
    for place in places:
        if (is_known := ~np.isnan(place.values)).any():
            positions = np.array(place.positions)[is_known].tolist()
            kept.append(place._replace(positions=positions, values=place.values[is_known]))
    return kept


def _all(count: int) -> str:
    return "both" if count == 2 else f"all {count:,}"
