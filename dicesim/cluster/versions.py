"""What a worker must share with the driver, or its trials could differ."""

import sys
from pkgutil import resolve_name

import dicesim
from dicesim.core.errors import DicesimError
from dicesim.sweep.registry import builtin_names, module_of
from dicesim.sweep.resolved import ResolvedSweep

Versions = dict[str, object]
"""Values, by the names that `pkgutil.resolve_name` finds them under."""
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
"""A user's game can give other results under another minor version: `sum` of floats does from 3.12."""
_PYTHON_NAME = f"{__name__}:PYTHON"


def required_versions(sweep: ResolvedSweep) -> Versions:
    versions: Versions = {"dicesim:__version__": dicesim.__version__}
    if sweep.model in builtin_names():
        model = f"{module_of(sweep.model)}:MODEL"
        versions[f"{model}.version"] = sweep.model_version
        versions[f"{model}.solver_version"] = sweep.solver_version
    else:
        versions["dicesim.own_game.model:FunctionModel.version"] = sweep.model_version
        versions["dicesim.own_game.model:FunctionModel.solver_version"] = sweep.solver_version
        versions[_PYTHON_NAME] = PYTHON
    return versions


def require_here(versions: Versions) -> None:
    """It runs with every batch, since a worker that has just joined may get one before it is checked."""
    for name, expected in versions.items():
        if (found := resolve_name(name)) != expected:
            raise DicesimError(f"A worker {mismatch(name, found, expected)}")


def mismatch(name: str, found: object, expected: object) -> str:
    fix = f"Install the driver's dicesim ({dicesim.__version__}) there."
    if isinstance(found, Exception):
        return f"cannot import dicesim or its model ({found}). {fix}"
    if name == _PYTHON_NAME:
        return (
            f"has Python {found}, not {expected}, under which a game can give other results. "
            f"Start the workers with Python {expected}."
        )
    what = {"__version__": "dicesim", "version": "model version", "solver_version": "solver version"}
    return f"has {what[name.replace(':', '.').rpartition('.')[2]]} {found}, not {expected}. {fix}"
