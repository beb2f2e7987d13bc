"""What a game's rewritten code calls."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from dicesim.own_game.dice.base import checked_count, checked_sides
from dicesim.own_game.states.attempt import (
    DICTS,
    EVERYTHING,
    SETS,
    SUMS,
    Attempt,
    Restart,
    Signal,
    Unsolvable,
)
from dicesim.own_game.states.values.constants import UNSET
from dicesim.own_game.states.values.stand_ins import is_stand_in
from dicesim.own_game.states.values.states import OwnObject
from dicesim.own_game.states.values.summed import SummedList
from dicesim.own_game.states.values.unordered import (
    Unordered,
    UnorderedDict,
    UnorderedList,
    UnorderedSet,
    UnorderedView,
    have_no_ties,
)
from dicesim.own_game.states.values.unread import Unread, UnreadDeque, UnreadList

CHANGES_A_GLOBAL = (
    "It changes something at the top level of its file, which the solver cannot take back. "
    "Make that value inside the game's function."
)
_STAND_INS = {UnorderedDict, UnorderedList, UnorderedSet, UnorderedView, UnreadDeque, UnreadList, SummedList}
_SMALL = frozenset(range(8))
"""A new set of these never has two in one slot, so its order does not depend on how it was filled."""


class Box(OwnObject):
    """Holds a variable that a function shares with those inside it."""

    def __init__(self, value: Any = UNSET) -> None:
        if value is not UNSET:
            self.value = value


class DictReader(OwnObject):
    """Python's own iterators over a dict's values cannot be copied, and still see later changes."""

    def __init__(self, mapping: Any, view: str) -> None:
        self.mapping, self.keys, self.view = mapping, iter(tuple(mapping)), view

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        key = next(self.keys)
        return (key, self.mapping[key]) if self.view == "items" else self.mapping[key]


class Hooks(OwnObject):
    """Each public method is in the rewritten code's builtins, with `_ds_` before its name."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    def read_dict(self, mapping: Any, view: str) -> Any:
        return DictReader(mapping, view) if isinstance(mapping, dict) else getattr(mapping, view)()

    def own(self, value: Any) -> Any:
        """Refuses a value that outlives one trial, since the game is about to change it."""
        if id(value) in self._attempt.shared:
            raise Unsolvable(CHANGES_A_GLOBAL)
        return value

    def operand(self, value: Any, in_place: str) -> None:
        """`+=` and its like change a value only if it has that method. A member of an enum has none."""
        if id(value) in self._attempt.shared and hasattr(type(value), in_place):
            raise Unsolvable(CHANGES_A_GLOBAL)

    def sets_a_global(self) -> None:
        if self._attempt.constants:
            raise Unsolvable(CHANGES_A_GLOBAL)

    def appending(self, items: Any, place: str) -> Any:
        may_forget = (
            self._attempt.constants and not self._attempt.plan.sees_all and self._attempt.plan.allows(place)
        )
        if may_forget and type(items) in (list, UnorderedList, UnreadList):
            self._attempt.appended[id(items)] = items, place
        return self.own(items)

    def any_order(self, items: Any, is_summed: bool = False) -> Any:
        if type(items) not in _STAND_INS:
            return items
        found = items.summands() if is_summed else items.in_any_order()
        return items if found is None else found

    def unprinted(self, *values: Any) -> None:
        """Takes the place of a `print` whose arguments are worked out only for their effects."""

    def whole(self, total: Any) -> Any:
        """A sum of floats, unlike one of whole numbers, depends on their order."""
        if (
            self._attempt.unordered_by
            and type(total) not in (int, bool, Fraction)
            and not self._attempt.is_playing
        ):
            raise self._attempt.order_matters(self._attempt.unordered_by)
        return total

    def summand(self, number: Any) -> None:
        """Python's `sum` rounds floats in a way of its own."""
        if type(number) not in (int, bool, Fraction):
            raise self._attempt.order_matters(SUMS)

    def untied(self, items: Any) -> Any:
        """`sorted`, `max` and `min` go by the order of items that compare equal."""
        if not self._attempt.unordered_by or self._attempt.is_playing:
            return items
        if not have_no_ties(items := list(items), self._attempt.constants):
            raise self._attempt.order_matters(self._attempt.unordered_by)
        return items

    def mapped(self, items: Any, comprehension: Callable[[Any], list]) -> Any:
        if type(items) not in (UnreadList, UnorderedList) or (found := items.in_any_order()) is None:
            return comprehension(items)
        shortcut = SUMS if type(items) is UnreadList else items.shortcut
        return (
            UnorderedList(comprehension(found), shortcut, self._attempt) if shortcut else comprehension(found)
        )

    def list_of(self, items: Any) -> Any:
        if type(items) in (UnreadList, UnorderedList, SummedList):
            return items.copy()
        if type(items) is UnreadDeque:
            made = UnreadList([], self._attempt)
            made.extend(items)
            return made
        if issubclass(type(items), Unordered) and not self._attempt.plan.sees_all:
            return UnorderedList(list(items.held), items.shortcut, self._attempt)
        return list(items)

    def deque_of(self, items: Any, *maxlen: Any, **options: Any) -> Any:
        if issubclass(type(items), Unread):
            return UnreadDeque.of(items, *maxlen, **options)
        return deque(items, *maxlen, **options)

    def collected(
        self, kind: Callable[[Any], Any], items: Any, comprehension: Callable[[Any], Any] | None = None
    ) -> Any:
        """Returns `set(items)` or `Counter(items)`, perhaps through a comprehension."""
        if type(items) not in _STAND_INS or kind not in (set, Counter):
            return kind(comprehension(items) if comprehension else items)
        stand_in, shortcut = (UnorderedSet, SETS) if kind is set else (UnorderedDict, DICTS)
        if type(items) is stand_in and not comprehension:
            return stand_in(kind(items.held), shortcut, self._attempt)
        if (found := items.in_any_order()) is not None:
            found = list(comprehension(found) if comprehension else found)
            if kind is set and set(map(type, found)) <= {int} and _SMALL.issuperset(found):
                return set(found)
            # Of 1 and 1.0, it would keep whichever came first.
            held, codes = kind(found), self._attempt.constants.codes_of(found)
            if self._attempt.plan.allows(shortcut) and codes is not None and len(set(codes)) == len(held):
                return stand_in(held, shortcut, self._attempt)
        return kind(comprehension(items) if comprehension else items)

    def constant(self, table: Any) -> Any:
        """The code only reads this table, so one copy serves every state."""
        constants = self._attempt.constants
        if constants is None or type(table) not in (list, dict, set):
            return table
        codes = constants.codes_of([*table, *(table.values() if type(table) is dict else ())])
        return (
            table if codes is None else constants.values[constants.name(table, (type(table).__name__, codes))]
        )

    def same(self, one: Any, other: Any) -> bool:
        """Stands for `is`. States tell a value from an equal one only if it can change or has a name."""
        constants = self._attempt.constants
        if constants and type(one) is type(other) and id(one) not in self._attempt.shared:
            is_unique = one is None or type(one) is bool or isinstance(one, type) or one is UNSET
            code = None if is_unique else constants.code_of(one)
            if code is not None and code == constants.code_of(other):
                raise Unsolvable(
                    f"It compares two equal values of type {type(one).__name__} with `is`. Use ==."
                )
        return one is other

    def type_of(self, value: Any) -> type:
        return value.__class__ if is_stand_in(value) else type(value)

    def id_of(self, value: Any) -> int:
        if self._attempt.constants:
            raise Unsolvable(
                "It calls id(), which the solver cannot follow. Give the objects names or numbers."
            )
        return id(value)

    def caught(self, error: BaseException | None) -> None:
        """A handler must not take a signal, nor hide what a stand-in could not do."""
        if isinstance(error, Signal):
            raise error
        if isinstance(error, TypeError | AttributeError) and self._attempt.has_stand_ins:
            if EVERYTHING not in self._attempt.plan.kept:
                raise Restart(self._attempt.plan.keeping(EVERYTHING))
            raise Unsolvable(f"It catches a {type(error).__name__} while it holds a set or a shuffled list.")

    def announce(self, roll: str, count: Any, sides: Any) -> int:
        """The game calls `dice.roll` here, and the solver throws its dice later. Returns how many."""
        if count := checked_count(count):
            sides = checked_sides(sides)
        if script := self._attempt.dice.script:
            script.announce(roll, count, sides)
        return count
