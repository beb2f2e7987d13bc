"""Separate `dask scheduler` and `dask worker` processes on loopback, and the ways in which they fail."""

import gc
import os
import resource
import signal
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import dask
import pytest
from distributed.security import Security

import dicesim
from dicesim.cluster import dask_workers
from dicesim.engine import fan_out
from dicesim.engine.cell_jobs import PlayTrials
from dicesim.engine.runner import Batch, run_batch
from dicesim.notation.rules import DiceRules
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

ENDLESS = dice("50d6kh3", trials=10**13)
QUICKLY = ("--out", "out", "--no-prefect", "--no-report")


def run_on(cli, cluster, sweep, *flags):
    return cli("run", sweep_file(sweep), "--scheduler", cluster.address, *QUICKLY, *flags)


def test_batches_that_are_given_up_leave_no_traceback_in_the_log(client, caplog):
    workers = dask_workers.DaskWorkers(client, {}, 60, ExitStack())
    slow = Batch([PlayTrials("5f" * 16, DiceRules.of("50d6kh3"), 0, 10**13, seconds=0.2)], 0.2)
    *given_up, last = workers.submit(run_batch, [slow] * 4)
    wait_until(lambda: any(client.processing().values()))
    for future in given_up:
        future.cancel()
    assert last.result(timeout=120)[0].outcome.reached > 0
    workers.close()
    del given_up, future
    gc.collect()
    assert "Traceback" not in caplog.text


def test_a_sweep_runs_over_tls_on_two_workers(cluster, cli):
    made = Security.temporary()
    Path("cert.pem").write_text(made.tls_scheduler_cert)
    Path("key.pem").write_text(made.tls_scheduler_key)
    tls = {
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": "cert.pem",
        "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
    }
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        tls |= {
            f"DASK_DISTRIBUTED__COMM__TLS__{role}__{part}": f"{part.lower()}.pem" for part in ("CERT", "KEY")
        }
    cluster.start_scheduler("--protocol", "tls", **tls)
    for _ in range(2):
        cluster.add_worker(**tls)
    sweep = dice("4d6kh3", "d20", trials=200_000_001)
    command = ("run", sweep_file(sweep), "--scheduler", cluster.address, *QUICKLY)
    refused = finish(start(*command, "--wait", 2))
    assert refused.status in (1, 2)
    assert "Traceback" not in refused.err
    # The settings require encryption, so the address need not say so.
    plain = [word.replace("tls://", "tcp://") for word in map(str, command)]
    done = finish(start(*plain, env=os.environ | tls))
    assert done.status == 0, done.err
    assert_counts_are_the_kernels(dicesim.open("out"), sweep)
    with dask.config.set(dask.config.merge(dask.config.config, dask.config.collect_env(tls))):
        assert run_on(cli, cluster, sweep, "--trials", 200_000_002).status == 0
    assert saved_trials("out") == 2 * 200_000_002


@pytest.mark.thorough
def test_workers_come_and_go_and_a_lost_scheduler_ends_the_run_with_its_work_saved(cluster):
    cluster.start_scheduler()
    driver = start("run", sweep_file(ENDLESS), "--scheduler", cluster.address, *QUICKLY)
    cluster.processes.append(driver)
    assert any("waiting for workers" in line for line in driver.stderr)
    first = cluster.add_worker()
    wait_for_saved_work(driver, "out")
    first.kill()
    cluster.add_worker()
    for _ in range(2):
        wait_for_saved_work(driver, "out", more_than=saved_trials("out"))
    saved = saved_trials("out")
    cluster.scheduler.kill()
    done = finish(driver, timeout=60)
    assert done.status == 1
    assert "scheduler was lost" in done.err
    assert f"dicesim resume out --scheduler {cluster.address}" in done.err
    assert "Traceback" not in done.err
    assert saved_trials("out") >= saved
    assert_counts_are_the_kernels(dicesim.open("out"), ENDLESS)


@pytest.mark.thorough
def test_unfit_workers_are_named_before_any_work_and_waiting_has_a_limit(cluster, cli):
    cluster.start_scheduler()
    assert "No worker was ready within 3.0 s" in run_on(cli, cluster, ENDLESS, "--wait", 3).err
    for name, code, words in [
        ("bare", "import sys; sys.modules['dicesim'] = None", "cannot import dicesim"),
        (
            "newer",
            "from dicesim.notation.model import MODEL; MODEL.version = 9",
            "has model version 9, not 1",
        ),
    ]:
        Path(name).mkdir()
        Path(name, "sitecustomize.py").write_text(code)
        worker = cluster.add_worker(PYTHONPATH=name)
        done = run_on(cli, cluster, ENDLESS)
        worker.kill()
        assert done.status == 1
        assert "The worker tcp://127.0.0.1:" in done.err
        assert words in done.err
        assert saved_trials("out") == 0


@pytest.mark.thorough
def test_a_silent_worker_is_worked_round_and_a_silent_scheduler_is_given_up(cluster, cli, monkeypatch):
    monkeypatch.setattr(fan_out, "_FIRST_TIMEOUT_SECONDS", 1.0)
    cluster.start_scheduler()
    frozen, _ = cluster.add_worker(), cluster.add_worker()
    to_freeze, gather = {2: frozen}, fan_out.FanOut._gather

    def freeze_then_gather(self, future):
        if process := to_freeze.pop(self._workers.threads(), None):
            process.send_signal(signal.SIGSTOP)
        gather(self, future)

    monkeypatch.setattr(fan_out.FanOut, "_gather", freeze_then_gather)
    sweep = dice("50d6kh3", trials=5 * 10**7)
    assert run_on(cli, cluster, sweep).status == 0
    assert not to_freeze
    assert_counts_are_the_kernels(dicesim.open("out"), sweep)

    monkeypatch.setattr(dask_workers, "_SILENCE_SECONDS", 6)
    to_freeze[1] = cluster.scheduler
    done = run_on(cli, cluster, ENDLESS)
    assert (done.status, "scheduler was lost" in done.err) == (1, True)


def test_a_failing_shard_is_retried_and_a_failing_cell_is_recorded(cli, client, monkeypatch):
    sound, mishaps = DiceRules.totals, ["once", "twice"]

    def unreliable(rules, *shard):
        if rules.text == "d8" or (rules.text == "d6" and mishaps and mishaps.pop()):
            raise MemoryError("out of luck")
        return sound(rules, *shard)

    arguments = (
        "run",
        sweep_file(dice("d6", "d8", "d10")),
        "--scheduler",
        client.scheduler.address,
        *QUICKLY,
    )
    with monkeypatch.context() as patch:
        patch.setattr(DiceRules, "totals", unreliable)
        done = cli(*arguments)
    assert done.status == 1
    assert "roll=d8: MemoryError: out of luck" in done.err
    assert dicesim.open("out").trials.values.tolist() == [1000, 0, 1000]
    status = cli("status", "out", "--format", "json").json()
    assert status["failures"] == [{"cell": {"roll": "d8"}, "error": "MemoryError: out of luck"}]
    assert cli(*arguments).status == 0
    assert "3 done, 0 missing, 0 failed" in cli("status", "out").out


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's limit on another process's files")
def test_a_disk_that_takes_no_more_ends_the_run_with_its_ledger_intact():
    driver = start("run", sweep_file(ENDLESS), "--workers", 1, *QUICKLY)
    wait_for_saved_work(driver, "out")
    resource.prlimit(driver.pid, resource.RLIMIT_FSIZE, (100, 100))
    done = finish(driver, timeout=60)
    assert done.status == 1
    assert "Cannot write to out" in done.err
    assert "dicesim resume out" in done.err
    assert "Traceback" not in done.err
    assert_counts_are_the_kernels(dicesim.open("out"), ENDLESS)


def test_batches_that_are_sent_twice_count_once(run, monkeypatch):
    monkeypatch.setattr(fan_out, "_TICK_SECONDS", 0.005)
    monkeypatch.setattr(fan_out, "_FIRST_TIMEOUT_SECONDS", 0.004)
    monkeypatch.setattr(fan_out, "_TIMEOUT_IN_BATCHES", 0)
    gather, returned = fan_out.FanOut._gather, Counter()

    def count_then_gather(self, future):
        returned[self._running[future]] += bool(future.result())
        gather(self, future)

    monkeypatch.setattr(fan_out.FanOut, "_gather", count_then_gather)
    sweep = dice(*(f"d{sides}" for sides in range(2, 60)), trials=2_000_000)
    assert_counts_are_the_kernels(run(sweep), sweep)
    assert max(returned.values()) > 1
