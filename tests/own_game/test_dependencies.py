"""The files that a game reads and the local modules that it imports are part of it."""

import json
import os
import pickle
import runpy
import shutil
import sqlite3
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import dicesim
from dicesim.core import limits
from dicesim.core.dependencies import Lookup
from dicesim.engine import fan_out
from dicesim.engine.cell_jobs import PlayTrials, Solve
from dicesim.engine.game_runner import GameRunner
from dicesim.engine.job import job_of_sweep
from dicesim.engine.launch import run_job
from dicesim.engine.options import Options
from dicesim.engine.reporter import Reporter
from dicesim.engine.runner import Batch, run_batch
from dicesim.own_game.loading.loaded import forget_loaded_games
from dicesim.store.folder import Folder
from dicesim.store.revisions import required_sweep, store_sweep
from dicesim.sweep.dependencies import with_lookups
from dicesim.sweep.loading import load_sweep
from tests.support import flip_a_bit

TABLE = """import csv
from pathlib import Path

import dicesim

with Path(__file__).with_name("weapons.csv").open() as file:
    BONUS = {row["name"]: int(row["bonus"]) for row in csv.DictReader(file)}


@dicesim.model
def play(dice, weapon: str = "axe") -> int:
    return dice.d(6) + BONUS[weapon]
"""
HEAD = """import csv, glob, importlib, json, os, sys
from pathlib import Path
import dicesim
HERE = Path(__file__).resolve().parent
"""
# Too rare for the few trials that the driver plays.
LATE = (
    HEAD
    + """
@dicesim.model
def play(dice) -> int:
    if dice.d(4000) > 1:
        return 0
    try:
        return int((HERE / "rare.txt").read_text())
    except BaseException:
        return -1
"""
)
SWEEP = {"model": "project/game.py:play", "trials": 100}
UNSOLVED = SWEEP | {"exact": False}
"""The solver would find a rare file at once."""


def write(**files):
    """In `project`. A name has `__` for a slash, and `_` for its last dot."""
    for name, content in files.items():
        stem, _, ending = name.replace("__", "/").replace("INIT", "__init__").rpartition("_")
        path = Path("project", f"{stem}.{ending}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(content))


def game(bonus, top="", at_import=False):
    top += f"\nBONUS = {bonus}" * at_import
    body = f"return dice.d(6) + int({'BONUS' if at_import else bonus})"
    return f"{HEAD}{top}\n@dicesim.model\ndef play(dice) -> int:\n    {body}\n"


def planned(sweep=SWEEP):
    job = job_of_sweep(sweep, "out", Options())
    ((key, rules),) = job.rules.items()
    return key, rules


def tried():
    """It is like `planned`, without the slow comparison between processes."""
    sweep = load_sweep(SWEEP)
    [(key, rules)] = sweep.rules.items()
    rules.try_first_trial(key)
    [(key, rules)] = with_lookups(sweep.resolved, sweep.rules)[1].items()
    return key, rules


def mean_on_a_new_worker(key, rules):
    rules.guarded(forget_loaded_games)
    batch = Batch([PlayTrials(key, rules, 0, 10, 9), Solve(key, rules)], 999, GameRunner())
    played, solved = run_batch(pickle.loads(pickle.dumps(batch)))  # noqa: S301
    assert (played.outcome.fault, played.new_lookups, solved.new_lookups) == (None, [], [])
    exact = solved.outcome.answers["result"]
    return pytest.approx(exact.values @ exact.probabilities)


@pytest.fixture
def on(client):
    return ["--scheduler", client.scheduler.address, "--no-prefect", "--no-report"]


def write_data(bonus):
    write(n_txt=bonus, n_csv=f"bonus\n{bonus}\n", data__a_txt=bonus, data__b_txt=0)
    write(beside_py=f"BONUS = {bonus}", outer_py="from beside import BONUS", lib__far_py=f"BONUS = {bonus}")
    write(pack__INIT_py="from .inner import BONUS", pack__inner_py=f"BONUS = {bonus}", pack__n_txt=bonus)
    write(reader_py="import os\ndef read(): return open(os.path.dirname(__file__) + '/n.txt').read()")
    np.save("project/n.npy", bonus)
    with zipfile.ZipFile("project/n.xlsx", "w") as archive:
        archive.writestr("cell", str(bonus))
    with closing(sqlite3.connect("project/n.db")) as database:
        database.execute(f"PRAGMA user_version = {bonus}")
    if bonus:
        write(marks__one_flag="")
    else:
        Path("project/marks").mkdir()


WAYS = {
    "open": ("open('project/n.txt').read()", ""),
    "abspath": ("open(os.path.abspath('project/n.txt')).read()", ""),
    "pathlib": ("(HERE / 'n.txt').read_bytes()", ""),
    "parent": ("(HERE.parent / 'project/data/../n.txt').read_text()", ""),
    "csv": ("next(csv.DictReader(open(HERE / 'n.csv', newline='')))['bonus']", ""),
    "json": ("json.load(open(os.path.join(os.path.dirname(__file__), 'n.txt')))", ""),
    "loadtxt": ("np.loadtxt(HERE / 'n.txt')", "import numpy as np"),
    "npy": ("np.load('project/n.npy')", "import numpy as np"),
    "fromfile": ("np.fromfile(HERE / 'n.txt', sep=' ')[0]", "import numpy as np"),
    "pandas": ("pd.read_csv(HERE / 'n.csv').bonus[0]", "import pandas as pd"),
    "xlsx": ("zipfile.ZipFile(HERE / 'n.xlsx').read('cell')", "import zipfile"),
    "sqlite": (
        "sqlite3.connect(HERE / 'n.db').execute('PRAGMA user_version').fetchone()[0]",
        "import sqlite3",
    ),
    "linecache": ("linecache.getline('project/n.txt', 1)", "import linecache"),
    "linecache's lines": ("getlines(str(HERE / 'n.csv'))[1]", "from linecache import getlines"),
    "exists": ("100 * (HERE / 'marks/one.flag').exists()", ""),
    "isfile": ("100 * os.path.isfile('project/marks/one.flag')", ""),
    "listdir": ("100 * len(os.listdir(HERE / 'marks'))", ""),
    "walk": ("100 * sum(len(names) for _, _, names in os.walk(HERE / 'marks'))", ""),
    "rglob": ("100 * len(list(HERE.rglob('*.flag')))", ""),
    "glob": ("sum(int(open(name).read()) for name in glob.glob('project/data/*.txt'))", ""),
    "iterdir": ("sum(int(p.read_text()) for p in (HERE / 'data').iterdir() if p.is_file())", ""),
    "module": ("beside.BONUS", "import beside"),
    "module of a module": ("outer.BONUS", "import outer"),
    "package": ("pack.inner.BONUS", "import pack.inner"),
    "bare folder": ("far.BONUS", "from lib import far"),
    "sys.path": ("far.BONUS", "sys.path.insert(0, str(HERE / 'lib'))\nimport far"),
    "import in a function": ("late()", "def late():\n    from pack import BONUS\n    return BONUS"),
    "import_module": ("importlib.import_module('pack.inner').BONUS", ""),
    "resources": ("files('pack').joinpath('n.txt').read_text()", "from importlib.resources import files"),
    "module that reads": ("reader.read()", "import reader"),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "at_import"), [*((way, False) for way in WAYS), *((way, True) for way in list(WAYS)[::4])]
)
def test_an_edit_changes_the_key_and_each_key_runs_with_no_files(way, at_import):
    write(game_py=game(*WAYS[way], at_import))
    write_data(0)
    before = tried()
    assert tried()[0] == before[0]
    write_data(100)
    after = tried()
    shutil.rmtree("project")
    assert before[0] != after[0]
    assert mean_on_a_new_worker(*before) == 3.5
    assert not at_import or mean_on_a_new_worker(*after) == 103.5


@pytest.mark.slow
@pytest.mark.parametrize("way", ["open", "parent", "glob", "package", "sys.path"])
@pytest.mark.thorough(keep_every=5)
def test_moving_the_project_keeps_the_key(way, monkeypatch):
    write(game_py=game(*WAYS[way]))
    write_data(100)
    key, _ = planned()
    Path("far/away").mkdir(parents=True)
    shutil.move("project", "far/away/project")
    monkeypatch.chdir("far/away")
    assert planned()[0] == key


def test_an_edited_table_starts_afresh_and_resumes_with_no_files(run, cli, on, capsys):
    write(game_py=TABLE, weapons_csv="name,bonus\naxe,0\n")
    assert run(SWEEP).expected_value_exact == pytest.approx(3.5)
    write(weapons_csv="name,bonus\naxe,100\n")
    edited = run(SWEEP, trials=200)
    assert "has changed (weapons.csv), so starting 1 cell afresh" in capsys.readouterr().err
    assert edited.expected_value_exact == pytest.approx(103.5)
    assert edited.outcome.values.tolist() == [101, 102, 103, 104, 105, 106]
    expected = run(SWEEP, "undisturbed", trials=300)
    shutil.rmtree("project")
    assert "Simulated 100 trials" in cli("resume", "out", "--trials", 300, "--trust", *on).err
    xr.testing.assert_equal(dicesim.open("out"), expected)
    assert all(row["result"] > 100 for row in cli("replay", "out", "--trust", "--format", "json").json())
    for copy in Path("out/ledger/files").iterdir():
        flip_a_bit(copy)
    assert "missing or damaged" in cli("resume", "out", "--trust", *on).err
    assert cli("verify", "out").status == 1


@pytest.mark.thorough
def test_a_parameter_may_name_the_file_and_adding_one_keeps_the_other_trials(run, capsys):
    source = game("(HERE / f'{table}.txt').read_text()").replace("(dice)", "(dice, table: str)")
    write(game_py=source, a_txt=10, b_txt=20, c_txt=30)
    run(SWEEP | {"sweep": {"table": ["a", "b"]}})
    capsys.readouterr()
    data = run(SWEEP | {"sweep": {"table": ["a", "b", "c"]}})
    assert data.expected_value_exact.values == pytest.approx([13.5, 23.5, 33.5])
    assert "Simulated 100 trials" in capsys.readouterr().err


def test_rows_that_are_only_in_a_databases_log_are_part_of_the_game():
    query = "sqlite3.connect(HERE / 'n.db').execute('SELECT sum(bonus) FROM gear').fetchone()[0]"
    write(game_py=game(query, "import sqlite3", at_import=True))
    with closing(sqlite3.connect("project/n.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE gear AS SELECT 10 AS bonus")
        before, file = tried(), Path("project/n.db").stat().st_mtime_ns
        assert tried()[0] == before[0]
        database.execute("INSERT INTO gear VALUES (90)")
        after = tried()
        assert Path("project/n.db").stat().st_mtime_ns == file
    shutil.rmtree("project")
    assert (mean_on_a_new_worker(*before), mean_on_a_new_worker(*after)) == (13.5, 103.5)


def test_a_file_that_a_late_trial_opens_is_never_blended(run, capsys):
    write(game_py=LATE, rare_txt=7)
    assert run(UNSOLVED).outcome.values.tolist() == [0]
    first = run(UNSOLVED, trials=40_000)
    assert "A trial looked for rare.txt" in capsys.readouterr().err
    assert first.counts.sel(outcome=[0, 7]).sum() == 40_000
    run(UNSOLVED, trials=40_000)
    assert "nothing to simulate" in capsys.readouterr().err
    write(rare_txt=9)
    edited = run(UNSOLVED, trials=40_000)
    assert (
        edited.counts.sel(outcome=[0, 9]).values.tolist() == first.counts.sel(outcome=[0, 7]).values.tolist()
    )
    xr.testing.assert_equal(run(UNSOLVED, "at once", trials=40_000), edited)


def test_an_edit_in_mid_run_is_not_seen(client):
    write(game_py=game(*WAYS["pathlib"]), n_txt=0)
    job = job_of_sweep(SWEEP, "out", Options(no_report=True))
    write(n_txt=100)
    assert run_job(job, Reporter(), client).dataset().outcome.max() == 6


def test_a_late_file_that_was_never_stored_is_not_taken_to_be_absent(run, cli, on):
    write(game_py=LATE, rare_txt=7)
    run(UNSOLVED)
    shutil.rmtree("project")
    done = cli("resume", "out", "--trials", 40_000, "--trust", *on)
    assert (done.status, "rare.txt, which no earlier trial needed" in done.err) == (2, True)
    assert dicesim.open("out").outcome.values.tolist() == [0]


@pytest.mark.slow
def test_two_games_may_have_modules_of_one_name():
    source = game("__import__('beside').BONUS")
    write(one__game_py=source, one__beside_py="BONUS = 10", two__game_py=source, two__beside_py="BONUS = 20")
    cells = [planned(SWEEP | {"model": f"project/{name}/game.py:play"}) for name in ("one", "two")]
    trials = [rules.guarded(rules.trials, key, 0, 99)[0] for key, rules in cells]
    assert [each["result"].max() for each in trials] == [16, 26]
    assert [dicesim.play(f"project/{name}/game.py:play").result // 10 for name in ("one", "two")] == [1, 2]
    assert "beside" not in sys.modules


@pytest.mark.thorough
def test_a_script_s_function_takes_its_modules_and_files_along(monkeypatch):
    top = "import pack.other\nfrom beside import bonus\nfrom os import listdir\n"
    top += "DATA = HERE / 'data'\nN = str(HERE / 'n.txt')"
    parts = "pack.other.BONUS + bonus() + int(open(N).read()) + len(listdir(DATA))"
    write(game_py=game(parts, top), beside_py="def bonus(): return 10", n_txt=100)
    write(pack__INIT_py="", pack__other_py="BONUS = 1000", data__a_txt="")

    def from_script(folder):
        with monkeypatch.context() as patch:
            patch.syspath_prepend(Path(folder).absolute())
            play = runpy.run_path(str(Path(folder, "game.py").absolute()), run_name="__main__")["play"]
            return planned(SWEEP | {"model": play})

    try:
        first = from_script("project")
        shutil.copytree("project", "copy")
        assert from_script("copy")[0] == first[0]
        write(beside_py="def bonus(): return 20")
        edited = from_script("project")
    finally:
        for name in ("beside", "pack", "pack.other"):
            sys.modules.pop(name, None)
    shutil.rmtree("project")
    assert (mean_on_a_new_worker(*first), mean_on_a_new_worker(*edited)) == (1114.5, 1124.5)


@pytest.mark.slow
def test_compiled_code_is_not_kept_past_an_edit():
    top = "import beside, numba\nN = int(open(HERE / 'n.txt').read())\n"
    top += "@numba.njit(cache=True)\ndef n(): return N"
    write(game_py=game("beside.BONUS + n()", top).replace("model", "model(compiled=True)"))
    for bonus in (0, 100):
        write(beside_py=f"BONUS = {bonus}", n_txt=bonus)
        ((key, rules),) = load_sweep(SWEEP).rules.items()
        assert rules.guarded(rules.trials, key, 0, 99)[0]["result"].max() == 6 + 2 * bonus


def test_libraries_and_what_the_game_writes_are_no_dependencies():
    top = """import colorsys, mimetypes, tempfile, numpy, scipy.special
try:
    import no_such_library
except ImportError:
    pass
open(numpy.__file__).read()
os.makedirs(HERE / "logs/deep", exist_ok=True)
if not (HERE / "log.txt").exists():
    (HERE / "log.txt").write_text("begun")
with open(HERE / "log.txt", "a") as log, tempfile.TemporaryDirectory() as folder:
    Path(folder, "scratch").write_text("1")
    print(Path(folder, "scratch").read_text(), os.listdir(folder), file=log)
with tempfile.NamedTemporaryFile() as scratch:
    open(scratch.name).read()
"""
    write(game_py=game("0", top))
    for _ in range(2):
        assert load_sweep(SWEEP).resolved.dependencies.identity == []
    assert Path("project/log.txt").read_text().count("scratch") == 2


def test_a_game_that_lists_its_folder_does_not_see_its_results(run, capsys):
    write(game_py=game("len(os.listdir(HERE))"))
    for _ in range(2):
        assert run(SWEEP, "project/results/game").expected_value_exact == pytest.approx(4.5)
    assert "nothing to simulate" in capsys.readouterr().err


def test_a_mistake_in_a_local_module_shows_its_line():
    write(game_py=game("0", "import beside"), beside_py="A = 1\nB = A / 0")
    with pytest.raises(dicesim.DicesimError, match=r"beside.py, line 2:\n    B = A / 0\nZeroDivision"):
        load_sweep(SWEEP)


@pytest.mark.slow
@pytest.mark.parametrize(("copy", "words"), [("100", "copy differs"), (None, "copy is missing")])
@pytest.mark.thorough(keep_every=2)
def test_a_large_file_is_hashed_and_a_worker_needs_the_same(copy, words):
    source = LATE.replace("(4000) > 1", "(4000) < 0").replace("read_text()", "open().read(3)")
    write(game_py=source, rare_txt="200".ljust(limits.STORED_FILE_BYTES + 1))
    key, rules = planned()
    batch = Batch([PlayTrials(key, rules, 0, 10, 9)], 9, GameRunner())
    assert rules.source.dependencies.contents == {}
    assert run_batch(batch)[0].outcome.totals["result"].values.tolist() == [200]
    write(rare_txt=copy) if copy else Path("project/rare.txt").unlink()
    played = run_batch(batch)[0].outcome
    assert (played.reached, played.totals, words in played.fault.text) == (0, {}, True)
    assert planned()[0] != key


@pytest.mark.thorough
def test_a_worker_is_sent_large_files_only_when_it_lacks_them(cluster, monkeypatch):
    write(game_py=game("len(open(HERE / 'n.txt').read())", at_import=True), n_txt="x" * 10**6)
    cluster.start_scheduler()
    options = Options(no_report=True, scheduler=cluster.address)
    first, second = (job_of_sweep(SWEEP | {"seed": seed}, f"out{seed}", options) for seed in (1, 2))
    shutil.rmtree("project")
    cluster.add_worker()
    sizes, to_send = [], fan_out.SubmittedBatch.to_send

    def measured(submitted):
        sizes.append(len(pickle.dumps(batch := to_send(submitted))))
        return batch

    def sizes_sent(job):
        sizes.clear()
        assert run_job(job, Reporter()).dataset().expected_value_exact == pytest.approx(10**6 + 3.5)
        return sizes

    monkeypatch.setattr(fan_out.SubmittedBatch, "to_send", measured)
    assert sizes_sent(first)[0] < 10_000 < 10**6 < max(sizes)
    assert max(sizes_sent(second)) < 10_000


def test_only_a_sweep_with_files_has_a_format_that_the_first_release_refuses(run):
    for bonus, version in (("0", 1), (WAYS["open"][0], 2)):
        write(game_py=game(bonus), n_txt=1)
        run(SWEEP)
        assert json.loads(max(Path("out/ledger/sweeps").iterdir()).read_bytes())["format"] == version


@pytest.mark.thorough
def test_trials_stored_before_files_were_watched_start_afresh_once(run, capsys):
    write(game_py=game(*WAYS["open"]), n_txt=0)
    job = job_of_sweep(SWEEP, "out", Options())
    key, rules = planned()
    store_sweep(job.storage, replace(job.sweep, keys=[key[:32]], dependencies=None))
    job.ledger.update(key[:32], replace(job.ledger[key], trials=100, totals=rules.totals(key, 0, 100)))
    job.ledger.save()
    write(n_txt=100)
    assert run(SWEEP).outcome.min() == 101
    assert "This game depends on n.txt. An earlier dicesim" in capsys.readouterr().err
    run(SWEEP)
    assert "afresh" not in capsys.readouterr().err


def test_a_results_folder_cannot_have_a_private_file_stored_by_naming_it(run):
    write(game_py=game("0"))
    Path(".secret").write_text("private")
    run(SWEEP)
    sweep = required_sweep(Folder("out"))
    answers = {Lookup("path", os.path.abspath(".secret")): "0" * 64}  # noqa: PTH100
    store_sweep(Folder("out"), replace(sweep, dependencies=replace(sweep.dependencies, answers=answers)))
    run(SWEEP)
    assert not Path("out/ledger/files").exists()
