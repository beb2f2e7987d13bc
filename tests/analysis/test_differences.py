"""Comparing two sweeps whose measure has changed its kind."""

from pathlib import Path

import pytest


@pytest.mark.slow
def test_distributions_are_compared_across_an_edit_from_int_to_float(run, cli):
    for folder, kind, faces in (("ints", "int", "1, 2, 2, 12345"), ("floats", "float", "1, 2, 2.5, 12345")):
        game = f"import dicesim\n@dicesim.model\ndef g(dice) -> {kind}:\n    return dice.choice([{faces}])"
        Path("g.py").write_text(game)
        run({"model": "g.py:g", "trials": 1000}, folder)
    expected = {
        ("probability", "outcome"): {1: 0, 2: -0.25, 2.5: 0.25, 12340: 0},
        ("at_least", "threshold"): {1: 0, 2: 0, 2.5: 0.25, 12340: 0},
    }
    for (show, dim), changes in expected.items():
        for folders, sign in ((("floats", "ints"), 1), (("ints", "floats"), -1)):
            rows = cli("diff", *folders, "--show", show, "--format", "json").json()
            assert {row[dim]: sign * row["difference_exact"] for row in rows} == pytest.approx(changes)
            assert {row[dim]: sign * row["difference"] for row in rows} == pytest.approx(changes, abs=0.08)
    [mean] = cli("diff", "floats", "ints", "--format", "json").json()
    assert mean["difference_exact"] == pytest.approx(0.125)
