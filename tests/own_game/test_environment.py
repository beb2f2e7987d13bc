"""The environment variables that a game reads are part of it, and their values are never kept."""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest

import dicesim
from dicesim.core.dependencies import key_with
from dicesim.engine.cell_jobs import PlayTrials
from dicesim.engine.game_runner import GameRunner
from dicesim.engine.job import job_of_sweep
from dicesim.engine.options import Options
from dicesim.store.revisions import store_sweep
from dicesim.sweep.loading import load_sweep
from tests.own_game.test_dependencies import SWEEP, UNSOLVED, game, mean_on_a_new_worker, tried, write

READ = "os.environ.get('BONUS', 0)"
LATE = game(f"{READ} if dice.d(4000) == 1 else 0")
WAYS = {
    "get": (READ, ""),
    "index": ("os.environ['BONUS'] if 'BONUS' in os.environ else 0", ""),
    "in": ("100 * ('BONUS' in os.environ)", ""),
    "getenv": ("os.getenv('BONUS', '0')", ""),
    "imported": ("environ.get('BONUS', 0)", "from os import environ"),
    "expandvars": ("os.path.expandvars('$BONUS').replace('$BONUS', '0')", ""),
    "setdefault": ("os.environ.setdefault('BONUS', '0')", ""),
    "handed on": ("ChainMap(os.environ, {'BONUS': 0})['BONUS']", "from collections import ChainMap"),
}


@pytest.fixture(autouse=True)
def without_a_bonus(monkeypatch):
    monkeypatch.delenv("BONUS", raising=False)


@pytest.mark.slow
@pytest.mark.parametrize("at_import", [True, False])
@pytest.mark.parametrize("way", WAYS)
def test_setting_a_variable_changes_the_key_and_each_key_keeps_its_game(way, at_import, monkeypatch):
    write(game_py=game(*WAYS[way], at_import))
    unset = tried()
    assert tried()[0] == unset[0]
    monkeypatch.setenv("BONUS", "100")
    hundred = tried()
    assert hundred[0] != unset[0]
    assert (mean_on_a_new_worker(*unset), mean_on_a_new_worker(*hundred)) == (3.5, 103.5)


def test_another_value_starts_afresh_and_cannot_be_resumed(run, cli, capsys, monkeypatch):
    write(game_py=game(READ, at_import=True))
    run(SWEEP)
    monkeypatch.setenv("BONUS", "100")
    refused = cli("resume", "out", "--trials", 200, "--trust", "--no-prefect")
    assert (refused.status, "variable BONUS, which was not set" in refused.err) == (2, True)
    found = run(SWEEP, trials=200)
    assert "has changed (the environment variable BONUS)" in capsys.readouterr().err
    assert found.expected_value_exact == pytest.approx(103.5)
    assert found.outcome.values.tolist() == [101, 102, 103, 104, 105, 106]


@pytest.mark.thorough
def test_a_variable_that_a_late_trial_reads_is_never_blended(run, monkeypatch):
    write(game_py=LATE)
    for bonus in (100, 200):
        monkeypatch.setenv("BONUS", str(bonus))
        found = run(UNSOLVED, trials=200 * bonus).counts
        rare = found.outcome[(found > 0) & (found.outcome > 6)]
        assert bonus < rare.min() <= rare.max() <= bonus + 6


@pytest.mark.slow
def test_a_value_is_neither_stored_nor_sent_nor_shown(run, capsys, monkeypatch):
    secret = "a-secret-of-some-length"
    monkeypatch.setenv("BONUS", secret)
    write(game_py=game("len(TOKEN)", "TOKEN = os.environ['BONUS']"))
    assert run(SWEEP).expected_value_exact == pytest.approx(3.5 + len(secret))
    stored = [path.read_bytes() for path in Path("out").rglob("*") if path.is_file()]
    assert any(b'"BONUS"' in content for content in stored)
    assert not any(secret.encode() in content for content in [*stored, pickle.dumps(tried())])
    assert secret not in "".join(capsys.readouterr())


def test_two_games_hash_one_value_differently(monkeypatch):
    monkeypatch.setenv("BONUS", "1")
    hashes = set()
    for top in ("# One game.", "# Another."):
        write(game_py=game(READ, top, at_import=True))
        hashes.update(load_sweep(SWEEP).resolved.dependencies.answers.values())
    assert len(hashes) == 2


@pytest.mark.parametrize(("there", "words"), [("7", "has another value"), (None, "is not set")])
def test_a_worker_with_another_value_counts_no_trials(monkeypatch, there, words):
    write(game_py=game("bonus()", f"def bonus():\n    try: return {READ}\n    except Exception: return 0"))
    monkeypatch.setenv("BONUS", "100")
    key, rules = tried()
    if there:
        monkeypatch.setenv("BONUS", there)
    else:
        monkeypatch.delenv("BONUS")
    rules = replace(rules, source=replace(rules.source, name="elsewhere.py"))  # No process has loaded it.
    played = GameRunner().run(PlayTrials(key, rules, 0, 10, 9)).outcome
    assert (played.reached, played.totals, f"BONUS, which {words}" in played.fault.text) == (0, {}, True)


@pytest.mark.parametrize("way", ["len(os.environ.copy())", "len(list(os.environ))", "len(str(os.environ))"])
def test_going_through_the_whole_environment_is_refused(way):
    write(game_py=game(way, at_import=True))
    with pytest.raises(dicesim.DicesimError, match=r"(?s)line \d+.*Read each variable by its name"):
        load_sweep(SWEEP)


def test_what_libraries_read_and_the_game_sets_does_not_count():
    top = "import shutil, tempfile, warnings\ntempfile.gettempdir()\n"
    top += "shutil.get_terminal_size(), warnings.warn('shows its line')\nos.environ['OWN'] = '4'"
    write(game_py=game("os.environ['OWN']", top, at_import=True))
    for _ in range(2):
        assert load_sweep(SWEEP).resolved.dependencies.identity == []


@pytest.mark.parametrize("trials", [100, 200])
@pytest.mark.thorough(keep_every=2)
def test_trials_stored_before_variables_were_watched_start_afresh_once(run, capsys, monkeypatch, trials):
    write(game_py=game(f"N + int({READ})", "N = int(open(HERE / 'n.txt').read())"), n_txt=0)
    job = job_of_sweep(SWEEP, "out", Options())
    [(key, rules)] = job.rules.items()
    known = job.sweep.dependencies
    answers = {lookup: answer for lookup, answer in known.answers.items() if lookup.kind != "variable"}
    unwatched = replace(known, answers=answers, watched_every_kind=False)
    old_key, (totals, _) = key_with(key, unwatched), rules.guarded(rules.totals, key, 0, 100)
    store_sweep(job.storage, replace(job.sweep, keys=[old_key], dependencies=unwatched))
    job.ledger.update(old_key, replace(job.ledger[key], trials=100, totals=totals))
    job.ledger.save()
    monkeypatch.setenv("BONUS", "100")
    assert run(UNSOLVED, trials=trials).outcome.min() == 101
    assert "depends on the environment variable BONUS. An earlier dicesim" in capsys.readouterr().err
    run(UNSOLVED, trials=trials)
    assert "afresh" not in capsys.readouterr().err


def test_python_dotenv_fills_the_environment_and_reads_only_the_variables_that_its_file_names(monkeypatch):
    write(game_py=game(READ, "import dotenv\ndotenv.load_dotenv(HERE / '.env')", at_import=True))
    Path("project/.env").write_text("NAME=x\nBONUS=1${DIGITS:-0}\n")
    monkeypatch.setenv("UNRELATED", "1")
    plain = tried()
    assert mean_on_a_new_worker(*plain) == 13.5
    monkeypatch.setenv("UNRELATED", "2")
    assert tried()[0] == plain[0]
    monkeypatch.setenv("DIGITS", "00")
    assert mean_on_a_new_worker(*tried()) == 103.5
    monkeypatch.setenv("BONUS", "7")
    assert mean_on_a_new_worker(*tried()) == 10.5
