import io
import logging
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from matplotlib import rc_context
from matplotlib.figure import Figure

from dicesim.analysis.results import Results
from dicesim.core.drawing import STYLE
from dicesim.core.figures import figure_of
from dicesim.core.presentation import Chart, Comparison
from dicesim.core.statistics import proportions
from dicesim.report.charts import _subject, at_least_chart, general_charts
from dicesim.report.comparisons import chart_of
from dicesim.report.curves import crossovers
from dicesim.report.excerpts import excerpt_of
from dicesim.report.panels import panels_of
from tests.support import dice


@pytest.fixture
def charts(run):
    def charts(sweep, own_charts=False):
        run(sweep)
        return {chart.name: chart for chart in general_charts(Results.read("out"), own_charts)}

    return charts


def drawn(chart):
    with rc_context(STYLE):
        figure = Figure(figsize=chart.size_inches)
        chart.draw(figure)
        figure.savefig(io.BytesIO(), dpi=30)
    return figure


def grid(roll, **axes):
    return {"model": "dice", "trials": 50, "sweep": axes, "params": {"roll": roll}}


def test_a_d20_is_seen_to_overtake_disadvantage_of_advantage_after_13(charts):
    (axes,) = drawn(charts(dice("d20", "dis(adv(d20))"))["total-at-least"]).axes
    assert [text.get_text() for text in axes.texts] == ["13–14"]


@pytest.mark.parametrize(("trials", "expected"), [(10_000, [(1, 2)]), (20, [])])
def test_without_exact_values_lines_cross_only_where_the_trials_are_sure(trials, expected):
    shares = xr.DataArray([[0.9, 0.3], [0.8, 0.4]], {"roll": ["a", "b"], "n": [1, 2]})
    data = proportions(shares * trials, xr.full_like(shares["roll"], trials, int))
    (panel,), _ = panels_of(Comparison("", "", "", data, "n", "", "roll", form="lines"))
    assert [(found.before, found.after) for found in crossovers(panel)] == expected


def test_each_panel_and_line_holds_its_own_cells_mean(charts):
    figure = drawn(charts(grid("d2 + $a + $b + $c", a=[0, 100], b=[3, 1, 2], c=[0, 10]))["total-means"])
    exact = {
        axes.get_title(): [line.get_ydata().tolist() for line in axes.lines[1::2]] for axes in figure.axes
    }
    assert exact == {f"a = {a}": [[1.5 + a + b + c for b in (1, 2, 3)] for c in (0, 10)] for a in (0, 100)}


def test_a_big_grid_is_a_heat_map_and_captions_say_what_is_left_out(charts):
    found = charts(grid("d$sides + $bonus", bonus="1..9", sides="1..8"))
    image = drawn(found["total-means"]).axes[0].images[0].get_array()
    assert np.allclose(image, [[(sides + 1) / 2 + bonus for bonus in range(1, 10)] for sides in range(1, 9)])
    assert found["total-at-least"].caption.startswith(
        "Only 6 of the 8 values of sides and 7 of the 9 values of bonus"
    )


def test_a_yes_or_no_roll_gets_only_its_chance(charts):
    assert list(charts(dice("d20 >= 11", "d20 >= 16"))) == ["total-chance"]


def test_a_sweep_without_axes_shows_its_distribution_without_the_long_tail(charts):
    chart = charts({"model": "dice", "trials": 100, "params": {"roll": "d6!"}})["total-distribution"]
    assert 23 < drawn(chart).axes[0].get_xlim()[1] < 26  # P(X ≥ 23) = 2/6⁴, and P(X ≥ 24) = 1/6⁴.
    assert "trimmed" in chart.caption


def test_a_caption_names_a_line_that_another_covers(charts):
    assert "2d6 lies under d6+d6" in charts(dice("2d6", "d6+d6", "d12"))["total-at-least"].caption


@pytest.mark.filterwarnings("error", "ignore:Glyph")
def test_labels_stay_text(charts, caplog):
    labels = ["_hidden", "$5 or $6", r"$\nonsense$", "骰子"]
    chart = charts(grid("$die", die={label: f"d{4 + n}" for n, label in enumerate(labels)}))["total-at-least"]
    with caplog.at_level(logging.WARNING, "matplotlib"):
        assert [text.get_text() for text in drawn(chart).legends[0].get_texts()] == labels
    assert not [record for record in caplog.records if record.name.startswith("matplotlib")]


def test_a_tally_runs_along_its_own_dimension_unless_the_model_has_charts(charts):
    found = charts({"model": "monopoly-walk", "trials": 4, "params": {"board": "uk"}})
    ticks = [tick.get_text() for tick in drawn(found["landings-means"]).axes[0].get_yticklabels()]
    assert "39 Mayfair" in ticks
    assert not list(general_charts(Results.read("out"), True))


def test_a_figure_of_some_settings_shows_the_highest_and_the_lowest_and_says_so_first(run):
    run(grid("d6+$a-$b+$c-$d", **{name: [0, 1] for name in "abcd"}))
    chart = at_least_chart(_subject(Results.read("out"), "total"))
    assert chart.caption.startswith("Only 6 of the 8 settings of a, b and c are shown")
    assert "Only 6 of the 8" in chart.title
    assert {"a = 1\nb = 0\nc = 1", "a = 0\nb = 1\nc = 0"} <= {axes.get_title() for axes in drawn(chart).axes}


def test_a_chart_of_many_labels_runs_from_the_highest_to_the_lowest(charts):
    bonuses = np.random.default_rng(0).permutation(100)
    found = charts(grid("$die", die={f"plus {bonus}": f"d2+{bonus}" for bonus in bonuses}))
    ticks = [tick.get_text() for tick in drawn(found["total-means"]).axes[0].get_yticklabels()]
    assert ticks == [f"plus {bonus}" for bonus in [*range(99, 78, -1), *range(20, -1, -1)]]
    panels = drawn(found["total-at-least"]).axes
    assert (panels[0].get_title(), panels[-1].get_title()) == ("die = plus 99", "die = plus 0")


@given(
    arrays(float, array_shapes(min_dims=3, max_dims=3, max_side=30), elements=st.floats(-9, 9)), st.booleans()
)
@settings(max_examples=40)
def test_every_excerpt_holds_the_highest_and_the_lowest_value(values, is_named):
    labels = [np.arange(size).astype(str if is_named else int) for size in values.shape]
    data = xr.DataArray(values, dict(zip("abc", labels, strict=True)))
    excerpt = excerpt_of(data, {"b": 3, "c": 4})
    kept = np.array([data.isel(excerpt.positions | point) for point in excerpt.panels])
    assert (kept.min(), kept.max()) == (values.min(), values.max())
    assert bool(excerpt.left_out) == (kept.size < values.size)


@pytest.mark.parametrize("form", ["dots", "bars", "lines", "heat map"])
def test_every_form_draws_a_games_comparison_that_has_gaps(form):
    wins = xr.DataArray([[30, 70], [np.nan, 50]], {"seat": [1, 2], "player": ["cautious", "bold"]})
    data = proportions(wins, xr.full_like(wins.seat, 100))
    comparison = Comparison("", "", "Wins", data, "player", "chance", "seat", form=form, is_chance=True)
    axes = drawn(chart_of(comparison)).axes[0]
    ticks = axes.get_yticklabels() if form in ("dots", "bars") else axes.get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["cautious", "bold"]


def test_lone_lines_in_many_panels_span_the_same_n(charts):
    figure = drawn(charts(dice(*(f"d{sides}" for sides in range(2, 11))))["total-at-least"])
    assert len(figure.axes) == 9
    assert len({axes.get_xlim() for axes in figure.axes}) == 1


def own_game(returns, result, parameters, **axes):
    Path("game.py").write_text(
        f"import dicesim\n@dicesim.model\ndef game(dice, {parameters}) -> {returns}:\n    return {result}\n"
    )
    return {"model": "game.py:game", "trials": 50, "sweep": axes}


def test_a_few_labels_become_lines_along_a_numeric_axis(charts):
    found = charts(own_game("str", "'hit' if dice.d(6) <= skill else 'miss'", "skill", skill="1..5"))
    figure = drawn(found["result-chance"])
    assert figure.axes[0].get_xlabel() == "skill"
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["hit", "miss"]


def test_draws_move_the_middle_of_a_matchup(charts):
    sides = {"d2": 2, "d3": 3, "d4": 4}
    found = charts(own_game("bool", "dice.d(one) > dice.d(other)", "one, other", one=sides, other=sides))
    draws = np.mean([1 / max(one, other) for one in sides.values() for other in sides.values()])
    assert f"White is {(1 - draws) / 2:.0%}, which is the average" in found["result-matchups"].caption


@pytest.mark.parametrize(("wins", "is_centred"), [([[0, 1], [2, 100]], True), ([[100, 100]] * 2, False)])
def test_a_heat_maps_scale_of_chances_stays_within_0_and_100_percent(wins, is_centred):
    wins = xr.DataArray(wins, {"x": ["a", "b"], "y": ["a", "b"]})
    looks = {"form": "heat map", "is_chance": True, "reference": (0.25, "even"), "is_centred": is_centred}
    chart = chart_of(Comparison("", "t", "c", proportions(wins, wins * 0 + 100), "x", "chance", "y", **looks))
    low, high = drawn(chart).axes[-1].get_ylim()
    assert 0 <= low < high == 1


def test_a_figure_says_when_it_rests_on_one_learner():
    chart = Chart("", "t", "", lambda figure: None)
    assert "one learner" in figure_of(chart, learners=1).get_supxlabel()
    assert not figure_of(chart, learners=2).get_supxlabel()
