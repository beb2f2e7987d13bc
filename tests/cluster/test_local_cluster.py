import stat
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from dicesim.cluster.local_cluster import LocalWorkers
from tests.cluster.strangers import answers, assert_dask_refuses_strangers, status_pages


@pytest.mark.slow
def test_only_the_run_can_use_its_scheduler_and_workers():
    with ExitStack() as stack:
        local = LocalWorkers(1, stack)
        client, scheduler = local.client, local.scheduler
        client.wait_for_workers(1, timeout=120)
        assert [listener.prefix for listener in scheduler.listeners] == ["tls://", "inproc"]
        [worker] = scheduler.workers.values()
        for node, http_port in [
            (scheduler, scheduler.http_server.port),
            (worker, worker.services["dashboard"]),
        ]:
            assert_dask_refuses_strangers(node.address)
            assert answers(node.address, client.security)
            assert not status_pages(http_port)
        assert client.submit(pow, 2, 5).result(timeout=120) == 32

        secret = client.security.tls_worker_key.splitlines()[1]
        assert secret not in " ".join(psutil.Process(worker.pid).cmdline())
        assert secret not in client.submit(lambda: str(sys.modules["os"].environ)).result(timeout=120)
        scratch = Path(worker.local_directory).parents[1]
        assert Path(scheduler.local_directory).is_relative_to(scratch)
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o700
    assert not scratch.exists()
