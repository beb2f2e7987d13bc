"""A user's game whose solver has faults put in on purpose. The game's process imports this too."""

import os
import signal
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dicesim.core.errors import TrialDiverged
from dicesim.core.reasons import CannotFollow, Disagreed
from dicesim.core.rules import Solution
from dicesim.core.truncation import MeanAndSpread
from dicesim.own_game.guard import marker
from dicesim.own_game.model import FunctionModel
from dicesim.own_game.rules import FunctionRules

GAMES = {
    "plain": """import dicesim

@dicesim.model
def game(dice, sides: int = 6) -> int:
    return dice.d(sides)
""",
    "deciding": """import dicesim

@dicesim.model(perfect_information=True)
def game(dice, sides: int = 6) -> int:
    first = dice.d(sides)
    return first if dice.decide([True, False]) else dice.d(sides)
""",
}
FAULT = "DICESIM_TEST_FAULT"


def put_in(monkeypatch, fault):
    for name, source in GAMES.items():
        Path(f"{name}.py").write_text(source)
    monkeypatch.setenv(FAULT, fault)
    unmeasured = FunctionModel.unmeasured

    def faulty(model, *arguments):
        return FaultyRules(**vars(unmeasured(model, *arguments)))

    monkeypatch.setattr(FunctionModel, "unmeasured", faulty)


def attempts():
    """For each call of the solver so far, whether it could take shortcuts."""
    if not Path("attempts").exists():
        return []
    return [word == "True" for word in Path("attempts").read_text().split()]


def _with_result(solution, **changes):
    return solution._replace(answers={"result": replace(solution.answers["result"], **changes)})


@dataclass(frozen=True)
class FaultyRules(FunctionRules):
    def solution(self, most_states, shortcuts=True):
        with Path("attempts").open("a") as file:
            print(shortcuts, file=file)
        fault = os.environ[FAULT]
        if fault == "killed" or (fault == "killed once" and len(attempts()) == 1):
            marker.note_solver_alive()
            os.kill(os.getpid(), signal.SIGTERM)
        if fault == "out of memory":
            raise MemoryError
        if fault == "slow":
            marker.note_solver_progress(1234)
            while not Path("go on").exists():
                marker.note_solver_alive()
        if fault == "says it disagreed" or (fault == "says its shortcuts disagreed" and shortcuts):
            return Solution(
                {}, Disagreed("The solver and the game disagreed. See line 5."), is_refusal=self.may_decide
            )
        solution = super().solution(most_states, shortcuts)
        right = solution.answers["result"]
        if fault == "wrong" or (fault == "wrong shortcuts" and shortcuts):
            return _with_result(solution, values=right.values + 1)
        if fault == "slightly wrong":
            return _with_result(
                solution, probabilities=right.probabilities + np.array([0.04, 0, 0, 0, 0, -0.04])
            )
        if fault == "only the mean":
            mean_only = _with_result(
                solution,
                values=right.values[:0],
                probabilities=right.probabilities[:0],
                truncated=float("nan"),
                stated_moments=MeanAndSpread(3.5, (35 / 12) ** 0.5),
            )
            return mean_only._replace(reason=CannotFollow("There are too many values."))
        return solution

    def plain_trials(self, key, start, stop):
        fault = os.environ[FAULT]
        diverges = fault == "diverges" or (fault == "shortcuts diverge" and attempts() == [True])
        if diverges and self.choices_digest and stop > 70:
            raise TrialDiverged(max(start, 70), "The solver and the game disagreed in trial 70.")
        return super().plain_trials(key, start, stop)
