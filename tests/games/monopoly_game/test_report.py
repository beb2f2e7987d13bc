import io
import re

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

import dicesim
from dicesim.analysis.results import Results
from dicesim.core.drawing import STYLE
from dicesim.games.monopoly_game.report.charts import charts
from dicesim.games.monopoly_game.report.estimates import Estimates
from dicesim.games.monopoly_game.report.findings import findings
from dicesim.report.comparisons import chart_of
from dicesim.store.ledger import Ledger
from dicesim.store.locations import open_storage

HOTELS = {
    "Ann": {"deeds": ["orange"], "buildings": {"orange": "hotel"}},
    "_Bo": {"deeds": ["brown"], "buildings": {"brown": "hotel"}},
}


@pytest.fixture
def games(run):
    def games(sweep=None, trials=300, **params):
        run({"model": "monopoly-game", "trials": trials, "params": params, "sweep": sweep or {}})
        return Results.read("out")

    return games


def challenger(**strategy):
    return [{"name": "Ann", "strategy": strategy}, "Bo"]


def comparisons(results):
    return {comparison.name: comparison for comparison in charts(results)}


def drawn(comparison):
    chart = chart_of(comparison)
    with rc_context(STYLE):
        chart.draw(figure := Figure(figsize=chart.size_inches))
        figure.savefig(io.BytesIO(), format="raw", dpi=30)
    return figure


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def rows(figure):
    return [text.get_text() for text in figure.axes[0].get_yticklabels()]


def test_the_strategies_that_win_most_are_those_of_best(games):
    results = games({"reserve": [0, 1, 5000]}, players=challenger(reserve="$reserve"))
    wins = results.dataset("wins").sel(player="Ann")
    most, least, *_ = findings(results)
    assert dicesim.best(wins, "reserve")[0]["best"] == [0, 1]
    assert most.startswith("With reserve = 0 or 1, Ann wins most")
    assert "too close to call" in most
    assert dicesim.best(wins, "reserve", lowest=True)[0]["best"] == [5000]
    assert least.startswith("With reserve = 5000, Ann wins least")
    line = drawn(comparisons(results)["wins-by-strategy"]).axes[0].lines[0]
    assert list(line.get_ydata()) == pytest.approx(wins["expected_value"].values)


def test_findings_rest_on_all_cells_when_the_winners_come_last(games):
    sweep = {"buying": ["none", "all"], "reserve": "1..36"}
    results = games(sweep, players=challenger(buying="$buying", reserve="$reserve"))
    most, least, *rest = findings(results)
    opening = r"In 3\d of the 72 cells, all with buying = all, Ann wins most: ([\d.]+)% of games on average"
    assert float(re.match(opening, most)[1]) == pytest.approx(65, abs=2)
    assert least.startswith("In 36 of the 72 cells, all with buying = none, Ann wins least: 0.0%")
    figures = comparisons(results)
    assert legend(drawn(figures["wins-by-strategy"]))[:2] == ["none", "all"]
    assert "unfinished-games" not in figures and "Every game played had a winner." in rest
    assert chart_of(figures["game-length"]).caption.startswith("Only 42 of the 72")


def test_the_likeliest_winner_is_that_of_best_and_stands_beside_the_rents(games):
    results = games({"starting_cash": [500, 1500]}, players=list(HOTELS), position={"players": HOTELS})
    said = " ".join(findings(results))
    assert [row["best"] for row in dicesim.best(results.dataset("wins"), "player")] == [["Ann"], ["Ann"]]
    assert "the likeliest winner is Ann" in said and "holds as far as starting_cash = 1500" in said
    assert "name the likeliest winner in 2 of 2" in said and "also reflects who sits there" in said
    figures = comparisons(results)
    bars = drawn(figures["position"]).axes[0].containers[0]
    assert chart_of(figures["position"]).caption.endswith("All values are exact.")
    # The usual rounded shares for a long stay in jail.
    published = 0.0268 * 950 + 0.0282 * 950 + 0.0281 * 1000
    assert bars[0].get_width() == pytest.approx(published, rel=0.03)
    assert legend(drawn(figures["wins-by-player"])) == list(HOTELS)


def test_equal_rents_share_a_place(games):
    position = {"players": {"Ann": {"deeds": ["orange"]}}}
    said = " ".join(findings(games(trials=20, players=["Ann", "Bo", "Cy"], position=position)))
    assert "then Bo and Cy (0.0 each)" in said


def test_lengths_and_seats_count_only_finished_games(games):
    results = games(players=2, trading=False, max_rounds=60)
    found, rounds = Estimates(results), results.dataset("rounds")
    played = np.repeat(rounds["outcome"].values, rounds["counts"].values)
    finished = round(300 * float(results.dataset("finished")["expected_value"]))
    assert 30 < finished < 270
    assert found.median["expected_value"] == np.quantile(played[:finished], 0.5, method="inverted_cdf")
    assert found.seat_wins["expected_value"].sum() == pytest.approx(1)
    assert found.wins["expected_value"].sum() + found.unfinished["expected_value"].sum() == pytest.approx(1)
    assert [len(rows(drawn(comparison))) for comparison in charts(results)] == [1, 1, 1]


def test_house_rules_are_set_against_the_official_ones_in_neutral_words(games):
    official, change, *rest = findings(games({"trading": {"banned": False, "allowed": True}}, max_rounds=200))
    assert official.startswith("With trading = allowed")
    assert change.startswith("Changing only to trading = banned") and "unfinished share rises" in change
    assert not re.search("beat|best|better|worse", " ".join([official, change, *rest]))


def test_two_labels_for_the_same_rules_show_no_difference(games):
    results = games({"salary": {"usual": 200, "same": 200}}, trials=50, players=2)
    _, change, *_ = findings(results)
    assert change.count("no difference seen") == 3 and "too close" not in change
    assert rows(drawn(comparisons(results)["game-length"])) == ["usual", "same"]


def test_two_labels_for_the_same_strategy_show_no_difference(games):
    sweep = {"reserve": {"none": 0, "nil": 0, "all": 5000}}
    most, *_ = findings(games(sweep, players=challenger(reserve="$reserve")))
    assert most.startswith("With reserve = none or nil") and "no difference seen" in most


def test_rows_for_several_axes_keep_every_label(games):
    sweep = {"trading": [True, False], "free_parking": {"jackpot": True}, "auctions": [True, False]}
    figure = drawn(comparisons(games(sweep, trials=5, max_rounds=20))["unfinished-games"])
    assert rows(figure) == ["false, false", "false, true", "true, false", "true, true"]
    assert figure.axes[0].get_ylabel() == "trading, auctions"


@pytest.mark.thorough(keep_every=3)
@pytest.mark.parametrize("axes", [["cell"], ["percentile"], ["cell", "percentile", "salary"]])
def test_axes_may_have_the_names_that_the_figures_use(games, axes):
    players = challenger(reserve=f"${axes[0]}", bidding=f"${axes[1]}" if axes[1:] else 1)
    results = games({axis: [1, 9] for axis in axes}, trials=20, players=players)
    assert "Ann wins" in next(findings(results))
    figures = {name: drawn(comparison) for name, comparison in comparisons(results).items()}
    assert len(rows(figures["game-length"])) == 2 ** len(axes)


def test_absent_players_and_cells_not_run_are_left_out(games):
    results = games({"players": [2, 3, 8]}, trials=30, max_rounds=200)
    unstarted = Results(results.storage, results.sweep, Ledger(open_storage("empty")))
    unstarted.records[::2] = results.records[::2]
    said = " ".join(findings(unstarted))
    assert "players = 8" in said and "players = 3" not in said and "nan" not in said
    assert legend(drawn(comparisons(unstarted)["wins-by-seat"])) == list("12345678")


def test_a_sweep_where_nobody_wins_says_so(games):
    results = games({"salary": list(range(40))}, trials=2, max_rounds=1)
    said = list(findings(results))
    assert "no game finishes within 1 round" in said[0] and "nan" not in " ".join(said)
    assert list(comparisons(results)) == ["unfinished-games"]


def test_changes_are_told_from_the_official_salary_and_seats_against_an_even_share(games):
    said = list(findings(games({"salary": [100, 200], "players": [2, 4]})))
    assert said[0].startswith("With salary = 200, players = 2")
    assert "an even 25%" in next(text for text in said if text.startswith("Changing only to players = 4"))
