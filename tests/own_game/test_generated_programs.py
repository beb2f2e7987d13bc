"""A wrong merge would be the worst fault, so random programs are checked against brute force."""

import os

import pytest
from hypothesis import HealthCheck, given, reject, settings

from tests.agreement import assert_histogram_fits
from tests.own_game.programs import TooManyPaths, brute_force, programs
from tests.own_game.solving import KEY, assert_same_chances, mean, merged, rules_of

EXAMPLES = int(os.environ.get("DICESIM_PROGRAMS", "100"))
SETTINGS = settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
pytestmark = pytest.mark.slow


def forced(text):
    try:
        return brute_force(rules_of(text).game().play)
    except TooManyPaths:
        reject()


@SETTINGS
@given(programs())
def test_merging_states_gives_what_walking_every_path_does(text):
    expected, solution = forced(text), merged(rules_of(text))
    assert not solution.why_not
    for column, name in enumerate(["first", "second"]):
        assert_same_chances(solution.answers[name], expected, column)


@SETTINGS
@given(programs(deciding=True))
@pytest.mark.thorough
def test_no_strategy_beats_the_best_choices_and_trials_can_follow_them(text):
    """A shuffled deck whose order is not seen is worth what a bag is."""
    with_a_bag = text.replace("SHUFFLE", "pass").replace("TAKE", "dice.draw(deck)")
    with_a_deck = text.replace("SHUFFLE", "dice.shuffle(deck)").replace("TAKE", "deck.pop()")
    best = sum(row[0] * chance for row, chance in forced(with_a_bag).items())
    for version in [with_a_bag, *[with_a_deck] * ("deck.append" not in text and "TAKE" in text)]:
        rules = rules_of(version)
        solution = rules.solution(None)
        assert mean(solution.answers["first"]) == pytest.approx(float(best), abs=1e-9), solution.why_not
        totals = rules.following(solution.policy).totals(KEY, 0, 400)
        for name in ("first", "second"):
            assert_histogram_fits(
                totals[name], solution.answers[name].values, solution.answers[name].probabilities
            )
