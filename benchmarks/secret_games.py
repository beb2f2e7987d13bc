"""Games with hidden cards and dice, as a user would write them, under the rules that OpenSpiel gives them."""

import dicesim
from dicesim import Dice


@dicesim.model
def leduc_poker(dice: Dice) -> int:
    """The first player's gain. A pair with the table's card beats any single card."""
    deck = dice.shuffle([1, 1, 2, 2, 3, 3])
    cards, stakes, table, bets = [deck.pop(), deck.pop()], [1, 1], None, ""
    for step in (2, 4):
        if step == 4:
            table = deck.pop()
        seat = raises = moves = 0
        while moves < 2 or stakes[0] != stakes[1]:
            options = ["fold", "call"] if raises else ["call"]
            if raises < 2:
                options.append("raise")
            move = dice.decide(options, lowest=seat == 1, sees=(cards[seat], table, bets))
            if move == "fold":
                return stakes[1] if seat == 1 else -stakes[0]
            stakes[seat] = stakes[1 - seat]
            if move == "raise":
                stakes[seat] += step
                raises += 1
            seat, moves, bets = 1 - seat, moves + 1, bets + move[0]
    ours, theirs = (cards[0] == table, cards[0]), (cards[1] == table, cards[1])
    return stakes[0] * ((ours > theirs) - (ours < theirs))


@dicesim.model
def liars_dice(dice: Dice, sides: int = 6, each: int = 1) -> int:
    """It is 1 if the first player wins, and else -1. The highest face is wild."""
    cups = [sorted(dice.roll(each, sides)), sorted(dice.roll(each, sides))]
    bids = [(count, face) for count in range(1, 2 * each + 1) for face in range(1, sides + 1)]
    bid, seat = dice.decide(bids, sees=(cups[0], None)), 1
    while True:
        higher = [other for other in bids if other > bid]
        answer = dice.decide([*higher, "liar"], lowest=seat == 1, sees=(cups[seat], bid))
        if answer == "liar":
            is_true = sum(face in (bid[1], sides) for face in cups[0] + cups[1]) >= bid[0]
            return 1 if is_true == (seat == 1) else -1
        bid, seat = answer, 1 - seat
