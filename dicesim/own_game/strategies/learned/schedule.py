"""How boldly a learner learns and explores as its practice goes on. It is the same for every game."""

from typing import NamedTuple


class Step(NamedTuple):
    """How one batch is learned from. Its worths are in standard deviations of the advantages."""

    rate: float
    trace: float
    """The least λ of generalised advantage estimation."""
    entropy: float
    """The worth of keeping the choices mixed."""
    barrier: float
    """The pull towards equal chances. Unlike entropy's, it does not fade as an option dies out."""
    anchor: float
    """The pull towards the average network. Without it, rivals circle an equilibrium and never reach it."""
    newness: float
    """The share that this batch's weights have in the average network."""


def step_at(progress: float, has_rivals: bool, turns: float) -> Step:
    """`turns` is the number of decisions that a chooser usually has in a game."""
    left = 1 - progress
    return Step(
        rate=0.002 * left,
        trace=0.7 + 0.1 * left * left,
        entropy=0.003 + 0.027 * left,
        barrier=0.008 + 0.072 * left * left,
        anchor=0.4 / max(1.0, turns) if has_rivals else 0.0,
        newness=0.04 + 0.16 * left if has_rivals else 1.0,
    )
