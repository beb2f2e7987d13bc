"""Puts the kept trials that come back from the workers in order, and stores them with each save."""

from dataclasses import dataclass, field, replace

from dicesim.core.kept import Keep, KeptMark, Rows
from dicesim.core.measures.record import Record
from dicesim.store.kept import write_packs
from dicesim.store.ledger import Ledger

_PIECES_AT_EVERY_SAVE = 16
_LATER_GROWTH = 8
"""A slow cell's later pieces each add at least an eighth, so that its record stays short."""


@dataclass(eq=False, slots=True)
class Keeping:
    """One cell's kept trials in this run."""

    keep: Keep
    played_under: tuple[int, str, str]
    mark: KeptMark
    """It counts the unsaved rows too, which its pieces do not yet name."""
    replay_stop: int
    """The trials before it are in the totals already, and are played only to be kept."""
    ahead: dict[int, Rows] = field(default_factory=dict)
    unsaved: list[Rows] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return self.mark.is_full(self.keep)

    @property
    def replays_left(self) -> int:
        return 0 if self.is_full else max(0, min(self.replay_stop, self.keep.trials) - self.mark.trials)

    @property
    def is_due(self) -> bool:
        if self.is_full or len(self.mark.pieces) < _PIECES_AT_EVERY_SAVE:
            return True
        return sum(rows.trials for rows in self.unsaved) * _LATER_GROWTH >= self.mark.trials

    def wanted(self) -> Keep:
        """Returns what a shard need send back."""
        if self.is_full:
            return Keep()
        return Keep(self.keep.trials, self.keep.most_bytes - self.mark.size)

    def add_up(self, counted: int) -> None:
        """Takes the rows that now follow on without a gap, among the first `counted` trials."""
        while not self.is_full and (rows := self.ahead.get(self.mark.trials)):
            if self.mark.trials + rows.trials > counted:
                return
            del self.ahead[self.mark.trials]
            rows, next_size = rows.within(self.keep.most_bytes - self.mark.size)
            size = self.mark.size + rows.size
            self.mark = self.mark._replace(
                trials=self.mark.trials + rows.trials,
                size=size,
                size_with_next=size + next_size if next_size else 0,
            )
            self.unsaved.append(rows)
        if self.is_full:
            self.ahead.clear()


class Keeper:
    def __init__(self, keep: Keep, ledger: Ledger) -> None:
        self._keep = keep
        self._ledger = ledger
        self._unsaved: dict[str, Keeping] = {}

    def begin(self, key: str, record: Record) -> Keeping:
        """Call it once the cell has its strategy, and again whenever that may have changed."""
        self._save_cells({key: self._unsaved[key]} if key in self._unsaved else {})
        held = self._ledger[key]
        marks = [record.kept, held.kept if _played_under(held) == _played_under(record) else None]
        # Another driver may have kept more trials than this one has counted.
        mark = max((each for each in marks if each and each.trials <= record.trials), default=KeptMark())
        keep = self._keep if record.kept or not record.trials or self._keep.is_stated else Keep()
        return Keeping(keep, _played_under(record), mark, record.trials)

    def add_up(self, key: str, keeping: Keeping, record: Record) -> None:
        keeping.add_up(record.trials)
        if keeping.unsaved:
            self._unsaved[key] = keeping

    def save(self, is_last: bool) -> None:
        """Call it just before the ledger is saved, which then names only packs that are stored."""
        self._save_cells({key: each for key, each in self._unsaved.items() if is_last or each.is_due})

    def _save_cells(self, cells: dict[str, Keeping]) -> None:
        ledger = self._ledger
        current = {
            key: each for key, each in cells.items() if each.played_under == _played_under(ledger[key])
        }
        rows = {key: Rows.joined(keeping.unsaved) for key, keeping in current.items()}
        pieces = write_packs(ledger.storage, {key: own for key, own in rows.items() if own.trials})
        for key, keeping in current.items():
            if key in pieces:
                keeping.mark = keeping.mark._replace(pieces=(*keeping.mark.pieces, pieces[key]))
            ledger.update(key, replace(ledger[key], kept=keeping.mark))
        for key, keeping in cells.items():
            keeping.unsaved.clear()
            del self._unsaved[key]


def _played_under(record: Record) -> tuple[int, str, str]:
    """Where these differ, trials of the same key may differ too."""
    return record.edition, record.choices.digest, record.python
