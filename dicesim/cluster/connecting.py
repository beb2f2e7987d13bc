"""Finds or starts the workers that a run's options ask for."""

import logging
import re
from contextlib import ExitStack, suppress

import dask
from distributed import Client

from dicesim.cluster.cluster_file import read_cluster_file
from dicesim.cluster.dask_workers import DaskWorkers
from dicesim.cluster.local_cluster import LocalWorkers
from dicesim.cluster.versions import Versions
from dicesim.core.errors import DicesimError, InputError

_CONNECT_SECONDS = 30
_CLOSE_SECONDS = 2


class _OwnClient(Client):
    def __del__(self) -> None:
        """It is closed with the run. After a failed connection, Dask's finaliser would stall and complain."""


def connect(
    versions: Versions,
    *,
    wait_seconds: float,
    client: Client | None = None,
    scheduler: str | None = None,
    cluster_file: str | None = None,
    count: int | None = None,
    is_users_game: bool = False,
) -> DaskWorkers:
    """Closing the workers stops whatever was started here. The caller's own client stays open."""
    with ExitStack() as stack:
        if client is None:
            _quieten_dask(stack)
        if scheduler:
            client = _client(stack, _encrypted_if_required(scheduler), scheduler, wait_seconds)
        elif cluster_file:
            cluster = read_cluster_file(cluster_file).start(stack, count)
            client = _client(stack, cluster, cluster_file, wait_seconds)
        if client:
            return DaskWorkers(client, versions, wait_seconds, stack.pop_all())
        local = LocalWorkers(count, stack, is_users_game)
        return DaskWorkers(local.client, {}, wait_seconds, stack.pop_all(), local.replace_dead)


def _encrypted_if_required(address: str) -> str:
    """Where Dask's settings forbid plain TCP, an address such as a stored schedule's can only mean TLS."""
    protocol, _, place = address.rpartition("://")
    if protocol in ("", "tcp") and dask.config.get("distributed.comm.require-encryption", None):
        return f"tls://{place}"
    return address


def _quieten_dask(stack: ExitStack) -> None:
    """Dask logs a traceback for each mishap, and the run explains those that matter."""
    for name in ("distributed", "distributed.client"):
        logger = logging.getLogger(name)
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)


def _client(stack: ExitStack, target: object, name: str, wait_seconds: float) -> Client:
    try:
        client = _OwnClient(target, timeout=min(wait_seconds, _CONNECT_SECONDS), set_as_default=False)
    except (OSError, RuntimeError) as error:
        fix = "Check the address, that it is running, and any TLS settings."
        cause = re.sub(r"in <.*?>: ", "", str(error.__cause__ or error))
        raise DicesimError(f"Cannot reach the Dask scheduler at {name}: {cause}\n{fix}") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot use the Dask scheduler {name}: {error}") from None
    stack.callback(_close, client)
    return client


def _close(client: Client) -> None:
    with suppress(OSError):  # A lost scheduler cannot answer a goodbye.
        client.close(timeout=_CLOSE_SECONDS)
