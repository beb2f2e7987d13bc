"""A tiny game for the tests of learned play in the pipeline."""

from pathlib import Path

from dicesim.analysis.results import Results
from dicesim.store.learners import read_learners

GAME = """import dicesim


@dicesim.model
def play(dice, sides: int = 6) -> int:
    roll = dice.d(sides)
    if dice.decide(["keep", "again"], sees=roll) == "again":
        roll = dice.d(sides)
    return roll
"""


def learned(text=GAME, games=200, learners=2, **more):
    Path("game.py").write_text(text)
    return {"model": "game.py:play", "trials": 600, "learn": {"games": games, "learners": learners}, **more}


def weights_and_counts(folder):
    """Reads the weights themselves, and not the digests that stand for them."""
    results = Results.read(folder)
    assert not results.unfinished
    weights = [
        {name: array.tobytes() for name, array in learner.weights.items()}
        for cell, record in enumerate(results.records)
        for learner in read_learners(results.storage, results.sweep, cell, record)
    ]
    assert len(weights) == results.sweep.size * results.sweep.learning.learners
    return weights, results.dataset().counts.values.tolist()


def stored(folder, part):
    return sorted(Path(folder, "ledger", part).glob("*"))
