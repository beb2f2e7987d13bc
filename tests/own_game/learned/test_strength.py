"""How well a learner plays, where the truth is known."""

from itertools import product

import pytest

from dicesim.own_game.dice.streams import RecordingDice
from dicesim.own_game.strategies.learned.playing import LearnedGame
from tests.own_game.learned.learning import (
    GAMES,
    at_random,
    best_response,
    every_play,
    learned,
    mean_of,
    small_game,
)
from tests.own_game.solving import KEY, mean, rules_of

thorough = pytest.mark.thorough
SHORT = pytest.mark.xfail(strict=True, reason="With the score left out of `sees`, it gains only 91%.")


def case(*values):
    return pytest.param(*values, marks=thorough)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "games"),
    [("three_doors", 2_000), ("three_throws", 6_000), ("lock", 4_000), case("many_bids", 10_000)],
)
def test_a_lone_learner_gains_nearly_all_that_best_play_does(name, games):
    rules = rules_of(GAMES, name)
    best, plays = mean(rules.solve()["result"]), every_play(rules.game(), learned(rules.game(), games))
    random = mean_of(plays, float, False, at_random)
    assert 0.95 < (mean_of(plays, float) - random) / (best - random) < 1 + 1e-9


@thorough
@pytest.mark.parametrize(
    ("name", "games", "trials"),
    [
        ("blackjack", 100_000, 200_000),
        ("banking", 20_000, 50_000),
        pytest.param("unseen_score", 20_000, 20_000, marks=SHORT),
    ],
)
def test_it_does_so_in_longer_games_too(name, games, trials):
    rules = rules_of(GAMES, name)
    # Taking any gain over 6 is best in the one game that is too large to solve quickly.
    best = 10 * (6 * 6 + sum(range(7, 13))) / 12 if name == "unseen_score" else mean(rules.solve()["result"])
    game, choosing = rules.game(), rules.game()
    choosing.play = lambda dice: game.play(RecordingDice(dice))
    random = choosing.trials(KEY, 0, trials // 10).mean()
    ours = LearnedGame(game, [learned(game, games)]).trials(KEY, 0, trials).mean()
    assert 0.95 < (ours - random) / (best - random) < 1.03


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (-1, 1e12), case(1e100, -1e101), case(-1e-3, 0)])
def test_the_scale_and_offset_of_payoffs_do_not_matter(scale, offset):
    game = small_game("three_throws", scale=scale, offset=offset)
    plays = every_play(game, learned(game, 6_000))
    assert mean_of(plays, lambda result: round((result - offset) / scale)) > 3.5 + 0.95 * (14 / 3 - 3.5)


@pytest.mark.slow
@pytest.mark.parametrize(("games", "number"), [(100_000, 0), case(100_000, 1), case(None, 2)])
def test_a_best_response_gains_little_in_kuhn_poker(games, number):
    game = small_game("kuhn_poker")
    plays = every_play(game, learned(game, games, number))
    assert -1 / 18 <= best_response(plays, float, False) < -1 / 18 + 0.03
    assert 1 / 18 <= best_response(plays, lambda result: -result, True) < 1 / 18 + 0.03


@pytest.mark.slow
@pytest.mark.parametrize(
    ("players", "sides", "games"), [(3, 3, 15_000), case(3, 4, 40_000), case(4, 3, 40_000)]
)
def test_each_of_several_players_gains_nearly_all_that_a_best_response_does(players, sides, games):
    game = small_game("wheel", players=players, sides=sides)
    plays = every_play(game, learned(game, games))
    for player in "ABCD"[:players]:

        def payoff(winner, player=player):
            return 1 / players if winner == "draw" else winner == player

        random, best = mean_of(plays, payoff, player, at_random), best_response(plays, payoff, player)
        assert (mean_of(plays, payoff) - random) / (best - random) > 0.95


def test_partners_gain_nearly_all_that_the_best_plan_does_and_take_no_chances():
    def best_with(plan):
        def worth(loads, added):
            carts = [face * loads + added for face in range(1, 7) if plan[face - 1] == loads]
            return sum(cart for cart in carts if cart <= 7) / 36

        return sum(max(worth(loads, 0), worth(loads, face)) for loads in (0, 1) for face in range(1, 7))

    game = small_game("shared_load")
    plays = every_play(game, learned(game, 15_000))
    best = max(map(best_with, product((0, 1), repeat=6)))
    random = sum(play.chance / 4 * dict(play.result)["back"] for play in plays)
    assert 0.95 < (mean_of(plays, lambda result: dict(result)["back"]) - random) / (best - random) < 1 + 1e-9
    assert {chance for play in plays for move in play.moves for chance in move.chances} == {0, 1}


@thorough
@pytest.mark.xfail(strict=True, reason="Nothing pays until both have a code, and most learners find none.")
def test_partners_invent_a_code():
    game = small_game("signals")
    for number in range(4):
        plays = every_play(game, learned(game, 5_000, number))
        assert mean_of(plays, lambda result: dict(result)["listener"]) > 0.95


def test_a_lone_learner_keeps_choosing_at_random_where_that_does_better():
    game = small_game("absent_minded")
    assert mean_of(every_play(game, learned(game, 20_000)), float) > 1.28
