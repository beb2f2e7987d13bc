"""The dice with which a network answers `decide`, in practice and in trials."""

import hashlib
import marshal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any, Self

from dicesim.core import limits
from dicesim.own_game.dice.base import UNSAID, Decision, Dice, checked_decision
from dicesim.own_game.dice.views import TOO_DEEP, CallSite, CannotBeShown
from dicesim.own_game.loading.source import Source
from dicesim.own_game.payoffs import in_some_calls_text, two_aims_text
from dicesim.own_game.strategies.choosing_dice import ChoosingDice
from dicesim.own_game.strategies.learned.network import AS_PRACTISED, Network, choose
from dicesim.own_game.strategies.learned.parsing import TOO_MANY, UNREADABLE
from dicesim.own_game.strategies.learned.writing import TOO_LARGE, VERSION, Writer

NEEDS_SEES = (
    "a learner must be told what it sees. Give every dice.decide all that its chooser is shown, as in "
    'sees={"hand": my_hand, "score": score}. If it is shown nothing, write sees=None.'
)
_MOST_DECISIONS = limits.DECISIONS_IN_A_LEARNED_GAME
_MINDS, _LISTS = frozenset([bool, str, int]), frozenset([list, tuple])
_GOES_ON = (
    f"one game asked for over {_MOST_DECISIONS:,} decisions. Can a player make it go on for ever? "
    "Give it an end that nobody can put off, such as a last round."
)


class GoesOnForEver(RuntimeError):
    """A game has asked for more decisions than a learned game may."""


def word_of(*parts: Any) -> int:
    text = repr(parts).encode(errors="backslashreplace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little", signed=True)


class Call:
    """One call of `decide` in the game's code."""

    __slots__ = ("is_new", "is_plain", "site", "word")

    def __init__(self, site: CallSite) -> None:
        self.site, self.word = site, word_of(site)
        self.is_new, self.is_plain = True, False
        """It is taken to show only Python's own types from its second view, until it shows another."""


class Chooser:
    __slots__ = ("lowest", "mind", "seat", "turns", "word")

    def __init__(self, mind: Any, lowest: bool, seat: int) -> None:
        self.mind, self.lowest, self.seat, self.word = mind, lowest, seat, word_of(mind)
        self.turns = 0
        """Its decisions in this game. They count off its own random stream, which no secret can move."""


class NetworkDice(ChoosingDice):
    def __init__(self, source: Source, network: Network, aims: Sequence[Sequence[Any]]) -> None:
        """`aims` pairs each mind that is known so far with whether it wants the lowest payoff."""
        super().__init__(source)
        self.network = network
        self.choosers = {mind: Chooser(mind, lowest, seat) for seat, (mind, lowest) in enumerate(aims)}
        self.way, self.patience = AS_PRACTISED, _MOST_DECISIONS
        """After `patience` turns, a chooser goes back to choosing as it practised, to get out of any rut."""
        self.luck = 0
        self.review: Callable[[Call, Chooser, Decision, int], int] | None = None
        """It is told of each pick, and returns the one to play."""
        self._memory, self._weights = network.memory, network.weights
        self._are_named = type(aims[0][0]) is not bool if aims else None
        self._calls: dict[tuple[int, int], Call] = {}
        self._writer = Writer()
        self._decisions = 0

    @property
    def aims(self) -> dict[Any, bool]:
        return {mind: chooser.lowest for mind, chooser in self.choosers.items()}

    @contextmanager
    def reviewed_by(self, review: Callable[[Call, Chooser, Decision, int], int] | None) -> Iterator[None]:
        """A review that stayed would refer back to these dice, and keep their network in memory."""
        self.review = review
        try:
            yield
        finally:
            self.review = None

    def throwing(self, dice: Dice) -> Self:
        self._decisions = 0
        for chooser in self.choosers.values():
            chooser.turns = 0
        return self if dice is self._dice else super().throwing(dice)

    def decide(
        self, options: Sequence[Any], lowest: bool = False, *, sees: Any = UNSAID, player: Any = None
    ) -> Any:
        frame = sys._getframe(1)
        # This runs for every decision, so the usual case is written out, and makes no `Decision`.
        mind = lowest if player is None else player
        chooser = self.choosers.get(mind) if type(mind) in _MINDS else None
        if (
            chooser is None
            or chooser.lowest is not lowest
            or (player is not None) is not self._are_named
            or type(options) not in _LISTS
            or not options
        ):
            options, chooser = self._checked(checked_decision(options, lowest, sees=sees, player=player))
        call = self._calls.get((id(frame.f_code), frame.f_lasti)) or self._new_call(frame)
        self._decisions += 1
        if self._decisions > _MOST_DECISIONS:
            raise GoesOnForEver(_GOES_ON)
        turn = chooser.turns = chooser.turns + 1
        way = self.way if turn <= self.patience else AS_PRACTISED
        pick = UNREADABLE
        if call.is_plain:
            try:
                text = marshal.dumps((options, sees), VERSION)  # type: ignore[arg-type]
            except ValueError:
                pass
            else:
                pick = choose(
                    text, self._memory, self._weights, call.word, chooser.word, self.luck, turn, way
                )
        if pick < 0:
            pick = self._pick_with_care(call, chooser, options, sees, way)
        if self.review:
            pick = self.review(call, chooser, Decision(options, chooser.lowest, sees, player), pick)
        return options[pick]

    def pick_in_place_of(self, other: Self, call: Call, chooser: Chooser, decision: Decision) -> int:
        """Answers a decision that `other` has just read, with the same luck."""
        way = self.way if chooser.turns <= self.patience else AS_PRACTISED
        text = self._writer.written(decision.options, decision.sees)
        return choose(
            text, self._memory, self._weights, call.word, chooser.word, other.luck, chooser.turns, way
        )

    def _checked(self, decision: Decision) -> tuple[Sequence[Any], Chooser]:
        options, lowest, _, player = decision
        if self._are_named is None:
            self._are_named = player is not None
        if self._are_named != (player is not None):
            raise ValueError(in_some_calls_text("player"))
        mind = lowest if player is None else player
        if mind not in self.choosers:
            if len(self.choosers) >= limits.LABELS:
                raise ValueError(f"the game has over the limit of {limits.LABELS:,} players.")
            self.choosers[mind] = Chooser(mind, lowest, len(self.choosers))
        if self.choosers[mind].lowest != lowest:
            raise ValueError(two_aims_text(player))
        if type(options) is range and len(options[: limits.VALUES_IN_A_VIEW + 1]) > limits.VALUES_IN_A_VIEW:
            raise CannotBeShown(TOO_LARGE)
        return list(options) if type(options) is range else options, self.choosers[mind]

    def _new_call(self, frame: FrameType) -> Call:
        return self._calls.setdefault((id(frame.f_code), frame.f_lasti), Call(self._site_of(frame)))

    def _pick_with_care(self, call: Call, chooser: Chooser, options: Any, sees: Any, way: int) -> int:
        """It reads any type, and says what is wrong. A call's first view comes here, lest it hold itself."""
        if sees is UNSAID:
            raise TypeError(NEEDS_SEES)
        text = self._writer.written(options, sees)
        call.is_plain, call.is_new = call.is_new, False
        pick = choose(
            text, self._memory, self._weights, call.word, chooser.word, self.luck, chooser.turns, way
        )
        if pick < 0:
            raise CannotBeShown(TOO_LARGE if pick == TOO_MANY else TOO_DEEP)
        return pick
