"""What a sweep writes is what the game gets, and a cell does not depend on the others."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import dicesim
from dicesim.core.errors import InputError
from dicesim.sweep.loading import load_sweep

HEAD = """from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from pydantic import AfterValidator
import dicesim

@dataclass(frozen=True)
class Kit:
    size: Any = 1
    weight: float = 2
    perks: frozenset[str] = frozenset()

"""


def sweep_of(parameter, values, body="return 1", returns=" -> int"):
    Path("game.py").write_text(f"{HEAD}@dicesim.model\ndef play(dice, {parameter}){returns}:\n    {body}\n")
    return {"model": "game.py:play", "trials": 300, "sweep": {"x": values}}


def rules_for(parameter, value):
    [rules] = load_sweep(sweep_of(parameter, {"only": value})).rules.values()
    return rules


@pytest.mark.parametrize(
    ("parameter", "written", "received"),
    [
        ("x: dict[str, int] = {'a': 8, 'b': 4}", {"b": 4, "a": 8}, "{'b': 4, 'a': 8}"),
        ("x=1", 1.0, "1.0"),
        ("x=1", True, "True"),
        ("x=0.0", -0.0, "-0.0"),
        ("x: float = 1", 1.0, "1.0"),
        ("x=[{'a': [1]}]", [{"a": [1.0]}], "[{'a': [1.0]}]"),
        ("x: set = {1}", [True], "{True}"),
        ("x: Kit = Kit()", {"size": True}, "Kit(size=True, weight=2, perks=frozenset())"),
        ("x: Kit = Kit()", {"size": 1.0, "weight": 3}, "Kit(size=1.0, weight=3.0, perks=frozenset())"),
        ("x: Annotated[int, AfterValidator(lambda n: n + 1)] = 0", 5, "6"),
        ("x=(1, 2)", None, "None"),
        ("x: str | None = 'a'", None, "None"),
    ],
)
def test_a_parameter_reaches_the_game_as_written(parameter, written, received):
    assert repr(rules_for(parameter, written).game().arguments["x"]) == received


@pytest.mark.parametrize(
    ("parameter", "written", "spelling"),
    [
        ("x: dict[str, int] = {'a': 8, 'b': 4}", {"a": 8, "b": 4}, {}),
        ("x: float = 1", 1, {}),
        ("x: float = 1.0", 1, {}),
        ("x: tuple[float, ...] = (1, 2.5)", [1, 2.5], {}),
        ("x: set[str] = {'a', 'b'}", ["b", "a"], {}),
        ("x: str = None", None, {}),
        ("x: Kit = Kit()", {"size": 1, "weight": 2}, {}),
        ("x: Kit = Kit()", {"size": 3, "weight": 2}, {"x": {"size": 3}}),
        ("x: set[int]", [1, 8], {"x": [8, 1]}),
    ],
)
def test_arguments_keep_the_spelling_that_stored_keys_have(parameter, written, spelling):
    assert rules_for(parameter, written).arguments == json.dumps(spelling)


@pytest.mark.slow
def test_sets_have_one_spelling_in_every_process():
    def keys(letters, hash_seed):
        value = {"k": [letters, [letters, letters[1:-1]], [{"perks": letters}, {"size": 2}]]}
        hint = "dict[str, tuple[set[str], set[frozenset[str]], frozenset[Kit]]]"
        sweep = sweep_of(f"x: {hint}", {"only": value})
        code = f"from dicesim.sweep.loading import load_sweep; print(load_sweep({sweep}).resolved.keys)"
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, check=True).stdout

    assert keys(list("abcde"), "1") == keys(list("edcba"), "2")


def scaled(values, body="return dice.d(6) * x"):
    return sweep_of("x=1", values, body, returns="")


def test_a_cell_has_the_same_trials_whatever_the_other_cells_return():
    def trials(values):
        sweep = load_sweep(scaled(values))
        columns = [sweep.rules[key].trials(key, 0, 50)["result"].tolist() for key in sweep.resolved.keys]
        return dict(zip(values, columns, strict=True))

    alone = trials({"one": 1}) | trials({"more": 1.5})
    assert trials({"one": 1, "more": 1.5}) == trials({"more": 1.5, "one": 1}) == alone


@pytest.mark.thorough
def test_a_cell_has_the_same_counts_whatever_the_other_cells_return(run):
    def counts(data, label):
        found = data.counts.sel(x=label).to_series()
        return found[found > 0].to_dict()

    alone = run(scaled({"one": 1}), "alone")
    more = run(scaled({"more": 1.5}), "more")
    for values in {"one": 1, "more": 1.5}, {"more": 1.5, "one": 1}:
        both = run(scaled(values), "alone")
        assert counts(both, "one") == counts(alone, "one")
        assert counts(both, "more") == counts(more, "more")
        assert both.expected_value_exact.sel(x=["one", "more"]).values == pytest.approx([3.5, 5.25])


@pytest.mark.thorough
def test_a_large_sweep_finds_its_one_float_and_keeps_the_key_of_a_cell_that_is_rarely_one():
    body = "return 0.5 if x == 777 or (x == 5 and dice.d(40) == 1) else 1"
    large = load_sweep(scaled("1..1000", body)).resolved
    assert large.layouts[0][0].kind == "real"
    assert large.keys[4] == load_sweep(scaled([5], body)).resolved.keys[0]


@pytest.mark.parametrize("values", [{"a": 0, "b": 1}, {"b": 1, "a": 0}])
def test_a_cell_that_gives_only_none_or_fails_takes_the_kind_of_the_others(values):
    [[measure]] = load_sweep(scaled(values, "return 'won' if x else None")).resolved.layouts
    assert (measure.annotation, measure.optional) == ("str", True)
    [[measure]] = load_sweep(scaled(values, "return 1 / x")).resolved.layouts
    assert (measure.annotation, measure.optional) == ("float", False)
    with pytest.raises(InputError, match="int in one cell, and str in another"):
        load_sweep(scaled(values, "return 'won' if x else 3"))


def test_null_is_a_value_on_an_axis(run, cli):
    body = "return dice.d(6) + (10 if x is None else 0)"
    data = run(sweep_of("x: str | None = 'Moat'", [None, "Mine"], body))
    assert data.expected_value_exact.sel(x=["null", "Mine"]).values == pytest.approx([13.5, 3.5])
    shown = cli("query", "out", "--where", "x=null").out
    assert "13.5000" in shown
    assert "Mine" not in shown
    assert dicesim.query("out", where={"x": None}).equals(dicesim.query("out", where="x=null"))
    assert len(dicesim.query("out", where={"x": None})) == 1


def test_all_includes_null_where_it_is_allowed():
    sweep = load_sweep(sweep_of("x: Literal['a', 'b'] | None = 'a'", "all"))
    assert sweep.resolved.axes == {"x": ("null", "a", "b")}
