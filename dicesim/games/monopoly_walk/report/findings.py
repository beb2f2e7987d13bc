"""Which squares are landed on most, in sentences computed from every cell."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import xarray as xr

from dicesim.core.presentation import Aside, SweepView
from dicesim.core.statistics import best_known, rank
from dicesim.core.text import listed
from dicesim.core.wording import Place, contests
from dicesim.games.monopoly_board.board import IN_JAIL, SQUARES
from dicesim.games.monopoly_walk.report.estimates import Estimates, RuleSet, most, number_form, spoken

_MOST_TOLD_SINGLY = 6
_MOST_NAMED = 4
_LEVELS = {"single": "owned singly", "set": "as a bare set", "hotel": "with hotels"}


class _Verdicts:
    """This puts into words one ranking under every set of rules."""

    def __init__(self, ranking: xr.Dataset, names: Callable[[RuleSet], Sequence[str]], form: str) -> None:
        self._contests = list(contests(ranking))
        self._names = names
        self._form = form

    def places(self, rules: RuleSet) -> list[Place]:
        return self._contests[rules.position]

    def leaders(self, rules: RuleSet, count: int = 1) -> str:
        names = self._names(rules)
        return ", then ".join(
            f"{listed([names[at] for at in place.best_first], most=_MOST_NAMED)} ({self._values(place)})"
            for place in self.places(rules)
            if place.standing <= count
        )

    def everywhere(self, rule_sets: list[RuleSet], subject: str) -> str:
        """Say how often each option comes first, with an example of the rules behind each rarer result."""
        giving: dict[str, list[RuleSet]] = {}
        for rules in rule_sets:
            first = self.places(rules)[0]
            result = f"“{first.tie}”" if first.tie else self._names(rules)[first.positions[0]]
            giving.setdefault(result, []).append(rules)
        (usual, commonest), *rarer = sorted(giving.items(), key=lambda pair: -len(pair[1]))
        if not rarer:
            return f"Under all {len(rule_sets):,} sets of rules, {subject} is {usual}."
        results = [f"{usual} under {len(commonest):,}"]
        for result, same in rarer:
            example = f"such as {same[0].name}" if len(same) > 1 else same[0].name
            results.append(f"{result} under {len(same):,} ({example})")
        return f"Of the {len(rule_sets):,} sets of rules, {subject} is {listed(results, most=len(results))}."

    def _values(self, place: Place) -> str:
        return place.value_text(self._form.format) + (f", {place.tie}" if place.tie else "")


def findings(view: SweepView) -> Iterator[str]:
    estimates = Estimates(view)
    for rule_sets in estimates.by_counting():
        yield from _findings(estimates, rule_sets)


def _findings(estimates: Estimates, rule_sets: list[RuleSet]) -> Iterator[str]:
    """Give the whole answer for the fullest rules, and then how it changes under all the others."""
    fullest, *others = rule_sets
    counting, form = fullest.counting, number_form(fullest.counting)
    is_jailing = (best_known(estimates.landings).sel(square=IN_JAIL) > 0).values
    squares = _Verdicts(
        rank(estimates.squares, "square", places=3),
        lambda rules: _square_names(rules, " with Just Visiting" if is_jailing[rules.position] else ""),
        form,
    )
    apart = _Verdicts(
        rank(estimates.landings, "square"), lambda rules: _square_names(rules, " when Just Visiting"), form
    )
    colours, payback = _colours(estimates, estimates.groups, form, places=3), _payback(estimates)

    yield _squares(squares, fullest, 3)
    if is_jailing[fullest.position]:
        yield Aside(
            "With In Jail and Just Visiting counted apart, as `dicesim best` counts them, "
            f"the first square is {apart.leaders(fullest)}."
        )
    first, *later = squares.places(fullest)
    is_even = first.is_exact and not later
    if not is_even and len(fullest.layout.colour_groups) > 1:
        yield f"The {most(counting, 'colours')} are {colours.leaders(fullest, 3)}."
        whole, each = (
            _colours(estimates, groups, form, lowest=True).leaders(fullest)
            for groups in (estimates.groups, estimates.groups_per_square)
        )
        yield Aside(f"The last colour as a group is {whole}, and the last per square is {each}.")
    yield (
        f"Counted in opponents' {counting.step}s, the quickest to repay its deeds and buildings is "
        f"{payback.leaders(fullest)}."
    )
    if len(rule_sets) <= _MOST_TOLD_SINGLY:
        yield from (Aside(_squares(squares, rules, 2)) for rules in others)
    if others:
        yield squares.everywhere(rule_sets, f"the {most(counting, 'square')}")
        if any(is_jailing[rules.position] for rules in rule_sets):
            yield Aside(apart.everywhere(rule_sets, "the first square with Jail's two parts counted apart"))
        yield colours.everywhere(rule_sets, f"the {most(counting, 'colour')}")
        yield payback.everywhere(rule_sets, "the quickest to repay")


def _square_names(rules: RuleSet, jail_suffix: str) -> list[str]:
    # Three squares are called Chance.
    uses = Counter(rules.layout.names)
    names = [
        f"{name} on square {at}" if uses[name] > 1 else name for at, name in enumerate(rules.layout.names)
    ]
    names[rules.layout.jail] += jail_suffix
    return [*names, "In Jail"]


def _squares(squares: _Verdicts, rules: RuleSet, count: int) -> str:
    first = squares.places(rules)[0]
    opening = f"With {rules.name} ({'exact' if first.is_exact else 'simulated'})"
    steps, even = f"{rules.counting.step}s", first.values[0]
    if rules.counting.is_share:
        lead, each = f"{steps} end most often on", f"takes {even:.1%} of {steps}"
    else:
        lead, each = "the most landings per turn are on", f"has {even:.4f} landings per turn"
    if len(first.positions) < SQUARES:
        return f"{opening}, {lead} {squares.leaders(rules, count)}."
    return f"{opening}, no square stands out: {f'each {each}' if first.is_exact else first.tie}."


def _colours(
    estimates: Estimates, groups: xr.Dataset, form: str, *, lowest: bool = False, places: int = 1
) -> _Verdicts:
    names = list(map(spoken, groups.group.values))
    ranking = rank(estimates.colours_only(groups), "group", lowest=lowest, places=places)
    return _Verdicts(ranking, lambda _: names, form)


def _payback(estimates: Estimates) -> _Verdicts:
    rolls = estimates.select("payback")
    levels = [_LEVELS.get(level, f"with {spoken(level)}") for level in rolls.level.values]
    names = [f"{spoken(group)} {level}" for group, level in product(rolls.group.values, levels)]
    return _Verdicts(rank(rolls, ["group", "level"], lowest=True), lambda _: names, "{:,.1f}")
