"""Games that keep, print or only sum their containers are solved rightly by the first plan."""

import math
from collections import defaultdict
from pathlib import Path

import pytest

from dicesim.own_game.dice.base import Dice
from dicesim.own_game.states.copies import copies_of
from dicesim.own_game.states.solve import USUAL, WHOLE, solve_by
from dicesim.own_game.states.solver import Solver
from tests.own_game.solving import chances, game_text, mean, merged, rules_of

IMPORTS = """
import collections, io, sys
from collections import Counter, defaultdict, deque
def small(dice):
    return dice.d(3)
"""
NOISY = """
class Noisy:
    def __init__(self):
        self.times = 0
    def %s(self, *_):
        self.times += 1
        return "noise"
"""
PROPERTY = NOISY.replace("    def %s", "    @property\n    def loud")
HAND = "hand = []\nfor _ in range(3):\n    hand.append(dice.d(3))\ndice.d(2)\n"
DECK = "deck = dice.shuffle([1, 2, 2, 3, 5])\n"
ROLL = "hand = dice.roll(2, 3)\nstart = hand[:]\nwhile sum(hand) < 7:\n    hand.append(dice.d(3))\n"
GAMES = {
    "append of a card": DECK + "hand = []\nfor _ in range(4):\n    hand.append(deck.pop())\nreturn sum(hand)",
    "add of a call": "seen = set()\nfor _ in range(4):\n    seen.add(small(dice))\nreturn len(seen)",
    "kept append": HAND
    + "add = hand.append\nfor _ in range(2):\n    add(dice.d(2))\nreturn max(hand) + len(hand)",
    "kept methods of a deck": DECK
    + "put, take, twin = deck.append, deck.pop, deck.copy\ndice.d(2)\nput(9)\ndice.d(2)\n"
    + "return take() + take() + len(deck) + len(twin())",
    "kept setdefault": "d = {1: 1, 2: 2}\ndice.d(2)\nput = d.setdefault\nput(dice.d(4), 7)\nreturn len(d)",
    "iterator of a sorted hand": HAND
    + "max(hand)\nhand.sort()\nit = iter(hand)\ndice.d(2)\nhand[0] = 9\nreturn next(it)",
    "reversed before a shuffle": "deck = [1, 2, 3]\nit = reversed(deck)\nnext(it)\ndice.shuffle(deck)\n"
    "return 10 * next(it) + deck[1]",
    "doubled": "faces = dice.roll(2, 3)\nsame = faces\nfaces *= 2\ndice.d(2)\nreturn sum(same)",
    "update": "d = {1: 0, 2: 0}\nchanges = []\nfor _ in range(2):\n"
    "    changes.append((dice.d(2), dice.d(3)))\n"
    "dice.d(2)\nd.update(changes)\nreturn d[1]",
    "frozenset": "seen = {dice.d(3), dice.d(3)}\ndice.d(2)\nboth = frozenset([1, 2]) & seen\ndice.d(2)\n"
    "return {both: len(both)}[both]",
    "index": DECK + "return deck.index(2)",
    "printed lookup": "counts = defaultdict(int)\ncounts[dice.d(6)] += 1\nprint(f'{counts[6]}')\n"
    "return len(counts)",
    "printed call": DECK + "print('burnt', deck.pop(), file=sys.stderr)\nreturn len(deck) + deck[0]",
    "printed iterator": "it = iter([1, 2, 3])\nif dice.d(2) == 1:\n    print(*it)\nreturn next(it, 7)",
    "printed sum of an iterator": "it = iter([1, 2])\nif dice.d(2) == 1:\n    print(sum(it))\n"
    "return next(it, 7)",
    "printed error": "try:\n    print([1, 2][1 + len(())], 1 / 0)\nexcept ZeroDivisionError:\n"
    "    return dice.d(2)\nreturn 0",
    "printed to a buffer": "face = dice.d(12)\nout = io.StringIO()\nprint(face, file=out)\n"
    "return len(out.getvalue())",
    "printed walrus": "print(face := small(dice), list(faces := [small(dice)]))\nreturn face + faces[0]",
    "print by another name": "say = print\nsay(dice.d(2))\nsay(dice.d(2))\nreturn dice.d(3)",
    "lookups in a hand's order": HAND
    + "seen = defaultdict(int)\nany(seen[card] or card == 3 for card in hand)\nreturn len(seen)",
    "iterator in a hand's order": HAND + "it = iter([1, 2])\nreturn sum(card * sum(it) for card in hand)",
    "rotated deque": "q = deque([1, 2, 3], maxlen=3)\nfor _ in range(3):\n    q.rotate(dice.d(2))\n"
    "    q.append(small(dice))\nreturn q[0] * 10 + q[1]",
    "cyclic deque": "q = deque([1])\nq.append(q)\nq[1].append(dice.d(3))\ndice.d(2)\nreturn q[1][1][2]",
    "looped deque": "q = deque([1, 2, 3])\ntotal = 0\nfor x in q:\n    total += x * dice.d(2)\n"
    "for x in reversed(q):\n    total = 2 * total + x * dice.d(2)\nreturn total",
    "shuffled deque": "q = deque([1, 2, 3])\nnew = dice.shuffle(q)\nreturn 10 * q[0] + new[0]",
    "dealt deque": DECK + "q = collections.deque(deck, 4)\nq.rotate(dice.d(2))\nq.append(q.popleft())\n"
    "for x in q:\n    if x + dice.d(2) > 4:\n        break\nreturn 100 * x + 10 * q[-1] + deck[2]",
    "reshuffled deque": "q = deque(dice.shuffle([1, 2, 3, 4]))\ntop = q.popleft()\n"
    "q = deque(dice.shuffle(q))\n"
    "return 10 * top + q.pop() + sum(q) + list(q)[0]",
    "sum and length": HAND + "return 10 * sum(hand) + len(hand)",
    "sum and highest": HAND + "return 10 * sum(hand) + max(hand)",
    "sum and first": HAND + "return 10 * sum(hand) + hand[0]",
    "sum of mixed numbers": HAND + "hand.append(0.5)\nhand += dice.roll(2, 2)\nreturn int(2 * sum(hand))",
    "sum of more dice": HAND + "hand += dice.roll(2, 2)\ndice.d(2)\nreturn sum(hand) * len(hand)",
    "grown roll": ROLL + "return sum(hand) * len(hand)",
    "grown roll's highest": ROLL + "return 10 * sum(hand) + max(hand)",
    "grown roll's first": ROLL + "return 10 * sum(hand) + hand[0]",
    "grown roll's copy": ROLL + "return 10 * max(hand) + start[0]",
    "grown deal": DECK + "hand = deck[:2]\nwhile sum(hand) < 6:\n    hand.append(dice.d(2))\n"
    "return 100 * max(hand) + 10 * deck[0] + deck[2]",
    "roll summed twice": "faces = dice.roll(3, 3)\nfirst = sum(faces)\ndice.d(2)\nreturn first * sum(faces)",
    "roll summed in part": "faces = dice.roll(3, 3)\nfirst = sum(faces)\ndice.d(2)\n"
    "return first * sum(faces[1:])",
    "part summed, then all": "faces = dice.roll(3, 3)\nfirst = sum(faces[1:])\ndice.d(2)\n"
    "return first * sum(faces) + faces[0]",
}
NOISY_GAMES = [
    (NOISY % "__str__", "print(noisy)"),
    (NOISY % "__repr__", "print([noisy])"),
    (NOISY % "__format__", "print(f'{noisy:>4} and {noisy}')"),
    (NOISY % "__getitem__", "print(noisy[0])"),
    (NOISY % "__add__", "print(noisy + 1)"),
    (NOISY % "write", "print(1, file=noisy)"),
    (PROPERTY, "print(noisy.loud)"),
]
TABLE = """
class Table:
    def __init__(self, dice):
        self.dice, self.cards = dice, []
    def throw(self):
        self.faces = self.dice.roll(30, 6)
    def total(self):
        return sum(self.dice.roll(30, 6))
    def hit(self):
        self.cards.append(self.dice.d(6))
"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class EveryWay(Dice):
    """Falls as `path` says, and then on its first face."""

    def __init__(self, path):
        self.path, self.sides = path, []

    def d(self, sides):
        self.sides.append(sides)
        if len(self.path) < len(self.sides):
            self.path.append(1)
        return self.path[len(self.sides) - 1]


def brute_force(rules):
    found, path = defaultdict(float), []
    while True:
        dice = EveryWay(path)
        result = rules.game().play(dice)
        found[result] += 1 / math.prod(dice.sides)
        while path and path[-1] == dice.sides[len(path) - 1]:
            path.pop()
        if not path:
            return dict(found)
        path[-1] += 1


def assert_solved_rightly(rules, capsys):
    solutions = merged(rules), solve_by(USUAL, rules.game(), None)
    assert capsys.readouterr() == ("", "")
    expected = brute_force(rules)
    for solution in solutions:
        assert solution.reason is None
        assert chances(solution.answers["result"]) == pytest.approx(expected, abs=1e-12)


def loaded(body, before, capsys):
    rules = rules_of(game_text(body, before=before))
    rules.game()
    capsys.readouterr()
    return rules


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_a_game_with_containers_has_the_chances_of_brute_force(name, capsys):
    assert_solved_rightly(loaded(GAMES[name], IMPORTS, capsys), capsys)


@pytest.mark.parametrize(("before", "line"), NOISY_GAMES, ids=[line for _, line in NOISY_GAMES])
def test_printing_keeps_the_effects_of_the_games_own_methods(before, line, capsys):
    body = f"noisy = Noisy()\nfor _ in range(dice.d(3)):\n    {line}\nreturn noisy.times"
    assert_solved_rightly(loaded(body, before, capsys), capsys)


def test_printing_keeps_a_lookup_in_a_table_that_another_file_made(capsys):
    Path("tallies.py").write_text("import collections\ndef new():\n    return collections.defaultdict(int)\n")
    body = "counts = tallies.new()\ncounts[dice.d(6)] += 1\nprint(counts[6])\nreturn len(counts)"
    assert_solved_rightly(loaded(body, "import tallies", capsys), capsys)


def test_a_game_that_is_played_whole_prints_nothing(capsys):
    rules = loaded("print(face := dice.d(2))\nreturn face", "", capsys)
    assert mean(solve_by(WHOLE, rules.game(), None).answers["result"]) == 1.5
    assert capsys.readouterr().out == ""


def solved_with_positions(body, before=""):
    game = rules_of(game_text(body, before=before)).game()
    with copies_of(game.function).borrowed(game) as (program, copy):
        solver = Solver(program, copy, game, USUAL, None)
        solution = solver.solution()
    assert solution.reason is None
    return mean(solution.answers["result"]), len(solver.explorer.states)


def test_what_is_only_printed_adds_no_positions():
    body = (
        "counts, hand, total = defaultdict(int), [], 0\nfor _ in range(6):\n    hand.append(dice.d(4))\n"
        "    total += dice.d(6)\n    %s\nreturn total + max(hand) + len(counts)"
    )
    printed = solved_with_positions(body % "print(f'{total} {hand} {counts[1]}', hand)", IMPORTS)
    assert printed == pytest.approx(solved_with_positions(body % "counts[1]", IMPORTS))


@pytest.mark.parametrize(
    "body",
    [
        "hand = []\nwhile sum(hand) < 100:\n    hand.append(dice.d(6))\nreturn sum(hand)",
        "hand = dice.roll(2, 6)\nwhile sum(hand) < 100:\n    hand.append(dice.d(6))\nreturn sum(hand)",
        "table = Table(dice)\nwhile sum(table.cards) < 100:\n    table.hit()\nreturn sum(table.cards)",
    ],
)
def test_a_hand_that_is_only_summed_costs_positions_by_its_total(body):
    found, positions = solved_with_positions(body, TABLE)
    # Far from the start, a total overshoots by 0 to 5 with chances of 6, 5, 4, 3, 2 and 1 in 21.
    assert found == pytest.approx(100 + 35 / 21)
    assert positions < 500


@pytest.mark.parametrize(
    "body",
    [
        "faces = dice.roll(30, 6)\ndice.d(2)\nreturn sum(faces) if sum(faces) else len(faces)",
        "table = Table(dice)\ntable.throw()\nreturn sum(table.faces)",
        "return Table(dice).total()",
    ],
)
def test_a_kept_roll_that_is_only_summed_costs_positions_by_its_total(body):
    found, positions = solved_with_positions(body, TABLE)
    assert found == pytest.approx(105)
    assert positions < 700


def test_a_deque_of_a_shuffled_deck_throws_only_the_cards_that_are_dealt():
    body = "q = deque(dice.shuffle(list(range(13)) * 4))\nq.rotate(5)\nreturn q.popleft() == q.pop()"
    found, positions = solved_with_positions(body, IMPORTS)
    assert found == pytest.approx(3 / 51)
    assert positions < 300


def test_a_chooser_does_not_see_the_order_of_a_deque():
    body = (
        "q = deque(dice.shuffle([1, 2, 6]))\ncard = q.popleft()\n"
        "return card if dice.decide(['keep', 'swap']) == 'keep' else q.popleft()"
    )
    assert solved_with_positions(body, IMPORTS)[0] == pytest.approx((4 + 3.5 + 6) / 3)
