"""Cells that an earlier release may have played compiled are played again, and only those.

In the archive `compiled`, the first revision played `sides=6` compiled. The second, which is plain, added
`sides=8`. Each cell has 300 trials.
"""

import shutil
from dataclasses import replace

import pytest

from dicesim.analysis.results import Results
from dicesim.core.measures.record import Record
from dicesim.store.migrations import origins
from tests.compatibility.archives import under_their_python, unpack

pytestmark = under_their_python


@pytest.fixture
def resume(cli, client):
    def resume(folder, *flags):
        quickly = ["--no-prefect", "--no-report", "--scheduler", client.scheduler.address]
        done = cli("resume", folder, "--trust", *flags, *quickly)
        assert done.status == 0, done.err
        return done.err

    return resume


def trials(folder):
    return [record.trials for record in Results.read(folder).records]


@pytest.mark.slow
def test_a_cell_that_any_revision_compiled_is_played_again_once_and_wins_no_merge(cli, resume):
    unpack("second-release/compiled")
    shutil.copytree("results", "old")
    said = resume("results", "--trials", 200)
    assert said.count("The trials of 1 cell are played again") == 1
    assert "Simulated 200 trials" in said
    assert trials("results") == [200, 300]

    shutil.copytree("old/ledger/segments", "results/ledger/segments", dirs_exist_ok=True)
    assert cli("merge", "results", "old").status == cli("merge", "old", "results").status == 0
    assert trials("results") == trials("old") == [200, 300]

    for folder in ("results", "old"):
        said = resume(folder, "--trials", 700)
        assert ("played again" in said, "Simulated 900 trials" in said) == (False, True)


@pytest.mark.parametrize(
    ("source", "may_be_miscounted"),
    [
        ("@model\ndef roll(dice): 'It is not compiled.'", False),
        ("@model(compiled=False)\ndef roll(dice): ...", False),
        ("@model\ndef roll(dice): ...\n@model(compiled=True)\ndef other(dice): ...", False),
        ("@model(compiled=FAST)\ndef roll(dice): ...", True),
        ("@model(**{'compiled': True})\ndef roll(dice): ...", True),
        ("fast = model(compiled=True)\n@fast\ndef roll(dice): ...", True),
        ("@model(compiled=True)\ndef other(dice): ...\nroll = other", True),
    ],
)
def test_stored_source_counts_as_compiled_unless_it_plainly_is_not(source, may_be_miscounted):
    unpack("second-release/compiled")
    results = Results.read("results")
    sweep = replace(results.sweep, files={"roll.py": source})
    [origin] = origins(results.storage, [sweep], {sweep.keys[0]: Record(trials=300)}).values()
    assert origin == ({"3.11"}, may_be_miscounted)
