import math
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import dicesim
from tests.report.kinds import LABELS, MEASURES, every_kind
from tests.support import dice


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_each_measure_has_a_sheet_of_querys_numbers_and_no_label_is_a_formula(run, cli):
    run(every_kind())
    assert cli("export", "out", "new/raid.xlsx").status == 0
    assert [path.name for path in Path("new").iterdir()] == ["raid.xlsx"]
    book = openpyxl.load_workbook("new/raid.xlsx")
    assert [name for name in book.sheetnames if " " not in name] == ["Findings", *MEASURES]
    shows = {"score N or more": "at_least", "share distribution": "probability"} | dict.fromkeys(MEASURES)
    for name, show in shows.items():
        header, *rows = book[name].values
        got, wanted = (
            pd.DataFrame(rows, columns=header),
            dicesim.query("out", measure=name.split()[0], show=show),
        )
        for column in wanted:
            if wanted[column].dtype.kind == "f":
                assert all(not isinstance(value, str) for value in got[column])
                np.testing.assert_allclose(got[column].astype(float), wanted[column], rtol=1e-15)
            else:
                assert list(got[column]) == list(wanted[column])
        assert list(dict.fromkeys(got["die"])) == LABELS
        assert book[name].freeze_panes == "C2"
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert "%" in book["won"]["C2"].number_format and "%" not in book["score"]["C2"].number_format
    prose = "\n".join(line or "" for (line,) in book["Findings"].values)
    assert all(part in prose for part in ("highest", "Roll for <b>loot</b>.", "model: raid.py:raid", "seed"))


def test_sheet_names_that_excel_would_refuse_are_changed(run, cli):
    names = ["history", "findings", "a" * 40 + "x", "a" * 40 + "y"]
    fields = "".join(f"    {name}: bool\n" for name in names)
    Path("g.py").write_text(
        f"import dicesim, typing\nclass R(typing.NamedTuple):\n{fields}"
        "@dicesim.model\ndef g(dice) -> R:\n    return R(*[dice.d(2) == 1] * 4)\n"
    )
    run({"model": "g.py:g", "trials": 10})
    assert cli("export", "out", "g.xlsx").status == 0
    assert openpyxl.load_workbook("g.xlsx").sheetnames[1:] == [
        "history_",
        "findings_",
        "a" * 31,
        "a" * 30 + "_",
    ]


@pytest.mark.thorough
def test_past_excels_rows_it_says_what_to_narrow_and_keeps_the_old_file(run, cli):
    run(dice("d600000", "d600001", trials=10))
    assert cli("export", "out", "a.xlsx").status == 0
    before = Path("a.xlsx").read_bytes()
    assert "--show at_least" in str(list(openpyxl.load_workbook("a.xlsx")["Findings"].values))
    refused = cli("export", "out", "a.xlsx", "--show", "probability")
    assert (
        refused.status == 2
        and "1,200,002 rows" in refused.err
        and "roll (2 labels) or outcome" in refused.err
    )
    assert Path("a.xlsx").read_bytes() == before
    assert cli("export", "out", "a.xlsx", "--show", "probability", "--where", "outcome=7").status == 0
    header, first, _ = openpyxl.load_workbook("a.xlsx")["total"].values
    assert math.isclose(first[header.index("probability_exact")], 1 / 600000)
    assert "ends in .xlsx" in cli("export", "out", "a.csv").err
