"""What the pipeline asks of a game. A folder of `games/` whose `model.py` defines `MODEL` is a model."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from dicesim.core.datafiles import DataFiles
from dicesim.core.dependencies import Dependencies
from dicesim.core.documents.document import key_text
from dicesim.core.measures.base import Label
from dicesim.core.parameters import fixed_choices, validated
from dicesim.core.presentation import Chart, Comparison, SweepView, Topic
from dicesim.core.rules import Rules

P = TypeVar("P", bound=BaseModel)


class Model(ABC, Generic[P]):
    """Turns parameters into rules."""

    name: str
    version: int
    """It is part of every cell's key. Raise it when any trial changes."""
    solver_version: int = 1
    """Raise it when exact answers are corrected or extended: stored ones are then solved again."""
    parameters: type[P]
    dependencies: Dependencies | None = None
    """Only a user's game has them."""
    signed_parameters: tuple[str, ...] = ()
    """In these, `+2` is not `2`. They get it as text, though YAML reads a number."""

    @property
    def parameter_names(self) -> list[str]:
        return list(self.parameters.model_fields)

    def checked(self, cells: Iterable[dict[str, Any]]) -> Iterator[P]:
        """Yields each cell's values as `resolve` takes them, and raises `ParameterError` for a mistake."""
        return (validated(self.parameters, values) for values in cells)

    @abstractmethod
    def resolve(self, parameters: P, files: DataFiles) -> Rules:
        """Check one cell, raising `ParameterError` for a mistake."""

    def choices(self, parameter: str, fixed: Mapping[str, Any], files: DataFiles) -> list[Any]:
        """Lists what `all` stands for, given the sweep's `params`, or nothing if there is no fixed set."""
        return fixed_choices(self.parameters, parameter)

    def embed(self, parameter: str, value: Label, follows: str) -> str:
        """Returns how an axis's value is written where `$name` is part of a longer text.

        `follows` is the last character before it that is not a space, if there is one.
        """
        return key_text(value)

    def check_determinism(self, cells: Mapping[str, Rules]) -> str:
        """Looks at the cells before any is run, and returns any notice. It may raise `InputError`."""
        return ""

    def refuse_choices(self, cells: Mapping[str, Rules]) -> None:
        """Raises `InputError` if the cells need the best choices. It is called where solving is off."""

    def reading(self, notes: Mapping[str, Any]) -> str:
        """Tells a cell's rules in plain words, from its stored notes, unless the parameters say it all."""
        return ""

    def topic(self, view: SweepView) -> Topic | None:
        """Returns what this sweep is for, where that is not simply to compare the first measure."""
        return None

    def charts(self, view: SweepView) -> Iterable[Chart | Comparison]:
        """Returns the game's own figures, which come before the general ones."""
        return ()

    def findings(self, view: SweepView) -> Iterable[str]:
        """Returns the game's own conclusions, the weightiest first. An `Aside` never counts as a finding."""
        return ()

    def covers(self, view: SweepView) -> bool:
        """Whether its own figures and findings compare all that the sweep varies, so no others are needed."""
        return True

    def cell_key(self, seed: int, rules: Rules) -> str:
        """Names a cell in the ledger, and seeds its trials."""
        identity = [seed, self.name, self.version, rules.identity()]
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(text.encode()).hexdigest()[:32]
