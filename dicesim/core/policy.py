"""A deciding game's best choices, as plain data that can be stored and read without the game."""

import hashlib
import io
import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import Floats, Label
from dicesim.core.text import listed

_MOST_NAMED = 30


class Column(NamedTuple):
    name: str
    labels: list[Any]
    """Its distinct values, in order."""
    positions: NDArray
    """The position of each decision's value among the labels."""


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
    """Each option's value, padded with NaN. A row is all NaN where too little of an endless game is known."""
    keys: NDArray[np.uint64]
    """A hash of the state."""

    def choice(self, row: int) -> Label:
        return self.options.labels[self.options.positions[row]][self.picks[row]]


class Choices(NamedTuple):
    """What a trial needs of a policy."""

    digest: str
    """A digest of this table, whose keys hold only under its plan."""
    plan: str
    """How the solver cut the game into steps, as JSON."""
    keys: NDArray[np.uint64]
    picks: NDArray


@dataclass(frozen=True, eq=False)
class Policy:
    plan: str
    places: list[Decisions]

    @cached_property
    def choices(self) -> Choices:
        keys = np.concatenate([place.keys for place in self.places]).astype("<u8")
        order = np.argsort(keys)
        keys, picks = keys[order], np.concatenate([place.picks for place in self.places])[order]
        digest = hashlib.sha256(self.plan.encode() + keys.tobytes() + picks.astype("<u4").tobytes())
        return Choices(digest.hexdigest(), self.plan, keys, picks)

    @cached_property
    def digest(self) -> str:
        """A digest of what is chosen where, but not of how the solver cut the game or named its states."""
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
        return digest.hexdigest()[:16]

    def values_at(self, key: int) -> Floats:
        return next(place.values[row] for place in self.places for row in np.flatnonzero(place.keys == key))

    def to_bytes(self) -> bytes:
        places, arrays = [], dict[str, Any]()
        for number, place in enumerate(self.places):
            columns = [*place.variables, place.options]
            places.append({"line": place.line, "columns": [column[:2] for column in columns]})
            arrays |= {f"{number}_{at}": column.positions for at, column in enumerate(columns)}
            arrays |= {f"{number}_{name}": getattr(place, name) for name in ("picks", "values", "keys")}
        index, content = json.dumps({"plan": self.plan, "places": places}).encode(), io.BytesIO()
        np.savez(content, index=np.frombuffer(index, np.uint8), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            index, places = json.loads(archive["index"].tobytes()), []
            for number, place in enumerate(index["places"]):
                *variables, options = (
                    Column(name, labels, archive[f"{number}_{at}"])
                    for at, (name, labels) in enumerate(place["columns"])
                )
                arrays = (archive[f"{number}_{name}"] for name in ("picks", "values", "keys"))
                places.append(Decisions(place["line"], variables, options, *arrays))
        return cls(index["plan"], places)


def seen(policy: Policy) -> str:
    """A sentence for each line that decides. A secret among the names shows a mistake in the game."""
    names: dict[str, dict[str, None]] = {}
    for place in policy.places:
        variables = (re.split(r"\[|: ", column.name)[0] for column in place.variables)
        names.setdefault(place.line, {}).update(dict.fromkeys(variables))
    return "\n".join(
        f"The choice at {line} sees {listed(list(sees), 'and', _MOST_NAMED) if sees else 'no variables'}."
        for line, sees in names.items()
    )
