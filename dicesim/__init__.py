"""Which die, strategy or rule is better, and how sure are we?

The names in `__all__`, and the flows in `dicesim.flows`, are the whole public interface.
Every other module is private and may change in any release.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dicesim.analysis.effects import effects
    from dicesim.analysis.expectations import check
    from dicesim.analysis.kept_trials import trials
    from dicesim.analysis.odds import odds
    from dicesim.analysis.play import play
    from dicesim.analysis.policy import policy
    from dicesim.analysis.results import open_dataset as open
    from dicesim.analysis.tables import query
    from dicesim.analysis.verdicts import best
    from dicesim.api import run
    from dicesim.core.errors import DicesimError
    from dicesim.own_game.dice.base import Dice
    from dicesim.own_game.loading.decorator import model
    from dicesim.report.plot import plot

__version__ = "0.2.0"
__all__ = [
    "Dice",
    "DicesimError",
    "best",
    "check",
    "effects",
    "model",
    "odds",
    "open",
    "play",
    "plot",
    "policy",
    "query",
    "run",
    "trials",
]

# Imported on first use, so that a quick command does not pay for xarray, Dask or Numba.
_HOMES = {
    "Dice": ("own_game.dice.base", "Dice"),
    "DicesimError": ("core.errors", "DicesimError"),
    "best": ("analysis.verdicts", "best"),
    "check": ("analysis.expectations", "check"),
    "effects": ("analysis.effects", "effects"),
    "model": ("own_game.loading.decorator", "model"),
    "odds": ("analysis.odds", "odds"),
    "open": ("analysis.results", "open_dataset"),
    "play": ("analysis.play", "play"),
    "plot": ("report.plot", "plot"),
    "policy": ("analysis.policy", "policy"),
    "query": ("analysis.tables", "query"),
    "run": ("api", "run"),
    "trials": ("analysis.kept_trials", "trials"),
}


def __getattr__(name: str) -> Any:
    if name == "flows":
        return _import_module("dicesim.flows")
    if name not in _HOMES:
        raise AttributeError(f"module 'dicesim' has no attribute {name!r}")
    module, attribute = _HOMES[name]
    return getattr(_import_module(f"dicesim.{module}"), attribute)


def __dir__() -> list[str]:
    return list(__all__)
