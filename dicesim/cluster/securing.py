"""Closes a cluster whose scheduler runs in this process to everyone but the run."""

import os
import shlex
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dask
from distributed.security import Security

from dicesim.cluster.keys import CERTIFICATE_FILE, KEY_FILE, Keys

ANY_LOOPBACK_PORT = "127.0.0.1:0"
Options = dict[str, Any]
# A job's shell runs this on its node. HTCondor would take $(...) for a macro of its own.
_NEW_FOLDER_ON_NODE = '"`mktemp -d`"'


def use_private_scratch_folder(stack: ExitStack) -> str:
    """Dask imports from its scratch folder, whose usual name in /tmp another user can take first."""
    parent = dask.config.get("temporary-directory", None) or tempfile.gettempdir()
    Path(parent).mkdir(parents=True, exist_ok=True)
    folder = stack.enter_context(
        tempfile.TemporaryDirectory(prefix="dicesim-dask-", dir=parent, ignore_cleanup_errors=True)
    )
    stack.enter_context(dask.config.set({"temporary-directory": folder}))
    return folder


def secure_local_cluster(given: Options, stack: ExitStack) -> Options:
    """Returns the options for a `LocalCluster`."""
    options = dict(given)
    use_private_scratch_folder(stack)
    scheduler = {"dashboard_address": options.get("dashboard_address")}
    scheduler |= options.get("scheduler_kwargs") or {}
    options["scheduler_kwargs"] = _without_status_pages(scheduler, stack)
    if not options.get("worker_dashboard_address"):
        stack.enter_context(dask.config.set({"distributed.worker.http.routes": []}))
    if _take_choice_of_key(options, options["scheduler_kwargs"]):
        options["security"] = Keys.new().security()
    return options


def secure_queue(job_class: Any, given: Options, stack: ExitStack) -> Options:
    """Returns the options for one of dask-jobqueue's clusters."""
    options = dict(given)
    section = options.get("config_name") or job_class.default_config_name()

    def setting(name: str) -> Any:
        return dask.config.get(f"jobqueue.{section}.{name}", None, override_with=given.get(name))

    use_private_scratch_folder(stack)
    options["local_directory"] = setting("local_directory") or _NEW_FOLDER_ON_NODE
    options["scheduler_options"] = _without_status_pages(setting("scheduler_options") or {}, stack)
    # The user's own words come last, so they win.
    own_words = setting("worker_extra_args") or setting("extra") or []
    options["worker_extra_args"] = ["--no-dashboard", "--dashboard-address", ANY_LOOPBACK_PORT, *own_words]
    if _take_choice_of_key(options, options["scheduler_options"]):
        options["security"] = _share_new_key(setting("shared_temp_directory") or "~", stack)
    return options


def _without_status_pages(scheduler: Options, stack: ExitStack) -> Options:
    """TLS does not guard them, so they are served only if the user has chosen their port."""
    port = str(scheduler.get("dashboard_address") or 0).rpartition(":")[2]
    if port != "0":
        return dict(scheduler)
    # Dask always opens an HTTP port, so it is left with nothing to serve.
    stack.enter_context(dask.config.set({"distributed.scheduler.http.routes": []}))
    return scheduler | {"dashboard": False, "dashboard_address": ANY_LOOPBACK_PORT}


def _take_choice_of_key(options: Options, scheduler: Options) -> bool:
    """Returns whether the run needs a key of its own, and sets the protocol to suit."""
    # It is removed because dask-jobqueue takes even `security: false` as a request for TLS.
    choice = options.pop("security", None)
    if choice is False:
        return False
    protocol = str(scheduler.get("protocol") or options.get("protocol") or "tcp").removesuffix("://")
    if protocol not in ("tcp", "tls", "inproc"):
        raise ValueError(f"{protocol}:// would let anyone connect. To accept that, add 'security: false'.")
    if protocol == "inproc":  # It opens no port.
        return False
    has_own_certificates = protocol == "tls" and dask.config.get("distributed.comm.tls.ca-file", None)
    options["protocol"] = scheduler["protocol"] = "tls://"
    return bool(choice) or not has_own_certificates


def _share_new_key(place: str, stack: ExitStack) -> Security:
    """Saves a key for the jobs in a private folder, which is removed when `stack` closes."""
    parent = Path(os.path.expandvars(place)).expanduser().absolute()
    try:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".dicesim-keys-", dir=parent)))
    except OSError as error:
        raise ValueError(
            f"the jobs' key cannot be saved in {parent}: {error.strerror}. "
            "Set 'shared_temp_directory' to a folder that the nodes share."
        ) from None
    keys = Keys.new()
    keys.save(folder)
    certificate, key = (shlex.quote(str(folder / name)) for name in (CERTIFICATE_FILE, KEY_FILE))

    class JobSecurity(Security):
        def get_tls_config_for_role(self, role: str) -> dict[str, Any]:
            """dask-jobqueue pastes a worker's settings into the job's script, without quotes."""
            if role == "worker":
                return {"ca_file": certificate, "cert": certificate, "key": key}
            return super().get_tls_config_for_role(role)

    return keys.security(JobSecurity)
