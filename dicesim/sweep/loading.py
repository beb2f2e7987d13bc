"""From a file, a mapping or a stored sweep to a sweep in which every cell has been checked."""

import hashlib
import json
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from dicesim.core import limits
from dicesim.core.commands import quoted_word
from dicesim.core.datafiles import DataFiles, read_limited
from dicesim.core.documents.document import Document, document_from_mapping
from dicesim.core.documents.yaml_reader import read_yaml
from dicesim.core.errors import InputError, UnsaidSecrets
from dicesim.core.kept import Keep
from dicesim.core.learning import Learning
from dicesim.core.model import Model
from dicesim.core.rules import Rules
from dicesim.own_game.loading.capture import capture
from dicesim.own_game.loading.finding import find_source, names_a_function
from dicesim.own_game.loading.loaded import refuse_run_on_import
from dicesim.sweep.expecting import read_expectations
from dicesim.sweep.finding import read_find
from dicesim.sweep.grid import Grid
from dicesim.sweep.learning import read_learning
from dicesim.sweep.registry import builtin_model
from dicesim.sweep.resolved import ResolvedSweep, stored_notes
from dicesim.sweep.settings import Settings
from dicesim.sweep.signs import keep_plus_signs
from dicesim.sweep.spreading import spread

_QUOTE_IT = 'Quote a roll that has commas, braces or a leading sign: "max(d6, d8)", "{d8, d6}kh1".'
_MANY_CELLS = 2_000
T = TypeVar("T", bound=Hashable)
SweepSource = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Sweep:
    model: Model
    resolved: ResolvedSweep
    rules: dict[str, Rules]
    """They are listed by cell key."""


def load_sweep(source: SweepSource, trials: int | None = None) -> Sweep:
    """`trials` overrides the sweep's own."""
    refuse_run_on_import()
    if isinstance(source, Mapping):
        return _from_mapping(source, "The sweep", trials)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A sweep is a path or a mapping, not {type(source).__name__}.")
    path = Path(source).expanduser()
    if path.suffix.lower() == ".py":
        raise InputError(
            f"{path} is Python, and a run takes a sweep file. Write one with `model: {path.name}:function`."
        )
    document = read_yaml(read_limited(path), str(path), _QUOTE_IT)
    return _expand(document, DataFiles(path.parent), path.stem, trials)


def one_cell(
    game: Any, params: Mapping[str, Any] | None, seed: int = 0, learn: Any = False
) -> tuple[Sweep, str, Any]:
    """Returns a game as a sweep, with its key and its rules."""
    refuse_run_on_import()
    source = {"model": game, "trials": 1, "seed": seed, "params": params or {}, "learn": learn}
    sweep = _from_mapping(source, "", None)
    [(key, rules)] = sweep.rules.items()
    return sweep, key, rules


def _from_mapping(source: Mapping[str, Any], called: str, trials: int | None) -> Sweep:
    files, name = DataFiles(Path.cwd()), "sweep"
    if callable(function := source.get("model")):
        source, name = {**source, "model": capture(function, files)}, function.__name__
    sweep = _expand(document_from_mapping(source, called), files, name, trials)
    if callable(function):
        from dicesim.own_game.live_check import check_copy

        check_copy(function, sweep.model, sweep.rules)  # type: ignore[arg-type]
    return sweep


def reload_sweep(stored: ResolvedSweep, trials: int | None = None, trust: bool = False) -> Sweep:
    """A results folder may come from anyone, so code in it runs only with `trust`."""
    document = document_from_mapping(stored.source, "The stored sweep")
    if names_a_function(model := Settings(document).model()) and not trust:
        raise InputError(
            f"This would run {model}, Python code that is stored in the results folder.\n"
            "If you trust the folder, add --trust. Or run the sweep from your own copy of its files."
        )
    return _expand(
        document, DataFiles(None, stored.files, stored.dependencies), stored.name, trials or stored.trials
    )


@contextmanager
def advising_on_stored_game(location: str) -> Iterator[None]:
    """No edit reaches the copy of a game that a folder holds, so the advice to edit it needs another step."""
    try:
        yield
    except UnsaidSecrets as error:
        raise UnsaidSecrets(
            f"{error}\nThe results folder keeps the game as it was. So make the change in your own file or "
            f"notebook, and run the sweep again from there: dicesim run SWEEP --out {quoted_word(location)}"
        ) from None


def _expand(document: Document, files: DataFiles, default_name: str, trials: int | None) -> Sweep:
    settings = Settings(document)
    model_name = settings.model()
    with settings.placed("model"):
        model = _model(model_name, files)
    seed = settings.seed()
    own_trials = settings.trials() if trials is None or settings.get("trials") is not None else trials
    keep = settings.keep(names_a_function(model_name))
    keep_plus_signs(document, model.signed_parameters)
    own_game: Any = model if names_a_function(model_name) else None
    learning = read_learning(settings, bool(own_game), bool(own_game and own_game.description.may_decide))
    grid = Grid(settings, model, files, own_game.unmeasured if own_game else model.resolve)
    is_paired, luck = settings.paired(), hashlib.sha256(f"paired {seed}".encode()).hexdigest()[:32]

    def keyed(cells: Iterable[Rules]) -> list[tuple[Rules, str, str]]:
        found = (rules.paired(luck) if is_paired else rules for rules in cells)
        return [(rules, model.cell_key(seed, rules), json.dumps(stored_notes(rules))) for rules in found]

    if own_game:
        checked = keyed(_cells_of_own_game(own_game, grid, seed, is_paired, learning))
    else:
        if grid.size > _MANY_CELLS:
            _check_size(grid.some_cells(), grid.size, settings)
        checked = spread(lambda part: keyed(grid.cells(part)), grid.size, files)
    cells, keys, all_notes = map(list, zip(*checked, strict=True))
    _check_size(cells, grid.size, settings)
    layouts, layout_of = _distinct([rules.measures() for rules in cells])
    notes, note_of = _distinct(all_notes)
    resolved = ResolvedSweep(
        name=settings.name(default_name),
        model=model.name,
        model_version=model.version,
        solver_version=model.solver_version,
        seed=seed,
        trials=trials or own_trials,
        precision=settings.precision(),
        thresholds=settings.thresholds(layouts[0]),
        axes={axis.name: tuple(option.label for option in axis.options) for axis in grid.axes},
        keys=keys,
        layouts=layouts,
        layout_of=layout_of,
        notes=[json.loads(note) for note in notes],
        note_of=note_of,
        source=document.values,
        files=files.texts,
        dependencies=model.dependencies,
        exact=settings.exact() if learning is None else False,
        is_paired=is_paired,
        learning=learning,
        sample=grid.sample,
        keep=Keep.for_cells(len(set(keys)), keep) if own_game else Keep(),
    )
    resolved = replace(resolved, find=read_find(settings, resolved), ask=read_find(settings, resolved, "ask"))
    sweep = Sweep(model, resolved, dict(zip(keys, cells, strict=True)))
    _check_axis_names(resolved, grid, document)
    return replace(sweep, resolved=replace(resolved, expectations=read_expectations(settings, resolved)))


def _cells_of_own_game(
    model: Any, grid: Grid, seed: int, is_paired: bool, learning: Learning | None
) -> list[Rules]:
    """What a user's game returns may have to be learned from all of its cells together."""
    from dicesim.own_game.result_kinds import FailedWhenTried

    cells: list[Any] = list(grid.cells(range(grid.size)))
    if learning:
        cells = [replace(rules, learning=learning) for rules in cells]
    try:
        return model.with_measures(cells, seed, is_paired)
    except FailedWhenTried as error:
        raise grid.error_in_first_cell(error) from None


def _model(name: str, files: DataFiles) -> Model:
    if not names_a_function(name):
        return builtin_model(name)
    from dicesim.own_game.model import FunctionModel

    return FunctionModel(find_source(name, files))


def _distinct(items: list[T]) -> tuple[list[T], list[int]]:
    """Returns the distinct items, and each item's position among them."""
    positions: dict[T, int] = {}
    position_of = [positions.setdefault(item, len(positions)) for item in items]
    return list(positions), position_of


def _check_axis_names(resolved: ResolvedSweep, grid: Grid, document: Document) -> None:
    taken = {name for measure in resolved.layouts[0] for name in measure.coordinate_names}
    for axis in grid.axes:
        if axis.name.lower() in taken:
            raise document.error(axis.where, f"the results already use {axis.name!r}. Rename the axis.")


def _check_size(cells: list[Rules], size: int, settings: Settings) -> None:
    """A few of the cells may be enough to show it, long before all have been resolved."""
    layouts, spans = {rules.measures() for rules in cells}, [rules.spans() for rules in cells]
    thresholds = settings.thresholds(cells[0].measures())
    for position, measure in enumerate(cells[0].measures()):
        name, versions = measure.name, {layout[position] for layout in layouts}
        width = measure.width(versions, {span[name] for span in spans if name in span})
        if size * (width := max(width, len(thresholds.get(name, ())))) > limits.NUMBERS_IN_A_VARIABLE:
            raise settings.document.error(
                settings.where("sweep"),
                f"{size:,} cells by {width:,} values of {name!r} is over the limit of "
                f"{limits.NUMBERS_IN_A_VARIABLE:,} numbers in one variable. Split the sweep.",
            )
