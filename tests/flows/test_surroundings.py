"""Proxies, home folders on a network, and launchers between a schedule and its run."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.request import getproxies, proxy_bypass

import httpx
import psutil
import pytest

from dicesim.flows._home import on_local_disk
from dicesim.flows._proxies import bypassing_proxy
from tests.cluster.strangers import assert_prefect_refuses_strangers
from tests.support import all_ended, dice, finish, start, sweep_file, wait_until

# Only root can mount a file system, so this adds one to the table of mounts.
MOUNTED = """
import os, psutil, types
nfs = types.SimpleNamespace(mountpoint=os.environ["PREFECT_HOME"], fstype="nfs4")
psutil.disk_partitions = lambda all, real=psutil.disk_partitions: [*real(all), nfs]
"""
RUN = """
import os, time
from dicesim.flows._recovery import _end_with_server_of_schedule
_end_with_server_of_schedule()
time.sleep(1)
print(os.getpid(), flush=True)
time.sleep(300)
"""
LAUNCHER = "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]])"
SERVER = f"import os; os.environ['DICESIM_SERVED_BY'] = str(os.getpid()); {LAUNCHER}"


def test_only_this_machine_bypasses_the_proxy_and_only_for_a_while(proxy, monkeypatch):
    for name, value in (proxy | {"NO_PROXY": "own.invalid"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("no_proxy")
    before = dict(os.environ)
    with bypassing_proxy("http://localhost:4200/api"):
        hosts = ("localhost:4200", "own.invalid", "s3.invalid")
        assert [bool(proxy_bypass(host)) for host in hosts] == [True, True, False]
        assert getproxies()["https"] == proxy["https_proxy"]
    assert os.environ == before
    with bypassing_proxy("http://prefect.invalid/api"):
        assert os.environ == before


@pytest.mark.parametrize(
    ("kind", "is_moved"), [("nfs4", True), ("lustre", True), ("fuse.sshfs", True), ("fuseblk", False)]
)
def test_the_nearest_mount_decides_whether_a_folder_is_on_a_network(kind, is_moved, tmp_path, monkeypatch):
    mounts = [("/", "ext4"), (tmp_path / "home", "autofs"), (tmp_path / "home", kind)]
    mounts.append((tmp_path / "home/disk", "xfs"))
    table = [SimpleNamespace(mountpoint=str(path), fstype=fstype) for path, fstype in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    Path("link").symlink_to("home/me")
    for local in ("home2", "home/disk/me"):
        assert on_local_disk(Path(local)) == tmp_path / local
    place = on_local_disk(Path("link"))
    assert place == on_local_disk(Path("home/me"))
    assert (place != tmp_path / "home/me") == is_moved
    if is_moved:
        assert place.stat().st_mode & 0o077 == 0
        place.rmdir()


@pytest.mark.slow
@pytest.mark.thorough
def test_a_private_schedule_is_managed_while_served_behind_a_proxy_and_with_its_home_on_nfs(proxy, tmp_path):
    for folder in ("home", "site"):
        Path(folder).mkdir()
    Path("site/sitecustomize.py").write_text(MOUNTED)
    env = os.environ | proxy | {"PREFECT_HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path / "site")}
    env["PREFECT_RUNNER_POLL_FREQUENCY"] = "1"
    process = start(
        "schedule", sweep_file(dice("d6")), "--cron", "0 0 1 1 *", "--out", "out", "--no-report", env=env
    )

    def said(words):
        return next(line for line in process.stderr if words in line)

    try:
        api = said("Watch the runs at").split()[-1] + "/api"
        password_file = Path(said("Its password").split()[-1])
        database = Path(said("is on a network").split()[-1])
        said("Serving")
        password = password_file.read_text().strip()
        assert password_file.stat().st_mode & 0o077 == 0
        assert_prefect_refuses_strangers(api, password)
        refused = finish(start("schedules", env=env | {"PREFECT_API_URL": api}))
        assert (refused.status, "Set PREFECT_API_AUTH_STRING" in refused.err) == (1, True)

        with httpx.Client(
            base_url=api, auth=tuple(password.split(":")), trust_env=False, timeout=60
        ) as owner:
            (deployment,) = owner.post("/deployments/filter").json()
            run = owner.post(f"/deployments/{deployment['id']}/create_flow_run", json={}).json()["id"]
            wait_until(lambda: owner.get(f"/flow_runs/{run}").json().get("end_time") or time.sleep(0.5))
            wait_until(lambda: "Simulated" in owner.post("/logs/filter").text or time.sleep(0.5))
        (row,) = finish(start("schedules", "--format", "json", env=env)).json()
        assert (row["folder"], row["state"], row["last_result"]) == (
            str(tmp_path / "out"),
            "active",
            "completed",
        )
        process.send_signal(signal.SIGINT)
        done = finish(process)
    finally:
        process.kill()
    assert (done.status, "Traceback" in done.err) == (130, False)
    (row,) = finish(start("schedules", "--unpause", "out", "--format", "json", env=env)).json()
    assert (row["state"], row["next_run"]) == ("not served", None)
    assert database.is_file()
    assert not password_file.exists()
    assert password not in done.out + done.err
    for file in (*database.parent.rglob("*"), *Path("out").rglob("*")):
        assert file.is_dir() or password.encode() not in file.read_bytes()
    assert not [*Path("home").glob("*.db*"), *Path("home").glob("dicesim*")]
    shutil.rmtree(database.parent)


@pytest.mark.slow
def test_a_run_behind_a_launcher_lives_exactly_as_long_as_the_command_that_serves_it():
    with subprocess.Popen([sys.executable, "-c", SERVER, LAUNCHER, RUN], stdout=subprocess.PIPE) as server:
        try:
            run = psutil.Process(int(server.stdout.readline()))
        finally:
            server.kill()
        wait_until(lambda: all_ended([run]), 20)
