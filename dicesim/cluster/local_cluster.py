"""A Dask cluster on loopback, for a run with no set-up. Only holders of the run's key can connect.

The workers are started as plain processes. Dask's own way goes through `multiprocessing`, which
runs the user's script again in each worker and takes twice the processes.
"""

import json
import logging
import subprocess
import tempfile
from contextlib import ExitStack
from typing import IO, Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.comm import inproc

from dicesim.cluster.keys import Keys
from dicesim.cluster.local_worker import KEYS_VARIABLE
from dicesim.cluster.securing import ANY_LOOPBACK_PORT, use_private_scratch_folder
from dicesim.core.errors import DicesimError
from dicesim.core.lifeline import start_child, stop_child

# The profiler and the default ticks cost an idle cluster a sixth of a core.
_CONFIG = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 1,
}
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_FALSE_STARTS_A_WORKER = 3


class LocalWorkers:
    def __init__(self, count: int | None, stack: ExitStack, is_users_game: bool = False) -> None:
        """Everything started is stopped when `stack` closes."""
        scratch = {"temporary-directory": use_private_scratch_folder(stack)}
        self._settings = json.dumps([_CONFIG | scratch, is_users_game])
        keys = Keys.new()
        # Anyone can read a process's command line, but only its owner can read its environment.
        self._env = _ONE_THREAD | {KEYS_VARIABLE: json.dumps([keys.certificate, keys.key])}
        stack.enter_context(dask.config.set(_CONFIG))
        self._log: IO[bytes] = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        cluster = LocalCluster(
            n_workers=0,
            protocol="tls://",
            security=keys.security(),
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": ANY_LOOPBACK_PORT},
            silence_logs=logging.CRITICAL,
        )
        self._address = stack.enter_context(cluster).scheduler_address
        self._processes = [self._start() for _ in range(count or CPU_COUNT)]
        self._false_starts = 0
        self.scheduler = cluster.scheduler
        client = Client(
            _in_process_address(cluster), cluster.loop, security=keys.security(), set_as_default=False
        )
        self.client = stack.enter_context(client)
        stack.callback(self._stop)

    def replace_dead(self, any_connected: bool) -> None:
        if any_connected:
            self._false_starts = 0
        for index, process in enumerate(self._processes):
            if process.poll() is not None:
                stop_child(process)
                # A worker that was killed or crashed in a kernel did start; one that exits by itself did not.
                self._false_starts += process.returncode > 0
                self._processes[index] = self._start()
        if self._false_starts > _FALSE_STARTS_A_WORKER * len(self._processes):
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().splitlines()[-3:]
            raise DicesimError("\n".join(["The local workers keep failing to start:", *last_words]))

    def _start(self) -> subprocess.Popen[bytes]:
        arguments = ("dicesim.cluster.local_worker", self._address, self._settings)
        return start_child(*arguments, env=self._env, stdout=subprocess.DEVNULL, stderr=self._log)

    def _stop(self) -> None:
        for process in self._processes:
            stop_child(process)


def _in_process_address(cluster: LocalCluster) -> str:
    """The scheduler runs in the driver, which reaches it by queues that no other process can use."""
    # The address is only a name, for which Dask would ask the network, and warn if there is none.
    inproc.global_manager._ip = inproc.global_manager._ip or "127.0.0.1"
    scheduler: Any = cluster.scheduler
    cluster.sync(scheduler.listen, "inproc://")
    return scheduler.listeners[-1].contact_address
