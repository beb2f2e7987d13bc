"""The walk as a Markov chain, for exact answers. It shares no movement code with the kernel."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.games.monopoly_board.board import CHANCE_DECK, IN_JAIL, SQUARES, Action, Board, Card, Kind
from dicesim.games.monopoly_walk.inputs.parameters import WalkParameters
from dicesim.games.monopoly_walk.inputs.tallies import Counts

_VARIANCE_BUDGET = 10**10  # Multiplications.
_SETTLED = 1e-14
_SQUARINGS = 8  # Follows a turn for 256 rolls. With two-sided dice, one turn in 10^77 is longer.


class _State(NamedTuple):
    square: int
    run: int
    """This counts doubles in a row or, in jail, tries that failed."""


class _Ending(NamedTuple):
    chance: float
    square: int
    card: Card | None
    """This is the card that brought the token here."""


class Chain:
    """This chain is for decks that are drawn with replacement, or not at all."""

    def __init__(self, board: Board, rules: WalkParameters) -> None:
        self._board = board
        self._rules = rules
        self._endings = cache(self._find_endings)
        runs = range(max(rules.doubles_to_jail, 2))
        states = [_State(square, run) for square in range(SQUARES) for run in runs]
        states += [_State(IN_JAIL, tries) for tries in range(3)]
        self._index = {state: position for position, state in enumerate(states)}
        self._squares = np.array([state.square for state in states])
        self._step = np.zeros((len(states), len(states)))
        self._yields = Counts(*np.zeros((3, len(states), IN_JAIL + 1)))
        throws = Counter((a + b, a == b) for a, b in product(range(1, rules.sides + 1), repeat=2))
        for state, ((pips, is_double), ways) in product(states, throws.items()):
            self._add_throw(state, pips, is_double, ways / rules.sides**2)
        if rules.counting.by_turn:
            self._join_rolls_into_turns(states)
        self._start = _powers(self._step, rules.burn_in)[0][self._index[_State(0, 0)]]

    def mean_counts(self) -> Counts:
        """Return the mean counts of the same finite walk as is simulated, as a single row."""
        steps_from = self._start @ _powers(self._step, self._rules.rolls)[1]
        return Counts(*((steps_from @ table)[None] for table in self._yields))

    def std_devs(self, weights: NDArray) -> NDArray:
        """Return the spread of the walk's sum of each column of `weights`, a row a square.

        It is NaN past the budget.

        NaN too for the landings of whole turns, since a step's last state does not tell them.
        """
        gain, chances = weights[self._squares], self._start
        if not self._rules.counting.is_share:
            return np.full(gain.shape[1], np.nan)
        # By state: the sum so far less its mean, times the chance of being there.
        lead, variance = np.zeros(gain.shape), np.zeros(gain.shape[1])
        for roll in range(1, _VARIANCE_BUDGET // (len(gain) * gain.size)):
            before, carried = lead, self._step.T @ lead
            chances = chances @ self._step
            surprise = gain - chances @ gain
            added = 2 * (carried * surprise).sum(axis=0) + chances @ surprise**2
            lead = carried + chances[:, None] * surprise
            variance += added
            if roll == self._rules.rolls or np.abs(lead - before).max() < _SETTLED < np.abs(lead).max():
                return np.sqrt(np.maximum(variance + (self._rules.rolls - roll) * added, 0))
        return np.full(gain.shape[1], np.nan)

    def _join_rolls_into_turns(self, states: list[_State]) -> None:
        """Make a step of the chain a whole turn, which yields the rent of all its rolls."""
        goes_on = np.array([state.run > 0 and state.square != IN_JAIL for state in states])
        # A sum of powers, not an inverse, so that what cannot happen has a chance of exactly 0.
        rolls_from, power = np.eye(len(states)), self._step * goes_on
        for _ in range(_SQUARINGS):
            rolls_from, power = rolls_from + power @ rolls_from, power @ power
        self._step = rolls_from @ (self._step * ~goes_on)
        self._yields = Counts(*(rolls_from @ table for table in self._yields))
        if self._rules.counting.counts_turn_ends:
            self._yields = self._yields._replace(landings=self._step @ np.eye(IN_JAIL + 1)[self._squares])

    def _add_throw(self, state: _State, pips: int, is_double: bool, chance: float) -> None:
        row, moved = self._index[state], self._thrown(state, pips, is_double)
        for ending in self._endings(moved.square):
            newly_jailed = ending.square == IN_JAIL and moved.square != IN_JAIL
            weight, at = chance * ending.chance, (row, ending.square)
            self._step[row, self._index[_State(ending.square, 0 if newly_jailed else moved.run)]] += weight
            self._yields.landings[at] += weight
            if ending.card and ending.card.dice_times:
                self._yields.card_rent[at] += weight * ending.card.dice_times * (self._rules.sides + 1)
            elif ending.square != IN_JAIL:
                is_utility = self._board.squares[ending.square].kind == Kind.UTILITY
                times = ending.card.rent_times if ending.card else 1
                self._yields.rates_due[at] += weight * times * (pips if is_utility else 1)

    def _thrown(self, state: _State, pips: int, is_double: bool) -> _State:
        """Return where the dice alone take the token."""
        rules, jail = self._rules, self._board.jail
        if state.square == IN_JAIL and rules.jail == "stay":
            if is_double or state.run == 2:
                return _State((jail + pips) % SQUARES, int(is_double and rules.roll_after_jail_doubles))
            return _State(IN_JAIL, state.run + 1)
        square, run = (jail, 0) if state.square == IN_JAIL else state
        if not is_double or not rules.doubles_to_jail:
            return _State((square + pips) % SQUARES, int(is_double))
        if run + 1 >= rules.doubles_to_jail:
            return _State(IN_JAIL, 0)
        return _State((square + pips) % SQUARES, run + 1)

    def _find_endings(self, square: int) -> list[_Ending]:
        """Find where a token that arrives on a square comes to rest."""
        kind = None if square == IN_JAIL else self._board.squares[square].kind
        if kind == Kind.GO_TO_JAIL and self._rules.go_to_jail:
            return [_Ending(1.0, IN_JAIL, None)]
        if kind not in (Kind.CHANCE, Kind.CHEST) or self._rules.decks == "none":
            return [_Ending(1.0, square, None)]
        merged: dict[tuple[int, Card | None], float] = {}
        for ending in self._drawn(square, kind - Kind.CHANCE):
            merged[ending[1:]] = merged.get(ending[1:], 0) + ending.chance
        return [_Ending(chance, *place) for place, chance in merged.items()]

    def _drawn(self, square: int, deck: int) -> Iterator[_Ending]:
        cards = self._board.decks[deck]
        for card in cards:
            destination = self._board.destination(card, square)
            if card.action == Action.FINE_OR_CHANCE and self._rules.take_chance:
                endings = list(self._drawn(square, CHANCE_DECK))
            elif destination is None:
                endings = [_Ending(1.0, square, None)]
            else:
                endings = [ending._replace(card=ending.card or card) for ending in self._endings(destination)]
            yield from (ending._replace(chance=ending.chance / len(cards)) for ending in endings)


def _powers(step: NDArray, n: int) -> tuple[NDArray, NDArray]:
    """Find the nth power, and the sum of all lower ones, by doubling."""
    power, total = np.eye(len(step)), np.zeros_like(step)
    for bit in f"{n:b}":
        power, total = power @ power, total + power @ total
        if bit == "1":
            power, total = power @ step, total + power
        power /= power.sum(axis=1, keepdims=True)  # Rounding would otherwise double with each squaring.
    return power, total
