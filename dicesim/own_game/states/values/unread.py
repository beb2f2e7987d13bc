"""Stand-ins for a shuffled list or a roll of dice, whose items are thrown only when the game reads them."""

from collections import Counter, deque
from collections.abc import MutableSequence
from copy import copy, deepcopy
from typing import Any, Self

from dicesim.own_game.states.attempt import ROLL_TOTALS, SUMS, Attempt, Unsolvable
from dicesim.own_game.states.values.constants import UNSET, Constants
from dicesim.own_game.states.values.stand_ins import Reader as Reader
from dicesim.own_game.states.values.stand_ins import SequenceStandIn, is_plain_operator
from dicesim.own_game.states.values.unordered import UnorderedList, have_no_ties

SLICE_IN_DOUBT = (
    "It slices or searches a shuffled list, which leaves in doubt which cards the chooser has seen. "
    "Give every dice.decide all that its chooser is shown, as in sees=my_hand. Or take cards with pop()."
)
_READS_THE_ORDER = (
    "It reads the order of a shuffled list all at once, so a choice would see it. "
    "Take cards with pop(), an index or a loop."
)


class Pile:
    """Some unread places hold `counts` of each of `items` in any order, or else dice with `sides`."""

    __slots__ = ("counts", "items", "sides", "summed")

    def __init__(self, items: list, counts: list[int], sides: int = 0, summed: tuple[int, ...] = ()) -> None:
        self.items, self.counts, self.sides = items, counts, sides
        self.summed = summed
        """If the dice have been thrown only for their total, this has their number and that total."""

    @classmethod
    def of(cls, items: list, constants: Constants) -> "Pile":
        """Items that can change are each one of a kind, and come last."""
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


class Unread(SequenceStandIn):
    """Its `entries` are a real list or deque, with a `Place` for each item that has not been thrown."""

    __slots__ = ("entries", "is_slice")

    def __init__(self, entries: Any, attempt: Attempt) -> None:
        self.entries, self.attempt = entries, attempt
        self.is_slice = False
        """Where choosers see all: whether it was sliced from a longer list, as a hand or as the rest."""
        attempt.has_stand_ins = True

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.entries)

    def like(self, entries: Any) -> Self:
        other = type(self)(entries, self.attempt)
        other.is_slice = self.is_slice
        return other

    def _refuse_an_open_search(self) -> None:
        """A chooser who sees all would know each card that the search has passed."""
        if self.attempt.plan.sees_all and Place in map(type, self.settled()):
            raise Unsolvable(SLICE_IN_DOUBT)

    def refuse_a_peek(self) -> None:
        """Call it before a use that needs its contents, although the game does not look at each item."""
        if self.attempt.plan.sees_all and self._has_unknown_items():
            raise Unsolvable(SLICE_IN_DOUBT)

    def _has_unknown_items(self) -> bool:
        """Whether the game has yet to look at which items it holds."""
        if self.is_slice:
            return Place in map(type, self.settled())
        return any(sum(pile.counts) != len(own) for pile, own in self._by_pile()[1].items())

    def read(self, entry: Any) -> Any:
        if type(entry) is not Place:
            return entry
        if entry.item is UNSET:
            entry.item = self.attempt.dice.read(entry)
        return entry.item

    def settled(self) -> Any:
        """Returns its entries, after putting each item that has been read in its place."""
        return self._refill([e.item if type(e) is Place and e.item is not UNSET else e for e in self.entries])

    def in_order(self) -> Any:
        is_secret = self.attempt.plan.sees_all and not self.is_slice
        if is_secret and sum(type(entry) is Place for entry in self.settled()) > 1:
            raise Unsolvable(_READS_THE_ORDER)
        return self._refill(list(map(self.read, self.entries)))

    def contents(self) -> list:
        """Throws for which items it holds, but not for their order."""
        if self.is_slice:  # The game looks at each of its cards, so a chooser knows their order too.
            return list(map(self.read, self.entries))
        items, piles = self._by_pile()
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

    def summands(self) -> list | None:
        """Throws dice only for their total."""
        plan = self.attempt.plan
        if plan.allows(ROLL_TOTALS) and plan.allows(SUMS) and not plan.sees_all:
            items, piles = self._by_pile()
            if piles and all(pile.sides for pile in piles) and all(type(item) is int for item in items):
                return [*items, *map(self.attempt.dice.add_up, piles.values())]
        return self.in_any_order()

    def thrown_items(self) -> list | None:
        """Returns its items in some order, if that needs no throw."""
        if (split := self._whole_piles()) is None or any(pile.sides for pile in split[1]):
            return None
        return self.contents()

    def thrown_total(self) -> int | None:
        """Returns the sum of its whole numbers and dice, if that needs no throw."""
        if (split := self._whole_piles()) is None:
            return None
        items, piles = split
        if all(pile.summed for pile in piles) and all(type(item) is int for item in items):
            return sum(items) + sum(pile.summed[1] for pile in piles)
        return None

    def _whole_piles(self) -> tuple[list, list[Pile]] | None:
        """Returns the known items and the piles, if it holds each place of each pile just once."""
        places = [entry for entry in self.settled() if type(entry) is Place]
        if len(set(places)) < len(places):
            return None
        items, piles = self._by_pile()
        for pile, own in piles.items():
            if len(own) != (pile.summed[0] if pile.summed else sum(pile.counts)):
                return None
        return items, list(piles)

    def next_for_a_loop(self, position: int) -> Any:
        if type(entry := self.entries[position]) is Place and entry.item is UNSET:
            self.attempt.dice.note_loop()
        return self.read(entry)

    def _by_pile(self) -> tuple[list, dict[Pile, list[Place]]]:
        """Returns the known items, and the other places by pile. If a place is held twice, it reads all."""
        places = [entry for entry in self.settled() if type(entry) is Place]
        if len(set(places)) < len(places):
            return list(self.in_order()), {}
        piles: dict[Pile, list[Place]] = {}
        for place in places:
            piles.setdefault(place.pile, []).append(place)
        return [entry for entry in self.entries if type(entry) is not Place], piles

    def _refill(self, entries: list) -> Any:
        self.entries.clear()
        self.entries.extend(entries)
        return self.entries

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        return self.read(self.entries[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(index) is slice:
            self._note_a_slice(index)
            value = self._taken_in(value)
        self.entries[index] = value

    def __delitem__(self, index: Any) -> None:
        if type(index) is slice:
            self._note_a_slice(index)
        del self.entries[index]

    def _note_a_slice(self, gone: slice) -> None:
        """What is left when a part goes is a slice too."""
        self.is_slice |= self.attempt.plan.sees_all and 0 < len(self.entries[gone]) < len(self)

    def _taken_in(self, items: Any) -> list:
        """Returns the entries of other items, which are about to join its own."""
        if not issubclass(type(items), Unread):
            return list(items)
        self.is_slice |= items.is_slice and Place in map(type, items.settled())
        return list(items.entries)

    def __contains__(self, item: Any) -> bool:
        self.refuse_a_peek()
        return item in self.contents()

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, self.__class__):
            return NotImplemented
        joined = self.copy()
        joined.extend(other)
        return joined

    def __iadd__(self, other: Any) -> Self:
        self.extend(other)
        return self

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict) -> Any:
        self.refuse_a_peek()
        if self.attempt.constants.codes_of(self.contents()) is None:
            return deepcopy(self.in_order(), memo)
        return self.copy()

    def append(self, item: Any, /) -> None:
        self.entries.append(item)

    def clear(self) -> None:
        self.entries.clear()

    def copy(self) -> Self:
        return self.like(copy(self.entries))

    def count(self, item: Any, /) -> int:
        return self.contents().count(item)

    def extend(self, other: Any, /) -> None:
        self.entries.extend(self._taken_in(other))

    def index(self, item: Any, /, *bounds: Any) -> int:
        """Reads only as far as the item."""
        self._refuse_an_open_search()
        if not bounds and (at := self._find(item)) is not None:
            return at
        return self.in_order().index(item, *bounds)

    def insert(self, index: int, item: Any, /) -> None:
        self.entries.insert(index, item)

    def pop(self, *index: int) -> Any:
        return self.read(self.entries.pop(*index))

    def remove(self, item: Any, /) -> None:
        self._refuse_an_open_search()
        if (at := self._find(item)) is None:
            self.in_order().remove(item)  # This raises the real type's error.
        else:
            del self.entries[at]

    def reverse(self) -> None:
        self.entries.reverse()

    def _find(self, item: Any) -> int | None:
        for at, each in enumerate(map(self.read, self.entries)):
            if each is item or each == item:
                return at
        return None


@MutableSequence.register
class UnreadList(Unread):
    __slots__ = ()

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not slice:
            return self.read(self.entries[index])
        part = self.like(self.entries[index])
        part.is_slice |= self.attempt.plan.sees_all and len(part) < len(self)
        return part

    def __radd__(self, other: Any) -> Any:
        is_joined = issubclass(type(other), list) and is_plain_operator()
        return self.like([*other, *self.entries]) if is_joined else NotImplemented

    def remove(self, item: Any, /) -> None:
        """The first of its kind goes, so the rest are no longer in a fair order."""
        may_forget = not self.attempt.plan.sees_all and self.attempt.dice.is_at_a_cut("remove")
        if may_forget and (items := self.in_any_order()) is not None:
            rest = self.attempt.replaced[id(self)] = UnorderedList(items, SUMS, self.attempt)
            rest.remove(item)
        else:
            super().remove(item)

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        if key is None and have_no_ties(items := self.contents(), self.attempt.constants):
            self._refill(items).sort(reverse=reverse)
        else:
            self.in_order().sort(key=key, reverse=reverse)


@MutableSequence.register
class UnreadDeque(Unread):
    __slots__ = ()
    entries: deque

    @classmethod
    def of(cls, items: Unread, *maxlen: Any, **options: Any) -> "UnreadDeque":
        made = cls(deque(items.entries, *maxlen, **options), items.attempt)
        made.is_slice = items.is_slice or (items.attempt.plan.sees_all and len(made) < len(items))
        return made

    @property
    def maxlen(self) -> int | None:
        return self.entries.maxlen

    def appendleft(self, item: Any, /) -> None:
        self.entries.appendleft(item)

    def extendleft(self, other: Any, /) -> None:
        self.entries.extendleft(self._taken_in(other))

    def popleft(self) -> Any:
        return self.read(self.entries.popleft())

    def rotate(self, steps: int = 1, /) -> None:
        self.entries.rotate(steps)
