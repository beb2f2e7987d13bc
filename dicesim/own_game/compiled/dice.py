"""Teaches Numba the dice."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, overload, overload_method, register_jitable

from dicesim.core import limits, rng
from dicesim.own_game.dice.base import (
    BAD_SIDES,
    MOST_THROWS,
    NEVER_ENDS,
    chance,
    choice,
    draw,
    mark_among,
    roll,
    shuffle_in_place,
    sum_of_weights,
    weighted_choice,
)
from dicesim.own_game.dice.paired import at_place

THROWS = 4
"""Where the count of a trial's throws is kept, after the stream's four words."""
DEPTH = 5
"""Where the depth of a recursion is kept."""
_MOST_THROWS = MOST_THROWS // 2
"""Plain Python counts throws a little differently, so it alone judges a trial that comes near its limit."""
_FACES = limits.FACES
for _function in (roll, choice, weighted_choice, mark_among, sum_of_weights, chance, draw, shuffle_in_place):
    register_jitable(_function)


class CompiledDice(NamedTuple):
    state: Any
    """This is a bare pointer. Counting references to an array would cost twice as much as the throws."""
    rolls: Any
    """This points to the table of `compiled/totals.py`."""
    rolls_size: int


class PairedDice(NamedTuple):
    """These are the dice of `dice/paired.py`."""

    state: Any
    rolls: Any
    rolls_size: int
    places: Any
    """This holds each place's count of calls and its latest word."""
    place: Any


@overload(at_place)
def _at_place(owner: Any, place: Any) -> Any:
    def there(owner: Any, place: Any) -> Any:
        owner.places[2 * place] += rng.GOLDEN
        owner.places[2 * place + 1] = owner.places[2 * place]
        return PairedDice(owner.state, owner.rolls, owner.rolls_size, owner.places, np.int64(place))

    def itself(owner: Any, place: Any) -> Any:
        return owner

    return there if is_dice(owner) else itself


def _below(dice: Any, sides: Any) -> Any:
    """Returns one of 0 to `sides` - 1."""


@overload(_below, inline="always")
def _compiled_below(dice: Any, sides: Any) -> Any:
    def from_the_stream(dice: Any, sides: Any) -> Any:
        return rng.below(dice.state, np.int64(sides))

    def from_the_place(dice: Any, sides: Any) -> Any:
        return rng.below_by_mixing(dice.places, 2 * dice.place + 1, np.int64(sides))

    return from_the_place if dice.instance_class is PairedDice else from_the_stream


@intrinsic
def new_state(typing_context: Any) -> Any:
    """Makes room on the calling function's stack."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(types.uint64), size=DEPTH + 1)

    return types.CPointer(types.uint64)(), generate


@intrinsic
def pointer_to(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


def is_dice(kind: Any) -> bool:
    return getattr(kind, "instance_class", None) in (CompiledDice, PairedDice)


class _FieldsFirst(AttributeTemplate):
    """The dice's methods are declared for all named tuples, and would hide a field such as `total`."""

    def generic_resolve(self, held: Any, name: str) -> Any:
        return held[held.fields.index(name)] if name in held.fields else None


for _kind in (types.NamedTuple, types.NamedUniTuple):
    infer_getattr(type("FieldsFirst", (_FieldsFirst,), {"key": _kind}))


# Numba insists that an overload and its implementation have the same annotations.
@overload_method(types.BaseNamedTuple, "d")
def _d(dice: Any, sides: Any) -> Any:
    def d(dice: Any, sides: Any) -> Any:
        if not 0 < sides <= _FACES:
            raise ValueError(BAD_SIDES)
        dice.state[THROWS] += np.uint64(1)
        if dice.state[THROWS] > np.uint64(_MOST_THROWS):
            raise RuntimeError(NEVER_ENDS)
        return _below(dice, sides) + 1

    return d if is_dice(dice) and isinstance(sides, types.Integer) else None


@overload_method(types.BaseNamedTuple, "roll")
def _roll(dice: Any, count: Any, sides: Any) -> Any:
    def method(dice: Any, count: Any, sides: Any) -> Any:
        return roll(dice, count, sides)

    return method if is_dice(dice) else None


@overload_method(types.BaseNamedTuple, "choice")
def _choice(dice: Any, faces: Any, weights: Any = None) -> Any:
    def evenly(dice: Any, faces: Any, weights: Any = None) -> Any:
        return choice(dice, faces)

    def by_weights(dice: Any, faces: Any, weights: Any = None) -> Any:
        return weighted_choice(dice, faces, weights)

    if is_dice(dice):
        return (
            evenly if weights is None or isinstance(weights, types.NoneType | types.Omitted) else by_weights
        )
    return None


@overload_method(types.BaseNamedTuple, "chance")
def _chance(dice: Any, probability: Any) -> Any:
    def method(dice: Any, probability: Any) -> Any:
        return chance(dice, probability)

    return method if is_dice(dice) else None


@overload_method(types.BaseNamedTuple, "draw")
def _draw(dice: Any, bag: Any) -> Any:
    def method(dice: Any, bag: Any) -> Any:
        return draw(dice, bag)

    return method if is_dice(dice) else None


@overload_method(types.BaseNamedTuple, "shuffle")
def _shuffle(dice: Any, items: Any) -> Any:
    def in_place(dice: Any, items: Any) -> Any:
        return shuffle_in_place(dice, items)

    def of_a_copy(dice: Any, items: Any) -> Any:
        return shuffle_in_place(dice, [item for item in items])  # noqa: C416

    if is_dice(dice):
        return in_place if isinstance(items, types.List | types.Array) else of_a_copy
    return None
