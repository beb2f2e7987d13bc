import pytest

from tests.support import dice, finish, start, sweep_file


@pytest.mark.thorough
@pytest.mark.parametrize(("between", "status"), [("3..4", 0), ("5..6", 1), ("3.5..4", 3)])
def test_a_run_through_prefect_ends_with_the_status_of_its_expectations(between, status):
    sweep = sweep_file(dice("d6", exact=False, expect=[{"between": between}]))
    done = finish(start("run", sweep, "--workers", 1, "--no-report"))
    assert done.status == status, done.err
    assert "the mean of total should be" in done.err
    assert "Traceback" not in done.err
