"""Who chooses in an explored game, and what each of them wants."""

from typing import Any

import numpy as np

from dicesim.core.measures.base import Floats, Integers
from dicesim.own_game.payoffs import NoPayoffs, payoffs_of, two_aims_text
from dicesim.own_game.states.attempt import Unsolvable
from dicesim.own_game.states.endings import Endings
from dicesim.own_game.states.exploring import Explorer, GameFailed


class Players:
    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self.observations = list(explorer.machine.observations)
        lowest = {each.mind: each.lowest for each in self.observations}
        self.minds = sorted(lowest, key=repr) if self.are_named else sorted(lowest)
        """The players' names, or else for each side whether it wants the lowest result."""
        self._aims = {mind: lowest[mind] for mind in self.minds}
        self.signs = np.array([-1 if lowest[mind] else 1 for mind in self.minds])
        if odd := next((each for each in self.observations if each.lowest != lowest[each.mind]), None):
            raise Unsolvable(two_aims_text(odd.player))

    @property
    def are_named(self) -> bool:
        return any(each.player is not None for each in self.observations[:1])

    def by_node(self) -> tuple[Integers, Integers]:
        """Returns the player and the view at each node, which are -1 where nobody chooses."""
        explorer, numbers = self._explorer, {mind: number for number, mind in enumerate(self.minds)}
        views = explorer.view_array()
        return np.array([*(numbers[each.mind] for each in self.observations), -1])[views], views

    def payoffs(self) -> Floats:
        """Returns what each named player gets at each node, by the main measure."""
        explorer = self._explorer
        payoffs, endings = (
            np.zeros((len(explorer.states), len(self.minds))),
            Endings(explorer.machine, explorer.states),
        )
        for node in explorer.endings:
            try:
                result = endings.at(node, 0).value(*[0] * len(endings.counters))
            except Exception as error:
                raise GameFailed(error) from None
            payoffs[node] = self._payoffs_of(result)
        return payoffs

    def _payoffs_of(self, result: Any) -> list[float]:
        try:
            return payoffs_of(result, self._aims, self._explorer.machine.game.outcomes[0])
        except NoPayoffs as error:
            raise Unsolvable(str(error)) from None
