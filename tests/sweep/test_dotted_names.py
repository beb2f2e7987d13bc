"""A dotted name gives the very cell that the value written out in full would."""

import json
from pathlib import Path

import pytest

import dicesim
from dicesim.core.errors import InputError
from dicesim.sweep.loading import load_sweep
from tests.support import sweep_file

GAME = """
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import dicesim

class Pace(Enum):
    SLOW = "slow"
    FAST = "fast"

class Die(NamedTuple):
    sides: int = 6
    bonus: int = 0

@dataclass(frozen=True)
class Rules:
    target: int = 10
    pace: Pace = Pace.SLOW
    die: Die = Die(8, 1)
    steps: tuple[int, ...] = (1, 2)
    costs: dict[int, int] = field(default_factory=lambda: {1: 5, 2: 7})

@dicesim.model
def game(
    dice,
    rules: Rules = Rules(target=15, pace=Pace.FAST),
    bare=Rules(target=3),
    prices={"Mine": 4, "Farm": 2},
    pairs={"a": (1, 2), "b": 3},
    extra: dict[str, int] = {},
    spare: Die | None = None,
    turns: int = 1,
) -> str:
    return repr((rules, bare, prices, extra, spare))
"""


@pytest.fixture(autouse=True)
def game_file(in_a_folder_of_its_own):
    Path("game.py").write_text(GAME)


def keys(**more):
    return load_sweep({"model": "game.py:game", "trials": 1, **more}).resolved.keys


def test_a_dotted_name_keeps_the_other_fields_of_the_default_or_of_the_given_value():
    own = {"target": 15, "pace": "fast"}
    same = [
        ({"rules.target": 12}, {"rules": own | {"target": 12}}),
        ({"Rules.Target": 15}, {}),
        ({"rules.die.sides": 4}, {"rules": own | {"die": [4, 1]}}),
        ({"rules.costs.2": 9}, {"rules": own | {"costs": {1: 5, 2: 9}}}),
        ({"rules.die.bonus": 2, "rules": {"die": [20]}}, {"rules": {"die": [20, 2]}}),
        ({"rules.die.bonus": 3, "rules.die": {"sides": 12}}, {"rules": own | {"die": [12, 3]}}),
        ({"bare.pace": "fast"}, {"bare": {"target": 3, "pace": "fast"}}),
        ({"prices.Farm": 3}, {"prices": {"Mine": 4, "Farm": 3}}),
        ({"extra.a": 1, "extra.b": 2}, {"extra": {"a": 1, "b": 2}}),
        ({"spare.bonus": 2}, {"spare": [6, 2]}),
    ]
    dotted, whole = (
        keys(sweep={"case": {f"n{n}": pair[side] for n, pair in enumerate(same)}}) for side in (0, 1)
    )
    assert dotted == whole and len(set(whole)) == len(same)


@pytest.mark.thorough
def test_the_game_gets_its_own_classes(cli):
    arguments = ["--set", "rules.die.sides=4", "--set", "bare.target=5", "--trials", "10", "--format", "json"]
    rest = "steps=(1, 2), costs={1: 5, 2: 7})"
    expected = (
        f"(Rules(target=15, pace=<Pace.FAST: 'fast'>, die=Die(sides=4, bonus=1), {rest}, "
        f"Rules(target=5, pace=<Pace.SLOW: 'slow'>, die=Die(sides=8, bonus=1), {rest}, "
    )
    Path("game.py").write_text(
        GAME.replace("return repr(", f"return str({expected!r} in repr(").rstrip() + ")"
    )
    assert "True" in json.dumps(cli("odds", "game.py:game", *arguments).json())


@pytest.mark.thorough
def test_an_axis_overrides_params_and_a_field_overrides_its_whole():
    presets = {"short": {"target": 5}, "plain": {"pace": "fast"}}
    found = keys(params={"rules.target": 7}, sweep={"rules": presets, "rules.pace": "all"})
    cells = {f"n{n}{pace}": {"target": n, "pace": pace} for n in (5, 7) for pace in ("slow", "fast")}
    assert found == keys(sweep={"rules": cells})


@pytest.mark.thorough(keep_every=9)
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rules.tagret: [1]", "rules has no field 'tagret'. Did you mean 'target'?"),
        ("rules.die.faces: [1]", "rules.die has no field 'faces'"),
        ("rule.target: [1]", "no parameter 'rule'. Did you mean 'rules'?"),
        ("prices.Mien: [1]", "prices has no key 'Mien'. Did you mean 'Mine'?"),
        ("turns.most: [1]", "turns is not a dataclass"),
        ("rules.steps.0: [1]", "rules.steps is not a dataclass"),
        ("rules.target: [many]", "target cannot be 'many'"),
        ("rules.: [1]", "lacks a field's name"),
        ("pairs.b: [1]", "the rest of pairs would not stay as it is"),
    ],
)
def test_a_wrong_field_is_refused_with_its_line(line, message):
    text = f"model: game.py:game\ntrials: 1\nparams:\n  rules.pace: slow\nsweep:\n  {line}\n"
    with pytest.raises(InputError, match="line 6: ") as refusal:
        load_sweep(sweep_file(text))
    assert message in str(refusal.value)


def test_a_built_in_model_takes_dotted_names():
    game = {"model": "monopoly-game", "trials": 1}
    players = [{"name": "Ann"}, {"name": "Bo"}]
    dotted = {"params": {"players": players}, "sweep": {"position.players.Ann.cash": [100]}}
    whole = {"params": {"players": players, "position": {"players": {"Ann": {"cash": 100}}}}}
    assert load_sweep(game | dotted).resolved.keys == load_sweep(game | whole).resolved.keys


@pytest.mark.thorough
def test_a_dotted_axis_is_a_dimension_like_any_other(run):
    Path("game.py").write_text(
        GAME.replace("-> str", "-> int").replace("return repr", "return rules.target #")
    )
    data = run({"model": "game.py:game", "trials": 10, "sweep": {"rules.target": "10..12"}})
    assert data["expected_value"].sel({"rules.target": 11}) == 11
    assert dicesim.query("out", where="rules.target=12")["expected_value"].tolist() == [12]
