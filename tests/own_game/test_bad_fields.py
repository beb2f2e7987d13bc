"""A field that no measure can hold is named, however long the result is."""

from pathlib import Path

import pytest

import dicesim


@pytest.mark.slow
@pytest.mark.parametrize(
    ("field", "returns", "value", "words"),
    [
        ("bytes", "", "b'12'", "b'12' for hand, which is of type bytes"),
        ("int", "-> R", "[1, 2]", r"\[1, 2\] for hand, which was taken to be of type int"),
        ("int", "-> R", "2**70", "72 bits for hand"),
    ],
)
def test_a_bad_field_is_named(field, returns, value, words, run):
    Path("g.py").write_text(
        "import dicesim, typing\n"
        f"class R(typing.NamedTuple):\n    story: str\n    hand: {field}\n"
        f"@dicesim.model\ndef g(dice) {returns}:\n    return R('long' * 20, {value})\n"
    )
    with pytest.raises(dicesim.DicesimError, match=words):
        run({"model": "g.py:g", "trials": 10, "exact": False})
