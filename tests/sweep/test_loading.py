import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dicesim.core.errors import InputError
from dicesim.sweep.loading import load_sweep, reload_sweep
from tests.support import dice, sweep_file

HEAD = "model: dice\ntrials: 10\n"
CLEAN = HEAD + "sweep:\n  sides: [6, 20]\nparams:\n  roll: 2d$sides\n"


def described(text):
    return load_sweep(sweep_file(text)).resolved


def keys_of(*rolls):
    return [load_sweep(dice(roll)).resolved.keys[0] for roll in rolls]


@pytest.mark.parametrize(
    "typed", ["1e8", "100000000", "100_000_000", "1.0e+8", "100,000,000", "'1e8'", "1E8"]
)
def test_trials_may_be_written_in_several_ways(typed):
    assert described(f"model: dice\ntrials: {typed}\nparams: {{roll: d6}}").trials == 10**8


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("[20, 6, 12]", (6, 12, 20)),
        ("2..4", (2, 3, 4)),
        ("[10, 1..3]", (1, 2, 3, 10)),
        ("6", (6,)),
        ("{z: 6, a: 4}", ("z", "a")),
        ("{2: 6, 1: 4}", (1, 2)),
        ("{2: 6, 0.5: 4}", (0.5, 2.0)),
        ("{true: 6, false: 4}", (False, True)),
        ("{no: 6, on: 4, 2020-01-01: 8, '007': 2}", ("no", "on", "2020-01-01", "007")),
        ("[6, F, 4]", ("6", "F", "4")),
    ],
)
def test_numeric_and_boolean_labels_are_sorted_and_others_keep_their_order(typed, labels):
    found = described(f"{HEAD}sweep:\n  sides: {typed}\nparams: {{roll: d$sides}}").axes["sides"]
    assert [(label, type(label)) for label in found] == [(label, type(label)) for label in labels]


@pytest.mark.parametrize(
    ("body", "rolls"),
    [
        ("sweep: {bonus: [d4+1]}\nparams: {roll: 2*$bonus}", ["2*(d4+1)"]),
        ("sweep: {n: {few: 2, many: 9}}\nparams: {roll: '${n}d6'}", ["2d6", "9d6"]),
        ("sweep: {roll: [d8, d4]}\nparams: {roll: d100}", ["d8", "d4"]),
        ("sweep: {rules: {own: {roll: d4}, usual: {}}}\nparams: {roll: d6}", ["d4", "d6"]),
        ("sweep: {a: [adv($b)], b: [d$c+1], c: [6, 4]}\nparams: {roll: $a}", ["adv(d4+1)", "adv(d6+1)"]),
        ("sweep: {a: [1, 2], b: [6, 8]}\nparams: {roll: d$b+$a}", ["d6+1", "d8+1", "d6+2", "d8+2"]),
        ("sweep: {r: {a: &x {roll: d4}, b: {<<: *x}}}", ["d4", "d4"]),
    ],
)
def test_axes_and_references_give_the_rolls_that_they_say(body, rolls):
    assert described(HEAD + body).keys == keys_of(*rolls)


def test_a_cell_is_known_by_its_rules_and_seed_alone():
    sweep = load_sweep({"model": "dice", "trials": 5, "sweep": {"roll": {"a": "4d6kh3", "b": "4D6 d1"}}})
    assert len(sweep.rules) == 1
    assert load_sweep(dice("4d6kh3", seed=1)).resolved.keys != keys_of("4d6kh3") == list(sweep.rules)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("# My sweep\n---\n\n" + CLEAN.replace("\n", "  \n\n")).encode(),
        CLEAN.replace("model: dice", "Model: Dice")
        .replace("roll", "ROLL")
        .replace("$sides", "$Sides")
        .encode(),
    ],
)
def test_files_as_people_save_them_give_the_same_cells(saved):
    Path("saved.yaml").write_bytes(saved)
    assert load_sweep("saved.yaml").resolved.keys == keys_of("2d6", "2d20")


def test_a_mapping_may_hold_ranges_tuples_and_arrays():
    axes = {"a": range(1, 3), "b": np.array([4, 6]), "c": (np.int64(1),)}
    sweep = load_sweep({"model": "dice", "trials": 1e3, "sweep": axes, "params": {"roll": "${a}d$b+$c"}})
    assert sweep.resolved.keys == keys_of("1d4+1", "1d6+1", "2d4+1", "2d6+1")
    assert reload_sweep(sweep.resolved).resolved == sweep.resolved


@pytest.mark.parametrize(
    ("typed", "expected"), [("2..4", [2, 3, 4]), ("[9, -1..0, 9]", [-1, 0, 9]), ("{total: 5}", [5])]
)
def test_thresholds_are_ranges_lists_or_given_by_measure(typed, expected):
    assert described(f"{CLEAN}thresholds: {typed}").thresholds == {"total": expected}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("model: dice\ntrails: 10", 2, "Did you mean 'trials'"),
        ("model: dise\ntrials: 10", 1, "Did you mean 'dice'"),
        ("model: dice\ntrials: 0", 2, "positive whole number"),
        ("model: dice\ntrials: 2.5", 2, "positive whole number"),
        ("model: dice\ntrials: 10.000", 2, "ambiguous"),
        ("model: dice\ntrials: true", 2, "positive whole number"),
        ("model: dice\ntrials: 1e16", 2, "over the limit"),
        ("model: dice\ntrials: .inf", 2, "not a usable number"),
        (HEAD + "trials: 20", 3, "repeated"),
        (HEAD + "Trials: 20", 3, "repeated"),
        (HEAD + "seed: lucky", 3, "whole number"),
        (HEAD + "params:\n  rol: d6", 4, "Did you mean 'roll'"),
        (HEAD + "params:\n\troll: d6", 4, "tab"),
        (HEAD + "seed:\xa07\nparams: {}", 3, "non-breaking space"),
        ("```yaml\n" + CLEAN, 1, "fences"),
        (HEAD + "params: {}", 3, "roll is missing"),
        (HEAD + "params:\n  roll: {d8, d6}kh1", 4, "Quote"),
        (HEAD + "params:\n  roll: {d8, d6}", 4, "Quote"),
        (HEAD + "params:\n  roll: !!python/name:os.system x", 4, "tag"),
        (HEAD + "sweep:\n  roll: [max(d6, d8)]", 4, "Quote"),
        (HEAD + "sweep:\n  roll: [d{1,2}]", 4, "Quote"),
        (HEAD + "sweep:\n  roll: [d6, d6]", 4, "repeated"),
        (HEAD + "sweep:\n  roll: []", 4, "no values"),
        (HEAD + "sweep:\n  roll: all", 4, "no fixed set"),
        (HEAD + "sweep:\n  roll: 6..1", 4, "backwards"),
        (HEAD + "sweep:\n  roll: [[d6]]", 4, "needs a label"),
        (HEAD + "sweep:\n  roll:\n    a: d6\n    a: d8", 6, "repeated"),
        (HEAD + "sweep:\n  s:\n    a: d6\n    b: d6+*\nparams: {roll: $s}", 6, "In the cell s=b"),
        (HEAD + "sweep:\n  sides: [6]\nparams: {roll: d6}", 4, "unused"),
        (HEAD + "sweep:\n  roll: [d6]\n  x: [1]\nparams: {roll: $x}", 5, "unused"),
        (HEAD + "sweep:\n  a: [$b]\n  b: [$a]\nparams: {roll: $a}", 4, "circular"),
        (HEAD + "sweep:\n  n: [2]\nparams:\n  roll: $nd6", 6, "${n}d6"),
        (HEAD + "sweep:\n  roll: [d6]\n  rules: {a: {roll: d4}}", 5, "both set 'roll'"),
        (HEAD + "sweep:\n  threshold: 1..3", 4, "`thresholds`"),
        (HEAD + "sweep:\n  counts: 1..3", 4, "already use"),
        (HEAD + "sweep:\n  ../x: 1..3", 4, "no parameter '../x'"),
        (HEAD + "sweep:\n  a/x: 1..3", 4, "cannot name an axis"),
        (HEAD + "sweep:\n  roll: 1..999999999999", 4, "100,000 cells"),
        (HEAD + "sweep:\n  a: 1..1000\n  b: 1..1000", 5, "100,000 cells"),
        (HEAD + "sweep:\n  a: 1..200\nparams: {roll: d900000+$a}", 3, "numbers in one variable"),
        (CLEAN + "thresholds: {totl: 3}", 7, "Did you mean 'total'"),
        (CLEAN + "thresholds: 1..999999999999", 7, "List fewer"),
        (HEAD + "params: " + "[" * 5000, 3, "50 levels"),
        (HEAD + "params: &a [*a]", 3, "50 levels"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_mistake_is_told_with_its_file_line_and_fix(text, line, words):
    with pytest.raises(InputError, match=f"^sweep.yaml, line {line}: ") as raised:
        described(text)
    assert words in str(raised.value)


def test_bombs_of_aliases_and_of_references_are_refused():
    aliases = "".join(f"  k{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    references = "".join(f"  a{n + 1}: [{'+'.join([f'$a{n}'] * 2)}]\n" for n in range(22))
    for text in (
        f"{HEAD}params:\n  k0: &a0 {'x' * 1000}\n{aliases}",
        f"{HEAD}sweep:\n  a0: [{'x' * 1000}]\n{references}params: {{roll: $a22}}",
        HEAD + "#" * 1_000_000,
    ):
        with pytest.raises(InputError, match="1,000,000 bytes"):
            described(text)


@pytest.mark.slow
@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CLEAN)), st.integers(0, 6), st.text("[]{}:,$&*!|>%-?#'\" \n.e1a<=", max_size=5))
def test_any_slip_of_the_fingers_gives_a_sweep_or_a_clean_error(position, removed, typed):
    try:
        assert described(CLEAN[:position] + typed + CLEAN[position + removed :]).keys
    except InputError as error:
        assert "sweep.yaml" in str(error)


@pytest.mark.parametrize("roll", ["2d6$bonus", "2d6 ${bonus}", "d$bonus$bonus"])
def test_a_number_may_not_run_on_from_the_digits_of_a_roll(roll):
    with pytest.raises(InputError, match=r"line 5: .*would run on.*2d6\+\$bonus"):
        described(HEAD + f"sweep: {{bonus: [+1, +2]}}\nparams:\n  roll: {roll}\n")


def test_quoted_empty_text_in_braces_stands_for_no_modifier():
    text = HEAD + 'sweep: {rule: {plain: "", exploding: "!"}}\nparams: {roll: 3d6$rule}\n'
    assert described(text).keys == keys_of("3d6", "3d6!")


@pytest.mark.slow
def test_cells_checked_on_every_core_have_the_same_keys_files_and_first_error():
    script = """
from dicesim.core.errors import InputError
from dicesim.sweep import spreading
from dicesim.sweep.loading import load_sweep
from importlib.resources import files
import os

open("board.yaml", "w").write((files("dicesim.games.monopoly_board") / "boards/us.yaml").read_text())
forks = []
os.register_at_fork(before=lambda: forks.append(1))

def outcome(sweep):
    try:
        found = load_sweep({"trials": 1, **sweep})
    except InputError as error:
        return str(error)
    stored = found.resolved
    return stored.keys, stored.notes, stored.files, [rules.identity() for rules in found.rules.values()]

sweeps = [
    {"model": "dice", "paired": True, "params": {"roll": "${n}d6"}, "sweep": {"n": "1..40"}},
    {"model": "dice", "sweep": {"roll": ["d6", "d0", "d8", "2d"]}},
    {"model": "monopoly_walk", "sweep": {"board": ["uk", "board.yaml"]}},
]
alone = list(map(outcome, sweeps))
spreading.FEWEST_CELLS = 1
assert list(map(outcome, sweeps)) == alone and "d0" in alone[1] and alone[2][2]
assert forks or not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)
