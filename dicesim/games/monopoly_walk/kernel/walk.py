"""Walks a token round the board, really throwing the dice and drawing the cards."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.kernels.compiling import inlined, inner, kernel
from dicesim.games.monopoly_board.board import CHANCE_DECK, IN_JAIL, MOST_CARDS, Action, Board, Kind
from dicesim.games.monopoly_board.packed import pack_board
from dicesim.games.monopoly_walk.inputs.parameters import WalkParameters
from dicesim.games.monopoly_walk.inputs.tallies import Counts
from dicesim.games.monopoly_walk.kernel.moves import NO_DECK, SETTLED, SQUARE_MASK, Moves, ends_turn, moves_of

_BATCH = 1024
_COUNTS = np.dtype(
    [(name, np.int64, IN_JAIL + 1) for name in ("landings", "turn_ends", "pips", "extra_rates", "card_rent")]
)
_TABLE = np.dtype(
    [("dice", np.uint8, (2, _BATCH)), ("order", np.uint64, (2, MOST_CARDS)), ("top", np.uint64, 2)]
)

# Without Numba's reference counting, which would cost more than the walk itself.


class _Walk(NamedTuple):
    rolls: int
    burn_in: int
    by_turn: bool
    """It says whether those two are numbers of turns."""
    sides: int
    shuffled: bool
    board: Any
    moves: Moves
    table: Any
    """It holds the dice thrown in advance, and the decks."""


def walk(board: Board, p: WalkParameters, key: str, start: int, stop: int) -> Counts:
    packed, table = pack_board(board), np.zeros(1, _TABLE)[0]
    counts = np.zeros(stop - start, _COUNTS)
    shuffled, moves = p.decks == "shuffled", moves_of(board, p)
    setup = _Walk(p.rolls, p.burn_in, p.counting.by_turn, p.sides, shuffled, packed, moves, table)
    _walks(setup, rng.key_words(key), start, counts, np.zeros(1, _COUNTS)[0])
    usual = np.where(packed["kind"] == Kind.UTILITY, counts["pips"], counts["landings"])
    counted = counts["turn_ends" if p.counting.counts_turn_ends else "landings"]
    return Counts(counted, usual + counts["extra_rates"], counts["card_rent"])


@kernel(error_model="numpy")
def _walks(walk: _Walk, key: rng.Key, start: int, counts: NDArray, uncounted: Any) -> None:
    lanes = rng.new_lanes()
    for trial in range(len(counts)):
        rng.seed_lanes(lanes, key, start + trial)
        if walk.shuffled:
            _shuffle_decks(walk, lanes.spare)
        state = uint64(0)
        for length, into in (walk.burn_in, uncounted), (walk.rolls, counts[trial]):
            left = length
            while left:
                size = min(_BATCH, left)  # A turn takes at least one roll, so these are never too many.
                for die in range(2):
                    rng.fill_below(lanes, walk.sides, walk.table.dice[die, :size], 1)
                state, played = _play(walk, lanes.spare, state, size, into)
                left -= played


@inner
def _shuffle_decks(walk: _Walk, stream: rng.Stream) -> None:
    for deck in range(2):
        order = walk.table.order[deck, : walk.board.deck_size[deck]]
        for card in range(len(order)):
            order[card] = card
        rng.shuffle(stream, order)
        walk.table.top[deck] = 0


@inlined
def _play(walk: _Walk, stream: rng.Stream, state: Any, rolls: int, counts: Any) -> tuple[Any, int]:
    """Return the state after these rolls, and how many of the walk's rolls or turns they made."""
    if not walk.by_turn:
        for roll in range(rolls):
            state = _roll(walk, stream, state, roll, counts)
        return state, rolls
    turns: Any = 0
    for roll in range(rolls):
        state = _roll(walk, stream, state, roll, counts)
        ended = np.int64(ends_turn(state))
        counts.turn_ends[state & uint64(SQUARE_MASK)] += ended
        turns += ended
    return state, turns


@inlined
def _roll(walk: _Walk, stream: rng.Stream, state: Any, roll: int, counts: Any) -> Any:
    first, second = np.int64(walk.table.dice[0, roll]), np.int64(walk.table.dice[1, roll])
    pips = first + second
    state = uint64(walk.moves.thrown[uint64(2 * pips + (first == second)), state])
    if walk.moves.deck[state] != NO_DECK:
        state = _follow_cards(walk, stream, state, pips, counts)
    counts.landings[state & uint64(SQUARE_MASK)] += 1
    counts.pips[state & uint64(SQUARE_MASK)] += pips
    return state


@inlined
def _follow_cards(walk: _Walk, stream: rng.Stream, state: Any, pips: int, counts: Any) -> Any:
    deck = uint64(walk.moves.deck[state])
    while True:
        position = _draw(walk, stream, deck)
        state = uint64(walk.moves.drawn[deck, position, state])
        if state >= uint64(SETTLED):
            return state - uint64(SETTLED)
        card = walk.board.cards[deck, position]
        if card.action == Action.NEAREST:
            _count_surcharge(walk, card, state & uint64(SQUARE_MASK), pips, counts)
            return state
        deck = uint64(CHANCE_DECK if card.action == Action.FINE_OR_CHANCE else walk.moves.deck[state])


@inlined
def _draw(walk: _Walk, stream: rng.Stream, deck: Any) -> Any:
    size = walk.board.deck_size[deck]
    if not walk.shuffled:
        return uint64(rng.below(stream, size))
    top = walk.table.top[deck]
    following = top + uint64(1)
    walk.table.top[deck] = following * uint64(following < uint64(size))
    return walk.table.order[deck, top]


@inlined
def _count_surcharge(walk: _Walk, card: Any, square: Any, pips: int, counts: Any) -> None:
    usual = pips if walk.board.kind[square] == Kind.UTILITY else 1
    if card.dice_times:
        # The fresh throw moves no one, so it counts at its mean.
        counts.card_rent[square] += card.dice_times * (walk.sides + 1)
        counts.extra_rates[square] -= usual
    else:
        counts.extra_rates[square] += usual * (card.rent_times - 1)
