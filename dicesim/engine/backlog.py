"""The work that is missing: cuts it into batches by measured speed, and adds results up in order."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from dicesim.analysis.completion import has_work, needs_solving
from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import Totals, add_totals
from dicesim.core.measures.record import CHECKED_EDITION, NO_CHOICES, ChoicesMark, Record, Stage
from dicesim.core.policy import Policy, seen
from dicesim.core.reasons import Interrupted
from dicesim.core.rules import Rules, Solution
from dicesim.engine.shards import Batch, Shard, ShardResult
from dicesim.engine.stopping import likely_total, next_stop
from dicesim.store.checking import after_disagreement, checked, takes_shortcuts, with_solution
from dicesim.store.ledger import Ledger
from dicesim.store.policies import read_policy, store_policy
from dicesim.sweep.resolved import ResolvedSweep

ATTEMPTS = 3
_ATTEMPTS_AFTER_A_STALL = 2
_PROBE_SECONDS = 0.05
_MOST_SHARDS_IN_A_BATCH = 2_000
_PATIENCE_GROWTH = 4
_POLICIES_HELD = 8


@dataclass(slots=True)
class _Cell:
    index: int
    key: str
    record: Record
    stop: int
    unsent_solve: bool
    likely_total: int = 0
    gaps: list[tuple[int, int]] = field(default_factory=list)
    """A heap of the ranges of trials that no worker has."""
    ahead: dict[int, tuple[int, Totals]] = field(default_factory=dict)
    """Results that came early, by their start. The ledger holds only unbroken runs from trial 0."""
    trials_a_second: float = 0.0
    queued: bool = False
    alone: bool = False
    """Sent in batches of its own, since one that it shared was lost."""
    failing_trial: tuple[int, str] | None = None
    """The earliest trial that keeps failing, and why. The trials before it are still run."""
    trial_seconds: float = field(default_factory=lambda: limits.SLOW_TRIAL_SECONDS)
    """It grows each time that a trial is stopped, so a slow one ends and an endless one frees its worker."""
    slow_trial: int = -1
    is_set_aside: bool = False
    awaits_choices: bool = False
    """It gets no trials until it has been solved."""
    solver_stops: int = 0
    restarts: int = 0

    @property
    def trials_left(self) -> int:
        return max(self.stop, self.likely_total) - self.record.trials

    @property
    def has_unsent_work(self) -> bool:
        if self.is_set_aside:
            return False
        if self.failing_trial:
            return bool(self.gaps) and self.gaps[0][0] < self.failing_trial[0]
        return bool(self.gaps or self.unsent_solve)


def _only_solves(shard: Shard) -> bool:
    """A user's game is solved in shards that have no trials."""
    return shard.solve and shard.rules.is_users_code


class Backlog:
    def __init__(
        self,
        sweep: ResolvedSweep,
        rules: Mapping[str, Rules],
        ledger: Ledger,
        trial_timeout: float | None = None,
    ) -> None:
        self._trial_timeout = trial_timeout or math.inf
        self._sweep = sweep
        self._rules = rules
        self._following = lru_cache(_POLICIES_HELD)(self._rules_with_choices)
        self._ledger = ledger
        self._cells: dict[str, _Cell] = {}
        self._queue: deque[_Cell] = deque()
        self._failures: Counter[tuple[str, int]] = Counter()
        self._probe_seconds: float | None = None
        self._probed_cells = 0
        self._probed_work_seconds = 0.0
        self._solve_seconds: float | None = None
        # A user's game is solved when all trials are done, and its slow trials come last of all.
        self._to_solve: dict[str, _Cell] = {}
        self._slow: dict[str, _Cell] = {}
        self.is_solving = False
        self.slow_trials: dict[int, str] = {}
        """By cell: what it is waiting for."""
        self.trials_run = 0
        for index, key in enumerate(sweep.keys):
            record = replace(ledger[key], failure="", slow_trial="", solver_stop="")
            if key not in self._cells and has_work(sweep, index, record):
                solves_at_once = needs_solving(sweep, record) and not rules[key].is_users_code
                cell = self._cells[key] = _Cell(index, key, record, record.trials, solves_at_once)
                if rules[key].may_decide and self._lacks_choices(cell):
                    cell.awaits_choices = cell.unsent_solve = True
                    cell.likely_total = next_stop(sweep, index, record)
                else:
                    self._extend(cell)
                    self._await_solver(cell)
                self._enqueue(cell)
                if record.is_unchecked and record.trials == cell.stop and not cell.awaits_choices:
                    self._advance(cell)  # An earlier run ended before its check.

    def _lacks_choices(self, cell: _Cell) -> bool:
        mark = cell.record.choices
        if needs_solving(self._sweep, cell.record):
            return True
        return not self._following(cell.key, mark) if mark.digest else cell.record.has_disagreed

    def _rules_with_choices(self, key: str, mark: ChoicesMark) -> Rules | None:
        policy = read_policy(self._ledger.storage, mark)
        return self._rules[key].following(policy) if policy else None

    def _rules_of(self, cell: _Cell) -> Rules:
        mark = cell.record.choices
        following = self._following(cell.key, mark) if mark.digest and not cell.awaits_choices else None
        return following or self._rules[cell.key]

    def __len__(self) -> int:
        """The cells that have neither finished nor failed."""
        return len(self._cells)

    def whole_shards(self) -> list[Shard]:
        """Each cell's missing work in one piece, for estimates. Those that await their choices have none."""
        return [
            Shard(
                key,
                self._rules_of(c),
                c.record.trials,
                c.record.trials + c.trials_left,
                c.unsent_solve,
                _PROBE_SECONDS,
                min(c.trial_seconds, self._trial_timeout),
            )
            for key, c in self._cells.items()
            if not c.awaits_choices
        ]

    def awaiting_choices(self) -> int:
        return sum(cell.awaits_choices for cell in self._cells.values())

    def missing_trials(self) -> int:
        return sum(cell.trials_left for cell in self._cells.values())

    def work_seconds(self) -> float | None:
        """One core's time for what is left; None until some cell has been timed."""
        if not self._probed_cells:
            return None
        typical = self._probed_work_seconds / self._probed_cells
        return sum(
            cell.trials_left / cell.trials_a_second if cell.trials_a_second else typical
            for cell in self._cells.values()
        )

    def next_batch(self, seconds: float) -> Batch | None:
        """About `seconds` of work: part of one large cell, or many small ones."""
        shards: list[Shard] = []
        room = seconds
        if len(self._to_solve) + len(self._slow) == len(self._cells):
            self._take_up_those_set_aside()
        while self._queue and room > seconds / 20 and len(shards) < _MOST_SHARDS_IN_A_BATCH:
            cell = self._queue[0]
            if cell.alone and shards:
                break
            if cell.has_unsent_work:
                shards.append(self._cut(cell, room))
                room -= room if cell.alone else self._expected_seconds(cell, shards[-1], room)
            if not cell.has_unsent_work:
                self._queue.popleft().queued = False
        return Batch(shards, seconds) if shards else None

    def accept(self, batch: Batch, results: list[ShardResult]) -> None:
        probes = []
        for shard, result in zip(batch.shards, results, strict=False):
            if cell := self._cell_of(shard):
                if not cell.trials_a_second and not cell.awaits_choices:
                    probes.append(result.seconds)
                self._accept(cell, shard, result)
        if probes:
            self._probe_seconds = sum(probes) / len(probes)
        for shard in batch.shards[len(results) :]:
            self._give_back(shard, shard.start, shard.solve)

    def reject(self, batch: Batch, error: str) -> None:
        """The whole batch was lost. Which cell is to blame shows once each runs alone."""
        for shard in batch.shards:
            if cell := self._cell_of(shard):
                cell.alone = True
                self._give_back(shard, shard.start, shard.solve)
                if len(batch.shards) == 1 and _only_solves(shard):
                    self._count_solver_stop(cell, error)
                    self._advance(cell)
                    self._end_if_stuck(cell)
                elif len(batch.shards) == 1:
                    self._count_failure(cell, shard.start, error)
                    self._end_if_stuck(cell)

    def _cell_of(self, shard: Shard) -> _Cell | None:
        """None if it has ended, or if its trials have started afresh since the shard was cut."""
        cell = self._cells.get(shard.key)
        return cell if cell and cell.restarts == shard.restarts else None

    def _take_up_those_set_aside(self) -> None:
        self.is_solving = bool(self._to_solve)
        waiting = self._to_solve or self._slow
        for cell in waiting.values():
            cell.is_set_aside, cell.unsent_solve = False, self.is_solving
            self._enqueue(cell)
        waiting.clear()

    def _await_solver(self, cell: _Cell) -> None:
        is_due = cell.record.trials == cell.stop and needs_solving(self._sweep, cell.record)
        if is_due and self._rules[cell.key].is_users_code:
            self._slow.pop(cell.key, None)
            self._to_solve[cell.key] = cell
            cell.is_set_aside = True

    def _set_aside_as_slow(self, cell: _Cell, shard: Shard, result: ShardResult) -> None:
        longer = _PATIENCE_GROWTH * shard.trial_seconds if self._trial_timeout == math.inf else math.inf
        cell.trial_seconds, cell.is_set_aside = max(cell.trial_seconds, longer), True
        self._slow[cell.key] = cell
        if not cell.record.slow_trial or result.reached <= cell.slow_trial:
            cell.slow_trial, self.slow_trials[cell.index] = result.reached, result.error
            cell.record = replace(cell.record, slow_trial=result.error)

    def _cut(self, cell: _Cell, seconds: float) -> Shard:
        rules = self._rules_of(cell)
        start, stop = heapq.heappop(cell.gaps) if cell.gaps else (cell.stop, cell.stop)
        if cell.trials_a_second:
            blocks = max(1, int(cell.trials_a_second * seconds) // rules.block_size)
            cut = (start // rules.block_size + blocks) * rules.block_size
            if cut < stop:
                heapq.heappush(cell.gaps, (cut, stop))
                stop = cut
        solve, cell.unsent_solve = cell.unsent_solve, False
        seconds = seconds if cell.trials_a_second else _PROBE_SECONDS
        trial_seconds = min(cell.trial_seconds, self._trial_timeout)
        return Shard(
            cell.key,
            rules,
            start,
            stop,
            solve,
            seconds,
            trial_seconds,
            self._sweep.most_states,
            bool(self._sweep.exact),
            takes_shortcuts(self._sweep, cell.record),
            cell.restarts,
        )

    def _expected_seconds(self, cell: _Cell, shard: Shard, room: float) -> float:
        if shard.start == shard.stop:
            return room if self._solve_seconds is None else self._solve_seconds
        if cell.trials_a_second:
            return (shard.stop - shard.start) / cell.trials_a_second
        return room if self._probe_seconds is None else self._probe_seconds

    def _accept(self, cell: _Cell, shard: Shard, result: ShardResult) -> None:
        was_probe = not cell.trials_a_second and not cell.awaits_choices
        if was_probe:
            left = (cell.stop - result.reached) / result.trials_a_second if result.trials_a_second else 0
            self._probed_cells += 1
            self._probed_work_seconds += result.seconds + left
        cell.trials_a_second = result.trials_a_second or cell.trials_a_second
        self.trials_run += result.reached - shard.start
        if result.reached > shard.start:
            cell.ahead[shard.start] = (result.reached, result.totals)
        if result.solution:
            self._take_solution(cell, result.solution)
            self._solve_seconds = (result.seconds + (self._solve_seconds or result.seconds)) / 2
        elif result.error and _only_solves(shard):
            self._count_solver_stop(cell, result.error, result.is_certain)
            result = replace(result, error="")
        if result.has_diverged and self._solves_again_after(cell, result.error):
            return
        is_waiting = result.is_slow and shard.trial_seconds < self._trial_timeout
        if is_waiting:
            self._set_aside_as_slow(cell, shard, result)
        # Timed cells wait behind untimed ones, so that the time left is known early.
        self._give_back(shard, result.reached, shard.solve and not result.solution, first=not was_probe)
        try:
            self._advance(cell)
        except DicesimError as error:
            cell.failing_trial = (cell.record.trials, str(error))
        if result.error and not is_waiting:
            self._count_failure(cell, result.reached, result.error, ATTEMPTS if result.is_certain else 1)
        self._end_if_stuck(cell)

    def _take_solution(self, cell: _Cell, solution: Solution) -> None:
        record = with_solution(self._sweep, cell.record, solution)
        if record.stage == Stage.DOUBTED and (cell.awaits_choices or solution.is_refusal):
            # An earlier release's choices must not pass for this solver's.
            cell.record = self._with_choices(cell, record, None) if self._is_stale(cell) else record
            cell.awaits_choices = cell.unsent_solve = True
            return
        cell.awaits_choices = solution.is_refusal
        if solution.is_refusal:
            why = record.why_not_exact if record.has_disagreed else solution.why_not
            cell.failing_trial = (cell.record.trials, f"its best choices cannot be found. {why}")
            if record.stage == Stage.WITHHELD:
                cell.record = record
        elif solution.policy or self._is_stale(cell):
            cell.record = self._with_choices(cell, record, solution.policy)
        else:
            cell.record = record

    def _is_stale(self, cell: _Cell) -> bool:
        """Whether its trials were played by an earlier release's copy of the game, which may be wrong."""
        return bool(cell.record.choices.digest) and self._sweep.distrusts(cell.record)

    def _with_choices(self, cell: _Cell, record: Record, policy: Policy | None) -> Record:
        """The record keeps its trials only if they are sound, and followed these same choices."""
        earlier = record.choices
        mark = NO_CHOICES
        if policy:
            mark = ChoicesMark(earlier.generation + 1, policy.digest, seen(policy), policy.values_digest)
            store_policy(self._ledger.storage, mark, policy)
            self._following.cache_clear()
        if mark.digest != earlier.digest or self._is_stale(cell):
            cell.stop, self.is_solving = 0, False
            return Record(choices=mark, edition=CHECKED_EDITION).with_answers_of(record)
        return replace(record, choices=mark) if mark.values != earlier.values else record

    def _solves_again_after(self, cell: _Cell, divergence: str) -> bool:
        """Withdraws the cell's answers. Returns whether there is a plainer way to find its choices."""
        if cell.record.stage != Stage.WITHHELD:
            cell.record = after_disagreement(self._sweep, cell.record, divergence)
        if cell.record.stage != Stage.DOUBTED:
            return False
        self._ledger.update(cell.key, cell.record)
        self._slow.pop(cell.key, None)
        cell.gaps.clear()
        cell.ahead.clear()
        cell.restarts += 1
        cell.stop, cell.failing_trial, cell.is_set_aside = cell.record.trials, None, False
        cell.awaits_choices = cell.unsent_solve = True
        self._enqueue(cell)
        return True

    def _count_solver_stop(self, cell: _Cell, cause: str, is_likely_again: bool = False) -> None:
        """After a few, this run gives up on solving the cell. Nothing stops the next run from trying."""
        cell.solver_stops += 1
        if cell.solver_stops < (_ATTEMPTS_AFTER_A_STALL if is_likely_again else ATTEMPTS):
            return
        why = f"{Interrupted.by(cause).text}\nThe next run will try again."
        if cell.awaits_choices:
            cell.failing_trial = (cell.record.trials, f"its best choices were not found. {why}")
        else:
            cell.record = replace(cell.record, solver_stop=why)

    def _advance(self, cell: _Cell) -> None:
        while cell.record.trials in cell.ahead:
            reached, totals = cell.ahead.pop(cell.record.trials)
            totals = add_totals(cell.record.totals, totals)
            self._rules[cell.key].check_limits(totals)
            cell.record = replace(cell.record, trials=reached, totals=totals)
        if cell.record.slow_trial and cell.record.trials > cell.slow_trial:
            cell.record = replace(cell.record, slow_trial="")
            del self.slow_trials[cell.index]
        self._ledger.update(cell.key, cell.record)
        if cell.record.trials == cell.stop and not cell.awaits_choices:
            self._extend(cell)
            self._enqueue(cell)
            if cell.record.trials == cell.stop:
                self._conclude(cell)

    def _conclude(self, cell: _Cell) -> None:
        """Once it has all its trials. They are checked only here, so that no verdict depends on shards."""
        if self._sweep.exact and not needs_solving(self._sweep, cell.record):
            cell.record = checked(self._sweep, cell.index, cell.record)
            self._ledger.update(cell.key, cell.record)
        if needs_solving(self._sweep, cell.record) and not cell.record.solver_stop:
            self._await_solver(cell)
        else:
            self._remove(cell)

    def _remove(self, cell: _Cell) -> None:
        for cells in (self._cells, self._to_solve, self._slow):
            cells.pop(cell.key, None)
        self.slow_trials.pop(cell.index, None)
        cell.unsent_solve = False

    def _extend(self, cell: _Cell) -> None:
        stop = next_stop(self._sweep, cell.index, cell.record)
        if stop > cell.stop:
            heapq.heappush(cell.gaps, (cell.stop, stop))
            cell.stop = stop
            cell.likely_total = likely_total(self._sweep, cell.index, cell.record)

    def _give_back(self, shard: Shard, start: int, solve: bool, first: bool = True) -> None:
        if cell := self._cell_of(shard):
            if start < shard.stop:
                heapq.heappush(cell.gaps, (start, shard.stop))
            cell.unsent_solve |= solve
            self._enqueue(cell, first)

    def _enqueue(self, cell: _Cell, first: bool = False) -> None:
        if cell.has_unsent_work and not cell.queued:
            cell.queued = True
            (self._queue.appendleft if first else self._queue.append)(cell)

    def _count_failure(self, cell: _Cell, trial: int, error: str, attempts: int = 1) -> None:
        """Counted by the trial, so that scattered mishaps in a long cell never add up to a failure."""
        self._failures[cell.key, trial] += attempts
        if self._failures[cell.key, trial] >= ATTEMPTS:
            cell.failing_trial = min(cell.failing_trial or (trial, error), (trial, error))

    def _end_if_stuck(self, cell: _Cell) -> None:
        if cell.failing_trial and cell.record.trials >= cell.failing_trial[0] and cell.key in self._cells:
            self._remove(cell)
            cell.gaps.clear()
            self._ledger.update(cell.key, replace(cell.record, failure=cell.failing_trial[1], slow_trial=""))
