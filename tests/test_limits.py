"""Each stated limit lies exactly where the docs put it."""

import re

import pytest
from ruamel.yaml import YAML

from dicesim.core.errors import InputError
from dicesim.sweep.loading import load_sweep
from tests.support import ROOT, dice, sweep_file


def game(model, parameter, **fixed):
    return lambda value: {"model": model, "trials": 1, "params": {**fixed, parameter: value}}


def party(parameter, **fixed):
    return game("mario-party", parameter, character="Bowser", **fixed)


def file_of(size):
    return sweep_file("model: dice\ntrials: 1\nparams: {roll: d6}\n".ljust(size, "#"))


def axes(count):
    sweep = {f"a{index}": [1] for index in range(count)}
    return {**dice(), "sweep": sweep, "params": {"roll": "+".join(f"${name}" for name in sweep)}}


def cells_of_a_million_outcomes(count):
    return {**dice(), "sweep": {"n": f"1..{count}"}, "params": {"roll": "d1000000 + 0*$n"}}


def uk_board():
    return YAML(typ="safe").load(ROOT / "dicesim/games/monopoly_board/boards/uk.yaml")


def board_with_a_name_of(length):
    squares = uk_board()["squares"]
    squares[20]["name"] = "x" * length  # Free Parking, which no card names.
    return board_with(squares=squares)


def board_with(**changes):
    return game("monopoly-walk", "board")(sweep_file({**uk_board(), **changes}, "board.yaml"))


LIMITS = {
    "bytes": (file_of, 10**6, "1,000,000 bytes"),
    "axes": (axes, 24, "24 axes"),
    "trials": (lambda n: dice("d6", trials=n), 10**15, "trials is over the limit"),
    "thresholds": (lambda n: dice("d6", thresholds=f"1..{n}"), 10**6, "1,000,000 thresholds"),
    "numbers in a variable": (cells_of_a_million_outcomes, 100, "100,000,000 numbers"),
    "dice": (lambda n: dice(f"{n}d6"), 10_000, "10,000 dice"),
    "dice with advantage": (lambda n: dice(f"adv({n}d6)"), 5_000, "10,000 dice"),
    "faces": (lambda n: dice(f"d{n}"), 10**6, "1,000,000 faces"),
    "listed faces": (lambda n: dice(f"d{{1..{n}}}"), 10**6, "1,000,000 faces"),
    "totals": (lambda n: dice(f"d{n} + d2"), 10**6 - 1, "1,000,000 different totals"),
    "characters": (lambda n: dice("d6 +".ljust(n - 1) + "1"), 100_000, "100,000 characters"),
    "brackets": (lambda n: dice("(" * n + "d6" + ")" * n), 50, "limit of 50"),
    "largest number": (lambda n: dice(f"d2 + {n - 2}"), 2**63 - 1, "largest number"),
    "turns": (party("turns"), 1_000, "turns cannot be"),
    "target": (party("target"), 10**6, "target cannot be"),
    "optimal play": (party("target", strategy="optimal", turns=100), 1_000, "limit of 100,000"),
    "rolls": (game("monopoly-walk", "rolls"), 10**9, "rolls cannot be"),
    "burn-in": (game("monopoly-walk", "burn_in"), 10**9, "burn_in cannot be"),
    "doubles": (game("monopoly-walk", "doubles_to_jail"), 10, "doubles_to_jail cannot be"),
    "sides": (game("monopoly-walk", "sides"), 100, "sides cannot be"),
    "cards": (lambda n: board_with(chance=[{"cash": 1}] * n), 64, "chance is over the limit of 64 entries"),
    "a square's name": (board_with_a_name_of, 200, "name is over the limit of 200 characters"),
    "players": (game("monopoly-game", "players"), 8, "2 to 8 players"),
    "cash": (game("monopoly-game", "starting_cash"), 10**9, "starting_cash cannot be"),
    "salary": (game("monopoly-game", "salary"), 10**6, "salary cannot be"),
    "rounds": (game("monopoly-game", "max_rounds"), 10**6, "max_rounds cannot be"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("sweep_at", "limit", "cause"), LIMITS.values(), ids=LIMITS)
def test_input_is_accepted_at_a_limit_and_refused_just_past_it(sweep_at, limit, cause):
    assert load_sweep(sweep_at(limit)).rules
    with pytest.raises(InputError, match=re.escape(cause)):
        load_sweep(sweep_at(limit + 1))
