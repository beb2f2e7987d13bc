"""Ways of writing a game with secrets, each against brute force over all strategies."""

from pathlib import Path

import pytest

from dicesim.own_game.states.solve import solve
from tests.own_game.secrets.judging import assert_best, assert_no_player_gains, assert_trials_fit, solved
from tests.own_game.solving import game_text, mean, rules_of

BEFORE = "from collections import Counter\nfrom decimal import Decimal"
SIDES = {
    "an unread card that can be only one thing": """
deck = dice.shuffle([1, 2, 2])
total = sum(deck[:2])
dice.decide([0], sees=deck[:1])
return total * (dice.decide(deck[:2], sees=deck[:1]) == deck[-1])""",
    "options that are unread cards": """
deck = dice.shuffle([1, 2, 3])
ours, theirs = deck[:2], deck[2:3]
card = dice.decide(ours, sees=None)
return int(card > theirs[0]) * dice.decide([2, 3], lowest=True, sees=theirs) - card""",
    "options that give a card away": """
secret = dice.d(3)
seen = dice.decide([secret > 1], sees=None)
return int(dice.decide([1, 2, 3], sees=None) == secret)""",
    "a roll that is shown in its order": """
faces = dice.roll(2, 3)
return int(dice.decide([0, 1], sees=faces) == (faces[0] > faces[1]))""",
    "a roll that is shown sorted": """
faces = dice.roll(2, 3)
return faces[dice.decide([0, 1], sees=sorted(faces))]""",
    "a roll that is shown as its total": """
faces = dice.roll(2, 3)
return int(dice.decide([1, 2, 3], sees=sum(faces)) == max(faces))""",
    "a hand that is shown as a set": """
deck = dice.shuffle([1, 1, 2, 3])
return int(dice.decide([1, 2], sees=set(deck[:2])) == deck[2])""",
    "a hand that is shown as a count": """
deck = dice.shuffle([1, 1, 2, 3])
return int(dice.decide([1, 2], sees=Counter(deck[:2])) == deck[1])""",
    "a bag that is shown after a draw": """
bag = [1, 2, 1, 3]
drawn = dice.draw(bag)
return int(dice.decide([1, 2, 3], sees=bag[0]) == drawn)""",
    "a card that is taken to be shown": """
deck = dice.shuffle([1, 2, 3])
return int(dice.decide([1, 2, 3], sees=deck.pop()) == deck.pop())""",
    "a view that throws dice": """
secret = dice.d(2)
return int(dice.decide([1, 2], sees=[secret + dice.d(2) for _ in range(2)]) == secret)""",
    "a view that throws dice in a generator": """
secret = dice.d(3)
return int(dice.decide([1, 2, 3], sees=max(map(lambda _: secret + dice.d(2), "ab"))) == secret)""",
    "a view that changes after the call": """
seen = [dice.d(2)]
secret = seen[0]
dice.decide([0], sees=seen)
seen.clear()
return int(dice.decide([1, 2], sees=seen) == secret)""",
    "a named view that is made before a throw": """
secret = 0
view = (secret,)
secret = dice.d(2)
return int(dice.decide([1, 2], sees=view) == secret)""",
    "a list that is appended to and shown": """
faces = []
for _ in range(2):
    faces.append(dice.d(3))
return sum(faces) * dice.decide([-1, 1], sees=faces) * (-1) ** sum(faces)""",
    "true and one look different": """
secret = dice.choice([True, 1])
return int(dice.decide([0, 1], sees=secret) == (type(secret) is bool))""",
    "two calls on one line": """
secret = dice.d(2)
return int((dice.decide([1, 2], sees=0) if secret == 1 else dice.decide([1, 2], sees=0)) == secret)""",
    "one call that is reached in two ways": """
def guess():
    return dice.decide([1, 2], sees=None)
return int(guess() == 1) if dice.d(3) == 1 else int(guess() == 2)""",
    "a call under another name": """
ask, secret = dice.decide, dice.d(3)
return int(ask([1, 2, 3],
               sees=secret % 2) == secret)""",
    "how often it is asked gives a secret away": """
secret, guess = dice.d(3), 0
for _ in range(secret):
    guess = dice.decide([1, 2, 3], sees=None)
return int(guess == secret)""",
    "a counter that neither side is shown": """
score = 0
for _ in range(2):
    secret = dice.d(2)
    guess = dice.decide([1, 2], sees=None)
    score += secret * (guess == dice.decide([1, 2], lowest=True, sees=secret))
return score""",
    "a side that is seldom asked": """
secret = dice.d(3)
if secret == 3:
    return dice.decide([4, 5], lowest=True, sees=None)
return dice.decide([1, 2], sees=None) * (2 * secret - 3)""",
    "only a side that wants the lowest": """
secret = dice.d(4)
return abs(dice.decide(range(5), lowest=True, sees=secret > 1) - secret)""",
    "equal options": """
ours = dice.decide([1, 1, 2], sees=None)
return ours * (ours == dice.decide([2, 1, 2], lowest=True, sees=None))""",
    "a decimal": """
secret = dice.d(2)
return int(dice.decide([1, 2], sees=Decimal(secret) / 4) == secret)""",
}


@pytest.mark.thorough(keep_every=3)
@pytest.mark.parametrize("body", SIDES.values(), ids=SIDES)
def test_no_strategy_beats_the_one_that_is_found(body):
    assert_best(rules_of(game_text(body, before=BEFORE)))


PLAYERS = {
    "a huge penalty": """
moves = [dice.decide([0, 1, 2], player=player, sees=None) for player in "ab"]
return {"a": -(10**13), "b": 10**13} if moves[0] == 2 else {"a": moves[0], "b": moves[1]}""",
    "payoffs that are counted up": """
ann = bob = 0
for _ in range(2):
    ann += dice.decide([0, 1], player="ann", sees=None)
    bob += dice.decide([0, 2], player="bob", sees=None)
return {"ann": ann, "bob": bob}""",
    "a payoff of nothing": """
secret = dice.d(2)
is_found = dice.decide([1, 2], player=0, sees=secret) == dice.decide([1, 2], player=1, sees=None)
return {0: secret * (not is_found), 1: 2 - secret * (not is_found)}""",
    "a secret that helps none of three": """
secret, moves = dice.d(2), []
for player in "abc":
    moves.append(dice.decide([0, 1], player=player, sees=moves))
return {"a": secret + moves[2], "b": moves[1] - 2 * moves[0], "c": moves[2] == moves[0]}""",
}


@pytest.mark.parametrize("body", PLAYERS.values(), ids=PLAYERS)
def test_no_player_gains_by_playing_otherwise(body):
    assert_no_player_gains(rules_of(game_text(body)), lambda result, player: result[player])


def test_a_draw_is_worth_half_a_win_to_each_of_two_players():
    body = """
if dice.decide(["offer", "play"], player="ann", sees=None) == "offer":
    return "draw"
dice.decide(["go"], player="bob", sees=None)
return "ann" if dice.d(5) <= sides else "bob" """
    for sides, chances in [(2, {"draw": 1}), (3, {"ann": 0.6, "bob": 0.4})]:
        solution = solved(rules_of(game_text(body, "dice, sides=1"), sides=sides))
        assert solution.answers["result"].chances == pytest.approx(chances)


def test_a_lone_player_would_rather_win_than_draw():
    body = 'return dice.decide(["draw", "ann"], player="ann", sees=None)'
    assert solved(rules_of(game_text(body))).answers["result"].chances == {"ann": 1}


@pytest.mark.parametrize("perfect_information", [False, True])
def test_a_tie_that_changes_anothers_payoff_is_pointed_out(perfect_information):
    sees = "" if perfect_information else ", sees=None"
    body = f"""
for player in "ab":
    dice.decide([0], player=player{sees})
return dice.decide(["b", "a"], player="c"{sees})"""
    text = game_text(body).replace("(perfect_information=True)", f"({perfect_information=})")
    solution = solved(rules_of(text))
    assert solution.answers["result"].chances == {"b": 1}
    [note] = solution.policy.notes
    assert "line 7, c can have equally good options" in note


def test_calls_at_the_same_place_of_two_files_are_told_apart():
    for name in ("left", "right"):
        Path(f"{name}.py").write_text("def guess(dice):\n    return dice.decide([1, 2], sees=None)\n")
    body = "return int(left.guess(dice) == 1 if dice.d(2) == 1 else right.guess(dice) == 2)"
    rules = rules_of(game_text(body, before="import left, right"))
    assert mean(assert_best(rules).answers["result"]) == 1


@pytest.mark.parametrize(
    ("payoff", "value"),
    [
        ("gain + 10**9", 10**9 + 2 / 3),
        ("gain * 1e-12", 2e-12 / 3),
        ("-(10**12) if ours == 3 else gain", 2 / 3),
        ("10**12 if theirs == 3 else gain", 2 / 3),
        ("gain * dice.chance(1e-12)", 2e-12 / 3),
    ],
)
def test_an_equilibrium_is_as_exact_whatever_the_size_of_the_payoffs(payoff, value):
    body = f"""
ours = dice.decide([1, 2, 3], sees=None)
theirs = dice.decide([1, 2, 3], lowest=True, sees=None)
gain = -1 if ours == 3 else 3 if theirs == 3 else ours * (ours == theirs)
return {payoff}"""
    solution = solved(rules_of(game_text(body)))
    assert mean(solution.answers["result"]) == pytest.approx(value, rel=1e-9, abs=0)
    assert solution.policy.places[0].chances[0].tolist() == pytest.approx([2 / 3, 1 / 3, 0], abs=1e-7)


REMEMBERED = {
    "through throws that may come round again": """
secret = dice.d(3)
dice.decide(["go"], sees=secret)
while dice.d(2) == 1:
    dice.decide(["go"], sees=None)
return dice.decide([1, 2, 3], sees=None) == secret""",
    "by a chooser who might wait for ever": """
secret = dice.d(3)
dice.decide(["go"], sees=secret)
while (guess := dice.decide([0, 1, 2, 3], sees=None)) == 0:
    pass
return guess == secret""",
    "from the other side's move": """
while True:
    hidden = dice.decide([1, 2], lowest=True, sees=None)
    dice.decide(["go"], sees=hidden)
    if dice.decide([1, 2], sees=None) != hidden:
        return False
    if dice.d(3) == 1:
        return True""",
}


@pytest.mark.parametrize("body", REMEMBERED.values(), ids=REMEMBERED)
def test_what_was_seen_earlier_is_remembered_in_a_game_with_loops(body):
    solution = solved(rules := rules_of(game_text(body)))
    assert mean(solution.answers["result"]) == pytest.approx(1)
    assert_trials_fit(rules, solution, 200)


def test_a_last_turn_is_found_although_open_play_is_settled_long_before_it():
    body = """
secret = dice.d(2)
for _ in range(100):
    if dice.decide([1, 2], sees=None) == secret or dice.d(10) > 1:
        break
return dice.decide([1, 2], sees=None) == secret"""
    assert mean(solved(rules_of(game_text(body))).answers["result"]) == pytest.approx(0.55)


def test_players_may_be_members_of_an_enum():
    body = """
ours, theirs = [dice.decide([1, 2], player=seat, sees=None) for seat in list(Seat)]
return {Seat.NORTH: ours * (ours == theirs), Seat.SOUTH: -ours * (ours == theirs)}"""
    rules = rules_of(game_text(body, before="import enum\nSeat = enum.Enum('Seat', 'NORTH SOUTH')"))
    assert solved(rules).answers["result"].moments["NORTH"][0] == pytest.approx(2 / 3)


def test_a_chooser_who_could_put_off_a_guess_for_ever_is_not_taken_to_know_the_answer():
    body = """
if dice.decide(["settle", "dare"], lowest=True, sees=None) == "settle":
    return 9
secret = dice.d(2)
while (guess := dice.decide([0, 1, 2], sees=None)) == 0:
    pass
return 10 * (guess == secret)"""
    solution = solve(rules_of(game_text(body)).game(), None)
    assert solution.is_refusal
    assert "Something that matters is hidden, and a position can come round again" in solution.why_not
