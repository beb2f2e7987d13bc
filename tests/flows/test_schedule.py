"""Schedules, on one real `prefect server`."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil
import pytest
import xarray as xr

from dicesim.engine.job import job_of_folder
from dicesim.engine.options import Options
from dicesim.engine.reporter import Reporter
from dicesim.flows._turns import is_in_use, take_turn
from dicesim.store.locations import open_storage
from dicesim.store.revisions import latest_sweep
from tests.learned_games import learned, weights_and_counts
from tests.support import DICESIM, ROOT, all_ended, dice, finish, saved_trials, start, sweep_file, wait_until

pytestmark = pytest.mark.slow

PREFECT = [sys.executable, "-m", "prefect"]
YEARLY = "0 0 1 1 *"
QUICKLY = ["--workers", "1", "--no-report"]
ENDLESS = 10**12


class Server:
    def __init__(self, address):
        self.api = httpx.Client(base_url=address, timeout=60, trust_env=False)
        polling = {"PREFECT_RUNNER_POLL_FREQUENCY": "1", "PREFECT_WORKER_QUERY_SECONDS": "1"}
        self.env = os.environ | polling | {"PREFECT_API_URL": address}

    def is_up(self):
        with suppress(httpx.TransportError):
            return self.api.get("/health").is_success

    def ask(self, method, path, body=None):
        def answered():  # 503 means that SQLite is busy, and Prefect's own client tries again too.
            response = self.api.request(method, path, json=body)
            return response.status_code != 503 and response

        response = wait_until(answered).raise_for_status()
        return response.json() if response.content else None

    def get(self, path):
        return self.ask("GET", path)

    def post(self, path, **body):
        return self.ask("POST", path, body)

    def deployment_into(self, folder):
        everything = self.post("/deployments/filter")
        return next(
            (d for d in everything if d["parameters"].get("out") == str(Path(folder).resolve())), None
        )

    def fire(self, deployment, **parameters):
        return self.post(f"/deployments/{deployment['id']}/create_flow_run", parameters=parameters)["id"]

    def ending(self, run):
        def ended():
            found = self.get(f"/flow_runs/{run}")
            return found["state_type"] in ("COMPLETED", "FAILED", "CANCELLED") and found

        return wait_until(ended)

    def pick_ups(self, deployment):
        runs = self.post("/flow_runs/filter", deployments={"id": {"any_": [deployment["id"]]}})
        return [run["id"] for run in sorted(runs, key=lambda run: run["name"]) if "-pick-up-" in run["name"]]

    def artifacts(self, run):
        found = self.post("/artifacts/filter", flow_runs={"id": {"any_": [run]}})
        return {artifact["type"]: artifact["data"] for artifact in found}

    def log(self, run):
        lines = self.post("/logs/filter", logs={"flow_run_id": {"any_": [run]}})
        return "\n".join(line["message"] for line in lines)


@contextmanager
def running(command, log, env):
    with Path(log).open("w") as file:
        process = psutil.Popen(command, stdout=file, stderr=file, env=env)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                each.kill()
        process.wait()


@pytest.fixture(scope="module")
def server(tmp_path_factory, prefect_home):
    home = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*PREFECT, "server", "start", "--host", "127.0.0.1", "--port", str(port), "--no-ui"]
    env = os.environ | {"PREFECT_HOME": str(home), "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "1"}
    with running(command, home / "log", env) as process:
        server = Server(f"http://127.0.0.1:{port}/api")
        wait_until(lambda: server.is_up() or process.poll() is not None)
        assert process.poll() is None, (home / "log").read_text()
        yield server
        server.api.close()


@contextmanager
def serving(server, *options, env=None):
    command = [*DICESIM, "schedule", "sweep.yaml", "--out", "out", *QUICKLY, *options]
    with running(command, "serving.log", server.env | (env or {})) as process:
        wait_until(lambda: "Serving" in Path("serving.log").read_text() or process.poll() is not None)
        assert process.poll() is None, Path("serving.log").read_text()
        yield process, server.deployment_into("out")


@pytest.fixture
def command(server, cli):
    """Runs a command in this process, against the server."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: server.env["PREFECT_API_URL"]}):
        yield cli


def listed(command, *changes):
    rows = command("schedules", *changes, "--format", "json").json()
    return next((row for row in rows if row["folder"] == str(Path("out").resolve())), None)


def target():
    return latest_sweep(open_storage("out")).trials


@pytest.mark.thorough
def test_each_firing_rereads_the_file_and_adds_exactly_its_trials_and_bad_input_is_not_retried(
    server, command
):
    sweep_file(dice("2d6", trials=1000))
    with serving(server, "--cron", YEARLY, "--timezone", "asia/tokyo", "--add-trials", "500") as served:
        process, deployment = served
        (timetable,) = deployment["schedules"]
        assert (timetable["schedule"]["cron"], timetable["schedule"]["timezone"]) == (YEARLY, "Asia/Tokyo")
        assert deployment["parameters"]["sweep"] == str(Path("sweep.yaml").absolute())

        # The server's own clock makes the first firing, a few seconds from now.
        soon = (datetime.now(UTC) + timedelta(seconds=8)).strftime("%M %H %d %m * %S")
        path = f"/deployments/{deployment['id']}/schedules"
        server.ask("POST", path, [{"schedule": {"cron": soon}, "active": True}])
        begun = {"state": {"type": {"not_any_": ["SCHEDULED"]}}}
        mine = {"id": {"any_": [deployment["id"]]}}
        (first,) = wait_until(lambda: server.post("/flow_runs/filter", flow_runs=begun, deployments=mine))
        assert server.ending(first["id"])["state_type"] == "COMPLETED"
        assert first["auto_scheduled"]
        assert saved_trials("out") == 1500

        sweep_file(dice("2d6", "d8", trials=1000))
        second = server.fire(deployment)
        assert server.ending(second)["state_type"] == "COMPLETED"
        assert (target(), saved_trials("out")) == (2000, 2 * 2000)
        shown = server.artifacts(second)
        assert shown["progress"] == 100
        assert "2d6" in shown["markdown"]
        wait_until(lambda: "Simulated 2,500 trials" in server.log(second))

        sweep_file(dice("2d"))
        bad = server.ending(server.fire(deployment))
        assert (bad["state_type"], bad["run_count"], target()) == ("FAILED", 1, 2000)
        assert "sweep.yaml" in bad["state"]["message"]
        row = listed(command)
        assert row["last_result"] == "failed"
        timetables = zip(row["timetable"].split("; "), row["timezone"].split("; "), strict=True)
        assert dict(timetables) == {YEARLY: "Asia/Tokyo", soon: "UTC"}
        assert "sweep.yaml" in row["last_error"]

        wait_until(lambda: not process.children())
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    assert "Traceback" not in Path("serving.log").read_text()
    assert server.deployment_into("out")["paused"]


@pytest.mark.thorough
def test_a_killed_run_is_picked_up_and_adds_nothing_nor_overlaps_and_cancelling_saves(server):
    sweep_file(dice("2d6", trials=ENDLESS))
    with serving(server, "--cron", YEARLY, "--add-trials", "7") as (process, deployment):
        run = server.fire(deployment)
        wait_until(lambda: saved_trials("out"))
        assert server.ending(server.fire(deployment))["state_type"] == "CANCELLED"

        killed = process.children(recursive=True)
        (driver,) = process.children()
        driver.kill()
        wait_until(lambda: all_ended(killed))
        before = saved_trials("out")
        wait_until(lambda: saved_trials("out") > before)
        assert server.get(f"/flow_runs/{run}")["state_type"] == "CRASHED"
        (run,) = server.pick_ups(deployment)
        assert target() == ENDLESS + 7

        working, before = process.children(recursive=True), saved_trials("out")
        server.post(f"/flow_runs/{run}/set_state", state={"type": "CANCELLING"})
        assert server.ending(run)["state_type"] == "CANCELLED"
        wait_until(lambda: all_ended(working))
        assert saved_trials("out") >= before
        # Datasets are published on the way out, after the last save: a run that is merely killed has none.
        assert xr.open_zarr(next(Path("out").glob("*.zarr")))["trials"].sum() == saved_trials("out")
        assert "Finished work is saved" in Path("serving.log").read_text()


def test_a_schedule_is_paused_unpaused_scheduled_again_and_deleted_in_mid_run(server, command, proxy):
    sweep_file(dice("2d6", trials=ENDLESS))
    server.post("/work_pools/", name="before", type="process")
    assert (
        command("schedule", "sweep.yaml", "--out", "out", "--cron", YEARLY, "--work-pool", "before").status
        == 0
    )
    new_year = f"{datetime.now(UTC).year + 1}-01-01T00:00:00+00:00"
    assert [listed(command)[key] for key in ("timetable", "state", "next_run")] == [
        YEARLY,
        "no worker",
        new_year,
    ]

    # As `prefect deployment schedule pause` does it.
    paused = server.deployment_into("out")
    path = f"/deployments/{paused['id']}/schedules/{paused['schedules'][0]['id']}"
    server.ask("PATCH", path, {"active": False})
    assert [listed(command)[key] for key in ("state", "next_run")] == ["paused", None]

    with serving(server, "--cron", YEARLY, env=proxy) as (process, deployment):
        assert deployment["schedules"][0]["active"]
        assert deployment["work_pool_name"] is None
        server.fire(deployment)
        wait_until(lambda: saved_trials("out"))
        assert server.ending(server.fire(deployment))["state_type"] == "CANCELLED"
        assert [listed(command, "--pause", "out/")[key] for key in ("state", "last_result")] == [
            "paused",
            "running",
        ]
        wait_until(lambda: "is paused" in Path("serving.log").read_text())
        assert [listed(command, "--unpause", "./out")[key] for key in ("state", "next_run")] == [
            "active",
            new_year,
        ]

        for wrong, message in [("oot", "There is no schedule for"), ("out", "only one of"), ("", "needs a")]:
            done = command("schedules", "--pause", "out", "--delete", wrong)
            assert (done.status, message in done.err) == (2, True)
        assert listed(command)["state"] == "active"

        working = process.children(recursive=True)
        server.ask("DELETE", f"/deployments/{deployment['id']}")
        assert process.wait(120) == 0
        wait_until(lambda: all_ended(working))
    log = Path("serving.log").read_text()
    assert "Finished work is saved" in log
    assert "The schedule was deleted" in log
    assert "Traceback" not in log


@pytest.mark.thorough
def test_a_run_that_dies_with_its_worker_is_picked_up_by_the_next_and_adds_nothing(server, command):
    sweep_file(dice("2d6", trials=ENDLESS))
    server.post("/work_pools/", name="mortal", type="process")
    options = ["--out", "out", "--cron", YEARLY, "--add-trials", "7", "--work-pool", "mortal", *QUICKLY]
    assert command("schedule", "sweep.yaml", *options).status == 0
    # A minute is long to wait. This is still longer than the time between heartbeats.
    (silence,) = server.post(
        "/automations/filter", automations={"name": {"any_": ["dicesim: notice a silent run"]}}
    )
    sooner = {key: silence[key] for key in ("name", "actions")} | {
        "trigger": silence["trigger"] | {"within": 25}
    }
    server.ask("PUT", f"/automations/{silence['id']}", sooner)

    run = server.fire(server.deployment_into("out"))
    worker = [*PREFECT, "worker", "start", "--pool", "mortal"]
    with running(worker, "first.log", server.env):
        wait_until(lambda: saved_trials("out"))
    with running(worker, "second.log", server.env):
        wait_until(lambda: server.get(f"/flow_runs/{run}")["run_count"] == 2, 120)
        before = saved_trials("out")
        wait_until(lambda: saved_trials("out") > before)
        assert target() == ENDLESS + 7
        assert server.deployment_into("out")["global_concurrency_limit"]["active_slots"] == 1
        states = [state["name"] for state in server.get(f"/flow_run_states/?flow_run_id={run}")]
        assert states.count("WorkerLost") == 1

        assert listed(command, "--delete", "out") is None
        assert server.get(f"/flow_runs/{run}")["state_type"] == "CANCELLED"
        assert not is_in_use("out")


@pytest.mark.thorough
def test_each_firing_of_a_learned_sweep_adds_trials_by_the_same_learners(server):
    sweep_file(learned())
    with serving(server, "--cron", YEARLY, "--add-trials", "100") as (_, deployment):
        found = []
        for trials in (700, 800):
            assert server.ending(server.fire(deployment))["state_type"] == "COMPLETED"
            assert saved_trials("out") == trials
            written = [path.stat().st_mtime_ns for path in sorted(Path("out/ledger/learners").iterdir())]
            found.append((weights_and_counts("out")[0], written))
    assert found[0] == found[1]


@pytest.mark.thorough
def test_a_failed_run_is_retried_twice_and_adds_its_trials_once(server, free_port):
    sweep_file(dice("d6", trials=1000))
    with serving(server, "--cron", YEARLY, "--add-trials", "500") as (_, deployment):
        nowhere = f"tcp://127.0.0.1:{free_port}"
        failed = server.ending(server.fire(deployment, workers=None, scheduler=nowhere, wait=0.2))
    assert (failed["state_type"], failed["run_count"], target()) == ("FAILED", 3, 1500)
    assert "Traceback" not in Path("serving.log").read_text()


@pytest.mark.thorough
def test_a_run_that_fails_an_expectation_fails_without_a_retry_and_an_undecided_one_completes(server):
    sweep_file(dice("d6", trials=1000, expect=[{"between": "5..6"}]))
    with serving(server, "--cron", YEARLY) as (_, deployment):
        failed = server.ending(server.fire(deployment))
        sweep_file(dice("d6", trials=1000, exact=False, expect=[{"between": "3.5..4"}]))
        undecided = server.ending(server.fire(deployment))
    assert (failed["state_type"], failed["run_count"], saved_trials("out")) == ("FAILED", 1, 1000)
    assert "should be between 5 and 6. It is 3.5 (exact)." in failed["state"]["message"]
    assert undecided["state_type"] == "COMPLETED"
    assert "Undecided: the mean of total" in Path("serving.log").read_text()
    assert "Traceback" not in Path("serving.log").read_text()


@pytest.mark.thorough
def test_a_run_that_keeps_crashing_is_picked_up_only_three_times(server):
    from prefect import get_client
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from dicesim.flows import run_sweep

    flow = server.post("/flows/", name="crashing")
    deployment = server.post("/deployments/", name="crashing", flow_id=flow["id"])
    run = server.fire(deployment)
    (hook,) = run_sweep.on_crashed_hooks
    counts = []
    with temporary_settings({PREFECT_API_URL: server.env["PREFECT_API_URL"]}):
        for _ in range(4):
            with get_client(sync_client=True) as client:
                crashed = client.read_flow_run(run)
            for _report in range(2):
                hook(run_sweep, crashed, crashed.state)
            *earlier, run = server.pick_ups(deployment)
            counts.append(len(earlier) + 1)
    assert counts == [1, 2, 3, 3]


def test_a_run_that_keeps_losing_its_worker_fails_the_fourth_time(server, command):
    from prefect import get_client
    from prefect.flow_engine import run_flow

    from dicesim.flows import run_sweep

    server.post("/work_pools/", name="cursed", type="process")
    flow = server.post("/flows/", name="cursed")
    deployment = server.post("/deployments/", name="cursed", flow_id=flow["id"], work_pool_name="cursed")
    run = server.fire(deployment)
    for state in [{"type": "RUNNING"}, {"type": "CRASHED", "name": "WorkerLost"}] * 4 + [{"type": "PENDING"}]:
        server.post(f"/flow_runs/{run}/set_state", state=state, force=True)
    with get_client(sync_client=True) as client:
        flow_run = client.read_flow_run(run)
    run_flow(run_sweep, flow_run, {"sweep": "unread.yaml"}, return_type="state")
    assert "lost its worker 4 times" in server.ending(run)["state"]["message"]


@pytest.mark.thorough
def test_resume_waits_for_the_folders_other_run_and_is_recorded_as_the_resume_flow(server, run):
    run(dice("d6", name="resumed"))
    with ExitStack() as turn:
        take_turn(job_of_folder(Path("out").absolute(), Options()), turn, Reporter())
        process = start("resume", "out", "--trials", 3000, *QUICKLY, env=server.env)
        assert "Waiting for another run of out" in process.stderr.readline()
        run(dice("d6", name="resumed"), trials=3000)
    done = finish(process)
    assert done.status == 0, done.err
    assert "nothing to simulate" in done.err
    (recorded,) = server.post("/flow_runs/filter", flows={"name": {"any_": ["dicesim-resume"]}})
    assert (recorded["name"], recorded["parameters"]["dir"]) == ("resumed", "out")
    assert "1 cell of 3,000 trials" in server.log(recorded["id"])


@pytest.mark.thorough
def test_a_work_pool_takes_the_command_and_prefect_yaml_and_picks_up_a_killed_run(server):
    arguments = [
        "schedule",
        sweep_file(dice("d6")),
        "--cron",
        YEARLY,
        "--out",
        "out",
        "--work-pool",
        "dicesim",
    ]
    server.post("/work_pools/", name="dicesim", type="process")
    done = finish(start(*arguments, *QUICKLY, env=server.env))
    assert done.status == 0, done.err
    registered = server.deployment_into("out")
    assert (registered["work_pool_name"], registered["entrypoint"]) == ("dicesim", "dicesim.flows.run_sweep")
    assert registered["job_variables"]["env"]["DO_NOT_TRACK"] == "1"

    shutil.copy(ROOT / "prefect.yaml", ".")
    deploy = [*PREFECT, "--no-prompt", "deploy", "--all"]
    done = subprocess.run(deploy, env=server.env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert server.get("/deployments/name/dicesim-resume/resume")["work_pool_name"] == "dicesim"
    nightly = server.get("/deployments/name/dicesim-run/nightly")
    server.fire(nightly, out=str(Path("out").absolute()), trials=ENDLESS, workers=1, no_report=True)
    # It polls once, so the pick-up must still be waiting after all that the worker reports.
    with running(
        [*PREFECT, "worker", "start", "--pool", "dicesim", "--run-once"], "log", server.env
    ) as worker:
        wait_until(lambda: saved_trials("out"))
        (driver,) = [p for p in worker.children(recursive=True) if "prefect.engine" in p.cmdline()]
        driver.kill()
        worker.wait(240)
    assert target() == ENDLESS + 1_000_000
    (again,) = server.pick_ups(nightly)
    assert server.get(f"/flow_runs/{again}")["state_type"] == "SCHEDULED"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cron", "nightly"], "'nightly' names no time"),
        (["--cron", "0 0 31 2 *"], "names no time"),
        (["--cron", YEARLY, "--timezone", "London"], "Did you mean 'Europe/London'?"),
        (["--cron", YEARLY, "--add-trials", "0"], "--add-trials must be a positive whole number"),
        (["--cron", YEARLY, "--no-prefect"], "Leave out --no-prefect"),
        (["--cron", YEARLY, "--work-pool", "any"], "prefect server start"),
    ],
)
def test_bad_input_is_refused_before_anything_is_started_or_stored(options, message, cli):
    done = cli("schedule", sweep_file(dice("d6")), *options)
    assert (done.status, Path("results").exists()) == (2, False)
    assert message in done.err
