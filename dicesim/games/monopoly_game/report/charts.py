"""Which comparisons a sweep's figures show. The report draws them."""

from collections.abc import Iterator
from typing import Any

import xarray as xr

from dicesim.core.documents.document import key_text
from dicesim.core.measures.base import Label
from dicesim.core.presentation import CellView, Comparison, SweepView
from dicesim.core.text import listed
from dicesim.games.monopoly_board.colours import group_colours
from dicesim.games.monopoly_game.report.estimates import (
    CELL,
    Estimates,
    player_text,
    players_differ,
    seat_caveat,
)

_NOBODY_WINS = "An unfinished game is nobody's win."
_PERCENTILES = {"5th": 0.05, "25th": 0.25, "50th (median)": 0.5, "75th": 0.75, "95th": 0.95}


def charts(view: SweepView) -> Iterator[Comparison]:
    games = Estimates(view)
    if games.challenger:
        yield _wins_by_strategy(games, games.challenger)
    has_rents = games.rents["expected_value_exact"].notnull().any()
    if has_rents:
        yield _opening_rents(games)
    if has_rents or (players_differ(games.cells) and not games.challenger):
        yield Comparison(
            "wins-by-player",
            "Who wins?",
            f"The share of all games won by each player. {_NOBODY_WINS}",
            **_across_cells(games, games.wins, may_join=True),
            value_label="games won",
            series="player",
            is_chance=True,
            colours=_deed_colours(games.cells[0]),
        )
    if (games.finished < games.trials).any():
        yield Comparison(
            "unfinished-games",
            "Does the game end?",
            "The share of games that reach the limit on rounds with no winner.",
            **_across_cells(games, games.unfinished),
            value_label="games unfinished",
            is_chance=True,
        )
    if games.finished.any():
        yield from _finished_games(games)


def _finished_games(games: Estimates) -> Iterator[Comparison]:
    lengths = xr.concat(list(map(games.length, _PERCENTILES.values())), "percentile", data_vars="all")
    yield Comparison(
        "game-length",
        "How long is a game?",
        "Percentiles of the finished games' lengths. Half of those games lie between the 25th and the 75th.",
        **_across_cells(games, lengths.assign_coords(percentile=list(_PERCENTILES))),
        value_label="rounds",
        series="percentile",
    )
    yield Comparison(
        "wins-by-seat",
        "Does it pay to go first?",
        f"Each seat's share of the finished games. Seat 1 moves first.{seat_caveat(games.cells)}",
        **_across_cells(games, games.seat_wins),
        value_label="finished games won",
        series="seat",
        is_chance=True,
        reference=_even_share(games, "an even share"),
    )


def _wins_by_strategy(games: Estimates, player: str) -> Comparison:
    layout: dict[str, Any]
    if len(games.varied_axes) == 2:
        across, series = sorted(games.varied_axes, key=lambda axis: not _is_numeric(games, axis))
        data = games.view.select("wins").sel(player=player, drop=True).squeeze(drop=True)
        form = "lines" if _is_numeric(games, across) else "dots"
        layout = {"data": data, "across": across, "series": series, "form": form}
    else:
        layout = _across_cells(games, games.wins.sel(player=player, drop=True), may_join=True)
    return Comparison(
        "wins-by-strategy",
        "Which strategy wins most?",
        f"The share of all games won by {player_text(player)}. {_NOBODY_WINS}",
        **layout,
        value_label="games won",
        is_chance=True,
        is_ranked=layout.get("form") != "lines",
        reference=_even_share(games, "an even share, if all finish"),
    )


def _opening_rents(games: Estimates) -> Comparison:
    first = games.rents.isel({CELL: 0})
    layout: dict[str, Any] = _across_cells(games, games.rents) | {"series": "player"}
    if games.rents.broadcast_equals(first):
        layout = {"data": first, "across": "player", "form": "bars"}
    return Comparison(
        "position",
        "What do landing shares alone predict?",
        "Each player's opening rents, weighted by the exact landing shares of a token that stays in jail.",
        **layout,
        value_label="rent on an opponent's roll",
        colours=_deed_colours(games.cells[0]),
    )


def _across_cells(games: Estimates, data: xr.Dataset, may_join: bool = False) -> dict[str, Any]:
    """Draw a row for each cell or, if `may_join`, a line along the sweep's one axis of numbers."""
    if len(games.varied_axes) == 1 and (axis := games.varied_axes[0]) not in set(data.dims) - {CELL}:
        data = data.assign_coords({CELL: list(games.view.axes[axis])}).rename({CELL: axis})
        return {"data": data, "across": axis} | (
            {"form": "lines"} if may_join and _is_numeric(games, axis) else {}
        )
    # The axes are named once, beside the rows, which leaves the room to the labels.
    names = [", ".join(key_text(cell.labels[axis]) for axis in games.varied_axes) for cell in games.cells]
    across = listed(games.varied_axes) if len(games.varied_axes) > 1 else CELL
    rows = xr.Variable(across, names, {"long_name": ", ".join(games.varied_axes)})
    return {"data": data.rename({CELL: across}).assign_coords({across: rows}), "across": across}


def _is_numeric(games: Estimates, axis: str) -> bool:
    return not any(isinstance(label, str | bool) for label in games.view.axes[axis])


def _even_share(games: Estimates, name: str) -> tuple[float, str] | None:
    shares = set(games.even_share.values.tolist())
    return (shares.pop(), name) if len(shares) == 1 else None


def _deed_colours(cell: CellView) -> dict[Label, str]:
    """Give each player the colour of their dearest rent, if that tells them all apart."""
    groups, holdings = cell.notes.get("board_groups", ()), cell.notes.get("holdings", ())
    dearest = [groups[max(held["rents"], key=lambda due: due[1])[0]] for held in holdings if held["rents"]]
    if len(set(dearest)) < len(cell.notes["players"]):
        return {}
    return dict(zip(cell.notes["players"], map(group_colours(groups).__getitem__, dearest), strict=True))
