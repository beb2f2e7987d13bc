"""The explorer's controls and the newer kinds of result, on two pages that the tests share."""

import math
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

import dicesim
from tests.kept_games import kept_in
from tests.report.exploring import (
    check_against_query,
    choose,
    column,
    downloaded,
    explorer,
    go,
    number,
    settled,
    table,
)

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

NAMES = ["Boo", "Bowser", "great gold bow", "Gold bow of a very long and winding name", "Gold bow"]
GAME = """from typing import NamedTuple
import dicesim

class Result(NamedTuple):
    won: bool
    ratio: float | None
    track: list[int]
    cards: set[str]
    sure: bool

@dicesim.model
def play(dice, sides: int = 6, bonus: int = 0) -> Result:
    a, b = dice.d(sides), dice.d(997)
    cards = {"<b>Mine"} if b % 2 else {"Mill"}
    track = [dice.d(6) + bonus for _ in range(a)]
    return Result(a + bonus > 3, None if a == 1 else b / (a + 5), track, cards, True)
"""


def shared_page(sweep, client, browser, folder, **options):
    with chdir(folder):
        Path("game.py").write_text(GAME)
        dicesim.run(sweep, "out", client=client, no_prefect=True, no_report=True)
    with explorer(browser, folder=folder / "out", **options) as page:
        yield page, folder / "out"


@pytest.fixture(scope="module")
def lists(client, browser, tmp_path_factory):
    """A phone shows 20 items and 20 amounts."""
    items = {name: at for at, name in enumerate([*NAMES, *(f"item {n}" for n in range(15))])}
    sweep = {"model": "dice", "trials": 20, "params": {"roll": "d2 + $item + $n"}, "thresholds": [3]}
    sweep["sweep"] = {"item": items, "n": "1..20"}
    phone = {"viewport": {"width": 390, "height": 800}}
    yield from shared_page(sweep, client, browser, tmp_path_factory.mktemp("lists"), **phone)


@pytest.fixture(scope="module")
def kinds(client, browser, tmp_path_factory):
    sweep = {
        "model": "game.py:play",
        "trials": 400,
        "exact": False,
        "sweep": {"sides": [4, 6], "bonus": [0, 2]},
    }
    sweep["expect"] = [{"measure": "sure", "between": "0.5.."}, {"measure": "won", "between": "..0.3"}]
    yield from shared_page(sweep, client, browser, tmp_path_factory.mktemp("kinds"))


@pytest.mark.parametrize(
    ("along", "dim", "typed", "label"),
    [("item", "n", "14", "14"), ("item", "n", "11", "11"), ("n", "item", "Bow", "Bowser")],
)
def test_typing_in_a_list_picks_what_was_typed(lists, along, dim, typed, label):
    page = go(lists[0], {"along": along, "colour": ""})
    page.evaluate("() => document.activeElement.blur()")
    page.focus(f'[id="at.{dim}"]')
    # The page is redrawn between the keys, whose times are set, since a busy machine would pause too long.
    keyboard, start = page.context.new_cdp_session(page), page.evaluate("Date.now()") / 1000
    for at, key in enumerate(typed):
        event = {"type": "keyDown", "key": key, "text": key, "timestamp": start + at / 10}
        keyboard.send("Input.dispatchKeyEvent", event)
        settled(page)
    assert f"Held fixed: {dim} = {label}." in page.inner_text("#verdict")


def test_a_search_picks_the_closest_label_and_leaves_the_list_whole(lists):
    page = go(lists[0], {"along": "n", "colour": ""})
    page.fill('[id="search-at.item"]', "Gold bow")
    page.keyboard.press("Enter")
    assert "item = Gold bow." in settled(page).inner_text("#verdict")
    assert page.locator('[id="at.item"] option').count() == 20
    page.fill('[id="search-at.item"]', "gold")
    page.get_by_role("button", name="great gold bow").click()
    assert "item = great gold bow." in settled(page).inner_text("#verdict")


def test_the_table_goes_on_past_its_first_page_and_a_label_in_view_can_be_found(lists):
    page = go(lists[0], {"along": "n", "colour": "item"})
    first = table(page)
    page.click("#next")
    assert len(first) == 300 and len(table(settled(page))) == 100 and page.is_disabled("#next")
    page.evaluate("() => document.getElementById('frame').scrollTop = 900")
    page.click("#sort-expected_value_exact")
    assert column(settled(page), "Exact")[0] == "40.5"
    assert page.evaluate("() => document.getElementById('frame').scrollTop") == 0
    for dim, typed in (("item", "boo"), ("n", "2")):
        page.fill(f'[id="find.{dim}"]', typed)
        page.keyboard.press("Enter")
        settled(page)
    assert "Found: n = 2 with item = Boo (exactly 3.5, ruled out)" in page.inner_text("#verdict")
    row, frame = page.locator("tr.found").bounding_box(), page.locator("#frame").bounding_box()
    assert frame["y"] < row["y"] < frame["y"] + frame["height"]


def test_on_a_phone_the_names_stay_in_view_as_the_table_scrolls(lists):
    page = go(lists[0], {"along": "n", "colour": "item", "sort": "n"})
    page.evaluate("() => document.getElementById('frame').scrollLeft = 2000")
    assert page.evaluate("() => document.getElementById('frame').scrollLeft") > 100
    item, amount, *_, verdict = (
        cell.bounding_box() for cell in page.locator("#table tbody tr:first-child td").all()
    )
    assert 0 <= item["x"] <= amount["x"] - item["width"] + 1
    assert amount["x"] + amount["width"] < 250 and verdict["x"] + verdict["width"] <= 390
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_stale_value_in_a_bookmark_keeps_the_others(lists):
    page = go(
        lists[0], {"along": "item", "colour": "", "at.n": 7, "goal": "best", "out.item": ["Boo", "Yoshi"]}
    )
    assert "item = Yoshi and goal = best" in page.inner_text("#notice")
    choose(page, goal="lowest")
    assert page.is_hidden("#notice")
    assert "Bowser (exactly 9.5)" in (text := page.inner_text("#verdict")) and "n = 7. Left out: Boo." in text


def test_another_measure_keeps_the_layout_and_has_another_download(kinds):
    page = go(kinds[0], {"along": "bonus", "colour": "sides", "form": "heat map", "goal": "lowest"})
    names = {downloaded(page)[0]}
    choose(page, measure="sure")
    chosen = [page.input_value(f"#{key}") for key in ("along", "colour", "form", "goal")]
    assert chosen == ["bonus", "sides", "heat map", "lowest"]
    scale = page.evaluate(
        "() => ['zmin', 'zmax'].map((end) => document.getElementById('chart')._fullData[0][end])"
    )
    assert scale == [0, 1]
    names.add(downloaded(page)[0])
    choose(page, goal="highest")
    assert len(names | {downloaded(page)[0]}) == 3


def test_a_fraction_is_binned_and_shows_its_chance_of_none(kinds):
    page, folder = kinds
    values = kept_in(folder)[0]["ratio"]
    known = np.array([value for value in values if value is not None])
    fixed = {"measure": "ratio", "colour": "", "at.sides": 4, "at.bonus": 0}
    shown = table(go(page, fixed | {"show": "probability"}))
    edges = [-math.inf, *(float(label.split()[0]) for label in shown.outcome[1:]), math.inf]
    assert 10 < len(shown) < 60 < len(set(known)) and page.locator("#chart .bars .point").count() > 10
    np.testing.assert_allclose(shown.Simulated.map(number), np.histogram(known, edges)[0] / len(known), 1e-5)
    assert number(shown["Chance of None"][0]) == pytest.approx(values.count(None) / 400)
    none = table(go(page, fixed | {"show": "none", "along": "sides"})).iloc[0]
    assert number(none.Simulated) == pytest.approx(values.count(None) / 400)
    assert number(none["95% from"]) < 0.25 < number(none["95% to"]) < number(none["95% from"]) + 0.1


def test_a_series_has_bands_and_the_share_still_running(kinds):
    page, folder = kinds
    got = check_against_query(go(page, {"measure": "track", "colour": "sides"}), "track", folder)
    lengths = np.array(list(map(len, kept_in(folder)[0]["track"])))
    running = [(lengths >= step).mean() for step in range(1, 7)]
    np.testing.assert_allclose(got.still_running[:6].astype(float), running)
    traces = page.evaluate("() => document.getElementById('chart').data")
    assert sum("fill" in trace for trace in traces) == 2
    np.testing.assert_allclose(next(t["y"] for t in traces if t.get("yaxis") == "y2"), running)


def test_a_set_and_groups_show_what_query_gives(kinds):
    page, folder = kinds
    check_against_query(go(page, {"measure": "cards"}), "cards", folder)
    choose(go(page, {"measure": "won"}), by="cards")
    assert set(check_against_query(page, "won", folder, by="cards").cards) == {"<b>Mine", "Mill"}
    choose(page, measure="ratio", by="won")
    check_against_query(page, "ratio", folder, by="won")


def test_effects_and_expectations_are_in_pythons_words_and_a_failure_comes_first(kinds):
    page, folder = kinds
    text = go(page, {"measure": "won"}).inner_text("#effects")
    assert all(sentence in text for sentence in dicesim.effects(folder).attrs["sentences"])
    assert [row["verdict"] for row in dicesim.check(folder)] == ["holds", "fails"]
    [failure] = page.locator("main > .expectation").all_inner_texts()
    assert failure.startswith("Fails: the chance of won should be at most 30%")
    assert page.locator("#expectations li").all_inner_texts()[1].startswith("Holds: the chance of sure")
