"""Named tuples and dataclasses are compiled as results, and compiled code is kept only while it is right."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from dicesim.own_game.compiled.constants import constants_digest
from dicesim.own_game.compiled.records import as_record_class
from dicesim.own_game.compiled.trials import why_not_compiled
from dicesim.sweep.loading import load_sweep
from tests.own_game.compiled.test_equality import replayed_trials

pytestmark = pytest.mark.slow
GAME = """from dataclasses import dataclass, field
from typing import NamedTuple
import dicesim

HEAD
    total: int
    share: float
    extra: int | None = None

def best(dice):
    return Result(dice.d(6), 0.5, 3)

@dicesim.model(compiled=True)
def game(dice) -> Result | None:
    face = dice.d(6)
    BODY
"""
PATHS = """if face == 1:
        return Result(0, 0, 0)
    if face == 2:
        return Result(share=dice.d(4) / 3, total=dice.d(9))
    if face == 3:
        found = best(dice)
        return found if found.extra > dice.d(6) else Result(found.total, found.share, None)
    if face == 4:
        return Result(face > 2, face, dice.d(3))"""
DATACLASS = "@dataclass\nclass Result:"


def cell(head, body):
    Path("g.py").write_text(GAME.replace("HEAD", head).replace("BODY", body))
    [(key, rules)] = load_sweep({"model": "g.py:game", "trials": 1}).rules.items()
    return key, rules


@pytest.mark.parametrize(
    "head", [DATACLASS, "class Result(NamedTuple):", "@dataclass(frozen=True, slots=True)\nclass Result:"]
)
@pytest.mark.thorough(keep_every=3)
def test_a_result_may_have_other_types_on_each_path(head):
    key, rules = cell(head, PATHS)
    assert why_not_compiled(rules.game(), key) == ""
    assert replayed_trials(key, rules, 10, 500) == 0


@pytest.mark.parametrize(
    "use", ["r[0]", "len(r)", "sum(r)", "max(r)", "int(r == (1, 1, 1))", "int(r < r)", "[x for x in r][0]"]
)
@pytest.mark.thorough(keep_every=7)
def test_a_dataclass_is_never_taken_for_a_tuple(use):
    key, rules = cell(DATACLASS, f"r = Result(face, face, face)\n    return Result({use}, 0.5)")
    assert "runs in plain Python" in why_not_compiled(rules.game(), key)


@pytest.mark.parametrize(
    "head",
    [
        DATACLASS + "\n    def __post_init__(self): self.total += 1",
        DATACLASS + "\n    def __init__(self, total, share, extra=None): self.total = 1",
        DATACLASS + "\n    def __getattribute__(self, name): return 1",
        DATACLASS + "\n    hidden: int = field(init=False)",
        "@dataclass(kw_only=True)\nclass Result:",
        "class Base:\n    total = property(lambda self: 1, lambda *_: None)\n"
        "@dataclass(kw_only=False)\nclass Result(Base):\n    share: float = 0",
    ],
)
def test_a_dataclass_that_does_more_than_hold_values_has_no_stand_in(head):
    kind = cell(head, "return None")[1].source.function().__globals__["Result"]
    assert as_record_class(kind) is kind


ENUMS = """import enum, dicesim
End = enum.StrEnum("End", "LOSE JACKPOT")
Suit = enum.Enum("Suit", {"RED": "r", "BLACK": "b"}, type=str)
Gear = enum.Flag("Gear", {"SWORD": 1, "SHIELD": 2, "BOW": 4, "KNIGHT": 3})
Bits = enum.IntFlag("Bits", "LOW HIGH")
ENDS, SUITS, BITS, ARMED = list(End), tuple(Suit), list(Bits), Gear.SWORD | Gear.BOW

@dicesim.model(compiled=True)
def game(dice):
    return RESULT
"""


@pytest.mark.parametrize(
    ("result", "values", "is_compiled"),
    [
        ("End.JACKPOT if dice.d(9) == 1 else End.LOSE", {"JACKPOT", "LOSE"}, True),
        ("dice.choice([Gear.SWORD, Gear.KNIGHT, ARMED])", {"SWORD", "KNIGHT", "SWORD|BOW"}, False),
        ("Gear.KNIGHT if dice.d(9) == 1 else Gear.BOW", {"KNIGHT", "BOW"}, True),
        ("dice.choice(ENDS)", {"JACKPOT", "LOSE"}, False),
        ("dice.choice(SUITS)", {"RED", "BLACK"}, False),
        ("~dice.choice(BITS) + 0", {1, 2}, False),
    ],
)
def test_an_enum_of_any_kind_gives_its_plain_results(result, values, is_compiled):
    Path("g.py").write_text(ENUMS.replace("RESULT", result))
    [(key, rules)] = load_sweep({"model": "g.py:game", "trials": 1}).rules.items()
    assert set(rules.trials(key, 0, 200)["result"].tolist()) == values
    assert replayed_trials(key, rules, 0, 200) == (0 if is_compiled else 200)


SCRIPT = """
from numba.core import event
from dicesim.sweep.loading import load_sweep
[(key, rules)] = load_sweep({"model": "g.py:game", "trials": 1}).rules.items()
rules.__class__.plain_trials = None
with event.install_recorder("numba:compile") as seen:
    found = rules.trials(key, 0, 1)["result"][0]
print(found, any(each.data["dispatcher"].__name__ == "game" for _, each in seen.buffer))
"""


@pytest.mark.thorough
def test_a_game_with_a_module_of_its_own_is_kept_until_anything_that_it_reads_changes(tmp_path):
    Path("g.py").write_text(
        "import dicesim, helper\n@dicesim.model(compiled=True)\ndef game(dice) -> float:\n"
        f"    return dice.d(1) * helper.BONUS  # {tmp_path} {os.getpid()}\n"
    )
    helper = "import os, sys\nBONUS = 1 + int(open('n.txt').read()) + int(os.environ['MORE'])\n"
    Path("helper.py").write_text(helper)
    Path("n.txt").write_text("10")

    def said(more="100"):
        command = [sys.executable, "-c", SCRIPT]
        done = subprocess.run(command, env=os.environ | {"MORE": more}, capture_output=True, text=True)
        return done.stdout.strip() or done.stderr

    assert [said(), said(), said("200")] == ["111.0 True", "111.0 False", "211.0 True"]
    Path("n.txt").write_text("20")
    assert said() == "121.0 True"
    Path("helper.py").write_text(helper.replace("1 +", "2 +"))
    assert said() == "122.0 True"


def test_values_that_the_fingerprint_takes_for_equal_have_other_keys():
    Path("g.py").write_text(
        "import dicesim\nRATES = [0.1]\n@dicesim.model\ndef game(dice) -> float:\n    return RATES[0]\n"
    )
    [rules] = load_sweep({"model": "g.py:game", "trials": 1}).rules.values()
    before = constants_digest(rules.source)
    rules.source.function().__globals__["RATES"][0] += 1e-16
    assert None is not before != constants_digest(rules.source)
