"""Games with secrets or several players, whose values others have found."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import dicesim


class Hand(NamedTuple):
    gain: int
    pot: int
    ending: str


@dicesim.model
def kuhn_poker(dice) -> Hand:
    deck, bets = dice.shuffle([1, 2, 3]), []
    while bets not in (["pass", "pass"], ["bet", "bet"], ["pass", "bet", "bet"]):
        seat = len(bets) % 2
        bets.append(dice.decide(["pass", "bet"], lowest=seat == 1, sees=(deck[seat], bets)))
        if bets[-2:] == ["bet", "pass"]:
            return Hand(1 if seat else -1, 3, "fold")
    stake = 2 if "bet" in bets else 1
    return Hand(stake if deck[0] > deck[1] else -stake, 2 * stake, "showdown")


class Sign(Enum):
    ROCK, PAPER, SCISSORS = range(3)


PRIZES = {(Sign.ROCK, Sign.SCISSORS): 2, (Sign.SCISSORS, Sign.PAPER): 3, (Sign.PAPER, Sign.ROCK): 1}


@dicesim.model
def uneven_signs(dice) -> int:
    ours = dice.decide(list(Sign), sees=None)
    theirs = dice.decide(list(Sign), lowest=True, sees=None)
    return PRIZES.get((ours, theirs), 0) - PRIZES.get((theirs, ours), 0)


@dicesim.model
def morra(dice) -> dict[str, int]:
    """Each shows one finger or two, and the total is paid to "odd" or to "even"."""
    fingers = 0
    for player in ("odd", "even"):
        fingers += dice.decide([1, 2], player=player, sees=())
    gain = fingers if fingers % 2 else -fingers
    return {"odd": gain, "even": -gain}


@dicesim.model
def goofspiel(dice) -> int:
    """The first player's lead in points, after bids of 1 and 3 have settled the prize of 3."""
    hands, lead = [[2, 3, 4], [1, 2, 4]], -3
    for prize in dice.shuffle([1, 2, 4]):
        bid = dice.decide(hands[0], sees=(prize, hands[1]))
        answer = dice.decide(hands[1], lowest=True, sees=(prize, hands[0]))
        hands[0].remove(bid)
        hands[1].remove(answer)
        lead += prize * ((bid > answer) - (bid < answer))
    return lead


@dicesim.model
def le_her(dice) -> bool:
    """Whether the first player wins. A king blocks a swap, and the dealer wins a tie."""
    deck = dice.shuffle(list(range(1, 14)) * 4)
    first, dealer, given = deck.pop(), deck.pop(), None
    if dice.decide(["keep", "swap"], sees=first) == "swap" and dealer != 13:
        first, dealer, given = dealer, first, dealer
    if dice.decide(["keep", "swap"], lowest=True, sees=(dealer, given)) == "swap" and deck[-1] != 13:
        dealer = deck.pop()
    return first > dealer


@dicesim.model
def inspection(dice, days: int = 5, visits: int = 2) -> int:
    """The inspector gains 1 for catching a breach, and loses 1 for missing it."""
    for _ in range(days):
        comes = dice.decide([False, True] if visits else [False], sees=None)
        if dice.decide([False, True], lowest=True, sees=visits):
            return 1 if comes else -1
        visits -= comes
    return 0


@dicesim.model
def secretary(dice, count: int = 5) -> bool:
    """The chooser is not told how many have come, and so must count them."""
    best = 0
    for merit in dice.shuffle(range(1, count + 1)):
        if dice.decide(["next", "hire"], sees=merit > best) == "hire":
            return merit == count
        best = max(best, merit)
    return False


@dicesim.model
def calling_cards(dice, count: int = 4) -> int:
    """The chooser calls each card before it is turned, and is shown only the one before."""
    right, last = 0, None
    for card in dice.shuffle(range(count)):
        right += dice.decide(range(count), sees=last) == card
        last = card
    return right


@dataclass
class Contestant:
    name: str
    score: int = 0

    def spin(self, dice, to_beat):
        self.score = dice.d(20)
        if dice.decide([False, True], player=self.name, sees=(self, to_beat)):
            self.score += dice.d(20)
        return self.score if self.score <= 20 else 0


@dicesim.model
def big_wheel(dice) -> str:
    best, leaders = 0, []
    for name in ("first", "second", "third"):
        score = Contestant(name).spin(dice, (best, len(leaders)))
        if score > best:
            best, leaders = score, []
        if score == best:
            leaders.append(name)
    return dice.choice(leaders)


@dicesim.model(perfect_information=True)
def three_firms(dice) -> dict[int, int]:
    """Each in turn picks how much to make, and the price is 16 less the total."""
    made = []
    for firm in range(3):
        made.append(dice.decide(range(0, 16 - sum(made) + 1, 16 >> (firm + 1)), player=firm))
    return {firm: made[firm] * (16 - sum(made)) for firm in range(3)}


@dicesim.model
def pig(dice, goal: int = 100, is_named: bool = False) -> bool:
    scores, seat = [0, 0], 0
    while True:
        pot = 0
        while (face := dice.d(6)) != 1:
            pot += face
            if scores[seat] + pot >= goal:
                return seat == 0
            if is_named:
                view = {"mine": scores[seat], "theirs": scores[1 - seat], "pot": pot}
                move = dice.decide(["roll", "hold"], lowest=seat == 1, sees=view)
            else:
                move = dice.decide(["roll", "hold"], lowest=seat == 1, sees=(scores, pot))
            if move == "hold":
                scores[seat] += pot
                break
        seat = 1 - seat
