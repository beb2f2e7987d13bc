"""The dice that the solver hands a game. They fall in each way in turn, or as they are steered."""

import dis
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from types import FrameType
from typing import Any

from dicesim.own_game.dice.base import checked_chance
from dicesim.own_game.states.attempt import LOOP, Attempt, Restart, Site, TooRare, Unsolvable
from dicesim.own_game.states.lazy_dice import LazyDice
from dicesim.own_game.states.tables import Table, Tables

_RAREST_PATH = 1e-30
_FEW_FACES, _PLAIN = 100, frozenset([int, str])


class BranchingDice(LazyDice):
    """Falls as `path` says. From there on it asks `steer`, or else falls in the first way."""

    def __init__(self, attempt: Attempt, table_of: Tables, is_own_frame: Callable[[FrameType], bool]) -> None:
        super().__init__(attempt)
        self.table_of = table_of
        self.path: list[int] = []
        self.tables: list[Sequence[float]] = []
        self.at, self.probability = 0, 1.0
        self.sites: set[Site] = set()
        """The places inside steps from which these dice have been thrown."""
        self.looks = 0
        """How many more throws note their sites."""
        self.steer: Callable[[Sequence[float]], int] | None = None
        self.has_been_asked = False
        """Whether the game has asked for a choice where the solver cannot stop."""
        self._is_own_frame = is_own_frame

    def begin(self) -> None:
        self.path.clear()
        self.tables.clear()
        self.at, self.probability = 0, 1.0

    def advance(self) -> bool:
        """Moves to the next path, as an odometer turns. Returns False after the last."""
        path, tables = self.path, self.tables
        while path and path[-1] + 1 == len(tables[-1]):
            del path[-1], tables[-1]
        self.at, self.probability = 0, 1.0
        if path:
            path[-1] += 1
        return bool(path)

    def branch(self, chances: Sequence[float]) -> int:
        """Returns the position of the outcome. It takes a place in the path even if there is only one."""
        at = self.at
        if at == len(self.path):
            if self.probability < _RAREST_PATH:
                raise TooRare
            if self.looks > 0:
                self.note_sites()
            self.path.append(self.steer(chances) if self.steer else 0)
            self.tables.append(chances)
        self.at += 1
        self.last_chance = chances[pick := self.path[at]]
        self.probability *= self.last_chance
        return pick

    def pick(self, chances: Sequence[float]) -> int:
        if len(chances) > 1:
            return self.branch(chances)
        self.last_chance = 1.0
        return 0

    def thrown(self, table: Table) -> Any:
        if (outcome := table[0][self.pick(table[1])]) is TooRare:
            raise TooRare
        return outcome

    def note_sites(self) -> None:
        self.looks -= 1
        if not self.attempt.plan.cuts:
            return
        for frame in self._own_frames():
            _, line, _, column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
            self.sites.add((frame.f_globals.get("_ds_label", ""), line or 0, column or 0))

    def note_loop(self) -> None:
        sees_all = self.attempt.plan.sees_all
        if self.looks <= 0 and not sees_all:
            return
        if frame := next(self._own_frames(), None):
            self.sites.add((frame.f_globals.get("_ds_label", ""), frame.f_lineno, LOOP))
        if sees_all and (frame is None or not _takes_items_openly(frame)):
            self._restart_at_new_sites()
            raise Unsolvable(
                "It reads through a shuffled list all at once, so a choice would see the order. "
                "Take cards with pop(), an index or a for loop."
            )

    def _own_frames(self) -> Iterator[FrameType]:
        frame: FrameType | None = sys._getframe(1)
        while frame:
            if self._is_own_frame(frame):
                yield frame
            frame = frame.f_back

    def _restart_at_new_sites(self) -> None:
        self.note_sites()
        plan = self.attempt.plan
        if not self.sites <= plan.sites:
            raise Restart(replace(plan, sites=plan.sites | self.sites))

    def is_at_a_cut(self, method: str) -> bool:
        if self.called != method:
            self._restart_at_new_sites()
        return self.called == method

    def face(self, sides: int) -> int:
        return self.pick(self.table_of["d"](sides)[1]) + 1

    def chance(self, probability: float) -> bool:
        return self.noted(
            "chance", checked_chance(probability), self.thrown(self.table_of["chance"](probability))
        )

    def total(self, roll: str) -> int:
        return self.noted("total", roll, self.thrown(self.table_of["total"](roll)))

    def sorted_faces(self, count: int, sides: int) -> list[int]:
        return list(self.thrown(self.table_of["sorted"](count, sides)))

    def total_of_faces(self, count: int, sides: int) -> int:
        return self.thrown(self.table_of["sum"](count, sides))

    def hand(self, counts: Sequence[int], size: int) -> Sequence[int]:
        return self.thrown(self.table_of["hand"](tuple(counts), size))

    def pick_by_count(self, counts: Sequence[float]) -> int:
        kinds, every = [kind for kind, count in enumerate(counts) if count], sum(counts)
        return kinds[self.pick([counts[kind] / every for kind in kinds])]

    def pick_face(self, faces: Sequence[Any], weights: list[float] | None) -> int:
        """Repeated faces are one branch."""
        is_short = type(faces) in (list, tuple) and len(faces) <= _FEW_FACES
        if is_short and weights is None and _PLAIN.issuperset(map(type, faces)):
            firsts, chances = _plain_faces(tuple(faces))
            return firsts[self.pick(chances)]
        self.attempt.extra_work += len(faces) // 4
        items = [faces[position] for position in range(len(faces))]
        positions, totals = dict[Any, int](), Counter[Any]()
        for position, weight in enumerate(weights or [1] * len(items)):
            if weight:
                positions.setdefault(key := self.identity(items[position]), position)
                totals[key] += weight  # type: ignore[assignment]
        return list(positions.values())[self.pick_by_count(list(totals.values()))]

    def decide(self, *args: Any, **kwargs: Any) -> Any:
        self._restart_at_new_sites()
        self.has_been_asked = True
        raise Unsolvable(
            "It calls dice.decide where the solver cannot stop: in a `with`, a generator or a "
            "`key=` function. Move the call out of there."
        )


@lru_cache(maxsize=256)
def _plain_faces(faces: tuple) -> tuple[list[int], list[float]]:
    """Returns the first position of each different face, and its chance."""
    counts = Counter(faces)
    return list(map(faces.index, counts)), [count / len(faces) for count in counts.values()]


def _takes_items_openly(frame: FrameType) -> bool:
    """Whether it unpacks a list into variables, or takes one item for a `for` loop that has been cut."""
    if dis.opname[frame.f_code.co_code[frame.f_lasti]] == "UNPACK_SEQUENCE":
        return True
    # `lowering.py` gives the loop's `next` no columns.
    _, _, start, end = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return frame.f_code.co_name == "_ds_step" and not start and not end
