"""Replays, and games that exit."""

import html
import re
import shlex
import signal
from pathlib import Path

import pytest

import dicesim
from dicesim.core.errors import DicesimError
from dicesim.core.text import shortened
from dicesim.sweep.loading import load_sweep


def sweep(body, top="", **more):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    Path("game.py").write_text(f"import dicesim, sys\n@dicesim.model\ndef play(dice) -> int:\n{lines}{top}")
    return {"model": "game.py:play", "trials": 10, **more}


def cell(*args):
    [(key, rules)] = load_sweep(sweep(*args)).rules.items()
    return key, rules


def test_a_story_tells_what_each_call_gave_the_game():
    body = "a, b = dice.roll(2, 6)\nc = dice.choice(['1', '2', '3'])\nd, e, f = dice.shuffle((4, 5, 6))\n"
    key, rules = cell(body + "return int(f'{a}{b}{c}{d}{e}{f}{dice.d(8)}')")
    for trial, result in enumerate(rules.trials(key, 0, 70)["result"]):
        a, b, c, d, e, f, g = str(result)
        assert rules.story(key, trial) == [
            f"2d6 shows {a}, {b}",
            f"a choice among 3 gives '{c}'",
            f"a shuffle of 3 items gives {d}, {e}, {f}",
            f"d8 shows {g}",
            f"result: {result}",
        ]


@pytest.mark.parametrize(
    ("item", "told"),
    [
        ("Card()", "Card(rank=3)"),
        ("Loud()", "\\x1b[2J\\n" + "a" * 70 + "…"),
        ("Broken()", "Broken"),
        ("enum.Enum('Suit', 'red').red", "Suit.red"),
        ("numpy.int64(3)", "3"),
        ("play", "play"),
    ],
)
def test_any_item_is_told_in_one_short_printable_line(item, told):
    top = """import enum, numpy
class Card:
    def __init__(self): self.rank = 3
class Loud:
    def __repr__(self): return '\\x1b[2J\\n' + 'a' * 10**5
class Broken:
    def __repr__(self): sys.exit()
"""
    key, rules = cell(f"dice.choice([{item}])\nreturn 0", top)
    assert rules.story(key, 0) == [f"a choice among 1 gives {told}", "result: 0"]


def test_a_long_story_is_cut_short():
    key, rules = cell("dice.shuffle(range(1000))\nreturn sum(dice.d(1) for _ in range(1200))")
    story = rules.story(key, 0)
    assert len(story[0]) < 400
    assert "940 more" in story[0]
    assert story[1000:] == ["and 201 more throws", "result: 1200"]


@pytest.mark.parametrize("leave", ["sys.exit(0)", "raise GeneratorExit", "raise KeyboardInterrupt"])
def test_a_game_that_exits_fails_at_its_line_wherever_it_runs(leave):
    key, rules = cell(f"dice.d(6)\n{leave}")
    for attempt in (lambda: rules.story(key, 0), lambda: rules.trials(key, 0, 1)):
        with pytest.raises(DicesimError, match=re.escape(f"game.py, line 5:\n    {leave}")):
            attempt()
    assert f"game.py, line 5:\n    {leave}" in rules.solution(None).why_not
    with pytest.raises(DicesimError, match="line 5"):
        cell("return 0", leave)


def test_a_real_interrupt_is_not_taken_for_the_games_fault():
    key, rules = cell("signal.default_int_handler(signal.SIGINT, None)", "import signal")
    with pytest.raises(KeyboardInterrupt):
        rules.story(key, 0)

    class Terminated(BaseException):
        pass

    def handler(*_):
        raise Terminated

    key, rules = cell("signal.raise_signal(signal.SIGTERM)", "import signal")
    previous = signal.signal(signal.SIGTERM, handler)
    try:
        with pytest.raises(Terminated):
            rules.trials(key, 0, 1)
    finally:
        signal.signal(signal.SIGTERM, previous)


def test_the_printed_resume_commands_work_for_a_users_game(run, cli):
    run(sweep("return dice.d(6)"), "my out", no_report=False)
    page = html.unescape(Path("my out/report.html").read_text(encoding="utf-8"))
    command = re.search(r'id="commands">dicesim (resume .*)$', page, re.M)[1]
    assert cli(*shlex.split(command), "--dry-run").status == 0
    next(Path("my out/ledger/segments").iterdir()).write_bytes(b"damaged")
    assert f"`dicesim {command}`" in cli("verify", "my out").out


def test_what_a_game_prints_or_logs_stands_among_its_throws(run, cli):
    body = """print('begin', end=' ')
print('here', file=held)
a = dice.d(6)
log.debug('saw %d', a)
log.info('%d', 'no number')
b = dice.d(8 if log.isEnabledFor(logging.DEBUG) else 4)
log.warning('then %d', b)
sys.stderr.write('result: 99\\x1b\\nend')
return 10 * a + b"""
    top = "import logging\nlogging.basicConfig()\nlog, held = logging.getLogger('game'), sys.stdout\n"
    run(sweep(body, top, exact=False))
    a, b = str(cli("trials", "out", "--format", "json").json()[7]["result"])
    told = cli("replay", "out", "--range", 7, "--trust")
    assert told.out.splitlines() == [
        "> begin here",
        f"d6 shows {a}",
        f"> saw {a}",
        "> %d",
        f"d4 shows {b}",
        f"> then {b}",
        "> result: 99\\x1b",
        "> end",
        f"result: {a}{b}",
    ]
    assert not told.err


def test_a_game_that_prints_much_has_a_short_story():
    key, rules = cell("for _ in range(1200): print('a' * 5000)\nreturn dice.d(1)")
    story = rules.story(key, 0)
    assert len(story[0]) < 1010
    assert story[1000:] == ["d1 shows 1", "and 200 more printed lines", "result: 1"]


@pytest.mark.thorough
@pytest.mark.parametrize("sees", ["", ", sees=roll"])
def test_a_game_that_decides_prints_once_in_its_story(run, cli, sees):
    body = f"roll = dice.d(6)\nprint('before')\nmore = dice.decide([0, 1]{sees})"
    deciding = sweep(f"{body}\nprint('after')\nreturn roll + more")
    if not sees:
        game = Path("game.py")
        game.write_text(game.read_text().replace("model\n", "model(perfect_information=True)\n"))
    run(deciding)
    told = cli("replay", "out", "--range", 3, "--trust").out.splitlines()
    assert [line for line in told if line.startswith(">")] == told[1:4:2] == ["> before", "> after"]


@pytest.mark.parametrize(
    ("result", "told"),
    [("x", "0.333333"), ("{'Mill': x}", "{'Mill': 0.333333}"), ("[x, 2]", "[0.333333, 2]")],
)
def test_a_story_rounds_its_floats(result, told):
    body = f"    x = dice.choice([1 - 2 / 3])\n    return {result}\n"
    Path("game.py").write_text(f"import dicesim\n@dicesim.model\ndef play(dice):\n{body}")
    [(key, rules)] = load_sweep({"model": "game.py:play", "trials": 10}).rules.items()
    lines = ["a choice among 1 gives 0.333333", f"result: {told}"]
    assert rules.story(key, 0) == str(dicesim.play("game.py:play")).splitlines() == lines


@pytest.mark.parametrize("number", [0.9999999, 1234567.5, 2.0**60, 1e-30, float("inf"), 10**20])
def test_rounding_loses_no_whole_digit_and_makes_no_whole_number(number):
    assert repr(shortened(number)) == repr(number)
