import shutil
from pathlib import Path

import numpy as np
import pytest

from dicesim.core.errors import DicesimError
from dicesim.engine import backlog
from dicesim.games.monopoly_walk.model import WalkRules
from dicesim.notation.rules import DiceRules
from dicesim.sweep.loading import load_sweep
from tests.support import ROOT, dice, flip_a_bit

SQUIRE = {"health": 6, "blows": 1, "damage": "d6", "dodge": 0.2, "armour": 0}
SMALLER = {
    "skirmish": {"exact": False},
    "fighters": {"sweep": {"fighter": {"squire": SQUIRE}, "opponent": {"squire": SQUIRE}}},
    "millrace": {"learn": {"games": 40, "learners": 2}, "sweep": {"players": [2]}},
    "party-board": {"params": {"turns": 2}},
    "monopoly-search": {
        "sweep": {"reserve": [0, 100], "colours": {"any": []}, "building": 3, "bidding": 1, "jail": "stay"}
    },
}


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
@pytest.mark.thorough(keep_every=20)
def test_every_shipped_sweep_passes(run, cli, path):
    sweep = load_sweep(path).resolved.as_run() | SMALLER[path.stem] if path.stem in SMALLER else path
    run(
        sweep,
        trials=30 if "monopoly-" in path.stem else 300 if path.stem in ("monopoly", "millrace") else 5000,
    )
    done = cli("verify", "out")
    assert done.status == 0, done.out
    assert "datasets: ok" in done.out


@pytest.mark.parametrize(
    ("pattern", "harm", "words"),
    [
        ("ledger/segments/*", flip_a_bit, "checksum"),
        ("ledger/sweeps/00000001-*", flip_a_bit, "checksum"),
        ("total.zarr/counts/c/0/0", flip_a_bit, "cannot be read"),
        ("total.zarr/roll/c/0", flip_a_bit, "cannot be read"),
        ("total.zarr/zarr.json", flip_a_bit, "does not match"),
        ("total.zarr/counts/zarr.json", flip_a_bit, "does not match"),
        ("total.zarr/counts/c/0/0", Path.unlink, "lost a chunk"),
        ("total.zarr/at_least_exact/c/0/0", Path.unlink, "lost a chunk"),
        ("total.zarr", shutil.rmtree, "cannot be read"),
    ],
)
def test_damage_is_a_fault(run, cli, pattern, harm, words):
    run(dice("d6"))
    run(dice("d6", "d8"))
    harm(next(Path("out").glob(pattern)))
    done = cli("verify", "out")
    assert done.status == 1
    assert words in done.out


def test_a_dataset_from_another_run_is_a_fault_that_report_mends(run, cli):
    run(dice("d6"))
    run(dice("d6", seed=1), "other")
    shutil.copy("other/total.zarr/counts/c/0/0", "out/total.zarr/counts/c/0/0")
    assert "counts has other values" in cli("verify", "out").out
    assert cli("report", "out").status == 0
    assert cli("verify", "out").status == 0


@pytest.mark.thorough(keep_every=3)
@pytest.mark.parametrize(
    ("loaded", "trials"),
    [("if(d300 == 1, 6, d6)", 10**7), ("if(d1000000 <= 2, 7, d6)", 10**7), ("min(d6, 5)", 300)],
)
def test_a_biased_model_is_a_fault(run, cli, monkeypatch, loaded, trials):
    fair = DiceRules.totals
    monkeypatch.setattr(DiceRules, "totals", lambda _, *shard: fair(DiceRules.of(loaded), *shard))
    with pytest.raises(DicesimError, match="contradict"):
        run(dice("d6", trials=trials))
    done = cli("verify", "out")
    assert done.status == 1
    assert "roll=d6 is withheld. The solver and the game disagreed" in done.out


def test_a_wrong_answer_that_no_run_has_checked_is_a_fault(run, cli, monkeypatch):
    fair = DiceRules.totals
    monkeypatch.setattr(DiceRules, "totals", lambda _, *shard: fair(DiceRules.of("min(d6, 5)"), *shard))
    monkeypatch.setattr(backlog, "checked", lambda _sweep, _cell, record: record)
    run(dice("d6", trials=300))
    done = cli("verify", "out")
    assert done.status == 1
    assert "total disagrees with its exact answer in roll=d6" in done.out


def test_a_biased_tally_is_a_fault(run, cli, monkeypatch):
    fair = WalkRules.trials

    def never_jailed_by_doubles(rules, *shard):
        return fair(
            WalkRules(rules.board, rules.parameters.model_copy(update={"doubles_to_jail": 0})), *shard
        )

    monkeypatch.setattr(WalkRules, "trials", never_jailed_by_doubles)
    with pytest.raises(DicesimError, match="contradict"):
        run({"model": "monopoly-walk", "trials": 300, "params": {"decks": "random"}})
    assert "disagreed about landings" in cli("verify", "out").out


def test_replay_gives_the_very_trials_that_were_counted(run, cli):
    data = run(dice("d6", "3d6", trials=5000))
    rows = cli("replay", "out", "--where", "roll=3d6", "--range", "0..4999", "--format", "json").json()
    counts = np.bincount([row["total"] for row in rows], minlength=19)[1:]
    assert counts.tolist() == data.counts.sel(roll="3d6").values.tolist()
    assert cli("replay", "out", "--where", "roll=3d6", "--range", 4321, "--format", "json").json() == [
        rows[4321]
    ]
    assert "--where roll=d6" in cli("replay", "out").err


def test_replay_gives_a_tally_entry_by_entry(run, cli):
    data = run({"model": "monopoly-walk", "trials": 1, "params": {"rolls": 500}})
    rows = cli("replay", "out", "--range", 0, "--format", "json").json()
    assert [row["landings"] / 500 for row in rows] == data.expected_value.values.tolist()
