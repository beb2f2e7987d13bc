"""How to run a sweep. None of this changes any trial."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from dicesim.core.commands import folder_command
from dicesim.core.errors import InputError
from dicesim.sweep.numbers import trial_count

WAIT_SECONDS = 600
_MOST_LOCAL_WORKERS = 1_024


@dataclass(frozen=True, kw_only=True)
class Options:
    """Plain JSON values, named as the flows' parameters are."""

    trials: int | float | str | None = None
    workers: int | None = None
    scheduler: str | None = None
    cluster: str | None = None
    wait: float = WAIT_SECONDS
    no_report: bool = False
    dry_run: bool = False
    trial_timeout: float | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers not in range(1, _MOST_LOCAL_WORKERS + 1):
            raise InputError(f"workers must be a whole number from 1 to {_MOST_LOCAL_WORKERS:,}.")
        if self.scheduler and (self.workers or self.cluster):
            raise InputError("A scheduler brings its own workers. Leave out workers and cluster.")
        if self.cluster:
            from dicesim.cluster.cluster_file import read_cluster_file

            read_cluster_file(self.cluster)
        if not self.wait > 0:
            raise InputError("wait must be a positive number of seconds.")
        if self.trial_timeout is not None and not 0 < self.trial_timeout < math.inf:
            raise InputError("trial_timeout must be a positive number of seconds.")

    @property
    def target(self) -> int | None:
        return None if self.trials is None else trial_count(self.trials)

    def as_parameters(self) -> dict[str, Any]:
        return asdict(self)

    def resume_command(self, location: str, holds_code: bool) -> str:
        words = []
        for name in ("workers", "scheduler", "cluster", "trial_timeout"):
            if value := getattr(self, name):
                words += [f"--{name.replace('_', '-')}", str(value)]
        if holds_code:
            words.append("--trust")
        return folder_command("resume", location, *words)
