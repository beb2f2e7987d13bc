"""A reader who has only report.html follows its instructions in an empty folder, and gets the same counts."""

import base64
import html
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from dicesim.analysis.results import Results
from dicesim.core import limits
from dicesim.own_game.loading.loaded import forget_loaded_games
from dicesim.report.page import render_page
from dicesim.store.folder import Folder
from dicesim.store.revisions import required_sweep
from tests.own_game.test_private_files import FILES, as_an_earlier_release_stored_it
from tests.support import ROOT, sweep_file

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="It reads a POSIX shell's words."),
]

HEAD = "import os\nfrom pathlib import Path\nimport dicesim\nHERE = Path(__file__).parent\n"
PLAY = "@dicesim.model\ndef play(dice) -> int:\n    return dice.d(20) + BONUS\n"
SWEEP = {"trials": 200, "exact": False}


def write(files):
    for path, content in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def block(page, name):
    return html.unescape(re.search(rf'<pre id="{name}"[^>]*>(.*?)</pre>', page, re.DOTALL)[1])


def archive_of(page):
    found = re.search(r'href="data:application/zip;base64,([^"]*)"', page)
    return found and ZipFile(io.BytesIO(base64.b64decode(found[1])))


def counts(folder):
    results = Results.read(folder)
    datasets = (results.dataset(name) for name in results.sweep.measure_names)
    return results.sweep.keys, [data.drop_attrs() for data in datasets]


@pytest.fixture
def author(tmp_path, monkeypatch):
    """The folder in which a sweep is first run. Its results go beside it."""
    (folder := tmp_path / "author").mkdir()
    monkeypatch.chdir(folder)
    return tmp_path / "results"


@pytest.fixture
def follow(run, author, tmp_path, monkeypatch):
    def follow(archive=None, own_copies=None):
        page, (keys, expected) = render_page(Results.read(author), []), counts(author)
        (empty := tmp_path / "some" / "reader").mkdir(parents=True)
        os.chdir(empty)
        shutil.rmtree(tmp_path / "author")
        shutil.rmtree(author)
        forget_loaded_games()
        if archive := archive or archive_of(page):
            archive.extractall()
        else:
            Path(re.search("Save this as <code>(.*?)</code>", page)[1]).write_text(block(page, "sweep"))
        write(own_copies or {})
        *moves, words = map(shlex.split, block(page, "afresh").splitlines())
        for _, folder in moves:
            os.chdir(folder)
        if words[0].startswith("PYTHONPATH="):
            command = ["env", words[0], sys.executable, "-m", *words[1:], "--no-prefect", "--no-report"]
            subprocess.run(command, check=True, timeout=200)
        else:
            assert words[:2] == ["dicesim", "run"] and words[3] == "--out"
            run(words[2], words[4])
        found_keys, found = counts(words[-1])
        assert found_keys == keys
        assert all(mine.equals(theirs) for mine, theirs in zip(found, expected, strict=True))
        return page

    return follow


@pytest.mark.thorough
def test_a_package_with_helpers_and_data_is_downloaded_and_read_in_a_browser(run, author, follow, browser):
    files = {
        "town/__init__.py": "",
        "town/game.py": f"{HEAD}from .parts.cards import BONUS\n{PLAY}",
        "town/parts/__init__.py": "",
        "town/parts/cards.py": f"{HEAD}import shared\n"
        'BONUS = shared.ONE + len((HERE / "cards.csv").read_bytes()) + Path("art/die.bin").read_bytes()[1]\n',
        "town/parts/cards.csv": b"\xef\xbb\xbfname\r\n</pre><b>mill",
        "shared.py": "ONE = 1\n",
        "art/die.bin": b"\0\3\xff",
    }
    write(files | {"unused.txt": "never opened"})
    run(sweep_file(SWEEP | {"model": "town.game:play"}, "town.yaml"), author)
    (report := author.parent / "report.html").write_text(render_page(Results.read(author), []))
    page = browser.new_page(offline=True)
    page.goto(report.as_uri())
    shown = page.locator("#rules .file").all_text_contents()
    assert len(shown) == len(files)
    for text in ("from .parts.cards", "ONE = 1", "name\n</pre><b>mill", "art/die.bin It is not text"):
        assert any(text in each for each in shown)
    with page.expect_download() as download:
        page.get_by_text("Download town.zip").click()
    archive = ZipFile(download.value.path())
    assert set(archive.namelist()) == {f"town/{path}" for path in [*files, "sweep.yaml"]}
    follow(archive)


@pytest.mark.thorough
def test_private_files_and_variables_are_named_and_never_copied(run, author, follow, monkeypatch):
    private = {".env": "1 made-up", "key.txt": "2 made-up"}
    bonus = (
        'BONUS = sum(int((HERE / n).read_text()[0]) for n in (".env", "key.txt")) + len(os.environ["WORD"])\n'
    )
    write(private | {"game.py": HEAD + bonus + PLAY})
    Path("key.txt").chmod(0o600)
    monkeypatch.setenv("WORD", "made-up")
    run(SWEEP | {"model": "game.py:play"}, author)
    page = follow(own_copies={f"sweep/{path}": text for path, text in private.items()})
    assert archive_of(page).namelist() == ["sweep/sweep.yaml", "sweep/game.py"]
    assert "made-up" not in page and "are not stored: WORD." in page
    assert re.findall("<li><code>(.*?)</code>. It is private", page) == list(private)


LAYOUTS = {
    "a game that lists its own folder and another": (
        "own.yaml",
        "game.py:play",
        {
            "game.py": HEAD + 'BONUS = len(os.listdir(HERE)) + len(list(HERE.glob("cards/*.txt")))\n' + PLAY,
            "cards/a.txt": "only its name is seen",
            "notes/b.txt": "",
        },
    ),
    "a game above its sweep that reads from the working folder": (
        "sweeps/own.yaml",
        "../games/game.py:play",
        {"games/game.py": HEAD + 'BONUS = int(Path("data/n").read_text())\n' + PLAY, "data/n": "3"},
    ),
    "a game that adds a folder of modules": (
        "own.yaml",
        "games/game.py:play",
        {
            "games/game.py": HEAD
            + 'import sys\nsys.path.append(str(HERE.parent / "lib"))\nfrom extra import BONUS\n'
            + PLAY,
            "lib/extra.py": "BONUS = 2\n",
        },
    ),
    "a data file that has the sweep's usual name": (
        "own.yaml",
        "game.py:play",
        {"game.py": HEAD + 'BONUS = len(Path("sweep.yaml").read_text())\n' + PLAY, "sweep.yaml": "a: 1"},
    ),
}


@pytest.mark.thorough
@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_keep_their_places(run, author, follow, layout):
    sweep, model, files = LAYOUTS[layout]
    write(files | {sweep: ""})
    run(sweep_file(SWEEP | {"model": model}, sweep), author)
    follow()


@pytest.mark.thorough
def test_a_built_in_model_gets_its_data_file_from_wherever_it_was(run, author, follow):
    write({"data/dice.csv": "name,faces\nOdd,1 1 3 3 5 9\n", "sweeps/own.yaml": ""})
    params = {"dice": "../data/dice.csv", "character": "Odd"}
    run(sweep_file({"model": "mario-party", "params": params, **SWEEP}, "sweeps/own.yaml"), author)
    assert "Odd,1 1 3 3 5 9" in follow()


@pytest.mark.thorough
def test_a_game_from_a_notebook_comes_with_its_helper(author, follow):
    cell = f"import dicesim\nimport helper\nEXTRA = 2\n{PLAY.replace('BONUS', 'helper.bonus() + EXTRA')}"
    cell += f"dicesim.run({SWEEP} | {{'model': play}}, {str(author)!r}, no_prefect=True, no_report=True)"
    script = "import sys, IPython\nIPython.InteractiveShell.instance().run_cell(sys.argv[1]).raise_error()"
    write(
        {
            "helper.py": "def bonus():\n    with open('n.txt') as file:\n        return int(file.read())\n",
            "n.txt": "4",
        }
    )
    subprocess.run([sys.executable, "-c", script, cell], check=True, timeout=200)
    names = {Path(name).name for name in archive_of(follow()).namelist()}
    assert names == {"sweep.yaml", "notebook.py", "helper.py", "n.txt"}


@pytest.mark.thorough
@pytest.mark.parametrize("is_copied", [False, True])
def test_millrace_shows_all_its_files_and_runs_again(run, author, follow, is_copied):
    text = (ROOT / "configs/millrace.yaml").read_text().replace("8e3, learners: 6", "100, learners: 1")
    if is_copied:
        shutil.copytree(ROOT / "configs/games/millrace", "millrace")
        text = text.replace("model: dicesim.configs.games.", "model: ")
    run(sweep_file(text.replace("    later seats richer: {seat_bonus: 3}\n", "")), author, trials=20)
    page = html.unescape(follow())
    for name in ("game.py", "cards.py", "pieces.py", "cards.csv"):
        assert (ROOT / "configs/games/millrace" / name).read_text() in page


@pytest.mark.thorough
def test_a_file_from_elsewhere_in_the_home_folder_is_named_and_not_copied(run, author, monkeypatch):
    monkeypatch.setenv("HOME", str(author.parent))
    write(
        {"game.py": f'{HEAD}BONUS = len(Path("../papers/n").read_text())\n{PLAY}', "../papers/n": "made-up"}
    )
    run(SWEEP | {"model": "game.py:play"}, author)
    page = render_page(Results.read(author), [])
    assert "<code>../papers/n</code>. It was outside" in page and "made-up" not in page
    assert archive_of(page).namelist() == ["sweep/sweep.yaml", "sweep/game.py"]


def test_what_does_not_fit_or_may_be_private_stays_out(run, monkeypatch):
    reads = f"BONUS = sum(len((HERE / name).read_text()) for name in {[*FILES]})\n"
    write(
        {f"project/{name}": text for name, text in FILES.items()} | {"project/game.py": HEAD + reads + PLAY}
    )
    run(SWEEP | {"model": "project/game.py:play"})
    monkeypatch.setattr(limits, "FILE_BYTES_IN_THE_REPORT", 0)
    page = render_page(Results.read("out"), [])
    [copy] = set(re.findall(r"table\.txt</code>\. This page has no room .*? as (\S*)\.<", page))
    assert Path("out", copy).read_text() == FILES["table.txt"]
    monkeypatch.setattr(limits, "FILE_BYTES_IN_THE_REPORT", 1000)
    as_an_earlier_release_stored_it()
    assert len(required_sweep(Folder("out")).dependencies.stored) == len(FILES)
    page = render_page(Results.read("out"), [])
    assert "made-up" not in page and len(archive_of(page).namelist()) == 2


@pytest.mark.thorough
def test_pruning_a_file_that_was_made_private_takes_it_out_of_the_pages(run, cli):
    write({"game.py": f'{HEAD}BONUS = len(Path("key.txt").read_text())\n{PLAY}', "key.txt": "made-up"})
    run(SWEEP | {"model": "game.py:play"}, no_report=False)
    pages = [Path("out/report.html"), Path("out/explore.html")]
    assert all("made-up" in page.read_text() for page in pages)
    Path("key.txt").chmod(0o600)
    assert cli("prune", "out", "--yes").status == 0
    assert not any("made-up" in page.read_text() for page in pages)
    assert "sweep/key.txt" not in archive_of(pages[0].read_text()).namelist()
