"""The work that is missing: hands it out as batches of jobs, and moves each cell on by their results."""

import math
from collections import Counter, OrderedDict
from collections.abc import Container, Hashable, Mapping, ValuesView
from dataclasses import replace
from typing import TypeVar

from dicesim.analysis.completion import has_work, needs_solving
from dicesim.core.kept import Keep, KeptMark
from dicesim.core.measures.record import Record, Stage
from dicesim.core.reasons import LEARN_INSTEAD
from dicesim.core.rules import Rules, Solution
from dicesim.engine.cell import Cell, State
from dicesim.engine.cell_jobs import (
    CellJob,
    Diverged,
    Fault,
    FindStrategy,
    JobResult,
    Played,
    PlayTrials,
    Practised,
    Solve,
    TooSlow,
    failure_of,
    practice_of,
)
from dicesim.engine.game_runner import GameRunner
from dicesim.engine.keeping import Keeper
from dicesim.engine.learners import Learners
from dicesim.engine.runner import Batch, Runner
from dicesim.engine.stopping import likely_total, next_stop
from dicesim.engine.strategies import Strategies, why_unsolved
from dicesim.engine.timings import PROBE_SECONDS, Timings
from dicesim.store.checking import after_disagreement, checked, takes_shortcuts, with_solution
from dicesim.store.ledger import Ledger
from dicesim.store.migrations import followed_unchecked_choices, minor_python
from dicesim.sweep.resolved import ResolvedSweep

ATTEMPTS = 3
_ATTEMPTS_AFTER_A_STALL = 2
_TIMEOUT_GROWTH = 4

SolverJob = TypeVar("SolverJob", FindStrategy, Solve)


class Backlog:
    def __init__(
        self,
        sweep: ResolvedSweep,
        rules: Mapping[str, Rules],
        ledger: Ledger,
        trial_timeout: float | None = None,
        given_up: Container[str] = (),
    ) -> None:
        """`given_up` has the keys of cells that failed earlier in this run, and are not tried again."""
        self._sweep = sweep
        self._rules = rules
        self._ledger = ledger
        self._trial_timeout = trial_timeout or math.inf
        self._python = minor_python(sweep)
        self.strategies = (Learners if sweep.learning else Strategies)(sweep, rules, ledger.storage)
        self.keeper = Keeper(sweep.keep, ledger)
        self.timings = Timings()
        self._cells: dict[str, Cell] = {}
        self._queue: OrderedDict[str, Cell] = OrderedDict()
        """The cells that may have unsent work, in the order in which it is sent."""
        self._waiting: dict[State, dict[str, Cell]] = {State.WAITING_TO_SOLVE: {}, State.WAITING_FOR_TIME: {}}
        """The cells that are set aside until no others are left, by their state."""
        self._faults: Counter[tuple[str, Hashable]] = Counter()
        self.runner = GameRunner(bool(sweep.exact), sweep.most_states) if sweep.holds_code else Runner()
        self.is_solving = False
        """Whether the trials of a user's game are done, and its cells are being solved."""
        self.slow_trials: dict[int, str] = {}
        """What each slow cell is waiting for, by its index."""
        self.trials_run = 0
        self.failed_keys: set[str] = set()
        for index, key in enumerate(sweep.keys):
            if key not in self._cells and key not in given_up and has_work(sweep, index, ledger[key]):
                self._begin(index, key)

    def __len__(self) -> int:
        """Counts the cells that have neither finished nor failed."""
        return len(self._cells)

    @property
    def cells(self) -> ValuesView[Cell]:
        return self._cells.values()

    def awaiting_choices(self) -> int:
        return sum(cell.state is State.FINDING_STRATEGY for cell in self._cells.values())

    def missing_trials(self) -> int:
        return sum(cell.trials_left for cell in self._cells.values())

    def work_seconds(self) -> float | None:
        return self.timings.work_seconds(self._cells.values())

    def next_batch(self, seconds: float) -> Batch | None:
        """Returns about `seconds` of work: part of one large cell, or many small ones."""
        if sum(map(len, self._waiting.values())) == len(self._cells):
            self._take_up_waiting_cells()
        jobs: list[CellJob] = []
        room = seconds
        while self._queue and room > seconds / 20 and len(jobs) < self.strategies.most_jobs_in_a_batch:
            cell = next(iter(self._queue.values()))
            if cell.lost_batches and jobs:
                break
            if cell.has_unsent_work:
                jobs.append(self._next_job(cell, room))
                room -= room if cell.lost_batches else self.timings.job_seconds(cell, jobs[-1], unknown=room)
            if not cell.has_unsent_work:
                del self._queue[cell.key]
        return Batch(jobs, seconds, self.runner) if jobs else None

    def accept(self, batch: Batch, results: list[JobResult]) -> None:
        """The jobs that have no result are sent again."""
        moved: dict[str, Cell] = {}
        for job, result in zip(batch.jobs, results, strict=False):
            if cell := self._cell_of(job):
                self.timings.add(cell, result)
                self._take(cell, job, result)
                moved[cell.key] = cell
        self.timings.end_batch()
        for job in batch.jobs[len(results) :]:
            if cell := self._cell_of(job):
                self._give_back(cell, job)
        for cell in moved.values():
            self._advance(cell)

    def reject(self, batch: Batch, error: str) -> None:
        """The whole batch was lost. Which cell is to blame shows once each runs alone."""
        for job in batch.jobs:
            if not (cell := self._cell_of(job)):
                continue
            cell.lost_batches += 1
            if len(batch.jobs) > 1:
                self._give_back(cell, job)
            else:
                self._take(cell, job, JobResult(failure_of(job, Fault(error))))
                self._advance(cell)

    # Handing out jobs

    def _begin(self, index: int, key: str) -> None:
        record = self._ledger[key]
        if record.failure or record.slow_trial or record.solver_stop:
            record = replace(record, failure="", slow_trial="", solver_stop="")
        if record.python != self._python and not followed_unchecked_choices(self._sweep, record):
            record = replace(record, python=self._python)
        cell = self._cells[key] = Cell(index, key, record, record.trials)
        if self.strategies.is_lacking(key, record):
            cell.likely_total = next_stop(self._sweep, index, record)
            self._find_strategy(cell)
            return
        if not self._sweep.holds_code and needs_solving(self._sweep, record):
            cell.unsent = [self._solver_job(Solve, cell)]
        self._look_again(cell)

    def _enter(self, cell: Cell, state: State) -> None:
        if cell.state in self._waiting:
            del self._waiting[cell.state][cell.key]
        cell.state = state
        if state in self._waiting:
            self._waiting[state][cell.key] = cell

    def _find_strategy(self, cell: Cell) -> None:
        self._enter(cell, State.FINDING_STRATEGY)
        cell.unsent = [*self.strategies.searches(cell, self._solver_job(FindStrategy, cell))]
        self._enqueue(cell)

    def _take_up_waiting_cells(self) -> None:
        """A user's game is solved when all other trials are done, and its slow trials come last of all."""
        self.is_solving = bool(self._waiting[State.WAITING_TO_SOLVE])
        if self.is_solving:
            for cell in list(self._waiting[State.WAITING_TO_SOLVE].values()):
                self._enter(cell, State.SOLVING)
                cell.unsent = [self._solver_job(Solve, cell)]
                self._enqueue(cell)
        else:
            for cell in list(self._waiting[State.WAITING_FOR_TIME].values()):
                self._enter(cell, State.PLAYING)
                self._enqueue(cell)

    def _solver_job(self, kind: type[SolverJob], cell: Cell) -> SolverJob:
        shortcuts = takes_shortcuts(self._sweep, cell.record)
        # Practice never waits for more time as a slow trial does, so it gets all that is allowed at once.
        is_patient = self._sweep.learning and self._trial_timeout < math.inf
        seconds = self._trial_timeout if is_patient else self.trial_seconds(cell)
        return kind(cell.key, self._rules[cell.key], self._sweep.most_states, shortcuts, seconds)

    def _next_job(self, cell: Cell, seconds: float) -> CellJob:
        if cell.unsent and not cell.failure:
            job = cell.unsent.pop(0)
            return job if isinstance(job, Solve) else self.strategies.ready_to_send(cell, job, seconds)
        rules = self.strategies.rules_to_play(cell.key, cell.record)
        start, stop = cell.take_trials(seconds, rules.block_size)
        seconds = seconds if cell.trials_a_second else PROBE_SECONDS
        keep = cell.keeping.wanted() if cell.keeping else Keep()
        return PlayTrials(
            cell.key, rules, start, stop, seconds, self.trial_seconds(cell), cell.restarts, keep
        )

    def trial_seconds(self, cell: Cell) -> float:
        return min(cell.trial_seconds, self._trial_timeout)

    def _give_back(self, cell: Cell, job: CellJob) -> None:
        if isinstance(job, PlayTrials):
            cell.add_gap(job.start, job.stop)
        else:
            cell.unsent.append(job)
        self._enqueue(cell, first=True)

    def _enqueue(self, cell: Cell, first: bool = False) -> None:
        if cell.key not in self._queue and cell.has_unsent_work:
            self._queue[cell.key] = cell
            self._queue.move_to_end(cell.key, last=not first)

    # Taking results

    def _cell_of(self, job: CellJob) -> Cell | None:
        """Returns None if the cell has ended, or has had no use for these trials since the job was made."""
        cell = self._cells.get(job.key)
        if (
            cell
            and isinstance(job, PlayTrials)
            and (job.restarts != cell.restarts or cell.is_needless(job.start))
        ):
            return None
        return cell

    def _take(self, cell: Cell, job: CellJob, result: JobResult) -> None:
        match job, result.outcome:
            case PlayTrials() as shard, Played() as played:
                self._take_trials(cell, shard, played)
            case FindStrategy() as search, Practised() as practised:
                self._adopt(cell, self.strategies.take_practice(cell, search, practised))
                if cell.record.has_its_learners:
                    self._enter(cell, State.PLAYING)
                self._enqueue(cell, first=True)
            case _, Solution() as solution:
                self._take_solution(cell, solution)
            case _, Fault() as fault:
                self._take_solver_fault(cell, job, fault)

    def _take_trials(self, cell: Cell, job: PlayTrials, played: Played) -> None:
        was_timed, fault = cell.trials_a_second > 0, played.fault
        cell.trials_a_second = played.trials_a_second or cell.trials_a_second
        self.trials_run += played.reached - job.start
        if cell.keeping and played.kept.trials:
            cell.keeping.ahead[job.start] = played.kept
        is_replay = cell.keeping and job.start < cell.keeping.replay_stop
        if played.reached > job.start and not is_replay:
            cell.ahead[job.start] = (played.reached, played.totals)
        if isinstance(fault, Diverged) and self._seeks_another_strategy(cell, fault):
            return
        if isinstance(fault, TooSlow) and job.trial_seconds < self._trial_timeout:
            self._wait_for_time(cell, job, played.reached, fault)
        elif fault:
            self._count_fault(cell, played.reached, fault)
        cell.add_gap(played.reached, job.stop)
        # Cells that have just been timed wait behind untimed ones, so that the time left is known early.
        self._enqueue(cell, first=was_timed)

    def _count_fault(self, cell: Cell, trial: int, fault: Fault) -> None:
        """They are counted by the trial, so that scattered mishaps never add up to a failure."""
        self._faults[cell.key, trial] += 1
        if fault.is_certain or self._faults[cell.key, trial] >= ATTEMPTS:
            cell.fail_at(trial, fault.text)

    def _wait_for_time(self, cell: Cell, job: PlayTrials, trial: int, fault: TooSlow) -> None:
        longer = _TIMEOUT_GROWTH * job.trial_seconds if self._trial_timeout == math.inf else math.inf
        cell.trial_seconds = max(cell.trial_seconds, longer)
        self._enter(cell, State.WAITING_FOR_TIME)
        if not cell.record.slow_trial or trial <= cell.slow_trial:
            cell.slow_trial, self.slow_trials[cell.index] = trial, fault.text
            cell.record = replace(cell.record, slow_trial=fault.text)

    def _seeks_another_strategy(self, cell: Cell, divergence: Diverged) -> bool:
        """Withdraws the cell's answers, and returns whether there is a plainer way to find its strategy."""
        if cell.record.stage != Stage.WITHHELD:
            cell.record = after_disagreement(self._sweep, cell.record, divergence.text)
        if cell.record.stage != Stage.DOUBTED:
            return False
        cell.drop_pending_trials()
        self._find_strategy(cell)
        return True

    def _take_solution(self, cell: Cell, solution: Solution) -> None:
        solved = with_solution(self._sweep, cell.record, solution)
        if solved.stage == Stage.DOUBTED and (cell.state is State.FINDING_STRATEGY or solution.is_refusal):
            self._adopt(cell, self.strategies.adopt(cell.record, solved, None))
            self._find_strategy(cell)
        elif solution.is_refusal:
            why = solved.why_not_exact if solved.has_disagreed else solution.why_not
            self._enter(cell, State.FINDING_STRATEGY)
            cell.fail_at(cell.record.trials, f"its best choices cannot be found. {why}\n{LEARN_INSTEAD}")
            if solved.stage == Stage.WITHHELD:
                cell.record = solved
        else:
            self._adopt(cell, self.strategies.adopt(cell.record, solved, solution.policy))
            self._enter(cell, State.PLAYING)

    def _adopt(self, cell: Cell, record: Record) -> None:
        if record.trials < cell.record.trials:
            cell.drop_pending_trials()
            cell.stop, self.is_solving = 0, False
        cell.record = record

    def _take_solver_fault(self, cell: Cell, job: CellJob, fault: Fault) -> None:
        """After a few, this run gives up on solving the cell. Nothing stops the next run from trying."""
        place = (practice.number, practice.games) if (practice := practice_of(job)) else None
        self._faults[cell.key, place] += 1
        if self._faults[cell.key, place] < (_ATTEMPTS_AFTER_A_STALL if fault.is_certain else ATTEMPTS):
            self._give_back(cell, job)
        elif isinstance(job, FindStrategy):
            cell.fail_at(cell.record.trials, self.strategies.why_not_found(fault))
        elif self._sweep.holds_code:
            cell.record = replace(cell.record, solver_stop=why_unsolved(fault))
            self._enter(cell, State.PLAYING)
        else:  # A built-in solver should never fail.
            cell.fail_at(cell.stop, fault.text)

    # Moving a cell on

    def _advance(self, cell: Cell) -> None:
        """Stores what the cell has gained, and moves it to its next state."""
        cell.add_up(self._rules[cell.key])
        if cell.record.slow_trial and cell.record.trials > cell.slow_trial:
            cell.record = replace(cell.record, slow_trial="")
            del self.slow_trials[cell.index]
        self._ledger.update(cell.key, cell.record)
        if cell.keeping:
            self.keeper.add_up(cell.key, cell.keeping, cell.record)
            cell.drop_needless_replays()
        if cell.failure and cell.record.trials >= cell.failure.trial:
            self._ledger.update(cell.key, replace(cell.record, failure=cell.failure.text, slow_trial=""))
            self.failed_keys.add(cell.key)
            self._end(cell)
        elif cell.state is State.PLAYING and cell.record.trials == cell.stop:
            self._look_again(cell)

    def _look_again(self, cell: Cell) -> None:
        """Gives a cell that has reached its stop more trials, or else concludes it."""
        if self._sweep.holds_code and not cell.keeping:
            self._begin_keeping(cell)
        stop = next_stop(self._sweep, cell.index, cell.record)
        if stop > cell.stop:
            cell.add_gap(cell.stop, stop)
            cell.stop = stop
            cell.likely_total = likely_total(self._sweep, cell.index, cell.record)
        elif not cell.replays_left:
            self._conclude(cell)
        self._enqueue(cell)

    def _begin_keeping(self, cell: Cell) -> None:
        keeping = cell.keeping = self.keeper.begin(cell.key, cell.record)
        cell.add_gap(keeping.mark.trials, keeping.mark.trials + keeping.replays_left)
        if cell.record.kept is None and not cell.record.trials:
            cell.record = replace(cell.record, kept=KeptMark())

    def _conclude(self, cell: Cell) -> None:
        """Answers are checked only once all trials are in, so that no verdict depends on the shards."""
        if self._sweep.exact and not needs_solving(self._sweep, cell.record):
            record = checked(self._sweep, cell.index, cell.record)
            if record is not cell.record:
                cell.record = record
                self._ledger.update(cell.key, record)
        if not needs_solving(self._sweep, cell.record) or cell.record.solver_stop:
            self._end(cell)
        elif self._sweep.holds_code:
            self._enter(cell, State.WAITING_TO_SOLVE)
        else:
            self._enter(cell, State.SOLVING)

    def _end(self, cell: Cell) -> None:
        self._enter(cell, State.ENDED)
        del self._cells[cell.key]
        self.slow_trials.pop(cell.index, None)
