"""The dice that a game's function is handed. Every engine builds the same throws out of its own `d`."""

import math
import operator
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from dicesim.core import limits
from dicesim.core.measures.labelled import checked_label
from dicesim.core.text import listed

MOST_THROWS = 10**7
NEVER_ENDS = f"one trial threw over {MOST_THROWS:,} dice. Does the game always end?"
METHODS = (
    "the dice offer d(sides), roll(count, sides), total(roll), chance(probability), choice(faces, weights), "
    "draw(bag), shuffle(items) and decide(options, sees=...)"
)
NEEDS_CHOICES = (
    "dice.decide needs the best choices, which only the exact solver can find. Remove `exact: false`, "
    "make the game smaller, or add `learn: true` to have it played by a learned player."
)
BAD_SIDES = f"a die needs a whole number of sides from 1 to {limits.FACES:,}"
_BAD_COUNT = f"roll needs from 0 to {limits.DICE_IN_A_ROLL:,} dice"
NOT_A_MAPPING = (
    "choice takes a list of faces, not a mapping. For a dict of weights, write "
    "choice(list(d), list(d.values())). For its keys or its values alone, write choice(list(d)) or "
    "choice(list(d.values()))"
)
_MOST_DICE = limits.DICE_IN_A_ROLL
_FACES = limits.FACES
DIGIT = 2**19
"""Fractions are thrown a digit at a time, in the largest power of two that a die can have."""
_PLANS_KEPT = 4096
known_plans: dict[str | None, Any] = {}
"""This holds how to throw each roll that `total` has met. A dict is quicker to read than an `lru_cache`."""


# These are compiled as they stand for `compiled=True`, so they keep to what Numba knows.
def roll(dice: Any, count: int, sides: int) -> list[int]:
    if not 0 <= count <= _MOST_DICE:
        raise ValueError(_BAD_COUNT)
    return [dice.d(sides) for _ in range(count)]


def choice(dice: Any, faces: Sequence[Any]) -> Any:
    if len(faces) == 0:
        raise ValueError("choice needs at least one face")
    return faces[dice.d(len(faces)) - 1]


def weighted_choice(dice: Any, faces: Sequence[Any], weights: Sequence[float]) -> Any:
    total, are_whole = sum_of_weights(faces, weights)
    mark = mark_among(dice, total, are_whole)
    chosen, passed = 0, 0.0
    for index in range(len(faces)):
        if weights[index] > 0 and passed <= mark:
            chosen = index
        passed += float(weights[index])
    return faces[chosen]


def mark_among(dice: Any, total: float, are_whole: bool) -> float:
    """Throw for a point between 0 and the sum of the weights."""
    if are_whole and total <= _FACES:
        return dice.d(int(total)) - 0.5
    return (((dice.d(DIGIT) - 1) * DIGIT + dice.d(DIGIT) - 1) * 2**15 + dice.d(2**15) - 1) / 2**53 * total


def sum_of_weights(faces: Sequence[Any], weights: Sequence[float]) -> tuple[float, bool]:
    """Return the sum, and whether every weight is whole."""
    if len(weights) != len(faces):
        raise ValueError("choice needs one weight for each face")
    total, are_whole = 0.0, True
    for index in range(len(faces)):
        if not 0 <= weights[index] < math.inf:
            raise ValueError("a weight cannot be negative, infinite or NaN")
        weight = float(weights[index])
        total, are_whole = total + weight, are_whole and weight % 1 == 0
    if not 0 < total < math.inf:
        raise ValueError("choice needs a face whose weight is over 0")
    return total, are_whole


def chance(dice: Any, probability: float) -> bool:
    if not 0 <= probability <= 1:
        raise ValueError("a chance is from 0 to 1, such as 0.3 for 30%")
    rest = float(probability)
    while 0 < rest < 1:
        digit, thrown = int(rest * DIGIT), dice.d(DIGIT) - 1
        if thrown != digit:
            return thrown < digit
        rest = rest * DIGIT - digit
    return rest > 0


def draw(dice: Any, bag: Any) -> Any:
    if len(bag) == 0:
        raise ValueError("the bag is empty, so there is nothing to draw")
    return bag.pop(dice.d(len(bag)) - 1)


def shuffle_in_place(dice: Any, items: Any) -> Any:
    for last in range(len(items) - 1, 0, -1):
        other = dice.d(last + 1) - 1
        items[last], items[other] = items[other], items[last]
    return items


class _Unsaid:
    def __repr__(self) -> str:
        return "..."


UNSAID = _Unsaid()
"""Stands for `sees` where a call does not give it."""


class Decision(NamedTuple):
    options: Sequence[Any]
    lowest: bool
    sees: Any
    player: str | int | None


class NeedsChoices(RuntimeError):
    """A game that has not been solved has asked for the best choice."""

    def __init__(self, message: str, says_what_is_seen: bool = True) -> None:
        super().__init__(message)
        self.says_what_is_seen = says_what_is_seen


class ChoicesDoNotFit(RuntimeError):
    """A game did not play as the solver's copy of it did, so its best choices may be wrong."""


class Dice:
    """What a game's function is handed as its first argument. Use it as that argument's annotation."""

    __slots__ = ()

    def d(self, sides: int) -> int:
        """Throw one die, which shows 1 to `sides`."""
        raise NotImplementedError

    roll = roll
    chance = chance

    def _at(self, place: int) -> "Dice":
        """Return the dice for one place in the game's code. They differ only in a paired sweep."""
        return self

    def total(self, roll: str) -> int:
        """Throw a roll in the dice language, such as "4d6kh3+2"."""
        total, all_sides, rest = (type(roll) is str and known_plans.get(roll)) or plan_for(roll)
        for sides in all_sides:
            total += self.d(sides)
        return total + rest(self, None) if rest else total

    def choice(self, faces: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
        """Pick one of the faces. With weights, each face's chance is in proportion to its own."""
        if type(faces) is not list:
            refuse_mapping(faces)
        return choice(self, faces) if weights is None else weighted_choice(self, faces, _listed(weights))

    def draw(self, bag: list[Any]) -> Any:
        """Take one item out of a list at random, and return it."""
        if not isinstance(bag, list):
            raise TypeError(f"draw takes an item out of a list, not a {type(bag).__name__}")
        return draw(self, bag)

    def decide(
        self, options: Sequence[Any], lowest: bool = False, *, sees: Any = UNSAID, player: Any = None
    ) -> Any:
        """The best option for a chooser who knows the options, `sees`, and what they saw and chose before.

        Args:
            lowest: The chooser wants the game's main measure low, and not high.
            sees: All that the chooser is shown now.
            player: The chooser's name, in a game where each player wants their own best.
        """
        checked_decision(options, lowest, sees=sees, player=player)
        raise NeedsChoices(NEEDS_CHOICES, sees is not UNSAID)

    def shuffle(self, items: Any) -> Any:
        """A list or array is shuffled in place, and returned. Anything else gives a new list."""
        if type(items) is list:
            return shuffle_in_place(self, items)
        if isinstance(items, set | frozenset) or (isinstance(items, np.ndarray) and items.ndim > 1):
            raise TypeError("shuffle needs a flat sequence with an order, such as a list")
        return shuffle_in_place(self, items if isinstance(items, list | np.ndarray) else list(items))


def plan_for(roll: Any) -> Any:
    """Return the roll's `quick_totals.Plan`, and remember it."""
    text = str.__str__(roll) if isinstance(roll, str) else None  # It may be a member of a StrEnum.
    if text in known_plans:
        return known_plans[text]
    from dicesim.own_game.dice.quick_totals import plan_of  # The parser is slow to import.

    if len(known_plans) >= _PLANS_KEPT:
        known_plans.clear()
    plan = known_plans[text] = plan_of(roll)
    return plan


def refuse_mapping(faces: Any) -> None:
    """Raise for a mapping. Indexed like a list, `{0: 70, 1: 30}` would give its weights as the faces."""
    if type(faces) is not tuple and isinstance(faces, Mapping):
        raise TypeError(NOT_A_MAPPING)


def _listed(weights: Any) -> Any:
    if isinstance(weights, list | tuple):
        return weights
    if isinstance(weights, Mapping | set | str):
        raise TypeError(f"weights are a list with a number for each face, not a {type(weights).__name__}")
    return list(weights)


def checked_weights(faces: Sequence[Any], weights: Any) -> list[float]:
    sum_of_weights(faces, weights := _listed(weights))
    return list(map(float, weights))


def checked_chance(probability: Any) -> float:
    if not 0 <= probability <= 1:
        chance(None, probability)
    return float(probability)


def checked_count(count: Any) -> int:
    if not 0 <= count <= _MOST_DICE:
        raise ValueError(_BAD_COUNT)
    return operator.index(count)


def checked_decision(
    options: Any, lowest: bool = False, *, sees: Any = UNSAID, player: Any = None
) -> Decision:
    if lowest not in (False, True) or isinstance(options, int):
        raise TypeError('decide takes its options in one list, as in decide(["keep", "again"])')
    if isinstance(options, set | frozenset):
        raise TypeError("decide needs its options in an order, such as a list. Put sorted() round the set")
    options = options if type(options) in (list, tuple, range) else list(options)
    if not options:
        raise ValueError("decide needs at least one option")
    if player is not None and type(player) is not str:
        player = _player_named(player)
    return Decision(options, bool(lowest), sees, player)


def _player_named(player: Any) -> str | int:
    """Names a player as a result does, so that the two can be matched."""
    if isinstance(player, int | np.integer):
        return int(player)
    if not isinstance(player, str | Enum):
        raise TypeError(f"a player is a name, a whole number or an enum, not a {type(player).__name__}")
    return checked_label(player, "player")


def unsaid_text(variables: Sequence[str]) -> str:
    """Refuses a decision that does not say what is seen, since no analysis can tell a secret."""
    known = f" As it stands, the chooser would know {listed(list(variables))}." if variables else ""
    return (
        f"The game does not say what its chooser sees.{known}\n"
        "If the game has no secrets, change its decorator to @dicesim.model(perfect_information=True).\n"
        "Otherwise give every dice.decide all that its chooser is shown, as in sees=(my_hand, score)."
    )


def checked_sides(sides: Any) -> int:
    if not isinstance(sides, int | np.integer) or not 0 < sides <= _FACES:
        raise ValueError(f"{BAD_SIDES}, not {sides!r}")
    return operator.index(sides)
