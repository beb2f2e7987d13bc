"""Lists, dicts of lists, sets, and None inside them: their kinds, their limits and their exact answers."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from dicesim.core.errors import DicesimError
from dicesim.core.measures.disagreement import disagreement_in
from dicesim.core.measures.record import Record
from dicesim.core.measures.series import Series
from dicesim.own_game.compiled.trials import CannotCompile, CompiledGame
from tests.own_game.solving import KEY, game_text, rules_of

IMPORTS = "from collections import Counter\nfrom dataclasses import dataclass\nfrom typing import NamedTuple"


def rules(body, returns="", before=""):
    text = game_text(body, before=f"{IMPORTS}\n{before}")
    return rules_of(text.replace("def play(dice):", f"def play(dice){returns and ' -> '}{returns}:"))


@pytest.mark.parametrize(
    ("body", "returns", "kind"),
    [
        ("return [dice.d(2)] * (dice.d(3) - 1)", "", "series"),
        ("return []", "list[float | None] | None", "series"),
        ("return frozenset({dice.d(2)})", "", "set"),
        ("return set()", "set[str]", "set"),
        ("return {'a': [1]} if dice.d(9) == 1 else {}", "", "keyed series"),
        ("return {}", "dict[str, list[int] | None]", "keyed series"),
        ("return {'a': None, 'b': [1]}", "dict", "keyed series"),
        ("return {'a': None, 'b': 1}", "dict", "keyed"),
    ],
)
def test_the_kind_comes_from_the_annotation_or_from_play(body, returns, kind):
    assert [measure.kind for measure in rules(body, returns).measures()] == [kind]


@pytest.mark.parametrize("record", ["class R(NamedTuple):", "@dataclass\nclass R:"])
@pytest.mark.parametrize("returns", ["", "R"])
def test_they_may_be_fields(record, returns):
    before = f"{record}\n    a: list\n    b: dict\n    c: set\n    d: dict"
    found = rules("return R([1], {'x': [2]}, {'y'}, {'z': None})", returns, before).measures()
    assert [measure.kind for measure in found] == ["series", "keyed series", "set", "keyed"]


@pytest.mark.parametrize(
    ("value", "returns", "words"),
    [
        ("[0] * 10_001", "list", "over the limit of 10,000"),
        ("{n: [0] * 101 for n in range(1000)}", "dict[int, list]", "over the limit of 100,000 numbers"),
        ("{n: [] for n in range(1001)}", "dict[int, list]", "over the limit of 1,000 labels"),
        ("set(range(1001))", "set", "over the limit of 1,000 labels"),
        ("['Mine']", "list", "return a set of them"),
        ("[[1]]", "list", "only numbers and None"),
        ("[float('nan')]", "list", "Return None for no value"),
        ("{0.5}", "set", "a set of texts or ints"),
        ("{'a': [1], 'b': 2}", "dict", "to lists of numbers"),
        ("{'a': [1]}", "dict[str, int]", r"annotate it as `dict\[str, list\]`"),
        ("(1, 2)", "", "the fields of a named tuple"),
    ],
)
def test_what_cannot_be_counted_is_refused(value, returns, words):
    with pytest.raises(DicesimError, match=words):
        rules(f"return {value}", returns).totals(KEY, 0, 1)


class ScriptedDice:
    """Plays one script of throws, and notes the chance of the part that the game used."""

    def __init__(self, script):
        self.script, self.sides = script, []

    def d(self, sides):
        self.sides.append(sides)
        return self.script[len(self.sides) - 1] + 1

    def choice(self, faces):
        return faces[self.d(len(faces)) - 1]

    def roll(self, count, sides):
        return [self.d(sides) for _ in range(count)]

    def draw(self, bag):
        return bag.pop(self.d(len(bag)) - 1)

    def shuffle(self, items):
        items[:] = [self.draw(items) for _ in range(len(items))]
        return items


def every_result(function, script=()):
    dice = ScriptedDice(script)
    try:
        yield function(dice), Fraction(1, math.prod(dice.sides))
    except IndexError:
        for face in range(dice.sides[-1]):
            yield from every_result(function, (*script, face))


def entries(result, keys):
    if isinstance(result, list):
        return {("", step): number for step, number in enumerate(result)}
    if isinstance(result, set):
        return {key: key in result for key in keys}
    if any(isinstance(each, list) for each in result.values()):
        return {(key, step): number for key in result for step, number in enumerate(result[key] or ())}
    return {key: result.get(key, 0) for key in keys}


def brute_force(function):
    """Each entry's mean and standard deviation, among the plays that have a value there."""
    results = [(result, chance) for result, chance in every_result(function) if result is not None]
    keys = {key for result, _ in results if not isinstance(result, list) for key in result}
    by_entry = defaultdict(list)
    for result, chance in results:
        for entry, number in entries(result, keys).items():
            if number is not None:
                by_entry[entry].append((Fraction(number), chance))
    moments = {}
    for entry, pairs in by_entry.items():
        whole = sum(chance for _, chance in pairs)
        mean = sum(number * chance for number, chance in pairs) / whole
        moments[entry] = (mean, math.sqrt(sum((n - mean) ** 2 * chance for n, chance in pairs) / whole))
    return moments


def solved_entries(answer):
    if hasattr(answer, "steps"):
        found = {(key, at): row[:2] for key, rows in answer.steps.items() for at, row in enumerate(rows)}
    else:
        found = answer.moments
    return {entry: pair for entry, pair in found.items() if not np.isnan(pair[0])}


LISTS = {
    "appended, and otherwise only summed": "x = []\nwhile sum(x) < 5:\n    x.append(dice.d(3))",
    "only counted": "x = []\nwhile x.count(1) < 2 and len(x) < 4:\n    x.append(dice.d(3))",
    "appended with a total": "x, t = [], 0\nwhile t < 5:\n    t += dice.d(3)\n    x += [t]",
    "one roll": "x = dice.roll(3, 3)\nif max(x) > dice.d(3):\n    x.append(9)",
    "sorted": "x = sorted(dice.roll(3, 3))",
    "sorted in part": "x = dice.roll(2, 3)\nx.sort()\nx.append(dice.d(2))\ndice.d(2)",
    "a shuffled deck": "x = dice.shuffle([1, 2, 2, 7])\nif x.pop() == 2:\n    x.append(0)",
    "a slice of a deck": "x = dice.shuffle([1, 2, 3, 7])[:dice.d(3)]",
    "what is left in a bag": "x = [5, 1, 3, 1]\ndice.draw(x)\ndice.draw(x)",
    "counters": "a = b = 0\nfor _ in range(3):\n    a += dice.d(2)\n    b += dice.d(3)\nx = [a, b, a * b]",
    "as long as a counter": "a = 0\nfor _ in range(3):\n    a += dice.d(2)\nx = list(range(a))",
    "with gaps": "x = [dice.choice([None, 0.5, 3]) for _ in range(dice.d(3) - 1)]",
}
ENDINGS = {
    "alone": "x",
    "or None": "x if dice.d(3) > 1 else None",
    "in a dict": "{'a': x, 'b': x[1:], 'c': None} if dice.d(2) == 1 else {'a': x}",
    "as a set": "{n for n in x if type(n) is int}",
    "as a dict with None": "{at: n if n != 1 else None for at, n in enumerate(x)}",
}


@pytest.mark.slow
@pytest.mark.thorough(keep_every=4)
@pytest.mark.parametrize(("body", "ending"), list(product(LISTS, ENDINGS)))
def test_exact_answers_are_those_of_brute_force(body, ending):
    check_against_brute_force(f"{LISTS[body]}\nreturn {ENDINGS[ending]}")


@pytest.mark.parametrize(
    "body",
    [
        f"{LISTS['appended, and otherwise only summed']}\nreturn x",
        f"{LISTS['one roll']}\nreturn x",
        "seen = set()\nwhile (face := dice.choice('abcd')) not in seen:\n    seen.add(face)\nreturn seen",
        "a = b = 0\nfor _ in range(3):\n    a += dice.d(2)\n    b += dice.d(3)\nreturn [a, b, a - b]",
        "a = 0\nfor _ in range(3):\n    a += dice.d(2)\nreturn {a, 4}",
    ],
)
def test_a_shortcut_gives_way_where_the_result_shows_what_it_forgot(body):
    check_against_brute_force(body)


def check_against_brute_force(body):
    game = rules(body)
    expected, answers = brute_force(game.game().function), game.solve()
    found = solved_entries(answers["result"])
    assert found.keys() == expected.keys()
    for entry, pair in expected.items():
        assert list(found[entry]) == pytest.approx(list(map(float, pair)), abs=1e-12), entry
    assert disagreement_in(game.measures(), Record(300, game.totals(KEY, 0, 300), answers=answers)) == ""


def test_a_step_that_the_cases_left_out_could_change_is_withheld():
    answer = Series("x", "x").exact({(1.0,): 0.5, (3.0,): 0.5, (3.0, 7.0): 1e-70, (1.0, 9.0): 1e-70}, 1e-75)
    assert answer.steps[""][:, 0] == pytest.approx([2, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ("[dice.d(2), dice.d(3)][: dice.d(2)]", "step 2 averages"),
        ("[dice.d(2), dice.d(2)][: dice.d(3)]", "a value at step 2"),
    ],
)
def test_trials_contradict_a_wrong_mean_or_length(wrong, words):
    answers, game = rules("return [dice.d(2), dice.d(2)][: dice.d(2)]").solve(), rules(f"return {wrong}")
    assert words in disagreement_in(game.measures(), Record(2000, game.totals(KEY, 0, 2000), answers=answers))


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("[choice, 0]", "It is a list"),
        ("{'a', 'b'}", "It is a set"),
        ("{'a': [choice]}", "It is a dict[str, list]"),
        ("{'a': None, 'b': choice}", "It can give 'a' None"),
    ],
)
def test_a_player_s_payoff_must_be_a_number(value, words):
    solution = rules(f"choice = dice.decide([1, 2], sees=(), player='a')\nreturn {value}").solution(None)
    assert solution.is_refusal
    assert words in solution.why_not


@pytest.mark.parametrize("value", ["[dice.d(6), 2]", "{dice.d(6)}", "{1: [dice.d(6)]}"])
def test_a_compiled_game_is_played_plainly(value):
    plain = rules(f"return {value}")
    compiled = rules_of(Path("game.py").read_text().replace("dicesim.model", "dicesim.model(compiled=True)"))
    with pytest.raises(CannotCompile, match="runs in plain Python"):
        CompiledGame(compiled.game())
    assert compiled.totals(KEY, 0, 100) == plain.totals(KEY, 0, 100)
