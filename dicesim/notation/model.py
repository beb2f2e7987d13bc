"""The `dice` model: any roll in the dice language."""

from collections.abc import Mapping
from typing import Any

from pydantic import field_validator

from dicesim.core.datafiles import DataFiles
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Label
from dicesim.core.model import Model
from dicesim.core.parameters import Parameters
from dicesim.notation.parse import as_term
from dicesim.notation.rules import DiceRules

_CLOSERS = (")", "}", "%")


class DiceParameters(Parameters):
    roll: str

    @field_validator("roll", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ValueError(
                "expected a roll such as 3d6+2; put one with brackets, commas or a leading ! in quotes: "
                '"{d8, d6}kh1"'
            )
        return str(value)


class DiceModel(Model[DiceParameters]):
    name = "dice"
    version = 1
    solver_version = 2
    parameters = DiceParameters

    def resolve(self, parameters: DiceParameters, files: DataFiles) -> DiceRules:
        return DiceRules.of(parameters.roll)

    def reading(self, notes: Mapping[str, Any]) -> str:
        return notes["reading"]

    def embed(self, parameter: str, value: Label, follows: str) -> str:
        text = str(int(value) if isinstance(value, bool) else value).strip()
        if follows.isdigit() and text[:1].isdigit():
            raise InputError(
                f"{text[:30]} would run on from the digit before it, as 2d6 and 1 make 2d61. "
                "Put + before the $, as in 2d6+$bonus."
            )
        is_penalty = text.startswith(("-", "−")) and (follows.isdigit() or follows in _CLOSERS)
        return f"+{as_term(text)}" if is_penalty else as_term(text)


MODEL = DiceModel()
