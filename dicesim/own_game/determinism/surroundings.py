"""Stand-ins for chance, the clock and the like, so that each line that asks can be given other answers.

They replace the real ones for good, so they belong only in a process that is started for the purpose.
"""

import builtins
import datetime
import os
import random
import sys
import time
import uuid
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dicesim.own_game.dice.shared_generators import are_lent
from dicesim.own_game.loading.source import Source

CHANCE, CLOCK, PROCESS, HASH, ADDRESS = "chance", "clock", "process", "hash", "address"
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time")
_SPAN_SECONDS = 800 * 86_400
_EXTREMES = {1: 0.0, 2: 1 - 2**-20}
"""These variants bring out a rare branch, such as `random.random() < 0.001`."""
_EXTREME_DRAWS = 8


class Site(NamedTuple):
    """A line of the user's code that asks its surroundings for something."""

    kind: str
    file: str
    line: int


class _Answers(random.Random):
    """What one site is told in one variant."""

    def __init__(self, variant: int, site: Site, now: float) -> None:
        super().__init__(f"{variant} {site}")
        self._extremes = [_EXTREMES[variant]] * _EXTREME_DRAWS if variant in _EXTREMES else []
        shared = random.Random(variant)  # Two lines that read the clock, or hash one text, must agree.
        self._now = now
        if variant:
            self._now += shared.uniform(-1, 1) * _SPAN_SECONDS
        self.salt = shared.getrandbits(22)

    def random(self) -> float:
        return self._extremes.pop() if self._extremes else super().random()

    def clock(self) -> float:
        self._now += 0.001  # So that a loop that waits for it ends.
        return self._now

    @cached_property
    def numpy(self) -> np.random.RandomState:
        return np.random.RandomState(self.getrandbits(32))


class Surroundings:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._now = time.time()
        self._seeders = (random.seed, np.random.seed)
        self.begin(0)
        self._replace_entropy()
        self._replace_shared_generator(random, random.random.__self__, lambda answers: answers)  # type: ignore[attr-defined]
        self._replace_shared_generator(np.random, np.random.mtrand._rand, lambda answers: answers.numpy)
        self._replace_clocks()
        self._replace_identities()

    def begin(self, variant: int, only: Site | None = None) -> None:
        """The same variant gives the same answers. All sites but `only`, if it is given, get variant 0."""
        self.asked: dict[Site, _Answers] = {}
        self._variant, self._only = variant, only
        self._seeded: set[Any] = set()
        self._addresses: dict[int, tuple[int, Any]] = {}
        for seed in self._seeders:
            seed(0)

    def _answers(self, kind: str) -> _Answers | None:
        """Return the answers for the innermost of the user's lines that is running, if any is."""
        frame: Any = sys._getframe(2)
        while frame and not self._source.owns(frame.f_code.co_filename):
            frame = None if kind in (HASH, ADDRESS) else frame.f_back  # Libraries' uses of those are sound.
        if not frame or frame.f_code.co_name == "__hash__":
            return None
        if (site := Site(kind, frame.f_code.co_filename, frame.f_lineno)) not in self.asked:
            variant = self._variant if self._only in (None, site) else 0
            self.asked[site] = _Answers(variant, site, self._now)
        return self.asked[site]

    def _replace(
        self, owner: Any, name: str, kind: str, stand_in: Callable[..., Any], *, in_trials: bool = True
    ) -> None:
        """`stand_in` is given the site's answers and the real function, and then the caller's arguments."""
        real = getattr(owner, name)

        def replacement(*args: Any, **kwargs: Any) -> Any:
            if are_lent() and not in_trials:
                return real(*args, **kwargs)
            answers = self._answers(kind)
            return stand_in(answers, real, *args, **kwargs) if answers else real(*args, **kwargs)

        setattr(owner, name, replacement)

    def _replace_entropy(self) -> None:
        """`secrets`, `uuid4` and NumPy's new generators all come down to these."""
        self._replace(os, "urandom", CHANCE, lambda answers, _, size: answers.randbytes(size))
        self._replace(random, "_urandom", CHANCE, lambda answers, _, size: answers.randbytes(size))
        self._replace(uuid, "uuid1", CHANCE, lambda answers, *_: uuid.UUID(int=answers.getrandbits(128)))
        real_seed = random.Random.seed

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            real_seed(generator, os.urandom(16) if a is None else a, version)

        random.Random.seed = seed  # type: ignore[method-assign,assignment]

    def _replace_shared_generator(self, module: Any, shared: Any, own: Callable[[_Answers], Any]) -> None:
        """Each site has a generator of its own, until the game seeds the shared one, or a trial does."""

        def draw(answers: _Answers, real: Any, *args: Any, **kwargs: Any) -> Any:
            return (real if module in self._seeded else getattr(own(answers), real.__name__))(*args, **kwargs)

        def seed(answers: _Answers, real: Any, *args: Any, **kwargs: Any) -> Any:
            self._seeded.add(module)
            is_given = any(value is not None for value in (*args, *kwargs.values()))
            return real(*args, **kwargs) if is_given else real(answers.getrandbits(32))

        for name, function in list(vars(module).items()):
            if name in ("seed", "setstate", "set_state"):
                self._replace(module, name, CHANCE, seed, in_trials=False)
            elif getattr(function, "__self__", None) is shared:
                self._replace(module, name, CHANCE, draw, in_trials=False)

    def _replace_clocks(self) -> None:
        """`date.today` asks `time.time`, but `datetime.now` does not."""
        for name in _CLOCKS:
            self._replace(time, name, CLOCK, lambda answers, _: answers.clock())
            self._replace(time, f"{name}_ns", CLOCK, lambda answers, _: int(answers.clock() * 1e9))
        for name in ("localtime", "gmtime", "ctime"):
            self._replace(time, name, CLOCK, lambda a, real, at=None: real(a.clock() if at is None else at))
        self._replace(time, "asctime", CLOCK, lambda _, real, at=None: real(at or time.localtime()))
        self._replace(
            time, "strftime", CLOCK, lambda _, real, form, at=None: real(form, at or time.localtime())
        )

        class DateTime(datetime.datetime):
            @classmethod
            def now(cls, tz: Any = None) -> Any:
                return cls.fromtimestamp(time.time(), tz)

            @classmethod
            def utcnow(cls) -> Any:
                return cls.now(datetime.UTC).replace(tzinfo=None)

        datetime.datetime = DateTime  # type: ignore[misc]

    def _replace_identities(self) -> None:
        def address(answers: _Answers, real: Any, value: Any) -> int:
            number, _ = self._addresses.setdefault(real(value), (len(self._addresses), value))
            return 16 * (answers.salt + number)

        def salted_hash(answers: _Answers, real: Any, value: Any) -> int:
            return real(value) ^ answers.salt if _has_text(value) else real(value)

        for name in ("getpid", "getppid"):
            self._replace(os, name, PROCESS, lambda answers, _: answers.salt)
        self._replace(builtins, "hash", HASH, salted_hash)
        self._replace(builtins, "id", ADDRESS, address)


def _has_text(value: Any) -> bool:
    """Numbers have the same hash in every process."""
    if isinstance(value, tuple | frozenset):
        return any(map(_has_text, value))
    return isinstance(value, str | bytes) and bool(value)
