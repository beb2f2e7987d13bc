"""A function from a script or notebook is sent whole, and keeps its key while it means the same."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import dicesim
from dicesim.sweep.loading import load_sweep
from tests.own_game.scripts import HEAD, KEPT_KEYS, MEANS, game_of

# The release aac1f4f gave these keys to the scripts in `KEPT_KEYS`.
RELEASED_KEYS = {
    "imports": "d4eb12fe2c6e6eb53ba4ec4d73bc33c1",
    "one closure, a lambda and a cache": "6ac7fb58788358dac57c2cb7010cdc91",
    "records": "a2081164b0f171ff6b9619c0a0cdd0c7",
    "constants, files and a decorator": "0ffa7d1eb27792f737d8e30a94cabf02",
}
NOTEBOOK = """
import sys
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
for cell in sys.argv[1:]:
    shell.run_cell(cell, store_history=True).raise_error()
"""


def planned(game, **settings):
    return load_sweep({"model": game, "trials": 1, **settings})


@pytest.mark.slow
@pytest.mark.parametrize("name", MEANS)
def test_a_script_s_function_has_its_true_mean_in_trials(name):
    mean, script = MEANS[name]
    [(key, rules)] = planned(game_of(script)).rules.items()
    [results] = rules.guarded(rules.plain_trials, key, 0, 4000)[0]
    assert results.mean() == pytest.approx(mean, abs=4 * results.std() / 4000**0.5)


@pytest.mark.parametrize("name", ["two closures of one factory", "a named tuple's method and field types"])
def test_a_script_s_function_has_its_true_exact_mean(name):
    mean, script = MEANS[name]
    assert dicesim.odds(game_of(script)).expected_value == pytest.approx(mean, abs=1e-9)


@pytest.mark.parametrize("name", KEPT_KEYS)
def test_a_game_that_a_release_sent_rightly_keeps_its_key(name):
    resolved = planned(game_of(KEPT_KEYS[name])).resolved
    assert resolved.keys == [RELEASED_KEYS[name]]
    assert "dicesim.models" not in resolved.files["notebook.py"]


def test_the_stored_notebook_game_has_its_stored_keys_when_it_is_sent_again():
    game = game_of("""
        BONUS = {"axe": 2, "club": 0}
        class Blow(NamedTuple):
            hit: bool
            damage: int
        @model
        def blow(dice: Dice, weapon: str = "axe") -> Blow:
            hit = dice.d(20) >= 9
            return Blow(hit, hit * (dice.choice([1, 1, 2, 5]) + BONUS[weapon]))
        game = blow
    """)
    keys = planned(game, seed=16, sweep={"weapon": ["axe", "club"]}).resolved.keys
    assert keys == ["2a29876154ff9750165dbfc065e5a406", "4e6e05d8e83ed49c05b8db8c5fc696ea"]


def test_a_parameter_s_class_keeps_the_types_that_check_its_values():
    game = game_of("""
        class Weapon(NamedTuple):
            name: typing.Literal["axe", "club"]
            weights: tuple[float, ...]
        @model
        def game(dice, weapon: Weapon) -> float:
            return sum(weapon.weights)
    """)
    assert dicesim.odds(game, params={"weapon": ["axe", [0.5, 1]]}).expected_value == 1.5
    with pytest.raises(dicesim.DicesimError, match="club"):
        planned(game, params={"weapon": ["sword", [1]]})


def test_what_has_no_source_is_refused_by_name():
    game = game_of("""
        FACES = (face for face in range(6))
        @model
        def game(dice) -> int:
            return next(FACES)
    """)
    with pytest.raises(dicesim.DicesimError, match=r"uses FACES, a generator, .* Put the game in a file"):
        planned(game)


@pytest.mark.slow
def test_ipython_s_cells_are_sent_as_a_script_s_lines_are():
    cells = [HEAD]
    for name, (mean, script) in MEANS.items():
        if name.startswith(("lambdas", "ordinary", "a class that")):
            check = f"assert abs(dicesim.odds(game, trials=9000).expected_value - {mean}) < 0.15"
            cells += [f"%pwd\n{textwrap.dedent(script)}", check]
    Path("cells.py").write_text(NOTEBOOK)
    done = subprocess.run([sys.executable, "cells.py", *cells], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "search",
    [
        "globals().get('BONUS', 0)",
        "getattr(sys.modules[__name__], 'BONUS', 0)",
        "getattr(sys.modules['__main__'], 'BONUS', 0)",
    ],
)
def test_a_rare_search_of_the_script_s_globals_is_refused(search):
    game = game_of(f"""
        import sys
        BONUS = 5
        @model
        def game(dice) -> int:
            return {search} if dice.d(5000) == 1 else 0
    """)
    with pytest.raises(dicesim.DicesimError, match=r"game finds variables through .* Put the game in a file"):
        planned(game)


@pytest.mark.slow
def test_a_bound_method_keeps_super_and_its_private_names():
    game = game_of("""
        class Fighter:
            def hit(self, dice):
                return dice.d(4)
        class Knight(Fighter):
            def __init__(self):
                self.__bonus = 3
            def hit(self, dice):
                return super().hit(dice) + self.__bonus
        ACTIONS = [Knight().hit]
        @model
        def game(dice) -> int:
            return ACTIONS[0](dice)
    """)
    assert dicesim.odds(game, trials=100).expected_value == pytest.approx(5.5)
