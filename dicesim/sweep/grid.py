"""Crosses a sweep's axes, and gives each cell its parameters and rules."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, product, tee
from typing import Any, NamedTuple

from dicesim.core import limits
from dicesim.core.datafiles import DataFiles
from dicesim.core.documents.document import Where
from dicesim.core.errors import InputError, ParameterError, suggestion
from dicesim.core.model import Model
from dicesim.core.rules import Rules
from dicesim.core.text import one_line
from dicesim.sweep.axes import Axis, Option, read_axis
from dicesim.sweep.references import Substitution, mentions, reference_graph, referenced_axes
from dicesim.sweep.sampling import Levels, sampled_cells
from dicesim.sweep.settings import Settings

_SAMPLED_CELLS = 100
_MOST_AXES = 24  # NumPy's index functions stop at 32 dimensions, and measures add their own.


class _Given(NamedTuple):
    """This is a parameter's value before references are filled in."""

    value: Any
    where: Where


_Step = tuple[Option, dict[str, _Given]]
"""This is one option of an axis, and the parameters that it sets."""


def _is_set_within(dotted: str, values: dict[str, Any]) -> bool:
    """Return whether one of these values gives the field that a dotted name leads to."""
    wanted = dotted.casefold()
    for name, value in values.items():
        if name.casefold() == wanted:
            return True
        rest = wanted.removeprefix(f"{name.casefold()}.")
        if rest != wanted and isinstance(value, dict) and _is_set_within(rest, value):
            return True
    return False


class Grid:
    def __init__(
        self, settings: Settings, model: Model, files: DataFiles, resolve: Callable[[Any, DataFiles], Rules]
    ) -> None:
        """`resolve` makes one cell's rules from its checked parameters."""
        self._make_rules = resolve
        self._document = settings.document
        self._model = model
        self._files = files
        self._params_place = settings.where("params")
        self._parameters = model.parameter_names
        self._fixed = self._given(settings.mapping("params"), self._params_place)
        self._sample_size = settings.sample()
        self._axes = self._read_axes(settings.mapping("sweep"), settings.where("sweep"))
        self._sets = self._parameters_set_by_options()
        self.sample = self._sampled(settings)
        """It holds the chosen cells, or none if the whole grid is to be run."""

    @property
    def axes(self) -> list[Axis]:
        return list(self._axes.values())

    @property
    def size(self) -> int:
        return len(self.sample) or math.prod(len(axis.options) for axis in self._axes.values())

    def _sampled(self, settings: Settings) -> list[Levels]:
        if self._sample_size is None:
            return []
        sizes = [len(axis.options) for axis in self.axes]
        if min(self._sample_size, math.prod(sizes)) > limits.CELLS:
            message = f"the sample is over the limit of {limits.CELLS:,} cells. Make it smaller."
            raise self._document.error(settings.where("sample"), message)
        return sampled_cells(sizes, min(self._sample_size, limits.CELLS), settings.seed())

    def cells(self, part: range) -> Iterator[Rules]:
        """Cells come in row-major order: the last axis changes fastest. A sample has its own order."""
        if self.sample:
            return self._rules_of(self._cells_at(self.sample[part.start : part.stop]))
        return self._rules_of(islice(product(*self._steps()), part.start, part.stop))

    def some_cells(self) -> list[Rules]:
        """Return the first, the last, and a fixed sample of the others.

        A mistake is left for `cells` to find.
        """
        steps, picks = self._steps(), random.Random(0)
        cells = [[along[end] for along in steps] for end in (0, -1)]
        cells += [[picks.choice(along) for along in steps] for _ in range(_SAMPLED_CELLS)]
        if self.sample:
            cells = list(self._cells_at(self.sample[:_SAMPLED_CELLS]))
        found = list(self._rules_of(cells[:1]))
        with suppress(InputError):
            found.extend(self._rules_of(cells[1:]))
        return found

    def _steps(self) -> list[list[_Step]]:
        return [list(zip(axis.options, self._sets[name], strict=True)) for name, axis in self._axes.items()]

    def _cells_at(self, places: Iterable[Levels]) -> Iterator[list[_Step]]:
        steps = self._steps()
        return ([along[at] for along, at in zip(steps, levels, strict=True)] for levels in places)

    def _rules_of(self, cells: Iterable[Sequence[_Step]]) -> Iterator[Rules]:
        """The model may read ahead, so as to check many cells at once."""
        cells, ahead = tee(cells)
        checked = self._model.checked(map(self._values_in, ahead))
        for cell in cells:
            try:
                yield self._make_rules(next(checked), self._files)
            except InputError as error:
                options = [option for option, _ in cell]
                unplaced = _Given(None, self._params_place)
                entry = self._given_in(cell).get(getattr(error, "parameter", ""), unplaced)
                raise self._error_in(options, self._origin(entry, options), error) from None

    def _given_in(self, cell: Sequence[_Step]) -> dict[str, _Given]:
        given = dict(self._fixed)
        for _, sets in cell:
            given.update(sets)
        return given

    def _values_in(self, cell: Sequence[_Step]) -> dict[str, Any]:
        values = {name: option.value for name, (option, _) in zip(self._axes, cell, strict=True)}
        filled = {
            name: self._filled(name, given.value, values) for name, given in self._given_in(cell).items()
        }
        if dotted := [name for name in self._fixed if "." in name]:
            by_axes = {name: filled[name] for _, sets in cell for name in sets}
            for name in dotted:
                if name not in by_axes and _is_set_within(name, by_axes):  # An axis overrides `params`.
                    del filled[name]
        return filled

    def _parameter_named(self, name: str) -> str | None:
        """Find a parameter in any letter case. The model checks the fields that follow it after dots."""
        if name in self._parameters:
            return name
        parameter, *fields = (part.strip() for part in name.split("."))
        wanted = parameter.casefold().replace("-", "_").replace(" ", "_")
        alike = [known for known in self._parameters if known.casefold() == wanted]
        if not alike or not all(fields):
            return None
        return ".".join([parameter if parameter in alike else alike[0], *fields])

    def _is_parameter(self, name: str) -> bool:
        return name.partition(".")[0] in self._parameters

    def _no_parameter(self, typed: str, where: Where) -> InputError:
        parameter = typed.partition(".")[0] or typed
        if self._parameter_named(parameter):
            return self._document.error(where, f"{typed!r} lacks a field's name after a dot.")
        message = f"the model has no parameter {parameter!r}. {suggestion(parameter, self._parameters)}"
        return self._document.error(where, message)

    def _given(self, values: dict[str, Any], where: Where) -> dict[str, _Given]:
        given: dict[str, _Given] = {}
        for typed, value in values.items():
            name = self._parameter_named(typed)
            if name is None:
                raise self._no_parameter(typed, (*where, typed))
            if name in given:
                raise self._document.error((*where, typed), f"{name!r} is repeated. Remove one.")
            given[name] = _Given(value, (*where, typed))
        return given

    def _read_axes(self, given: dict[str, Any], where: Where) -> dict[str, Axis]:
        if len(given) > _MOST_AXES:
            raise self._document.error(where, f"there are over {_MOST_AXES} axes. Move some to params.")
        axes: dict[str, Axis] = {}
        for typed, values in given.items():
            name = self._parameter_named(typed) or typed
            if "." in typed and not self._parameter_named(typed):
                raise self._no_parameter(typed, (*where, typed))
            if name.casefold() in axes:
                raise self._document.error((*where, typed), f"the axis {name!r} is repeated. Remove one.")
            every = partial(self._every_value, name)
            axes[name.casefold()] = read_axis(name, values, (*where, typed), self._document, every)
            if not self._sample_size and math.prod(len(a.options) for a in axes.values()) > limits.CELLS:
                message = f"the axes span more than the limit of {limits.CELLS:,} cells."
                fix = "Split the sweep, or run only some of them, as with `sample: 300`."
                raise self._document.error((*where, typed), f"{message} {fix}")
        return axes

    def _every_value(self, name: str) -> list[Any]:
        if not self._is_parameter(name):
            return []
        fixed = {key: given.value for key, given in self._fixed.items() if not any(mentions(*given))}
        return self._model.choices(name, fixed, self._files)

    def _parameters_set_by_options(self) -> dict[str, list[dict[str, _Given]]]:
        """Find what each option of each axis sets. An axis that is referred to is only a value."""
        graph = reference_graph(self._axes, self._document)
        referenced = set().union(*graph.values())
        for name, given in self._fixed.items():
            used = referenced_axes(*given, self._axes, self._document)
            if name.casefold() not in self._axes or name.casefold() in used:
                referenced |= used
        sets = {
            name: [self._sets_of(axis, option, name in referenced) for option in axis.options]
            for name, axis in self._axes.items()
        }
        setters: dict[str, str] = {}
        for name, axis in self._axes.items():
            if name not in referenced and not any(sets[name]):
                raise self._unused(axis)
            for parameter, given in (pair for step in sets[name] for pair in step.items()):
                folded = parameter.casefold() if "." in parameter else parameter
                if (other := setters.setdefault(folded, axis.name)) != axis.name:
                    message = f"the axes {other!r} and {axis.name!r} both set {parameter!r}."
                    raise self._document.error(given.where, f"{message} Set it in one.")
        return sets

    def _sets_of(self, axis: Axis, option: Option, referenced: bool) -> dict[str, _Given]:
        if self._is_parameter(axis.name):
            return {axis.name: _Given(option.value, option.where)}
        if referenced:
            return {}
        if isinstance(option.value, dict) or (option.value is None and isinstance(option.where[-1], str)):
            return self._given(option.value or {}, option.where)
        raise self._unused(axis)

    def _unused(self, axis: Axis) -> InputError:
        message = (
            f"the axis {axis.name!r} is unused. Refer to it as ${axis.name}, or name it after a parameter."
        )
        return self._document.error(axis.where, f"{message} {suggestion(axis.name, self._parameters)}")

    def error_in_first_cell(self, error: InputError) -> InputError:
        [first] = self._cells_at(self.sample[:1] or [(0,) * len(self._axes)])
        return self._error_in([option for option, _ in first], self._params_place, error)

    def _error_in(self, options: list[Option], where: Where, error: InputError) -> InputError:
        labels = ", ".join(f"{axis.name}={o.label}" for axis, o in zip(self.axes, options, strict=True))
        message = f"{error}\nIn the cell {one_line(labels)}." if labels else str(error)
        return self._document.error(where, message)

    def _filled(self, name: str, value: Any, values: dict[str, Any]) -> Any:
        try:
            return Substitution(values, partial(self._model.embed, name)).apply(value)
        except InputError as error:
            raise ParameterError(name, str(error)) from None

    def _origin(self, entry: _Given, options: list[Option]) -> Where:
        """Return the line to mend: for `roll: $strategy`, that of the strategy."""
        by_reference = {f"${name}": option for name, option in zip(self._axes, options, strict=True)}
        while isinstance(entry.value, str) and (
            option := by_reference.get(entry.value.strip().casefold().replace("{", "").replace("}", ""))
        ):
            entry = _Given(option.value, option.where)
        return entry.where
