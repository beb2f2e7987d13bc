import csv
import io
import re
import subprocess
import sys

import pytest
from scipy import stats

import dicesim
from tests.support import dice

UNSOLVABLE = "a = 60d20; highest(a, 30) - lowest(a, 30) + matches(a) - matches(a) + 2 * lowest(a, 30)"


def test_json_has_one_object_for_each_roll(cli):
    two, minus = cli("odds", "2D6\xa0×\xa02", "-d4", "--format", "json", "--at-least", 5).json()
    assert set(two) == {
        *("roll", "reading", "method", "expected_value", "std_dev", "probability", "at_least", "truncated")
    }
    assert (two["method"], two["truncated"]) == ("exact", 0)
    assert [two["expected_value"], two["std_dev"]] == pytest.approx([14, 2 * (35 / 6) ** 0.5])
    assert two["probability"] == pytest.approx({str(2 * n): (6 - abs(n - 7)) / 36 for n in range(2, 13)})
    assert two["at_least"]["5"] == two["at_least"]["6"] == pytest.approx(35 / 36)
    assert minus["at_least"] == {"-4": 1, "-3": 0.75, "-2": 0.5, "-1": 0.25, "5": 0}


def test_csv_has_a_row_for_each_outcome(cli):
    rows = list(csv.DictReader(io.StringIO(cli("odds", "d4", "dF", "--format", "csv").out)))
    assert [int(row["outcome"]) for row in rows] == [1, 2, 3, 4, -1, 0, 1]
    assert [float(row["at_least"]) for row in rows[:4]] == [1, 0.75, 0.5, 0.25]


def test_the_chart_sets_rolls_side_by_side(cli):
    lines = cli("odds", "d4", "2d2").out.splitlines()
    assert re.search(r"^ +3 +25\.00% +50\.00% +█+.? +50\.00% +75\.00% +█+$", lines[-2])


@pytest.mark.slow
@pytest.mark.parametrize("roll", ["1000d6", "d6!", "d1000000", "d100*1000", "7"])
def test_any_chart_is_short_and_accounts_for_every_outcome(cli, roll):
    lines = cli("odds", roll).out.split("at least\n")[1].splitlines()
    assert len(lines) <= 41
    assert sum(float(re.search(r"([\d.e-]+)%", line)[1]) for line in lines if "%" in line) == pytest.approx(
        100, abs=0.2
    )


def test_a_tiny_tail_keeps_its_digits():
    assert dicesim.odds("100d6").at_least[600] == pytest.approx(6.0**-100, rel=1e-9, abs=0)


@pytest.mark.thorough
def test_past_the_budget_odds_simulates_and_a_sweep_carries_nan(cli, run):
    (answer,) = cli("odds", UNSOLVABLE, "--format", "json").json()
    assert (answer["method"], answer["trials"]) == ("simulated", 10**7)
    # The roll is 60d20 in disguise.
    error = stats.randint(1, 21).std() * (60 / 10**7) ** 0.5
    assert answer["expected_value"] == pytest.approx(630, abs=4 * error)
    assert answer["expected_value_high"] - answer["expected_value"] == pytest.approx(1.96 * error, rel=0.01)
    assert answer["at_least_low"]["630"] < answer["at_least"]["630"] < answer["at_least_high"]["630"]
    data = run(dice(UNSOLVABLE))
    assert data.expected_value_exact.isnull().all()
    assert data.at_least_exact.isnull().all()


def test_an_exact_answer_imports_no_heavy_library():
    code = (
        "import sys; from dicesim.cli.main import invoke; invoke(['odds', '5d10!!kh3']); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "mean 24.512605" in loaded
    heavy = {"prefect", "dask", "distributed", "xarray", "numba", "scipy", "pandas", "pydantic"}
    assert not heavy & set(loaded.split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name a roll"),
        (["2d6", "+", "3"], "'2d6 + 3'"),
        (["2d6r1"], "ro1"),
        (["d6", "--atleast"], "--at-least"),
    ],
)
def test_a_mistake_is_explained(cli, arguments, words):
    done = cli("odds", *arguments)
    assert (done.status, done.out) == (2, "")
    assert words in done.err


def test_any_number_may_be_looked_up():
    exploding = dicesim.odds("d6!")
    assert [exploding.at_least[n] for n in (-5, 6, 10**6)] == pytest.approx(
        [1, 1 / 6, float("nan")], nan_ok=True
    )
    assert exploding.probability[6] == 0


def test_the_chance_of_at_most_and_of_exactly_a_total(cli):
    flags = ["--at-most", 4, "--exactly", 7]
    assert "  4 or less: 16.6667%\n  exactly 7: 16.6667%\n" in cli("odds", "2d6", *flags).out
    (found,) = cli("odds", "2d6", "--at-most", 1, "--exactly", 13, "--format", "json").json()
    assert (found["at_most"]["1"], found["at_most"]["12"], found["probability"]["13"]) == (0, 1, 0)
    header, first, second = cli("odds", "2d6", *flags, "--format", "csv").out.splitlines()
    rows = [dict(zip(header.split(","), row.split(","), strict=True)) for row in (first, second)]
    assert [float(row["at_most"]) for row in rows] == pytest.approx([6 / 36, 21 / 36])
    assert dicesim.odds("100d6").at_most[100] == pytest.approx(6.0**-100, rel=1e-9, abs=0)
