"""How results that earlier releases stored are read today. Nothing here changes what is stored.

Which of their exact answers may be believed is in `ResolvedSweep.distrusts` and `analysis/trust.py`, since
readers of a bare dataset need that too.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dicesim.core.dependencies import stream_key
from dicesim.core.measures.record import ChoicesMark, Record
from dicesim.core.policy import Policy
from dicesim.store.game_files import read_copy
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import FIRST_CHECKED_SOLVER, ResolvedSweep


def with_later_fields(stored: dict[str, Any]) -> dict[str, Any]:
    """Returns a stored sweep with the fields that were added after it was written."""
    return {"exact": True, "stored_counts": [], **stored}


def names_policy(mark: ChoicesMark, policy: Policy) -> bool:
    """Earlier releases named a policy by the digest of its table, which covers the solver's plan."""
    return mark.digest in (policy.digest, policy.choices.digest)


def is_unchecked_release(sweep: ResolvedSweep) -> bool:
    """Whether a release that did not check its solver or compiler against the user's game stored it."""
    return sweep.holds_code and sweep.solver_version < FIRST_CHECKED_SOLVER


def followed_unchecked_choices(sweep: ResolvedSweep, record: Record) -> bool:
    """Whether its trials were played by an earlier release's copy of the game, which may be wrong."""
    return bool(record.choices.digest) and sweep.distrusts(record)


def minor_python(sweep: ResolvedSweep) -> str:
    """Returns the Python that plays a user's game, such as "3.11". Built-in models do not depend on it."""
    if not sweep.holds_code:
        return ""
    return ".".join(sweep.libraries.get("python", "").split(".")[:2])


class Origin(NamedTuple):
    """How a cell of a user's game was played."""

    pythons: frozenset[str] = frozenset()
    """The minor versions that may have played it. It is empty if nothing tells."""
    may_be_miscounted: bool = False
    """An earlier release may have played it compiled, which could differ from plain Python."""


def origins(
    storage: Storage, sweeps: Iterable[ResolvedSweep], records: Mapping[str, Record]
) -> dict[str, Origin]:
    """Returns the origin of each record that holds any work. `sweeps` are all the folder's revisions.

    Earlier releases stored no origin with a cell, so the revisions that list the cell stand in for it.
    """
    begun = {
        key: record
        for key, record in records.items()
        if record.trials or record.solver_version or record.practice_games
    }
    found = {key: Origin(frozenset([record.python])) for key, record in begun.items() if record.python}
    if len(found) == len(begun):
        return found
    revisions = [
        (set(map(stream_key, sweep.keys)), minor_python(sweep), _may_have_compiled(storage, sweep))
        for sweep in sweeps
        if is_unchecked_release(sweep)
    ]
    for key in begun.keys() - found.keys():
        # A cell that none lists came by a merge, and any of them may be like the one that played it.
        listing = [revision for revision in revisions if stream_key(key) in revision[0]] or revisions
        pythons = frozenset(python for _, python, _ in listing if python)
        could_compile = begun[key].trials > 0 and not begun[key].choices.digest
        found[key] = Origin(pythons, could_compile and any(compiled for _, _, compiled in listing))
    return found


def earlier_rulings_may_be_wrong(
    storage: Storage, sweeps: Iterable[ResolvedSweep], race: ResolvedSweep
) -> bool:
    """Whether an earlier release may have ruled on the race by wrong exact answers or miscounted trials."""
    if not race.holds_code or is_unchecked_release(race):
        return False
    return bool(race.exact) or any(
        is_unchecked_release(sweep)
        and set(sweep.keys) & set(race.keys)
        and _may_have_compiled(storage, sweep)
        for sweep in sweeps
    )


def _may_have_compiled(storage: Storage, sweep: ResolvedSweep) -> bool:
    """The stored code is only read, never run, so any `compiled=` that is not plainly false counts."""
    texts: list[str | bytes] = [text for text in sweep.files.values() if "compiled" in text]
    stored_paths = sweep.dependencies.stored_paths if sweep.dependencies else {}
    for digest, paths in stored_paths.items():
        content = read_copy(storage, digest)
        if content is None and any(path.endswith(".py") for path in paths):
            return True  # The module was pruned or damaged, so nothing tells.
        if content and b"compiled" in content:
            texts.append(content)
    name = sweep.model.rpartition(":")[2]
    for text in texts:
        with suppress(SyntaxError, ValueError):  # It is a data file.
            if any(map(_asks_to_compile, _nodes_bearing_on(name, ast.parse(text)))):
                return True
    return False


def _nodes_bearing_on(name: str, module: ast.Module) -> Iterator[ast.AST]:
    """Leaves out the decorators of the file's other games, if the game itself is defined there."""
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    if any(function.name == name for function in functions):
        for function in functions:
            if function.name != name:
                function.decorator_list = []
    return ast.walk(module)


def _asks_to_compile(node: ast.AST) -> bool:
    if isinstance(node, ast.keyword) and node.arg == "compiled":
        return not isinstance(node.value, ast.Constant) or bool(node.value.value)
    return isinstance(node, ast.Constant) and node.value == "compiled"  # As in `**{"compiled": True}`.
