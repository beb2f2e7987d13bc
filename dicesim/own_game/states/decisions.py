"""Turns a solved game's deciding states into a policy, whose variables have the user's names."""

import hashlib
import json
import marshal
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np

from dicesim.core.policy import Column, Decisions, Policy, without_noise
from dicesim.own_game.dice.item_text import item_text
from dicesim.own_game.guard import marker
from dicesim.own_game.states.attempt import DRAWS, Plan, Unsolvable
from dicesim.own_game.states.best_play import BestPlay
from dicesim.own_game.states.code.blocks import CALLER
from dicesim.own_game.states.code.steps import Cut, Shape
from dicesim.own_game.states.code.syntax import OURS
from dicesim.own_game.states.exploring import Explorer
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.plain_names import TO_COME, PlainNames, to_come
from dicesim.own_game.states.players import Players
from dicesim.own_game.states.reasons import line_of
from dicesim.own_game.states.values.constants import UNSET, attributes
from dicesim.own_game.states.values.hooks import Box
from dicesim.own_game.states.values.stand_ins import Reader
from dicesim.own_game.states.values.states import TAGS, State
from dicesim.own_game.states.values.summed import SummedList
from dicesim.own_game.states.values.unordered import Unordered, UnorderedList
from dicesim.own_game.states.values.unread import Place, Unread
from dicesim.solving.graph import edges_of

_MOST_PARTS, _DEEPEST_PART = 16, 4
_LONGEST_TEXT = 1_000
_OUR_WORDS = re.compile(f"^line reached in | so far|{TO_COME}")
"""A column with these words is the solver's own, and is left out if it never varies."""
_SIDES = "highest", "lowest"
_BLANK_HASH = hashlib.blake2b(digest_size=8)


def key_of(state: State) -> bytes:
    """Version 2 of `marshal` writes equal integers and tuples alike, in every version of Python."""
    hashed = _BLANK_HASH.copy()  # A copy is quicker to make than a new one.
    hashed.update(marshal.dumps(state, 2))
    return hashed.digest()


def plan_from(text: str) -> tuple[Plan, dict[int, Shape]]:
    stored = json.loads(text)
    plan = Plan(frozenset(map(tuple, stored["sites"])), frozenset(stored["kept"]), decides=True)
    return plan, {number: Shape(*shape) for number, *shape in stored["shapes"]}


def policy_of(
    explorer: Explorer, best: BestPlay, players: Players | None = None, notes: Sequence[str] = ()
) -> Policy:
    machine, by_cut = explorer.machine, defaultdict[int, array](lambda: array("q"))
    for node in explorer.deciding:
        by_cut[explorer.states[node][0]].append(node)
    places, shapes = [], {}
    has_sides = not players and best.signs.min() < 0 < best.signs.max()
    for cut in sorted(map(machine.functions.cuts.__getitem__, by_cut), key=lambda c: (c.line, c.number)):
        nodes = np.array(by_cut[cut.number])
        states = [explorer.states[node] for node in by_cut[cut.number]]
        variables = _Variables(machine, cut, states)
        if (shape := variables.shape()) is not None:
            shapes[cut.number] = shape
        columns = variables.columns()
        if players:
            columns = [*player_column(players, [players.minds[each] for each in best.signs[nodes]]), *columns]
        elif has_sides:
            columns = [_turn_column("side", _SIDES, (best.signs[nodes] < 0).astype(int)), *columns]
        places.append(_decisions(machine, cut, states, with_distinct_names(columns), nodes, best))
    stored = {
        "sites": sorted(machine.plan.sites),
        "kept": sorted(machine.plan.kept),
        "shapes": [(number, *shape) for number, shape in sorted(shapes.items())],
    }
    return checked_policy(Policy(json.dumps(stored), places, list(notes)))


def checked_policy(policy: Policy) -> Policy:
    if not np.diff(policy.choices.keys).all():
        raise Unsolvable("By a rare mishap, two of its positions have one hash. Rename any variable.")
    return policy


def _decisions(
    machine: Machine, cut: Cut, states: list[State], columns: list[Column], nodes: np.ndarray, best: BestPlay
) -> Decisions:
    graph, choices = best.graph, best.choices
    edges, rows = edges_of(graph, nodes)
    values = np.full((len(nodes), graph.count[nodes].max()), np.nan)
    worths = choices.values[graph.targets[edges]]
    if worths.ndim > 1:
        worths = worths[np.arange(len(edges)), best.signs[nodes][rows]]
    values[rows, edges - graph.first[nodes][rows]] = without_noise(worths, best.rewards)
    values[rows[~best.is_settled[graph.targets[edges]]]] = np.nan
    picks = (choices.edges[nodes] - graph.first[nodes]).astype(np.min_scalar_type(values.shape[1]))
    keys = np.fromiter(map(key_of, states), "V8", len(states)).view("<u8")
    line = line_of(cut, machine.game.source).partition(":\n")[0]
    return in_order(Decisions(line, columns, _options(machine, cut, states), picks, values, keys))


def in_order(decisions: Decisions) -> Decisions:
    order = np.lexsort([decisions.keys, *(column.positions for column in reversed(decisions.variables))])
    *variables, options = (
        column._replace(positions=column.positions[order])
        for column in [*decisions.variables, decisions.options]
    )
    arrays = (None if array is None else array[order] for array in decisions[3:])
    return Decisions(decisions.line, variables, options, *arrays)  # type: ignore[arg-type]


def player_column(players: Players, minds: list[Any]) -> list[Column]:
    """Says whose turn it is, unless there is only one side."""
    if not players.are_named and len(players.minds) < 2:
        return []
    name, labels = ("player", players.minds) if players.are_named else ("side", _SIDES)
    return [_turn_column(name, labels, np.array([players.minds.index(mind) for mind in minds]))]


def _turn_column(name: str, labels: Sequence[Any], positions: np.ndarray) -> Column:
    present, positions = np.unique(positions, return_inverse=True)
    return column_of(name, [labels[at] for at in present], positions)._replace(is_player=True)


def with_distinct_names(columns: list[Column]) -> list[Column]:
    """The game's own names come first, and a later namesake gains a `_`."""
    times, names = Counter[str](), {}
    for at, column in sorted(enumerate(columns), key=lambda pair: pair[1].is_ours):
        names[at] = column.name + "_" * times[column.name]
        times[column.name] += 1
    return [column._replace(name=names[at]) for at, column in enumerate(columns)]


def _options(machine: Machine, cut: Cut, states: list[State]) -> Column:
    is_fixed = cut.has_fixed_options
    lists: dict[tuple, int] = {}
    positions = []
    for state in states[:1] if is_fixed else states:
        marker.note_solver_alive()
        machine.attempt.begin_step()
        options = machine.decision_at(cut, machine.states.thaw(state[1:]))[0].options
        positions.append(lists.setdefault(tuple(map(label_of, options)), len(lists)))
    return Column(
        "options",
        list(map(list, lists)),
        np.resize(positions, len(states)).astype(np.min_scalar_type(len(lists))),
    )


def label_of(value: Any) -> Any:
    if type(value) in (str, bool) or (type(value) in (int, float) and abs(value) < 2**63):
        return value
    if type(value) is SummedList:
        return f"a list whose sum is {value.total_so_far}"
    if type(value) is Reader:
        value = to_come(value)
    if issubclass(type(value), Unordered):
        value = sorted(value.held, key=_sort_key) if type(value) is UnorderedList else value.held
    return None if value is UNSET else item_text(value, _LONGEST_TEXT)


def _sort_key(label: Any) -> tuple[int, Any]:
    return (
        (0, label)
        if isinstance(label, int | float)
        else (1, item_text(label, _LONGEST_TEXT) if type(label) is not str else label)
    )


class _Parts(dict[str, Any]):
    """A value that is always shown as several columns. Each key is a column's ending."""

    absent: Any = UNSET


class _Counts(_Parts):
    absent = 0


class _Variables:
    """The variables of one cut. Each distinct value is thawed and named once."""

    def __init__(self, machine: Machine, cut: Cut, states: list[State]) -> None:
        self._machine, self._cut = machine, cut
        self._names: dict[int, PlainNames] = {}
        self._frozen: list[list[Any]] = []
        self._positions: list[np.ndarray] = []
        for place in range(1, len(cut.names) + 1):
            distinct = defaultdict[Any, int](count().__next__)
            numbers = map(distinct.__getitem__, map(itemgetter(place), states))
            self._positions.append(np.fromiter(numbers, np.int64, len(states)))
            self._frozen.append(list(distinct))
        self._is_nested = [
            any(type(v) is tuple and v and v[0] in TAGS for v in each) for each in self._frozen
        ]
        # These may refer to each other, so they are thawed together.
        self._whole = [machine.states.thaw(state[1:]) for state in states] if any(self._is_nested) else []

    def shape(self) -> Shape | None:
        shape, value_of = [], self._machine.constants.values.get
        for frozen in self._frozen:
            shape.append(type(frozen[0]) is tuple)
            if any(self._is_nested) or len(set(map(type, frozen))) > 1:
                return None
            codes = {code for each in frozen for code in each} if shape[-1] else frozen
            values = [value_of(code, code) for code in codes]
            if not all(map(_is_plain, values)) or len(set(values)) < len(values):
                return None
        sizes = [0 if is_list else len(frozen) for frozen, is_list in zip(self._frozen, shape, strict=True)]
        return Shape(shape, max(range(len(sizes)), key=sizes.__getitem__, default=-1))

    def columns(self) -> list[Column]:
        columns, ours = [], []
        holds_options = {getattr(each, "id", "") for each in self._cut.block.call.args}
        for place, name in enumerate(self._cut.names):
            if name == CALLER:
                values, positions = self._values([place])
                frames = [_Parts(self._callers(caller)) for (caller,) in values]
                columns += [
                    column
                    for column in self._columns("", frames, positions)
                    if len(column.labels) > 1 or not _OUR_WORDS.search(column.name)
                ]
            elif not name.startswith(OURS):
                values, positions = self._values([place])
                columns += self._columns(name, [value for (value,) in values], positions)
            elif name not in holds_options:
                ours.append(place)
        if ours:
            names, plain = [self._cut.names[place] for place in ours], self._plain_names(self._cut)
            values, positions = self._values(ours)
            told = [_Parts(_distinct(plain.told(dict(zip(names, each, strict=True))))) for each in values]
            columns += [column for column in self._columns("", told, positions) if len(column.labels) > 1]
        return [column for column in columns if not _goes_without_saying(column, columns)]

    def _values(self, places: list[int]) -> tuple[list[list[Any]], np.ndarray]:
        """Returns the values that these variables take together, and each state's position among them."""
        if any(self._is_nested[place] for place in places):
            return [[each[place] for place in places] for each in self._whole], np.arange(len(self._whole))
        positions = self._positions[places[0]]
        for place in places[1:]:
            joined = positions * len(self._frozen[place]) + self._positions[place]
            positions = np.unique(joined, return_inverse=True)[1]
        frozen = (
            [self._frozen[place][self._positions[place][row]] for place in places]
            for row in np.unique(positions, return_index=True)[1]
        )
        return [list(self._machine.states.thaw(each)) for each in frozen], positions

    def _columns(self, name: str, values: list[Any], positions: np.ndarray) -> list[Column]:
        return [column_of(part, labels, positions) for part, labels in self._split(name, values, 0)]

    def _plain_names(self, cut: Cut) -> PlainNames:
        if cut.number not in self._names:
            self._names[cut.number] = PlainNames(cut, self._machine.game.source)
        return self._names[cut.number]

    def _callers(self, caller: Any) -> Iterator[tuple[str, Any]]:
        depth = Counter[str]()
        while caller is not None:
            cut = self._machine.functions.cuts[caller[0]]
            function = cut.steps.function.__name__
            function += "'" * depth[function]
            depth[cut.steps.function.__name__] += 1
            values = dict(zip(cut.names, caller[1:], strict=True))
            caller = values.pop(CALLER, None)
            yield f"line reached in {function}", cut.line
            told = _distinct(self._plain_names(cut).told(values))
            yield from ((f"{function}.{name}", value) for name, value in told if value is not None)

    def _split(self, name: str, values: Sequence[Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
        marker.note_solver_alive()
        values = [getattr(value, "value", UNSET) if type(value) is Box else value for value in values]
        parts = [self._parts(value) for value in values] if depth < _DEEPEST_PART else [None]
        endings = list(dict.fromkeys(ending for each in parts for ending in each or ()))
        is_regular = all(
            each is not None and (isinstance(each, _Parts) or len(each) == len(endings)) for each in parts
        )
        if not is_regular or not endings or (len(endings) > _MOST_PARTS and name):
            yield (
                name,
                [
                    label_of(each if isinstance(each, _Counts) else value)
                    for each, value in zip(parts * (len(values) // len(parts)), values, strict=True)
                ],
            )
            return
        for ending in endings:
            inner = [each.get(ending, getattr(each, "absent", UNSET)) for each in parts]  # type: ignore[union-attr]
            yield from self._split(name + ending, inner, depth + 1)

    def _parts(self, value: Any) -> dict[str, Any] | None:
        kind = type(value)
        if kind is _Parts:
            return value
        if issubclass(kind, Unread):
            return _unread_parts(value)
        if kind is UnorderedList and value.shortcut == DRAWS:
            return _Counts(Counter(f": {label_of(item)}" for item in value.held))
        if hasattr(kind, "_fields"):
            return {f".{name}": part for name, part in zip(value._fields, value, strict=True)}
        if kind in (list, tuple):
            return {f"[{at}]": part for at, part in enumerate(value)}
        if isinstance(value, dict):
            held = getattr(value, "held", value)
            return {f"[{label_of(key)}]": part for key, part in held.items()}
        if self._machine.constants.is_own(kind) and not isinstance(value, Enum):
            return {
                f".{name}": part for name, part in attributes(value).items() if part is not self._machine.dice
            }
        return None


def _distinct(told: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    times = Counter[str]()
    for name, value in told:
        # What is still to come stays one column, however many items it has.
        is_whole = name.endswith(TO_COME) and type(value) is list
        yield name + "_" * times[name], label_of(value) if is_whole else value
        times[name] += 1


def _goes_without_saying(column: Column, columns: list[Column]) -> bool:
    """Whether it says what a loop has yet to reach, when the loop's own variable already tells that."""
    if not column.name.endswith(TO_COME):
        return False
    variable = column.name.removesuffix(TO_COME).replace("repeats of ", "")
    return any(
        len(np.unique(each.positions.astype(np.int64) * len(column.labels) + column.positions))
        == len(each.labels)
        for each in columns
        if each.name == variable
    )


def _unread_parts(deck: Unread) -> _Counts:
    """Returns what is left in it, and any cards whose places are known."""
    entries, parts = deck.settled(), _Counts()
    for pile in dict.fromkeys(entry.pile for entry in entries if type(entry) is Place):
        for item, copies in zip(pile.items, pile.counts, strict=True):
            parts[f": {label_of(item)}"] = parts.get(f": {label_of(item)}", 0) + copies
    if known := {at: entry for at, entry in enumerate(entries) if type(entry) is not Place}:
        parts[": known, by place"] = item_text(known, _LONGEST_TEXT)
    return parts


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or type(value) in (int, bool, str) or isinstance(value, Enum)


def column_of(name: str, labels: list[Any], positions: np.ndarray) -> Column:
    """Labels are told apart by type too, since True equals 1."""
    distinct = sorted({(type(label), label) for label in labels}, key=lambda pair: _sort_key(pair[1]))
    number = {pair: at for at, pair in enumerate(distinct)}
    numbers = np.array([number[type(label), label] for label in labels], np.min_scalar_type(len(distinct)))
    return Column(name, [label for _, label in distinct], numbers[positions])
