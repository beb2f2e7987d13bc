"""A deciding game that has no sure answer is refused, with its line and the words to add."""

import pytest

from dicesim.own_game.states.solve import solve
from tests.own_game.secrets.judging import solved
from tests.own_game.solving import game_text, mean, rules_of

BEFORE = "import copy, operator\nfrom collections import deque\nfrom itertools import islice"


def refusal(text):
    solution = solve(rules_of(text).game(), None)
    assert solution.is_refusal, solution.answers
    assert not solution.answers
    return solution.why_not


def undeclared(body):
    return game_text(body).replace("(perfect_information=True)", "")


def assert_points_at(why, text, words):
    """The refusal quotes the line that has these words, with its number."""
    number, line = next(pair for pair in enumerate(text.splitlines(), 1) if words in pair[1])
    assert f"game.py, line {number}:\n    {line.strip()}" in why


def test_a_game_that_does_not_say_what_is_seen_is_told_both_ways_on():
    text = undeclared("under_the_cup = dice.d(6)\nreturn dice.decide(range(1, 7)) == under_the_cup")
    why = refusal(text)
    assert_points_at(why, text, "decide")
    for words in ("would know under_the_cup", "@dicesim.model(perfect_information=True)", "sees="):
        assert words in why


@pytest.mark.thorough(keep_every=4)
@pytest.mark.parametrize("chance", [1e-9, 1, 1e-3, 1e-25])
def test_it_is_refused_however_seldom_it_decides(chance, cli, tmp_path):
    body = f"secret = dice.d(6)\nreturn dice.chance({chance}) and dice.decide([1, 2]) == secret"
    (tmp_path / "game.py").write_text(text := undeclared(body))
    status, out, error = cli("odds", "game.py:play")
    assert status
    assert "exact" not in out
    assert "does not say what its chooser sees" in error
    assert_points_at(error, text, "decide")


@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        (", sees=1", "", "sees"),
        ("", ", sees=None", "sees"),
        (", sees=1, player='a'", ", sees=1", "player"),
        (", sees=1", ", sees=1, player='a'", "player"),
        (", player='a'", "", "player"),
    ],
)
def test_sees_and_player_are_given_in_every_call_or_in_none(first, second, word):
    text = game_text(
        f"dice.decide([1, 2]{first})\nif dice.d(99) == 1:\n    dice.decide([3]{second})\nreturn 1"
    )
    why = refusal(text.replace(".model\n", ".model(perfect_information=True)\n"))
    assert f"It gives `{word}=` in some calls of dice.decide. Give it in all of them." in why
    assert_points_at(why, text, "[3]")


@pytest.mark.thorough(keep_every=3)
@pytest.mark.parametrize(
    "cut",
    [
        "hand = deck[-1:]",
        "hand = deck[3:]",
        "hand = deck[3:4]",
        "hand = deck[:-2:-1]",
        "hand = deck[::2]",
        "hand = deck[slice(3, None)]",
        "hand = operator.getitem(deck, slice(3, None))",
        "hand = list(deck[3:])",
        "hand = copy.copy(deck[3:])",
        "hand = [0] + deck[3:]",
        "hand = deque(deck[3:])",
        "hand = deque(deck, 1)",
        "hand = list(deque(deck[3:]))",
        "hand = deck[2:] + deck[:2]",
        "hand = deck[:]; del hand[:3]",
        "hand = deck[:]; hand[:3] = []",
        "hand = deck; deck[:] = deck[3:]",
        "hand = dice.shuffle([5, 6]) + deck[3:]",
        "hand = dice.shuffle([5, 6]); hand += deck[3:]",
        "hand = dice.shuffle([5, 6]); hand[2:] = deck[3:]",
        "hand = dice.shuffle(deck[2:])",
        "hand = deck[2:]; dice.shuffle(hand)",
        "hand = deck[2:]; dice.choice(hand)",
        "hand = deck[2:]; found = 1 in hand",
        "hand = copy.deepcopy(deck[2:])",
        "hand = deck; found = deck.index(1)",
        "hand = deck; deck.remove(1)",
        "hand = deck; del deck[0]; found = 1 in deck",
        "hand = deck; del deck[0]; dice.shuffle(deck)",
        "*rest, last = deck; hand = rest",
        "hand = list(islice(deck, 3, None))",
    ],
)
def test_a_slice_search_or_cut_of_a_shuffled_list_is_refused_however_it_is_spelt(cut):
    body = f"""
deck, found = dice.shuffle([1, 2, 3, 4]), 0
{cut}
return found + (dice.decide([1, 2, 3, 4]) == hand[-1])"""
    why = refusal(game_text(body, before=BEFORE))
    assert "shuffled list" in why
    assert "pop()" in why
    assert "game.py, line" in why


@pytest.mark.parametrize("last", ["deck[-1:]", "deck[3:]"])
@pytest.mark.parametrize(("sees", "chance"), [("None", 1 / 4), ("hand", 1)])
def test_with_sees_a_slice_means_what_the_game_says(last, sees, chance):
    body = f"""
deck = dice.shuffle([1, 2, 3, 4])
hand = {last}
return dice.decide([1, 2, 3, 4], sees={sees}) == hand[0]"""
    assert mean(solved(rules_of(game_text(body))).answers["result"]) == pytest.approx(chance)


@pytest.mark.parametrize("sees", ["", ", sees=None"])
@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("move", "It is a number, which might be a seat or a score. The players are ann and bob."),
        ("move == 1", "It is a number"),
        ("['ann', 'bob', 'cat'][move]", "It can be 'cat', but the players who choose are ann and bob."),
        ("{'ann': move}", "It can return a dict without 'bob'."),
        ("['ann', 'bob', None][move]", 'It can be None. Return "draw" where nobody wins.'),
    ],
)
def test_with_players_the_result_must_say_who_gains(result, words, sees):
    body = (
        f"for name in ('ann', 'bob'):\n    move = dice.decide([0, 1, 2], player=name{sees})\nreturn {result}"
    )
    why = refusal(game_text(body))
    assert words in why
    assert "the winning player's name" in why
    assert "game.py, line" in why


@pytest.mark.parametrize(
    ("players", "payoffs", "words"),
    [
        ("abc", "'a': a == b, 'b': a != b, 'c': 0", "it has 3 players"),
        ("ab", "'a': 2 * (a == b), 'b': a != b", "payoffs do not have a constant sum"),
    ],
)
def test_secrets_among_players_who_are_not_two_opposed_ones_are_refused(players, payoffs, words):
    body = f"""
a, b = [dice.decide([0, 1], player=name, sees=None) for name in {players!r}][:2]
return {{{payoffs}}}"""
    why = refusal(game_text(body))
    assert words in why
    assert "Only one player, or two opposed ones, can have that." in why
    assert "game.py, line" in why


@pytest.mark.parametrize(
    "body",
    [
        "while dice.decide([1, 2], sees=None) == dice.decide([1, 2], lowest=True, sees=None):\n"
        "    if dice.d(2) == 1:\n        return 1\nreturn 0",
        "secret, tries = dice.d(3), 1\nwhile dice.decide([1, 2, 3], lowest=True, sees=None) != secret:\n"
        "    tries += 1\nreturn tries",
    ],
)
def test_secrets_in_a_game_with_loops_are_refused(body):
    why = refusal(text := game_text(body))
    assert "Something that matters is hidden, and a position can come round again" in why
    assert "Give the game a last turn" in why
    assert_points_at(why, text, "while")


@pytest.mark.thorough
def test_secrets_in_a_game_that_counts_its_turns_for_ever_are_refused():
    body = """
secret, turn = dice.d(2), 0
while dice.d(10) == 1:
    turn += 1
return dice.decide([1, 2], sees=turn) == secret"""
    assert "hidden, and the game has no last turn. Give the game a last turn" in refusal(game_text(body))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("[1, 2], sees=Card()", "cannot be shown a Card. `sees` and the options may hold numbers, text"),
        ("[Card(), Card()], sees=1", "cannot be shown a Card"),
        ("[1, 2], sees={'hand': [b'ace']}", "cannot be shown a bytes"),
        ("[1, 2], sees=len", "cannot be shown a builtin_function_or_method"),
        ("[1, 2], sees=float('nan')", "cannot be shown NaN. Use None"),
        ("[1, 2], sees=knot", "nested too deeply, or holds itself"),
    ],
)
def test_a_value_that_cannot_be_shown_is_refused(call, words):
    body = f"knot = []\nknot.append(knot)\ndice.decide({call})\nreturn 1"
    why = refusal(text := game_text(body, before="class Card:\n    pass"))
    assert words in why
    assert_points_at(why, text, "decide")
