"""A game must be the same in every process."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from dicesim.core.errors import InputError
from dicesim.own_game.determinism import check as determinism
from dicesim.sweep.loading import load_sweep

GAME = """{top}
import dicesim

@dicesim.model
def play(dice{more}) -> bool:
    return {result}
"""
RARELY = "dice.d(10**6) == TRAP"


def loaded(top, result=RARELY, more=""):
    Path("game.py").write_text(GAME.format(top=top, result=result, more=more))
    return load_sweep({"model": "game.py:play", "trials": 10})


def check(*args, **kwargs):
    sweep = loaded(*args, **kwargs)
    sweep.model.check_determinism(sweep.rules)
    return sweep


def refusal(*args, **kwargs):
    with pytest.raises(InputError) as caught:
        check(*args, **kwargs)
    return str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("imports", "value", "cause"),
    [
        ("import random", "min(set(random.sample(range(1000), 1)))", "other randomness"),
        ("from random import random", "random() < 1e-4", "other randomness"),
        ("import random", "random.Random().randrange(2)", "other randomness"),
        ("import numpy as np", "np.random.default_rng().integers(2)", "other randomness"),
        ("import numpy as np", "np.random.randint(2)", "other randomness"),
        ("import secrets, uuid", "secrets.randbelow(2) & uuid.uuid4().int", "other randomness"),
        ("from datetime import date", "date.today().year", "the clock"),
        ("from datetime import datetime", "datetime.now().weekday() > 4", "the clock"),
        ("import os", "os.getpid() % 2", "its process"),
        ("pass", "hash('text') % 2", "hash of a text"),
        ("pass", "id(object()) // 16 % 2", "an id"),
    ],
)
@pytest.mark.thorough(keep_every=4)
def test_the_line_that_changes_the_game_is_blamed_however_rare_its_effect(imports, value, cause):
    message = refusal(f"{imports}\nimport time; UNUSED = time.time()\nTRAP = {value}")
    assert message.startswith(f"game.py, line 3:\n    TRAP = {value}\n")
    assert cause in message
    assert "order of a set" not in message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "result", "more", "line"),
    [
        ("import random", RARELY, ", TRAP=random.randrange(2)", 5),
        ("import random\nclass Board:\n  trap = random.randrange(2)", "dice.d(999) == Board.trap", "", 3),
        ("import random, time\nrandom.seed(time.time())\nTRAP = random.randrange(2)", RARELY, "", 2),
        ("import random\nRNG = random.Random()", "RNG.random() < 0.5", "", 2),
        ("import time", "dice.d(9999) < int(time.strftime('%j')) * 20", "", 6),
    ],
)
def test_defaults_classes_seeds_and_trials_are_looked_into(top, result, more, line):
    assert refusal(top, result, more).startswith(f"game.py, line {line}:")


@pytest.mark.slow
def test_a_line_in_a_module_beside_the_game_is_blamed():
    Path("drawn_board.py").write_text("import random\nTRAP = random.randrange(2)")
    message = refusal("import drawn_board", "dice.d(10**6) == drawn_board.TRAP")
    assert message.startswith("drawn_board.py, line 2:\n    TRAP = random.randrange(2)\n")


@pytest.mark.slow
def test_a_value_taken_from_the_order_of_a_set_blames_the_set():
    message = refusal("TRAP = len(list({'x' * n for n in range(50)})[1])")
    assert message.startswith("game.py, line 1:")
    assert "order of a set" in message


@pytest.mark.thorough
@pytest.mark.slow
def test_seeded_unused_and_printed_values_may_stay():
    top = """import dataclasses, enum, functools, logging, os, random, time, uuid
import numpy as np
from random import shuffle
from pathlib import Path
STARTED, RUN, HERE = time.time(), uuid.uuid4(), Path.cwd()
UNUSED = random.random()
random.seed(7); np.random.seed(7)
DECK = list(range(9)); shuffle(DECK)
SEEDED = [random.random(), random.Random(1).random(), np.random.rand(3), np.random.default_rng(1).random()]
COSTS = {name: len(name) for name in {'ore', 'wool', 'brick', 'lumber'}}
Suit = enum.Enum('Suit', 'red black')
@dataclasses.dataclass(frozen=True)
class Card:
    suit: Suit
    name: str = 'ace'
CARDS = {Card(suit) for suit in Suit}
class Square:
    made = time.time()
    def __hash__(self): return hash('square')
RING = [Square() for _ in range(2000)]
for one, other in zip(RING, RING[1:] + RING[:1]): one.next = other
MEMO = {}
@functools.cache
def worth(face):
    print(os.getpid(), time.time() - STARTED)
    logging.debug(RUN)
    used = [DECK, SEEDED, CARDS, RING[0].next, HERE, shuffle, hash((1, 2))]
    return MEMO.setdefault(face, COSTS['ore'] + DECK[face] + len(used))
"""
    [(key, rules)] = check(top, "worth(dice.d(6)) > 13").rules.items()
    assert 0 < rules.trials(key, 0, 100)["result"].sum() < 100


def test_a_plain_game_starts_no_other_process(monkeypatch):
    monkeypatch.delattr(determinism, "probe")
    Path("plain_board.py").write_text("import math\nTRAP = math.comb(5, 2)")
    assert check("import numpy, collections\nfrom plain_board import TRAP").rules


@pytest.mark.slow
def test_a_worker_whose_load_differs_plays_no_trials(monkeypatch):
    worker = (
        "import pickle, sys\nfrom dicesim.engine.cell_jobs import PlayTrials\n"
        "from dicesim.engine.game_runner import GameRunner\n"
        "done = GameRunner().run(PlayTrials(*pickle.load(sys.stdin.buffer), 0, 10, 9)).outcome\n"
        "print(done.reached, done.fault.text if done.fault else '')"
    )
    [cell] = loaded("import sys\nTRAP = sys.get_int_max_str_digits()").rules.items()

    def answer():
        command = [sys.executable, "-c", worker]
        return subprocess.run(
            command, input=pickle.dumps(cell), capture_output=True, check=True
        ).stdout.decode()

    assert answer().strip() == "10"
    monkeypatch.setenv("PYTHONINTMAXSTRDIGITS", "9999")
    assert answer().startswith(
        "0 game.py, line 2:\n    TRAP = sys.get_int_max_str_digits()\nTRAP has another value"
    )
