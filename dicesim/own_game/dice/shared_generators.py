"""Makes the functions of `random` and `numpy.random` follow a trial's seed.

The functions are methods of two generators that the whole process shares. So it is the generators that are
seeded and watched, which holds however a game or a library has imported their functions.
"""

import hashlib
import random
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

NO_EXACT_ANSWER = (
    "The game draws on `random` or `numpy.random`, which the solver cannot follow. With `dice` in their "
    "place, as in dice.d(6) and dice.shuffle(deck), it could have an exact answer."
)
CANNOT_DECIDE = (
    "A game that calls dice.decide cannot draw on `random` or `numpy.random`, because the solver must follow "
    "every throw to find the best choices. Use `dice` in their place, as in dice.d(6) and dice.shuffle(deck)."
)
_SEEDED_IN_TRIAL = (
    "a trial may not seed `random` or `numpy.random`, or set their state, because that would make trials "
    "alike. Remove this call: dicesim seeds each trial from the sweep's `seed`."
)

_PYTHON: random.Random = random.random.__self__  # type: ignore[attr-defined]
_NUMPY = np.random.mtrand._rand
_LOCK = threading.RLock()
"""Threads take turns, because they share the generators."""


class SharedGenerator(StrEnum):
    """Each value goes into its generator's seeds, and so can never change."""

    PYTHON = "random"
    NUMPY = "numpy.random"


BOTH = frozenset(SharedGenerator)
States = dict[SharedGenerator, Any]


class SeededInTrial(RuntimeError):
    """A game has seeded a shared generator, or set its state, as it played."""


class LentGenerators:
    """The two generators, while they are lent to a game."""

    def __init__(self) -> None:
        self._refusal: SeededInTrial | None = None
        self._touched: set[SharedGenerator] = set()
        self._is_watching = False

    def seed(self, key: str, trial: int, generators: Collection[SharedGenerator] = BOTH) -> None:
        """Give each generator 128 bits of its own. This also drops the normal deviate that each may hold."""
        self._is_watching, self._refusal = False, None
        for generator in generators:
            self._touched.discard(generator)
            bits = hashlib.sha256(f"{generator} {key} {trial}".encode()).digest()[:16]
            if generator is SharedGenerator.PYTHON:
                _PYTHON.seed(int.from_bytes(bits, "little"))
            else:
                set_bit_generator(_BIT_GENERATOR)
                _NUMPY.seed(np.frombuffer(bits, "<u4"))
        self._is_watching = True

    def states(self) -> States:
        """Return a value for each generator, which changes if the game uses it in any way."""
        self._is_watching = False
        python, numpy = _PYTHON.getstate(), _BIT_GENERATOR.state["state"]
        self._is_watching = True
        words, was_replaced = numpy["key"].tobytes(), get_bit_generator() is not _BIT_GENERATOR
        return {
            SharedGenerator.PYTHON: (python, SharedGenerator.PYTHON in self._touched),
            SharedGenerator.NUMPY: (
                words,
                numpy["pos"],
                was_replaced,
                SharedGenerator.NUMPY in self._touched,
            ),
        }

    def used_since(self, states: States) -> frozenset[SharedGenerator]:
        return frozenset(each for each, state in self.states().items() if state != states[each])

    def note_copy(self, generator: SharedGenerator) -> None:
        """A game that copies a generator depends on its seed as much as one that draws on it."""
        if self._is_watching:
            self._touched.add(generator)

    def refuse_seeding(self, generator: SharedGenerator) -> None:
        """Raise, unless it is dicesim that seeds."""
        if self._is_watching:
            self._touched.add(generator)
            self._refusal = SeededInTrial(_SEEDED_IN_TRIAL)
            raise self._refusal

    @property
    def were_seeded(self) -> bool:
        return self._refusal is not None

    def raise_if_seeded(self) -> None:
        """Call it after a trial, which may have caught the refusal or put in a bit generator of its own."""
        if self._refusal:
            raise self._refusal
        if get_bit_generator() is not _BIT_GENERATOR:
            raise SeededInTrial(_SEEDED_IN_TRIAL)


def next_draws() -> tuple[float, float]:
    """Draw once on each generator. After a seeded trial, the numbers tell how far it went in each stream."""
    return _PYTHON.random(), _NUMPY.random_sample()


class _Loan(threading.local):
    generators: LentGenerators | None = None


_loan = _Loan()


def are_lent() -> bool:
    """Return whether this thread is playing a game."""
    return _loan.generators is not None


@contextmanager
def lent_to_game() -> Iterator[LentGenerators]:
    """While this lasts, the game cannot seed the generators. Afterwards they are as the caller left them."""
    outer = _loan.generators
    try:
        _loan.generators = None
        with generators_restored():
            _PYTHON.__class__ = _WatchedRandom
            generators = LentGenerators()
            generators.seed("", 0)
            try:
                _loan.generators = generators
                yield generators
            finally:
                _loan.generators = None
    finally:
        _loan.generators = outer


@contextmanager
def generators_restored() -> Iterator[None]:
    """Undo whatever is done to the generators while this lasts."""
    with _LOCK:
        python_class, python_state = type(_PYTHON), _PYTHON.getstate()
        bit_generator, numpy_state = get_bit_generator(), _NUMPY.get_state(legacy=False)
        try:
            yield
        finally:
            _PYTHON.__class__ = python_class
            _PYTHON.setstate(python_state)
            set_bit_generator(bit_generator)
            _NUMPY.set_state(numpy_state)


class _WatchedRandom(random.Random):
    """Notices `seed`, `setstate` and `getstate` by the attribute that they all use.

    To override them would miss `from random import seed`, which has already bound the usual method.
    """

    @property
    def gauss_next(self) -> float | None:
        if self is _PYTHON and _loan.generators:
            _loan.generators.note_copy(SharedGenerator.PYTHON)
        return vars(self)["gauss_next"]

    @gauss_next.setter
    def gauss_next(self, value: float | None) -> None:
        if self is _PYTHON and _loan.generators and sys._getframe(1).f_code.co_name != "gauss":
            _loan.generators.refuse_seeding(SharedGenerator.PYTHON)
        vars(self)["gauss_next"] = value


class MT19937(np.random.MT19937):
    """Notices `seed`, `set_state` and `get_state`. It has its parent's name, which NumPy puts in a state."""

    def _legacy_seeding(self, seed: Any) -> None:
        if self is get_bit_generator() and _loan.generators:
            _loan.generators.refuse_seeding(SharedGenerator.NUMPY)
        super()._legacy_seeding(seed)

    @property
    def state(self) -> Any:
        if self is get_bit_generator() and _loan.generators:
            _loan.generators.note_copy(SharedGenerator.NUMPY)
        return super().state

    @state.setter
    def state(self, value: Any) -> None:
        if self is get_bit_generator() and _loan.generators:
            _loan.generators.refuse_seeding(SharedGenerator.NUMPY)
        np.random.MT19937.state.__set__(self, value)  # type: ignore[attr-defined]


_BIT_GENERATOR = MT19937(0)
