"""What solving a game and playing it by its choices have in common: its steps, states and calls."""

from typing import Any

from dicesim.own_game.plain import Game
from dicesim.own_game.states.code.program import UNCAUGHT, Program
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.functions import Functions
from dicesim.own_game.states.lazy_dice import LazyDice
from dicesim.own_game.states.moves import LEFT_OUT
from dicesim.own_game.states.values.freezers import Freezers
from dicesim.own_game.states.values.states import States
from dicesim.own_game.states.values.unordered import StandIn

"""This starts the state of a play that is followed no further."""


class Stepper:
    def __init__(self, program: Program, game: Game, dice: LazyDice, machine: dict[str, Any]) -> None:
        """`game` is the program's copy. `machine` has more that compiled steps call, by name."""
        self.program, self.game, self.dice = program, game, dice
        self.attempt, self.plan, self.constants = dice.attempt, dice.attempt.plan, dice.attempt.constants
        self.constants.name(dice, "dice")
        self.states = States(self.attempt)
        program.run_under(self.attempt)
        machine = {"_ds_return": self._return, "_ds_unwind": self._unwind, **machine}
        self.functions = Functions(program, self.attempt, Freezers(self.states), machine)
        self.measures = [outcome.name for outcome in game.outcomes]
        self.first_step = self.functions.start(game.arguments, self.measures)

    def _return(self, value: Any, caller: Any) -> Any:
        raise NotImplementedError

    def _unwind(self, error: BaseException, caller: Any) -> Any:
        """Hands an error that a function has not caught to the nearest caller that stands in a `try`."""
        while type(caller) is tuple:
            cut = self.functions.cuts[caller[0]]
            if cut.block.handler:
                return cut.failed_step(error, *caller[1:])
            caller = None if cut.steps.is_main else caller[1]
        if caller is None:
            raise error
        # A summary lists only results. Leaving this way out has the call entered instead of summarised.
        return (LEFT_OUT,)

    def is_decide(self, function: Any) -> bool:
        return getattr(function, "__self__", None) is self.dice and function.__name__ == "decide"

    def call_whole(self, cut: Cut, function: Any, args: tuple, kwargs: dict, values: list[Any]) -> Any:
        """Makes a call without cutting it into steps, and then runs the rest of the cut's step."""
        owner = getattr(function, "__self__", None)
        if owner is self.dice or issubclass(type(owner), StandIn):
            self.dice.called = function.__name__
        try:
            try:
                result = function(*args, **kwargs)
            finally:
                self.dice.called = ""
        except UNCAUGHT:
            raise
        except BaseException as error:
            return self._unwind(error, (cut.number, *values))
        if self.attempt.replaced:
            result, *values = self.states.thaw(self.states.freeze(result, *cut.kept(*values)))
            self.attempt.replaced.clear()
        return cut.step(result, *values)
