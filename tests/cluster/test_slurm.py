"""Sweeps through a real Slurm, with a head and two nodes. It has no authentication, so it is kept in
namespaces of its own.
"""

import os
import signal
import subprocess
from pathlib import Path

import pytest

import dicesim
from tests.cluster.namespaces import add_host, hosts_that_worked, run_isolated, witness
from tests.support import (
    assert_counts_are_the_kernels,
    dice,
    finish,
    saved_trials,
    start,
    sweep_file,
    wait_for_saved_work,
    wait_until,
)

pytestmark = pytest.mark.skipif(
    os.environ.get("DICESIM_TEST_SLURM") != "1",
    reason="runs only with DICESIM_TEST_SLURM=1, as root, with slurmctld, slurmd, slurm-client and iproute2",
)

SLURM_CONF = """
ClusterName=test
SlurmctldHost=head
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=node[1-2] CPUs=1 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
"""
NODES = ["node1", "node2"]


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.strip()


def start_slurm():
    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for number, node in enumerate(NODES, 1):
        _, on_node = add_host(node, number)
        subprocess.Popen([*on_node, "slurmd", "-D"], **quietly)
    subprocess.Popen(["slurmctld", "-D"], **quietly)
    wait_until(lambda: output_of("sinfo", "--noheader", "--format=%D %T") == "2 idle", 60)


def start_run(name, sweep="sweep.yaml", jobs=2, **more):
    options = {"cores": 1, "memory": "1GB", "walltime": "00:10:00", "log_directory": "logs"}
    options |= {
        "interface": "eth0",
        "worker_extra_args": ["--preload", witness(name, 1 if ".." in str(jobs) else 2)],
    } | more
    file = sweep_file(
        {"class": "dask_jobqueue.SLURMCluster", "jobs": jobs, "options": options}, f"{name}.yaml"
    )
    return start("run", sweep, "--cluster", file, "--out", name, "--no-prefect", "--no-report")


def ended(driver, status):
    done = finish(driver)
    print(done.out, done.err, flush=True)
    assert done.status == status, done.status
    assert "Traceback" not in done.err
    wait_until(lambda: not output_of("squeue", "--noheader"), 90)
    return done.err


def grow_and_lose_a_node():
    driver = start_run("range", sweep_file(dice("50d6kh3", trials=10**13), "endless.yaml"), "1..2")
    wait_until(lambda: driver.poll() is not None or hosts_that_worked("range") == NODES)
    wait_for_saved_work(driver, "range")
    subprocess.run(["ip", "-n", "node2", "link", "set", "eth0", "down"], check=True)
    for _ in range(3):  # The first saves may hold only what had come before.
        wait_for_saved_work(driver, "range", saved_trials("range"))
    subprocess.run(["ip", "-n", "node2", "link", "set", "eth0", "up"], check=True)
    driver.send_signal(signal.SIGINT)
    ended(driver, 130)


def run_on_slurm():
    start_slurm()
    assert "invalid partition" in ended(start_run("refused", queue="absent"), 1).lower()
    ended(start_run("plain", security=False), 0)
    ended(start_run("tls", shared_temp_directory=str(Path.cwd())), 0)
    assert any("tls://" in log.read_text() for log in Path("logs").iterdir())
    grow_and_lose_a_node()


def test_sweeps_on_two_nodes_have_a_local_runs_counts_and_leave_no_jobs(run, tmp_path):
    sweep = sweep_file(dice("3d6", "d20", "4d6kh3", trials=100_000_000))
    for folder in ("state", *(f"spool-{node}" for node in NODES)):
        Path(folder).mkdir()
    Path("slurm.conf").write_text(SLURM_CONF.format(folder=tmp_path))
    run_isolated(__file__, "run_on_slurm", 900, SLURM_CONF=str(tmp_path / "slurm.conf"))
    local = run(sweep, "local")
    for name in ("plain", "tls"):
        assert hosts_that_worked(name) == NODES
        assert dicesim.open(name)["counts"].equals(local["counts"])
    assert_counts_are_the_kernels(dicesim.open("range"), "endless.yaml")
