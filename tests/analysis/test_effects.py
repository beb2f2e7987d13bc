"""`effects` finds what was planted, and invents nothing. NumPy draws most of the trials."""

import math
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import dicesim
from dicesim.analysis.effects import effects_of
from dicesim.analysis.results import Results
from dicesim.core.measures.outcome import Distribution, Outcome
from dicesim.core.measures.record import Record
from dicesim.store.folder import Folder
from dicesim.sweep.resolved import ResolvedSweep
from dicesim.sweep.sampling import sampled_cells
from tests.core.test_coverage import Records
from tests.core.test_learners import counted, learning
from tests.support import dice

NUMBER, WON = Outcome("x", "x"), Outcome("x", "x", binary=True)
SMALL = {"a": (0, 1, 2), "b": (0, 1), "idle": (0, 1, 2), "spare": ("p", "q")}
WIDE = {"a": tuple(range(11)), "b": (0, 1), **{f"idle{at}": tuple(range(3 + at)) for at in range(8)}}
LONG = {"a": (0, 1), "b": (0, 1), "idle": tuple(f"card {at}" for at in range(40))}


def swept(axes, record_of, sample=0, seed=0, key_of=str, measure=NUMBER, **more):
    """`record_of` and `key_of` are given each cell's labels."""
    sizes = list(map(len, axes.values()))
    chosen = sampled_cells(sizes, sample, seed) if sample else list(product(*map(range, sizes)))
    cells = [{name: axes[name][at] for name, at in zip(axes, each, strict=True)} for each in chosen]
    keys, zeros = list(map(key_of, cells)), [0] * len(cells)
    records = Records({key: record_of(cell) for key, cell in dict(zip(keys, cells, strict=True)).items()})
    sweep = ResolvedSweep("", "", 1, 0, 0, 1, None, {}, axes, keys, [(measure,)], zeros, [{}], zeros, {}, {})
    return Results(Folder("nowhere"), replace(sweep, sample=chosen if sample else (), **more), records)


def simulated(axes, mean, seed=0, trials=300, paired=False, learners=0, unrun=0, measure=NUMBER, **more):
    """Results have a spread of about 4 round `mean`. For a yes or no, `mean` is its chance."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=trials)

    def record_of(cell):
        if rng.random() < unrun:
            return Record()
        luck = rng.normal(size=trials)
        if paired:
            luck = np.where(rng.random(trials) < 0.05, luck, shared)
        if learners:
            luck = luck + rng.normal(0, 0.3, learners)[np.arange(trials) % learners]
        values = rng.random(trials) < mean(cell) if measure.binary else np.floor(mean(cell) + 4 * luck)
        return Record(trials, counted({"x": values.astype(int)}, (measure,), learners, paired))

    more |= {"is_paired": paired, "learning": learning(learners), "measure": measure}
    return swept(axes, record_of, seed=seed, **more)


def solved(axes, mean, **more):
    def record_of(cell):
        return Record(answers={"x": Distribution(np.array([mean(cell)]), np.ones(1))})

    return swept(axes, record_of, **more)


def by_axis(found):
    return {effect.axis: effect for effect in found.effects}


def planted(cell):
    return 3 * cell["a"] + 4 * cell["a"] * cell["b"]


def additive(cell):
    return 3 * cell["a"] + 2 * cell["b"]


def ignoring_idle_axes(cell):
    return str((cell["a"], cell["b"]))


WAYS = {
    "grid": (SMALL, {}),
    "paired": (SMALL, {"paired": True}),
    "learned": (SMALL, {"learners": 3}),
    "paired and learned": (SMALL, {"learners": 4, "paired": True}),
    "sample with one learner": (WIDE, {"sample": 150, "learners": 1}),
    "unrun cells": (SMALL, {"unrun": 0.2}),
    "shared keys": (SMALL, {"key_of": lambda cell: str(cell | {"spare": 0})}),
    "many labels": (LONG, {}),
    "sample": (WIDE, {"sample": 150}),
    "paired sample": (WIDE, {"sample": 150, "paired": True}),
    "sample with shared keys": (WIDE, {"sample": 150, "key_of": ignoring_idle_axes}),
    "sample of many labels": (LONG | {"spare": (0, 1, 2, 3)}, {"sample": 120}),
}


def true_effects(axes, mean):
    table = np.array([[mean({"a": a, "b": b}) for b in axes["b"]] for a in axes["a"]])
    return {"a": np.ptp(table.mean(axis=1)), "b": np.ptp(table.mean(axis=0))}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_planted_effects_and_their_interaction_are_found(way):
    axes, how = WAYS[way]
    found = effects_of(simulated(axes, planted, **how))
    assert {effect.axis for effect in found.effects if effect.is_sure} == {"a", "b"}
    for effect in found.effects[:2]:
        assert effect.size == pytest.approx(true_effects(axes, planted)[effect.axis], rel=0.15)
    assert [(pair.axis, pair.other, pair.more_at) for pair in found.interactions] == [("a", "b", "1")]


def assert_5_in_100(errors):
    assert binomtest(int(sum(errors)), len(errors), 0.05, alternative="greater").pvalue > 0.01


@pytest.mark.slow
@pytest.mark.thorough(keep_every=len(WAYS))
@pytest.mark.parametrize("way", WAYS)
def test_nothing_is_invented_and_the_intervals_cover_95_times_in_100(way):
    (axes, how), invented, missed, paired_up = WAYS[way], [], [], []
    for seed in range(100):
        mean = planted if seed % 2 else additive
        found, truth = effects_of(simulated(axes, mean, seed, **how)), true_effects(axes, mean)
        invented.append(any(effect.is_sure for effect in found.effects if effect.axis not in truth))
        known = [each for each in found.effects if len(axes[each.axis]) < 5]  # The others are binned.
        missed.append(any(not each.low <= truth.get(each.axis, 0) <= each.high for each in known))
        real = [("a", "b")] if mean is planted else []
        paired_up.append(any(pair[:2] not in real for pair in found.interactions))
    for errors in (invented, missed, paired_up):
        assert_5_in_100(errors)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "results",
    [
        lambda seed: simulated(SMALL, lambda cell: 0, seed),
        lambda seed: simulated(SMALL, lambda cell: 0, seed, paired=True),
        lambda seed: simulated(SMALL, lambda cell: 0, seed, learners=2),
        lambda seed: simulated(SMALL, lambda cell: 0.003, seed, measure=WON),
        lambda seed: solved(WIDE, lambda cell: 2 ** cell["a"] * cell["b"], sample=100, seed=seed),
        lambda seed: solved(WIDE, lambda cell: int(cell["a"] > 8 and cell["b"]), sample=60, seed=seed),
    ],
)
def test_idle_axes_gain_nothing_from_pure_luck_rare_events_or_the_choice_of_a_sample(results):
    found = [effects_of(results(seed)) for seed in range(200)]
    idle = {"spare", *(name for name in WIDE | SMALL if name.startswith("idle"))}
    assert_5_in_100([any(each.is_sure for each in one.effects if each.axis in idle) for one in found])
    assert_5_in_100([any(idle & set(pair[:2]) for pair in one.interactions) for one in found])


@pytest.mark.slow
@settings(max_examples=20)
@given(st.lists(st.integers(-99, 99), min_size=12, max_size=12))
def test_an_exact_grid_s_effects_are_the_ranges_of_its_marginal_means(values):
    table = np.reshape(values, (3, 2, 2))
    axes = {"a": (2, 0, 1), "b": (0, 1), "c": (False, True)}
    found = effects_of(solved(axes, lambda cell: table[tuple(map(int, cell.values()))]))
    assert found.is_exact
    for at, name in enumerate(axes):
        means, effect = table.mean(axis=tuple({0, 1, 2} - {at})), by_axis(found)[name]
        assert effect.low == effect.size == effect.high == pytest.approx(np.ptp(means))
    assert table.mean(axis=(1, 2))[int(by_axis(found)["a"].highest)] == table.mean(axis=(1, 2)).max()


def test_an_axis_that_changes_no_key_does_nothing_and_its_copies_add_no_certainty():
    alone = effects_of(simulated({"a": (0, 1), "b": (0, 1)}, additive))
    copied = effects_of(simulated(LONG, additive, key_of=ignoring_idle_axes))
    assert by_axis(copied)["idle"][1:4] == (0, 0, 0)
    assert copied.sentences()[2] == "Changing idle does nothing to the mean of x."
    assert by_axis(copied)["a"].size == pytest.approx(by_axis(alone)["a"].size)
    assert by_axis(copied)["a"].low <= by_axis(alone)["a"].low


def test_an_effect_on_a_chance_is_never_said_to_pass_100_points():
    found = effects_of(simulated(SMALL, lambda cell: cell["a"] / 2, trials=20, sample=8, measure=WON))
    assert {effect.high for effect in found.effects} == {1}


def test_pairing_narrows_the_intervals():
    plain, paired = (by_axis(effects_of(simulated(SMALL, additive, paired=each))) for each in (False, True))
    assert paired["a"].high - paired["a"].low < 0.5 * (plain["a"].high - plain["a"].low)


def test_many_numbers_are_binned_so_that_noise_does_not_outrank_a_real_effect():
    found = effects_of(
        simulated({"idle": tuple(range(240)), "b": (0, 1)}, lambda c: 0.5 * c["b"], trials=100)
    )
    assert [(effect.axis, effect.is_sure) for effect in found.effects] == [("b", True), ("idle", False)]
    [slope] = effects_of(solved({"a": tuple(range(119, -1, -1))}, lambda cell: cell["a"])).effects
    assert slope[1:] == (pytest.approx(110), slope.size, slope.size, "110..119", "0..9")


def test_an_interaction_is_named_although_neither_axis_does_anything_on_average():
    found = effects_of(
        solved({"a": (0, 1), "b": ("x", "y")}, lambda cell: int(cell["a"] == (cell["b"] == "x")) * 5)
    )
    assert found.sentences() == [
        "Changing a does nothing to the mean of x on average.",
        "Changing b does nothing to the mean of x on average.",
        "The settings a and b interact. The change from setting a to 1 in place of 0 is 10 higher when b is "
        "x than when it is y.",
    ]


@pytest.mark.parametrize("has_run", [lambda a, b: a == b, lambda a, b: a + b < 2, lambda a, b: a == 0])
def test_an_axis_that_the_finished_cells_cannot_judge_is_given_no_effect(has_run):
    def record_of(cell):
        values = np.arange(100) % 2 + 9 * cell["b"]
        return Record(100, counted({"x": values}, (NUMBER,), 0)) if has_run(**cell) else Record()

    found = effects_of(swept({"a": (0, 1), "b": (0, 1)}, record_of))
    assert by_axis(found)["a"][2:4] == (0, math.inf)
    assert "Too few cells have results to tell what a does to the mean of x." in found.sentences()
    assert "leave out" in found.cautions[-1]


def test_the_command_and_the_function_agree_with_the_rules_of_the_dice(run, cli):
    axes = {"sides": [4, 8, 6], "bonus": [0, 1]}
    run({"model": "dice", "trials": 100, "params": {"roll": "2d${sides}+${bonus}"}, "sweep": axes})
    rows = cli("effects", "out", "--format", "json").json()
    assert [(row["axis"], row["effect_low"]) for row in rows] == [
        ("sides", pytest.approx(4)),
        ("bonus", pytest.approx(1)),
    ]
    assert dicesim.effects("out").to_dict("records") == rows
    assert cli("effects", "out").out.splitlines() == [
        "Setting sides to 8 in place of 4 adds 4 to the mean of total, more than any other setting.",
        "Setting bonus to 1 in place of 0 adds 1 to the mean of total.",
    ]
    chance = dicesim.effects("out", show="at_least", where={"threshold": 9, "sides": 4})
    assert (chance.axis.item(), chance.effect.item()) == ("bonus", pytest.approx(1 / 16))
    refused = cli("effects", "out", "--show", "at_least")
    assert (refused.status, "--where threshold=" in refused.err) == (2, True)
    run(dice("d6"), "one")
    assert cli("effects", "one").status == 2


GAME = """import dicesim


@dicesim.model
def play(dice, a: int = 0, b: int = 0, idle: int = 0, spare: int = 0) -> int:
    return dice.d(6) + a + 3 * b
"""


@pytest.mark.thorough
@pytest.mark.parametrize("more", [{}, {"exact": False}, {"exact": False, "paired": True}])
def test_a_real_sample_shows_which_settings_matter(run, more):
    Path("game.py").write_text(GAME)
    axes = {"a": "0..5", "b": [0, 1], "idle": "1..50", "spare": "1..4"}
    run({"model": "game.py:play", "trials": 400, "sample": 120, "sweep": axes, **more})
    found = dicesim.effects("out")
    assert found.axis[found.effect_low > 0].tolist() == ["a", "b"]
    assert found.effect[:2].tolist() == pytest.approx([5, 3], abs=0.1)


def test_a_sample_s_effects_span_its_lone_learners_and_a_grid_s_do_not():
    sample = effects_of(simulated(SMALL, additive, trials=20, learners=1, sample=12))
    assert "span 12 learners" in sample.play_note
    grid = effects_of(simulated(SMALL, additive, trials=20, learners=1))
    assert "a cell's intervals and verdicts are for that one player" in grid.play_note


def test_exact_effects_say_how_many_cells_they_rest_on():
    def record_of(cell):
        return Record(answers={"x": Distribution(np.array([cell["a"]]), np.ones(1))} if cell["a"] else {})

    found = effects_of(swept({"a": (0, 1, 2), "b": (0, 1)}, record_of))
    assert found.basis() == "By the exact values of only 4 of 6 cells."
    assert found.cautions[-1].endswith("such as a=0, b=0.")
