import os
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from dicesim.flows._embedded import EmbeddedServer
from tests.cluster.strangers import assert_prefect_refuses_strangers
from tests.support import dice, finish, start, sweep_file

SCRIPT = """
import dicesim
data = dicesim.run({"model": "dice", "name": "scripted", "trials": 99, "params": {"roll": "2d6"}}, workers=1)
print(data.expected_value_exact.item())
"""


@pytest.mark.slow
def test_a_script_with_no_main_guard_runs_a_flow_whose_four_tasks_are_recorded(proxy):
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "script.py"], env=os.environ | proxy, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert round(float(done.stdout), 9) == 7
    assert len(done.stderr.splitlines()) <= 6, done.stderr
    with closing(sqlite3.connect(Path(os.environ["PREFECT_HOME"], "prefect.db"))) as history:
        tasks = history.execute(
            "select t.name, t.state_type from task_run t join flow_run f on f.id = t.flow_run_id"
            " where f.name = 'scripted' and f.state_type = 'COMPLETED' order by t.start_time"
        ).fetchall()
        (artifact,) = history.execute("select data from artifact where key = 'dicesim-scripted-findings'")
    assert "7" in artifact[0]
    steps = [(name.split("-")[0], state) for name, state in tasks]
    assert steps == [(name, "COMPLETED") for name in ("plan", "simulate", "aggregate", "report")]


@pytest.mark.slow
def test_the_private_server_admits_only_its_own_run_whatever_the_users_settings(monkeypatch):
    monkeypatch.setenv("PREFECT_SERVER_CORS_ALLOWED_ORIGINS", "*")
    monkeypatch.setenv("PREFECT_SERVER_API_AUTH_STRING", "dicesim:")
    with ExitStack() as stack:
        server = EmbeddedServer(stack)
        server.wait_until_ready("")
        assert_prefect_refuses_strangers(server.address, server.password)


@pytest.mark.slow
def test_an_unreachable_prefect_server_is_named(free_port):
    address = f"http://127.0.0.1:{free_port}/api"
    done = finish(start("run", sweep_file(dice("d6")), env=os.environ | {"PREFECT_API_URL": address}))
    assert done.status == 1
    assert f"Cannot reach the Prefect server at {address}" in done.err
    assert "Traceback" not in done.err
