"""The learning curves of the cells that the report tells of."""

from typing import Any

from dicesim.analysis.learned_play import LearnedPlay
from dicesim.analysis.results import Results
from dicesim.core.text import printable
from dicesim.report.learning.cells import reported_cells
from dicesim.report.packing import finite

_MOST_PLAYERS = 8


def learning_curves(results: Results) -> dict[str, Any]:
    plays, left_out = reported_cells(results) if results.sweep.learning else ([], "")
    return {"cells": [_curves(results, play) for play in plays], "leftOut": left_out}


def _curves(results: Results, play: LearnedPlay) -> dict[str, Any]:
    measure = results.sweep.measure_names[0]
    payoff = f"mean {measure}"
    if play.payoff_is_a_chance:
        is_yes_or_no = results.table().is_yes_or_no and not results.table().mean_dims
        payoff = f"chance of {measure if is_yes_or_no else 'winning'}"
    players = [
        {
            "name": printable(player),
            "learners": [
                [
                    (point["games"], finite(point["payoffs"][player]))
                    for point in curve
                    if player in point["payoffs"]
                ]
                for curve in play.curves
            ],
        }
        for player in list(play.skill.by_player)[:_MOST_PLAYERS]
    ]
    return {
        "name": results.sweep.cell_text(play.cell),
        "payoff": payoff,
        "isChance": play.payoff_is_a_chance,
        "players": players,
        "games": play.games,
        "shortfalls": [(stage.games, *map(finite, stage.overall)) for stage in play.stages],
        "wasImproving": bool(play.was_still_improving),
        "hadLevelledOff": bool(play.had_levelled_off),
    }
