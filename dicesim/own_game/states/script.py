"""One play of the solver's copy of a game, written down as the calls that the user's own function must make.

The solver throws less than the game does: it leaves cards unread, and throws a roll only for its total. A
script fills in the rest at random, in a way that fits what was thrown.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np

from dicesim.own_game.dice.base import UNSAID, Decision, Dice
from dicesim.own_game.dice.views import view_of
from dicesim.own_game.states.values.constants import attributes
from dicesim.own_game.states.values.unread import Place

Call = tuple[str, Any, Any, float]
"""The method, what it was given, what it returned, and the chance of that if the solver claims one."""
_PLAIN = frozenset([int, str])
_BY_REPR = (bool, float, complex, bytes, type(None), range, Fraction, Decimal, np.generic)
_DEEPEST_OBJECT = 4


def signature(value: Any, depth: int = 0) -> Any:
    """Describes an item alike in both copies of a game, and without reading an order that one forgot."""
    kind = value.__class__
    if kind in _PLAIN:
        return value
    if issubclass(kind, Enum):
        return kind.__name__, value.name, signature(value.value, depth + 1)
    if issubclass(kind, _BY_REPR):
        return kind.__name__, repr(value)
    if issubclass(kind, tuple):
        return kind.__name__, *[signature(part, depth) for part in value]
    if issubclass(kind, frozenset):
        return frozenset([signature(part, depth) for part in value])
    if issubclass(kind, Dice | Iterator):
        return None
    if callable(value):
        return "callable", getattr(value, "__name__", "").removeprefix("_ds_")
    if depth >= _DEEPEST_OBJECT or issubclass(kind, list | set):
        return (kind.__name__,)
    parts = getattr(value, "held", value) if issubclass(kind, dict) else attributes(value)
    pairs = [(signature(key, depth + 1), signature(part, depth + 1)) for key, part in parts.items()]
    return kind.__name__, frozenset(pairs)


def signatures(items: Any) -> Sequence[Any]:
    if type(items) is range:
        return items
    return list(items) if _PLAIN.issuperset(map(type, items)) else list(map(signature, items))


def decision_signature(decision: Decision) -> Any:
    options, lowest, sees, player = decision
    if sees is UNSAID:
        return list(signatures(options)), lowest, player
    return view_of(options), lowest, player, view_of(sees)


class _Slot:
    """One place of a roll or a shuffled list. It ends up with a face, or with an item's earlier position."""

    __slots__ = ("group", "into", "position")

    def __init__(self, into: list[Any], position: int) -> None:
        self.into, self.position = into, position
        self.group: _Group


class _Group:
    """The unread slots of one pile. Its `kinds` are in the order of the pile's own."""

    def __init__(
        self, slots: Iterable[_Slot], kinds: list[list[int]], sides: int = 0, total: int = 0
    ) -> None:
        self.slots, self.kinds, self.sides, self.total = list(slots), kinds, sides, total
        for slot in self.slots:
            slot.group = self

    def take(self, counts: Sequence[int], taken: Sequence[int]) -> list[list[int]]:
        """Removes so many of each kind, from a pile that had these counts."""
        present = [part for count, part in zip(counts, taken, strict=True) if count]
        parts = [kind[:part] for kind, part in zip(self.kinds, present, strict=True) if part]
        self.kinds = [kind[part:] for kind, part in zip(self.kinds, present, strict=True) if kind[part:]]
        return parts

    def fill(self, random: Random) -> None:
        slots = [slot for slot in self.slots if slot.group is self and slot.into[slot.position] is None]
        if self.total:
            values = _faces_that_total(self.total, len(slots), self.sides, random)
        elif self.sides:
            values = [random.randint(1, self.sides) for _ in slots]
        else:
            values = [value for kind in self.kinds for value in kind]
        random.shuffle(values)
        for slot, value in zip(slots, values, strict=True):
            slot.into[slot.position] = value


def _faces_that_total(total: int, count: int, sides: int, random: Random) -> list[int]:
    faces = []
    for later in reversed(range(count)):
        faces.append(random.randint(max(1, total - later * sides), min(sides, total - later)))
        total -= faces[-1]
    return faces


def _runs(faces: Sequence[int]) -> list[list[int]]:
    return [[face] * faces.count(face) for face in sorted(set(faces))]


class Script:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._groups: list[_Group] = []
        self._announced: defaultdict[str, list[list[_Slot]]] = defaultdict(list)
        """By name: the slots still to be thrown of each roll, the latest last."""

    @property
    def throws(self) -> int:
        return sum(len(result) if type(result) is list else 1 for _, _, result, _ in self.calls)

    def finished(self, random: Random | None = None) -> list[Call]:
        """Fills in what the solver never threw. By default the same script is always filled alike."""
        if self._groups:
            random = random or Random(repr([result for _, _, result, _ in self.calls]))
            for group in self._groups:
                group.fill(random)
        return self.calls

    def roll(self, count: int, sides: int) -> list[_Slot]:
        """Notes a roll whose faces are not known yet."""
        slots = self._slots("roll", (count, sides), count)
        self._groups.append(_Group(slots, [], sides))
        return slots

    def shuffle(self, items: Sequence[Any], kinds: list[list[int]]) -> list[_Slot]:
        """Notes a shuffle whose order is not known yet. `kinds` has the positions of each kind of item."""
        slots = self._slots("shuffle", signatures(items), len(items))
        self._groups.append(_Group(slots, kinds))
        return slots

    def announce(self, name: str, count: int, sides: int) -> None:
        if count:
            self._announced[name].append(self.roll(count, sides))

    def announced(self, name: str, count: int) -> list[_Slot]:
        """The next slots of the latest roll with this name."""
        rolls = self._announced[name]
        slots = rolls[-1][:count]
        del rolls[-1][:count]
        if not rolls[-1]:
            rolls.pop()
        return slots

    def show_face(self, slot: _Slot, face: int) -> None:
        slot.into[slot.position] = face

    def show_faces(self, slots: Iterable[_Slot], faces: Sequence[int]) -> None:
        """The slots hold these faces, in an order that is not known yet."""
        self._groups.append(_Group(slots, _runs(faces)))

    def show_total(self, slots: Iterable[_Slot], sides: int, total: int) -> None:
        self._groups.append(_Group(slots, [], sides, total))

    def show_item(self, place: Place, kind: int) -> None:
        """Call it before the item is taken from the place's pile."""
        slot, kinds = place.slot, place.slot.group.kinds
        present = kind - place.pile.counts[:kind].count(0)
        slot.into[slot.position] = kinds[present].pop()
        if not kinds[present]:
            del kinds[present]

    def show_hand(self, places: list[Place], taken: Sequence[int]) -> None:
        """Call it before the items are taken from the places' pile."""
        kinds = places[0].slot.group.take(places[0].pile.counts, taken)
        self._groups.append(_Group([place.slot for place in places], kinds))

    def _slots(self, method: str, given: Any, count: int) -> list[_Slot]:
        result: list[Any] = [None] * count
        if count:
            self.calls.append((method, given, result, 0.0))
        return [_Slot(result, position) for position in range(count)]
