"""The `odds` command."""

import json
import math
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from dicesim.cli.arguments import OptionalWhole
from dicesim.cli.output import Format, write_rows
from dicesim.core.errors import InputError
from dicesim.core.terminal import say

if TYPE_CHECKING:
    from dicesim.notation.odds import Odds

_OPERATORS = ("+", "*", "/", "<", ">", "=", ",", "×")


def odds(
    *rolls: Annotated[str, Parameter(allow_leading_hyphen=True)],
    at_least: OptionalWhole = None,
    at_most: OptionalWhole = None,
    exactly: OptionalWhole = None,
    set: Annotated[list[str] | None, Parameter(json_list=False)] = None,
    measure: str | None = None,
    trials: str | None = None,
    learn: bool = False,
    games: str | None = None,
    learners: str | None = None,
    format: Format = "table",
) -> None:
    """Show the odds of a roll or a game at once, or compare several: dicesim odds 4d6kh3 "2d6 + 5"

    Args:
        rolls: In the dice language, or a game as game.py:function. Use single quotes round a roll with
            spaces, brackets, !, < or >.
        at_least: Also give the chance of this total or more.
        at_most: Also give the chance of this total or less.
        exactly: Also give the chance of just this total.
        set: NAME=VALUE, a parameter of the game. May be repeated.
        measure: Which of the game's results. Default: the first.
        trials: How many to play, such as 1e6, if it must be simulated. A game's exact answer is checked
            against as many.
        learn: Have learned players make the game's choices, where it is too large to solve.
        games: With --learn, each learner's practice games, such as 3e4.
        learners: With --learn, how many learn independently. Default: 4.
        format: How to print.
    """
    from dicesim.cli.odds_chart import print_odds

    _check_arguments(rolls, learn)
    learning = _learning(learn, games, learners)
    answers, cautions = zip(
        *(_odds_of(roll, _parameters(set), measure, trials, learning) for roll in rolls), strict=True
    )
    given = {"at_least": at_least, "at_most": at_most, "probability": exactly}
    asked = {variable: total for variable, total in given.items() if total is not None}
    if labelled := [answer.roll for answer in answers if not answer.at_least]:
        if asked:
            raise InputError(
                f"{labelled[0]} gives labels, so there is no total to ask for. Leave out the option."
            )
        if len(labelled) < len(answers):
            raise InputError(f"{labelled[0]} gives labels, which cannot be compared with numbers.")
    for answer in answers:
        for variable, total in asked.items():
            getattr(answer, variable)[total]  # It refuses a total whose chance was lost in rounding.
    if format == "table":
        print_odds(answers, asked)
    elif format == "json":
        print(json.dumps([_as_json(answer, asked) for answer in answers], indent=1))
    else:
        rows = [row for answer in answers for row in _rows(answer, asked)]
        write_rows(list(rows[0]), rows, "csv")
    for caution in chain.from_iterable(cautions):
        say(caution)
    for answer in answers:
        for note in answer.notes:
            say(note)
        if answer.why_not_exact and answer.method == "exact":
            say(f"There are no exact chances. {answer.why_not_exact}")
        elif answer.why_not_exact:
            say(f"There is no exact answer. {answer.why_not_exact}")


def _odds_of(
    roll: str, parameters: dict[str, Any], measure: str | None, trials: str | None, learn: Any
) -> "tuple[Odds, list[str]]":
    from dicesim.analysis.odds import odds_and_cautions

    try:
        return odds_and_cautions(roll, parameters, measure, trials, learn)
    except InputError as error:
        from dicesim.core.parameters import IS_MISSING

        if str(error).endswith(f"{IS_MISSING}."):
            raise InputError(f"{str(error).rstrip('.')} with --set NAME=VALUE.") from None
        raise


def _learning(learn: bool, games: str | None, learners: str | None) -> Any:
    """Returns a sweep's `learn`."""
    given = {name: value for name, value in (("games", games), ("learners", learners)) if value is not None}
    if given and not learn:
        raise InputError(f"--{next(iter(given))} is for learned play. Add --learn.")
    return given or learn


def _parameters(settings: list[str] | None) -> dict[str, Any]:
    """Each value is read as it would be in a sweep file."""
    parameters = {}
    for setting in settings or ():
        from dicesim.core.documents.yaml_reader import read_yaml

        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, as in crit=19, not {setting!r}.")
        parameters[name.strip()] = read_yaml(f"value: {value}".encode(), f"--set {name}", "").values["value"]
    return parameters


def _check_arguments(rolls: tuple[str, ...], learn: bool) -> None:
    if not rolls:
        raise InputError("Name a roll, as in: dicesim odds 4d6kh3")
    for roll in rolls:
        if roll.startswith("--"):
            options = "--at-least, --at-most, --exactly, --set, --measure, --trials, --learn and --format"
            raise InputError(f"There is no option {roll}. The options are {options}.")
        if learn and roll[:1].isdigit() and "d" not in roll.lower() and ":" not in roll:
            raise InputError(f"--learn takes no value. For so much practice, write --learn --games {roll}.")
        if len(rolls) > 1 and (roll == "-" or roll.startswith(_OPERATORS) or roll.endswith(_OPERATORS)):
            raise InputError(f"The shell split a roll at its spaces. Quote it: '{' '.join(rolls)}'")


def _variables(answer: "Odds", asked: dict[str, int]) -> list[str]:
    variables = ["probability"]
    if answer.at_least:
        variables.append("at_least")
    if "at_most" in asked:
        variables.append("at_most")
    return variables


def _rows(answer: "Odds", asked: dict[str, int]) -> list[dict[str, Any]]:
    from dicesim.notation.odds import chance_if_known

    outcomes = sorted(set(asked.values()) or answer.probability)
    columns: dict[str, Any] = {"outcome": outcomes}
    for name in _variables(answer, asked):
        columns[name] = [chance_if_known(getattr(answer, name), outcome) for outcome in outcomes]
        columns[f"{name}_low"], columns[f"{name}_high"] = _intervals(answer, name, outcomes)
    # The rows hold only chances, which may be simulated beside an exact mean.
    fixed = {"roll": answer.roll, "method": "simulated" if answer.trials else "exact"}
    return [fixed | dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _as_json(answer: "Odds", asked: dict[str, int]) -> dict[str, Any]:
    left_out = ("at_most", "learner_counts")
    values = {
        name: value for name, value in vars(answer).items() if value is not None and name not in left_out
    }
    if not answer.notes:
        del values["notes"]
    values |= {name: None for name, value in values.items() if isinstance(value, float) and math.isnan(value)}
    for name in _variables(answer, asked):
        outcomes = sorted({*answer.probability, *([asked[name]] if name in asked else [])})
        chances = [getattr(answer, name)[outcome] for outcome in outcomes]
        columns = {"": chances}
        if answer.trials:
            columns["_low"], columns["_high"] = _intervals(answer, name, outcomes)
        for suffix, column in columns.items():
            known = [None if math.isnan(chance) else chance for chance in column]
            values[name + suffix] = dict(zip(outcomes, known, strict=True))
    return values


def _intervals(answer: "Odds", variable: str, outcomes: list[int]) -> tuple[list[Any], list[Any]]:
    from dicesim.notation.odds import chance_intervals

    if answer.trials:
        return chance_intervals(answer, variable, outcomes)
    return [None] * len(outcomes), [None] * len(outcomes)
