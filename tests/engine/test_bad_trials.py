"""One bad trial costs one cell."""

import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import dicesim
from dicesim.analysis.results import Results
from dicesim.core.errors import DicesimError
from dicesim.engine.status import status_of
from dicesim.sweep.loading import load_sweep
from tests.support import DICESIM, all_ended, finish, start, sweep_file, wait_until

pytestmark = pytest.mark.slow

GAME = """import os, sys
import dicesim

def deeper(n):
    return 1 if n < 0 else deeper(n + 1) * deeper(n + 2) % 7

@dicesim.model(compiled={compiled})
def play(dice, cell: int) -> int:
    if dice.d({rarity}) == 1 and cell == 2:
        {fault}
    return dice.d(6)
"""
FLAGS = ("--workers", "1", "--no-prefect", "--no-report")


def sweep(fault, compiled=False, rarity=3000, **more):
    Path("game.py").write_text(GAME.format(fault=fault, compiled=compiled, rarity=rarity))
    return {"model": "game.py:play", "trials": 30_000, "sweep": {"cell": "1..4"}, **more}


def first_bad_trial(given, rarity=3000):
    """From the cell's own dice, without the game."""
    loaded = load_sweep(given)
    key = loaded.resolved.keys[1]
    for trial, dice in loaded.rules[key].game().dice_for(key, 0, 30_000):
        if dice.d(rarity) == 1:
            return trial
        dice.d(6)
    raise AssertionError("no trial is bad")


def assert_only_one_cell_stopped(given, rarity=3000):
    data = dicesim.open("out")
    assert data.trials.values.tolist() == [30_000, first_bad_trial(given, rarity), 30_000, 30_000]
    assert (data.counts.sum("outcome") == data.trials).all()


@pytest.mark.parametrize(
    ("fault", "compiled", "words"),
    [
        ("while True: pass", False, "ran for over 0.5 s.\ngame.py, line 10:\n    while True: pass"),
        ("sum(range(10**15))", False, "ran for over 0.5 s.\ngame.py, line 10:\n    sum(range(10**15))"),
        ("while cell: cell = cell * 3 % 7", True, "ran for over 0.5 s"),
        ("os._exit(3)", False, "exited with status 3"),
        ("os.abort()", False, "killed by SIGABRT.\ngame.py, line 10"),
        ("os.kill(os.getpid(), 11)", False, "killed by SIGSEGV, as endless recursion"),
        ("return deeper(0)", True, "RecursionError"),
    ],
)
@pytest.mark.thorough(keep_every=3)
def test_the_trial_is_named_and_those_before_it_are_kept(run, fault, compiled, words):
    given = sweep(fault, compiled, exact=False)
    with pytest.raises(DicesimError) as caught:
        run(given, trial_timeout=0.5)
    assert f"1 of 4 cells failed.\ncell=2: trial {first_bad_trial(given)} " in str(caught.value)
    assert words in str(caught.value)
    assert_only_one_cell_stopped(given)


@pytest.mark.thorough
def test_a_first_trial_that_ends_its_process_does_not_end_the_driver(run):
    given = sweep("os._exit(0)", rarity=1)
    with pytest.raises(DicesimError, match="cell=2: trial 0 ended"):
        run(given)
    assert_only_one_cell_stopped(given, rarity=1)


@pytest.mark.thorough
def test_an_endless_trial_is_named_while_the_one_worker_finishes_the_rest_and_ends_with_the_driver(cli):
    given = sweep("sum(range(10**15))")
    driver = start("run", sweep_file(given), "--out", "out", *FLAGS)
    try:
        wait_until(
            lambda: Path("out/ledger/segments").exists() and status_of(Results.read("out"))["done"] == 3
        )
        assert (
            f"waiting: cell=2: trial {first_bad_trial(given)} ran for over 10 s" in cli("status", "out").out
        )
        assert_only_one_cell_stopped(given)
        helpers = psutil.Process(driver.pid).children(recursive=True)
        wait_until(lambda: any(helper.status() == psutil.STATUS_RUNNING for helper in helpers))
    finally:
        driver.kill()
    assert "game.py, line 10" in finish(driver).err
    wait_until(lambda: all_ended(helpers), 10)


def test_a_slow_trial_gets_more_time_until_it_ends(run, monkeypatch, capsys):
    monkeypatch.setattr("dicesim.core.limits.SLOW_TRIAL_SECONDS", 0.3)
    data = run(sweep("import time; time.sleep(0.6)", rarity=10_000, exact=False))
    assert (data.trials == 30_000).all()
    assert "It gets more time when the other cells are done" in capsys.readouterr().err
    assert not any(record.slow_trial for record in Results.read("out").records)


@pytest.mark.thorough
@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
def test_a_greedy_trial_is_stopped_well_within_the_memory_limit():
    given = sweep("hoard = [bytearray(b'x' * 10**7) for _ in range(400)]", exact=False)
    limited = ["bash", "-c", 'ulimit -m 1500000; exec "$@"', "bash", *DICESIM]
    command = [*limited, "run", sweep_file(given), "--out", "out", *FLAGS]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=200)
    assert done.returncode == 1
    assert f"trial {first_bad_trial(given)} was stopped when it had taken " in done.stderr
    assert re.search(r"(\d+ MB|1\.[0-3]\d* GB) of memory.\ngame.py, line 10", done.stderr), done.stderr
    assert_only_one_cell_stopped(given)


def test_the_first_lines_that_a_game_prints_are_shown_and_its_log_is_bounded(run, capsys):
    run(sweep("print('\\x1b[31mouch', 'x' * 50); print('oh', file=sys.stderr)", rarity=1))
    out, err = capsys.readouterr()
    assert not out
    assert "\n  \\x1b[31mouch xxx" in err
    assert "\n  oh\n" in err
    assert err.count("ouch") <= 5
    assert 1_000 < Path("out/game.log").stat().st_size <= 100_000


@pytest.mark.thorough
def test_a_game_with_scattered_outcomes_publishes_its_means_and_report(run, cli, monkeypatch, capsys):
    monkeypatch.setattr("dicesim.core.limits.NUMBERS_IN_A_VARIABLE", 10_000)
    given = sweep("return dice.d(10**6)", rarity=1, exact=False)
    data = run(given, no_report=False)
    assert "leaves out its variables by outcome and threshold" in capsys.readouterr().err
    assert "counts" not in data
    assert data.expected_value.sel(cell=2) == pytest.approx(500_000, rel=0.02)
    assert Path("out/report.html").exists()
    assert cli("verify", "out").status == 0
    rows = cli(
        "query", "out", "--show", "counts", "--where", "outcome=1..6", "--where", "cell=1", "--format", "json"
    )
    assert sum(row["counts"] for row in rows.json()) == 30_000


def test_a_large_dataset_is_computed_only_where_it_is_read(run, monkeypatch):
    whole = run(sweep("return dice.d(10**6)", rarity=1, exact=False))
    monkeypatch.setattr("dicesim.analysis.lazy._HELD_IN_MEMORY", 100)
    lazy = dicesim.open("out")
    for chosen in (
        {"cell": 1},
        {"cell": [3, 0, 0], "outcome": slice(None, None, -7)},
        {"cell": 0, "outcome": 2},
    ):
        assert lazy.isel(chosen).identical(whole.isel(chosen))
    assert not lazy.counts.variable._in_memory
    assert lazy.identical(whole)
