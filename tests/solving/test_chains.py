"""Small random chains, against fractions and dense linear algebra."""

import itertools
import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicesim.solving import counters as counters_module
from dicesim.solving.best_choices import best_choices, distances_to_an_end, following
from dicesim.solving.counters import Counters, TooWide
from dicesim.solving.flow import visits
from dicesim.solving.graph import Graph, components
from dicesim.solving.moments import Ends, moments_at

AMPLE = 1e9
few_examples = settings(max_examples=60, deadline=None, derandomize=True)


def graph_of(rows):
    """Each row maps a node's targets to their chances."""
    counts = np.array([len(row) for row in rows])
    targets = np.array([target for row in rows for target in row], np.int32)
    chances = np.array([float(chance) for row in rows for chance in row.values()])
    return Graph(np.cumsum(counts) - counts, counts, targets, chances)


@st.composite
def chains(draw, has_loops=True, heaviest=4):
    """Every node leads to the next, so that each is reached and each play ends. The last two are ends."""
    size, rows = draw(st.integers(1, 5)), []
    for node in range(size):
        targets = st.integers(0 if has_loops else node + 1, size + 1)
        weights = draw(st.dictionaries(targets, st.sampled_from([1, 2, heaviest]), max_size=3))
        weights[node + 1] = weights.get(node + 1, 0) + 2
        if heaviest < 10 or node == size - 1:
            weights[size + 1] = weights.get(size + 1, 0) + 1
        rows.append({target: Fraction(weight, sum(weights.values())) for target, weight in weights.items()})
    return [*rows, {}, {}]


def gains_for(data, rows, counters=1, least=-3):
    row = st.lists(st.integers(least, 3), min_size=counters, max_size=counters)
    return np.array([data.draw(row) if targets else [0] * counters for targets in rows])


def counters_of(rows, gains, work=AMPLE):
    parts = components(graph := graph_of(rows))
    return Counters(graph, parts, visits(graph, parts), gains, work)


def dense(rows):
    return np.array([[float(row.get(target, 0)) for target in range(len(rows))] for row in rows])


def exact_visits(rows):
    """Gaussian elimination in fractions."""
    size = len(rows)
    system = [
        [Fraction(i == j) - rows[j].get(i, 0) for j in range(size)] + [Fraction(i == 0)] for i in range(size)
    ]
    for i in range(size):
        system[i] = [entry / system[i][i] for entry in system[i]]
        for other in set(range(size)) - {i}:
            system[other] = [a - system[other][i] * b for a, b in zip(system[other], system[i], strict=True)]
    return [float(row[-1]) for row in system]


def endings_by_steps(rows, gains, floor):
    """The chance of each end with each tuple of counters, one move at a time."""
    moving, ended = {(0, (0,) * gains.shape[1]): 1.0}, defaultdict(float)
    gained, moves = gains.tolist(), [[(target, float(p)) for target, p in row.items()] for row in rows]
    while moving:
        later = defaultdict(float)
        for (node, counters), chance in moving.items():
            after = tuple(a + b for a, b in zip(counters, gained[node], strict=True))
            if not moves[node]:
                ended[node, after] += chance
            for target, step in moves[node]:
                later[target, after] += chance * step
        moving = {key: chance for key, chance in later.items() if chance > floor}
    return ended


@few_examples
@given(st.one_of(chains(), chains(heaviest=50)))
def test_visits_have_nine_digits_however_slowly_a_loop_is_left(rows):
    graph = graph_of(rows)
    assert visits(graph, components(graph)) == pytest.approx(exact_visits(rows), rel=1e-9, abs=0)


@few_examples
@given(chains(), st.data())
def test_a_counters_moments_solve_the_backward_equations(rows, data):
    gains, moves, ends = gains_for(data, rows), dense(rows), [len(rows) - 2, len(rows) - 1]
    earned = gains[:, 0].astype(float)
    earned[ends] = starts = [7, -2]
    mean = np.linalg.solve(np.eye(len(rows)) - moves, earned)
    square = np.linalg.solve(np.eye(len(rows)) - moves, earned**2 + 2 * earned * (moves @ mean))
    found = moments_at([Ends(np.array(ends), starts, counters_of(rows, gains).sums((1,)))])
    assert found.mean == pytest.approx(mean[0], abs=1e-10)
    if square[0] - mean[0] ** 2 > 1e-3:
        assert found.std_dev**2 == pytest.approx(square[0] - mean[0] ** 2, rel=1e-9)


@few_examples
@given(chains(), st.data())
def test_what_a_spread_drops_is_counted_and_lies_where_it_says(rows, data):
    gains = gains_for(data, rows, least=0) * data.draw(st.sampled_from([1, -5]))
    found, expected = counters_of(rows, gains).spread((1,), [1e-5]), endings_by_steps(rows, gains, 1e-13)
    listed = dict(zip(zip(found.nodes, found.values, strict=True), found.chances, strict=True))
    assert found.chances.sum() + found.dropped.chance == pytest.approx(1, abs=1e-12)
    for (node, (value,)), chance in expected.items():
        doubt = found.dropped.chance if found.dropped.low <= value <= found.dropped.high else 0
        assert -1e-10 <= chance - listed.get((node, value), 0) <= doubt + 1e-12


@few_examples
@given(chains(has_loops=False), st.data())
def test_several_counters_are_followed_together(rows, data):
    gains = gains_for(data, rows, counters=3)
    found = counters_of(rows, gains).joint([len(rows) - 2, len(rows) - 1], [0, 1, 2], [1e-24])
    keys = zip(found.nodes.tolist(), map(tuple, found.counters.tolist()), strict=True)
    assert dict(zip(keys, found.chances, strict=True)) == pytest.approx(
        dict(endings_by_steps(rows, gains, 0))
    )
    assert not found.dropped


@few_examples
@given(chains(), st.data())
def test_the_work_foreseen_is_no_more_than_the_work_done(rows, data):
    counters = counters_of(rows, gains_for(data, rows))
    foreseen, before = counters.least_work((1,)), counters.work_left
    counters.spread((1,), [1e-16])
    assert foreseen <= before - counters.work_left


def test_a_hopeless_spread_is_not_begun_and_keeps_its_moments(monkeypatch):
    leaves = Fraction(1, 10**7)
    counters = counters_of([{1: 1}, {0: 1 - leaves, 2: leaves}, {}], np.array([[1], [0], [0]]), 1e8)
    monkeypatch.setattr(counters_module, "spread", lambda *_: pytest.fail("It was begun."))
    with pytest.raises(TooWide):
        counters.spread((1,), [1e-24, 1e-16])
    assert counters.least_states_without_counters() > 10**7
    found = moments_at([Ends(np.array([2]), [0], counters.sums((1,)))])
    assert found == pytest.approx((1e7, math.sqrt(1e14 - 1e7)), rel=1e-8)


@few_examples
@given(chains(), st.data())
def test_the_best_choices_are_the_best_of_every_way_to_choose(rows, data):
    """A chooser only moves forward, so no play can go on for ever."""
    rewards = np.array([data.draw(st.integers(-5, 5)) for _ in rows], float)
    forward = [node for node, row in enumerate(rows) if row and min(row) > node]
    signs = np.isin(np.arange(len(rows)), forward).astype(np.int64)

    def worth(targets):
        picked = dict(zip(forward, targets, strict=True))
        chosen = [{picked[node]: 1} if node in picked else row for node, row in enumerate(rows)]
        return np.linalg.solve(np.eye(len(rows)) - dense(chosen), rewards)[0]

    best = max(map(worth, itertools.product(*(rows[node] for node in forward))))
    found = best_choices(graph := graph_of(rows), signs, rewards)
    assert found.values[0] == pytest.approx(best, abs=1e-9)
    assert worth(graph.targets[found.edges[forward]]) == pytest.approx(best, abs=1e-7)
    assert (following(graph, found.edges).count[forward] == 1).all()


def test_a_node_that_cannot_end_has_no_distance():
    graph = graph_of([{1: 0.5, 2: 0.5}, {1: 1}, {3: 1}, {}])
    assert distances_to_an_end(graph).tolist() == [2, -1, 1, 0]
