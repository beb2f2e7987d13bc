"""One trial of a user's game, played in the caller's own process, where a debugger can follow it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from dicesim.analysis.odds import is_a_game
from dicesim.analysis.practising import trained_learners
from dicesim.core.errors import InputError
from dicesim.core.reasons import LEARN_INSTEAD
from dicesim.core.text import one_line, shortened
from dicesim.own_game.dice.shared_generators import generators_restored
from dicesim.own_game.first_choices import refuse_unsaid_secrets
from dicesim.own_game.plain import Game
from dicesim.own_game.rules import FunctionRules
from dicesim.own_game.telling import play_telling
from dicesim.sweep.loading import one_cell


@dataclass(frozen=True)
class Play:
    """What `dicesim.play` returns."""

    result: Any
    """What the game returned."""
    throws: list[str]
    """Each throw and choice, in words."""

    def __str__(self) -> str:
        return "\n".join(map(one_line, [*self.throws, f"result: {shortened(self.result)!r}"]))

    def _repr_html_(self) -> str:
        from dicesim.core.display import html_table, html_text

        return html_text(f"Result: {shortened(self.result)!r}") + html_table(
            ["", "throw"], list(enumerate(self.throws, 1))
        )


def play(
    function: str | Callable[..., Any],
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    *,
    learn: bool | int | float | Mapping[str, Any] = False,
) -> Play:
    """Play a game once. It is trial 0 of a sweep with the same parameters and seed.

    Args:
        function: A game's function, or its name as "game.py:function".
        params: The game's arguments.
        seed: Another gives other throws.
        learn: Have a learned player make the choices, as a sweep's `learn` does. It practises first.

    Raises:
        DicesimError: The game or its parameters are wrong, or it failed. The message has the throws so far.
    """
    if not is_a_game(function):
        raise InputError('play takes a game: its function, or "game.py:function". For a roll, use odds.')
    with generators_restored():  # The top of the game's file may seed them as it loads.
        return _play(function, params, seed, learn)


def _play(
    function: str | Callable[..., Any], params: Mapping[str, Any] | None, seed: int, learn: Any
) -> Play:
    sweep, key, rules = one_cell(function, params, seed, learn)
    if rules.learning:
        refuse_unsaid_secrets(sweep.rules)  # type: ignore[arg-type]
    rules.source.forget_what_may_be_stale()
    if rules.may_decide and (deciding := _with_its_strategy(rules, key if rules.learning else "")):
        with deciding.playing() as game:
            return Play(*play_telling(game, key, 0, game.play))
    # The caller's own function returns the caller's own classes.
    game = Game(rules.source, rules.arguments, rules.outcomes, function if callable(function) else None)
    return Play(*play_telling(game, key, 0, game.play))


@lru_cache(maxsize=1)
def _with_its_strategy(rules: FunctionRules, key: str) -> FunctionRules | None:
    """Only learners depend on the key, so the best choices serve every seed."""
    if rules.learning:  # The first learner plays trial 0, so the others need no practice.
        return rules.played_by(trained_learners(rules, key, 1), explains=True)
    solution = rules.guarded(rules.solution, None)[0]
    if solution.is_refusal:
        raise InputError(f"The best choices cannot be found. {solution.why_not}\n{LEARN_INSTEAD}")
    return rules.following(solution.policy, explains=True) if solution.policy else None
