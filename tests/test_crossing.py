"""Every kind of result, with every command and every way to run a sweep. Each pair works or is refused.

A pair must work unless `REFUSALS` or `REFUSED_TOGETHER` lists it, and a refusal must name its cause.
"""

import shlex
import shutil
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import pytest

import dicesim
from dicesim.cli.main import app
from tests.support import sweep_file

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


class Kind(NamedTuple):
    annotation: str
    value: str
    """The game returns this, given the throws `a` and `b`."""
    condition: str
    subject: str
    """What `--by` takes."""
    mean: float
    """It is worked out by hand for the entry, with a d4 as `a` and a d3 as `b`."""
    entry: tuple[str, ...] = ()
    """These conditions leave one number in a cell."""


KINDS = {
    "total": Kind("int", "a + b", "total=5..", "total", 4.5),
    "won": Kind("bool", "a > b", "won=1", "won", 1 / 2),
    "share": Kind("float", "a / b", "share=..0.7", "share", 55 / 36),
    "grade": Kind("str", "'high' if a > 2 else 'low'", "grade=high", "grade", 1 / 2, ("outcome=high",)),
    "bonus": Kind("int | None", "a * b if b > 1 else None", "bonus=none", "bonus", 6.25),
    "loot": Kind(
        "dict[str, int]", "{'gem': a} if b > 2 else {'gold': a}", "loot=gem", "loot", 5 / 3, ("key=gold",)
    ),
    "tips": Kind(
        "dict[int, int | None]", "{1: a if b > 1 else None, 2: b}", "tips[1]=2..", "tips[1]", 2.5, ("key=1",)
    ),
    "steps": Kind(
        "list[int | None]", "[a if b > 1 else None, *[a + b] * a]", "steps[3]=4..", "steps[1]", 5, ("step=3",)
    ),
    "seats": Kind(
        "dict[str, list[int]] | None",
        "{'one': [a] * b, 'two': [b]} if a + b > 2 else None",
        "seats[one][2]>1",
        "seats[two][1]",
        2.5,
        ("key=one", "step=2"),
    ),
    "cards": Kind(
        "set[str]",
        "{'Mine', 'Farm'} if a > 2 else {'Farm'} if b > 1 else set()",
        "cards=Mine",
        "cards",
        5 / 6,
        ("key=Farm",),
    ),
}
CHANCES = {"won", "grade", "cards"}
COLLECTIONS = {"loot", "tips", "steps", "seats", "cards"}

KEYS = {
    "exact": {"exact": True},
    "paired": {"paired": True},
    "find": {"trials": 3000},
    "precision": {"precision": 0.3, "trials": 3000},
    "sample": {"sample": 5},
    "learn": {"learn": {"games": 30, "learners": 3}},
    "keep": {"keep": 150},
    "keep-none": {"keep": 0},
}
WAYS = [
    "exact paired precision sample keep",
    "paired sample learn keep",
    "exact find keep-none",
    "paired find sample keep",
    "learn exact keep-none",
    "paired precision sample keep-none",
    "plain",
]
"""Every two keys that can go together do so in one of these."""
REFUSED_TOGETHER = {
    "find precision": "find and precision each decide when a cell stops",
    "find learn": "find cannot go with learn",
    "precision learn": "precision cannot go with learn",
}

QUESTIONS = {
    "query": "query --measure {kind}",
    "spread": "query --measure {kind} --show std_dev --format json",
    "quantile": "query --measure {kind} --show q90 --format csv",
    "at least": "query --measure {kind} --show at_least",
    "versus": "query --measure {kind} --versus {base}",
    "versus a quantile": "query --measure {kind} --show median --versus {base}",
    "average": "query --measure {kind} --average-over {axis}",
    "wide": "query --measure {kind} --wide {axis}",
    "given another": "query --measure {kind} --given {flag}",
    "given ranges": "query --measure {kind} --given share=0.5.. --given total=..7 --versus {base}",
    "by another": "query --measure {kind} --by {by} --versus {flag}",
    "by a set": "query --measure {kind} --by cards --average-over {axis}",
    "as given": "query --measure {other} --given {condition}",
    "as by": "query --measure {other} --by {subject}",
    "best": "best --measure {kind} --among {axis}",
    "best quantile": "best --measure {kind} --among {axis} --show q90 --format json",
    "best nearest": "best --measure {kind} --among {axis} --closest-to 0.5 --within 0.1 {entry}",
    "best as by": "best --measure {other} --by {subject} --among {subject}",
    "best given": "best --measure {kind} --among {axis} --given share=0.5..",
    "diff": "diff {first} --measure {kind}",
    "diff quantile": "diff {first} --measure {kind} --show q90",
    "diff given": "diff {first} --measure {other} --given {condition}",
    "effects": "effects --measure {kind} {entry}",
    "effects quantile": "effects --measure {kind} --show median {entry} --format json",
    "trials": "trials --measure {kind} --given {condition} --format csv",
    "replay": "replay --trust {cell} --measure {kind} --range 0..3",
    "replay find": "replay --trust {cell} --find {condition}",
    "export": "export book.xlsx --measure {kind}",
}
WHOLE_FOLDER = [
    "status",
    "check",
    "history",
    "policy",
    "verify",
    "merge {folder}",
    "prune --yes",
    "resume --trust --no-prefect --no-report",
    "export book.xlsx",
    "report",
]
"""Each of these covers all the kinds at once."""

QUANTILES = {name for name in QUESTIONS if "quantile" in name}
AS_CONDITION = {"as given", "as by", "best as by", "diff given"}


class Refusal(NamedTuple):
    commands: set[str]
    kinds: set[str]
    words: str
    key: str = ""
    """It applies only to the sweeps with this key."""


REFUSALS = [
    Refusal({"spread"}, {"grade"}, "holds labels, which have no std_dev"),
    Refusal({*QUANTILES, "at least"}, {"grade"}, "grade has no"),
    Refusal({"at least"}, COLLECTIONS, "has no variable 'at_least'"),
    Refusal({"as by", "best as by"}, {"share"}, "share is a float. Ask about a range"),
    Refusal({"trials", "given ranges", "by a set", "best given"}, set(KINDS), "`keep", "keep-none"),
    Refusal(QUANTILES, COLLECTIONS, "`keep", "keep-none"),
    Refusal(AS_CONDITION, set(KINDS) - {"won", "grade"}, "`keep", "keep-none"),
]

GAME = """from typing import NamedTuple
import dicesim


class Result(NamedTuple):
{fields}


@dicesim.model
def play(dice, sides: int = 4, rival: int = 3) -> Result:
    b = dice.d(rival)
    a = dice.d({die})
    return Result({values})
"""


def sweep_of(way, home, names=tuple(KINDS)):
    """Write the game. Its first measure is the one that `precision` and `find` go by."""
    keys = way.split()
    Path(home, "game.py").write_text(
        GAME.format(
            fields="\n".join(f"    {name}: {KINDS[name].annotation}" for name in names),
            die="dice.decide([3, sides], sees=b)" if "learn" in keys else "sides",
            values=", ".join(KINDS[name].value for name in names),
        )
    )
    sweep = {"model": f"{Path(home, 'game.py')}:play", "trials": 300, "exact": False}
    sweep["sweep"] = {"sides": [4, 6, 8], "rival": [3, 4]}
    sweep["expect"] = [
        {"measure": name, "between": "0..1" if name in CHANCES else "-99..99", "where": KINDS[name].entry}
        for name in names
    ]
    if "find" in keys:
        sweep["find"] = {"among": "sample" if "sample" in keys else "sides", "where": KINDS[names[0]].entry}
    for key in keys:
        sweep |= KEYS.get(key, {})
    return sweep


@pytest.fixture(scope="module")
def played(tmp_path_factory, client):
    folders = {}

    def played(way):
        if way not in folders:
            home = tmp_path_factory.mktemp("crossing")
            dicesim.run(sweep_of(way, home), home / "out", client=client, no_prefect=True, no_report=True)
            folders[way] = home / "out"
        return folders[way]

    return played


def where(conditions):
    return [part for condition in conditions for part in ("--where", condition)]


def assert_has_its_mean(cli, folder, way, name):
    kind, cell = KINDS[name], where(["sides=4", "rival=3"])
    [row] = cli("query", folder, "--measure", name, *cell, *where(kind.entry), "--format", "json").json()
    shown = "probability" if name == "grade" else "expected_value"
    assert row[shown] is not None
    if "learn" not in way:
        assert abs(row[shown] - kind.mean) < row[f"{shown}_high"] - row[f"{shown}_low"]
        assert row[f"{shown}_exact"] == (pytest.approx(kind.mean) if "exact" in way else None)


def case(*values, is_usual):
    return pytest.param(*values, id="-".join(values), marks=[] if is_usual else [pytest.mark.thorough])


def crossed():
    """The first way has every question of every kind. The others take the kinds in turn."""
    for (at, way), (row, question), (column, name) in product(*map(enumerate, (WAYS, QUESTIONS, KINDS))):
        turn = (at + 3 * row + column) % len(KINDS)
        if at == 0 or turn < 2:
            yield case(way, question, name, is_usual=at == 0 and turn < 2)


@pytest.mark.parametrize(("way", "question", "name"), list(crossed()))
def test_a_question_is_answered_or_refused(played, cli, way, question, name):
    kind, is_sample = KINDS[name], "sample" in way
    verb, *options = shlex.split(
        QUESTIONS[question].format(
            kind=name,
            other="total" if name == "won" else "won",
            by="grade" if name == "won" else "won",
            flag="grade=high" if name == "won" else "won=1",
            condition=shlex.quote(kind.condition),
            subject=kind.subject,
            entry=shlex.join(where(kind.entry)),
            axis="sample" if is_sample else "sides",
            base="sample=0" if is_sample else "sides=4",
            cell="--where sides=4 --where rival=3",
            first=shlex.quote(str(played(WAYS[0]))),
        )
    )
    done = cli(verb, played(way), *options)
    for refusal in REFUSALS:
        if question in refusal.commands and name in refusal.kinds and refusal.key in ["", *way.split()]:
            assert (done.status, done.out) == (2, "")
            assert refusal.words in done.err
            return
    assert done.status == 0, done.err
    assert done.out.strip() or Path("book.xlsx").stat().st_size


@pytest.mark.parametrize("way", [case(way, is_usual=way == WAYS[0]) for way in WAYS])
def test_every_kind_has_the_mean_that_was_worked_out_by_hand(played, cli, way):
    for name in KINDS:
        assert_has_its_mean(cli, played(way), way, name)


@pytest.mark.parametrize(
    ("way", "command"),
    [
        case(way, command, is_usual=way == WAYS[0] and command in WHOLE_FOLDER[:5])
        for way, command in product(WAYS, WHOLE_FOLDER)
    ],
)
def test_a_command_on_the_whole_folder_works_and_changes_no_answer(played, cli, way, command):
    shutil.copytree(played(way), "out")
    verb, *options = shlex.split(command.format(folder=shlex.quote(str(played(way)))))
    done = cli(verb, "out", *options)
    if verb == "policy" and "learn" not in way:
        assert done.status == 2
        assert "decide" in done.err
    else:
        assert done.status == 0, done.err
    for reading in (["query", "--measure", "seats"], ["trials"]):
        assert cli(reading[0], "out", *reading[1:])[:2] == cli(reading[0], played(way), *reading[1:])[:2]


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "way"), list(product(KINDS, ["find paired", "precision sample"])))
def test_a_run_can_stop_early_by_any_kind(run, cli, name, way):
    run(sweep_of(way, Path.cwd(), [name]) | {"trials": 100_000})
    assert dicesim.open("out").trials.min() < 100_000
    assert_has_its_mean(cli, "out", way, name)


@pytest.mark.parametrize("way", [case(way, is_usual=way == "find learn") for way in REFUSED_TOGETHER])
def test_keys_that_cannot_go_together_are_refused_before_any_trial(cli, way):
    done = cli("run", sweep_file(sweep_of(way, Path.cwd())), "--out", "out", "--no-prefect")
    assert done.status == 2
    assert REFUSED_TOGETHER[way] in done.err
    assert not Path("out").exists()


def test_the_table_leaves_out_no_command_and_no_two_keys():
    tried = {command.split()[0] for command in [*QUESTIONS.values(), *WHOLE_FOLDER]}
    need_no_results = {"run", "schedule", "schedules", "odds", "examples"}
    assert tried | need_no_results == {name for name in app if not name.startswith("-")}
    for pair in combinations(KEYS, 2):
        is_met = any(set(pair) <= set(way.split()) for way in [*WAYS, *REFUSED_TOGETHER])
        assert is_met or pair == ("keep", "keep-none"), pair
