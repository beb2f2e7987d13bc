"""Results that an earlier release stored must open, verify and extend in every later one.

The archives are never regenerated: if a test here fails, mend the code. A new format adds new archives.
Each holds a `results` folder and, in `extended`, the datasets of one undisturbed run with more trials.
"""

from pathlib import Path

import pytest
import xarray as xr

import dicesim
from dicesim.analysis.results import Results
from tests.compatibility.archives import IS_THEIR_PYTHON, unpack, upgraded_sweep

pytestmark = pytest.mark.filterwarnings("ignore:The exact answers .* are not trusted")

MEASURES = {
    "format-1/dice": ["total"],
    "format-1/mario-party": ["spaces", "coins", "success"],
    "format-1/monopoly-walk": ["landings", "groups", "rent", "payback", "square_rent", "square_payback"],
    "format-1/monopoly-game": ["wins", "wins_by_seat", "rounds", "finished", "finish"],
    "format-1/own-game": ["won", "margin"],
}
# These were made by the release 2be4765. The notebook's game imports `Dice` and `model`.
MEASURES |= {name.replace("format-1", "first-release"): measures for name, measures in MEASURES.items()}
MEASURES |= {"first-release/own-game": ["result"], "first-release/notebook-game": ["hit", "damage"]}

# Format 3: a game that reads a file and decides, with every kind of result; a paired sweep; and a race.
MEASURES |= {
    "second-release/every-kind": ["won", "share", "grade", "bonus", "loot"],
    "second-release/paired": ["total"],
    "second-release/race": ["total"],
}

# Games that do not decide: a paired one with every kind of result, and a race. The trials of both are kept.
MEASURES |= {
    "second-release/paired-game": ["won", "score", "share", "grade", "bonus", "loot"],
    "second-release/race-game": ["result"],
}

# Its first cell was compiled, and its second was not.
MEASURES |= {"second-release/compiled": ["result"]}

# Format 4: paired learned play, an equilibrium, a sample with series and sets, and a race.
MEASURES |= {
    "third-release/learned": ["score", "by_round", "boxes"],
    "third-release/secrets": ["result"],
    "third-release/sample": ["rounds", "places", "faces"],
    "third-release/race": ["total"],
}

# The trials of a game that decides, or that was compiled, may be wrong.
PLAYED_AGAIN = {"first-release/own-game", "second-release/every-kind"}
PARTLY_PLAYED_AGAIN = {"second-release/compiled": {"sides": 6}}


@pytest.fixture(params=MEASURES)
def archive(request):
    return request.param


@pytest.fixture
def measures(archive):
    """Unpacks one archive into the test's folder, and names its measures."""
    unpack(archive)
    return MEASURES[archive]


def published(folder, measure):
    return xr.open_zarr(f"{folder}/{measure}.zarr", chunks=None).load()


def assert_holds_all_of(found, pinned):
    """A later release may add variables, and round the last digits of a float differently."""
    assert found.attrs["complete"]
    for name in ("model", "measure", "seed"):
        assert found.attrs[name] == pinned.attrs[name]
    for name, variable in pinned.variables.items():
        if name.endswith(("_low", "_high")):
            assert_same_interval_unless_corrected(found, pinned, name)
        elif variable.dtype.kind == "f":
            xr.testing.assert_allclose(found.variables[name], variable, rtol=1e-9, atol=1e-12)
        else:
            assert found[name].dims == variable.dims, name
            assert found[name].values.tolist() == variable.values.tolist(), name


def assert_same_interval_unless_corrected(found, pinned, name):
    """Their intervals were too narrow for few events, and wrong for means that had shown no spread."""
    stem, _, end = name.rpartition("_")
    value, trials = pinned[stem], pinned.get("valid", pinned.trials)
    events = ((value if end == "low" else 1 - value) * trials).round()
    has_few_events = (value >= 0) & (value <= 1) & (events <= 22)
    is_wider = found[name] < pinned[name] if end == "low" else found[name] > pinned[name]
    is_corrected = has_few_events & is_wider
    if stem == "expected_value":
        is_constant = (found.std_dev_exact == 0) & (found[name] == value)
        is_corrected |= (pinned.expected_value_se == 0) & (is_wider | is_constant | found[name].isnull())
    expected = found[name].where(is_corrected, pinned[name]).variable
    xr.testing.assert_allclose(found.variables[name], expected, rtol=1e-9, atol=1e-12)


@pytest.mark.slow
def test_stored_results_open_whole_with_and_without_dicesim(measures):
    for measure in measures:
        assert_holds_all_of(dicesim.open("results", measure), published("results", measure))


@pytest.mark.slow
def test_stored_results_pass_verification(measures, cli):
    finished = cli("verify", "results")
    assert finished.status == 0, finished.out + finished.err


@pytest.mark.thorough(keep_every=2)
def test_stored_results_extend_to_the_pinned_counts(archive, measures, cli, client):
    before = dicesim.open("results").trials
    after = published("extended", measures[0]).trials
    target = after.max().item()
    quickly = ["--no-prefect", "--no-report", "--scheduler", client.scheduler.address]

    command = ["resume", "results", "--trust"]
    if archive == "second-release/every-kind":  # It decides, so it must first say what is seen.
        Path("goal.txt").write_text("4")
        command = ["run", upgraded_sweep(), "--out", "results"]
    finished = cli(*command, "--trials", target, *quickly)

    if Results.read("results").sweep.holds_code and not IS_THEIR_PYTHON and archive not in PLAYED_AGAIN:
        assert (finished.status, "played under Python 3.11" in finished.err) == (2, True)
        return
    assert finished.status == 0, finished.err
    assert finished.err.count("are played again") == (archive in {*PLAYED_AGAIN, *PARTLY_PLAYED_AGAIN})
    if archive in PLAYED_AGAIN:
        before = 0
    elif archive in PARTLY_PLAYED_AGAIN:
        before = before.load().copy()
        before.loc[PARTLY_PLAYED_AGAIN[archive]] = 0
    # Starting afresh would reach the same counts, so the stored trials must be seen to be kept.
    assert f"Simulated {(after - before).sum().item():,} trials" in finished.err
    for measure in measures:
        found, pinned = published("results", measure), published("extended", measure)
        if (
            "truncated" in pinned and pinned.truncated.isnull().any()
        ):  # A later solver may answer for more cells.
            pinned = pinned.drop_vars([name for name in pinned if name.endswith(("_exact", "truncated"))])
            found = found.sel({dim: pinned[dim] for dim in ("outcome", "threshold") if dim in pinned.dims})
        for name in {"probability_exact", "at_least_exact"} & set(pinned):
            # A cell that is solved again withholds the chances that lack nine digits, and no others.
            lacks_digits = found[name].isnull() & (pinned[name] < 1e9 * found.truncated)
            found[name] = found[name].where(~lacks_digits, pinned[name])
        assert_holds_all_of(found, pinned)
