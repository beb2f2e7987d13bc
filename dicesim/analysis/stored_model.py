"""The built-in model behind stored results. A results folder names code, but never supplies it."""

from dicesim.core.model import Model
from dicesim.sweep.registry import builtin_model, builtin_names
from dicesim.sweep.resolved import ResolvedSweep


def model_that_ran(sweep: ResolvedSweep) -> Model | None:
    """Return None unless the model is built in and has the version that ran."""
    if sweep.model not in builtin_names():
        return None
    model = builtin_model(sweep.model)
    return model if model.version == sweep.model_version else None


def reporting_model(sweep: ResolvedSweep) -> Model | None:
    """A model's own findings and figures compare cells along a grid's axes, so a sample has none."""
    return None if sweep.sample else model_that_ran(sweep)
