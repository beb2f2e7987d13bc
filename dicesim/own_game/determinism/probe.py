"""Loads a game again and again in a process of its own, to see whether it is always the same, and why not."""

import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from dicesim.core.errors import DicesimError
from dicesim.core.terminal import say
from dicesim.own_game.determinism.samples import Sample
from dicesim.own_game.determinism.surroundings import Site, Surroundings
from dicesim.own_game.loading.fingerprint.loads import as_loaded
from dicesim.own_game.loading.fingerprint.reach import Reach
from dicesim.own_game.loading.loaded import forget_loaded_games

_FEWEST_LOADS, _MOST_LOADS = 3, 64
_CPU_SECONDS_FOR_MORE_LOADS, _SECONDS_FOR_MORE_LOADS = 0.5, 5
"""A busy machine gets as many loads as an idle one, but a game that waits as it loads does not."""
_CONFIRMATIONS = 2
_TRIALS = "trials"


class Finding(NamedTuple):
    kind: str = ""
    """This is what the game asks of its surroundings, if the answer changes it."""
    name: str = ""
    """This names a value that differs from the driver's."""
    line: str = ""
    """This is the line that asks, or else the one that sets the value."""
    trials_differ: bool = False
    varies_within_a_process: bool = False
    remembers: bool = False
    """A trial goes another way when it is the first that a load of the game plays."""


def probe(samples: list[Sample], hash_seed: str, *, vary: bool) -> Finding:
    """With `vary`, it also tries other answers from chance, the clock and the like."""
    command, env = [sys.executable, "-P", "-m", __name__], os.environ | {"PYTHONHASHSEED": hash_seed}
    request = pickle.dumps((samples, vary))
    done = subprocess.run(command, input=request, env=env, capture_output=True, check=False)
    if done.stdout:
        return Finding(*json.loads(done.stdout))
    cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    say(f"The game could not be tried in a second process, so only the workers will check it. {cause}")
    return Finding()


def _compare_with_driver(samples: list[Sample], reload: bool) -> Finding:
    rules = samples[0].rules
    first = as_loaded(rules.source)
    trials_differ = any(sample.played_again() != sample.played for sample in samples)
    name, line = first.difference(rules.loaded) or ("", "")
    finding = Finding("", name, line, trials_differ)
    if not reload:
        return finding
    sides_thrown = samples[0].sides_thrown()
    for load in _loads():
        forget_loaded_games()
        if difference := as_loaded(rules.source).difference(first.fingerprint):
            return Finding("", *difference, varies_within_a_process=True)
        # A draw that is kept in a cache comes from whichever trial a worker plays first.
        if load < len(sides_thrown) and not samples[0].is_same_when_first(load, sides_thrown):
            finding = finding._replace(remembers=True)
    return finding


def _loads() -> Iterator[int]:
    """Yield many loads where they are quick, since two loads may well agree on the toss of a coin."""
    cpu_deadline = time.process_time() + _CPU_SECONDS_FOR_MORE_LOADS
    deadline = time.monotonic() + _SECONDS_FOR_MORE_LOADS
    for load in range(1, _MOST_LOADS + 1):
        if load <= _FEWEST_LOADS or (time.process_time() < cpu_deadline and time.monotonic() < deadline):
            yield load


class _Experiment:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._surroundings = Surroundings(sample.rules.source)
        self._usual = self._observe(0)

    def culprit(self) -> Site | None:
        """Return the first line whose answer alone changes the game."""
        if not self._surroundings.asked:
            return None
        for variant in _loads():
            if self._changes(variant):
                for site in list(self._surroundings.asked):
                    if self._surely_changes(variant, site):
                        return site
        return None

    def _surely_changes(self, variant: int, site: Site) -> bool:
        """A set of objects may change its order from load to load, whatever the answers."""
        changed = self._changes(variant, site)
        for _ in range(_CONFIRMATIONS):
            changed = changed and (changed & self._changes(variant, site)) - self._changes(0)
        return bool(changed)

    def _changes(self, variant: int, only: Site | None = None) -> set[Any]:
        found = self._observe(variant, only)
        return {name for name, value in found.items() if self._usual.get(name, value) != value}

    def _observe(self, variant: int, only: Site | None = None) -> dict[Any, Any]:
        self._surroundings.begin(variant, only)
        forget_loaded_games()
        try:
            fingerprint = Reach(self._sample.rules.source, ordered=True).fingerprint
            return {**fingerprint, _TRIALS: self._sample.played_again()}
        except DicesimError:
            return {}  # It may rightly object to a clock that is a year out.


def _main() -> None:
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever the game prints.
    samples, vary = pickle.load(sys.stdin.buffer)  # noqa: S301
    finding = _compare_with_driver(samples, vary)
    if vary and (site := _Experiment(samples[-1]).culprit()):
        finding = Finding(site.kind, line=samples[0].rules.source.line(site.line, site.file))
    with answer:
        json.dump(finding, answer)
    os._exit(0)  # Without waiting for threads that the game may have started.


if __name__ == "__main__":
    _main()
