"""A user's function as a model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from numpy.typing import NDArray

from dicesim.core.datafiles import DataFiles
from dicesim.core.dependencies import key_with
from dicesim.core.errors import InputError
from dicesim.core.model import Model
from dicesim.core.rules import Rules
from dicesim.own_game.description import check_cells, describe, field_choices
from dicesim.own_game.determinism.check import check_determinism
from dicesim.own_game.first_choices import refuse_any_choice, refuse_unsaid_secrets
from dicesim.own_game.guard.supervisor import start_early
from dicesim.own_game.loading.source import Source
from dicesim.own_game.result_kinds import find_measures, settle_dicts
from dicesim.own_game.rules import FunctionRules


@dataclass(frozen=True)
class WidenedRules(FunctionRules):
    """A cell whose ints are stored as floats, because other cells of its sweep return floats.

    Its totals have another form than they would alone, and so another key. Its dice are the same.
    """

    own_key: str = ""
    """The key that the cell would have alone, which seeds its trials."""

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"own_key": self.own_key}

    def trials(self, key: str, start: int, stop: int) -> dict[str, NDArray]:
        return super().trials(self.own_key, start, stop)

    def story(self, key: str, trial: int) -> list[str]:
        return super().story(self.own_key, trial)


class FunctionModel(Model[Any]):
    version = 1
    """It is the version of the way in which dicesim throws the dice. The game's own version is its source."""
    solver_version = 4

    def __init__(self, source: Source) -> None:
        start_early()
        self.description = describe(source)
        self.source = self.description.source
        self.dependencies = self.source.dependencies
        self.name = f"python:{source.function_name}"

    @property
    def parameter_names(self) -> list[str]:
        return list(self.description.parameters)

    def choices(self, parameter: str, fixed: Mapping[str, Any], files: DataFiles) -> list[Any]:
        if "." in parameter:
            return field_choices(self.source, parameter)
        return self.description.parameters[parameter]

    def checked(self, cells: Iterable[dict[str, Any]]) -> Iterator[str]:
        """Yields each cell's arguments as JSON. A mistake is raised when its cell's turn comes."""
        given: list[dict[str, Any]] = []
        unreadable = None
        try:
            for values in cells:
                given.append(values)
        except InputError as error:
            unreadable = error
        arguments, mistake = check_cells(self.source, given)
        yield from arguments
        if first_mistake := mistake or unreadable:
            raise first_mistake

    def resolve(self, parameters: str, files: DataFiles) -> FunctionRules:
        """Return the rules of a cell that stands alone."""
        return self.with_measures([self.unmeasured(parameters, files)], seed=0, is_paired=False)[0]

    def unmeasured(self, arguments: str, files: DataFiles) -> FunctionRules:
        """Return a cell's rules without playing it. They have measures only if the game declares them."""
        game = self.description
        return FunctionRules(
            self.source,
            arguments,
            game.measures or (),
            game.fingerprint,
            may_decide=game.may_decide,
            asks_to_be_compiled=game.asks_to_be_compiled,
            allows_compiling=game.may_compile,
        )

    def with_measures(self, cells: list[FunctionRules], seed: int, is_paired: bool) -> list[FunctionRules]:
        """Give all of a sweep's cells the same measures, without changing any cell's dice."""
        if declared := self.description.measures:
            if not (vague := self.description.vague_dicts):
                return cells
            settled = settle_dicts(self.source, [rules.arguments for rules in cells], declared, vague)
            return [replace(rules, outcomes=settled) for rules in cells]
        common, own = find_measures(self.source, [rules.arguments for rules in cells])
        measured = []
        for rules in cells:
            alone = replace(rules, outcomes=own[rules.arguments])
            if alone.outcomes == common or is_paired:  # Paired cells do not take their dice from their keys.
                measured.append(replace(rules, outcomes=common))
            else:
                values = {each.name: getattr(rules, each.name) for each in fields(rules)}
                values |= {"outcomes": common, "own_key": self.cell_key(seed, alone)}
                measured.append(WidenedRules(**values))
        return measured

    def cell_key(self, seed: int, rules: Rules) -> str:
        return key_with(super().cell_key(seed, rules), self.source.dependencies)

    def check_determinism(self, cells: Mapping[str, Any]) -> str:
        if self.description.may_decide:
            refuse_unsaid_secrets(cells)
        return check_determinism(cells)

    def refuse_choices(self, cells: Mapping[str, Any]) -> None:
        if self.description.may_decide:
            refuse_any_choice(cells)
