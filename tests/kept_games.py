"""A game with every kind of result, and the check that a folder keeps its first trials."""

from pathlib import Path

from dicesim.analysis.results import Results
from dicesim.store.kept import read_kept
from dicesim.sweep.loading import load_sweep

GAME = """from typing import NamedTuple
import dicesim


class Result(NamedTuple):
    won: bool
    total: int
    share: float | None
    grade: str
    loot: dict[str, int]
    steps: list[int | None]
    seats: dict[str, list[int]]
    cards: set[str]


@dicesim.model
def play(dice, sides: int = 6) -> Result:
    a, b = dice.d(sides), dice.d(6)
    share = None if a == 1 else b / a
    grade = '=é,"\\n]' if a == b else "plain"
    steps = [None, *range(a)]
    cards = {"Mine"} if b > 4 else set()
    return Result(a > b, a + b, share, grade, {"gold": a}, steps, {"first": [a, b]}, cards)
"""


def game(text=GAME, trials=300, **more):
    Path("game.py").write_text(text, encoding="utf-8")
    return {"model": "game.py:play", "trials": trials, "exact": False, **more}


def as_lists(columns):
    return {name: column.tolist() for name, column in columns.items()}


def kept_in(folder):
    results = Results.read(folder)
    cells = enumerate(results.records)
    return [as_lists(read_kept(results.storage, results.sweep, cell, record)) for cell, record in cells]


def first_trials(sweep, count):
    """Plays them in one undivided call, with no pipeline in between."""
    loaded = load_sweep(sweep)
    return [as_lists(loaded.rules[key].trials(key, 0, count)) for key in loaded.resolved.keys]


def packs(folder):
    return sorted(Path(folder, "ledger", "kept").glob("*"))
