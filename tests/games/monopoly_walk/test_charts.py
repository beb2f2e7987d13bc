import io
import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import dicesim
from dicesim.analysis.results import Results
from dicesim.core.drawing import STYLE
from dicesim.core.measures.record import Record
from dicesim.core.presentation import Chart
from dicesim.games.monopoly_board.colours import group_colours
from dicesim.games.monopoly_walk.report.charts import charts
from dicesim.games.monopoly_walk.report.findings import findings
from dicesim.report.comparisons import chart_of
from tests.support import ROOT

UK_BOARD = (ROOT / "dicesim/games/monopoly_board/boards/uk.yaml").read_text(encoding="utf-8")
BARE = {"decks": "none", "go_to_jail": False, "doubles_to_jail": 0}


@pytest.fixture
def walk(run):
    def walk(sweep=None, trials=20, **params):
        run({"model": "monopoly-walk", "trials": trials, "params": params, "sweep": sweep or {}})
        return Results.read("out")

    return walk


def charts_of(results):
    return [one if isinstance(one, Chart) else chart_of(one) for one in charts(results)]


def named(results, name):
    [one] = [one for one in charts(results) if one.name == name]
    return one if isinstance(one, Chart) else chart_of(one)


def drawn(results, name):
    return figure_of(named(results, name))


def figure_of(chart, render=False):
    with rc_context(STYLE):
        figure = Figure(figsize=chart.size_inches)
        chart.draw(figure)
        if render:
            figure.savefig(io.BytesIO(), format="raw", dpi=40)
    return figure


def bars_of(axes):
    return list(axes.containers[0])


def texts(artists):
    return [" ".join(artist.get_text().split()) for artist in artists]


def test_the_findings_answer_the_classic_question_with_the_fullest_rules_first(walk):
    said = list(
        findings(walk({"rules": {"bare": BARE, "full": {"decks": "random"}}, "jail": ["stay", "leave"]}))
    )
    assert said[0].startswith("With rules = full, jail = leave (exact)")
    assert "Jail with Just Visiting (6.24%), then Trafalgar Square" in said[0]
    assert said[1].endswith("the first square is In Jail (3.97%).")
    assert "orange (8.79%), then red (8.70%), then yellow (8.05%)" in said[2]
    assert "as a group is dark blue" in said[3]
    assert "per square is light blue" in said[3]
    assert "orange with hotels (24.2)" in said[4]
    [bare] = [line for line in said if line.startswith("With rules = bare")]
    assert bare.endswith("no square stands out: each takes 2.5% of rolls.")
    assert "orange under 2 and “tied” under 1 (rules = bare, jail = " in said[-2]


@pytest.mark.parametrize(
    ("trials", "params"), [(2, {"decks": "random"}), (200, {}), (3, {"rolls": 2000}), (10, {"rolls": 4000})]
)
def test_the_winners_are_those_of_best(walk, trials, params):
    results = walk(trials=trials, **params)
    said, landings = list(findings(results)), results.dataset()
    [squares] = dicesim.best(landings, "square")
    first = landings.sel(square=squares["best"])
    names = first.square_name.sortby(-first.expected_value).values
    assert f"the first square is {names[0]}" in said[1]
    assert ("too close to call" in said[1]) == (len(names) > 1)
    assert len(names) <= 4 or f" and {len(names) - 3} others" in said[1]
    colours = list(results.cells()[0].notes["streets"])
    [first] = dicesim.best(results.dataset("groups").sel(group=colours), "group")
    leaders = next(line for line in said if "colours landed on most" in line).partition("(")[0]
    named = [colour for colour in colours if colour.replace("_", " ") in leaders]
    assert set(named) <= set(first["best"])
    assert len(named) == (len(first["best"]) if len(first["best"]) <= 4 else 3)
    assert (" and " in leaders) == (len(first["best"]) > 1)


def test_a_square_on_which_no_roll_ends_does_not_share_first_place(walk):
    results = walk(trials=20, rolls=2000, jail="stay")
    assert dicesim.best(results.dataset(), "square")[0]["best"] == [40]
    assert re.search(r"most often on Jail with Just Visiting \([\d.]+%\), then", next(findings(results)))


def test_identical_results_read_no_difference_seen(walk):
    # Neither a first roll nor any card reaches the orange, yellow or green squares.
    [last] = [line for line in findings(walk(trials=20_000, rolls=1, burn_in=0)) if "last colour" in line]
    assert "as a group is orange, yellow and green (0.00%, no difference seen)" in last


def test_a_few_walks_are_too_close_to_call(walk):
    first = next(findings(walk(trials=3, rolls=2000)))
    assert "(simulated)" in first
    assert "too close to call" in first


def test_bars_show_the_data_in_the_groups_colours(walk):
    results = walk(decks="random")
    data = results.dataset()
    shares, [axes] = data.expected_value.values, drawn(results, "landings-by-square").axes
    expected = [*(shares[:40] + shares[40] * (np.arange(40) == 10)), shares[40], shares[10]]
    np.testing.assert_allclose([bar.get_width() for bar in bars_of(axes)], expected)
    assert to_hex(bars_of(axes)[24].get_facecolor()) == group_colours(["red"])["red"].lower()
    assert texts(axes.get_yticklabels())[24] == "Trafalgar Square (24)"
    assert texts(axes.texts)[24] == "3.17%"

    [whole], [each] = (drawn(results, f"landings-by-group{how}").axes for how in ("", "-per-square"))
    assert texts(whole.get_yticklabels())[:2] == ["station", "orange"]
    assert texts(each.get_yticklabels())[0] == "orange"
    assert bars_of(each)[0].get_width() == pytest.approx(shares[[16, 18, 19]].mean())


def test_the_heat_map_is_laid_out_as_the_board_is(walk):
    axes = drawn(walk(decks="random"), "board-1").axes[0]
    at = np.array([text.get_position() for text in axes.texts[:80:2]])
    assert texts(axes.texts[20:22]) == ["Jail", "6.24%"]
    corners = np.sign(at[::10] - at.mean(axis=0)).tolist()
    assert corners == [[1, -1], [-1, -1], [-1, 1], [1, 1]]
    assert np.linalg.norm(at - np.roll(at, 1, axis=0), axis=1).max() < 1.5
    boxes = [patch.get_bbox().padded(-1e-6) for patch in axes.patches]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_payback_tables_print_the_exact_answers(walk):
    results = walk(decks="random")
    brown = results.dataset("payback").expected_value_exact.sel(group="brown").values
    axes = drawn(results, "payback").axes[0]
    assert texts(axes.get_yticklabels())[-1] == "brown"
    assert list(map(float, texts(axes.texts[-7:]))) == pytest.approx(brown, rel=0.004)
    assert axes.images[0].norm(np.sqrt(brown[0] * 24.2)) == pytest.approx(0.5, abs=0.01)


def test_findings_rest_on_all_of_many_cells_and_figures_say_first_what_they_leave_out(walk):
    # Only the last cell's dice always throw 2, so it has a winner of its own and the highest share.
    rules = {f"short {sides}": {"sides": sides, "rolls": 1, "burn_in": 0, **BARE} for sides in range(2, 41)}
    rules["one step"] = {"sides": 1, "rolls": 1, "burn_in": 0, **BARE}
    results = walk({"rules": rules}, trials=2)
    [overall] = [line for line in findings(results) if "the square landed on most" in line]
    assert overall.startswith("Of the 40 sets of rules")
    assert sum(map(int, re.findall(r" under (\d+)", overall))) == 40
    assert "Community Chest on square 2 under 1 (rules = one step)" in overall

    found = charts_of(results)
    assert all(re.match(r"Only (6 of the 40 panels|\d of the 40 boards) ", chart.caption) for chart in found)
    assert "rules = one step" in [axes.get_title() for axes in figure_of(found[0]).axes]
    assert any(chart.name.startswith("board") and "one step" in chart.caption for chart in found)


def test_each_board_is_shown_with_its_own_names_under_the_users_label(walk):
    results = walk({"edition": {"London": {"board": "uk"}, "Atlantic City": {"board": "us"}}}, decks="random")
    squares = [
        figure_of(chart_of(one)).axes[0] for one in charts(results) if one.name == "landings-by-square"
    ]
    assert {axes.get_title(): texts(axes.get_yticklabels())[39] for axes in squares} == {
        "edition = London": "Mayfair (39)",
        "edition = Atlantic City": "Boardwalk (39)",
    }
    assert any("Atlantic City" in line and "Illinois Avenue" in line for line in findings(results))


def test_cells_that_have_not_run_are_left_out(walk):
    results = walk({"jail": ["leave", "stay"]})
    results.records[0] = Record()
    assert next(findings(results)).startswith("With jail = stay")
    results.records[1] = Record()
    assert [*charts(results), *findings(results)] == []


@pytest.mark.filterwarnings("error")
def test_every_figure_draws_for_one_roll_on_a_board_of_the_users_own(walk, tmp_path):
    own = tmp_path / "own.yaml"
    board = UK_BOARD.replace("orange", "_teal")
    own.write_text(board.replace("Vine Street", "$x^$ " + "long" * 12), encoding="utf-8")
    results = walk(trials=1, board=str(own), rolls=1, burn_in=0)
    figures = {chart.name: figure_of(chart, render=True) for chart in charts_of(results)}
    assert "teal" in texts(figures["payback"].axes[0].get_yticklabels())
    assert any("$x^$" in text for text in texts(figures["board-1"].axes[0].texts))
    assert "longlong" in texts(figures["landings-by-square"].axes[0].get_yticklabels())[19]
    assert "too close to call" in next(findings(results))


def test_jail_is_found_wherever_the_board_puts_it(walk, tmp_path):
    jail, parking = "Jail, kind: jail", "Free Parking, kind: parking"
    board = UK_BOARD.replace(jail, "@").replace(parking, jail).replace("@", parking)
    (tmp_path / "own.yaml").write_text(board, encoding="utf-8")
    results = walk(board="own.yaml", decks="random")
    share = results.dataset().expected_value_exact.sel(square=[20, 40]).sum().item()
    assert f"on Jail with Just Visiting ({share:.2%})" in next(findings(results))
    assert texts(drawn(results, "landings-by-square").axes[0].texts)[20] == f"{share:.2%}"


def test_groups_of_the_users_own_get_colours_of_their_own():
    assert len(set(group_colours(["red", "teal", "go", "teal", "gold"]).values())) == 4


@pytest.mark.thorough
@pytest.mark.parametrize("count_by", ["turn", "turn_landings"])
def test_nothing_counted_by_turn_is_said_to_be_by_roll(walk, count_by):
    results = walk({"jail": ["stay", "leave"]}, count_by=count_by, decks="random", rolls=200)
    words = list(findings(results))
    for chart in charts_of(results):
        words += [chart.title, chart.caption]
    words += texts(drawn(results, "board-1").findobj(Text))
    assert not [text for text in words if re.search(r"\brolls?\b", text)]
    wrong = "landed on|landings per" if count_by == "turn" else "share of|turns end"
    assert not [text for text in words if re.search(wrong, text, re.IGNORECASE)]
    assert dicesim.open("out", "payback").expected_value.units == "turns"


def test_ways_of_counting_are_told_apart_in_one_sweep(walk):
    results = walk({"count_by": ["roll", "turn"]}, decks="random", rolls=200)
    said = [sentence for sentence in findings(results) if sentence.startswith("With count_by")]
    assert "count_by = roll (exact), rolls end most often on Jail with Just Visiting (6.24%)" in said[0]
    assert "count_by = turn (exact), turns end most often on Jail with Just Visiting (6." in said[1]
    labels = [one.value_label for one in charts(results) if one.name == "landings-by-square"]
    assert labels == ["share of rolls", "share of turns"]
    assert dicesim.open("out", "payback").expected_value.units == "rolls or turns"
