"""What a sweep asks of learned play, and a learner as plain data. Reading one runs no stored code."""

import hashlib
import io
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

USUAL_LEARNERS = 4
USUAL_DECISIONS = 1_000_000
LEARNER_VERSION = 1
"""It is part of a learned cell's key. Raise it when the same practice comes to give other weights."""


class Learning(NamedTuple):
    """A sweep's `learn`. Trial i of a cell is played by learner i modulo `learners`."""

    games: int | None = None
    """Each learner's practice games. None stands for as many as take about `USUAL_DECISIONS`."""
    learners: int = USUAL_LEARNERS


@dataclass(frozen=True, eq=False)
class Learner:
    """One learner, at the start, part of the way through its practice, or at the end."""

    games: int = 0
    decisions: int = 0
    progress: float = 0.0
    """The share of its practice that it has had."""
    is_finished: bool = False
    weights: dict[str, NDArray] = field(default_factory=dict)
    """All that a trial needs of it."""
    training: dict[str, NDArray] = field(default_factory=dict)
    """What further practice needs besides. It is empty at the end."""
    notes: dict[str, Any] = field(default_factory=dict)
    """JSON values: its learning curve and, at the end, how it plays."""

    @property
    def digest(self) -> str:
        """Names its weights, and so how it plays."""
        digest = hashlib.sha256()
        for name, array in sorted(self.weights.items()):
            digest.update(json.dumps([name, array.dtype.str, array.shape]).encode())
            digest.update(array.tobytes())
        return digest.hexdigest()

    def to_bytes(self) -> bytes:
        header = [self.games, self.decisions, self.progress, self.is_finished, self.notes]
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        arrays |= {f"weights.{name}": array for name, array in self.weights.items()}
        arrays |= {f"training.{name}": array for name, array in self.training.items()}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            games, decisions, progress, is_finished, notes = json.loads(archive["header"].tobytes())
            weights, training = (
                {name.removeprefix(part): archive[name] for name in archive if name.startswith(part)}
                for part in ("weights.", "training.")
            )
        return cls(games, decisions, progress, is_finished, weights, training, notes)


def joint_digest(digests: Iterable[str]) -> str:
    """Names a cell's learners together."""
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()
