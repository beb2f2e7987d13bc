"""A game's hidden and private files, and those that it only looks at, are hashed and never stored."""

import hashlib
import os
import pickle
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import xarray as xr

import dicesim
from dicesim.core.dependencies import Lookup
from dicesim.core.privacy import is_private
from dicesim.engine.cell_jobs import PlayTrials
from dicesim.engine.game_runner import GameRunner
from dicesim.engine.job import job_of_folder
from dicesim.engine.options import Options
from dicesim.own_game.loading.loaded import forget_loaded_games
from dicesim.store.folder import Folder
from dicesim.store.pruning import plan_pruning
from dicesim.store.revisions import required_sweep, store_sweep
from dicesim.sweep.dependencies import with_lookups
from dicesim.sweep.loading import load_sweep
from tests.store.test_upkeep import Interrupted

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It sets the modes of files.")

SWEEP = {"model": "project/game.py:play", "trials": 100, "exact": False}
HEAD = "import sqlite3\nfrom pathlib import Path\nimport dicesim\nHERE = Path(__file__).parent\n"
GAME = f"""{HEAD}
HIDDEN = int((HERE / ".env").read_text().split()[0])
HAS_TOKEN = (HERE / "token").exists()

@dicesim.model
def play(dice) -> int:
    try:
        closed = int((HERE / "key.txt").read_text().split()[0])
    except Exception:
        closed = -1
    return dice.d(6) + HIDDEN + closed + 1000 * HAS_TOKEN + int((HERE / "table.txt").read_text())
"""
FILES = {".env": "10 made-up-a", "token": "made-up-b", "key.txt": "100 made-up-c", "table.txt": "20000"}


def write(name, text, mode=0o644):
    path = Path("project", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return str(path.absolute())


@pytest.fixture(autouse=True)
def usual_modes():
    mask = os.umask(0o022)
    yield
    os.umask(mask)


@pytest.fixture
def project():
    write("game.py", GAME)
    for name, text in FILES.items():
        write(name, text, 0o600 if name == "key.txt" else 0o644)


@pytest.fixture
def on(client):
    return ["--trust", "--scheduler", client.scheduler.address, "--no-prefect", "--no-report"]


def copies():
    return sorted(path.read_text() for path in Path("out/ledger/files").glob("*"))


def leaks(folder="out"):
    return [path for path in Path(folder).rglob("*") if path.is_file() and b"made-up" in path.read_bytes()]


def as_an_earlier_release_stored_it():
    sweep = required_sweep(Folder("out"))
    contents = {hashlib.sha256(text.encode()).hexdigest(): text.encode() for text in FILES.values()}
    answers = {
        lookup: answer for lookup, answer in sweep.dependencies.answers.items() if lookup.kind != "open"
    }
    old = replace(
        sweep.dependencies, answers=answers, stored=frozenset(contents), contents=contents, sizes={}
    )
    store_sweep(Folder("out"), replace(sweep, dependencies=old))


def on_a_new_worker(key, rules):
    rules.guarded(forget_loaded_games)
    return GameRunner().run(PlayTrials(key, rules, 0, 10, 9))


@pytest.mark.parametrize(
    ("name", "mode", "game_mode", "expected"),
    [
        ("data.csv", 0o644, 0o644, False),
        ("data.csv", 0o444, 0o664, False),
        ("data.csv", 0o600, 0o600, False),
        ("data.csv", 0o640, 0o640, False),
        ("../beside/data.csv", 0o644, 0o644, False),
        ("data.csv", 0o640, 0o644, True),
        ("data.csv", 0o600, 0o640, True),
        ("data.csv", 0o600, None, True),
        ("data.csv", 0o644, None, False),
        (".env", 0o644, 0o600, True),
        (".config/deep/data.csv", 0o644, 0o644, True),
        ("../.aws/credentials", 0o644, 0o644, True),
    ],
)
def test_what_is_private_in_a_project_that_is_itself_in_a_hidden_folder(name, mode, game_mode, expected):
    game = write(".work/game/game.py", "", game_mode or 0o644)
    if game_mode is None:
        Path(game).unlink()
    assert is_private(os.path.normpath(write(f".work/game/{name}", "", mode)), game) == expected


def test_a_link_to_a_hidden_file_and_a_file_in_a_closed_folder_are_private():
    game, closed = write("game.py", ""), write("keys/a.txt", "")
    Path("project/link.txt").symlink_to(write(".env", ""))
    Path("project/keys").chmod(0o700)
    assert is_private(str(Path("project/link.txt").absolute()), game)
    assert is_private(closed, game)


@pytest.mark.slow
def test_only_what_is_opened_and_not_private_is_stored_and_it_is_named_once(project, run, capsys):
    assert run(SWEEP).outcome.values.tolist() == list(range(21111, 21117))
    said = capsys.readouterr().err
    assert "a copy of what the game opens: table.txt." in said
    assert "not stored or sent: .env and key.txt." in said
    assert (copies(), leaks()) == (["20000"], [])
    run(SWEEP)
    assert "table.txt" not in capsys.readouterr().err
    assert len(list(Path("out/ledger/sweeps").iterdir())) == 1


@pytest.mark.thorough
def test_no_secret_reaches_a_page_or_a_merged_folder(project, run, cli):
    run(SWEEP, no_report=False)
    run(SWEEP, "other", trials=200)
    assert cli("merge", "out", "other").status == 0
    assert Path("out/explore.html").exists()
    assert leaks() == []


@pytest.mark.thorough
@pytest.mark.parametrize("is_old", [False, True])
def test_resuming_needs_the_private_files_and_no_others(project, run, cli, on, is_old):
    expected = run(SWEEP, "undisturbed", trials=300)
    run(SWEEP)
    if is_old:
        as_an_earlier_release_stored_it()
    for name in ("token", "table.txt", "game.py"):
        Path("project", name).unlink()
    job = job_of_folder("out", Options(trials=300), trust=True)
    assert b"made-up-a" not in pickle.dumps(job.rules)
    assert b"made-up-c" not in pickle.dumps(job.rules)
    rules = next(iter(job.rules.values()))
    for name, text, words in [(".env", None, "is missing"), ("key.txt", "5 other", "differs")]:
        write(name, text, 0o600) if text else Path("project", name).unlink()
        for command in (["resume", "out", "--trials", 300, *on], ["replay", "out", "--trust"]):
            rules.guarded(forget_loaded_games)
            done = cli(*command)
            assert done.status != 0
            assert f"{name} is hidden or more private" in done.err
            assert words in done.err
        assert dicesim.open("out").trials == 100
        write(name, FILES[name], 0o600)
    assert cli("resume", "out", "--trials", 300, *on).status == 0
    xr.testing.assert_equal(dicesim.open("out"), expected)


@pytest.mark.slow
def test_a_file_that_is_opened_long_after_it_was_looked_at_is_sent_then():
    body = "int(N.read_text()) if dice.d(1) else 0"
    top = "N = HERE / 'n.txt'\nSIZE = N.stat().st_size"
    write("game.py", f"{HEAD}{top}\n@dicesim.model\ndef play(dice) -> int:\n    return SIZE + ({body})")
    write("n.txt", "700")
    sweep = load_sweep(SWEEP)
    [(key, rules)] = sweep.rules.items()
    assert rules.source.dependencies.contents == {}
    shutil.move("project", "away")
    lookups = on_a_new_worker(key, rules).new_lookups
    assert lookups == [Lookup("open", str(Path("project/n.txt").absolute()))]
    shutil.move("away", "project")
    wider = with_lookups(sweep.resolved, sweep.rules, lookups)[1]
    shutil.rmtree("project")
    assert on_a_new_worker(key, wider[key]).outcome.totals["result"].values.tolist() == [703]


@pytest.mark.thorough
def test_a_private_database_and_module_are_used_but_not_stored_or_quoted(run):
    query = "sqlite3.connect(HERE / 'n.db').execute('SELECT bonus FROM gear').fetchone()[0]"
    head = f"{HEAD}import keys\n@dicesim.model\ndef play(dice, n: int = 1) -> int:\n"
    write("game.py", f"{head}    return {query} + keys.bonus(n)")
    write("keys.py", "def bonus(n): return len('made-up') // n", 0o600)
    write("n.db", "", 0o600)
    with closing(sqlite3.connect("project/n.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE gear AS SELECT 10 bonus, 'made-up' a")
        assert run(SWEEP).outcome.values.tolist() == [17]
        with pytest.raises(dicesim.DicesimError, match=r"keys\.py, line 1") as failure:
            run(SWEEP | {"params": {"n": 0}})
    assert "made-up" not in str(failure.value)
    assert (copies(), leaks()) == ([], [])


@pytest.mark.slow
def test_pruning_takes_private_and_unopened_files_out_of_an_old_folder(project, run, cli):
    before = run(SWEEP)
    as_an_earlier_release_stored_it()
    said = cli("prune", "out").out
    assert "private files, to delete: .env, key.txt" in said
    assert "that stay: table.txt, token" in said
    assert len(copies()) == 4
    assert cli("prune", "out", "--keep", 99, "--yes").status == 0
    assert copies() == ["20000", "made-up-b"]
    shutil.move("project", "away")
    assert cli("verify", "out").status == 0
    shutil.move("away", "project")
    xr.testing.assert_equal(run(SWEEP), before)
    assert "no kept sweep uses, deleted: token" in cli("prune", "out", "--yes").out
    assert (copies(), leaks()) == (["20000"], [])


@pytest.mark.slow
def test_a_sweep_that_is_stored_while_its_files_are_pruned_keeps_them():
    write("game.py", f"{HEAD}N = int((HERE / 'n.txt').read_text())\n{GAME[GAME.index('@') :]}")
    sweeps = []
    for text in "12":
        write("n.txt", text)
        sweeps.append(load_sweep(SWEEP).resolved)
        store_sweep(Folder("out"), sweeps[-1])
    with pytest.raises(dicesim.DicesimError, match="Prune again"):
        plan_pruning(Interrupted("out", 0, lambda: store_sweep(Folder("out"), sweeps[0])), 1).carry_out()
    assert copies() == ["1", "2"]
    store_sweep(Interrupted("out", 0, lambda: plan_pruning(Folder("out"), 1).carry_out()), sweeps[1])
    assert copies() == ["1", "2"]
    plan_pruning(Folder("out"), 1).carry_out()
    assert copies() == ["2"]
