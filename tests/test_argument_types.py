"""From Python, an argument of the wrong type gets a message of dicesim's own."""

import pytest

import dicesim
from tests.support import dice


def test_a_list_in_place_of_one_name_path_or_number_is_refused(run):
    data = run(dice("d4", "d6"))
    calls = [
        (dicesim.query, {"dir": "out"}, "dir measure show average_over wide revision"),
        (dicesim.open, {"dir": "out"}, "dir measure revision"),
        (dicesim.best, {"dataset": data, "among": "roll"}, "places"),
        (dicesim.run, {"sweep": dice("d4"), "dry_run": True}, "out cluster wait trial_timeout"),
    ]
    for function, others, names in calls:
        for name in names.split():
            with pytest.raises(dicesim.DicesimError, match=r"not (by )?the (list \[3\]|int 3)"):
                function(**others | {name: [3]})
