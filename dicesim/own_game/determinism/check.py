"""Before a run, catches a game that does not follow from its parameters and its dice alone."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dicesim.core.errors import InputError
from dicesim.own_game.determinism import surroundings
from dicesim.own_game.determinism.probe import Finding, probe
from dicesim.own_game.determinism.samples import Played, Sample, play
from dicesim.own_game.loading.fingerprint.loads import as_loaded, changed_by_trials
from dicesim.own_game.loading.fingerprint.screening import risks_of
from dicesim.own_game.loading.signature import definition
from dicesim.own_game.plain import Game
from dicesim.own_game.rules import FunctionRules

_MOST_CELLS = 12
_MOST_TRIALS = 200
_SECONDS_A_CELL = 0.05
_HASH_SEEDS = ("1", "2", "3", "4")
"""There are several, since a set of two comes out in the same order half the time."""
_MIXED = "so each process would play another game, and the counts would mix."
_WRITE_IT_OUT = "Write the value out, or make it a parameter of the game."
_CAUSES = {
    surroundings.CHANCE: (
        "gives the game other randomness than its dice",
        "To draw afresh in each trial, use the dice or the functions of `random` inside the game's function, "
        "as in dice.shuffle(...) or random.shuffle(...).\n"
        "To draw once for all trials, give a seed, as in random.Random(1).sample(...).",
    ),
    surroundings.CLOCK: ("makes the game depend on the clock or the date", _WRITE_IT_OUT),
    surroundings.PROCESS: ("makes the game depend on the number of its process", _WRITE_IT_OUT),
    surroundings.HASH: (
        "makes the game depend on the hash of a text, which Python varies",
        "Use zlib.crc32(text.encode()), which is always the same.",
    ),
    surroundings.ADDRESS: (
        "makes the game depend on an id, which is an address in memory",
        "Give the objects names or numbers of their own.",
    ),
}


def check_determinism(cells: Mapping[str, FunctionRules]) -> str:
    """Returns what the run should tell the user, which is why a game marked as compiled runs plain."""
    keys, samples = list(cells), []
    for key in dict.fromkeys(keys[index] for index in np.linspace(0, len(keys) - 1, _MOST_CELLS, dtype=int)):
        rules = cells[key]
        played, repeats, changed = rules.try_out(_played_twice, key) or ([], True, "")
        samples.append(Sample(rules, key, played))
        if not repeats:
            if risks_of(rules.source).looks_outside:
                _refuse_if_cause_is_known(probe(samples[-1:], _HASH_SEEDS[0], vary=True))
            raise InputError(f"{definition(rules.source)}\n{_does_not_repeat(changed)}")
        if not played:
            break
    _compare_processes(samples)
    for sample in samples:
        if notice := sample.rules.try_out(_why_not_compiled, sample.key):
            return notice
    return ""


def _does_not_repeat(changed: str = "") -> str:
    text = (
        "This game has other randomness than its dice, or remembers earlier trials, so its results could not "
        "be resumed or replayed.\nUse the dice, or the functions of `random` or `numpy.random`, in place of "
        "the clock, `secrets` and generators such as random.Random() and default_rng(). Change no global."
    )
    if changed:
        text += (
            f"\nThe trials changed {changed}. If it is a bag or a deck, give each trial its own copy, "
            f"as in list({changed})."
        )
    return text


def _played_twice(rules: FunctionRules, key: str) -> tuple[Played, bool, str]:
    """Return a few trials, whether they go the same way again, and if not, a global that they changed."""
    as_loaded(rules.source)
    game = Game(rules.source, rules.arguments, rules.outcomes)
    sample = Sample(rules, key, play(game, key, _MOST_TRIALS, time.monotonic() + _SECONDS_A_CELL))
    repeats = sample.played_again() == sample.played
    return sample.played, repeats, "" if repeats else changed_by_trials(rules.source)


def _compare_processes(samples: list[Sample]) -> None:
    source = samples[0].rules.source
    has_sets, looks_outside = risks_of(source)
    if not (has_sets or looks_outside):
        return
    seeds = _HASH_SEEDS if has_sets else _HASH_SEEDS[:1]
    with ThreadPoolExecutor() as threads:
        findings = list(threads.map(lambda s: probe(samples, s, vary=looks_outside and s == seeds[0]), seeds))
    for finding in findings:
        _refuse_if_cause_is_known(finding)
        if finding.remembers and not (finding.name or (has_sets and finding.trials_differ)):
            raise InputError(f"{definition(source)}\n{_does_not_repeat()}")
        if not (finding.name or finding.trials_differ):
            continue
        line, name = finding.line or definition(source), finding.name or "This game"
        if has_sets and not finding.varies_within_a_process:
            raise InputError(
                f"{line}\nThis game depends on the order of a set, which differs from one Python process to "
                "the next.\nUse a list, or sorted() round the set."
            )
        raise InputError(
            f"{line}\n{name} is not the same each time that the file is loaded, {_MIXED}\n"
            f"{_WRITE_IT_OUT} If it is drawn at random, give a seed."
        )


def _refuse_if_cause_is_known(finding: Finding) -> None:
    if finding.kind:
        cause, fix = _CAUSES[finding.kind]
        raise InputError(f"{finding.line}\nThis line {cause}, {_MIXED}\n{fix}")


def _why_not_compiled(rules: FunctionRules, key: str) -> str:
    if not rules.is_compiled:
        return ""
    from dicesim.own_game.compiled.trials import why_not_compiled

    return why_not_compiled(rules.game(), key)
