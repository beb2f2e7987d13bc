"""The `learn` key, as people type it."""

from pathlib import Path

import pytest

from dicesim.core.errors import InputError
from dicesim.core.learning import Learning
from dicesim.own_game import rules
from dicesim.sweep.loading import load_sweep
from tests.learned_games import GAME
from tests.support import sweep_file


def loaded(lines, game=GAME, model="game.py:play"):
    Path("game.py").write_text(game)
    return load_sweep(sweep_file(f"model: {model}\ntrials: 10\n{lines}\n")).resolved


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("learn: true", Learning()),
        ("Learn: Yes", Learning()),
        ("learn: {}", Learning()),
        ("learn: 3e4", Learning(30_000)),
        ("learn: 30,000", Learning(30_000)),
        ("learn: 1", Learning(1)),
        ("learn: {learners: 1}", Learning(None, 1)),
        ("learn:\n  Games: 30_000\n  learners: 8", Learning(30_000, 8)),
        ("learn: off", None),
    ],
)
def test_learn_is_read_as_people_type_it(typed, meant):
    sweep = loaded(typed)
    assert sweep.learning == meant
    assert sweep.exact == (meant is None)


@pytest.mark.parametrize(
    ("typed", "line", "words"),
    [
        ("learn: lots", 3, "learn is true, a number of practice games"),
        ("learn: [3e4, 4]", 3, "learn is true, a number of practice games"),
        ("learn: 0", 3, "practice games from 1 to 1,000,000,000"),
        ("learn: 1e10", 3, "practice games from 1 to 1,000,000,000"),
        ("learn:\n  games: 10\n  learners: 65", 5, "learners from 1 to 64"),
        ("learn:\n  learners: 1.5", 4, "learners from 1 to 64"),
        ("learn:\n  game: 10", 4, "Did you mean 'games'?"),
        ("learn: true\nprecision: 0.01", 4, "precision cannot go with learn"),
        ("learn: true\nsweep: {sides: [4, 6]}\nfind: sides", 5, "find cannot go with learn"),
    ],
)
def test_a_mistake_is_refused_with_its_line(typed, line, words):
    with pytest.raises(InputError, match=f"sweep.yaml, line {line}") as refusal:
        loaded(typed)
    assert words in str(refusal.value)


def test_a_model_with_nothing_to_learn_is_refused():
    with pytest.raises(InputError, match=r"line 3.*\n?.*dice is a built-in model"):
        loaded("learn: true\nparams: {roll: d6}", model="dice")
    with pytest.raises(InputError, match=r"line 3.*\n?.*never calls dice\.decide"):
        loaded("learn: true", GAME.replace('dice.decide(["keep", "again"], sees=roll)', "roll"))


def test_the_setting_and_the_learners_version_are_part_of_the_key_of_learned_cells_alone(monkeypatch):
    settings = ["", "learn: true", "learn: 100", "learn: {games: 100, learners: 2}"]
    keys = [loaded(typed).keys[0] for typed in settings]
    assert len(set(keys)) == len(keys)
    assert loaded("learn: false").keys[0] == keys[0]
    assert loaded("learn: {games: 1e2, learners: 4}").keys[0] == keys[2]
    monkeypatch.setattr(rules, "LEARNER_VERSION", -1)
    assert [loaded(typed).keys[0] in keys for typed in settings] == [True, False, False, False]
