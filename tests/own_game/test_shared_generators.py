"""Games that draw on `random` and `numpy.random`."""

import random
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import dicesim
from dicesim.core.errors import DicesimError, InputError, TrialError
from dicesim.own_game.dice.shared_generators import CANNOT_DECIDE, NO_EXACT_ANSWER, LentGenerators
from dicesim.sweep.loading import load_sweep
from tests.own_game.solving import HERE, KEY, game_text, rules_of

SIMULATORS = HERE / "simulators.py"
IMPORTS = "import copy, functools, random, secrets\nimport numpy as np\nfrom random import randint, seed"
DRAWS = [
    "random.randrange(10**6)",
    "randint(1, 10**6)",
    "int(1e6 * random.gauss(0, 1))",
    "int(np.random.randint(10**6))",
    "int(1e6 * np.random.normal())",
    "randint(1, 10**6) - int(np.random.randint(10**6))",
    "random.Random(random.getrandbits(64)).randrange(10**6)",
    "copy.deepcopy(randint.__self__).randrange(10**6)",
    "int(copy.deepcopy(np.random.mtrand._rand).randint(10**6))",
]


def text_of(body, before="", signature="dice"):
    return game_text(body, signature, f"{IMPORTS}\n{before}").replace(
        f"({signature}):", f"({signature}) -> int:"
    )


def rules_for(body, before=""):
    return rules_of(text_of(body, before))


def results(rules, start, stop, key=KEY):
    return rules.trials(key, start, stop)["result"].tolist()


def check(body, before=""):
    Path("game.py").write_text(text_of(body, before))
    sweep = load_sweep({"model": "game.py:play", "trials": 10})
    sweep.model.check_determinism(sweep.rules)


def callers_generators():
    numpy = np.random.get_state()
    shared = random.seed.__self__
    return random.getstate(), type(shared), np.random.get_bit_generator(), numpy[1].tolist(), numpy[2:]


def assert_follows(values, chances):
    counts = Counter(values)
    assert set(counts) == set(chances)
    expected = [len(values) * chance for chance in chances.values()]
    assert stats.chisquare([counts[value] for value in chances], expected).pvalue > 1e-3


@cache
def dealers_totals(hand=()):
    hard = sum(hand)
    total = hard + 10 if 1 in hand and hard <= 11 else hard
    if total >= 17:
        return {min(total, 22): 1.0}
    chances = Counter()
    for card in range(1, 11):
        if left := (16 if card == 10 else 4) - hand.count(card):
            for end, chance in dealers_totals(tuple(sorted((*hand, card)))).items():
                chances[end] += chance * left / (52 - len(hand))
    return chances


def test_a_shuffled_deck_gives_the_dealers_totals():
    assert dealers_totals()[22] == pytest.approx(0.2836, abs=5e-5)  # The published chance for one deck.
    assert_follows(results(rules_of(SIMULATORS, "blackjack"), 0, 20_000), dealers_totals())


def test_numpys_dice_give_the_odds_of_risk():
    chances = {0: 2275 / 7776, 1: 2611 / 7776, 2: 2890 / 7776}
    assert_follows(results(rules_of(SIMULATORS, "risk"), 0, 10_000), chances)


def test_the_dice_the_two_generators_and_neighbouring_trials_are_independent():
    rules = rules_for(
        "return 4 * (dice.d(2) - 1) + 2 * (random.random() < 0.5) + int(np.random.rand() < 0.5)"
    )
    values = results(rules, 0, 10_000)
    pairs = list(zip(values[::2], values[1::2], strict=True))
    assert_follows(pairs, {(a, b): 1 / 64 for a in range(8) for b in range(8)})


def test_the_seeds_are_those_that_stored_trials_had():
    assert results(rules_for("return randint(1, 10**6)"), 0, 2) == [301536, 891507]
    assert results(rules_for("return int(np.random.randint(10**6))"), 0, 2) == [519157, 467813]


@pytest.mark.slow
@pytest.mark.parametrize("is_paired", [False, True])
@pytest.mark.parametrize("odds", [1, 150])
@pytest.mark.parametrize("draw", DRAWS)
def test_trials_are_the_same_whatever_the_shards_and_whatever_the_process_has_seen(draw, odds, is_paired):
    rules = rules_for(f"return {draw} if dice.d({odds}) == 1 else 0")
    rules = rules.paired("7" * 32) if is_paired else rules
    stop = 20 if odds == 1 else 600
    whole, pieces = results(rules, 0, stop), []
    for start in range(0, stop, step := stop // 4):
        rules.source.forget()
        pieces += results(rules, start, start + step)
    assert pieces == whole
    drawn = [value for value in whole if value]
    assert len(set(drawn)) == len(drawn) > 1
    assert rules.story(KEY, whole.index(drawn[-1]))[-1] == f"result: {drawn[-1]}"


def test_the_users_modules_and_installed_libraries_follow_the_seed():
    Path("rolling.py").write_text("from random import choice\ndef roll(): return choice(range(10**6))")
    before = "import rolling, scipy.stats\nHITS = scipy.stats.binom(10**6, 0.5)"
    for draw in ("rolling.roll()", "int(HITS.rvs())"):
        rules = rules_for(f"return {draw}", before)
        assert results(rules, 0, 70)[65:] == results(rules, 65, 70) != results(rules, 65, 70, "6" * 32)


def test_paired_cells_share_their_draws():
    plain, better = (rules_of(SIMULATORS, "attack", bonus=bonus).paired("7" * 32) for bonus in (0, 2))
    assert [value + 2 for value in results(plain, 0, 99)] == results(better, 0, 99, "6" * 32)


def test_a_failure_is_that_of_the_seeded_trial():
    values = results(rules_for("return randint(0, 30)"), 0, 300)
    with pytest.raises(TrialError, match=f"^trial {values.index(0)} failed"):
        results(rules_for("return 1 // randint(0, 30)"), 0, 300)


def test_a_game_that_draws_only_as_it_loads_is_not_seeded_for_each_trial(monkeypatch):
    seeds, seed = [], LentGenerators.seed
    rules = rules_for("return BOARD[dice.d(5) - 1]", "seed(7)\nBOARD = random.sample(range(100), 5)")
    monkeypatch.setattr(LentGenerators, "seed", lambda *given: seeds.append(given) or seed(*given))
    assert set(results(rules, 0, 1000)) == set(random.Random(7).sample(range(100), 5))
    assert len(seeds) < 5
    assert rules.solution(None).answers


@pytest.mark.parametrize("ending", ["return 1", "return 1 // 0", "seed(1)"])
def test_the_callers_generators_are_left_as_they_were(ending):
    rules = rules_for(f"random.gauss(0, 1), np.random.normal()\n{ending}")
    rules.game()
    random.gauss(0, 1), np.random.normal()  # Each now holds a second deviate.
    before, errors = callers_generators(), []
    for call in (lambda: results(rules, 0, 3), lambda: dicesim.play("game.py:play"), rules.solve):
        try:
            call()
        except DicesimError as error:
            errors.append(error)
        assert callers_generators() == before
    assert len(errors) == (0 if ending == "return 1" else 2)


def test_play_undoes_a_seed_at_the_top_of_the_file():
    Path("game.py").write_text(text_of("return dice.d(6)", "seed(7)\nnp.random.seed(7)"))
    before = callers_generators()
    dicesim.play("game.py:play")
    assert callers_generators() == before


def test_play_is_the_first_trial_of_the_sweep():
    Path("game.py").write_text(text_of("return randint(1, 10**9)"))
    [(key, rules)] = load_sweep({"model": "game.py:play", "trials": 10, "seed": 3}).rules.items()
    assert [dicesim.play("game.py:play", seed=3).result] == results(rules, 0, 1, key)


@pytest.mark.parametrize(
    "call",
    [
        "random.seed(1)",
        "seed()",
        "random.setstate(random.Random(1).getstate())",
        "np.random.seed(1)",
        "np.random.set_state(np.random.RandomState(1).get_state())",
    ],
)
def test_seeding_in_a_trial_is_refused_with_its_line(call):
    with pytest.raises(InputError, match="may not seed") as caught:
        check(f"{call}\nreturn 1")
    assert str(caught.value).startswith(f"game.py, line 8:\n    {call}\n")
    rare_and_caught = f"try:\n    if dice.d(300) == 1: {call}\nexcept Exception: pass\nreturn 1"
    with pytest.raises(TrialError, match=r"line 9:\n.*\n.*may not seed"):
        results(rules_for(rare_and_caught), 0, 3000)


def test_another_bit_generator_is_refused():
    with pytest.raises(TrialError, match="may not seed"):
        results(rules_for("np.random.set_bit_generator(np.random.PCG64(1))\nreturn 1"), 0, 3)


BOARD = "@functools.cache\ndef board(): return randint(1, 10**6)"


def test_a_draw_that_a_rare_trial_keeps_for_later_ones_is_refused():
    with pytest.raises(DicesimError, match="keep a draw"):
        results(rules_for("return board() if dice.d(300) == 1 else 0", BOARD), 0, 3000)


@pytest.mark.slow
@pytest.mark.thorough(keep_every=3)
@pytest.mark.parametrize(
    "result",
    [
        "board() + randint(1, 6)",
        "random.Random().randint(1, 6)",
        "int(np.random.default_rng().integers(6))",
        "randint(1, 6) + (random.Random().random() < 0.3)",
        "secrets.randbelow(6)",
    ],
)
def test_chance_that_no_seed_governs_is_refused(result):
    with pytest.raises(InputError, match="other randomness"):
        check(f"return {result}", BOARD)


@pytest.mark.slow
@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("odds", [1, 10**5])
@pytest.mark.parametrize("draw", [*DRAWS, "board()"])
def test_there_is_no_exact_answer_however_rare_the_draw(draw, odds, shortcuts):
    solution = rules_for(f"return {draw} if dice.chance(1 / {odds}) else 0", BOARD).solution(None, shortcuts)
    assert (solution.answers, solution.why_not, solution.is_refusal) == ({}, NO_EXACT_ANSWER, False)


@pytest.mark.parametrize(
    "body",
    [
        "return randint(1, 6) * dice.decide([1, 2])",
        "return dice.decide([1, 2]) * randint(1, 6)",
        "return dice.decide([1, 2]) + (dice.chance(1e-5) and randint(1, 6))",
    ],
)
def test_a_deciding_game_may_not_draw(body):
    solution = rules_for(body).solution(None)
    assert (solution.is_refusal, solution.policy) == (True, None)
    assert solution.why_not.startswith(CANNOT_DECIDE)


def test_a_decision_that_only_a_draw_leads_to_is_refused_in_its_trial():
    with pytest.raises(TrialError, match="cannot draw on"):
        results(rules_for("return dice.decide([1, 2]) if randint(1, 99) == 1 else 0"), 0, 2000)


@pytest.mark.slow
def test_a_resumed_sweep_has_the_counts_of_an_unbroken_one(client):
    sweep = {"model": f"{SIMULATORS}:blackjack", "name": "blackjack"}
    quickly = {"client": client, "no_prefect": True, "no_report": True}
    dicesim.run(sweep | {"trials": 700}, out="resumed", **quickly)
    resumed = dicesim.run(sweep | {"trials": 2000}, out="resumed", **quickly)
    unbroken = dicesim.run(sweep | {"trials": 2000}, out="unbroken", **quickly)
    assert resumed["counts"].sum() == 2000
    assert resumed["counts"].equals(unbroken["counts"])


@pytest.mark.parametrize(
    ("generator", "draw"),
    [
        ("random.Random(3)", "OWN.randrange(10**6)"),
        ("np.random.default_rng(3)", "int(OWN.integers(10**6))"),
        ("np.random.RandomState(3)", "int(OWN.randint(10**6))"),
        ("{'deck': np.random.default_rng(3).integers}", "int(OWN['deck'](10**6))"),
    ],
)
def test_a_generator_of_its_own_is_refused_however_rare_the_draw(generator, draw):
    rules = rules_for(f"return {draw} if dice.d(700) == 1 else 0", f"OWN = {generator}")
    with pytest.raises(DicesimError, match="keeps a generator of its own"):
        results(rules, 0, 6000)


def test_a_generator_of_its_own_may_be_seeded_in_each_trial_or_used_only_as_it_loads():
    before = "OWN, ONCE = random.Random(1), np.random.default_rng(1)\nBASE = int(ONCE.integers(9))"
    rules = rules_for("OWN.seed(dice.d(10**6))\nreturn BASE + OWN.randrange(10**6) + (ONCE is None)", before)
    assert results(rules, 0, 200) == results(rules, 0, 128) + results(rules, 128, 200)
