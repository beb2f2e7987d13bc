"""A compiled expression either has its plain value or stops, whatever it is fed."""

import random
from pathlib import Path

import pytest

from dicesim.own_game.compiled.equality.kinds import Hazards
from dicesim.own_game.compiled.module import compiled_copy
from dicesim.sweep.loading import load_sweep
from tests.own_game.compiled.expressions import arguments, branches, program

pytestmark = pytest.mark.slow
PARAMETERS = dict.fromkeys(["which", "a", "b", "c", "small", "x", "y", "p", "q"], 0)


def outcome(function, *given):
    try:
        return function(0, *given)
    except Exception as error:
        return error


def compare(expressions, seed):
    """Returns the share of ordinary values, among those that Python can work with, that need no replay."""
    Path("g.py").write_text(program(expressions).replace("p, q):", "p, q) -> float:", 1))
    [rules] = load_sweep({"model": "g.py:game", "trials": 1, "params": PARAMETERS}).rules.values()
    plain = rules.source.function()
    compiled = compiled_copy(rules.source, plain, False, Hazards())
    chance, kept, possible = random.Random(seed), 0, 0
    compiled.compile(tuple(map(compiled.typeof_pyval, (0, 0, *arguments(chance, False)))))
    for which, text in enumerate(expressions):
        for are_extreme in [False] * 100 + [True] * 400:
            given = arguments(chance, are_extreme)
            found = outcome(compiled, which, *given)
            # Python would spend all memory on some of the extreme values that compiled code stops at.
            if isinstance(found, Exception) and are_extreme:
                continue
            expected = outcome(plain, which, *given)
            possible += not are_extreme and not isinstance(expected, Exception)
            if not isinstance(found, Exception):
                assert found == expected, f"{text} with {given}"
                kept += not are_extreme
    return kept / possible


@pytest.mark.parametrize("kind", "IFB")
def test_each_operation_has_its_plain_value_or_stops(kind):
    assert compare(branches(kind, 0, 0), 0) > 0.95


@pytest.mark.thorough
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("kind", "IFBLR")
def test_nested_operations_have_their_plain_values_or_stop(kind, seed):
    assert compare(branches(kind, 1, seed), seed) > 0.9
