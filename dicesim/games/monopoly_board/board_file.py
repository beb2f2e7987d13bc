"""Reads a shipped board or a user's file, and checks it as a whole."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from importlib.resources import files as package_files
from pathlib import PurePath
from typing import Any, NamedTuple

from pydantic import ValidationError

from dicesim.core.datafiles import DataFiles
from dicesim.core.documents.document import Document, Where
from dicesim.core.errors import InputError, ParameterError, suggestion
from dicesim.core.parameters import first_problem
from dicesim.games.monopoly_board.board import SQUARES, Action, Board, Card, Kind, Square
from dicesim.games.monopoly_board.board_schema import BoardEntry, CardEntry, SquareEntry, as_word
from dicesim.games.monopoly_board.colours import CLASSIC
from dicesim.games.monopoly_board.formats import WORKBOOKS, read_board, suffix

SHIPPED = ("uk", "us")
_DECKS = {Kind.CHANCE: "chance", Kind.CHEST: "chest"}
_ALIKE = 0.8
_read = lru_cache(maxsize=8)(read_board)


class _File(NamedTuple):
    text: str
    name: str


def load_board(name: str, files: DataFiles) -> Board:
    if name.strip().lower() in SHIPPED:
        return _shipped(name.strip().lower())
    try:
        file = _File(_text(name, files), name)
    except InputError as error:
        raise ParameterError("board", f"{error} A board is uk, us or a file.") from None
    try:
        table = _squares_file_name(file)
        return _parse(file, None if table is None else _File(_text(table, files), table))
    except InputError as error:
        raise ParameterError("board", str(error)) from None


def square_named(squares: Sequence[Square], name: str) -> int:
    """Find a square by its number from Go, or by its name, whatever the case and punctuation."""
    if name.isdecimal() and int(name) < SQUARES:
        return int(name)
    found = [index for index, square in enumerate(squares) if _letters(square.name) == _letters(name)]
    if len(found) > 1:
        raise InputError(
            f"several squares are called {name!r}. Give one's number: {', '.join(map(str, found))}."
        )
    if not found:
        raise InputError(f"there is no square {name!r}. {suggestion(name, (s.name for s in squares))}")
    return found[0]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def _text(name: str, files: DataFiles) -> str:
    if suffix(name) in WORKBOOKS:
        raise InputError(f"{name} is a workbook. Save its sheet of squares as CSV in UTF-8, and name that.")
    return files.text(name)


@lru_cache
def _shipped(name: str) -> Board:
    path = package_files("dicesim.games.monopoly_board") / "boards" / f"{name}.yaml"
    return _parse(_File(path.read_text(encoding="utf-8"), name), None)


@lru_cache(maxsize=256)
def _squares_file_name(file: _File) -> str | None:
    """Return the file that `squares` names, if it names one. Its path starts from the board file's folder."""
    values = _read(*file)[0].values
    named = [value for key, value in values.items() if as_word(key) == "squares" and isinstance(value, str)]
    return (PurePath(file.name).parent / named[0]).as_posix() if named else None


@lru_cache(maxsize=256)
def _parse(file: _File, squares_file: _File | None) -> Board:
    document, is_bare = _read(*file)
    if squares_file is None:
        return _BoardReader(document, document, is_bare).board()
    squares, is_bare = _read(*squares_file)
    if not is_bare:
        raise document.error(("squares",), f"{squares_file.name} must be a table or a list of squares.")
    values = {key: value for key, value in document.values.items() if as_word(key) != "squares"}
    return _BoardReader(replace(document, values=values | squares.values), squares, False).board()


def _most_alike(squares: Sequence[Square]) -> str:
    """Return the shipped board that has most of these names, and the first of equals."""
    names = {_letters(square.name) for square in squares if square.is_deed}
    return max(SHIPPED, key=lambda one: sum(_letters(s.name) in names for s in _shipped(one).squares))


class _BoardReader:
    def __init__(self, document: Document, squares_document: Document, is_bare: bool) -> None:
        self._document, self._squares_document = document, squares_document
        try:
            self._entry = BoardEntry.model_validate(document.values)
        except ValidationError as error:
            where, message = first_problem(error)
            raise (squares_document if where[:1] == ("squares",) else document).error(
                where, message
            ) from None
        self._squares = tuple(map(_square, self._entry.squares))
        self._assumed_cards = _most_alike(self._squares) if is_bare else ""
        self._lender = self._entry.cards or self._assumed_cards

    def board(self) -> Board:
        self._check_squares()
        self._refuse_misspelt_colours()
        bank = self._entry.model_dump(exclude={"squares", "cards", "chance", "chest"})
        decks = self._deck(Kind.CHANCE), self._deck(Kind.CHEST)
        caution = (
            f"{self._document.source} lists only squares, so it has the cards of the {self._lender} board. "
            "For others, name it under `squares` in a board file."
        )
        cautions = (caution,) if self._assumed_cards else ()
        board = Board(self._squares, decks, cautions=cautions, **bank)
        self._refuse_endless_cards(board)
        return board

    def _error(self, where: Where, message: str) -> InputError:
        if where[:1] == ("squares",):
            return self._squares_document.error(where, message)
        if where and where[0] in _DECKS.values() and self._is_lent(str(where[0])):
            cause = f"card {int(where[1]) + 1} of the {self._lender} board's `{where[0]}` does not fit"
            fix = "List this board's own cards in a board file, and name any table there under `squares`."
            return self._document.error(
                ("squares" if self._assumed_cards else "cards",), f"{cause}: {message} {fix}"
            )
        return self._document.error(where, message)

    def _is_lent(self, deck: str) -> bool:
        return bool(self._lender) and not getattr(self._entry, deck)

    def _check_squares(self) -> None:
        kinds = [square.kind for square in self._squares]
        if len(kinds) != SQUARES:
            raise self._error(("squares",), f"a board has {SQUARES} squares, and this has {len(kinds)}.")
        if kinds[0] != Kind.GO:
            raise self._error(("squares", 0), "the first square must be of kind go.")
        for needed in (Kind.JAIL, Kind.STREET):
            if needed not in kinds:
                raise self._error(("squares",), f"a board needs a {needed.name.lower()} square.")
        for index, square in enumerate(self._squares):
            kind, count = square.kind.name.lower(), kinds.count(square.kind)
            if square.kind in (Kind.GO, Kind.JAIL) and kinds.index(square.kind) < index:
                raise self._error(("squares", index), f"only one square may be of kind {kind}.")
            if square.kind in (Kind.STATION, Kind.UTILITY) and len(square.rents) < count:
                message = f"{square.name} needs {count} rents: one for each number of {kind} squares owned."
                raise self._error(("squares", index), message)
            has_spare_rents = square.kind in (Kind.STATION, Kind.UTILITY) and len(square.rents) > count
            if has_spare_rents and list(square.rents) != sorted(square.rents):
                message = (
                    f"{square.name} has {len(square.rents)} rents, not {count}. Write 1000 with no comma."
                )
                raise self._error(("squares", index), message)
            if square.kind in _DECKS and not (getattr(self._entry, kind) or self._lender):
                fix = "List them, or write `cards: uk` or `cards: us` for a shipped board's."
                raise self._error(("squares", index), f"this square needs cards under `{kind}`. {fix}")

    def _refuse_misspelt_colours(self) -> None:
        """Any name makes a group, so `ornage` would quietly split the orange streets."""
        groups = [square.group for square in self._squares]
        for index, group in enumerate(groups):
            is_lone = groups.count(group) == 1 and group not in CLASSIC
            if is_lone and self._squares[index].kind == Kind.STREET:
                for meant in get_close_matches(group, CLASSIC.keys() & groups, n=1, cutoff=_ALIKE):
                    fix = f"Did you mean {meant!r}? If not, give it a name less like that."
                    raise self._error(("squares", index), f"no other street is in {group!r}. {fix}")

    def _deck(self, kind: Kind) -> tuple[Card, ...]:
        name = _DECKS[kind]
        if self._is_lent(name):
            cards = _shipped(self._lender).decks[kind - Kind.CHANCE]
        else:
            entries = enumerate(getattr(self._entry, name))
            cards = tuple(self._card(entry, (name, index)) for index, entry in entries)
        for index, card in enumerate(cards):
            if card.action == Action.NEAREST and all(square.kind != card.value for square in self._squares):
                message = f"the board has no {Kind(card.value).name.lower()} square to be the nearest."
                raise self._error((name, index), message)
        return cards

    def _card(self, entry: CardEntry, where: Where) -> Card:
        value: Any = getattr(entry, entry.action.name.lower())
        try:
            match entry.action:
                case Action.ADVANCE_TO | Action.BACK_TO:
                    value = square_named(self._squares, value)
                case Action.NEAREST if value > Kind.UTILITY:
                    raise InputError("`nearest` takes station, utility or street.")
                case Action.FINE_OR_CHANCE if where[0] != "chest" or not (self._entry.chance or self._lender):
                    raise InputError("fine_or_chance belongs under `chest`, and needs cards under `chance`.")
                case Action.REPAIRS:
                    return Card(entry.action, *value)
        except InputError as error:
            raise self._error(where, str(error)) from None
        return Card(entry.action, int(value), rent_times=entry.rent_times, dice_times=entry.dice_times)

    def _refuse_endless_cards(self, board: Board) -> None:
        """A deck in an unlucky order could otherwise pass a token between card squares for ever."""
        leads_to: dict[int, dict[int | None, Where]] = {}
        for index, square in enumerate(board.squares):
            if square.kind in _DECKS:
                may_take_chance = any(card.action == Action.FINE_OR_CHANCE for card in board.decks[1])
                drawn = [square.kind, Kind.CHANCE] if may_take_chance else [square.kind]
                leads_to[index] = {
                    board.destination(card, index): (_DECKS[kind], position)
                    for kind in drawn
                    for position, card in enumerate(board.decks[kind - Kind.CHANCE])
                }
        try:
            TopologicalSorter(leads_to).prepare()
        except CycleError as error:
            to, start = error.args[1][:2]
            message = f"this card can lead from square {start} round a circle of card squares. Change it."
            raise self._error(leads_to[start][to], message) from None


def _square(entry: SquareEntry) -> Square:
    group = entry.group or entry.kind.name.lower()
    return Square(entry.name, entry.kind, group, entry.price, entry.house_cost, entry.rent, entry.tax)
