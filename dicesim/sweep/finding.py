"""The `find` and `ask` keys of a sweep: the question that its races, or only its report, should answer."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dicesim.core.errors import InputError, suggestion
from dicesim.core.measures.record import NOT_RUN
from dicesim.core.samples import refuse_setting
from dicesim.core.statistics import check_goal, quantile_share, stored_name
from dicesim.sweep.conditions import (
    JOINED,
    contest_named,
    dimension_named,
    pairs_of,
    read_where,
    selectable_labels,
    several,
)
from dicesim.sweep.resolved import Find, ResolvedSweep
from dicesim.sweep.settings import Settings, yes_or_no

_VARIABLES = ("expected_value", "at_least", "probability")


class _Reader(NamedTuple):
    settings: Settings
    name: str
    typed: dict[str, str]
    given: Mapping[str, Any]

    def placed(self, key: str) -> Any:
        return self.settings.placed(self.name, *filter(None, [self.typed.get(key)]))

    def get(self, key: str) -> Any:
        return self.given.get(self.typed.get(key, ""))

    def number(self, key: str) -> Any:
        with suppress(ValueError):
            return float(given) if isinstance(given := self.get(key), str) else given
        return given


def read_find(settings: Settings, sweep: ResolvedSweep, asker: str = "find") -> Find | None:
    if (given := settings.get(asker)) is None:
        return None
    is_race = asker == "find"
    subject = "a race" if is_race else "a question"
    keys = [key for key in Find._fields if is_race or key != "within"]
    given = given if isinstance(given, dict) else {"among": given}
    find = _Reader(settings, asker, {key.strip().lower().replace("-", "_"): key for key in given}, given)
    for key, typed in find.typed.items():
        with find.placed(key):
            if key not in keys:
                raise InputError(f"{asker} has no key {typed!r}. {suggestion(typed, keys)}")
    with find.placed("among"):
        if not is_race and settings.get("find") is not None:
            raise InputError("find already asks this sweep's question. Remove ask.")
        if is_race and sweep.precision:
            raise InputError("find and precision each decide when a cell stops. Remove one of them.")
        if not (names := several(find.get("among"))) or not sweep.axes:
            raise InputError(
                f"{asker} needs an axis whose labels compete, as in `{asker}: {{among: weapon}}`."
            )
        typed = ",".join(map(str, names))
        if sweep.sample:
            coords = sweep.table(sweep.measure_names[0], [NOT_RUN] * sweep.size).coords
            refuse_setting(coords, typed.split(","), "among")
        among = contest_named(typed, sweep.dimensions)
        if math.prod(len(sweep.dimensions[axis]) for axis in among.split(JOINED)) < 2:
            raise InputError(f"{among} has only one label, so there is nothing to find. List some more.")
    with find.placed("measure"):
        measure = sweep.measure_named(None if find.get("measure") is None else str(find.get("measure")))
    table = sweep.table(measure, [NOT_RUN] * sweep.size)
    with find.placed("show" if find.get("show") else "measure"):
        show = stored_name(str(find.get("show") or table.headline))
        if show in table.hidden:
            raise InputError(
                f"{measure} holds labels, so it has no mean. "
                "Add `show: probability` and `where: {outcome: …}`."
            )
        table.offer(show)
        if table.kept:
            raise InputError(
                f"{show} of {measure} comes from the kept trials alone, so {subject} cannot go by it. "
                "Go by its mean, or have the game return that one number as a field."
            )
        if show not in table.variables or not (show in _VARIABLES or quantile_share(show)):
            raise InputError(
                f"{subject} cannot go by {show!r}. {suggestion(show, set(_VARIABLES) & set(table.variables))}"
            )
    with find.placed("where"):
        labels = selectable_labels(table, [show])
        where = [(dimension_named(n, labels), value) for n, value in pairs_of(find.get("where"), "where")]
        chosen = read_where([f"{dim}={value}" for dim, value in where if labels[dim]], labels)
        for dim in table.variables[show].own_dims:
            count = len(chosen.get(dim, labels[dim])) or sum(name == dim for name, _ in where)
            if count != 1:
                raise InputError(
                    f"{subject} goes by one number a cell. Choose one {dim}, as in `where: {{{dim}: …}}`."
                )
        if sweep.sample and len(sweep.cells_where(chosen)) < 2:
            raise InputError("this leaves fewer than two of the sample's cells, so there is nothing to find.")
        if math.prod(len(chosen.get(axis, labels[axis])) for axis in among.split(JOINED)) < 2:
            raise InputError(f"this leaves one label of {among}, so there is nothing to find.")
    with find.placed("lowest"):
        lowest = yes_or_no(find.get("lowest"), "lowest")
    with find.placed("closest_to" if find.get("within") is None else "within"):
        check_goal(lowest, closest_to := find.number("closest_to"), within := find.number("within"))
    return Find(among, measure, show, [f"{dim}={value}" for dim, value in where], lowest, closest_to, within)
