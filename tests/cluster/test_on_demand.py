"""A cluster is started only for work that is worth one, and the counts do not depend on where work ran."""

import psutil
import pytest

import dicesim
from dicesim.cluster import connecting, on_demand
from tests.support import assert_counts_are_the_kernels, dice, finish, start, sweep_file

pytestmark = pytest.mark.slow
BARE = {"no_prefect": True, "no_report": True}


@pytest.mark.parametrize(("worth", "trials", "clusters"), [(60, 1000, 0), (0, 2e7, 1)])
def test_short_work_starts_no_cluster_and_long_work_is_handed_over(monkeypatch, worth, trials, clusters):
    started, connect = [], connecting.connect

    def connect_and_wait(*given, **options):
        started.append(workers := connect(*given, **options))
        workers._client.wait_for_workers(1, 120)
        return workers

    monkeypatch.setattr(connecting, "connect", connect_and_wait)
    monkeypatch.setattr(on_demand, "WORTH_A_CLUSTER_SECONDS", worth)
    sweep, before = dice("200d6kh3", "200d8kh3", trials=trials, exact=False), set(psutil.Process().children())
    assert_counts_are_the_kernels(dicesim.run(sweep, "out", workers=1, **BARE), sweep)
    assert len(started) == clusters
    assert set(psutil.Process().children()) <= before


@pytest.mark.thorough
def test_a_prefect_server_that_cannot_start_is_told_and_costs_no_result(tmp_path, monkeypatch):
    (tmp_path / "home").write_text("a file, where Prefect needs a folder")
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home" / "prefect"))
    done = finish(start("run", sweep_file(dice("d6")), "--out", "out", "--no-report"))
    assert done.status == 1 and "PREFECT_HOME" in done.err and "Traceback" not in done.err
    assert "3.5" in done.out or "To go on" in done.err
