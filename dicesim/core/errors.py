"""Errors that reach the user as a few lines: the cause, then the fix."""

import difflib
from collections.abc import Iterable

from dicesim.core.text import one_line, printable

_MOST_CHOICES_SHOWN = 12


class DicesimError(Exception):
    """A run failed or stored results are damaged. The base of every error that dicesim raises on purpose."""

    exit_status = 1

    def __str__(self) -> str:
        # A script's traceback and Prefect's log print this as it is.
        return printable(super().__str__())


class InputError(DicesimError, ValueError):
    """The user's input is wrong, and nothing was changed."""

    exit_status = 2


class ParameterError(InputError):
    """One of a model's parameters is wrong. The sweep reader adds the file and line."""

    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(parameter, message)
        self.parameter = parameter
        self.message = message

    def __str__(self) -> str:
        return printable(self.message)


class UnsaidSecrets(InputError):
    """A game decides, and does not say what its chooser sees."""


class ExpectationFails(DicesimError):
    """The results lie outside a range that the sweep expects. Running again would not change that."""


class ExpectationUndecided(DicesimError):
    """No expectation fails, but the results cannot yet show that all of them hold."""

    exit_status = 3


class TrialError(DicesimError):
    """One trial failed, and those before it are sound."""

    def __init__(self, trial: int, message: str) -> None:
        super().__init__(trial, message)
        self.trial = trial
        self.message = message

    def __str__(self) -> str:
        return self.message


class EndlessTrial(TrialError):
    """One trial threw too many dice."""


class TrialDiverged(TrialError):
    """The user's function and the solver's copy of it went different ways, given the same dice."""


class TrialStopped(DicesimError):
    """A user's game was stopped, or ended its process. `trial` is -1 outside any, and less in the solver."""

    def __init__(self, trial: int, cause: str, is_slow: bool = False, may_be_chance: bool = False) -> None:
        super().__init__(trial, cause)
        self.trial = trial
        self.cause = cause
        self.is_slow = is_slow
        self.may_be_chance = may_be_chance

    def __str__(self) -> str:
        return printable(f"{f'trial {self.trial}' if self.trial >= 0 else 'the game'} {self.cause}")

    @property
    def in_practice(self) -> str:
        """Tells it of a learner's practice, whose games are no trials and cannot be replayed by number."""
        return printable(f"A practice game {self.cause}")


def suggestion(typed: object, choices: Iterable[object]) -> str:
    """A sentence offering the nearest choice, or else listing the choices."""
    by_folded = {str(choice).casefold(): str(choice) for choice in choices}
    wanted = str(typed).casefold()[:100]
    first_word = [word for word in wanted.split()[:1] if word in by_folded]
    if close := difflib.get_close_matches(wanted, by_folded, n=1) or first_word:
        return f"Did you mean {by_folded[close[0]]!r}?"
    names = list(by_folded.values())
    if not names:
        return "There are none to choose from."
    more = ", …" if len(names) > _MOST_CHOICES_SHOWN else "."
    return f"Choose from: {one_line(', '.join(names[:_MOST_CHOICES_SHOWN]))}{more}"
