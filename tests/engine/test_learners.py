"""Learners are jobs of the pipeline: their weights depend on the key, and on nothing that befalls a run."""

# ruff: noqa: F811
import json
import os
import shutil
import weakref
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dicesim
from dicesim.analysis.results import Results
from dicesim.cluster.dask_workers import DaskWorkers
from dicesim.core.errors import DicesimError, InputError
from dicesim.core.learning import Learner
from dicesim.core.measures.record import LearnerMark, Record
from dicesim.engine import backlog, fan_out
from dicesim.engine import learners as engine_learners
from dicesim.engine.cell_jobs import PlayTrials
from dicesim.engine.fan_out import FanOut
from dicesim.engine.learners import Learners
from dicesim.engine.reporter import progress_text, share_done
from dicesim.own_game.dice.streams import BLOCK
from dicesim.store.segment import decode_segment, encode_segment
from dicesim.sweep.loading import load_sweep
from tests.learned_games import GAME, learned, stored, weights_and_counts
from tests.s3 import bucket, minio, s3_endpoint  # noqa: F401
from tests.support import contents, finish, flip_a_bit, start, sweep_file, wait_until

TWO_CELLS = {"sweep": {"sides": [4, 6]}}


@pytest.fixture
def short_slices(monkeypatch):
    """Each slice is then one batch of practice games."""
    for name in ("_FIRST_SLICE_SECONDS", "_SLICE_SECONDS", "_SLICE_IN_BATCHES"):
        monkeypatch.setattr(engine_learners, name, 0)


@pytest.fixture
def interrupt(run, short_slices, monkeypatch):
    """Runs a sweep until its fifth slice is stored, but not yet recorded."""

    def interrupt(sweep, out="out"):
        take, fill, slices = Learners.take_practice, FanOut._fill_window, iter(range(4))

        def take_a_few(*arguments):
            record = take(*arguments)
            if next(slices, None) is None:
                raise KeyboardInterrupt
            return record

        def fill_in_step(self):
            """No learner runs ahead while another's worker is starting."""
            if not self._outstanding:
                fill(self)

        with monkeypatch.context() as patch:
            patch.setattr(Learners, "take_practice", take_a_few)
            patch.setattr(FanOut, "_fill_window", fill_in_step)
            with pytest.raises(KeyboardInterrupt):
                run(sweep, out)

    return interrupt


@pytest.fixture
def slices_begun(monkeypatch):
    """Lists how many games each learner had had when a slice of its practice was sent."""
    take, begun = Learners.take_practice, []

    def noting(self, cell, job, practised):
        begun.append(job.practice.games)
        return take(self, cell, job, practised)

    monkeypatch.setattr(Learners, "take_practice", noting)
    return begun


def without_the_pipeline(sweep):
    """Trains each learner in one go, and plays each cell's trials in one call."""
    weights, counts = [], []
    for key, rules in load_sweep(sweep).rules.items():
        numbers = range(rules.learning.learners)
        learners = [rules.guarded(rules.practised, key, number, Learner(), 1e6)[0] for number in numbers]
        weights += [{name: array.tobytes() for name, array in each.weights.items()} for each in learners]
        rules = rules.played_by(learners)
        results = rules.guarded(rules.trials, key, 0, sweep["trials"])[0]["result"].tolist()
        counts.append([results.count(face) for face in range(1, 7)])
    return weights, counts if len(counts) > 1 else counts[0]


def test_slices_on_two_workers_give_the_weights_and_counts_of_one_undivided_call(run, short_slices):
    data = run(sweep := learned(**TWO_CELLS))
    weights, counts = weights_and_counts("out")
    assert (weights, counts) == without_the_pipeline(sweep)
    assert all(weights.count(each) == 1 for each in weights)
    assert data.expected_value_exact.isnull().all()
    assert (len(stored("out", "learners")), stored("out", "practice")) == (4, [])
    assert json.loads(stored("out", "sweeps")[-1].read_text())["format"] == 4


def test_an_interrupted_practice_goes_on_from_its_checkpoints(interrupt, run, cli, slices_begun):
    interrupt(sweep := learned())
    state = cli("status", "out", "--format", "json").json()
    assert (state["learners_done"], state["learners_missing"], state["trials_done"]) == (0, 2, 0)
    assert 0 < state["practice_games_done"] < 400
    assert len(stored("out", "practice")) == 3
    assert "have not finished their practice" in cli("replay", "out", "--trust").err
    shutil.copytree("out", "damaged")
    slices_begun.clear()
    run(sweep)
    assert min(slices_begun) > 0
    assert weights_and_counts("out") == without_the_pipeline(sweep)

    for checkpoint in stored("damaged", "practice"):
        if "-0-" in checkpoint.name:
            flip_a_bit(checkpoint)
    run(sweep, "damaged")
    assert slices_begun.count(0) == 1
    assert weights_and_counts("damaged") == weights_and_counts("out")
    assert stored("damaged", "practice") == []


def test_a_damaged_learner_is_trained_again_and_its_trials_are_kept(run, cli, client, slices_begun):
    run(learned())
    sound = weights_and_counts("out")
    flip_a_bit(stored("out", "learners")[0])
    assert "To train it again: dicesim resume out --trust" in cli("replay", "out", "--trust").err
    slices_begun.clear()
    quickly = ("--scheduler", client.scheduler.address, "--no-prefect", "--no-report")
    resumed = cli("resume", "out", "--trust", *quickly)
    assert "Training 1 learner again" in resumed.err
    assert "Simulated 0 trials" in resumed.err
    assert slices_begun.count(0) == 1
    assert weights_and_counts("out") == sound


def with_other_weights(monkeypatch):
    """Stands for a machine on which the same practice comes out otherwise."""
    ready = Learners.ready_to_send

    def of_another_key(self, cell, job, seconds):
        job = ready(self, cell, job, seconds)
        return job._replace(rules=replace(job.rules, learning=job.rules.learning._replace(games=1)))

    monkeypatch.setattr(Learners, "ready_to_send", of_another_key)


def test_trials_of_different_weights_are_never_blended(run, cli, monkeypatch):
    sweep = learned()
    with monkeypatch.context() as patch:
        with_other_weights(patch)
        run(sweep | {"trials": 900}, "other")
    run(sweep)
    own = weights_and_counts("out")
    assert weights_and_counts("other")[0] != own[0]
    merged = cli("merge", "out", "other")
    assert "Left out: 1 cell of other with other best choices, or other learners." in merged.err
    assert weights_and_counts("out") == own

    for path in stored("other", "learners"):
        path.unlink()
    run(sweep, "other")
    assert weights_and_counts("other") == own


@pytest.mark.thorough
def test_a_merge_brings_learners_and_practice_along(interrupt, run, cli, slices_begun):
    sweep = learned()
    interrupt(sweep, "begun")
    interrupt(learned(games=300))
    assert cli("merge", "out", "begun").status == 0
    slices_begun.clear()
    run(sweep)
    assert min(slices_begun) > 0
    assert cli("merge", "begun", "out").status == 0
    assert weights_and_counts("begun") == weights_and_counts("out") == without_the_pipeline(sweep)


@pytest.mark.thorough
def test_prune_frees_only_the_learners_of_earlier_sweeps(interrupt, run, cli):
    interrupt(learned(games=300))
    run(learned(games=32))
    run(learned(games=33))
    kept = weights_and_counts("out")
    assert (len(stored("out", "learners")), len(stored("out", "practice"))) == (4, 3)
    assert cli("prune", "out", "--yes").status == 0
    assert (len(stored("out", "learners")), len(stored("out", "practice"))) == (2, 0)
    assert weights_and_counts("out") == kept


@pytest.mark.thorough
def test_a_file_first_read_in_practice_is_part_of_the_game(run, short_slices):
    text = GAME.replace(
        "    return roll", "        roll = min(roll, int(open('cap').read()))\n    return roll"
    )
    Path("cap").write_text("1")
    run(sweep := learned(text))
    capped = weights_and_counts("out")
    assert [path.read_text() for path in stored("out", "files")] == ["1"]
    Path("cap").write_text("6")
    run(sweep)
    assert weights_and_counts("out")[0] != capped[0]
    Path("cap").write_text("1")
    run(sweep)
    assert weights_and_counts("out") == capped


@pytest.mark.thorough
def test_weights_are_not_sent_with_every_batch_of_trials(run, monkeypatch):
    submit, has_weights = DaskWorkers.submit, []

    def noting(self, work, batches):
        jobs = [job for batch in batches for job in batch.jobs if isinstance(job, PlayTrials)]
        has_weights.extend(job.rules.choices is not None for job in jobs)
        return submit(self, work, batches)

    monkeypatch.setattr(DaskWorkers, "submit", noting)
    monkeypatch.setattr(fan_out, "batch_seconds", lambda *_: 1e-9)  # Each batch is then one block.
    monkeypatch.setattr(backlog, "PROBE_SECONDS", 0)
    run(learned(games=40, trials=50 * BLOCK))
    assert 0 < sum(has_weights) < len(has_weights) / 3


@pytest.mark.thorough
def test_a_run_tells_how_far_the_practice_has_got(run, short_slices, monkeypatch):
    init, shown = fan_out.FanOut.__init__, []
    monkeypatch.setattr(fan_out, "_TICK_SECONDS", 0)
    monkeypatch.setattr(fan_out.FanOut, "__init__", lambda *given: init(*given[:4], shown.append))
    run(learned())
    timed = [progress for progress in shown if progress.learners_left and progress.seconds_left]
    assert progress_text(timed[0]).startswith("practising; ")
    assert progress_text(timed[0]).endswith(" left, 2 learners to go on 2 cores")
    assert all(0 < share_done(progress) < 1 for progress in timed)


def test_a_dry_run_counts_the_learners_and_stores_nothing(cli):
    done = cli("run", sweep_file(learned(**TWO_CELLS)), "--out", "out", "--dry-run")
    assert "learners to train: 4\nestimated time: " in done.out
    assert "best" not in done.out
    assert not contents("out")


def test_paired_cells_share_their_dice_but_not_their_learners(run, cli):
    text = GAME.replace("sides: int = 6", "sides: int = 6, unused: int = 0")
    run(learned(text, paired=True, sweep={"unused": [1, 2]}))
    weights, _ = weights_and_counts("out")
    assert all(weights.count(each) == 1 for each in weights)
    for trial in range(3):
        stories = [
            cli("replay", "out", "--where", f"unused={unused}", "--range", trial, "--trust").out
            for unused in (1, 2)
        ]
        assert stories[0].startswith("d6 shows")
        assert stories[0].splitlines()[0] == stories[1].splitlines()[0]


def test_odds_play_and_replay_have_the_sweeps_learners(run, cli):
    data = run(sweep := learned())
    odds = dicesim.odds("game.py:play", trials=600, learn=sweep["learn"])
    assert list(odds.probability.values()) == data.probability.values.tolist()
    assert odds.expected_value_low == pytest.approx(data.expected_value_low.item())
    assert odds.method == "simulated"
    play = dicesim.play("game.py:play", learn=sweep["learn"])
    story = cli("replay", "out", "--range", 0, "--trust").out
    assert "'keep'" in story
    assert story.splitlines() == str(play).splitlines()
    printed = cli("odds", "game.py:play", "--learn", "--games", 200, "--learners", 1, "--trials", 100)
    assert "that one player" in printed.err
    assert not {"best", "exact"} & set(f"{printed.out} {printed.err} {story}".replace(":", " ").split())


@pytest.mark.parametrize("decorator", ["", "(perfect_information=True)"])
def test_a_choice_without_sees_is_refused_with_its_line(run, decorator):
    sweep = learned(GAME.replace(", sees=roll", "").replace(".model", f".model{decorator}"))
    for attempt in (
        run,
        lambda _: dicesim.odds(sweep["model"], learn=9),
        lambda _: dicesim.play(sweep["model"], learn=9),
    ):
        with pytest.raises(InputError, match=r"(?s)game\.py, line 7:.*this choice has no `sees`"):
            attempt(sweep)
    assert not contents("out")


def test_a_game_that_fails_in_practice_fails_only_its_own_cell(run):
    text = GAME.replace("    return roll", "        assert sides == 6\n    return roll")
    with pytest.raises(DicesimError, match=r"(?s)1 of 2 cells failed.*its practice failed.*game\.py, line 9"):
        run(learned(text, **TWO_CELLS))
    assert [record.trials for record in Results.read("out").records] == [0, 600]


@pytest.mark.thorough
def test_the_solvers_refusals_advise_learning(run):
    sweep = learned(
        GAME.replace("dicesim\n", "dicesim, random\n", 1).replace("dice.d(", "random.randint(1, ")
    )
    unlearned = sweep | {"learn": False}
    for attempt in (
        lambda: run(unlearned, "solved"),
        lambda: dicesim.odds(sweep["model"]),
        lambda: dicesim.play(sweep["model"]),
        lambda: run(unlearned | {"exact": False}, "unsolved"),
    ):
        with pytest.raises(DicesimError, match="add `learn: true`"):
            attempt()
    run(sweep)
    assert weights_and_counts("out") == without_the_pipeline(sweep)


MARKS = st.builds(
    LearnerMark, st.integers(0, 1), st.integers(0, 3), st.sampled_from(["", "a"]), st.just(0.5), st.just("")
)


@settings(max_examples=30)
@given(st.lists(st.tuples(MARKS, MARKS), min_size=1, max_size=4), st.randoms())
def test_stored_marks_merge_to_each_learners_furthest_in_any_order(pairs, random):
    records = [decode_segment(encode_segment({"k": Record(learners=pair)}))["k"] for pair in pairs]
    random.shuffle(records)
    merged = Record()
    for record in records:
        merged = merged.merged(record)
    assert merged.learners == tuple(map(max, zip(*pairs, strict=True)))


@pytest.mark.thorough
def test_a_driver_killed_in_mid_training_resumes_to_the_same_weights():
    sweep = learned(GAME.replace("    return", "    sum(range(20_000))\n    return"), games=30_000)
    options = ("--out", "out", "--no-prefect", "--no-report", "--workers")
    driver = start("run", sweep_file(sweep), *options, 2)
    try:
        wait_until(lambda: stored("out", "segments") or driver.poll() is not None)
    finally:
        driver.kill()
        finish(driver)
    [record] = Results.read("out").records
    assert 0 < record.practice_games < 60_000
    assert finish(start("run", "sweep.yaml", *options, 1)).status == 0
    assert weights_and_counts("out") == without_the_pipeline(sweep)
    assert stored("out", "practice") == []


@pytest.mark.thorough
def test_a_bucket_carries_learners_as_a_folder_does(interrupt, run, cli, bucket):
    there = f"s3://{bucket}/out"
    run(learned(games=32), there)
    interrupt(sweep := learned(), there)
    run(sweep, there)
    assert cli("prune", there, "--yes").status == 0
    assert weights_and_counts(there) == without_the_pipeline(sweep)
    storage = Results.read(there).storage
    assert (len(storage.names("ledger/learners")), storage.names("ledger/practice")) == (2, [])


@pytest.mark.thorough
def test_a_practice_game_that_hangs_is_stopped_with_its_line(run):
    text = GAME.replace("    return roll", "        while sides == 4: pass\n    return roll")
    with pytest.raises(DicesimError, match=r"(?s)A practice game ran for over.*line 9.*--trial-timeout"):
        run(learned(text, learners=1, params={"sides": 4}), trial_timeout=1)


@pytest.mark.thorough
def test_the_driver_holds_the_weights_of_only_a_few_cells_of_a_large_sweep(run, monkeypatch):
    read, alive, counts = engine_learners.read_learners, weakref.WeakSet(), []

    def noting(*arguments):
        alive.update(found := read(*arguments))
        counts.append(len(alive))
        return found

    monkeypatch.setattr(engine_learners, "read_learners", noting)
    run(learned(games=1, learners=1, trials=2, sweep={"sides": "2..201"}))
    assert len(counts) >= 200
    assert max(counts) < 80


@pytest.mark.thorough
def test_compiling_the_learners_kernels_is_not_taken_for_a_slow_game(tmp_path):
    options = ("--no-prefect", "--no-report", "--trial-timeout", 1)
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = finish(start("run", sweep_file(learned(learners=1)), *options, env=uncompiled))
    assert done.status == 0, done.err
    assert any((tmp_path / "cache").iterdir())


@pytest.mark.thorough
def test_a_function_from_a_notebook_is_learned_too(run):
    @dicesim.model
    def higher(dice) -> int:
        faces = dice.roll(2, 6)
        return dice.decide(faces, sees=None)

    assert run(learned() | {"model": higher}).trials == 600
    assert dicesim.play(higher, learn=32).result in range(1, 7)


def test_a_longer_estimate_of_the_time_left_never_sets_the_progress_back():
    spent, shares = fan_out.TimeSpent(), []
    for seconds, left in (10, 90), (58, 42), (60, 90), (61, None), (100, 40), (139, 1):
        spent = spent.after(seconds, left)
        shares.append(spent.share)
    assert shares[:2] == pytest.approx([0.1, 0.58])
    assert shares == sorted(shares)
    assert 0.99 < shares[-1] < 1
