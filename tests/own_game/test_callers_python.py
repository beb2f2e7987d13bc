"""A game is loaded in a process of its own, and the caller's Python stays as it was."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import dicesim
from dicesim.own_game import description
from dicesim.sweep.loading import load_sweep

GAME = '''import importlib, os, sys
from importlib.resources import files
from pathlib import Path
import dicesim
from pack import inner

HERE = Path(__file__).parent
with open(HERE / "loads.log", "a") as log:
    print(os.getpid(), file=log)
BONUS = inner.BONUS + importlib.import_module("pack.other").BONUS + int((files("pack") / "n.txt").read_text())


@dicesim.model
def play(dice, sides: int = 6) -> int:
    """One die and a bonus."""
    return dice.d(sides) + BONUS + int(os.environ.get("NO_SUCH_BONUS", 0))


@dicesim.model(perfect_information=True)
def choose(dice) -> int:
    first = dice.d(6)
    return BONUS + (first if dice.decide([True, False]) else dice.d(6))
'''
CALLER = """import builtins, glob, importlib.util, io, json, linecache, os, pathlib, sqlite3, sys, threading
import bz2, tarfile, tokenize
import numba.core.dispatcher, numpy.lib._datasource, distributed
import dateutil.tz  # It adds a finder of its own, whoever imports it.
import dicesim, dicesim.api

OPENERS = numpy.lib._datasource._file_openers
OPENERS.keys()
HOLDERS = [builtins, os, os.path, io, glob, pathlib, pathlib.Path, importlib, importlib.util, sqlite3]
HOLDERS += [sqlite3.dbapi2, linecache, bz2, tarfile, tokenize, numba.core.dispatcher.Dispatcher, os._Environ]


def state():
    found = {f"{each.__name__}.{name}": value for each in HOLDERS for name, value in list(vars(each).items())}
    abilities = ("dir_fd", "fd", "follow_symlinks", "effective_ids")
    found |= {name: set(getattr(os, f"supports_{name}")) for name in abilities}
    found |= {"openers": dict(OPENERS._file_openers), "environ": type(os.environ)}
    return found | {"meta_path": list(sys.meta_path), "path": list(sys.path)}


def compare(when):
    now = state()
    for name, value in before.items():
        if now[name] is not value and now[name] != value:
            changed.add(f"{name} {when}: {now[name]}")


def watch():
    while not ended.wait(0.02):
        compare("meanwhile")


def run(out, **options):
    sweep = {"model": "project/game.py:play", "trials": 100, "sweep": {"sides": [6, 8]}}
    found = dicesim.run(sweep, out, no_prefect=True, no_report=True, **options)
    compare(f"after a run in {out}")
    return found.expected_value_exact.values.round(6).tolist()


options = {"workers": 2}
if sys.argv[1] == "threads":  # Dask's workers add to the search path, so they are started first.
    quiet = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    options = {"client": distributed.Client(
        processes=False, n_workers=1, threads_per_worker=1, protocol="tcp://", host="127.0.0.1",
        dashboard_address=None, scheduler_kwargs=quiet,
    )}
before, changed, ended = state(), set(), threading.Event()
threading.Thread(target=watch, daemon=True).start()
means = [round(dicesim.odds("project/game.py:play").expected_value, 6)]
compare("after odds")
means += run(sys.argv[1], **options)
loaded_here = str(os.getpid()) in open("project/loads.log").read().split()
plays = [dicesim.play(f"project/game.py:{name}").result for name in ("play", "choose")]
compare("after play")
ended.set()
print(json.dumps([sorted(changed), means, loaded_here, plays]))
"""


@pytest.fixture
def project():
    Path("project/pack").mkdir(parents=True)
    files = {"game.py": GAME, "pack/inner.py": "BONUS = 10", "pack/other.py": "BONUS = 20"}
    for name, text in (files | {"pack/__init__.py": "", "pack/n.txt": "70"}).items():
        Path("project", name).write_text(text)


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["threads", "processes"])
@pytest.mark.thorough(keep_every=2)
def test_odds_a_run_and_play_change_nothing_in_the_callers_python(project, workers):
    done = subprocess.run(
        [sys.executable, "-c", CALLER, workers], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    changed, means, loaded_here, plays = json.loads(done.stdout.splitlines()[-1])
    assert not changed, changed
    assert (means, loaded_here) == ([103.5, 103.5, 104.5], False)
    assert all(101 <= result <= 106 for result in plays)


def test_play_runs_a_named_game_in_the_callers_process_and_sees_an_edit(project):
    first = dicesim.play("project/game.py:play", {"sides": 1})
    assert str(os.getpid()) in Path("project/loads.log").read_text().split()
    Path("project/pack/other.py").write_text("BONUS = 220")
    assert (first.result, dicesim.play("project/game.py:play", {"sides": 1}).result) == (101, 301)


@pytest.mark.slow
def test_all_the_cells_are_checked_in_one_call_and_a_mistake_names_its_cell(project, monkeypatch):
    calls, guarded = [], description.guarded
    monkeypatch.setattr(description, "guarded", lambda *given: calls.append(given) or guarded(*given))
    sweep = {"model": "project/game.py:play", "trials": 1}
    assert len(load_sweep(sweep | {"sweep": {"sides": "1..3000"}}).rules) == 3000
    assert len(calls) == 2
    with pytest.raises(dicesim.DicesimError, match=r"(?s)sides cannot be 'many'.*In the cell sides=many"):
        load_sweep(sweep | {"sweep": {"sides": [4, "many", 6, "few"]}})


@pytest.mark.slow
def test_a_file_that_ends_its_process_as_it_loads_is_refused():
    Path("game.py").write_text("import os\nos._exit(3)")
    with pytest.raises(dicesim.DicesimError, match=r"cannot be loaded.*status 3"):
        dicesim.odds("game.py:play")


@pytest.mark.parametrize(
    ("line", "decides"),
    [('"""It does not call dice.decide."""', False), ("# dice.decide([1, 2])", False), ("pick(dice)", True)],
)
def test_only_code_makes_a_game_a_deciding_one(line, decides):
    Path("game.py").write_text(
        "import dicesim\ndef pick(dice): return dice.decide([1, 2])\n"
        f"@dicesim.model(compiled=True)\ndef play(dice) -> int:\n    {line}\n    return dice.d(6)\n"
    )
    [rules] = load_sweep({"model": "game.py:play", "trials": 1}).rules.values()
    assert (rules.may_decide, rules.asks_to_be_compiled) == (decides, True)
    assert not (decides and rules.is_compiled)
