"""What a sweep may set."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from dicesim.core.parameters import AnyCase, Parameters, Whole
from dicesim.games.mario_party.inputs.faces import HOW_TO_WRITE, Face, read_face, read_faces

MOST_ALLIES = 4
MOST_TURNS = 1_000
FURTHEST_TARGET = 10**6


class MarioPartyParameters(Parameters):
    character: str | None = Field(None, coerce_numbers_to_str=True)
    strategy: Annotated[Literal["own", "standard", "optimal"], AnyCase] = "own"
    turns: Whole = Field(1, ge=1, le=MOST_TURNS)
    target: Annotated[Whole, Field(ge=1, le=FURTHEST_TARGET)] | None = None
    goal: Annotated[Literal["reach", "land"], AnyCase] = "reach"
    allies: tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...] = ()
    dice: str | None = None
    faces: tuple[Face, ...] | None = None

    @field_validator("faces", mode="before")
    @classmethod
    def _as_faces(cls, value: Any) -> Any:
        if value is None:
            return None
        if not isinstance(value, list | tuple):
            return _faces_in(value, read_faces(_text(value)))
        if not value:
            raise ValueError("a die needs at least one face")
        return [_faces_in(item, filter(None, [read_face(_text(item))]))[0] for item in value]

    @field_validator("allies", mode="before")
    @classmethod
    def _as_names(cls, value: Any) -> Any:
        if value is None or (isinstance(value, str) and value.strip().lower() in ("", "none")):
            return ()
        if not isinstance(value, str | list | tuple):
            raise ValueError("expected a name, or a list of names such as [Mario, Luigi]")
        names = [value] if isinstance(value, str) else value
        if len(names) > MOST_ALLIES:
            raise ValueError(f"a player has at most {MOST_ALLIES} allies, not {len(names)}; remove some")
        return names


def _text(value: Any) -> str:
    """Return no text for a list or mapping, whose brackets would read as a list of faces."""
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""


def _faces_in(value: Any, found: Iterable[Face]) -> list[Face]:
    if faces := list(found):
        return faces
    raise ValueError(f"cannot read {str(value)[:60]!r}. {HOW_TO_WRITE}")
