"""What every model must do. Each is tried on cells of the sweeps that ship with it."""

import json
import math
import pickle
from functools import reduce
from itertools import pairwise

import numpy as np
import pytest

from dicesim.core.measures.base import add_totals
from dicesim.core.measures.outcome import Histogram, Outcome
from dicesim.core.measures.returned import present
from dicesim.core.measures.splits import SPLITS
from dicesim.core.measures.tally import Sums
from dicesim.sweep.loading import load_sweep
from dicesim.sweep.registry import builtin_names
from tests.agreement import assert_histogram_fits
from tests.support import ROOT

SWEEPS = {path.stem: load_sweep(path) for path in sorted((ROOT / "configs").glob("*.yaml"))}
UNSOLVED = {"skirmish", "monopoly-4"}
"""Sweeps, and single samples, that are too large to solve or have shuffled decks."""
UNSOLVED |= {name for name, sweep in SWEEPS.items() if sweep.resolved.model == "monopoly-game"}
DECIDING = {"pig-match", "treasure-bag", "party-board", "smuggler"}
"""They have no trials until they are solved, and are tried with best play."""


def samples():
    for name, sweep in SWEEPS.items():
        if name in DECIDING or sweep.resolved.learning:
            continue
        cells = list(sweep.rules.items())
        for index in sorted({0, len(cells) // 2, len(cells) - 1}):
            yield pytest.param(*cells[index], id=f"{name}-{index}")


every_sample = pytest.mark.parametrize(("key", "rules"), list(samples()))


def with_solved(sample):
    """Adds the measures that must have exact answers, so that a solver cannot pass by giving none."""
    _, rules = sample.values
    is_unsolved = UNSOLVED & {sample.id, sample.id.rpartition("-")[0]}
    solved = set() if is_unsolved else {measure.name for measure in rules.measures()}
    return pytest.param(*sample.values, solved, id=sample.id, marks=sample.marks)


def some_trials(rules):
    """Enough to cross the edges of several blocks."""
    return max(40, 3 * rules.block_size + 7)


def test_every_model_ships_a_sweep():
    assert set(builtin_names()) <= {sweep.resolved.model for sweep in SWEEPS.values()}


@pytest.mark.slow
@every_sample
def test_trials_are_integers_shaped_as_the_measures_say(key, rules):
    trials = rules.trials(key, 3, 20)
    assert set(trials) == {measure.name for measure in rules.measures()}
    for measure in rules.measures():
        values = trials[measure.name]
        assert values.dtype == np.int64 or any(each.optional for each in rules.measures())
        assert values.shape == ((17,) if isinstance(measure, Outcome) else (17, len(measure.entries)))
        assert not measure.binary or set(values.ravel()) <= {0, 1}
    for name, span in rules.spans().items():
        assert span.low <= trials[name].min() <= trials[name].max() <= span.high


@every_sample
def test_a_trial_is_the_same_in_any_range(key, rules):
    count = some_trials(rules)
    whole = rules.trials(key, 0, count)
    for start, stop in [(0, 1), (1, count // 3), (count // 3, count - 1), (count - 1, count)]:
        for name, values in rules.trials(key, start, stop).items():
            np.testing.assert_array_equal(values, whole[name][start:stop])


@pytest.mark.slow
@every_sample
def test_totals_count_exactly_the_trials_however_they_are_split(key, rules):
    count = some_trials(rules)
    edges = [0, 1, count // 3, count - 2, count]
    totals = reduce(add_totals, (rules.totals(key, a, b) for a, b in pairwise(edges)))
    assert totals == rules.totals(key, 0, count)
    for measure in rules.measures():
        values = rules.trials(key, 0, count)[measure.name]
        if isinstance(measure, Outcome):
            values = present(values, np.int64)
            first = values[: 1000 if measure.keep_first else 0]
            assert totals[measure.name] == Histogram(*np.unique(values, return_counts=True), first)
        else:
            assert totals[measure.name] == Sums(tuple(values.sum(0)), tuple((values**2).sum(0)))


@pytest.mark.slow
@every_sample
def test_other_keys_and_far_trials_give_other_results(key, rules):
    def draw(key, start):
        return str([values.tolist() for values in rules.trials(key, start, start + 200).values()])

    is_paired = "paired" in rules.identity()  # Then the sweep's seed alone gives the luck.
    assert len({draw(key, 0), draw(key[::-1], 0), draw(key, 10**15 - 200)}) == 3 - is_paired


@every_sample
def test_rules_survive_the_trip_to_a_worker(key, rules):
    copy = pickle.loads(pickle.dumps(rules))  # noqa: S301
    assert json.dumps([copy.identity(), copy.notes()]) == json.dumps([rules.identity(), rules.notes()])
    assert copy.totals(key, 0, 10) == rules.totals(key, 0, 10)


@pytest.mark.slow
@pytest.mark.parametrize(("key", "rules", "solved"), [with_solved(sample) for sample in samples()])
@pytest.mark.thorough(keep_every=5)
def test_simulation_agrees_with_each_exact_answer(key, rules, solved):
    answers = rules.solve()
    answers.pop(SPLITS, None)
    assert set(answers) == solved
    count = min(200_000, 2_000 * rules.block_size)
    totals = rules.totals(key, 0, count) if answers else {}
    for name, exact in answers.items():
        if isinstance(totals[name], Histogram):
            assert math.fsum(exact.probabilities) + exact.truncated == pytest.approx(1, abs=1e-12)
            assert_histogram_fits(totals[name], exact.values, exact.probabilities)
        else:
            means, std_devs = map(np.array, totals[name].moments(count))
            assert np.all(np.abs(means - exact.means) <= 5.5 * std_devs / math.sqrt(count) + 1e-9)
