"""A YAML file that names one of Dask's cluster classes, its options and its size."""

import importlib
import inspect
import logging
import re
import signal
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from distributed import LocalCluster, Nanny, SpecCluster, Worker
from distributed.deploy import Cluster

from dicesim.cluster.securing import secure_local_cluster, secure_queue
from dicesim.core.datafiles import read_limited
from dicesim.core.documents.document import Document
from dicesim.core.documents.yaml_reader import read_yaml
from dicesim.core.errors import DicesimError, InputError, suggestion

_KEYS = ("class", "options", "workers", "jobs")
_EXAMPLE = "such as 'class: dask_jobqueue.SLURMCluster'"
_PACKAGES = {"dask_jobqueue": "dask-jobqueue", "dask_kubernetes": "dask-kubernetes"}
_RESERVED_OPTIONS = {
    "n_workers": "Give the number as 'workers', outside 'options'.",
    "asynchronous": "Remove it.",
    "loop": "Remove it.",
}
_COUNT_OPTIONS = ("cores", "processes", "threads_per_worker")
_SIZE = re.compile(r"([0-9]{1,9})(?:\s*\.\.\s*([0-9]{1,9}))?")
_LARGEST_SIZE = 10_000
# A run queues only a few short batches for each thread, which by Dask's default never calls for more workers.
_ADAPTIVE_TARGET = "100ms"
_CAUSE_LINES = 4
_END_QUIETLY_ON_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_DFL)"


@dataclass(frozen=True)
class Size:
    least: int
    most: int
    in_jobs: bool = False


@dataclass(frozen=True)
class ClusterFile:
    path: str
    cluster_class: type[Cluster]
    options: dict[str, Any]
    size: Size

    def start(self, stack: ExitStack, workers: int | None) -> Cluster:
        """Asks for the workers without waiting for queued jobs. `workers` overrides the file's size."""
        size = Size(workers, workers) if workers else self.size
        options = dict(self.options)
        if issubclass(self.cluster_class, LocalCluster):
            # Left alone, it starts a worker for each core before it can be scaled.
            options["n_workers"] = size.least
            # A worker logs a traceback if its last heartbeat crosses the cluster's closing.
            options.setdefault("silence_logs", logging.CRITICAL)
            if options.get("processes", True):
                options.setdefault("preload", [_END_QUIETLY_ON_CTRL_C])
        # The event loop would log a traceback for a failure that is explained below.
        loop_log = logging.getLogger("tornado.application")
        restore = stack.enter_context(ExitStack())
        restore.callback(loop_log.setLevel, loop_log.level)
        loop_log.setLevel(logging.CRITICAL)
        try:
            cluster = _create(self.cluster_class, options, stack)
            stack.callback(_close, cluster)
            _scale(cluster, size)
        except Exception as error:
            failure = f"The {self.cluster_class.__name__} of {self.path} did not start: {_cause(error)}"
            raise DicesimError(f"{failure}\nCheck the file's options, and run it again.") from None
        restore.close()  # A job that is refused later has only the log to show it.
        return cluster


def _create(cluster_class: type[Cluster], options: dict[str, Any], stack: ExitStack) -> Cluster:
    if cluster_class.__module__.startswith("dask_kubernetes."):
        from dicesim.cluster.kubernetes import RunCluster

        return RunCluster(_ADAPTIVE_TARGET, **options)
    if issubclass(cluster_class, LocalCluster):
        options = secure_local_cluster(options, stack)
    elif job_class := getattr(cluster_class, "job_cls", None):
        options = secure_queue(job_class, options, stack)
    return cluster_class(**options)


def _scale(cluster: Any, size: Size) -> None:
    count = {"jobs" if size.in_jobs else "n": size.least}

    async def scale_and_submit() -> None:
        cluster.scale(**count)
        await cluster

    if isinstance(cluster, SpecCluster):
        # Unless it is awaited, a job that the queue refuses is only logged.
        cluster.sync(scale_and_submit)
    else:
        cluster.scale(size.least)
    if size.most > size.least:
        suffix = "_jobs" if size.in_jobs else ""
        bounds = {f"minimum{suffix}": size.least, f"maximum{suffix}": size.most}
        pace = {"target_duration": _ADAPTIVE_TARGET} if isinstance(cluster, SpecCluster) else {}
        cluster.adapt(**bounds, **pace)


def _close(cluster: Cluster) -> None:
    # Closing a broken cluster fails too, and must not hide the run's own outcome.
    with suppress(Exception):
        cluster.close()


def _cause(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError) and error.filename:
        return f"{error.filename} was not found on this machine."
    # dask-jobqueue puts the queue's own words last, after the whole command.
    text = str(error).rpartition("stderr:\n")[2].strip() or str(error).strip() or type(error).__name__
    return "\n".join(line[:300] for line in text.splitlines()[:_CAUSE_LINES])


def read_cluster_file(path: str) -> ClusterFile:
    """Checks all that can be checked without starting anything."""
    content = read_limited(Path(path).expanduser())
    document = read_yaml(content, path, "Put text that holds commas, colons or braces in quotes.")
    if not isinstance(document.values, dict):
        raise document.error((), f"a cluster file is a mapping, with a line {_EXAMPLE}.")
    for key in document.values:
        if key not in _KEYS:
            advice = f"{suggestion(key, _KEYS)} The class's own options are indented under 'options'."
            raise document.error((key,), f"{key!r} is not a key of a cluster file. {advice}")
    cluster_class = _cluster_class(document)
    return ClusterFile(path, cluster_class, _options(document, cluster_class), _size(document, cluster_class))


def _cluster_class(document: Document) -> type[Cluster]:
    def error(message: str) -> InputError:
        return document.error(("class",), message)

    name = document.values.get("class")
    parts = name.strip().split(".") if isinstance(name, str) else []
    if len(parts) < 2 or not all(part.isidentifier() for part in parts):
        raise error(f"name the cluster's class with its package, {_EXAMPLE}.")
    module_name = ".".join(parts[:-1])
    try:
        _import(parts[0])
        module = _import(module_name)
    except Exception as failure:
        if isinstance(failure, ModuleNotFoundError) and failure.name == parts[0]:
            raise error(f"{parts[0]} is not installed. {_how_to_install(parts[0])}") from None
        raise error(f"{module_name} cannot be imported: {_cause(failure)}") from None
    found = getattr(module, parts[-1], None)
    if not _is_cluster(found):
        choices = [key for key, value in vars(module).items() if _is_cluster(value)]
        raise error(f"{name} is not one of Dask's cluster classes. {suggestion(parts[-1], choices)}")
    return found  # type: ignore[return-value]


def _import(name: str) -> ModuleType:
    """Importing dask-jobqueue makes Ctrl-C end the program as a success, which is undone here."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        return importlib.import_module(name)
    finally:
        if signal.getsignal(signal.SIGINT) != handler:
            signal.signal(signal.SIGINT, handler)


def _is_cluster(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Cluster) and value is not Cluster


def _how_to_install(package: str) -> str:
    if package in _PACKAGES:
        return f"Run: pip install {_PACKAGES[package]}"
    # A mistyped name must not become advice to install a stranger's package.
    return f"Install the package that provides it. {suggestion(package, ['distributed', *_PACKAGES])}"


def _options(document: Document, cluster_class: type[Cluster]) -> dict[str, Any]:
    given = document.values.get("options")
    if not isinstance(given, dict | None):
        raise document.error(("options",), "'options' is a mapping, with indented lines such as 'cores: 8'.")
    known = _option_names(cluster_class)
    options: dict[str, Any] = {}
    for key, value in (given or {}).items():
        name = key.replace("-", "_")  # Dask's own YAML files spell these with hyphens.
        if name in options:
            raise document.error(("options", key), f"{key!r} is repeated. Remove one.")
        if name in _RESERVED_OPTIONS:
            raise document.error(("options", key), f"dicesim sets {key!r}. {_RESERVED_OPTIONS[name]}")
        if known is not None and name not in known:
            advice = "Remove its indentation." if key in _KEYS else suggestion(name, sorted(known))
            message = f"{cluster_class.__name__} has no option {key!r}. {advice}"
            raise document.error(("options", key), message)
        options[name] = _option_value(document, key, name, value)
    return options


def _option_value(document: Document, key: str, name: str, value: Any) -> Any:
    """Catches the slips that the classes would explain badly, or not at all."""
    # A local cluster's `processes` is true or false.
    if name in _COUNT_OPTIONS and not isinstance(value, bool | None):
        if not re.fullmatch(r"[1-9][0-9]{0,5}", str(value)):
            raise document.error(("options", key), f"{key!r} is a whole number, such as 8.")
        return int(value)
    if name == "security" and not isinstance(value, bool | None):
        raise document.error(("options", key), f"{key!r} is true or false.")
    if name == "memory" and re.fullmatch(r"[0-9.]{1,6}", str(value)):
        raise document.error(("options", key), f"{value} would mean bytes. Add a unit, such as 8GB.")
    return value


def _option_names(cluster_class: type[Cluster]) -> set[str] | None:
    """None where the class passes its options on to code that is not known here."""
    if job_class := getattr(cluster_class, "job_cls", None):
        takers = [*cluster_class.__mro__, *job_class.__mro__]
    elif cluster_class is LocalCluster:
        takers = [LocalCluster, Nanny, Worker]
    elif inspect.getfullargspec(cluster_class).varkw:
        return None
    else:
        takers = [cluster_class]
    signatures = [
        inspect.getfullargspec(vars(taker)["__init__"]) for taker in takers if "__init__" in vars(taker)
    ]
    names = {name for signature in signatures for name in signature.args[1:] + signature.kwonlyargs}
    return names - {*_RESERVED_OPTIONS, *_KEYS}


def _size(document: Document, cluster_class: type[Cluster]) -> Size:
    keys = [key for key in document.values if key in ("workers", "jobs")]
    if len(keys) != 1:
        raise document.error(tuple(keys[1:]), "give either 'workers' or 'jobs', such as 'workers: 4'.")
    key = keys[0]
    if key == "jobs" and "jobs" not in inspect.signature(cluster_class.scale).parameters:
        raise document.error((key,), f"{cluster_class.__name__} has no jobs. Write 'workers' instead.")
    match = _SIZE.fullmatch(str(document.values[key]).strip())
    least, most = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 1 <= least <= most <= _LARGEST_SIZE:
        message = f"{key!r} is a whole number from 1 to {_LARGEST_SIZE:,}, or a rising range such as 1..8."
        raise document.error((key,), message)
    return Size(least, most, in_jobs=key == "jobs")
