"""Which figures a sweep gets, and what each compares."""

from collections.abc import Iterator
from functools import partial
from textwrap import fill

import xarray as xr

from dicesim.core.measures.base import Label
from dicesim.core.presentation import TITLES, Chart, Comparison, SweepView
from dicesim.core.statistics import best_known
from dicesim.games.monopoly_board.board import IN_JAIL
from dicesim.games.monopoly_board.colours import group_colours
from dicesim.games.monopoly_walk.inputs.counting import Counting
from dicesim.games.monopoly_walk.report.board import draw_board
from dicesim.games.monopoly_walk.report.estimates import EVEN_SHARE, Estimates, Layout, RuleSet, spoken

_MOST_BOARDS = 3
_MOST_PANELS = 6
_TITLE_WIDTH = 40
_DOWNWARDS = slice(None, None, -1)
"""A heat map's rows run upwards, and these are read as a table from the top."""
_EVEN = (EVEN_SHARE, "an even share, 2.5%")
_comparison = partial(Comparison, most_panels=_MOST_PANELS)


def charts(view: SweepView) -> Iterator[Chart | Comparison]:
    estimates = Estimates(view)
    # Panels share their labels, so each board and each way of counting has figures of its own.
    alike: dict[tuple[Layout, Counting], list[RuleSet]] = {}
    for rules in estimates.rule_sets:
        alike.setdefault((rules.layout, rules.counting), []).append(rules)
    for rule_sets in alike.values():
        yield _squares(estimates, rule_sets)
        yield from _groups(estimates, rule_sets)
    yield from _boards(estimates)
    for rule_sets in alike.values():
        yield from _money(estimates, rule_sets)


def _panels(data: xr.Dataset, rule_sets: list[RuleSet]) -> xr.Dataset:
    """Make a panel for each set of rules, with only the board's own deeds, labelled as they are read."""
    data = data.isel(rules=[rules.position for rules in rule_sets])
    if "group" in data.dims:
        data = data.sel(group=rule_sets[0].layout.deed_groups)
    labels = {dim: list(map(spoken, data[dim].values)) for dim in ("group", "level") if dim in data.dims}
    return data.rename(rules=TITLES).assign_coords(labels | {TITLES: list(map(_title, rule_sets))})


def _title(rules: RuleSet) -> str:
    lines = rules.name.split(", ") if len(rules.name) > _TITLE_WIDTH else [rules.name]
    return "\n".join(fill(line, _TITLE_WIDTH) for line in lines)


def _colours(layout: Layout) -> dict[Label, str]:
    return {spoken(group): colour for group, colour in group_colours(layout.groups).items()}


def _question(counting: Counting, kind: str) -> str:
    return (
        f"On which {kind} do most turns end"
        if counting.counts_turn_ends
        else f"Which {kind} are landed on most"
    )


def _counted(counting: Counting) -> str:
    if counting.is_share:
        return f"The {counting.quantity} that end"
    return f"The {counting.quantity}"


def _squares(estimates: Estimates, rule_sets: list[RuleSet]) -> Comparison:
    layout, counting = rule_sets[0].layout, rule_sets[0].counting
    parts_of_jail = estimates.landings.sel(square=[IN_JAIL, layout.jail])
    data = xr.concat([estimates.squares, parts_of_jail], "square", data_vars="minimal")
    names = [f"{name} ({square})" for square, name in enumerate(layout.names)]
    names += ["of Jail: In Jail", "of Jail: Just Visiting"]
    colours = [_colours(layout)[spoken(group)] for group in (*layout.groups, "jail", "jail")]
    return _comparison(
        "landings-by-square",
        f"{_question(counting, 'squares')}?",
        f"{_counted(counting)} on each square, from Go. The last two bars are the parts of Jail.",
        _panels(data, rule_sets).assign_coords(square=names),
        "square",
        counting.quantity,
        form="bars",
        is_chance=counting.is_share,
        reference=_EVEN if counting.is_share else None,
        colours=dict(zip(names, colours, strict=True)),
    )


def _groups(estimates: Estimates, rule_sets: list[RuleSet]) -> Iterator[Comparison]:
    counting = rule_sets[0].counting
    bars = partial(
        _comparison,
        across="group",
        form="bars",
        is_chance=counting.is_share,
        is_ranked=True,
        colours=_colours(rule_sets[0].layout),
    )
    yield bars(
        "landings-by-group",
        f"{_question(counting, 'groups')}?",
        f"{_counted(counting)} on any of a group's squares.",
        _panels(estimates.groups, rule_sets),
        value_label=f"{counting.quantity}, whole group",
    )
    yield bars(
        "landings-by-group-per-square",
        f"{_question(counting, 'groups')}, per square?",
        f"A group's {counting.quantity}, divided by its number of squares.",
        _panels(estimates.groups_per_square, rule_sets),
        value_label=f"{counting.quantity}, per square",
        reference=_EVEN if counting.is_share else None,
    )


def _boards(estimates: Estimates) -> Iterator[Chart]:
    shown, caption = estimates.rule_sets, ""
    if len(shown) > _MOST_BOARDS:
        busiest = best_known(estimates.squares).max("square").values
        lowest, *_, highest = sorted(shown, key=lambda rules: busiest[rules.position])
        shown = list(dict.fromkeys([shown[0], highest, lowest]))
        caption = (
            f"Only {len(shown)} of the {len(estimates.rule_sets):,} boards are shown: that of the fullest "
            "rules, and those whose busiest square has the highest and the lowest share. "
        )
    for number, rules in enumerate(shown, 1):
        counting = rules.counting
        yield Chart(
            f"board-{number}",
            f"Where {counting.step}s end" if counting.is_share else "Where the token lands",
            f"{caption}{_counted(counting)} on each square with {rules.name}.",
            partial(draw_board, estimates, rules, [one for one in shown if one.counting == counting]),
            (11.0, 11.3),
        )


def _money(estimates: Estimates, rule_sets: list[RuleSet]) -> Iterator[Comparison]:
    layout, step = rule_sets[0].layout, rule_sets[0].counting.step
    yield _comparison(
        "rent",
        "What does a group earn?",
        f"The rent from a whole group on one {step} by one opponent, in the board's money.",
        _panels(estimates.select("rent"), rule_sets),
        "level",
        f"rent per opponent's {step}",
        series="group",
        form="lines",
        colours=_colours(layout),
    )
    table = partial(
        _comparison,
        across="level",
        value_label=f"opponents' {step}s to repay",
        form="heat map",
        is_logarithmic=True,
    )
    yield table(
        "payback",
        "How soon does a group repay its deeds and buildings?",
        f"The opponents' {step}s until the rent equals all that was spent.",
        _panels(estimates.select("payback"), rule_sets).isel(group=_DOWNWARDS),
        series="group",
    )
    deeds = [at for owner in layout.deed_groups for at, group in enumerate(layout.groups) if group == owner]
    steps = _panels(estimates.select("square_payback").sel(square=deeds), rule_sets)
    yield table(
        "payback-by-square",
        "How soon does each step on a square repay its own cost?",
        f"The opponents' {step}s until one step's extra rent equals its cost.",
        steps.assign_coords(square=[f"{layout.names[at]} ({at})" for at in deeds]).isel(square=_DOWNWARDS),
        series="square",
    )
