"""A deciding game's best choices, as plain data that can be stored and read without the game."""

import hashlib
import io
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import Floats, Label
from dicesim.core.measures.record import ChoicesMark
from dicesim.core.text import listed

BY_SIGHT = "by sight"
"""The plan of a policy whose keys are what a chooser saw, and not states of the solver's."""
NO_CHANCE = 1e-12
"""An option's chance of no more than this is an error of rounding."""
_MOST_NAMED, _MOST_AT_RANDOM = 30, 4
_SPECK = 1e-12
_ARRAYS = ("picks", "values", "keys", "chances", "later", "is_known")


class Column(NamedTuple):
    name: str
    labels: list[Any]
    """Its distinct values, in order."""
    positions: NDArray
    """The position of each decision's value among the labels."""
    is_player: bool = False
    """Whether it says whose turn it is, and is not something that the chooser sees."""
    is_history: bool = False
    """Whether it tells what the chooser saw and chose earlier."""

    @property
    def is_ours(self) -> bool:
        """Whether dicesim named it, so that the name must give way to a user's."""
        return self.is_player or self.is_history


class Decisions(NamedTuple):
    """All the decisions that are made at one place in the code. Each array has a row for each."""

    line: str
    """The place in the code, such as "pig.py, line 12"."""
    variables: list[Column]
    options: Column
    """Each label is a list of options."""
    picks: NDArray
    """The position of the best option."""
    values: Floats
    """Each option's value, padded with NaN. It is also NaN where too little of an endless game is known, or
    where it depends on something that the row does not show."""
    keys: NDArray[np.uint64]
    """A hash of the state, or of the chooser's memory and view."""
    chances: Floats | None = None
    """The chance of each option, if any choice here is made at random."""
    later: NDArray | None = None
    """The chooser's memory after each option, if that is ever needed."""
    is_known: NDArray | None = None
    """Whether each choice is known to be best, if the values do not tell."""

    def option_chances(self) -> Floats:
        if self.chances is not None:
            return self.chances
        return (np.arange(self.values.shape[1]) == self.picks[:, None]).astype(float)

    def known_rows(self) -> NDArray:
        return ~np.isnan(self.values[:, 0]) if self.is_known is None else self.is_known

    def rows(self, is_wanted: NDArray) -> "Decisions":
        """Returns only these rows. Each column keeps only the labels that they use."""
        columns = []
        for column in [*self.variables, self.options]:
            used, positions = np.unique(column.positions[is_wanted], return_inverse=True)
            columns.append(column._replace(labels=[column.labels[at] for at in used], positions=positions))
        arrays: list[Any] = [None if array is None else array[is_wanted] for array in self[3:]]
        return Decisions(self.line, columns[:-1], columns[-1], *arrays)

    def choice(self, row: int) -> Label:
        """Returns the option that is taken, or else words that name all that may be."""
        options = self.options.labels[self.options.positions[row]]
        if self.chances is not None and len(taken := np.flatnonzero(self.chances[row] > NO_CHANCE)) > 1:
            return f"{listed([str(options[at]) for at in taken], 'or', _MOST_AT_RANDOM)}, at random"
        return options[self.picks[row]]


class Choices(NamedTuple):
    """What a trial needs of a policy."""

    digest: str
    """A digest of this table, whose keys hold only under its plan."""
    plan: str
    """How the solver cut the game into steps, as JSON."""
    keys: NDArray[np.uint64]
    picks: NDArray
    chances: Floats | None = None
    later: NDArray | None = None


@dataclass(frozen=True, eq=False)
class Policy:
    plan: str
    places: list[Decisions]
    notes: list[str] = field(default_factory=list)
    """What a reader of the exact values must be told."""
    is_equilibrium: bool = False
    sure_labels: tuple[str, ...] = ()
    """The labels of the main measure whose means are the same in every equilibrium."""

    def mark(self, generation: int) -> ChoicesMark:
        has_players = any(column.is_player for place in self.places for column in place.variables)
        return ChoicesMark(
            generation,
            self.digest,
            seen(self),
            self.values_digest,
            has_choosers=self.plan == BY_SIGHT or has_players,
            notes="" if self.is_equilibrium else "\n".join(self.notes),  # An equilibrium has its own caution.
            is_equilibrium=self.is_equilibrium,
            sure_labels=self.sure_labels,
        )

    @cached_property
    def choices(self) -> Choices:
        keys = np.concatenate([place.keys for place in self.places]).astype("<u8")
        order = np.argsort(keys)
        keys, picks = keys[order], np.concatenate([place.picks for place in self.places])[order]
        digest = hashlib.sha256(self.plan.encode() + keys.tobytes() + picks.astype("<u4").tobytes())
        chances = later = None
        if any(place.chances is not None for place in self.places):
            chances = _stacked([place.option_chances() for place in self.places], "<f8")[order]
            digest.update(chances.tobytes())
        if any(place.later is not None for place in self.places):
            parts = [
                np.zeros(each.values.shape) if each.later is None else each.later for each in self.places
            ]
            later = _stacked(parts, "<u4")[order]
            digest.update(later.tobytes())
        return Choices(digest.hexdigest(), self.plan, keys, picks, chances, later)

    @cached_property
    def digest(self) -> str:
        """A digest of what is chosen where, but not of how the solver cut the game or named its states."""
        if self.plan == BY_SIGHT:
            return self.choices.digest
        digest = hashlib.sha256()
        for place in self.places:
            columns = [*place.variables, place.options]
            line = place.line.rpartition(", ")[2]  # The game's file may be renamed.
            digest.update(json.dumps([line, [column[:2] for column in columns]]).encode())
            for positions in [*(column.positions for column in columns), place.picks]:
                digest.update(positions.astype("<u4").tobytes())
        return digest.hexdigest()

    @cached_property
    def values_digest(self) -> str:
        """A digest of all that is stored beside the choices."""
        digest = hashlib.sha256(self.choices.digest.encode())
        for place in self.places:
            labels = [column[:2] for column in (*place.variables, place.options)]
            digest.update(json.dumps([place.line, labels]).encode() + place.values.astype("<f8").tobytes())
            if place.is_known is not None:
                digest.update(place.is_known.tobytes())
        return digest.hexdigest()[:16]

    def row_with(self, key: int) -> tuple[Decisions, int]:
        return next((place, int(row)) for place in self.places for row in np.flatnonzero(place.keys == key))

    def to_bytes(self) -> bytes:
        places, arrays = [], dict[str, Any]()
        for number, place in enumerate(self.places):
            columns = [*place.variables, place.options]
            places.append({"line": place.line, "columns": list(map(_stored, columns))})
            arrays |= {f"{number}_{at}": column.positions for at, column in enumerate(columns)}
            arrays |= {f"{number}_{n}": array for n in _ARRAYS if (array := getattr(place, n)) is not None}
        fields = {
            "plan": self.plan,
            "places": places,
            "notes": self.notes,
            "equilibrium": self.is_equilibrium,
            "sure_labels": self.sure_labels,
        }
        index, content = json.dumps(fields).encode(), io.BytesIO()
        np.savez(content, index=np.frombuffer(index, np.uint8), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            index, places = json.loads(archive["index"].tobytes()), []
            for number, place in enumerate(index["places"]):
                *variables, options = (
                    Column(name, labels, archive[f"{number}_{at}"], *roles)
                    for at, (name, labels, *roles) in enumerate(place["columns"])
                )
                arrays = (archive.get(f"{number}_{name}") for name in _ARRAYS)
                places.append(Decisions(place["line"], variables, options, *arrays))
        notes, sure_labels = index.get("notes", []), tuple(index.get("sure_labels", ()))
        return cls(index["plan"], places, notes, index.get("equilibrium", False), sure_labels)


def _stored(column: Column) -> list[Any]:
    roles = [column.is_player, column.is_history] if column.is_ours else []
    return [column.name, column.labels, *roles]


def _stacked(tables: list[NDArray], dtype: str) -> NDArray:
    width = max(table.shape[1] for table in tables)
    return np.concatenate([np.pad(table, [(0, 0), (0, width - table.shape[1])]) for table in tables]).astype(
        dtype
    )


def seen(policy: Policy) -> str:
    """A sentence for each line that decides. A secret among the names shows a mistake in the game."""
    columns_at: dict[str, list[Column]] = {}
    for place in policy.places:
        columns_at.setdefault(place.line, []).extend(place.variables)
    lines = []
    for line, columns in columns_at.items():
        names = dict.fromkeys(re.split(r"\[|: ", each.name)[0] for each in columns if not each.is_ours)
        sees = listed(list(names), "and", _MOST_NAMED) if names else "only its options"
        recalls = ", and recalls earlier turns" if any(each.is_history for each in columns) else ""
        lines.append(f"The choice at {line} sees {sees}{recalls}.")
    return "\n".join(lines)


def without_noise(values: Floats, payoffs: Floats) -> Floats:
    """Where gains and losses cancel, rounding leaves a speck in place of 0. A tiny chance is no speck."""
    is_opposed = payoffs.ndim > 1 and payoffs.shape[1] > 1
    if not payoffs.any() or not (is_opposed or payoffs.min() < 0 < payoffs.max()):
        return values
    return np.where(np.abs(values) < _SPECK * np.abs(payoffs[payoffs != 0]).min(), 0.0, values)
