"""The top-level keys of a sweep."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dicesim.core import limits
from dicesim.core.documents.document import Document, Where
from dicesim.core.errors import InputError, suggestion
from dicesim.core.measures.base import Measure
from dicesim.sweep.numbers import inclusive_range, trial_count, whole_number

_KEYS = (
    "model",
    "name",
    "seed",
    "trials",
    "sweep",
    "params",
    "thresholds",
    "precision",
    "exact",
    "paired",
    "find",
    "ask",
    "learn",
    "expect",
    "sample",
    "keep",
)
_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")


class Settings:
    """This finds each key in any letter case, and checks its value when it is asked for."""

    def __init__(self, document: Document) -> None:
        self.document = document
        if not isinstance(document.values, dict):
            message = "a sweep is a mapping with keys such as model, trials and params."
            raise document.error((), f"{message} `dicesim examples riddler` prints one.")
        self._typed: dict[str, str] = {}
        for typed in document.values:
            key = typed.strip().lower()
            if key not in _KEYS:
                raise document.error((typed,), f"unknown key {typed!r}. {suggestion(typed, _KEYS)}")
            if key in self._typed:
                raise document.error((typed,), f"{key!r} is repeated. Remove one.")
            self._typed[key] = typed

    def where(self, key: str) -> Where:
        return (self._typed[key],) if key in self._typed else ()

    def get(self, key: str) -> Any:
        return self.document.values.get(self._typed.get(key))

    @contextmanager
    def placed(self, key: str, *within: str | int) -> Iterator[None]:
        """Add the key's file and line to a mistake found in its value."""
        try:
            yield
        except InputError as error:
            raise self.document.error((*self.where(key), *within), str(error)) from None

    def model(self) -> str:
        if not isinstance(model := self.get("model"), str):
            raise self.document.error(self.where("model"), "name the model, as in `model: dice`.")
        return model

    def name(self, default: str) -> str:
        name = self.get("name")
        if isinstance(name, dict | list):
            raise self.document.error(self.where("name"), "name must be text.")
        return default if name is None else str(name)

    def seed(self) -> int:
        seed = 0 if self.get("seed") is None else whole_number(self.get("seed"))
        if seed is None:
            raise self.document.error(self.where("seed"), "seed must be a whole number, such as 2020.")
        return seed

    def trials(self) -> int:
        with self.placed("trials"):
            if self.get("trials") is None:
                raise InputError("say how many trials each cell needs, as in `trials: 1e6`.")
            return trial_count(self.get("trials"))

    def precision(self) -> float | None:
        given = self.get("precision")
        if given is None:
            return None
        with suppress(ValueError, TypeError, OverflowError):
            if not isinstance(given, bool) and 0 < float(given) < math.inf:
                return float(given)
        message = f"precision is the half-width of an interval, such as 1e-4 or 0.001, not {given!r}."
        raise self.document.error(self.where("precision"), message)

    def exact(self) -> bool | int:
        given = self.get("exact")
        if isinstance(given, bool | None):
            return given is not False
        if (word := str(given).strip().lower()) in _YES + _NO:
            return word in _YES
        if (states := whole_number(given)) is None or not 0 < states <= limits.EXACT_STATES:
            message = f"exact is true, false or the most states for one cell, up to {limits.EXACT_STATES:,}."
            raise self.document.error(self.where("exact"), message)
        return states

    def keep(self, is_own_game: bool) -> int | None:
        """Return None if the sweep does not say how many trials to keep."""
        if (given := self.get("keep")) is None:
            return None
        with self.placed("keep"):
            count = None if isinstance(given, bool) else whole_number(given)
            if count is None or count < 0:
                raise InputError(
                    f"keep is how many of each cell's trials to keep, such as 10000 or 0, not {given!r}."
                )
            if count and not is_own_game:
                raise InputError("only a game of your own keeps trials. Remove the key.")
            return count and trial_count(count, "keep")

    def sample(self) -> int | None:
        if (given := self.get("sample")) is None:
            return None
        with self.placed("sample"):
            if (cells := whole_number(given)) is None or cells < 1:
                raise InputError(f"sample is how many cells to run, such as 300, not {given!r}.")
            if not self.get("sweep"):
                raise InputError("a sample is of the axes' combinations. Add some axes under `sweep`.")
        return cells

    def paired(self) -> bool:
        with self.placed("paired"):
            return yes_or_no(self.get("paired"), "paired")

    def mapping(self, key: str) -> dict[str, Any]:
        value = self.get(key)
        if value is not None and not isinstance(value, dict):
            raise self.document.error(self.where(key), f"{key} must hold indented `name: value` lines.")
        return value or {}

    def thresholds(self, measures: tuple[Measure, ...]) -> dict[str, list[float]]:
        """Return the values of N by measure, for those measures that have them given."""
        given = self.get("thresholds")
        outcomes = {measure.name.lower(): measure for measure in measures if measure.has_thresholds}
        if given is None:
            return {}
        with self.placed("thresholds"):
            if not outcomes:
                raise InputError("this model has no outcomes for thresholds to apply to. Remove the key.")
            if not isinstance(given, dict):
                return _thresholds_of_all(given, list(outcomes.values()))
            for name in given:
                if name.lower() not in outcomes:
                    fix = suggestion(name, [measure.name for measure in outcomes.values()])
                    raise InputError(f"there is no outcome {name!r}. {fix}")
            chosen = ((outcomes[name.lower()], values) for name, values in given.items())
            return {measure.name: read_thresholds(values, measure) for measure, values in chosen}


def is_yes_or_no(given: Any) -> bool:
    return str(given).strip().lower() in (*_YES, *_NO, "none")


def yes_or_no(given: Any, name: str) -> bool:
    if not is_yes_or_no(given):
        raise InputError(f"{name} is true or false, not {given!r}.")
    return str(given).strip().lower() in _YES


def _thresholds_of_all(given: Any, measures: list[Measure]) -> dict[str, list[float]]:
    """A threshold that is a fraction applies only to the measures that can be fractions."""
    found, mistakes = {}, []
    for measure in measures:
        try:
            found[measure.name] = read_thresholds(given, measure)
        except InputError as error:
            mistakes.append(error)
    if not found:
        raise mistakes[0]
    return found


def read_thresholds(given: Any, measure: Measure) -> list[float]:
    found: set[float] = set()
    listed = 0
    items = given if isinstance(given, list) and given else [given]
    for item in items:
        numbers = inclusive_range(item) or [_number(item)]
        listed += len(numbers)
        if listed > limits.OUTCOMES:
            raise InputError(f"there are over {limits.OUTCOMES:,} thresholds. List fewer.")
        found.update(map(measure.threshold, numbers))
    return sorted(found)


def _number(item: Any) -> float:
    if (number := whole_number(item)) is not None:
        return number
    with suppress(ValueError, TypeError):
        if not isinstance(item, bool) and math.isfinite(float(item)):
            return float(item)
    raise InputError(f"thresholds are whole numbers or ranges such as 1..20, not {item!r}.")
