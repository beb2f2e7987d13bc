"""The dice of the solver's copy of a game. They throw a card or a face only when the game reads it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, groupby
from types import SimpleNamespace
from typing import Any

import numpy as np

from dicesim.own_game.dice.base import (
    Dice,
    checked_count,
    checked_sides,
    checked_weights,
    refuse_mapping,
    shuffle_in_place,
)
from dicesim.own_game.states.attempt import DRAWS, ROLL_TOTALS, ROLLS, Attempt, Unsolvable
from dicesim.own_game.states.script import Script, signatures
from dicesim.own_game.states.values.hooks import Hooks
from dicesim.own_game.states.values.unordered import UnorderedList
from dicesim.own_game.states.values.unread import Pile, Place, Unread, UnreadDeque, UnreadList

_CANNOT_HIDE = "It shuffles where the order cannot be kept from a choice. Shuffle a plain list."


class LazyDice(Dice):
    """A subclass says how the dice fall: in each way in turn, or as real dice do."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, attempt.dice = attempt, self
        self.script: Script | None = None
        """If there is one, each call is noted in it."""
        self.called = ""
        """The method of the dice or of a stand-in that the machine is calling at a cut, while it does."""
        self.last_chance = 0.0
        """It is the chance of the latest throw, if these dice know it."""
        self._own = Hooks(attempt).own

    def face(self, sides: int) -> int:
        raise NotImplementedError

    def pick_by_count(self, counts: Sequence[int]) -> int:
        raise NotImplementedError

    def pick_face(self, faces: Sequence[Any], weights: list[float] | None) -> int:
        raise NotImplementedError

    def hand(self, counts: Sequence[int], size: int) -> Sequence[int]:
        """Returns how many of each kind are among `size` items from a pile."""
        raise NotImplementedError

    def sorted_faces(self, count: int, sides: int) -> list[int]:
        raise NotImplementedError

    def total_of_faces(self, count: int, sides: int) -> int:
        return sum(self.sorted_faces(count, sides))

    def note_loop(self) -> None:
        """A loop is about to read a shuffled list."""

    def is_at_a_cut(self, method: str) -> bool:
        """Whether the caller's list can be replaced by a stand-in, under all its names, once it returns."""
        return self.called == method

    def noted(self, method: str, given: Any, result: Any) -> Any:
        if self.script:
            self.script.calls.append((method, given, result, self.last_chance))
        return result

    def identity(self, item: Any) -> Any:
        code = self.attempt.constants.code_of(item)
        return (id(item),) if code is None else code

    def d(self, sides: int) -> int:
        return self.noted("d", sides, self.face(sides))

    def plain_roll(self, count: int, sides: int) -> list[int]:
        faces = [self.face(sides) for _ in range(checked_count(count))]
        if self.script and faces:
            self.script.calls.append(("roll", (count, sides), list(faces), 0.0))
        return faces

    def roll(self, count: int, sides: int) -> Any:
        if checked_count(count) < 2 or not self.attempt.plan.allows(ROLLS):
            return self.plain_roll(count, sides)
        sides = checked_sides(sides)
        slots = self.script.roll(count, sides) if self.script else []
        if not self.attempt.plan.sees_all:
            return self._unread(Pile([], [], sides), count, slots)
        # A chooser sees the dice, so they cannot wait until they are read.
        faces = self.sorted_faces(count, sides)
        if self.script:
            self.script.show_faces(slots, faces)
        return UnorderedList(faces, ROLLS, self.attempt)

    def choice(self, faces: Any, weights: Sequence[float] | None = None) -> Any:
        refuse_mapping(faces)
        if weights is None and issubclass(type(faces), Unread):
            faces.refuse_a_peek()
            faces = faces.contents()
        elif weights is None and type(faces) is UnorderedList:
            faces = faces.held
        if len(faces) == 0:
            return super().choice(faces)
        each = None if weights is None else checked_weights(faces, weights)
        position = self.pick_face(faces, each)
        if self.script:
            items = signatures(faces)
            self.noted("choice", items if each is None else list(zip(items, each, strict=True)), position)
        return faces[position]

    def shuffle(self, items: Any) -> Any:
        kind, is_in_place = type(items), isinstance(items, list | np.ndarray)
        if isinstance(items, set | frozenset) or (isinstance(items, np.ndarray) and items.ndim > 1):
            return super().shuffle(items)
        if issubclass(kind, Unread):
            items.refuse_a_peek()
        if kind is UnreadDeque:
            items = items.contents()
        items = self._own(items) if is_in_place else list(items)
        if len(items) < 2:
            return items
        if kind is UnreadList:
            items.entries = self._unread_deck(items.contents()).entries
            return items
        if not self.attempt.plan.cuts:
            return self._shuffle_at_once(items)
        if is_in_place and not (kind in (list, UnorderedList) and self.is_at_a_cut("shuffle")):
            if self.attempt.plan.sees_all:
                raise Unsolvable(_CANNOT_HIDE)
            return self._shuffle_at_once(items)
        deck = self._unread_deck(items.held if kind is UnorderedList else items)
        if is_in_place:
            self.attempt.replaced[id(items)] = deck
        return deck

    def draw(self, bag: Any) -> Any:
        if not issubclass(bag.__class__, list) or not bag:
            return super().draw(bag)
        kind, attempt = type(self._own(bag)), self.attempt
        items = bag.held if kind is UnorderedList else bag
        may_forget = kind is list and attempt.plan.allows(DRAWS) and self.is_at_a_cut("draw")
        is_forgotten = kind is UnorderedList and bag.shortcut
        if (may_forget or is_forgotten) and attempt.constants.codes_of(items) is not None:
            if may_forget:
                attempt.replaced[id(bag)] = UnorderedList(bag, DRAWS, attempt)
            pile = Pile.of(items, attempt.constants)
            drawn = self.identity(pile.items[self.pick_by_count(pile.counts)])
            return self._popped(items, list(map(self.identity, items)).index(drawn))
        if kind is UnreadList:
            return self._drawn_unread(bag)
        if kind is list and not may_forget:
            # Equal neighbours are one branch, since it makes no difference which of them goes.
            runs = [len(list(run)) for _, run in groupby(bag, self.identity)]
            return self._popped(bag, [0, *accumulate(runs)][self.pick_by_count(runs)])
        return self._popped(bag, self.face(len(bag)) - 1)

    def read(self, place: Place) -> Any:
        """Throws for what one unread place holds."""
        pile = self._pile_of(place)
        if pile.sides:
            face = self.face(pile.sides)
            if self.script:
                self.script.show_face(place.slot, face)
            return face
        kind = self.pick_by_count(pile.counts)
        if self.script:
            self.script.show_item(place, kind)
        pile.counts[kind] -= 1
        return pile.items[kind]

    def split_off(self, places: list[Place]) -> Pile:
        """Throws for which items some places of one pile hold, and gives them a pile of their own."""
        pile = self._pile_of(places[0])
        if pile.sides:
            faces = self.sorted_faces(len(places), pile.sides)
            if self.script:
                self.script.show_faces([place.slot for place in places], faces)
            part = Pile.of(faces, self.attempt.constants)
        else:
            taken = self.hand(pile.counts, len(places))
            if self.script:
                self.script.show_hand(places, taken)
            pile.counts = [count - gone for count, gone in zip(pile.counts, taken, strict=True)]
            part = Pile(list(pile.items), list(taken))
        for place in places:
            place.pile = part
        return part

    def add_up(self, places: list[Place]) -> int:
        """Throws for the total alone of some distinct places, which hold the dice of one pile."""
        if places[0].pile.summed[:1] != (len(places),):
            sides = self._pile_of(places[0]).sides
            part = Pile([], [], sides, (len(places), self.total_of_faces(len(places), sides)))
            if self.script:
                self.script.show_total([place.slot for place in places], sides, part.summed[1])
            for place in places:
                place.pile = part
        return places[0].pile.summed[1]

    def _pile_of(self, place: Place) -> Pile:
        if place.pile.summed:
            raise self.attempt.order_matters(ROLL_TOTALS)
        return place.pile

    def _unread(self, pile: Pile, size: int, slots: Sequence[Any]) -> UnreadList:
        places = [Place(pile) for _ in range(size)]
        for place, slot in zip(places, slots, strict=False):
            place.slot = slot
        return UnreadList(places, self.attempt)

    def _unread_deck(self, items: list) -> UnreadList:
        pile = Pile.of(items, self.attempt.constants)
        if not self.script:
            return self._unread(pile, len(items), [])
        positions = defaultdict[Any, list[int]](list)
        for position, item in enumerate(items):
            positions[self.identity(item)].append(position)
        kinds = [positions[self.identity(item)] for item in pile.items]
        return self._unread(pile, len(items), self.script.shuffle(items, kinds))

    def _shuffle_at_once(self, items: Any) -> Any:
        order = shuffle_in_place(SimpleNamespace(d=self.face), list(range(len(items))))
        if self.script:
            self.script.calls.append(("shuffle", signatures(items), order, 0.0))
        items[:] = [items[position] for position in order]
        return items

    def _popped(self, bag: Any, position: int) -> Any:
        if self.script:
            self.noted("draw", signatures(bag.held if type(bag) is UnorderedList else bag), position)
        return bag.pop(position)

    def _drawn_unread(self, bag: UnreadList) -> Any:
        """The items are not known, so a script goes by the position alone."""
        return bag.pop(self.noted("draw", len(bag), self.face(len(bag)) - 1))
