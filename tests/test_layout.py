"""What the import contracts in pyproject.toml cannot say."""

import ast

import pytest

from dicesim.core.measures.kinds import MEASURE_CLASSES, STORED_CLASSES
from tests.support import ROOT

SOURCE = [*(ROOT / "dicesim").rglob("*.py"), *(ROOT / "flows").glob("*.py")]


@pytest.mark.parametrize("model", sorted(ROOT.glob("dicesim/games/*/model.py")), ids=lambda p: p.parent.name)
def test_every_game_has_the_same_parts(model):
    parts = {path.stem for path in model.parent.iterdir() if not path.name.startswith("__")}
    assert parts == {"model", "kernel", "exact", "report", "inputs"}


def classes_tested_for(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("isinstance" | "issubclass"), [_, classes]) | ast.MatchClass(cls=classes):
                yield from (name.id for name in ast.walk(classes) if isinstance(name, ast.Name))


@pytest.mark.slow
def test_only_a_measure_s_own_file_tests_for_its_kind():
    homes = {kind.__name__: kind.__module__ for kind in (*MEASURE_CLASSES.values(), *STORED_CLASSES.values())}
    found = {
        (".".join(path.relative_to(ROOT).with_suffix("").parts), homes[name])
        for path in SOURCE
        for name in classes_tested_for(ast.parse(path.read_text(encoding="utf-8")))
        if name in homes
    }
    assert found, "the search finds nothing, not even in the measures' own files"
    extends = {
        (kind.__module__, base.__module__) for kind in MEASURE_CLASSES.values() for base in kind.__mro__
    }
    assert {module for module, home in found - extends if module != home} == set()
