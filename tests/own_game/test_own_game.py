"""A user's function through the whole product."""

import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
import xarray as xr
from jupyter_client.manager import run_kernel

import dicesim
from dicesim.api import execute
from dicesim.engine.job import job_of_sweep
from dicesim.engine.options import Options
from tests.support import finish, start, sweep_file

GAME = """import dicesim

@dicesim.model
def play(dice, sides: int = 6, cursed: bool = False) -> int:
    roll = dice.d(sides)
    if cursed:
        roll += [0][dice.d(2000) // 2000]
    return roll
"""


def sweep(source=GAME, **axes):
    Path("game.py").write_text(source)
    return {"model": "game.py:play", "trials": 1000, "sweep": axes}


@pytest.fixture
def on(client):
    return ["--scheduler", client.scheduler.address, "--no-prefect", "--no-report"]


def test_workers_that_cannot_see_the_file_run_it(run):
    expected = run(sweep(sides=[4, 8]), "expected")
    job = job_of_sweep(sweep(sides=[4, 8]), "out", Options(workers=1, no_report=True))
    Path("game.py").unlink()
    execute(job, no_prefect=True)
    xr.testing.assert_identical(dicesim.open("out"), expected)
    assert expected.expected_value_exact.values.tolist() == [2.5, 4.5]


def test_an_edit_starts_afresh_but_line_endings_and_compiling_do_not(run, capsys):
    first = run(sweep())
    for same in GAME.replace("\n", "\r\n"), GAME.replace("model", "model(\n    compiled=True\n)"):
        xr.testing.assert_equal(run(sweep(same)), first)
        assert "nothing to simulate" in capsys.readouterr().err
    renamed = GAME.replace("-> int", "").replace("return roll", "return Score(roll + 1)")
    renamed += "import collections\nScore = collections.namedtuple('Score', 'points')"
    assert run(sweep(renamed)).expected_value_exact == pytest.approx(4.5)
    assert "afresh" in capsys.readouterr().err
    assert [path.name for path in Path("out").glob("*.zarr")] == ["points.zarr"]


@pytest.mark.parametrize("decorator", ["model", "model(compiled=True)"])
def test_a_mistake_shows_the_line_the_cell_and_the_trial_to_replay(cli, on, decorator):
    file = sweep_file(sweep(GAME.replace("model", decorator), cursed="all"))
    done = cli("run", file, "--trials", 50_000, *on)
    assert done.status == 1
    for words in ("cursed=true", "game.py, line 7", "roll += [0][dice.d(2000) // 2000]", "IndexError"):
        assert words.lower() in done.err.lower()
    assert dicesim.open("results/sweep").trials.sel(cursed=False) == 50_000
    command = next(line for line in done.err.splitlines() if "dicesim replay" in line).partition(
        ": dicesim "
    )[2]
    replayed = cli(*shlex.split(command))
    assert "d2000 shows 2000\ngame.py, line 7" in replayed.err


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("dice.d(sides)", "int(__import__('numpy').random.default_rng().integers(6))", "other randomness"),
        ("roll = dice.d(sides)", "roll = play.n = getattr(play, 'n', 0) + 1", "remembers"),
        ("dice.d(sides)", "len(dice.choice(list({'ace', 'king', 'queen', 'to'})))", "order of a set"),
        ("if cursed:", "if cursed", "line 6:\n    if cursed\nSyntaxError"),
        ("import dicesim", "import dicesim, no_such_module", "line 1"),
        ("@dicesim.model\n", "", "Put @dicesim.model above it"),
        ("def play", "def plays", "Did you mean 'plays'"),
        ("sides: int = 6", "sides: bool = False", "sides cannot be 6"),
        ("sides: int = 6", "side: int = 6", "Did you mean 'side'"),
        ("return roll", "return roll\ndicesim.run({})", "__main__"),
    ],
)
def test_a_game_that_cannot_run_is_refused_before_anything_is_stored(cli, on, old, new, words):
    done = cli("run", sweep_file(sweep(GAME.replace(old, new), sides=[6])), *on)
    assert done.status == 2
    assert words in done.err
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ("return roll / 2", "Annotate the function with `-> float`"),
        ("pass", "returned None"),
        ("return dice.d(0)", "sides from 1"),
        ("dice.d6()", "no dice.d6; the dice offer"),
    ],
)
def test_a_wrong_result_or_throw_fails_the_cell(cli, on, new, words):
    done = cli("run", sweep_file(sweep(GAME.replace("return roll", new))), *on)
    assert (done.status, words in done.err) == (1, True)


def test_only_resume_and_replay_run_stored_code_and_only_when_trusted(run, cli, on):
    run(sweep(GAME + "open('ran', 'w').close()\n", sides=[4, 6]))
    for leftover in ("ran", "game.py"):
        Path(leftover).unlink()
    for command in (["status"], ["query"], ["best", "--among", "sides"], ["verify"], ["report"]):
        assert cli(command[0], "out", *command[1:]).status == 0
    dicesim.open("out")
    for command in (
        ["resume", "out", *on],
        ["resume", "out", "--dry-run"],
        ["replay", "out", "--where", "sides=4"],
    ):
        refused = cli(*command)
        assert (refused.status, "--trust" in refused.err) == (2, True)
    assert not Path("ran").exists()
    assert "Simulated 2 trials" in cli("resume", "out", "--trials", 1001, "--trust", *on).err
    assert Path("ran").exists()


def test_a_module_is_found_beside_the_sweep_and_may_import_its_neighbours(run):
    Path("my_games").mkdir()
    Path("my_games/__init__.py").write_text("BONUS = 10")
    Path("my_games/simple.py").write_text(
        GAME.replace("return roll", "return roll + BONUS") + "from . import BONUS"
    )
    assert run({"model": "my_games.simple:play", "trials": 10}).expected_value_exact == pytest.approx(13.5)


def test_a_function_is_sent_with_what_it_refers_to(run):
    class Result(NamedTuple):
        total: int
        is_high: bool

    faces, unrelated = {1: 10, 2: 20}, (face for face in range(2))

    def scored(face):
        return faces[face]

    @dicesim.model
    def play(dice, bonus: int = 0) -> Result:
        unrelated = scored(dice.d(2))
        return Result(unrelated + bonus, unrelated > 10)

    assert run(
        {"model": play, "trials": 10, "sweep": {"bonus": [0, 1]}}
    ).expected_value_exact.values.tolist() == [15, 16]
    assert dicesim.open("out", "is_high").expected_value_exact.values.tolist() == [0.5, 0.5]
    faces = {1: unrelated}
    with pytest.raises(dicesim.DicesimError, match="uses faces"):
        run({"model": play, "trials": 10})


@pytest.mark.thorough
def test_a_real_notebook_runs_its_own_function_through_prefect():
    cells = [
        "import dicesim\nBONUS = 2\ndef throw(dice): return dice.d(6) + BONUS",
        "@dicesim.model\ndef play(dice) -> int:\n    return throw(dice)",
        "data = dicesim.run({'model': play, 'trials': 100}, workers=1, no_report=True)",
        "assert round(data.expected_value_exact.item(), 9) == 5.5",
    ]
    with run_kernel(kernel_name="python3") as kernel:
        for code in cells:
            reply = kernel.execute_interactive(code, timeout=240, output_hook=lambda _: None)["content"]
            assert reply["status"] == "ok", reply


def test_a_game_may_count_a_set_and_sweep_all_of_an_enum(run):
    source = GAME.replace("cursed: bool = False", "die: Die = Die.SMALL, cursed: bool = False")
    source = source.replace("dice.d(sides)", "len(set(dice.roll(2, die.value)))")
    source = "import enum\nDie = enum.Enum('Die', {'SMALL': 2, 'LARGE': 4})\n" + source
    assert run(sweep(source, die="all")).expected_value_exact.values.tolist() == [1.5, 1.75]


@pytest.mark.thorough
def test_a_game_that_never_ends_is_shown_at_its_line():
    driver = start("run", sweep_file(sweep(GAME.replace("if cursed:", "while roll: pass\n    if cursed:"))))
    try:
        assert any("game.py, line 6" in line for line in driver.stderr)
    finally:
        driver.terminate()
    assert finish(driver).status == 130


def test_what_a_game_prints_stays_out_of_replayed_data(run, cli):
    run(sweep(GAME.replace("return roll", "print('rolled'); return roll") + "print('loaded')"), trials=3)
    assert len(cli("replay", "out", "--range", "0..2", "--trust", "--format", "json").json()) == 3
