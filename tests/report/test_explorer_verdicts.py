"""The explorer's verdicts against `dicesim.best`: on the sweep's own question, and with options left out."""

import math
import random
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.analysis.answers import answer_to
from dicesim.analysis.question import question_of
from dicesim.analysis.results import Results
from tests.kept_games import game
from tests.learned_games import learned
from tests.report.exploring import column, downloaded, explorer, go, number, settled, table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

UNSETTLED = "not worked out for these options"
SECOND = {"runner-up", "tied runner-up", "may be runner-up"}
BEHIND = {"ruled out", *SECOND}
PATCHY = """import dicesim

@dicesim.model
def play(dice, n=1, b=0) -> int | None:
    bonus = 1 // (n + b - 3) * 0
    return None if (n, b) == (5, 1) else dice.d(n + 8) + bonus
"""
RATIO = """import dicesim

@dicesim.model
def play(dice, bonus=0) -> float:
    return (dice.d(19) * (dice.d(29) - 10) + 100 + 200 * bonus) / 200
"""


def rolls(roll, n, **more):
    axes = {"n": n, "b": [0, 1]}
    return {"model": "dice", "trials": 200, "exact": False, "sweep": axes, "params": {"roll": roll}, **more}


def patchy():
    """Two cells fail before their first trial, and one never has a value."""
    Path("patchy.py").write_text(PATCHY)
    return {"model": "patchy.py:play", "trials": 150, "exact": False, "sweep": {"n": "1..5", "b": [0, 1]}}


SWEEPS = {
    "unpaired": lambda: rolls("d$n + $b", "10..21"),
    "paired": lambda: rolls("${n}d20kh1 + $b", "10..21", paired=True, trials=600),
    "exact ties": lambda: rolls(
        "$n + $b", {"a": "2d6", "b": 7, "c": "d13", "d": "d12", "e": "d6+3"}, exact=True
    ),
    "learned": lambda: learned(learners=4, sweep={"n": [4, 6, 7, 12, 20]}, params={"sides": "$n"}),
    "unrun": patchy,
    "many": lambda: rolls("d$n + $b", "20..99"),
}


def check_verdicts(page, data, among, kept, goal="highest", show=None, address=()):
    """Returns the words that the table used, with their counts."""
    out = {f"out.{dim}": [x for x in data[dim].values.tolist() if x not in kept[dim]] or "" for dim in among}
    go(page, {"among": " and ".join(among), "goal": goal, **out, **dict(address)})
    aim = {"closest_to": 9.1} if goal == "closest" else {"lowest": goal == "lowest"}
    wanted = dicesim.best(data.sel(kept), ",".join(among), show=show, places=2, **aim)
    shown = table(page).rename(columns={"N": "threshold"})
    others = [dim for dim in data[show or "expected_value"].dims if dim not in among and dim in shown]
    named = shown[among].apply(lambda row: ", ".join(f"{d}={row[d]}" for d in among), axis=1)
    shown["option"] = named if len(among) > 1 else shown[among[0]]
    places = {(*(str(r[dim]) for dim in others), r["standing"] > 1): set(map(str, r["best"])) for r in wanted}
    for point, rows in shown.groupby(others) if others else [((), shown)]:
        rows = rows[rows.Verdict != "no results"]
        if (rows.Verdict == UNSETTLED).all():
            continue
        leaders, first = rows[~rows.Verdict.isin(BEHIND)], places[*point, False]
        assert set(leaders.option) == first & set(rows.option)
        assert (set(leaders.Verdict) == {goal.replace("closest", "closest to 9.1")}) == (len(first) == 1)
        if second := set(rows[rows.Verdict.isin(SECOND)].option):
            assert second == places[*point, True]
    return Counter(shown.Verdict)


def subsets(labels, count, least=2):
    """The first two leave out an end each, which is where the winners are."""
    chooser = random.Random(1)
    sizes = (chooser.randint(least, len(labels) - 1) for _ in range(count - 2))
    return [labels[1:], labels[:-1], *(sorted(chooser.sample(labels, size)) for size in sizes)]


@pytest.mark.parametrize(
    ("kind", "count"),
    [("paired", 3), *(pytest.param(kind, 10, marks=pytest.mark.thorough) for kind in SWEEPS)],
)
def test_with_options_left_out_the_verdict_is_bests_on_the_same_subset(run, browser, kind, count):
    if kind == "unrun":
        with pytest.raises(dicesim.DicesimError):
            run(SWEEPS[kind]())
    else:
        run(SWEEPS[kind]())
    data, words = dicesim.open("out"), Counter()
    labels = data["n"].values.tolist()
    with explorer(browser) as page:
        for at, kept in enumerate(subsets(labels, count, 50 if kind == "many" else 2)):
            words += check_verdicts(page, data, ["n"], {"n": kept}, ["lowest", "highest"][at % 2])
            if "b" in data.dims and at >= 2:
                both = {"n": kept, "b": [0, 1]}
                words += check_verdicts(page, data, ["n", "b"], both, ["highest", "lowest"][at % 2])
        if kind == "learned":
            assert page.locator("#practice .scatterlayer .trace").count() == 4
            first = page.evaluate("() => document.getElementById('shortfall').data[0].y")
            page.select_option("#practised", "n=20")
            last = settled(page).evaluate("() => document.getElementById('shortfall').data[0].y")
            assert first != last and last[0] > 0 == last[-1]
    assert words[UNSETTLED] <= (words.total() / 4 if kind in ("many", "unrun", "paired", "unpaired") else 0)
    assert BEHIND & set(words)
    assert words["tied for highest" if kind == "exact ties" else "too close to call"]


@pytest.mark.thorough
def test_fewer_options_can_settle_what_all_of_them_could_not(run, browser):
    """The margins narrow as options go, so merely hiding rows would give another verdict."""
    data, settled_late = run(SWEEPS["unpaired"]()), 0
    with explorer(browser) as page:
        for low in range(10, 20):
            kept = {"n": [low, low + 2]}
            words = check_verdicts(page, data, ["n"], kept)
            assert not words[UNSETTLED]
            settled_late += words["highest"]
        for kept in subsets(data["n"].values.tolist(), 4):
            address = {"show": "at_least", "colour": "n", "at.b": 0}
            go(page, address | {"out.n": sorted(set(range(10, 22)) - set(kept))})
            shown = table(page)
            leaders = shown[~shown.Verdict.isin(BEHIND)]
            wanted = [row for row in dicesim.best(data.sel(n=kept), "n", show="at_least") if row["b"] == 0]
            assert set(zip(leaders.N, leaders.n, strict=True)) == {
                (str(row["threshold"]), str(n)) for row in wanted for n in row["best"]
            }
    assert 0 < settled_late < 20


@pytest.mark.parametrize(
    ("find", "heading"),
    [
        ({"show": "at_least", "where": {"threshold": 9, "b": 1}, "lowest": True}, "Lowest P(total ≥ N)"),
        ({"closest_to": 9.1}, "Mean total closest to 9.1"),
        ({"lowest": True}, "Lowest mean total"),
        ({"show": "median", "where": {"b": 0}}, "Highest median of total"),
    ],
)
@pytest.mark.thorough(keep_every=4)
def test_it_opens_on_a_races_question_and_states_its_result(run, browser, find, heading):
    asking = "ask" if find.get("show") == "median" else "find"
    data = run(rolls("d$n + $b", "10..21", trials=3000, **{asking: {"among": "n", **find}}))
    where = {dim: [label] for dim, label in find.get("where", {}).items()}
    aim = {name: find[name] for name in ("show", "lowest", "closest_to") if name in find}
    wanted, results = dicesim.best(data.sel(where), "n", **aim), Results.read("out")
    with explorer(browser) as page:
        assert answer_to(results, question_of(results)) in page.text_content("#answer")
        assert page.inner_text("#verdict").startswith(heading)
        assert all(f"{label}" in page.inner_text("#verdict .note") for [label] in where.values())
        got = downloaded(page)[1]
        leaders = got[~got.verdict.isin(BEHIND)]
        assert set(zip(leaders.b, leaders.n, strict=True)) == {
            (str(row["b"]), str(n)) for row in wanted for n in row["best"]
        }
        assert got.compared[0].startswith("The verdict compares every choice of n for the")
        if "closest_to" in find:
            check_verdicts(page, data, ["n"], {"n": [10, 12, 14, 18, 21]}, "closest")


@pytest.mark.thorough
def test_a_race_among_three_axes_opens_on_all_their_combinations(run, browser):
    axes = {"n": [2, 3], "s": [4, 6, 8], "b": [0, 1]}
    sweep = rolls("${n}d$s + $b", [], paired=True, find={"among": list(axes), "lowest": True})
    data = run(sweep | {"sweep": axes, "trials": 2000})
    with explorer(browser) as page:
        shown = table(page)
        cells = list(shown[list(axes)].astype(int).itertuples(index=False, name=None))
        assert cells[0] == (2, 4, 0) and sorted(cells) == list(product(*axes.values()))
        assert "Lowest mean total: (n=2, s=4, b=0)" in page.inner_text("#verdict")
        shown = table(go(page, {"out.s": 4}))
        [wanted] = dicesim.best(data.sel(s=[6, 8]), "n,s,b", lowest=True)
        leaders = shown[~shown.Verdict.isin(BEHIND)]
        assert [f"n={row.n}, s={row.s}, b={row.b}" for row in leaders.itertuples()] == wanted["best"]


def test_binned_and_equally_close_values_are_the_exact_ones(run, browser):
    Path("ratio.py").write_text(RATIO)
    ask = {"among": "bonus", "closest_to": 1.25}
    run({"model": "ratio.py:play", "trials": 20, "sweep": {"bonus": [0, 1]}, "ask": ask})
    ratios = np.array([(a * b + 300) / 200 for a in range(1, 20) for b in range(-9, 20)])
    with explorer(browser) as page:
        assert "bonus = 0 and bonus = 1, tied (exactly 0.75 or 1.75)" in page.inner_text("#verdict")
        fixed = {"colour": "", "at.bonus": 1}
        ranges = table(go(page, fixed | {"show": "probability", "along": "outcome"}))
        tails = table(go(page, fixed | {"show": "at_least", "along": "threshold"}))
    edges = [-math.inf, *(float(label.split()[0]) for label in ranges.outcome[1:]), math.inf]
    assert 10 < len(ranges) < 60 < len(set(ratios))
    np.testing.assert_allclose(ranges.Exact.map(number), np.histogram(ratios, edges)[0] / len(ratios), 1e-5)
    wanted = [(ratios >= float(threshold)).mean() for threshold in tails.iloc[:, 0]]
    np.testing.assert_allclose(tails.Exact.map(number), wanted, 1e-5)


def test_a_reader_brings_back_what_the_question_leaves_out(run, browser):
    dice = {"single": "d20", "advantage": "adv(d20)", "mixed": "dis(adv(d20))"}
    ask = {"among": "die", "where": {"die": ["single", "mixed"]}}
    run({"model": "dice", "trials": 50, "sweep": {"die": dice}, "params": {"roll": "$die"}, "ask": ask})
    with explorer(browser) as page:
        assert page.inner_text("#verdict").split("\n\n") == [
            "Highest mean total: mixed (exactly 11.1667)",
            "Runner-up: single (exactly 10.5)",
            "Left out: advantage.",
        ]
        page.click("#leaving summary")
        page.get_by_label("advantage").check()
        assert column(settled(page), "Verdict") == ["ruled out", "highest", "runner-up"]
        page.get_by_text("Leave out all").click()
        assert "Every option is left out" in settled(page).inner_text("#verdict")
        page.get_by_label("single").check()
        assert column(settled(page), "die") == ["single"]


@pytest.mark.thorough
def test_a_series_and_groups_follow_best_where_some_options_have_no_value(run, browser):
    """Only the larger dice reach the late steps, so leaving them out changes who is in each contest."""
    run(game(sweep={"sides": [2, 3, 5, 30]}, trials=100))
    with explorer(browser) as page:
        for kept in ([2, 3, 5], [2, 30], [3, 5, 30]):
            data = dicesim.open("out", "steps")
            words = check_verdicts(page, data, ["sides"], {"sides": kept}, address={"measure": "steps"})
            assert (
                words["no results"]
                and words["no difference seen"] + words["highest"] + words["highest so far"]
            )
        data, address = dicesim.open("out", "won", by="total"), {"measure": "won", "by": "total"}
        for kept in ([3, 4, 8, 12], [7, 8], [2, 9, 20]):
            kept = [total for total in kept if total in data["total"]]
            words = check_verdicts(page, data, ["total"], {"total": kept}, address=address)
            assert words.total() > words[UNSETTLED] + words["no results"]
