"""What a worker does. It needs nothing but the batch: no storage, shared disk or Prefect server."""

import math
import time
from dataclasses import dataclass, field, replace

from dicesim.core.dependencies import Lookup
from dicesim.core.errors import DicesimError, EndlessTrial, TrialDiverged, TrialError, TrialStopped
from dicesim.core.measures.base import Totals, add_totals
from dicesim.core.rules import Rules, Solution

_GROWTH = 32
_NO_HURRY_SECONDS = 1e6
_OVERRUN = 2
MOST_PRINTED_CHARACTERS = 100_000


@dataclass(frozen=True)
class Shard:
    key: str
    rules: Rules
    start: int
    stop: int
    solve: bool
    seconds: float
    """The worker hands back what it has after about this long, so a wrong guess at speed costs little."""
    trial_seconds: float = math.inf
    """A user's game is stopped when one trial takes longer."""
    most_states: int | None = None
    exact: bool = False
    """Whether the sweep allows solving."""
    shortcuts: bool = True
    """Whether the solver may take any."""
    restarts: int = 0
    """How often this run had dropped the cell's choices when the shard was cut."""


@dataclass
class ShardResult:
    reached: int
    """Trials from the shard's start up to this one were run."""
    totals: Totals = field(default_factory=dict)
    solution: Solution | None = None
    trials_a_second: float = 0.0
    seconds: float = 0.0
    error: str = ""
    is_certain: bool = False
    """The error would only come again, at a price."""
    is_slow: bool = False
    """The error is that a trial took longer than `trial_seconds`."""
    has_diverged: bool = False
    """The error is that the game and the solver's copy of it went different ways."""
    printed: str = ""
    new_lookups: list[Lookup] = field(default_factory=list)
    """What a user's game asked of the disk beyond its rules. If there are any, the rest does not count."""


@dataclass(frozen=True)
class Batch:
    shards: list[Shard]
    seconds: float


def run_batch(batch: Batch) -> list[ShardResult]:
    """Results for the first shards: those that there was no time for are left out.

    There are none if this worker lacks the game's files, and the batch came without them.
    """
    deadline, room = time.perf_counter() + _OVERRUN * batch.seconds, MOST_PRINTED_CHARACTERS
    results = []
    for shard in batch.shards:
        if (result := run_shard(shard)) is None:
            break
        result.printed = result.printed[:room]
        room -= len(result.printed)
        results.append(result)
        if time.perf_counter() > deadline:
            break
    return results


def run_shard(shard: Shard) -> ShardResult | None:
    """None if the game's files are lacking."""
    if not shard.rules.is_users_code:
        return _run_here(shard)
    try:
        for form in (replace(shard, rules=shard.rules.without_large_files()), shard):
            result, printed = shard.rules.guarded(_run_here, form, seconds=shard.trial_seconds)
            if result:
                return replace(result, printed=printed)
    except TrialStopped as stop:
        return _before(stop, shard)
    return None


def _before(stop: TrialStopped, shard: Shard) -> ShardResult | None:
    """The sound trials went with the game's process, so they are played again."""
    if shard.start == shard.stop:
        return ShardResult(shard.start, error=str(stop), is_certain=not stop.may_be_chance)
    result: ShardResult | None = ShardResult(shard.start)
    if stop.trial > shard.start:
        result = run_shard(replace(shard, stop=stop.trial, solve=False, seconds=_NO_HURRY_SECONDS))
    if not result or result.error or result.reached < stop.trial:
        return result
    return replace(result, error=str(stop), is_certain=not stop.may_be_chance, is_slow=stop.is_slow)


def _run_here(shard: Shard) -> ShardResult | None:
    if shard.rules.lacks_files():
        return None
    began = time.perf_counter()
    result, new_lookups = ShardResult(shard.start), shard.rules.watch_lookups()
    try:
        _simulate(shard, result, began + _OVERRUN * shard.seconds)
        if shard.solve:
            result.solution = shard.rules.solution(shard.most_states, shard.shortcuts)
    except Exception as error:  # One cell's fault must not cost the others in its batch.
        result.error, result.is_certain = describe_error(error), isinstance(error, EndlessTrial)
        result.has_diverged = isinstance(error, TrialDiverged)
        if result.is_certain and shard.exact:
            result.error += f"\n{shard.rules.why_endless(shard.most_states)}".rstrip()
    try:
        result.new_lookups = new_lookups()
    except DicesimError as error:
        result = ShardResult(shard.start, error=str(error))
    result.seconds = time.perf_counter() - began
    return result


def describe_error(error: BaseException) -> str:
    return str(error) if isinstance(error, DicesimError) else f"{type(error).__name__}: {error}"


def _simulate(shard: Shard, result: ShardResult, deadline: float) -> None:
    """In growing steps of whole blocks. The first may include loading the kernel, so it is never the last."""
    block, blocks = shard.rules.block_size, 1
    while (start := result.reached) < shard.stop:
        stop = min((start // block + blocks) * block, shard.stop)
        began = time.perf_counter()
        try:
            totals = add_totals(result.totals, shard.rules.totals(shard.key, start, stop))
        except TrialError as error:
            if error.trial > start:
                result.totals = add_totals(result.totals, shard.rules.totals(shard.key, start, error.trial))
                result.reached = error.trial
            raise
        now = time.perf_counter()
        shard.rules.check_limits(totals)
        result.totals, result.reached = totals, stop
        result.trials_a_second = max(result.trials_a_second, (stop - start) / max(now - began, 1e-9))
        if now > deadline and start > shard.start:
            return
        blocks = max(1, min(blocks * _GROWTH, int(result.trials_a_second * (deadline - now)) // block))


def try_compiling(shard: Shard) -> float:
    """How many times as fast the shard's game would run compiled."""
    rules = shard.rules
    return rules.guarded(rules.gain_from_compiling, shard.key, seconds=shard.trial_seconds)[0]
