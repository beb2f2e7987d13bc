"""A Dask worker process on this machine. It ends when the driver does."""

import asyncio
import gc
import json
import os
import sys

from dicesim.core.lifeline import exit_with_parent

KEYS_VARIABLE = "DICESIM_CLUSTER_KEYS"
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


async def _work(address: str, config: dict[str, object], is_users_game: bool) -> None:
    certificate, key = json.loads(os.environ.pop(KEYS_VARIABLE))  # A game's process must not inherit it.
    # Numba is loaded now, while the driver may still be waiting for Prefect.
    if is_users_game:
        from dicesim.own_game.guard.supervisor import start_early

        start_early()
    else:
        from dicesim.core import rng

        rng.new_stream()
    import dask
    from distributed import Worker

    from dicesim.cluster.keys import Keys

    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    dask.config.set(config)
    async with Worker(
        address,
        security=Keys(certificate, key).security(),
        nthreads=1,
        memory_limit=0,
        host="127.0.0.1",
        dashboard=False,
        dashboard_address="127.0.0.1:0",
    ) as worker:
        await worker.finished()


if __name__ == "__main__":
    exit_with_parent()
    gc.disable()  # Until the imports are done: they make nothing to collect.
    asyncio.run(_work(sys.argv[1], *json.loads(sys.argv[2])))
