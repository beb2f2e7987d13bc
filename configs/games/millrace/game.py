"""Millrace: build a town by the river, and be the first to reach the target in fame."""

import logging
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

import dicesim

from .cards import CARDS, CARGO_DIE
from .pieces import Deck, Player

SEATS = ("first", "second", "third", "fourth")
# The names come from cards.csv, so a sweep can say `banned: all`, and a misspelt name is refused.
Ban = Literal["nothing", *CARDS]  # type: ignore[valid-type]
# A sweep passes over these lines, and `dicesim replay` shows them among the throws.
story = logging.getLogger("millrace")


@dataclass(frozen=True)
class Rules:
    target: int = 40
    hand_size: int = 3
    dice: int = 2
    starting_coins: int = 3
    sale_price: int = 2
    seat_bonus: int = 0
    """The extra coins with which a player starts, for each player who sits before them."""
    most_rounds: int = 30
    """After so many rounds, the game is a draw."""


USUAL_RULES = Rules()


class Result(NamedTuple):
    winner: str
    rounds: int
    edge: dict[str, float]
    """For each card, how many more copies were dealt to the winner than to the average player."""
    first_wins: bool
    fame: dict[str, list[int]]
    """Each seat's fame after each of its turns."""
    lead: list[int]
    """After each whole round, the first player's fame less that of the best rival."""
    leader_wins: list[bool | None]
    """After each whole round, whether the player with the most fame goes on to win. A tie has no leader."""
    winning_town: set[str] | None
    """The cards that the winner built."""
    first_town: set[str]
    """The cards that the first player built."""


@dicesim.model
def play(
    dice: dicesim.Dice,
    players: Literal[2, 3, 4] = 3,
    banned: Ban = "nothing",
    banned_for_first: Ban = "nothing",
    rules: Rules = USUAL_RULES,
) -> Result:
    """In a turn, roll for cargo, then build or sell a card. The game ends as soon as anyone has won."""
    deck = Deck(dice, banned)
    table = []
    for earlier, seat in enumerate(SEATS[:players]):
        hand = deck.draw(rules.hand_size)
        table.append(Player(seat, rules.starting_coins + earlier * rules.seat_bonus, list(hand), hand))
        story.info("%s is dealt %s", seat, ", ".join(hand))
    table[0].may_not_build = banned_for_first
    for round_number in range(1, rules.most_rounds + 1):
        for at, player in enumerate(table):
            rivals = table[at + 1 :] + table[:at]
            roll_for_cargo(dice, player, rivals, rules)
            if player.fame < rules.target and player.hand:
                play_a_card(dice, player, rivals, deck, rules)
            player.fame_by_round.append(player.fame)
            story.info("round %d: %s has %d fame", round_number, player.seat, player.fame)
            if player.fame >= rules.target:
                return result_of(table, player, round_number)
    return result_of(table, None, rules.most_rounds)


def roll_for_cargo(dice: dicesim.Dice, player: Player, rivals: list[Player], rules: Rules) -> None:
    """Roll the dice, roll one of them again if you like, and unload them all."""
    cargoes = sorted(dice.choice(CARGO_DIE) for _ in range(rules.dice + player.extra_dice))
    options = ["keep", *sorted(set(cargoes))]
    unwanted = dice.decide(options, player=player.seat, sees=player.view(rivals))
    if unwanted != "keep":
        cargoes.remove(unwanted)
        cargoes.append(dice.choice(CARGO_DIE))
    for cargo in cargoes:
        player.unload(cargo, rivals)


def play_a_card(dice: dicesim.Dice, player: Player, rivals: list[Player], deck: Deck, rules: Rules) -> None:
    """Build a card that you can pay for, or sell any card. Then draw another."""
    names = sorted(set(player.hand))
    options = [("build", name) for name in names if player.can_build(name)]
    options += [("sell", name) for name in names]
    action, name = dice.decide(options, player=player.seat, sees=player.view(rivals))
    player.hand.remove(name)
    if action == "build":
        player.build(name)
    else:
        player.coins += rules.sale_price
        deck.sold.append(name)
    player.hand += deck.draw(1)


def result_of(table: list[Player], winner: Player | None, rounds: int) -> Result:
    # The last round is left out unless everyone had a turn in it.
    standings = list(zip(*(player.fame_by_round for player in table), strict=False))
    return Result(
        winner=winner.seat if winner else "draw",
        rounds=rounds,
        edge=edge_of(winner, table) if winner else {},
        first_wins=winner is table[0],
        fame={player.seat: player.fame_by_round for player in table},
        lead=[fames[0] - max(fames[1:]) for fames in standings],
        leader_wins=[
            table[fames.index(max(fames))] is winner if fames.count(max(fames)) == 1 else None
            for fames in standings
        ],
        winning_town=set(winner.town) if winner else None,
        first_town=set(table[0].town),
    )


def edge_of(winner: Player, table: list[Player]) -> dict[str, float]:
    """The deal is pure chance, so a card that is dealt to winners more than to others helps them win."""
    dealt = Counter(name for player in table for name in player.dealt)
    return {name: winner.dealt.count(name) - copies / len(table) for name, copies in dealt.items()}
