"""Judges, look by look, whether one call in the game's process must be stopped."""

from dicesim.core.errors import TrialStopped
from dicesim.core.text import duration, size_text
from dicesim.own_game.guard import marker, memory

STALLED_SOLVER_SECONDS = 20
LONGEST_PAUSE_SECONDS = 20
LONGEST_COMPILING_SECONDS = 120
_LONGEST_GAP_SECONDS = 0.5
"""A longer gap between two looks means that the watcher was paused too, or the whole machine."""


class Watch:
    """Its clock counts only the time for which the game's process was free to run."""

    def __init__(self, trial_seconds: float) -> None:
        self._trial_seconds = trial_seconds
        self._looked_at: float | None = None
        self._place = marker.IDLE
        self._seconds_in_place = 0.0
        self._seconds_paused = 0.0
        self._bytes_at_start = 0
        self._is_solving = False

    def look(self, now: float, place: int, resident_bytes: int, is_paused: bool) -> TrialStopped | None:
        """Returns why the call must be stopped, if it must."""
        gap = 0.0 if self._looked_at is None else min(now - self._looked_at, _LONGEST_GAP_SECONDS)
        self._looked_at = now
        if is_paused:
            self._seconds_paused += gap
            if self._seconds_paused <= LONGEST_PAUSE_SECONDS:
                return None
            # Nobody may mean to resume it, and a new process can do the same work.
            cause = f"was left paused for over {duration(LONGEST_PAUSE_SECONDS)}"
            return TrialStopped(place, cause, may_be_chance=True)
        self._seconds_paused = 0.0
        if place != self._place or place == marker.IDLE:
            self._move_to(place, resident_bytes)
        else:
            self._seconds_in_place += gap
        return self._over_memory(resident_bytes - self._bytes_at_start) or self._over_time()

    def _move_to(self, place: int, resident_bytes: int) -> None:
        self._place, self._seconds_in_place = place, 0.0
        # Each trial's memory is counted by itself, and the solver's from its first sign of life.
        if not self._is_solving:
            self._bytes_at_start = resident_bytes
        self._is_solving |= marker.COMPILING < place < marker.IDLE

    def _over_memory(self, taken_bytes: int) -> TrialStopped | None:
        is_over = memory.is_running_out if self._is_solving else memory.is_too_much
        if not is_over(taken_bytes):
            return None
        return TrialStopped(self._place, f"was stopped when it had taken {size_text(taken_bytes)} of memory")

    def _over_time(self) -> TrialStopped | None:
        limit = self._trial_seconds if self._place >= 0 else STALLED_SOLVER_SECONDS
        if self._place == marker.COMPILING:
            limit = LONGEST_COMPILING_SECONDS
        if self._seconds_in_place <= limit:
            return None
        return TrialStopped(self._place, f"ran for over {duration(limit)}", is_slow=True)
