import dataclasses
import io
from pathlib import Path

import matplotlib as mpl
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import dicesim
from dicesim.analysis.results import Results
from dicesim.report.build import write_report
from tests.report.kinds import LABELS, MEASURES, every_kind
from tests.support import ROOT, dice


@dataclasses.dataclass
class Hand:
    total: int
    doubles: bool


@dicesim.model
def hand(dice, sides: int = 6) -> Hand:
    first, second = dice.d(sides), dice.d(sides)
    return Hand(first + second, first == second)


@pytest.mark.slow
def test_a_play_gives_the_callers_own_result_and_the_throws_that_made_it():
    plays = [dicesim.play(hand, params={"sides": 20}, seed=seed) for seed in (0, 1, 2, 0)]
    for played in plays:
        first, second = (int(line.removeprefix("d20 shows ")) for line in played.throws)
        assert played.result == Hand(first + second, first == second)
    assert plays[0] == plays[3] and len({str(played) for played in plays}) == 3
    with pytest.raises(dicesim.DicesimError, match="side"):
        dicesim.play(hand, params={"side": 4})


def test_a_play_is_trial_0_of_the_sweep_and_makes_the_best_choices(run, cli):
    game = "dicesim.configs.games.pig_match:match"
    run({"model": game, "trials": 1, "seed": 5, "params": {"goal": 12}})
    played = dicesim.play(game, {"goal": 12}, seed=5)
    told = cli("replay", "out", "--range", "0", "--trust").out.splitlines()
    assert told[:-1] == played.throws and told[-1].endswith(str(int(played.result)))
    assert any("shows" not in line for line in played.throws)


def test_plot_draws_the_reports_own_figures_and_changes_no_setting(run):
    data, before = run(dice("2d6", "d12")), dict(mpl.rcParams)
    write_report(Results.read("out"))
    for show, name in [(None, "means"), ("at_least", "at-least"), ("probability", "distribution")]:
        assert dicesim.plot(data, show).png() == Path(f"out/figures/total-{name}.png").read_bytes()
    assert dict(mpl.rcParams) == before


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_kind_of_measure_and_any_part_of_a_dataset_can_be_shown(run):
    data = run(every_kind())
    for measure in MEASURES[1:]:
        dicesim.plot(dicesim.open("out", measure).isel(count=1)).savefig(io.BytesIO())
    parts = [
        (data.isel(die=0, count=0), None),
        (data.sel(threshold=5), "at_least"),
        (data.isel(die=2), "at_least"),
    ]
    assert [len(dicesim.plot(*part).axes) for part in parts] == [1, 1, 1]
    [axes] = dicesim.plot(data.sel(count=2), along="die").axes
    assert [tick.get_text() for tick in axes.get_yticklabels()] == LABELS
    drawn = np.concatenate(
        [line.get_xdata() for line in axes.lines] + [c.get_offsets()[:, 0] for c in axes.collections]
    )
    assert np.isin(data.expected_value.sel(count=2), drawn).all()
    with pytest.raises(dicesim.DicesimError, match="count"):
        dicesim.plot(data, colour="counts")
    verdicts = dicesim.best(data, "die", places=6)
    assert "&lt;r&gt;骰子&lt;/r&gt;, tied" in verdicts._repr_html_() and "<img" not in verdicts._repr_html_()
    for measure in ("score", "share", "grade"):
        assert "data:image/png" in dicesim.odds("raid.py:raid", measure=measure)._repr_html_()


@pytest.mark.thorough
@pytest.mark.slow
def test_the_shipped_notebook_goes_from_a_rule_to_a_verdict():
    notebook = nbformat.read(ROOT / "configs" / "first-game.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    shown = [
        out["data"] for cell in notebook.cells for out in cell.get("outputs", ()) if "execution_count" in out
    ]
    roll, played, odds, figure, verdict = shown
    assert "Mean 7," in roll["text/html"] and "<img" in odds["text/html"] and "gives" in played["text/html"]
    assert "image/png" in figure
    assert "Warning" not in str([cell.get("outputs") for cell in notebook.cells])
    assert all(word in verdict["text/html"] for word in (">axe<", ">sword<", ">exact<"))
