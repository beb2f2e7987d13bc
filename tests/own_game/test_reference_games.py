"""Games written as users write them, against published figures and separate calculations."""

import json
import math
from fractions import Fraction
from pathlib import Path

import icepool
import numpy as np
import pytest

from dicesim.configs.games.chutes_and_ladders import JUMPS
from dicesim.sweep.loading import load_sweep
from tests.agreement import assert_histogram_fits

HERE = Path(__file__).parent
KNOWN = json.loads((HERE / "other_games.json").read_text())
SHIPPED = "dicesim.configs.games"
OTHER = HERE / "other_games.py"


def cell(model, **params):
    ((key, rules),) = load_sweep({"model": model, "trials": 1, "params": params}).rules.items()
    return key, rules


def simulate(model, trials, **params):
    key, rules = cell(model, **params)
    return rules.totals(key, 0, trials)


def assert_mean_is(histogram, expected):
    trials = histogram.counts.sum()
    mean = np.average(histogram.values, weights=histogram.counts)
    variance = np.average((histogram.values - mean) ** 2, weights=histogram.counts)
    assert mean == pytest.approx(expected, abs=4.5 * math.sqrt(variance / trials))


def finishing_chances(exact_finish, turns=1500):
    """The chance of finishing on each turn from the first, by a Markov chain."""
    jumps = {int(start): end for start, end in KNOWN["chutes_and_ladders"]["jumps"].items()}
    step = np.zeros((101, 101))
    for square in range(100):
        for landing in range(square + 1, square + 7):
            past_the_goal = square if exact_finish else 100
            step[square, past_the_goal if landing > 100 else jumps.get(landing, landing)] += 1 / 6
    where, chances = np.eye(101)[0], []
    for _ in range(turns):
        where = where @ step
        chances.append(where[100])
    return chances


@pytest.mark.slow
def test_chutes_and_ladders_takes_the_published_number_of_turns():
    known = KNOWN["chutes_and_ladders"]
    assert {str(start): end for start, end in JUMPS.items()} == known["jumps"]
    assert_mean_is(simulate(f"{SHIPPED}.chutes_and_ladders:play", 1_000_000)["turns"], known["mean_turns"])


@pytest.mark.parametrize("exact_finish", [True, False])
def test_the_lengths_of_chutes_and_ladders_games_follow_its_markov_chain(exact_finish):
    turns = simulate(f"{SHIPPED}.chutes_and_ladders:play", 500_000, exact_finish=exact_finish)["turns"]
    chances = finishing_chances(exact_finish)
    assert_histogram_fits(turns, range(1, len(chances) + 1), chances)


@pytest.mark.slow
@pytest.mark.parametrize(("hold", "mean"), KNOWN["pig"]["mean_by_hold"].items())
def test_a_turn_of_pig_has_the_known_mean_in_simulation_and_exactly(hold, mean):
    key, rules = cell(f"{SHIPPED}.pig:turn", hold=int(hold))
    simulated, exact = rules.totals(key, 0, 100_000)["score"], rules.solve()["score"]
    assert_mean_is(simulated, mean)
    assert np.dot(exact.values, exact.probabilities) == pytest.approx(mean, abs=1e-10)
    assert_histogram_fits(simulated, exact.values, exact.probabilities)


@pytest.mark.slow
@pytest.mark.parametrize(("armies", "chance"), KNOWN["risk"]["attacker_wins_with_equal_armies"].items())
def test_the_attacker_wins_a_risk_battle_as_often_as_is_known(armies, chance):
    battles = simulate(f"{SHIPPED}.risk:battle", 400_000, attackers=int(armies), defenders=int(armies))
    assert_mean_is(battles["conquered"], chance)


def test_two_armies_against_one_in_risk_are_solved_as_icepool_solves_them():
    first, second = ((icepool.d6.highest(count) > icepool.d6).probability(True) for count in (2, 1))
    exact = cell(f"{SHIPPED}.risk:battle", attackers=2, defenders=1)[1].solve()["attackers_left"]
    expected = {0: (1 - first) * (1 - second), 1: (1 - first) * second, 2: first}
    assert dict(zip(exact.values, exact.probabilities, strict=True)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "figure", "trials"), [("craps", "win", 100_000), ("yahtzee", "five_of_a_kind", 100_000)]
)
def test_a_game_of_chance_is_won_as_often_as_is_known(game, figure, trials):
    assert_mean_is(simulate(f"{OTHER}:{game}", trials)["result"], float(Fraction(KNOWN[game][figure])))


def test_death_saves_match_in_simulation_and_exactly_through_a_whole_run(run):
    data = run({"model": f"{OTHER}:death_saves", "trials": 200_000})
    live = KNOWN["death_saves"]["live"]
    assert data.expected_value_exact.item() == pytest.approx(live, abs=1e-12)
    assert data.expected_value.item() == pytest.approx(live, abs=4.5 * data.expected_value_se.item())


@pytest.mark.slow
@pytest.mark.parametrize("tactic", ["random", "weakest", "deadliest"])
def test_a_skirmish_favours_neither_side_when_their_tactics_are_the_same(tactic):
    assert_mean_is(simulate(f"{SHIPPED}.skirmish:fight", 30_000, ours=tactic, theirs=tactic)["won"], 0.5)


def test_ganging_up_in_a_skirmish_is_worth_the_same_to_either_side():
    def wins(ours, theirs):
        won = simulate(f"{SHIPPED}.skirmish:fight", 30_000, ours=ours, theirs=theirs)["won"]
        return np.average(won.values, weights=won.counts)

    assert wins("deadliest", "random") > 0.6
    assert wins("deadliest", "random") + wins("random", "deadliest") == pytest.approx(1, abs=0.018)
