"""The guard's clock, given the times of its looks."""

import numpy as np
import pytest

from dicesim.own_game.guard import marker, memory
from dicesim.own_game.guard.watch import Watch

SOLVER = marker.IDLE - 5


def first_stop(watch, start, stop, place, is_paused=False):
    looks = (watch.look(now, place, 0, is_paused) for now in np.arange(start, stop, 0.1))
    return next(filter(None, looks), None)


@pytest.mark.parametrize("place", [7, SOLVER])
def test_time_for_which_the_machine_or_the_process_was_paused_does_not_count(place):
    watch = Watch(trial_seconds=20)
    assert not first_stop(watch, 0, 10, place)
    assert not first_stop(watch, 3600, 3605, place)
    assert not first_stop(watch, 3605, 3620, place, is_paused=True)
    assert not first_stop(watch, 3620, 3624, place)
    assert first_stop(watch, 3624, 3626, place).is_slow


def test_a_process_that_is_left_paused_is_replaced():
    stop = first_stop(Watch(trial_seconds=10), 0, 30, marker.IDLE, is_paused=True)
    assert (stop.may_be_chance, stop.is_slow) == (True, False)


def test_the_solvers_memory_adds_up_over_its_steps(monkeypatch):
    monkeypatch.setattr(memory, "is_running_out", lambda taken_bytes: taken_bytes > 250)
    watch = Watch(trial_seconds=10)
    stops = [watch.look(step, SOLVER - step, 100 * step, False) for step in range(4)]
    assert list(map(bool, stops)) == [False, False, False, True]
