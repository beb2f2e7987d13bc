import runpy
from pathlib import Path

from dicesim.sweep.loading import load_sweep

SCRIPT = """
from dicesim import Dice, model

@model
def throw(dice: Dice) -> int:
    return dice.d(6)
"""


def test_a_notebook_s_game_keeps_the_key_that_the_first_release_gave_it():
    Path("script.py").write_text(SCRIPT)
    throw = runpy.run_path("script.py", run_name="__main__")["throw"]
    assert load_sweep({"model": throw, "trials": 1}).resolved.keys == ["17dff9a0a3bf01d03fb94da5bd37cd71"]
