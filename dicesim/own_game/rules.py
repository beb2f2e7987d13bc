"""One cell of a user's game, as the pipeline runs it. It carries the source, so workers need no file."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from numpy.typing import NDArray

from dicesim.core.dependencies import Lookup, stream_key
from dicesim.core.errors import DicesimError, TrialError, TrialStopped
from dicesim.core.learning import LEARNER_VERSION, Learner, Learning, joint_digest
from dicesim.core.measures.base import BY_LEARNER, Answers, Totals
from dicesim.core.measures.batches import BATCHES, Batches
from dicesim.core.measures.by_learner import ByLearner
from dicesim.core.measures.splits import SPLITS, Splits
from dicesim.core.policy import BY_SIGHT, Choices, Policy
from dicesim.core.reasons import NeverEnds
from dicesim.core.rules import Rules, Solution
from dicesim.own_game.dice.paired import with_places
from dicesim.own_game.dice.streams import BLOCK
from dicesim.own_game.guard import marker
from dicesim.own_game.guard.supervisor import guarded
from dicesim.own_game.loading.fingerprint.loads import check_same_load
from dicesim.own_game.loading.fingerprint.reach import Fingerprint
from dicesim.own_game.loading.signature import definition
from dicesim.own_game.loading.source import Source
from dicesim.own_game.plain import Game
from dicesim.own_game.results import Measures
from dicesim.own_game.strategies.by_sight import GameBySight
from dicesim.own_game.telling import tell_trial

T = TypeVar("T")
_TRY_OUT_SECONDS = 3.0
_CHOICES_IN_EVERY_BATCH, _CHOICES_KEPT = 10_000, 8
Strategy = Choices | tuple[Learner, ...]
_choices: dict[str, Strategy] = {}
"""This holds the choices and learners that this process has been sent, by digest."""


@dataclass(frozen=True)
class FunctionRules(Rules):
    source: Source
    arguments: str
    """They are JSON, without those that have their defaults."""
    outcomes: Measures
    loaded: Fingerprint = field(default_factory=dict, compare=False)
    """This is what the game held where the run began. A worker whose own load differs refuses to play."""
    choices_digest: str = ""
    choices: Strategy | None = field(default=None, compare=False)
    """The lighter form of the rules has only their digest."""
    policy: Policy | None = field(default=None, compare=False)
    luck: str = ""
    may_decide: bool = field(default=False, compare=False)
    asks_to_be_compiled: bool = field(default=False, compare=False)
    allows_compiling: bool = field(default=False, compare=False)
    is_compiled_unasked: bool = field(default=False, compare=False)
    learning: Learning | None = None
    learners_explain: bool = field(default=False, compare=False)

    block_size = BLOCK

    def game(self) -> Game:
        check_same_load(self.source, self.loaded)
        game = Game(self.source, self.arguments, self.outcomes)
        game.luck = self.luck
        return game

    def paired(self, luck: str) -> "FunctionRules":
        return replace(self, luck=luck)

    @property
    def is_compiled(self) -> bool:
        return self.is_compiled_unasked or (self.asks_to_be_compiled and not self.may_decide)

    @property
    def may_compile(self) -> bool:
        """Whether a long run should try to compile it. Lists, sets and dicts are never compiled results."""
        return self.allows_compiling and not self.learning and not any(each.dims for each in self.outcomes)

    def compiled_unasked(self, is_so: bool = True) -> "FunctionRules":
        return replace(self, is_compiled_unasked=is_so)

    def following(self, policy: Policy, explains: bool = False) -> "FunctionRules":
        choices = policy.choices
        return replace(
            self, choices_digest=choices.digest, choices=choices, policy=policy if explains else None
        )

    def played_by(self, learners: Sequence[Learner], explains: bool = False) -> "FunctionRules":
        digest = joint_digest(learner.digest for learner in learners)
        return replace(self, choices_digest=digest, choices=tuple(learners), learners_explain=explains)

    def practised(self, key: str, number: int, learner: Learner, seconds: float) -> Learner:
        """Returns the learner after about so much more practice. It runs in the guard's process."""
        from dicesim.own_game.guard.compiling import untimed_compiling
        from dicesim.own_game.strategies.learned.practice import practise

        assert self.learning
        if learner.is_finished:
            return learner
        # Paired cells share the luck of their trials alone, so that their learners stay independent.
        game = replace(self, luck="").game()
        with untimed_compiling():
            return practise(game, stream_key(key), number, self.learning, learner, seconds)

    @contextmanager
    def playing(self) -> Iterator[Game]:
        """Gives the game, which follows its strategy if it has one."""
        game, choices = self.game(), self._known_choices()
        if isinstance(choices, Choices) and choices.plan != BY_SIGHT:
            from dicesim.own_game.strategies.table import played_by

            with played_by(game, choices, self.policy) as deciding:
                yield deciding
            return
        with with_places(self.source, game.function.__globals__) if self.luck else nullcontext():
            if isinstance(choices, Choices):
                yield GameBySight(game, choices, self.policy)
            elif choices:
                from dicesim.own_game.guard.compiling import untimed_compiling
                from dicesim.own_game.strategies.learned.playing import LearnedGame

                with untimed_compiling():
                    yield LearnedGame(game, choices, self.learners_explain)
            else:
                yield game

    def _known_choices(self) -> Strategy | None:
        if not self.choices_digest:
            return None
        choices = _choices[self.choices_digest] = self.choices or _choices.pop(self.choices_digest)
        for old in list(_choices)[:-_CHOICES_KEPT]:
            del _choices[old]
        return choices

    def identity(self) -> dict[str, Any]:
        # The arguments are text, because the order of a mapping's keys can change what a game does.
        identity: dict[str, Any] = {"source": self.source.digest, "arguments": self.arguments}
        if not all(outcome.is_integer for outcome in self.outcomes):  # Trials may have decided the kinds.
            identity["kinds"] = [outcome.kind for outcome in self.outcomes]
        if self.luck:
            identity["paired"] = True
        if self.learning:
            identity["learn"] = self.learning._asdict() | {"version": LEARNER_VERSION}
        at_load = self.source.dependencies.at_load
        return identity | {"dependencies": at_load} if at_load else identity

    def measures(self) -> Measures:
        return self.outcomes

    def trials(self, key: str, start: int, stop: int) -> dict[str, NDArray]:
        if self.is_compiled:
            from dicesim.own_game.compiled.trials import compiled_trials

            place = marker.COMPILING if self.is_compiled_unasked else marker.IDLE
            columns = compiled_trials(self.game(), key, start, stop, self.plain_trials, place)
        else:
            columns = self.plain_trials(key, start, stop)
        return {outcome.name: column for outcome, column in zip(self.outcomes, columns, strict=True)}

    def plain_trials(self, key: str, start: int, stop: int) -> list[NDArray]:
        with self.playing() as game:
            return list(game.trials(key, start, stop).T)

    def count(self, trials: dict[str, NDArray], start: int) -> Totals:
        totals = self._with_splits(trials, start)
        if self.learning and self.learning.learners > 1:
            totals[BY_LEARNER] = ByLearner.count(self._with_splits, trials, start, self.learning.learners)
        if self.luck:
            numbers = {each.name: trials[each.name] for each in self.outcomes if each.is_number}
            totals[BATCHES] = Batches.count(numbers, start)
        return totals

    def _with_splits(self, trials: dict[str, NDArray], start: int) -> Totals:
        with self._placed():
            totals, splits = super().count(trials, start), Splits.count(self.outcomes, trials, start)
        return totals | {SPLITS: splits} if len(self.outcomes) > 1 else totals

    def check_limits(self, totals: Totals) -> None:
        with self._placed():
            super().check_limits(totals)

    @contextmanager
    def _placed(self) -> Iterator[None]:
        try:
            yield
        except DicesimError as error:
            raise DicesimError(f"{error}\n{definition(self.source)}") from None

    def solve(self) -> Answers:
        return self.solution(None).answers

    def solution(self, most_states: int | None, shortcuts: bool = True) -> Solution:
        from dicesim.own_game.states.solve import solve

        return solve(self.game(), most_states, shortcuts)

    def why_endless(self, most_states: int | None) -> str:
        reason = self.solution(most_states).reason
        return reason.text if isinstance(reason, NeverEnds) else ""

    def story(self, key: str, trial: int) -> list[str]:
        with self.playing() as game:
            return tell_trial(game, key, trial)

    def guarded(self, call: Callable[..., T], *arguments: Any, seconds: float = math.inf) -> tuple[T, str]:
        return guarded(self.source, call, *arguments, seconds=seconds)

    def try_out(self, call: Callable[..., T], *arguments: Any) -> T | None:
        """Returns `call(self, ...)` from the guard's process, and notes what the game looked for.

        It returns None if a trial had to be stopped, and the run itself will then say why.
        """
        with suppress(TrialStopped):
            (answer, lookups), _ = self.guarded(
                _with_lookups, self, call, arguments, seconds=_TRY_OUT_SECONDS
            )
            self.source.noted_lookups.update(lookups)
            return answer
        return None

    def try_first_trial(self, key: str) -> bool:
        """Plays it to see which files it reads. Returns False if it had to be stopped."""
        return bool(self.try_out(_first_trial, key))

    def without_large_files(self) -> "FunctionRules":
        source = self.source.without_large_files
        is_small = isinstance(self.choices, Choices) and len(self.choices.keys) <= _CHOICES_IN_EVERY_BATCH
        if self.choices and not is_small:
            return replace(self, source=source, choices=None)
        return self if source is self.source else replace(self, source=source)

    def lacks_files(self) -> bool:
        lacks_choices = self.choices_digest and not self.choices and self.choices_digest not in _choices
        return bool(lacks_choices) or self.source.lacks_files()

    def watch_lookups(self) -> Callable[[], list[Lookup]]:
        return self.source.watch_lookups()


def _with_lookups(rules: FunctionRules, call: Callable[..., T], arguments: tuple) -> tuple[T, list[Lookup]]:
    rules.source.forget_what_may_be_stale()
    new_lookups = rules.watch_lookups()
    return call(rules, *arguments), new_lookups()


def _first_trial(rules: FunctionRules, key: str) -> bool:
    with suppress(TrialError):
        rules.plain_trials(key, 0, 1)
    return True
