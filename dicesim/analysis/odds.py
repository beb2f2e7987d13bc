"""The odds of a roll, or of one play of a user's game, at once: with no cluster or store."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from dicesim.core.errors import InputError
from dicesim.core.measures.record import Record
from dicesim.notation.odds import GameOdds, Odds, odds_from, roll_odds

if TYPE_CHECKING:
    from dicesim.own_game.model import FunctionModel

Game = str | Callable[..., Any]
_NAMES_A_GAME = re.compile(r"[^{}]*[^\W\d]\w*\s*:\s*[^\W\d]\w*\s*")
_ONLY_THE_MEAN = "The solver found the mean, but not the chance of each result."


def odds(
    roll: Game,
    params: Mapping[str, Any] | None = None,
    measure: str | None = None,
    *,
    trials: int | float | None = None,
    learn: bool | int | float | Mapping[str, Any] = False,
) -> Odds:
    """The odds of a roll such as "4d6kh3", or of a game: exact if the solver can, and otherwise simulated.

    Args:
        roll: A roll in the dice language, a game's function, or its name as "game.py:function".
        params: The game's arguments.
        measure: Which of the game's results; the first by default.
        trials: How many to play if it must be simulated. A game's exact answer is checked against as many.
        learn: Have learned players make the game's choices, as a sweep's `learn` does. Nothing is solved.

    Raises:
        DicesimError: The roll or game is wrong, ambiguous or over a limit.

    Warns:
        UserWarning: The roll may not mean what was intended, its mean or spread is withheld as NaN, or
            a few trials dominate a simulated mean.
    """
    answer, cautions = odds_and_cautions(roll, params, measure, trials, learn)
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    return answer


def is_a_game(roll: Game) -> bool:
    return callable(roll) or (isinstance(roll, str) and ":" in roll and bool(_NAMES_A_GAME.fullmatch(roll)))


def odds_and_cautions(
    roll: Game,
    params: Mapping[str, Any] | None = None,
    measure: str | None = None,
    trials: int | float | str | None = None,
    learn: Any = False,
) -> tuple[Odds, list[str]]:
    count = None
    if trials is not None:
        from dicesim.sweep.numbers import trial_count

        count = trial_count(trials)
    if is_a_game(roll):
        return _game_odds(roll, params, measure, count, learn)
    if not isinstance(roll, str):
        raise InputError(f'A roll is text, such as "3d6+2", not {type(roll).__name__}.')
    if roll.strip().lower().endswith(".py"):
        raise InputError(f"Name the game's function too, as in {roll.strip()}:function.")
    if params or measure:
        raise InputError("Only a game has parameters and measures. Name one as game.py:function.")
    if learn:
        raise InputError(
            "A roll has no choices to learn. Name a game, as game.py:function, or leave out learn."
        )
    return roll_odds(roll, count)


def _game_odds(
    game: Game, params: Mapping[str, Any] | None, measure: str | None, trials: int | None, learn: Any
) -> tuple[Odds, list[str]]:
    from dicesim.analysis.game_odds import checked_record, learned_record
    from dicesim.sweep.loading import one_cell

    sweep, key, rules = one_cell(game, params, learn=learn)
    sweep.model.check_determinism(sweep.rules)
    measure = sweep.resolved.measure_named(measure)
    if rules.learning:
        record = learned_record(rules, key, trials)
    else:
        record = checked_record(rules, key, measure, trials)
    if measure in record.answers and record.answers[measure].is_whole:
        record = Record(answers=record.answers, choices=record.choices)  # Its trials were only the check.
    elif measure in record.answers and not record.why_not_exact:
        record = replace(record, why_not_exact=_ONLY_THE_MEAN)
    settings = ", ".join(f"{name}={value!r}" for name, value in (params or {}).items())
    name = f"{rules.source.function_name}({settings})"
    if len(rules.measures()) > 1:
        name += f".{measure}"
    docstring = cast("FunctionModel", sweep.model).description.docstring
    reading = (docstring or f"the {measure} of one play").partition("\n\n")[0]
    returned = rules.measures()[sweep.resolved.measure_names.index(measure)]
    reading = " ".join(reading.split())
    return odds_from(name, reading, returned, record, GameOdds, learners=sweep.resolved.learners)
