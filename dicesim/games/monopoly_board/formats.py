"""A board's file as plain values, whether it is YAML, JSON or a table."""

import json
import re
from pathlib import PurePath
from typing import Any

from dicesim.core.documents.document import Document, key_text
from dicesim.core.documents.table_reader import MOST_CELLS, Row, TableError, read_rows
from dicesim.core.documents.yaml_reader import read_yaml
from dicesim.core.errors import InputError
from dicesim.games.monopoly_board.board_schema import as_word
from dicesim.games.monopoly_board.table.squares import table_document

WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_TABLES = (".csv", ".tsv")
_QUOTE_IT = 'Quote a name that has commas, colons or brackets: "Mayfair, London".'
_SURROGATE_PAIR = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


def suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


def read_board(text: str, source: str) -> tuple[Document, bool]:
    """Return the file's values, and whether it is a bare table or list that holds only squares."""
    try:
        if suffix(source) in _TABLES:
            return table_document(read_rows(text), source), True
        document = _read_json(text, source) if suffix(source) == ".json" else _read_yaml(text, source)
        if isinstance(document.values, list):
            return table_document(_rows_of_list(document), source), True
    except TableError as error:
        raise InputError(f"{source}, {error}") from None
    if not isinstance(document.values, dict):
        fix = "List them under `squares:` or, if this is a table, give its file a name that ends in .csv."
        raise InputError(f"{source} has no squares. {fix}")
    document.lines |= {tuple(map(as_word, where)): line for where, line in document.lines.items()}
    return document, False


def _read_yaml(text: str, source: str) -> Document:
    return read_yaml(text.encode(), source, _QUOTE_IT)


def _read_json(text: str, source: str) -> Document:
    """Read it as YAML, which keeps the lines and is a superset of JSON but for tabs and escaped emoji."""
    plain = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text.replace("\t", " "))
    try:
        return _read_yaml(plain, source)
    except InputError:
        _refuse_invalid_json(text, source)
        raise


def _refuse_invalid_json(text: str, source: str) -> None:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        place = f"{source}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: this is not valid JSON. {error.msg}.") from None
    except RecursionError:
        return


def _rows_of_list(document: Document) -> list[Row]:
    """Its keys are a table's headings, so that they may be spelt as freely."""
    for index, square in enumerate(document.values):
        if not isinstance(square, dict):
            raise document.error((index,), 'each square needs keys, such as {"name": "Go", "kind": "go"}.')
    keys = list(dict.fromkeys(as_word(key) for square in document.values for key in square))
    if len(keys) * len(document.values) > MOST_CELLS:
        raise document.error((), f"squares × keys is over the limit of {MOST_CELLS:,}.")
    rows = [Row(document.lines[()], keys)]
    for index, square in enumerate(document.values):
        cells = {as_word(key): _cell(value) for key, value in square.items()}
        if len(cells) < len(square):
            raise document.error((index,), "a key is repeated in another spelling. Remove one.")
        rows.append(Row(document.lines[(index,)], [cells.get(key, "") for key in keys]))
    return rows


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        return "; ".join(map(key_text, value)) if isinstance(value, list) else json.dumps(value)
    return "" if value is None else " ".join(key_text(value).split())
