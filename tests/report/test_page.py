import html
import re
import shlex
import warnings
from pathlib import Path

import pytest

import dicesim
from dicesim.analysis.results import Results
from dicesim.cli.answer import print_answer
from dicesim.core.presentation import Chart
from dicesim.report import build
from dicesim.report.page import render_page
from dicesim.report.tables import means_table, readings
from tests.support import sweep_file

LABELS = ["<script>alert(1)</script>", "=1+1", "$5 or $6", "../x", "_hidden", "骰子", "w" * 70]
AWKWARD = {
    "model": "dice",
    "trials": 200,
    "sweep": {"roll": {label: f"d{sides}" for sides, label in enumerate(LABELS, 2)}},
}


@pytest.fixture
def report(run):
    run(AWKWARD)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        build.write_report(Results.read("out"))
    return Path("out/report.html").absolute()


def test_the_page_opens_offline_wide_and_narrow_with_labels_as_text(report, browser):
    page = browser.new_page(offline=True)
    errors, requests = [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert page.locator("script").count() == 0
    assert page.locator("#tables td:first-child").all_inner_texts() == LABELS
    assert page.locator("#readings dt").all_text_contents() == [f"roll={label}" for label in LABELS]
    assert page.locator("#readings dd").last.text_content() == dicesim.odds("d8").reading
    drawn = page.evaluate("[...document.images].filter(image => image.naturalWidth && image.alt).length")
    assert drawn == len(list(Path("out/figures").iterdir())) > 0


def test_the_printed_sweep_and_commands_reproduce_the_run(run, cli):
    run(AWKWARD, "it's here", trials=300)
    results = Results.read("it's here")
    page = render_page(results, [])
    sweep, _, commands = map(html.unescape, re.findall(r"<pre[^>]*>(.*?)</pre>", page, re.DOTALL))
    assert run(sweep_file(sweep), "again").equals(results.dataset())
    for line in (means_table(results, "total").command, commands.splitlines()[-2]):
        assert cli(*shlex.split(line)[1:]).status == 0


def test_long_tables_show_the_highest_and_the_lowest_and_say_so_first(run, capsys):
    axes = {"a": [100, 200, 0], "b": "1..50"}
    run({"model": "dice", "trials": 2, "sweep": axes, "params": {"roll": "$a + $b"}})
    results = Results.read("out")
    ordered = sorted((a + b for a in axes["a"] for b in range(1, 51)), reverse=True)
    rows = means_table(results, "total").rows
    assert [int(numbers[0]) for _, numbers in rows] == ordered[:60] + ordered[-60:]
    assert all(sum(map(int, labels)) == int(numbers[0]) for labels, numbers in rows)
    assert [cell for cell, _ in readings(results)] == [f"a={a}, b={b}" for (a, b), _ in rows]
    page = render_page(results, [])
    assert page.index("Only the 60 highest and the 60 lowest of 150 rows") < page.index("<table>")

    capsys.readouterr()
    print_answer(results, with_report=False)
    out, err = capsys.readouterr()
    assert [float(line.split()[2]) for line in out.splitlines()[1:]] == ordered[:15] + ordered[-15:]
    assert err.lstrip().startswith("Only the 15 highest and the 15 lowest of 150 rows")


def test_a_parameter_called_reading_is_not_taken_for_the_rules_in_words(run):
    Path("game.py").write_text(
        "import dicesim\n@dicesim.model\ndef play(dice, reading: int = 1):\n    return dice.d(6) + reading\n"
    )
    run({"model": "game.py:play", "trials": 20, "sweep": {"reading": [1, 20]}})
    page = render_page(Results.read("out"), [])
    assert "belongs to reading = 20 at" in page
    assert 'id="readings"' not in page


def test_figures_get_safe_and_distinct_file_names():
    charts = [Chart(name, "", "", lambda figure: None, (1, 1)) for name in ("../x", "X", "x-2", "..")]
    names = [picture.file_name for picture in build._pictures(charts)]
    assert names == ["x.png", "X-2.png", "x-2-2.png", "unnamed.png"]
