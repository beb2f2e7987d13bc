"""No label, from any model, can steer the terminal through any command."""

import csv
import io
import json
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

import dicesim
from dicesim.cli.main import invoke
from tests.support import ROOT, sweep_file

LABEL = "a\x1b[31m\x07\x9b2J\u202e\u2066\r\nFORGED"
SHOWN = r"a\x1b[31m\x07\x9b2J\u202e\u2066\r\nFORGED"
STEERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|^FORGED", re.MULTILINE)
GAME = """
import dicesim

@dicesim.model
def game(dice, word: str, fails: bool = False) -> int:
    if dice.choice([word, word + "!"]) and dice.d(200) == 1 and fails:
        raise ValueError(word.split()[0])
    return dice.d(6)
"""


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(*arguments, status=0):
    """What a terminal gets from a command, checked for characters that would steer it."""
    terminal = Terminal()
    with redirect_stdout(terminal), redirect_stderr(terminal):
        assert invoke(list(map(str, arguments))) == status, terminal.getvalue()
    assert not STEERS.search(terminal.getvalue()), terminal.getvalue()
    return terminal.getvalue()


@pytest.fixture
def quickly(client, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "0")  # The progress bar holds no labels, and has codes of its own.
    return ["--scheduler", client.scheduler.address, "--no-prefect", "--no-report"]


def of_dice():
    return "dice", {"roll": "d6"}, {"roll": "d8"}


def of_mario_party():
    Path("dice.csv").write_text(f'name,faces,"{LABEL}"\n"{LABEL}",1 9,77\n', encoding="utf-8")
    return "mario-party", {"dice": "dice.csv", "character": LABEL}, {"character": "Boo"}


def of_the_walk():
    board = (ROOT / "dicesim/games/monopoly_board/boards/us.yaml").read_text(encoding="utf-8")
    Path("board.yaml").write_text(board.replace("Illinois Avenue", json.dumps(LABEL)), encoding="utf-8")
    return "monopoly-walk", {"board": "board.yaml", "rolls": 20}, {"board": "board.yaml", "rolls": 30}


def of_a_whole_game():
    players = {"players": [{"name": LABEL}, {"name": "Bo"}]}
    return "monopoly-game", {**players, "max_rounds": 3}, {**players, "max_rounds": 4}


def of_a_function():
    Path("game.py").write_text(GAME)
    return "game.py:game", {"word": LABEL}, {"word": "plain"}


def sweep_of(model, first, second):
    return {"model": model, "name": LABEL, "trials": 2000, "sweep": {"case": {LABEL: first, "other": second}}}


@pytest.mark.thorough(keep_every=5)
@pytest.mark.parametrize("example", [of_dice, of_mario_party, of_the_walk, of_a_whole_game, of_a_function])
def test_no_command_passes_a_label_s_control_characters_on(example, quickly):
    from dicesim.analysis.results import Results
    from dicesim.report.findings import findings

    path, one = sweep_file(sweep_of(*example())), ["--where", f"case={SHOWN}"]
    assert SHOWN in shown("run", path, "--out", "out", *quickly)
    assert SHOWN in shown("resume", "out", "--trust", "--dry-run")
    assert SHOWN in shown("status", "out")
    shown("status", "out", "--format", "json")
    shown("verify", "out")
    for format in (["--format", name] for name in ("table", "csv", "json")):
        assert "FORGED" in shown("query", "out", *format)
        shown("query", "out", "--versus", f"case={LABEL}", *format)
        verdict = shown("best", "out", "--among", "case", "--places", 2, *format)
        assert "FORGED" in verdict or ("all t" in verdict and "table" in format)  # A tie names nobody.
        shown("replay", "out", *one, "--range", 0, "--trust", *format)
    assert SHOWN in shown("query", "out", "--where", "case=0", status=2)
    assert SHOWN in shown("replay", "out", "--trust", status=2)
    assert not STEERS.search("\n".join(findings(Results.read("out"))))


def test_a_failure_is_told_safely_and_its_replay_command_works(quickly):
    model, first, second = of_a_function()
    path = sweep_file(sweep_of(model, {**first, "fails": True}, second))
    told = shown("run", path, "--out", "out", *quickly, status=1)
    assert SHOWN in shown("status", "out")
    command = shlex.split(re.search("To see its throws: dicesim (.*)", told)[1])
    assert f"ValueError: {SHOWN[:10]}" in shown(*command, status=1)


@pytest.mark.parametrize(
    "arguments",
    [
        ["odds", f"d6 + {LABEL.split()[0]}"],
        ["odds", "d6", f"--{LABEL.split()[0]}"],
        ["examples", LABEL],
        ["status", LABEL.split()[0]],
        ["run", LABEL.split()[0]],
        [LABEL.split()[0]],
    ],
)
def test_an_error_quotes_an_argument_safely(arguments):
    assert "Error" in shown(*arguments, status=2)


def test_an_error_in_a_sweep_is_safe_in_a_script_s_traceback_too():
    sweep = sweep_of("dice", {"roll": "d0"}, {"roll": "d6"})
    assert SHOWN in shown("run", sweep_file(sweep), status=2)
    with pytest.raises(dicesim.DicesimError, match=re.escape(SHOWN)):
        dicesim.run(sweep)


def test_json_and_csv_files_keep_the_label(run, cli):
    run(sweep_of(*of_dice()))
    assert cli("query", "out", "--format", "json").json()[0]["case"] == LABEL
    as_csv = io.StringIO(cli("query", "out", "--format", "csv").out, newline="")
    assert [row["case"] for row in csv.DictReader(as_csv)] == [LABEL, "other"]


def test_python_s_own_warnings_and_tracebacks_are_escaped():
    code = f"""
import warnings
from dicesim.cli import main
def invoke(arguments):
    warnings.warn({LABEL.split()[0]!r})
    raise RuntimeError({LABEL.split()[0]!r})
main.invoke = invoke
main.main()
"""
    told = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8").stderr
    assert f"RuntimeError: {SHOWN[:10]}" in told
    assert f"UserWarning: {SHOWN[:10]}" in told
    assert not STEERS.search(told)
