import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from distributed import Client
from distributed.core import Status
from distributed.security import Security

import dicesim
from dicesim.cluster.cluster_file import Size, read_cluster_file
from dicesim.core.documents.yaml_reader import read_yaml
from dicesim.core.errors import DicesimError, InputError
from tests.cluster.strangers import answers, assert_dask_refuses_strangers, status_pages
from tests.support import ROOT, dice, finish, start, sweep_file, wait_for_saved_work, wait_until

EXAMPLES = ROOT / "configs/clusters"
LOCAL = "class: distributed.LocalCluster\n"
SLURM = "class: dask_jobqueue.SLURMCluster\n"
ON_LOOPBACK = {"host": "127.0.0.1"}


def read(text):
    return read_cluster_file(sweep_file(text, "cluster.yaml"))


def example(name, size=None, **options):
    file = read_cluster_file(str(EXAMPLES / f"{name}.yaml"))
    return replace(file, options=file.options | options, size=size or file.size)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Writes a stand-in for one of a queue's commands. The real ones are out of reach."""
    (tmp_path / "bin").mkdir()
    for program in ("cat", "mktemp"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    (tmp_path / "my home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "my home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def command(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return command


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a cluster file is a mapping"),
        ("workers: 2", "name the cluster's class"),
        ("class: SLURMCluster", "line 1: name the cluster's class with its package"),
        ("class: dask_jobqueue.SlurmCluster", "line 1: .* Did you mean 'SLURMCluster'"),
        ("class: dask_jobque.SLURMCluster", "not installed.* Did you mean 'dask_jobqueue'"),
        ("class: distributed.absent.Cluster", "distributed.absent cannot be imported"),
        ("class: collections.Counter\nworkers: 1", "not one of Dask's cluster classes"),
        ("class: distributed.deploy.Cluster\nworkers: 1", "not one of Dask's cluster classes"),
        (LOCAL + "Workers: 2", "line 2: .* Did you mean 'workers'"),
        (SLURM + "cores: 2", "line 2: .* indented under 'options'"),
        (LOCAL, "give either 'workers' or 'jobs'"),
        (SLURM + "workers: 2\njobs: 2", "line 3: give either"),
        (LOCAL + "jobs: 2", "line 2: LocalCluster has no jobs"),
        (LOCAL + "options: [1]", "line 2: 'options' is a mapping"),
        (LOCAL + "options:\n  n_workers: 2", "line 3: .* as 'workers'"),
        (LOCAL + "options:\n  threads_per_workers: 2", "line 3: .* Did you mean 'threads_per_worker'"),
        (SLURM + "options:\n  wall_time: 10", "line 3: .* Did you mean 'walltime'"),
        (SLURM + "options:\n  jobs: 2", "line 3: .* Remove its indentation"),
        (SLURM + "options:\n  job_cpu: 1\n  job-cpu: 2", "line 4: 'job-cpu' is repeated"),
        (SLURM + "options:\n  cores: eight", "line 3: 'cores' is a whole number"),
        (SLURM + "options:\n  security: tls", "line 3: 'security' is true or false"),
        (SLURM + "options:\n  memory: 8", "line 3: 8 would mean bytes"),
        *[
            (f"{LOCAL}workers: {size}", "line 2: 'workers' is a whole number")
            for size in ("0", "-1", "1.5", "true", "0..4", "4..2", "10001", "[1, 4]", "")
        ],
    ],
)
def test_a_wrong_file_is_refused_with_its_line_and_a_fix(text, message):
    with pytest.raises(InputError, match=f"^cluster.yaml.*{message}"):
        read(text)


def test_a_count_in_quotes_is_a_number_and_an_account_in_quotes_stays_text():
    file = read(f"{SLURM}jobs: '2'\noptions: {{cores: '8', account: '007'}}")
    assert (file.size.most, file.options) == (2, {"cores": 8, "account": "007"})


def test_a_file_saved_on_windows_with_dasks_hyphens_reads_the_same():
    file = read(
        f"\ufeff{SLURM}jobs: 2 .. 5\noptions:\n  job-cpu: 2\n  walltime: 1:00:00\n".replace("\n", "\r\n")
    )
    assert file.options == {"job_cpu": 2, "walltime": "1:00:00"}
    assert file.size == Size(2, 5, in_jobs=True)


@pytest.mark.parametrize(
    ("name", "package", "advice"),
    [
        ("slurm", "dask_jobqueue", r"dask-jobqueue"),
        ("kubernetes", "dask_kubernetes", "dask-kubernetes"),
    ],
)
def test_a_missing_package_gets_its_install_command(name, package, advice, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=f"line 2: {package} is not installed. Run: pip install {advice}"):
        example(name)


def test_the_kubernetes_example_has_a_cluster_files_keys():
    values = read_yaml((EXAMPLES / "kubernetes.yaml").read_bytes(), "kubernetes.yaml", "").values
    assert set(values) == {"class", "workers", "options"}


@pytest.mark.parametrize(
    ("name", "submit", "cancel", "workers", "jobs", "directive"),
    [
        ("slurm", "sbatch", "scancel", None, 4, "#SBATCH --cpus-per-task=8"),
        ("slurm", "sbatch", "scancel", 9, 2, "#SBATCH -t 01:00:00"),
        ("pbs", "qsub", "qdel", None, 1, "#PBS -l walltime=01:00:00"),
    ],
)
def test_a_queue_is_sent_job_scripts_and_its_jobs_are_cancelled_at_the_end(
    command, name, submit, cancel, workers, jobs, directive
):
    command(submit, 'cat "$1" > $$.job; echo $$')
    command(cancel, 'echo "$1" >> cancelled')
    with ExitStack() as stack:
        address = example(name, scheduler_options=ON_LOOPBACK).start(stack, workers).scheduler_address
        scripts = {path.stem: path.read_text() for path in Path().glob("*.job")}
    assert len(scripts) == jobs
    for script in scripts.values():
        assert directive in script
        assert f"{sys.executable} -m distributed.cli.dask_worker {address}" in script
        assert address.startswith("tls://")
        assert "--nthreads 1" in script
        assert "--nworkers 8" in script
    assert set(Path("cancelled").read_text().split()) == set(scripts)


@pytest.mark.parametrize(
    ("sbatch", "options", "cause"),
    [
        (None, {}, "sbatch was not found on this machine"),
        ("echo 'Invalid account' >&2; exit 1", {}, "did not start: Invalid account"),
        (None, {"memory": None}, "cores and memory"),
        (None, {"protocol": "ws://"}, "ws:// would let anyone connect.*'security: false'"),
        (None, {"shared_temp_directory": "absent"}, "key cannot be saved in .*absent"),
    ],
)
def test_a_cluster_that_cannot_start_says_why_in_a_few_lines(command, caplog, sbatch, options, cause):
    if sbatch:
        command("sbatch", sbatch)
    with pytest.raises(DicesimError, match=cause) as raised, ExitStack() as stack:
        example("slurm", scheduler_options=ON_LOOPBACK, **options).start(stack, None)
    assert len(str(raised.value).splitlines()) <= 3
    assert "Traceback" not in caplog.text
    assert not any(Path.home().glob(".dicesim*"))


@pytest.mark.slow
def test_a_queues_job_joins_with_a_private_key_and_strangers_are_refused(command, run, tmp_path):
    command("sbatch", 'cat "$1" > job.sh; echo 7')
    command("scancel", "")
    options = {"cores": 1, "processes": 1, "nanny": False, "worker_extra_args": ["--host", "127.0.0.1"]}
    file = example("slurm", Size(1, 1), scheduler_options=ON_LOOPBACK, **options)
    with ExitStack() as stack:
        cluster = file.start(stack, None)
        script = Path("job.sh").read_text().replace(sys.executable, f"exec {sys.executable}")
        job = stack.enter_context(
            subprocess.Popen(["/bin/sh", "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)})
        )
        stack.callback(job.kill)
        client = stack.enter_context(Client(cluster, set_as_default=False))
        assert run(dice("2d6", trials=1000), client=client).trials.item() == 1000

        [worker] = cluster.scheduler.workers.values()
        for address in (cluster.scheduler_address, worker.address):
            assert_dask_refuses_strangers(address)
        assert not status_pages(cluster.scheduler.http_server.port)
        assert cluster.scheduler.http_server.address == "127.0.0.1"
        assert {found.laddr.ip for found in psutil.Process(job.pid).net_connections()} == {"127.0.0.1"}
        [keys] = Path.home().glob(".dicesim-keys-*")
        for path in (keys, *keys.iterdir(), Path(worker.local_directory).parents[1]):
            assert path.stat().st_mode & 0o077 == 0
        assert (keys / "key.pem").read_text().splitlines()[1] not in script
    assert not keys.exists()


def test_a_queues_file_can_turn_tls_off_and_ask_for_status_pages(command):
    command("sbatch", 'cat "$1" > job.sh; echo 7')
    command("scancel", "")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        scheduler = ON_LOOPBACK | {"dashboard_address": f"127.0.0.1:{probe.getsockname()[1]}"}
    with ExitStack() as stack:
        cluster = example("slurm", Size(1, 1), scheduler_options=scheduler, security=False).start(stack, None)
        assert answers(cluster.scheduler_address, Security())
        assert "json/identity.json" in status_pages(cluster.scheduler.http_server.port)
        assert "--tls" not in Path("job.sh").read_text()


@pytest.mark.slow
@pytest.mark.thorough
def test_ctrl_c_while_jobs_are_queued_cancels_them_and_is_no_success(command):
    command("sbatch", "echo 7")
    command("scancel", 'echo "$1" > cancelled')
    options = {"cores": 1, "memory": "1GB", "scheduler_options": ON_LOOPBACK}
    file = sweep_file({"class": "dask_jobqueue.SLURMCluster", "jobs": 1, "options": options}, "slurm.yaml")
    driver = start("run", sweep_file(dice("d6")), "--cluster", file, "--out", "out", "--no-prefect")
    assert any("waiting for workers" in line for line in driver.stderr)
    driver.send_signal(signal.SIGINT)
    assert finish(driver).status == 130
    assert Path("cancelled").read_text() == "7\n"


def test_workers_overrides_the_files_range_and_the_cluster_closes_with_the_stack():
    with ExitStack() as stack:
        cluster = example("local", Size(1, 2), processes=False, protocol="tcp://").start(stack, 3)
        wait_until(lambda: len(cluster.scheduler.workers) == 3)
        assert_dask_refuses_strangers(cluster.scheduler_address)
        assert not status_pages(cluster.scheduler.http_server.port)
    assert cluster.status == Status.closed


@pytest.mark.thorough
def test_a_range_grows_under_a_sweep(run):
    with ExitStack() as stack:
        cluster = example("local", Size(1, 2), processes=False).start(stack, None)
        assert len(cluster.workers) == 1
        client = stack.enter_context(Client(cluster, set_as_default=False))
        trials = 100_000_000
        while sum(event["action"] == "add-worker" for _, event in client.get_events("all")) < 2:
            assert trials <= 2_000_000_000, "the cluster never grew"
            run(dice("50d6kh3", trials=trials), client=client)
            trials *= 2


def test_the_command_runs_a_sweep_on_the_local_example_with_the_same_counts(run):
    sweep = sweep_file(dice("2d6", "d12", trials=100_000))
    cluster = ["--cluster", EXAMPLES / "local.yaml", "--workers", 1]
    done = finish(start("run", sweep, *cluster, "--out", "there", "--no-prefect", "--no-report"))
    assert done.status == 0, done.err
    assert "Traceback" not in done.err
    run(sweep, "here")
    assert dicesim.open("there")["counts"].equals(dicesim.open("here")["counts"])


@pytest.mark.thorough
def test_ctrl_c_reaches_a_local_clusters_workers_too_and_they_end_quietly():
    sweep, cluster = sweep_file(dice("d6", trials=10**13)), EXAMPLES / "local.yaml"
    flags = ["--cluster", cluster, "--workers", 1, "--out", "out", "--no-prefect"]
    driver = start("run", sweep, *flags, start_new_session=True)
    wait_for_saved_work(driver, "out")
    os.killpg(driver.pid, signal.SIGINT)
    stopped = finish(driver)
    assert stopped.status == 130
    assert "Traceback" not in stopped.err
