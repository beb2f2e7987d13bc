"""What a board file may say, entry by entry."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dicesim.core.documents.table_reader import folded
from dicesim.core.errors import suggestion
from dicesim.core.parameters import AnyCase, Parameters, Whole
from dicesim.games.monopoly_board.board import HOTEL, MOST_CARDS, SQUARES, Action, Kind

MOST_MONEY = 10**6
USUAL_CASH = 1_500
USUAL_SALARY = 200


def as_word(text: Any) -> Any:
    """`Light Blue`, `light-blue` and `light_blue` are one word."""
    return re.sub(r"[\s_-]+", "_", text.strip().lower()) if isinstance(text, str) else text


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


Money = Annotated[Whole, Field(ge=0, le=MOST_MONEY)]
SignedMoney = Annotated[Whole, Field(ge=-MOST_MONEY, le=MOST_MONEY)]
Times = Annotated[Whole, Field(ge=1, le=100)]
Text = Annotated[str, BeforeValidator(_as_text), Field(min_length=1, max_length=200)]
Word = Annotated[Text, BeforeValidator(as_word)]

_OTHER_NAMES = {
    Kind.STATION: ("stations", "railroad", "railroads", "railway"),
    Kind.UTILITY: ("utilities",),
    Kind.CHEST: ("communitychest",),
    Kind.PARKING: ("freeparking",),
    Kind.JAIL: ("justvisiting", "jailjustvisiting", "injailjustvisiting"),
}
_KINDS = {name: kind for kind in Kind for name in (folded(kind.name), *_OTHER_NAMES.get(kind, ()))}
_NEEDED = {
    Kind.STREET: {"group", "price", "house_cost", "rent"},
    Kind.STATION: {"price", "rent"},
    Kind.UTILITY: {"price", "rent"},
    Kind.TAX: {"tax"},
}


class Entry(Parameters):
    """Keys may be in any letter case, with spaces or hyphens for underscores."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {given: True}
        if not isinstance(given, dict):
            raise ValueError(
                f"expected `key: value` pairs, with keys such as {', '.join([*cls.model_fields][:3])}"
            )
        values = {as_word(key): value for key, value in given.items()}
        if len(values) < len(given):
            raise ValueError("a key is repeated in another spelling. Remove one")
        for key in values:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggestion(key, cls.model_fields)}")
        return values


def kind_named(name: str) -> Kind | None:
    return _KINDS.get(folded(name))


def _kind(given: Any) -> Kind:
    if (kind := kind_named(str(given))) is None:
        choices = map(str.lower, Kind.__members__)
        raise ValueError(f"there is no kind {given!r}. {suggestion(as_word(str(given)), choices)}")
    return kind


class SquareEntry(Entry):
    name: Text
    kind: Annotated[Kind, BeforeValidator(_kind)]
    group: Word = ""
    price: Money = 0
    house_cost: Money = 0
    rent: tuple[Money, ...] = ()
    tax: Money = 0

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        given, needed = self.model_fields_set - {"name", "kind"}, _NEEDED.get(self.kind, set())
        kind = self.kind.name.lower()
        if missing := needed - given:
            raise ValueError(f"{self.name} is a {kind} square, so it needs {', '.join(sorted(missing))}")
        if extra := given - needed:
            raise ValueError(f"{self.name} is a {kind} square, which has no {', '.join(sorted(extra))}")
        if self.kind == Kind.STREET and len(self.rent) != HOTEL + 1:
            raise ValueError(f"{self.name} needs 6 rents: bare, with 1 to 4 houses, and with a hotel")
        if self.group.upper() in Kind.__members__:
            raise ValueError(f"{self.group!r} is a kind of square. Give the group another name")
        return self


class CardEntry(Entry):
    advance_to: Text = ""
    back_to: Text = ""
    back: Annotated[Whole, Field(ge=1, lt=SQUARES)] = 1
    nearest: Annotated[Kind, BeforeValidator(_kind)] = Kind.STATION
    rent_times: Times = 1
    dice_times: Times = 0
    go_to_jail: Literal[True] = True
    get_out_of_jail: Literal[True] = True
    fine_or_chance: Money = 0
    cash: SignedMoney = 0
    each_player: SignedMoney = 0
    repairs: tuple[Money, Money] = (0, 0)

    @property
    def action(self) -> Action:
        return self._actions()[0]

    def _actions(self) -> list[Action]:
        return [action for action in Action if action.name.lower() in self.model_fields_set]

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if len(self._actions()) != 1:
            raise ValueError(f"a card does one of: {', '.join(action.name.lower() for action in Action)}")
        surcharges = self.model_fields_set & {"rent_times", "dice_times"}
        if len(surcharges) > (self.action == Action.NEAREST):
            raise ValueError("only `nearest` takes rent_times or dice_times, and only one of them")
        return self


Deck = Annotated[tuple[CardEntry, ...], Field(max_length=MOST_CARDS)]


class BoardEntry(Entry):
    squares: tuple[SquareEntry, ...]
    cards: Annotated[Literal["uk", "us"] | None, AnyCase] = None
    """This names the shipped board whose decks stand in for any that the file does not list."""
    chance: Deck = ()
    chest: Deck = ()
    starting_cash: Money = USUAL_CASH
    salary: Money = USUAL_SALARY
    jail_fine: Money = 50
    houses: Annotated[Whole, Field(ge=0, le=1000)] = 32
    hotels: Annotated[Whole, Field(ge=0, le=1000)] = 12
