"""Trains one cell's learners for `odds` and `play`, side by side on this machine, and stores nothing."""

import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from dicesim.core import limits
from dicesim.core.errors import DicesimError, TrialStopped
from dicesim.core.learning import Learner
from dicesim.core.terminal import say
from dicesim.core.text import duration
from dicesim.own_game.guard.supervisor import stop_call_of
from dicesim.own_game.rules import FunctionRules

_SLICE_SECONDS = 2.0
_FIRST_WORD_SECONDS, _NEXT_WORD_SECONDS = 5.0, 10.0


def trained_learners(rules: FunctionRules, key: str, count: int) -> list[Learner]:
    """Returns the cell's first `count` learners, with the same weights as a sweep would give them."""
    from dask.system import CPU_COUNT

    learners, threads, is_over = [Learner()] * count, set(), threading.Event()

    def train(number: int) -> None:
        threads.add(threading.get_ident())
        while not learners[number].is_finished and not is_over.is_set():
            learners[number] = _after_a_slice(rules, key, number, learners[number])

    began, seconds = time.monotonic(), _FIRST_WORD_SECONDS
    with ThreadPoolExecutor(min(count, CPU_COUNT), "practice") as pool:
        try:
            running = {pool.submit(train, number) for number in range(count)}
            while running:
                ended, running = wait(running, seconds, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                if running:
                    say(_progress_text(learners, time.monotonic() - began))
                seconds = _NEXT_WORD_SECONDS
        finally:
            is_over.set()
            for thread in list(threads):
                stop_call_of(thread)
    return learners


def _after_a_slice(rules: FunctionRules, key: str, number: int, learner: Learner) -> Learner:
    try:
        arguments = key, number, learner, _SLICE_SECONDS
        return rules.guarded(rules.practised, *arguments, seconds=limits.SLOW_TRIAL_SECONDS)[0]
    except TrialStopped as stop:
        raise DicesimError(stop.in_practice) from None


def _progress_text(learners: list[Learner], seconds: float) -> str:
    share = sum(learner.progress for learner in learners) / len(learners)
    left = f", with about {duration(seconds * (1 - share) / share)} left" if share else ""
    return f"Practising: {share:.0%} done{left}."
