"""How a cell's learners play, from what they stored at the end of their practice. It runs no stored code."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dicesim.analysis.results import Results
from dicesim.core.assessment import WHOLE_OPTION, Assessment, CallCounts, Loss, OptionCount
from dicesim.core.statistics import Estimate, mean_over_learners
from dicesim.store.learners import read_learners

_NOTABLE_GAIN = 0.05
"""A smaller share of the worth of skill is no reason to practise for longer."""
_SMALL_GAIN = 0.1
"""Practice has levelled off if its second half surely gained under this share of the worth of skill."""
_FEWEST_DEALS = 30
_FEW_OPTIONS = 40
"""With more whole options than this, their parts are shown too."""


class Stage(NamedTuple):
    """What a player with only so many games of practice loses, beside the finished learner."""

    games: int
    overall: Estimate
    by_player: dict[str, Estimate]


class LearnedPlay(NamedTuple):
    cell: int
    games: int
    """Each learner's practice, on average."""
    curves: list[list[dict[str, Any]]]
    assessments: list[Assessment]
    stages: list[Stage]

    @property
    def payoff_is_a_chance(self) -> bool:
        return all(each.payoff_is_a_chance for each in self.assessments)

    @property
    def skill(self) -> Stage:
        """What is lost by choosing at random."""
        return self.stages[0]

    @property
    def second_half(self) -> Estimate:
        """What the second half of the practice gained."""
        return self.stages[-1].overall

    @property
    def was_still_improving(self) -> bool:
        gain = self.second_half
        return gain.low > 0 and gain.value > _NOTABLE_GAIN * self.skill.overall.value

    @property
    def had_levelled_off(self) -> bool:
        """A cell may have done neither clearly, since few games are played to find out."""
        skill, deals = self.skill.overall, sum(each.deals for each in self.assessments)
        if deals < _FEWEST_DEALS or not skill.low > 0:
            return False  # A learner that has yet to get going gains nothing either.
        return self.second_half.high <= _SMALL_GAIN * skill.value

    def calls(self, by_player: bool = True) -> list[CallCounts]:
        """Adds up the learners' counts. The parts of options are left out where the whole ones say all."""
        added: dict[tuple[str, str, str], CallCounts] = {}
        for call in (call for each in self.assessments for call in each.calls):
            key = call.line, call.player if by_player else "", call.part
            so_far = added.get(key) or CallCounts(*key, {}, is_cut=False)
            for text, count in call.counts.items():
                offered, taken, at_random = so_far.counts.get(text, (0, 0, 0.0))
                so_far.counts[text] = OptionCount(
                    offered + count.offered, taken + count.taken, at_random + count.taken_at_random
                )
            added[key] = so_far._replace(is_cut=so_far.is_cut or call.is_cut)
        crowded = {
            call.line
            for call in added.values()
            if call.part == WHOLE_OPTION and (call.is_cut or len(call.counts) > _FEW_OPTIONS)
        }
        return [call for call in added.values() if call.part == WHOLE_OPTION or call.line in crowded]


def learned_play(results: Results, cell: int) -> LearnedPlay | None:
    """Returns None until the cell's learners have practised, and for a cell in which nobody chooses."""
    learners = read_learners(results.storage, results.sweep, cell, results.records[cell])
    assessments = [Assessment.from_json(learner.notes["assessment"]) for learner in learners]
    assessments = [each for each in assessments if each.handicaps]
    if not assessments:
        return None
    stages, deals = [], min(each.deals for each in assessments)
    for handicaps in zip(*(each.handicaps for each in assessments), strict=True):
        players = dict.fromkeys(player for each in handicaps for player in each.by_player)
        by_player = {
            player: _pooled([each.by_player[player] for each in handicaps if player in each.by_player], deals)
            for player in players
        }
        games = round(np.mean([each.games for each in handicaps]))
        stages.append(Stage(games, _pooled([each.overall for each in handicaps], deals), by_player))
    games = round(np.mean([learner.games for learner in learners]))
    return LearnedPlay(cell, games, [learner.notes["curve"] for learner in learners], assessments, stages)


def _pooled(losses: Sequence[Loss], deals: int) -> Estimate:
    means, errors = np.transpose(losses)
    return mean_over_learners(means, errors, deals)
