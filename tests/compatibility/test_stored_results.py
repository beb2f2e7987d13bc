"""Results that an earlier release stored must open, verify and extend in every later one.

The archives are never regenerated: if a test here fails, mend the code. A new format adds new archives.
Each holds a `results` folder and, in `extended`, the datasets of one undisturbed run with more trials.
"""

import tarfile
from pathlib import Path

import pytest
import xarray as xr

import dicesim

pytestmark = pytest.mark.filterwarnings("ignore:The exact answers .* are not trusted")

MEASURES = {
    "format-1/dice": ["total"],
    "format-1/mario-party": ["spaces", "coins", "success"],
    "format-1/monopoly-walk": ["landings", "groups", "rent", "payback", "square_rent", "square_payback"],
    "format-1/monopoly-game": ["wins", "wins_by_seat", "rounds", "finished", "finish"],
    "format-1/own-game": ["won", "margin"],
}
# These were made by the first release's own commit, 2be4765. The notebook's game imports `Dice` and `model`.
MEASURES |= {name.replace("format-1", "first-release"): measures for name, measures in MEASURES.items()}
MEASURES |= {"first-release/own-game": ["result"], "first-release/notebook-game": ["hit", "damage"]}

# Format 3: a game that reads a file and decides, with every kind of result; a paired sweep; and a race.
MEASURES |= {
    "second-release/every-kind": ["won", "share", "grade", "bonus", "loot"],
    "second-release/paired": ["total"],
    "second-release/race": ["total"],
}


@pytest.fixture(params=MEASURES)
def measures(request):
    """Unpacks one archive into the test's folder, and names its measures."""
    with tarfile.open(Path(__file__).parent / f"{request.param}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.4 and later.
        archive.extractall()
    return MEASURES[request.param]


def published(folder, measure):
    return xr.open_zarr(f"{folder}/{measure}.zarr", chunks=None).load()


def assert_holds_all_of(found, pinned):
    """A later release may add variables, and round the last digits of a float differently."""
    assert found.attrs["complete"]
    for name in ("model", "measure", "seed"):
        assert found.attrs[name] == pinned.attrs[name]
    for name, variable in pinned.variables.items():
        if variable.dtype.kind == "f":
            xr.testing.assert_allclose(found.variables[name], variable, rtol=1e-9, atol=1e-12)
        else:
            assert found[name].dims == variable.dims, name
            assert found[name].values.tolist() == variable.values.tolist(), name


def test_stored_results_open_whole_with_and_without_dicesim(measures):
    for measure in measures:
        assert_holds_all_of(dicesim.open("results", measure), published("results", measure))


def test_stored_results_pass_verification(measures, cli):
    finished = cli("verify", "results")
    assert finished.status == 0, finished.out + finished.err


def test_stored_results_extend_to_the_pinned_counts(measures, cli, client):
    before = dicesim.open("results").trials
    after = published("extended", measures[0]).trials
    target = after.max().item()
    quickly = ["--no-prefect", "--no-report", "--scheduler", client.scheduler.address]

    finished = cli("resume", "results", "--trials", target, "--trust", *quickly)

    assert finished.status == 0, finished.err
    if "are played again" in finished.err:  # An earlier release's trials of a game that decides may be wrong.
        assert measures == MEASURES["second-release/every-kind"]
        before = 0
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
