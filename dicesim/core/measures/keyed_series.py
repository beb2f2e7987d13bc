"""A dict of series a trial, such as each seat's score by round. A label that is absent has no value."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from dicesim.core.measures.entry_table import Key, checked_key, in_order
from dicesim.core.measures.returned import WrongKind
from dicesim.core.measures.series import Series, SeriesTable


@dataclass(frozen=True)
class KeyedSeries(Series):
    kind = "keyed series"
    annotation = "dict[str, list]"
    dims: tuple[str, ...] = field(default=("key", "step"), init=False, repr=False)

    def checked(self, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, dict):
            raise WrongKind
        lists = {}
        for key in value:
            try:
                numbers = None if value[key] is None else super().checked(value[key])
                lists[checked_key(key, self.name)] = numbers
            except WrongKind:
                raise ValueError(
                    f"{self.name} must map texts or ints to lists of numbers, unlike {str(value)[:80]}."
                ) from None
        return tuple((key, lists[key]) for key in in_order(lists))

    def lists_in(self, value: Any) -> Iterable[tuple[Key, tuple]]:
        return [(key, numbers or ()) for key, numbers in value]

    def labelled(self, value: Any) -> list[tuple[Any, ...]]:
        rows = [(key, *row) for key, numbers in self.lists_in(value or ()) for row in enumerate(numbers, 1)]
        if not rows:
            return [(None, None, None)]
        return rows

    def plain(self, value: Any) -> Any:
        return {key: None if own is None else Series.plain(self, own) for key, own in value}


class KeyedSeriesTable(SeriesTable):
    def _key_dims(self) -> tuple[str, ...]:
        return (self._declare_keys(self._keys),)
