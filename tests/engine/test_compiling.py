"""A long run compiles a game without being asked, and nothing but its speed shows it."""

import threading
from pathlib import Path

import pytest
import xarray as xr

import dicesim
from dicesim.analysis.results import Results
from dicesim.core.errors import DicesimError
from dicesim.engine import compiling
from dicesim.engine.cell_jobs import PlayTrials
from dicesim.engine.game_runner import GameRunner
from dicesim.own_game import speed_up
from dicesim.own_game.guard import watch
from dicesim.sweep.loading import load_sweep

pytestmark = pytest.mark.slow
GAME = """from typing import NamedTuple
import dicesim
TOP

class Result(NamedTuple):
    score: int
    share: float
    won: bool

@dicesim.model(OPTIONS)
def play(dice, sides: int = 6) -> Result:
    score = 0
    for _ in range(20):
        score += dice.d(sides)
    LINE
    return Result(score, score / 7, score > 70)
"""
SAID = "Compiled the game"
HANGS = "if dice.d(3000) == 1:\n        while sides: sides = sides * 3 % 7"
# These act only in a process in which Numba has begun on the game itself.
WHEN_COMPILING = """
def _sabotage():
    import os, time
    from numba.core import event
    class Listener(event.Listener):
        def on_start(self, seen):
            if seen.data["dispatcher"].py_func.__globals__.get("MINE") == MINE:
                ACT
        def on_end(self, seen):
            pass
    event.register("numba:compile", Listener())
MINE = "FOLDER"
_sabotage()
"""


def sweep(options="", line="pass", top="", **more):
    Path("game.py").write_text(GAME.replace("OPTIONS", options).replace("LINE", line).replace("TOP", top))
    return {"model": "game.py:play", "trials": 40_000, "exact": False, "sweep": {"sides": [6, 5]}, **more}


def sabotaged(act):
    return WHEN_COMPILING.replace("ACT", act).replace("FOLDER", Path.cwd().as_posix())


@pytest.fixture
def attempts(monkeypatch):
    """Lists the attempts to compile."""
    made, attempt = [], compiling.Compiling._try
    monkeypatch.setattr(compiling.Compiling, "_try", lambda *given: (made.append(1), attempt(*given)))
    return made


@pytest.fixture
def eager(monkeypatch):
    """Makes every run a long one that waits for its attempt. Lists whether each shard went out compiled."""
    shards, look, marked = [], compiling.Compiling.look, compiling.Compiling.marked
    monkeypatch.setattr(compiling, "LONG_RUN_SECONDS", 1e-6)
    monkeypatch.setattr(compiling, "_LONG_WAIT_SECONDS", 0)
    monkeypatch.setattr("dicesim.engine.fan_out._TICK_SECONDS", 0.01)

    def look_and_wait(self, backlog, threads):
        look(self, backlog, 0)
        if self._attempt:
            self._attempt.join()
        look(self, backlog, 0)

    def mark_and_list(self, batch):
        batch = marked(self, batch)
        shards.extend(job.rules.is_compiled for job in batch.jobs)
        return batch

    monkeypatch.setattr(compiling.Compiling, "look", look_and_wait)
    monkeypatch.setattr(compiling.Compiling, "marked", mark_and_list)
    return shards


def assert_same_folders():
    plain, switched = Results.read("plain"), Results.read("switched")
    assert plain.sweep.keys == switched.sweep.keys
    assert [each.totals for each in plain.records] == [each.totals for each in switched.records]
    xr.testing.assert_equal(dicesim.open("plain", "share"), dicesim.open("switched", "share"))
    assert dicesim.trials("plain").equals(dicesim.trials("switched"))


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.thorough(keep_every=2)
def test_a_long_run_switches_and_stores_what_a_plain_one_does(run, eager, attempts, capsys, paired):
    more = {"paired": paired, "keep": 40_000}
    run(sweep("compiled=False", **more), "plain")
    assert (attempts, any(eager)) == ([], False)
    run(sweep("compiled=False", **more, trials=1000), "switched")
    eager.clear()
    run(sweep(**more), "switched")
    assert (len(attempts), eager[0], eager[-1]) == (1, False, True)
    assert capsys.readouterr().err.count(SAID) == 1
    assert_same_folders()


def test_a_short_run_makes_no_attempt(run, attempts):
    assert run(sweep(trials=3000)).trials.values.tolist() == [3000, 3000]
    assert not attempts


@pytest.mark.parametrize("act", ["", "os.abort()", "time.sleep(1000)"], ids=["prints", "crashes", "hangs"])
@pytest.mark.thorough(keep_every=3)
def test_a_game_that_cannot_be_compiled_is_tried_once_and_keeps_its_effects(
    run, eager, attempts, capsys, monkeypatch, act
):
    if "sleep" in act:
        monkeypatch.setattr(watch, "LONGEST_COMPILING_SECONDS", 3)
    given = sweep(line="if score > 98: print('lucky')", top=act and sabotaged(act))
    data = run(given)
    assert (len(attempts), any(eager)) == (1, False)
    lucky = int(data.counts.sel(outcome=slice(99, None)).sum())
    assert Path("out/game.log").read_text() == "lucky\n" * lucky != ""
    assert "ompile" not in capsys.readouterr().err


@pytest.mark.thorough
def test_trials_go_on_and_the_run_ends_while_compiling_hangs(run, attempts, monkeypatch):
    monkeypatch.setattr(compiling, "LONG_RUN_SECONDS", 1e-6)
    monkeypatch.setattr(compiling, "_LONG_WAIT_SECONDS", 0)
    monkeypatch.setattr(watch, "LONGEST_COMPILING_SECONDS", 1000)
    data = run(sweep(top=sabotaged("time.sleep(1000)"), trials=500_000))
    assert (data.trials.values.tolist(), len(attempts)) == ([500_000, 500_000], 1)
    assert "compiling" not in [thread.name for thread in threading.enumerate()]


def both_ways(given, trial_seconds=10.0):
    """Returns the results of one shard, played plain and compiled unasked."""
    key, rules = next(iter(load_sweep(given).rules.items()))
    jobs = [
        PlayTrials(key, each, 0, 30_000, 1e6, trial_seconds) for each in (rules, rules.compiled_unasked())
    ]
    results = [GameRunner().run(job) for job in jobs]
    plain, compiled = (result.outcome._replace(trials_a_second=0) for result in results)
    assert plain == compiled
    return results[1]


@pytest.mark.thorough
def test_an_endless_trial_is_stopped_in_the_words_of_plain_python():
    result = both_ways(sweep(line=HANGS), trial_seconds=1.0)
    assert "while sides: sides = sides * 3 % 7" in result.outcome.fault.text
    assert (result.outcome.reached > 0, result.gave_up_compiling) == (True, False)


def test_a_worker_whose_compiling_crashes_plays_the_shard_plain_and_says_so():
    result = both_ways(sweep(top=sabotaged("os.abort()")))
    assert (result.outcome.reached, result.outcome.fault, result.gave_up_compiling) == (30_000, None, True)


@pytest.mark.thorough
def test_the_first_of_two_kinds_of_mistake_ends_the_cell_either_way(run):
    line = "if dice.d(300) == 1:\n        return Result(1, 1.0, 2)\n    score //= dice.d(2000) - 1"
    assert "for won" in both_ways(sweep(line=line)).outcome.fault.text
    with pytest.raises(DicesimError, match="for won"):
        run(sweep(line=line))


def test_cells_share_an_attempt_only_if_they_share_their_compiled_code():
    Path("game.py").write_text("import dicesim\n@dicesim.model\ndef play(dice, x) -> int:\n    return 1\n")
    values = dict(zip("abcdefgh", [1, 2, 0.5, {1: 2}, {1: 3}, [1], [2, 3], {"a": []}], strict=True))
    cells = list(load_sweep({"model": "game.py:play", "trials": 1, "sweep": {"x": values}}).rules.values())
    variants = speed_up.variants_of(cells[0], [rules.arguments for rules in cells])
    assert list(variants.values()) == [0, 0, 1, 2, 3, 4, 4, 5]
