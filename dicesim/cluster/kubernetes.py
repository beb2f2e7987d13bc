"""Dask's `KubeCluster`, made fit for one run. It needs dask-kubernetes, so import it only when asked for."""

import asyncio
import copy
import getpass
import inspect
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

import dask
import kr8s
from dask_kubernetes.exceptions import CrashLoopBackOffError
from dask_kubernetes.operator import KubeCluster, make_cluster_spec
from dask_kubernetes.operator._objects import DaskCluster
from dask_kubernetes.operator.kubecluster.kubecluster import CreateMode, wait_for_service
from dask_kubernetes.operator.networking import wait_for_scheduler
from distributed.core import rpc
from kr8s.asyncio.objects import Secret
from ruamel.yaml import YAML

from dicesim.cluster.keys import Keys
from dicesim.cluster.pod_security import key_secret, require_tls

_DEFAULTS: dict[str, Any] = {"name": "dicesim", "idle_timeout": 900, "resource_timeout": 300}
_SPEC_OPTIONS = tuple(inspect.signature(make_cluster_spec).parameters)
# dask-kubernetes still asks for commands that Dask no longer installs.
_COMMANDS = {"dask-scheduler": ["dask", "scheduler"], "dask-worker": ["dask", "worker"]}
_OPERATOR_SECONDS = 60
_CLOSE_SECONDS = 15


class RunCluster(KubeCluster):
    """It has its own name and key, starts within a time limit, and is deleted if its driver is killed."""

    def __init__(self, adaptive_target: str, **options: Any) -> None:
        options = _DEFAULTS | {name: value for name, value in options.items() if value is not None}
        self._limit_seconds = float(options["resource_timeout"])
        options["resource_timeout"] = min(self._limit_seconds, _OPERATOR_SECONDS)
        self._keys = Keys.new() if options.pop("security", True) else None
        self.security = self._keys.security() if self._keys else None
        if options.get("create_mode") == "CONNECT_ONLY":
            if self._keys:
                raise ValueError(
                    "a cluster that already exists is reached without TLS, so anyone who can connect to it, "
                    "or log in to this machine, can run code in it. To accept that, add 'security: false'."
                )
            options.setdefault("shutdown_on_close", False)
            options["create_mode"] = CreateMode.CONNECT_ONLY
        else:
            options["custom_cluster_spec"] = _spec(options, adaptive_target)
        try:
            super().__init__(**{"quiet": True} | options)
        except BaseException as error:
            state = self._scheduler_state() if isinstance(error, TimeoutError) else ""
            with suppress(Exception):
                self.close()
            if state:
                raise TimeoutError(f"its scheduler was not ready in time. {state}") from None
            raise

    def sync(self, *args: Any, **options: Any) -> Any:
        """Left alone, it waits for ever for a pod that cannot start."""
        return super().sync(*args, **{"callback_timeout": self._limit_seconds} | options)

    def close(self, timeout: float = _CLOSE_SECONDS) -> None:
        self._limit_seconds = timeout
        super().close(timeout)

    @property
    def dashboard_link(self) -> str:
        return "" if self._keys else super().dashboard_link

    async def _create_cluster(self) -> None:
        """`KubeCluster` would wait for ever for the scheduler to answer in plain TCP."""
        if not self._keys:
            await super()._create_cluster()
            return
        require_tls(self._custom_cluster_spec, self.namespace)
        self.shutdown_on_close: bool = self.shutdown_on_close is not False
        cluster = await DaskCluster(self._custom_cluster_spec, namespace=self.namespace)
        await cluster.create()
        secret = await Secret(key_secret(self._keys, cluster.raw), namespace=self.namespace)
        await secret.create()
        await self._wait_for_controller()
        try:
            await wait_for_scheduler(self.name, self.namespace, timeout=self._resource_timeout)
        except CrashLoopBackOffError:
            raise RuntimeError("its scheduler keeps crashing. The image needs this same dicesim.") from None
        await wait_for_service(f"{self.name}-scheduler", self.namespace)
        address = (await self._get_scheduler_address()).replace("tcp://", "tls://")
        self.scheduler_comm = rpc(
            address, connection_args=self._keys.security().get_connection_args("client")
        )
        while True:  # `sync` sets the time limit.
            with suppress(OSError):
                await self.scheduler_comm.identity()
                return
            await asyncio.sleep(0.1)

    def _scheduler_state(self) -> str:
        labels = {"dask.org/cluster-name": self.name, "dask.org/component": "scheduler"}
        with suppress(Exception):
            pod: Any
            for pod in kr8s.get("pods", namespace=self.namespace, label_selector=labels):
                waiting = [each.state.get("waiting") for each in pod.status.get("containerStatuses", [])]
                for cause in filter(None, [*waiting, *pod.status.get("conditions", [])]):
                    if "reason" in cause:
                        return f"Its pod says {cause.reason}: {cause.get('message', 'no details')}"
                return f"Its pod is {pod.status.phase}. If that is usual, raise 'resource_timeout'."
            return "It has no pod. Check that Dask's operator is running, and the namespace's quota."
        return "Kubernetes does not answer."


def _spec(options: dict[str, Any], adaptive_target: str) -> dict[str, Any]:
    cluster = _given_spec(options)
    spec, scheduler = cluster["spec"], cluster["spec"]["scheduler"]
    # Two runs with one name would share a cluster, and the first to finish would delete it.
    suffix = secrets.token_hex(4)
    prefix = cluster["metadata"]["name"].format(user=getpass.getuser(), uuid=suffix, **os.environ)
    name = cluster["metadata"]["name"] = prefix if suffix in prefix else f"{prefix}-{suffix}"
    scheduler["service"].setdefault("selector", {})["dask.org/cluster-name"] = name
    spec.setdefault("idleTimeout", options["idle_timeout"])
    for container in (*scheduler["spec"]["containers"], *spec["worker"]["spec"]["containers"]):
        if words := container.get("args"):
            container["args"] = [*_COMMANDS.get(words[0], words[:1]), *map(str, words[1:])]
    container = scheduler["spec"]["containers"][0]
    env = {"DASK_DISTRIBUTED__ADAPTIVE__TARGET_DURATION": adaptive_target}
    if spec["idleTimeout"]:
        # If it has none, the operator sets 300 s, and the scheduler restarts before it can be found idle.
        env["DASK_DISTRIBUTED__SCHEDULER__IDLE_TIMEOUT"] = f"{2 * int(spec['idleTimeout'])}s"
    env_first = [{"name": key, "value": value} for key, value in env.items()]
    container["env"] = env_first + (container.get("env") or [])
    return cluster


def _given_spec(options: dict[str, Any]) -> dict[str, Any]:
    """What `KubeCluster` would use: the options first, then Dask's configuration."""

    def setting(name: str) -> Any:
        return options.get(name, dask.config.get(f"kubernetes.{name}", None))

    if custom := setting("custom_cluster_spec"):
        return YAML(typ="safe").load(Path(custom)) if isinstance(custom, str) else copy.deepcopy(custom)
    return make_cluster_spec(
        **{name: value for name in _SPEC_OPTIONS if (value := setting(name)) is not None}
    )
