"""Kept trials are the cell's first ones, whatever befalls a run or its folder."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dicesim
from dicesim.analysis.results import Results
from dicesim.core import limits
from dicesim.core.errors import InputError
from dicesim.core.kept import Keep, Rows
from dicesim.core.measures.labelled import Labelled
from dicesim.core.rules import Rules
from dicesim.engine.backlog import Backlog
from dicesim.engine.runner import Runner
from dicesim.store.folder import Folder
from dicesim.store.kept import kept_count, read_kept, write_packs
from dicesim.store.ledger import Ledger
from dicesim.sweep.loading import load_sweep
from tests import learned_games
from tests.compatibility.archives import under_their_python, unpack, upgraded_sweep
from tests.engine.test_backlog import at_speed, cut_short
from tests.kept_games import GAME, first_trials, game, kept_in, packs
from tests.s3 import bucket, s3_endpoint  # noqa: F401
from tests.support import dice, finish, flip_a_bit, start, sweep_file, wait_until

TWO_CELLS = {"sweep": {"sides": [4, 6]}}
SUM = """import dicesim
@dicesim.model
def play(dice, sides: int = 6) -> int:
    return dice.d(sides) + dice.d(6)
"""


class Words(Rules):
    """Trial i yields a label that names it, and that is longer in some trials than in others."""

    block_size, chunk_size, may_decide = 8, 64, False

    def identity(self):
        return {}

    def measures(self):
        return (Labelled("result", "result"),)

    def trials(self, key, start, stop):
        return {"result": np.array([word(trial) for trial in range(start, stop)], object)}


def word(trial):
    return f"{trial}{'é' * (trial % 7)}"


WORDS = replace(
    load_sweep(dice("1", "2")).resolved,
    model="game.py:play",
    layouts=[Words().measures()],
    layout_of=[0, 0],
    exact=False,
)


def play_in_any_order(sweep, folder, random, saves=lambda: True):
    """It may end as a kill does, with whatever was last saved."""
    ledger = Ledger(folder)
    backlog, running = Backlog(sweep, dict.fromkeys(sweep.keys, Words()), ledger), []
    while backlog:
        while len(running) < 5 and (batch := backlog.next_batch(1.0)):
            running.append(batch)
        batch = running.pop(random.randrange(len(running)))
        reached = [cut_short(job, random) for job in batch.jobs[: random.randint(1, len(batch.jobs))]]
        backlog.accept(batch, [at_speed(Runner().run(job), random.choice([10, 90])) for job in reached])
        if random.random() < 0.1:
            backlog.keeper.save(is_last=False)
            ledger.save()
        if not saves():
            return
    backlog.keeper.save(is_last=True)
    ledger.save()


@pytest.mark.slow
@settings(max_examples=15)
@given(st.randoms(use_true_random=True), st.lists(st.integers(0, 250), min_size=2, max_size=2))
def test_the_same_trials_are_kept_whatever_the_shards_kills_and_earlier_limits(random, counts):
    folder, most_bytes = Folder(mkdtemp(dir=".")), sorted(random.choices([0, 700, 2500, 10**6], k=2))
    earlier = replace(WORDS, trials=random.randint(1, 200), keep=Keep(min(counts), most_bytes[0]))
    sweep = replace(WORDS, trials=200, keep=Keep(max(counts), most_bytes[1]))
    play_in_any_order(earlier, folder, random)
    play_in_any_order(sweep, folder, random, saves=lambda: random.random() > 0.05)
    play_in_any_order(sweep, folder, random)
    words = [word(trial) for trial in range(min(200, max(counts)))]
    while sum(len(f'"{each}",'.encode()) for each in words) > most_bytes[1]:
        words.pop()
    ledger = Ledger(folder)
    for cell, key in enumerate(sweep.keys):
        assert read_kept(folder, sweep, cell, ledger[key])["result"].tolist() == words
        assert ledger[key].totals == Words().totals(key, 0, 200)
    assert not Backlog(sweep, dict.fromkeys(sweep.keys, Words()), ledger)


def test_a_slow_cell_that_is_saved_after_each_trial_keeps_a_short_record():
    sweep = replace(WORDS, trials=400, keys=WORDS.keys[:1], keep=Keep(400, 10**6))
    [key], ledger = sweep.keys, Ledger(Folder("out"))
    backlog = Backlog(sweep, {key: Words()}, ledger)
    while backlog:
        batch = backlog.next_batch(1.0)
        backlog.accept(batch, [Runner().run(job._replace(stop=job.start + 1)) for job in batch.jobs[:1]])
        backlog.keeper.save(is_last=False)
        assert kept_count(ledger[key]) >= ledger[key].trials * 7 / 8
    assert kept_count(ledger[key]) == 400
    assert len(ledger[key].kept.pieces) < 50


@pytest.mark.thorough(keep_every=3)
@pytest.mark.parametrize(("text", "paired"), [(SUM, False), (GAME, False), (GAME, True)], ids=range(3))
def test_raising_keep_plays_only_those_trials_again_and_lowering_it_deletes_none(run, capsys, text, paired):
    sweep = game(text, paired=paired, **TWO_CELLS)
    before = run(sweep | {"keep": 70})
    assert kept_in("out") == first_trials(sweep, 70)
    capsys.readouterr()
    after = run(sweep | {"keep": 200})
    assert "Simulated 260 trials" in capsys.readouterr().err
    assert after.counts.equals(before.counts)
    run(sweep | {"keep": 0})
    assert kept_in("out") == first_trials(sweep, 200)


@pytest.mark.parametrize(("cells", "each"), [(1, 10_000), (100, 10_000), (1_000, 1_000), (100_000, 10)])
def test_a_sweep_keeps_about_a_million_trials_by_default(cells, each):
    keep = Keep.for_cells(cells, None)
    assert keep.trials == each
    assert keep.most_bytes * cells <= limits.KEPT_BYTES_IN_A_SWEEP


@pytest.mark.parametrize("keep", [-1, 2.5, "all", True, [3]])
def test_a_mistaken_keep_is_refused_with_its_line(keep):
    with pytest.raises(InputError, match=r"line 1.*keep is how many"):
        load_sweep(sweep_file(dice("d6", keep=keep)))


def test_a_built_in_model_refuses_to_keep_trials():
    with pytest.raises(InputError, match="only a game of your own"):
        load_sweep(dice("d6", keep=10))


def test_lost_kept_trials_are_reported_and_played_again_and_no_other_question_reads_them(run, cli):
    sweep = game(SUM)
    run(sweep)
    assert cli("verify", "out").status == 0
    flip_a_bit(packs("out")[0])
    assert cli("query", "out").status == 0
    assert "is missing or damaged" in cli("verify", "out").out
    assert "dicesim resume out --trust" in cli("trials", "out").err
    run(sweep)
    assert kept_in("out") == first_trials(sweep, 300)
    assert cli("verify", "out").status == 0


@pytest.mark.thorough
def test_verify_finds_kept_trials_that_are_not_the_counted_ones(run, cli):
    run(game(trials=20))
    assert cli("verify", "out").status == 0
    results, [columns] = Results.read("out"), kept_in("out")
    [key], [record], ledger = results.sweep.keys, results.records, Ledger(results.storage)
    columns["total"][0] += 1
    pieces = write_packs(results.storage, {key: Rows.of(list(columns.values()))})
    ledger.update(key, replace(record, kept=record.kept._replace(attempt=1, pieces=(pieces[key],))))
    ledger.save()
    assert "are not the ones that its totals count" in cli("verify", "out").out


@pytest.mark.parametrize("on_s3", [False, pytest.param(True, marks=pytest.mark.thorough)])
def test_kept_trials_survive_merge_and_prune(run, cli, request, on_s3):
    out = f"s3://{request.getfixturevalue('bucket')}/out" if on_s3 else "out"
    sweep = game(SUM, keep=50)
    run(sweep | {"seed": 1}, out)
    run(sweep, out)
    run(sweep | {"trials": 200, "keep": 150}, "other")
    assert cli("merge", out, "other").status == 0
    assert cli("merge", "other", out).status == 0
    assert kept_in("other") == first_trials(sweep, 150)
    for pack in packs("other"):
        pack.unlink()
    stored = len(Results.read(out).storage.names("ledger/kept"))
    assert cli("prune", out, "--yes").status == 0
    assert len(Results.read(out).storage.names("ledger/kept")) < stored
    assert kept_in(out) == first_trials(sweep, 150)
    assert Results.read(out).trials == 300
    assert cli("verify", out).status == 0


@pytest.mark.thorough
def test_a_merge_passes_over_kept_trials_that_are_damaged(run, cli):
    sweep = game(SUM, trials=100)
    run(sweep)
    run(sweep | {"trials": 300}, "other")
    flip_a_bit(packs("other")[0])
    assert cli("merge", "out", "other").status == 0
    assert (Results.read("out").trials, kept_in("out")) == (300, first_trials(sweep, 100))


@pytest.mark.thorough
@pytest.mark.parametrize("on_s3", [False, True])
def test_kept_trials_survive_a_kill(run, request, on_s3):
    out = f"s3://{request.getfixturevalue('bucket')}/out" if on_s3 else "out"
    sweep = game(
        SUM.replace("    return", "    time.sleep(0.004)\n    return") + "import time\n", trials=3000
    )
    driver = start("run", sweep_file(sweep), "--out", out, "--no-prefect", "--no-report", "--workers", 1)

    def saved():
        assert driver.poll() is None
        try:
            return kept_in(out)[0]["result"]
        except InputError:
            return []

    try:
        wait_until(saved)
    finally:
        driver.kill()
        finish(driver)
    [early], [whole] = kept_in(out), first_trials(sweep, 3000)
    assert 0 < len(early["result"]) < 3000
    assert early["result"] == whole["result"][: len(early["result"])]
    run(sweep, out)
    assert kept_in(out) == [whole]


@pytest.mark.thorough
@pytest.mark.parametrize("way", ["compiled", "deciding", "learned", "raced", "precise"])
def test_kept_trials_are_the_ones_that_replay_plays(run, cli, way):
    sweep = {
        "compiled": lambda: game(SUM.replace("model\n", "model(compiled=True)\n"), exact=True),
        "deciding": lambda: game(learned_games.GAME, exact=True),
        "learned": learned_games.learned,
        "raced": lambda: game(SUM, trials=3000, find={"among": "sides"}),
        "precise": lambda: game(SUM, trials=3000, precision=0.3),
    }[way]() | TWO_CELLS
    run(sweep | {"keep": 30})
    totals = [record.totals for record in Results.read("out").records]
    run(sweep | {"keep": 5000})
    records = Results.read("out").records
    assert [record.totals for record in records] == totals
    for sides, record, kept in zip((4, 6), records, kept_in("out"), strict=True):
        cell = ("--where", f"sides={sides}", "--range", f"0..{record.trials - 1}")
        rows = cli("replay", "out", *cell, "--trust", "--format", "json").json()
        assert kept["result"] == [row["result"] for row in rows]
    assert cli("verify", "out").status == 0


@pytest.mark.thorough
def test_kept_trials_go_with_the_trials_of_a_cell_that_starts_afresh(run, cli):
    sweep = game(learned_games.GAME, exact=True)
    run(sweep)
    results, expected = Results.read("out"), kept_in("out")
    [key], [record], ledger = results.sweep.keys, results.records, Ledger(results.storage)
    [piece] = write_packs(results.storage, {key: Rows.of([[99] * 300])}).values()
    other = record.choices._replace(generation=record.choices.generation + 1, digest="0" * 32)
    ledger.update(key, replace(record, choices=other, kept=record.kept._replace(attempt=5, pieces=(piece,))))
    ledger.save()
    assert kept_in("out") == [{"result": [99] * 300}]
    run(sweep | {"trials": 400})
    [again] = kept_in("out")
    assert [{"result": again["result"][:300]}] == expected


@pytest.mark.thorough
def test_a_trial_that_fails_when_played_again_is_reported(run, capsys):
    sweep = game(SUM.replace("    return", "    time.sleep(0.7)\n    return") + "import time\n", trials=1)
    run(sweep | {"keep": 0})
    run(sweep, trial_timeout=0.2)
    assert "Too few trials are kept in 1 cell" in capsys.readouterr().err


@pytest.mark.thorough
@under_their_python
def test_an_earlier_folder_is_finished_and_says_how_to_get_kept_trials(run, cli, capsys):
    unpack("second-release/paired-game")
    assert cli("status", "results", "--format", "json").json()["complete"]
    refused = cli("trials", "results")
    assert refused.status == 2
    assert "add `keep: " in refused.err
    sweep, before = json.loads(Path(upgraded_sweep()).read_text()), dicesim.open("results")
    sweep["trials"] = Results.read("results").sweep.trials
    run(sweep, "results")
    assert not packs("results")
    assert run(sweep | {"keep": 90}, "results").counts.equals(before.counts)
    assert kept_in("results") == first_trials(sweep, 90)
