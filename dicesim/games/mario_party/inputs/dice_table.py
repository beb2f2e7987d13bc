"""The characters' dice: the shipped table, or a user's own."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources
from typing import Any, Self

from dicesim.core.datafiles import DataFiles
from dicesim.core.documents.table_reader import TableError, folded
from dicesim.core.errors import InputError, suggestion
from dicesim.games.mario_party.inputs.faces import Face
from dicesim.games.mario_party.inputs.table.entries import quoted
from dicesim.games.mario_party.inputs.table.layouts import read_dice

_SHIPPED = "dice.csv"


@dataclass(frozen=True)
class Die:
    """`spaces` and `coins` have an entry for each face. `tier` is empty where the table gives none."""

    name: str
    spaces: tuple[int, ...]
    coins: tuple[int, ...]
    tier: str = ""

    @classmethod
    def of(cls, name: str, faces: Sequence[Face], tier: str = "") -> Self:
        spaces, coins = zip(*faces, strict=True)
        return cls(name, spaces, coins, tier if folded(tier) else "")

    @classmethod
    def from_notes(cls, notes: Mapping[str, Any]) -> Self:
        """Return the character's die in a stored cell."""
        return cls(notes["character"], tuple(notes["spaces"]), tuple(notes["coins"]), notes["tier"] or "")


STANDARD = Die("Standard", (1, 2, 3, 4, 5, 6), (0,) * 6)


class DiceTable:
    """This holds dice by name. The standard die comes first, and the table may replace it."""

    def __init__(self, dice: Iterable[Die], cautions: Sequence[str] = ()) -> None:
        self._dice = {folded(die.name): die for die in (STANDARD, *dice)}
        self.cautions = tuple(cautions)

    def with_die(self, die: Die) -> Self:
        """Return a copy in which the die takes the place of any die of the same name."""
        table = copy(self)
        table._dice = self._dice | {folded(die.name): die}
        return table

    @property
    def names(self) -> list[str]:
        return [die.name for die in self._dice.values()]

    def find(self, name: str) -> Die:
        """Find a die by its name, ignoring case and punctuation."""
        if die := self._dice.get(folded(name)):
            return die
        raise InputError(f"There is no die for {quoted(name)}. {suggestion(name, self.names)}")


def dice_table(path: str | None, files: DataFiles) -> DiceTable:
    """Return the table in a sweep's file, or the shipped one for None."""
    try:
        return _parsed(_shipped_text() if path is None else files.text(path))
    except TableError as error:
        raise InputError(f"{path or _SHIPPED}, {error}") from None


@cache
def _shipped_text() -> str:
    return resources.files(__package__).joinpath(_SHIPPED).read_text(encoding="utf-8")


@lru_cache(maxsize=32)
def _parsed(text: str) -> DiceTable:
    entries, cautions = read_dice(text)
    return DiceTable((Die.of(entry.name, entry.faces, entry.tier) for entry in entries), cautions)
