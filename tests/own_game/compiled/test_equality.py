"""Whole games give the plain trials when compiled, or run plain and say which line is the cause."""

import textwrap
from pathlib import Path

import numpy as np
import pytest

from dicesim.core.errors import TrialError
from dicesim.own_game.compiled.trials import compiled_trials, why_not_compiled
from dicesim.sweep.loading import load_sweep

pytestmark = pytest.mark.slow
TOP = """\
import enum, math
from collections import Counter, defaultdict
from typing import NamedTuple
import dicesim

BAG, GRID, WEIGHTS, SPARSE = [1, 2, 3], [[1, 2], [3, 4]], {0: 70, 1: 30}, defaultdict(int, {1: 2})

class Odd(NamedTuple):
    value: int
    def __eq__(self, other):
        return True

def deeper(dice, levels):
    if levels == 0:
        return dice.d(6)
    return deeper(dice, levels - 1) + 1
"""
NUMPY = "import numpy as np\nSIDES, BYTES = np.array([4, 6, 8]), np.array([200, 100], np.uint8)\n"


def cell(body, returns="float", parameters="", luck="", **params):
    top = TOP + NUMPY if "SIDES" in body or "BYTES" in body else TOP
    head = f"@dicesim.model(compiled=True)\ndef game(dice{parameters}) -> {returns}:\n"
    Path("g.py").write_text(top + head + textwrap.indent(textwrap.dedent(body), "    "))
    [(key, rules)] = load_sweep({"model": "g.py:game", "trials": 1, "params": params}).rules.items()
    return key, rules.paired(luck) if luck else rules


def replayed_trials(key, rules, start, stop):
    """Asserts that both engines give the same trials, and returns how many of them plain Python played."""
    replayed = []

    def plainly(key, start, stop):
        replayed.extend(range(start, stop))
        return rules.plain_trials(key, start, stop)

    found = compiled_trials(rules.game(), key, start, stop, plainly)
    for ours, theirs in zip(found, rules.plain_trials(key, start, stop), strict=True):
        assert ours.tolist() == theirs.tolist()
    return len(replayed)


RARE_LIMITS = """
    rare, level, pot = dice.d(2000), 1, 3
    if rare == 1:
        level = -1
    elif rare == 2:
        for _ in range(70):
            pot *= 2
    elif rare == 3:
        pot = 1 << 69 + level
    elif rare == 4:
        pot = deeper(dice, 150)
    elif rare == 5:
        return (2**53 + level) > 2.0**53
    share = 0
    share += dice.d(4) / 8
    return 1.0 * 2**level + (pot > 10**18) + share + deeper(dice, 2)
"""


@pytest.mark.parametrize("luck", ["", pytest.param("5" * 32, marks=pytest.mark.thorough)])
def test_only_the_blocks_that_meet_a_limit_are_played_again(luck):
    key, rules = cell(RARE_LIMITS, luck=luck)
    assert why_not_compiled(rules.game(), key) == ""
    assert 1000 < replayed_trials(key, rules, 70, 20_001) < 6000


MISTAKES = [
    "if dice.d(500) > 1:\n        face = 3\n    total = face",
    "total = math.sqrt(dice.d(500) - 2)",
    "total = BAG[3 * (dice.d(500) == 1)]",
    "total = BAG[-1 - 3 * (dice.d(500) == 1)]",
    "total = (0, 1)[2 * (dice.d(500) == 1)]",
    "seen = Counter([1])\n    for key in seen:\n        seen[key + (dice.d(500) == 1)] += 1",
    "total = deeper(dice, 5000 * (dice.d(500) == 1))",
    "total = 1e308 if dice.d(500) == 1 else 1.0",
    "total = 1 >> min(dice.d(500) - 2, 9)",
]


def test_a_rare_mistake_fails_in_the_same_trial_as_in_plain_python():
    branches = "".join(f"if which == {at}:\n    {text}\n" for at, text in enumerate(MISTAKES))
    for which in range(len(MISTAKES)):
        key, rules = cell(f"total = 0\n{branches}return total", parameters=", which: int", which=which)
        assert why_not_compiled(rules.game(), key) == ""
        with pytest.raises(TrialError) as plain:
            rules.plain_trials(key, 0, 10_000)
        with pytest.raises(TrialError) as compiled:
            rules.trials(key, 0, 10_000)
        assert str(compiled.value).splitlines()[0] == str(plain.value).splitlines()[0], MISTAKES[which]


def refusals(*cases, thorough=False):
    marks = [pytest.mark.thorough] if thorough else []
    return [pytest.param(*case, marks=marks, id=case[1]) for case in cases]


@pytest.mark.parametrize(
    ("line", "cause"),
    refusals(
        ("health[1] -= face * 1.5", "puts a float where compiled code holds an int"),
        ("total = round(face / 7, 2)", "`round`, given a float and an int"),
        ("total = list({face, 9, 17})[0]", "order of a set"),
        ("total = BYTES[0] + BYTES[1] * 0", "uint8"),
        ("total = (SIDES[0] > 1) + (SIDES[1] > 1)", "`add`, given a bool and a bool"),
        ("total = isinstance(total, int)", "`isinstance`"),
        ("total = GRID[0] == (1, 2)", "`eq`, given a tuple and a tuple"),
        ("total = Odd(1) == Odd(2)", "Odd has its own __eq__"),
    )
    + refusals(
        ("flags[0] = face", "puts an int where compiled code holds a bool"),
        ("total = flags[0] is True", "`is_`"),
        ("total = ~flags[0]", "`invert`"),
        ("total = len(str(total))", "`str`"),
        ("total = max(math.nan, 1.0) > 0", "NaN"),
        ("total = SPARSE.get(face, 0)", "Numba cannot compile"),
        ("pairs = zip(health, health); total = len(list(pairs))", "keeps an iterator"),
        ("health.sort(key=lambda value: -value)", "`key=`"),
        ("total = face.bit_length()", "bit_length"),
        thorough=True,
    ),
)
def test_what_could_differ_runs_plain_and_names_its_line(line, cause):
    start = "health, flags, total, face = [30, 30], [True], 0, dice.d(6)"
    key, rules = cell(f"{start}\nif dice.chance(0.3):\n    {line}\nreturn total + health[1] + flags[0]")
    told = why_not_compiled(rules.game(), key)
    assert told.splitlines()[1].strip() == line
    assert cause in told
    assert replayed_trials(key, rules, 3, 100) == 97


def test_a_game_that_always_meets_a_limit_names_its_line():
    key, rules = cell("face = dice.d(6)\nreturn 2 ** -face")
    assert "return 2 ** -face\n" in why_not_compiled(rules.game(), key)
    assert replayed_trials(key, rules, 0, 1000) == 1000


@pytest.mark.thorough
@pytest.mark.parametrize(
    "body",
    [
        "try:\n    return dice.d(6) * 2**62 > 0\nexcept Exception:\n    return False",
        "return max((dice.d(6) for _ in range(2)), default=dice.d(20))",
        "return sum([0.1] * dice.d(10)) >= 1",
        "return dice.total('d6 * 1000000000') > 3000000000",
        "total = 0\nif dice.d(2) == 1:\n    total = 0.5\nreturn (total + 2**52) * 3 + 1 > 3 * 2**52",
    ],
)
def test_a_game_has_its_plain_trials_whichever_engine_plays_it(body):
    replayed_trials(*cell(body), 0, 300)


def test_choice_refuses_a_dict_when_compiled():
    key, rules = cell("return dice.choice(WEIGHTS)")
    with pytest.raises(TrialError, match="not a mapping"):
        rules.trials(key, 0, 1)


@pytest.mark.thorough
def test_a_change_to_a_list_of_the_file_is_left_to_plain_python():
    key, rules = cell("bag = BAG\nbag.append(7)\nreturn BAG.pop() if dice.d(1) == 2 else len(BAG)")
    assert "a list at the top of the file is changed" in why_not_compiled(rules.game(), key)


ORDINARY = {
    "keys": """
        hand = sorted(dice.roll(20, 9), key=lambda face: face % 3, reverse=True)
        return hand[0] + 10 * hand[7] + 100 * sorted(hand, key=abs)[3]""",
    "views": """
        counts = Counter(dice.roll(5, 3))
        values, total = counts.values(), 0
        for face, count in counts.items():
            total = 7 * total + count
            for other in counts.keys():
                counts[other] += face
        total += all(values) + sum(n * at for at, n in enumerate(values)) + max(values)
        return total + sum(values) + (3 in values) + len(values) + len(set(values)) + sorted(counts)[0]""",
    "arrays": """
        tally = np.zeros(3, dtype=np.int64)
        for at, sides in enumerate(SIDES):
            tally[at] += dice.d(sides)
        return tally.sum() + dice.choice(SIDES) + GRID[1][dice.d(2) - 1] + (tally[0] > 2)""",
    "loops": """
        best, last = math.inf, None
        for face in dice.roll(3, 6):
            best, seen = min(best, face), face
            if last is not None and face > last:
                best -= 0.25
            last = face
        scores = {1: 2}
        scores[seen] = scores.get(seen, 0) + 1
        assert best < 7, "too high"
        return best + seen + scores[1] + dice.choice([1, 2], weights=[1, 2.5]) + dice.total("2d6kh1")""",
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_python_needs_no_replay(name):
    key, rules = cell(ORDINARY[name])
    assert why_not_compiled(rules.game(), key) == ""
    assert replayed_trials(key, rules, 0, 500) == 0


@pytest.mark.thorough
def test_a_list_of_text_that_is_a_parameter_is_shuffled_in_place():
    body = "dice.shuffle(deck)\nreturn deck.pop()"
    key, rules = cell(body, "str", ", deck: list[str]", deck=["a", "b", "c"])
    assert replayed_trials(key, rules, 0, 200) == 0
    assert len(np.unique(rules.trials(key, 0, 200)["result"])) == 3
