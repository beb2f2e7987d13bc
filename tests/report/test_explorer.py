"""The explorer in a real Chromium, against `query` and `best`."""

from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.analysis.results import Results
from dicesim.core import limits
from dicesim.report.explorer.build import render_explorer
from dicesim.report.page import render_page
from tests.report.exploring import check_against_query, choose, column, explorer, number, options, settled
from tests.report.kinds import GAME, LABELS, MEASURES, every_kind
from tests.support import dice

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


def check_every_view(page, measures):
    for measure in measures:
        if len(measures) > 1:
            choose(page, measure=measure)
        for show in options(page, "show") or [None]:
            if show:
                choose(page, show=show)
            if show != "none":
                check_against_query(page, measure)


def test_each_kind_of_measure_shows_what_query_gives_and_all_text_stays_text(run, browser):
    run(every_kind())
    with explorer(browser) as page:
        assert options(page, "measure") == MEASURES
        assert page.locator(".legendtext").all_text_contents() == LABELS
        assert page.locator(".legendtitletext").text_content() == "die"
        assert "sides: 8" in page.inner_text("#meanings") and LABELS[0] in page.inner_text("#meanings")
        assert page.locator(".docstring").inner_text() == "Roll for <b>loot</b>."
        assert page.locator("#source pre").text_content().strip() == GAME.strip()
        assert "4 (the default)" in page.locator("#parameters").inner_text()
        check_every_view(page, MEASURES)
    report = render_page(Results.read("out"), [])
    assert "Roll for &lt;b&gt;loot" in report and 'href="explore.html"' in report and "<script" not in report


@pytest.mark.parametrize(
    "sweep",
    [
        dice("d6"),
        {"model": "mario_party", "trials": 200, "sweep": {"character": ["Mario", "Boo"], "turns": [1, 2]}},
        {"model": "monopoly_walk", "trials": 20, "sweep": {"board": ["us", "uk"]}},
        {"model": "monopoly_game", "trials": 10, "sweep": {"players": [2, 3]}},
    ],
    ids=lambda sweep: sweep["model"],
)
@pytest.mark.thorough(keep_every=3)
def test_each_model_shows_what_query_gives(run, browser, sweep):
    run(sweep)
    with explorer(browser) as page:
        names = Results.read("out").sweep.measure_names
        check_every_view(page, names[:2])


@pytest.mark.parametrize("exact", [True, False])
def test_every_control_changes_the_view_and_the_verdict_is_bests(run, browser, exact):
    axes = {"n": [1, 2, 3], "s": [4, 6], "b": {"none": 0, "same": 0, "less": -3}}
    data = run(
        {"model": "dice", "trials": 200, "exact": exact, "params": {"roll": "${n}d${s} + $b"}, "sweep": axes}
    )
    with explorer(browser) as page:
        choose(page, along="b", colour="", at_n="2", at_s="6")
        words = "none and same, tied (exactly 7)" if exact else "no difference seen: none or same (about"
        assert page.inner_text("#verdict").startswith(f"Highest mean total: {words}")
        assert "n = 2, s = 6, b = less" in page.inner_text("#readings")
        choose(page, goal="lowest", colour="s")
        got = check_against_query(page, "total")
        wanted = [row for row in dicesim.best(data, "b", lowest=True) if row["n"] == 2]
        marked = got[got.verdict.isin(["lowest", "too close to call"])]
        assert set(zip(marked.b, marked.s, strict=True)) == {
            (b, str(r["s"])) for r in wanted for b in r["best"]
        }
        assert "Of all in view: s = 4 with b = less" in page.inner_text("#verdict")
        choose(page, form="heat map")
        assert page.locator(".heatmaplayer image").count() == 1
        check_against_query(page, "total")
        for is_descending in (True, False):
            page.click("#sort-expected_value")
            values = list(map(number, column(settled(page), "Simulated")))
            assert values == sorted(values, reverse=is_descending)
        shown = page.inner_text("#view")
        page.reload()
        assert settled(page).inner_text("#view") == shown
        page.go_back()
        assert settled(page).inner_text("#view") != shown


@pytest.mark.thorough
def test_it_works_by_keyboard_and_by_touch_on_a_phone(run, browser):
    run(
        {
            "model": "dice",
            "trials": 100,
            "params": {"roll": "${n}d${s}"},
            "sweep": {"n": [1, 2], "s": "2..300"},
        }
    )
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    with explorer(browser, "#along=n&colour=", **phone) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.focus('[id="at.s"]')
        for _ in range(2):
            page.keyboard.press("ArrowDown")
            settled(page)
        assert column(page, "Exact") == ["2.5", "5"]
        page.keyboard.press("Tab")
        page.keyboard.type("299")
        page.keyboard.press("Enter")
        assert column(settled(page), "Exact") == ["150", "300"]
        page.locator("#chart").scroll_into_view_if_needed()
        mark = page.locator(".point").last.bounding_box()
        page.touchscreen.tap(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
        assert "exact: 300" in page.locator(".hovertext").text_content()


def test_failed_cells_a_stale_address_and_what_is_left_out_are_told(run, browser, monkeypatch):
    Path("g.py").write_text(
        "import dicesim\n@dicesim.model\ndef g(dice, n=1) -> int:\n    return dice.d(6) // n\n"
    )
    with pytest.raises(dicesim.DicesimError):
        run({"model": "g.py:g", "trials": 100, "sweep": {"n": [0, 1, 2]}})
    monkeypatch.setattr(limits, "ESTIMATES_IN_THE_EXPLORER", 10)
    with explorer(browser, "#measure=gone") as page:
        assert [note[:7] for note in column(page, "Note")] == ["failed:", "", ""]
        told = " ".join(page.locator(".caution").all_inner_texts())
        assert "1 of 3 cells failed" in told and "measure = gone" in told
        assert "leaves out result (distribution) and result (N or more)" in told
        assert options(page, "show") == []
        assert "ZeroDivisionError" in column(page, "Note")[0]
        assert column(page, "Verdict") == ["no results", "highest so far", "ruled out"]
        assert "n = 1 (exactly" not in (verdict := page.inner_text("#verdict")) and "n = 0" not in verdict
        assert "n = 1 (about" in verdict and "leaving aside 1 with no results" in verdict


def test_the_limit_in_bytes_holds_and_costs_the_distributions_first(run, monkeypatch):
    run(dice(*(f"d{sides}" for sides in range(300, 340))))
    whole = len(render_explorer(Results.read("out")))
    monkeypatch.setattr(limits, "BYTES_IN_THE_EXPLORER", whole)
    page = render_explorer(Results.read("out"))
    assert len(page) < whole and "leaves out total (" in page and "total (mean)" not in page


@pytest.mark.thorough
def test_a_sample_shows_each_cells_settings(run, browser):
    axes = {"sides": "4..12", "bonus": "0..5", "extra": {"none": 0, "<b>coin": "d2"}}
    roll = "d$sides + $bonus + $extra"
    run({"model": "dice", "trials": 200, "sweep": axes, "params": {"roll": roll}, "sample": 25})
    cells = dicesim.query("out")
    top = cells.loc[cells["expected_value_exact"].idxmax()]
    with explorer(browser) as page:
        assert f"sample {top['sample']} (sides={top['sides']}, " in page.locator("#verdict").inner_text()
        assert column(page, "extra") == cells["extra"].tolist()
        choose(page, placed="bonus")
        places = page.evaluate("() => document.getElementById('chart').data[0].x")
        assert np.round(places).tolist() == cells["bonus"].tolist()
        check_against_query(page, "total")
        choose(page, placed="")
        assert page.locator(".ytick").first.text_content().startswith(f"{top['sample']} (sides=")
        check_every_view(page, ["total"])
