"""A stand-in for a shuffled list or a roll of dice, whose items are thrown only when the game reads them."""

from collections import Counter
from collections.abc import Callable, Iterator, MutableSequence
from copy import deepcopy
from typing import Any

from dicesim.own_game.states.attempt import SUMS, Attempt, Unsolvable
from dicesim.own_game.states.values.constants import UNSET, Constants
from dicesim.own_game.states.values.unordered import StandIn, UnorderedList, have_no_ties, is_plain_operator

_READS_THE_ORDER = (
    "It reads the order of a shuffled list all at once, so a choice would see it. "
    "Take cards with pop(), an index or a loop."
)


class Pile:
    """What some unread places hold, in any order: `counts` of each of `items`. Or else dice with `sides`."""

    __slots__ = ("counts", "items", "sides", "summed")

    def __init__(self, items: list, counts: list[int], sides: int = 0, summed: tuple[int, ...] = ()) -> None:
        self.items, self.counts, self.sides = items, counts, sides
        self.summed = summed
        """Of dice that have been thrown only for their total: how many they are, and that total."""

    @classmethod
    def of(cls, items: list, constants: Constants) -> "Pile":
        """Those that can change are each one of a kind, and come last."""
        codes = list(map(constants.code_of, items))
        counts, by_code = Counter(codes), dict(zip(codes, items, strict=True))
        kinds = sorted(code for code in counts if code is not None)
        others = {id(item): item for code, item in zip(codes, items, strict=True) if code is None}
        times = Counter(map(id, items))
        return cls(
            [*(by_code[code] for code in kinds), *others.values()],
            [*(counts[code] for code in kinds), *(times[key] for key in others)],
        )


class Place:
    """One unread place. Copies of a list share its places, so they hold the same cards."""

    __slots__ = ("item", "pile", "slot")

    def __init__(self, pile: Pile) -> None:
        self.pile, self.item = pile, UNSET
        self.slot: Any = None
        """Where a script notes what is read here, while one is being written."""


def _in_order(name: str) -> Callable[..., Any]:
    def method(self: "UnreadList", *others: Any, **options: Any) -> Any:
        others = tuple(list(other) if issubclass(type(other), StandIn) else other for other in others)
        return getattr(self.read_all(), name)(*others, **options)

    return method


@MutableSequence.register
class UnreadList(StandIn):
    __slots__ = ("attempt", "entries")

    def __init__(self, entries: list, attempt: Attempt) -> None:
        self.entries, self.attempt = entries, attempt
        attempt.has_stand_ins = True

    def like(self, entries: list) -> "UnreadList":
        return UnreadList(entries, self.attempt)

    def read(self, entry: Any) -> Any:
        if type(entry) is not Place:
            return entry
        if entry.item is UNSET:
            entry.item = self.attempt.dice.read(entry)
        return entry.item

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return list

    def settled(self) -> list:
        """Its entries, with what has been read in place of its places."""
        self.entries[:] = [e.item if type(e) is Place and e.item is not UNSET else e for e in self.entries]
        return self.entries

    def read_all(self) -> list:
        if self.attempt.plan.decides and sum(type(entry) is Place for entry in self.settled()) > 1:
            raise Unsolvable(_READS_THE_ORDER)
        self.entries[:] = map(self.read, self.entries)
        return self.entries

    def contents(self) -> list:
        """Throws for which items it holds, but not for their order."""
        places = [entry for entry in self.settled() if type(entry) is Place]
        if len(set(places)) < len(places):
            return list(self.read_all())
        items, piles = [entry for entry in self.entries if type(entry) is not Place], {}  # type: ignore[var-annotated]
        for place in places:
            piles.setdefault(place.pile, []).append(place)
        for pile, own in piles.items():
            if pile.sides or sum(pile.counts) > len(own):
                pile = self.attempt.dice.split_off(own)
            items += [item for item, count in zip(pile.items, pile.counts, strict=True) for _ in range(count)]
        return items

    def in_any_order(self) -> list | None:
        if not self.attempt.plan.allows(SUMS) or Place not in map(type, self.settled()):
            return None
        self.attempt.unordered_by = SUMS
        return self.contents()

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not slice:
            return self.read(self.entries[index])
        # A chooser sees a hand that has been dealt, such as `deck[:5]`, but not the rest, such as `deck[5:]`.
        is_the_rest = (index.start or 0) >= 0 and (index.stop is None or index.stop < 0)
        part = self.entries[index]
        if self.attempt.plan.decides and not is_the_rest and len(part) < len(self.entries) - 1:
            return list(map(self.read, part))
        return self.like(part)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.entries[index] = _entries(value) if type(index) is slice else value

    def __delitem__(self, index: Any) -> None:
        del self.entries[index]

    def __iter__(self) -> Iterator[Any]:
        return Reader(self, 0, 1)

    def __reversed__(self) -> Iterator[Any]:
        return Reader(self, len(self) - 1, -1)

    def __contains__(self, item: Any) -> bool:
        return item in self.contents()

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, list) and len(other) == len(self) and self.read_all() == list(other)

    def __add__(self, other: Any) -> Any:
        return self.like(self.entries + _entries(other)) if isinstance(other, list) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return (
            self.like(other + self.entries) if type(other) is list and is_plain_operator() else NotImplemented
        )

    def __iadd__(self, other: Any) -> Any:
        self.extend(other)
        return self

    def __copy__(self) -> "UnreadList":
        return self.like(list(self.entries))

    def __deepcopy__(self, memo: dict) -> Any:
        if self.attempt.constants.codes_of(self.contents()) is None:
            return deepcopy(self.read_all(), memo)
        return self.copy()

    copy = __copy__
    __lt__, __le__, __gt__, __ge__ = map(_in_order, ("__lt__", "__le__", "__gt__", "__ge__"))
    __repr__, __mul__, __rmul__, index = map(_in_order, ("__repr__", "__mul__", "__rmul__", "index"))

    def __getattr__(self, name: str) -> Any:
        if name not in ("append", "clear", "insert", "reverse"):
            raise AttributeError(f"'list' object has no attribute {name!r}")
        return getattr(self.entries, name)

    def extend(self, other: Any) -> None:
        self.entries.extend(_entries(other))

    def pop(self, index: int = -1) -> Any:
        return self.read(self.entries.pop(index))

    def count(self, item: Any) -> int:
        return self.contents().count(item)

    def remove(self, item: Any) -> None:
        """The first of its kind goes, so the rest are no longer in a fair order."""
        may_forget = not self.attempt.plan.decides and self.attempt.dice.is_at_a_cut("remove")
        if may_forget and (items := self.in_any_order()) is not None:
            rest = self.attempt.replaced[id(self)] = UnorderedList(items, SUMS, self.attempt)
            rest.remove(item)
            return
        for at in range(len(self)):
            if self[at] == item:
                del self.entries[at]
                return
        raise ValueError("list.remove(x): x not in list")

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        items = self.contents() if key is None else None
        self.entries[:] = (
            items if items is not None and have_no_ties(items, self.attempt.constants) else self.read_all()
        )
        self.entries.sort(key=key, reverse=reverse)


def _entries(items: Any) -> list:
    return list(items.entries if type(items) is UnreadList else items)


class Reader(Iterator[Any]):
    __slots__ = ("at", "items", "step")

    def __init__(self, items: Any, at: int, step: int) -> None:
        self.items, self.at, self.step = items, at, step

    def __next__(self) -> Any:
        if not 0 <= self.at < len(self.items):
            self.items = ()
            raise StopIteration
        self.at += self.step
        entry = self.items.entries[self.at - self.step] if type(self.items) is UnreadList else None
        if type(entry) is not Place or entry.item is not UNSET:
            return self.items[self.at - self.step]
        self.items.attempt.dice.note_loop()
        return self.items.read(entry)
