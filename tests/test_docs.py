"""Runs the examples in the README and the docs, a page at a time and in order.

A block that starts with a comment naming a file is saved as that file, and other `python` blocks are run.
In a `console` block each `$` line is run. Any lines under it must be all that it prints, line for line,
apart from its progress and timing. A line that is only `…` stands for lines left out.

Millrace's pages take minutes, so by default they run at a tiny size, and their figures are not compared.
"""

import io
import re
import runpy
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

import dicesim
from dicesim.analysis.results import Results
from dicesim.cli.main import invoke
from dicesim.own_game.determinism import check as determinism
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MILLRACE_PAGES = [ROOT / "docs/millrace.md", ROOT / "docs/balancing.md"]
TINY = {"learn": "{games: 2, learners: 2}", "trials": "20", "sample": "3"}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w.-]+\.\w+)\n")
PROGRESS = re.compile(
    r"^( *\d+% .*|Finding the exact answer.*|Practising: .*|The trials are done, .*(\n  .*)*)\n", re.MULTILINE
)
DURATION = re.compile(r"^(Simulated [\d,]+ trials in) .*", re.MULTILINE)


def repeatable(output):
    """The output without what differs from run to run."""
    lines = DURATION.sub(r"\1", PROGRESS.sub("", output)).strip("\n").splitlines()
    return "".join(line.rstrip() + "\n" for line in lines)


def is_shown_as(output, shown):
    parts = re.split(r"^…\n", repeatable(shown), flags=re.MULTILINE)
    return bool(parts[0] and re.fullmatch(r"(?:.*\n)+".join(map(re.escape, parts)), repeatable(output)))


def run_command(line, client, *, with_report):
    """The exit status, and what a terminal would show."""
    command, _, target = line.partition(" > ")
    program, *arguments = shlex.split(command)
    assert program == "dicesim"
    if arguments[0] in ("run", "resume"):
        arguments += ["--scheduler", client.scheduler.address, "--no-prefect"]
        arguments += [] if with_report else ["--no-report"]
    terminal, redirected = io.StringIO(), io.StringIO()
    with redirect_stdout(redirected if target else terminal), redirect_stderr(terminal):
        status = invoke(arguments)
    if target:
        Path(target).write_text(redirected.getvalue(), encoding="utf-8")
    return status, terminal.getvalue()


def words_in(text):
    return re.findall(r"[^\W\d]+", text)


def run_console(block, client, *, tiny):
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        status, output = run_command(command, client, with_report="Report: " in shown)
        assert (status != 0) == bool(re.search("^Error", shown, re.MULTILINE)), output
        if not tiny:
            assert not shown.strip() or is_shown_as(output, shown), f"$ {command}\n{output}"
        elif heading := re.search(r"^\w+  .*", shown, re.MULTILINE):
            assert words_in(heading[0]) in map(words_in, output.splitlines()), f"$ {command}\n{output}"


def shrink(sweep):
    text = sweep.read_text(encoding="utf-8")
    for key, value in TINY.items():
        text = re.sub(rf"^{key}: .*", f"{key}: {value}", text, flags=re.MULTILINE)
    sweep.write_text(text, encoding="utf-8")


def examples():
    for page in PAGES:
        if page not in MILLRACE_PAGES and BLOCK.search(page.read_text(encoding="utf-8")):
            yield pytest.param([page], False, id=page.name)
    # These pages share their runs.
    yield pytest.param(MILLRACE_PAGES, True, id="millrace-tiny")
    yield pytest.param(MILLRACE_PAGES, False, id="millrace-full", marks=pytest.mark.thorough)


@pytest.mark.parametrize(("pages", "tiny"), list(examples()))
def test_the_examples_work_as_printed(pages, tiny, client, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")  # Bar charts fill the terminal.
    shutil.copytree(ROOT / "configs", "configs")
    if tiny:
        shrink(Path("configs/millrace.yaml"))
        # These cost as much at any size, and the pages show neither: four more processes for a game with
        # sets, and a Zarr dataset for each of nine measures.
        monkeypatch.setattr(determinism, "_HASH_SEEDS", ())
        monkeypatch.setattr(Results, "publish", lambda _: None)
    real_run, quickly = dicesim.run, {"client": client, "no_prefect": True, "no_report": True}
    monkeypatch.setitem(vars(dicesim), "run", lambda *given, **options: real_run(*given, **options | quickly))
    names = {}
    for language, block in BLOCK.findall("".join(page.read_text(encoding="utf-8") for page in pages)):
        if named := FILE_NAME.match(block):
            Path(named[1]).write_text(block if language != "csv" else block[named.end() :], encoding="utf-8")
            if tiny:
                shrink(Path(named[1]))
        elif language == "console":
            run_console(block, client, tiny=tiny)
        elif language == "python":
            Path("example.py").write_text(block, encoding="utf-8")
            names = runpy.run_path("example.py", names, "__main__")


@pytest.mark.parametrize(
    ("shown", "accepted"),
    [
        ("weapon  mean\nsword   7.0\naxe     6.5\n", True),
        ("weapon  mean\n…\naxe     6.5\n", True),
        ("weapon  mean\n…\n", True),
        ("weapon  mean\nsword   7.1\naxe     6.5\n", False),
        ("weapon  mean\naxe     6.5\nsword   7.0\n", False),
        ("weapon  mean\nsword   7.0\n", False),
        ("weapon  mean\nsword … 7.0\naxe     6.5\n", False),
        ("weapon  mean\nsword   7.0\naxe     6.5\n…\n", False),
        ("sword   7.0\naxe     6.5\n", False),
        ("…\naxe     6.5\n", False),
    ],
)
def test_shown_output_must_be_whole_lines_in_order_from_the_header(shown, accepted):
    assert is_shown_as("weapon  mean\nsword   7.0\naxe     6.5\n", shown) == accepted


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
