"""Who wins and how long it takes, in sentences computed from the data."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby

import numpy as np
import xarray as xr

from dicesim.core.documents.document import key_text
from dicesim.core.presentation import Aside, CellView, SweepView
from dicesim.core.statistics import compare, estimate_names, rank
from dicesim.core.text import SMALL_CHANCE, chance_text, counted, listed, percent_text
from dicesim.core.wording import Place, contests, places_of, setting
from dicesim.games.monopoly_board.board_schema import USUAL_CASH, USUAL_SALARY
from dicesim.games.monopoly_game.report.estimates import (
    CELL,
    Estimates,
    player_text,
    players_differ,
    seat_caveat,
)

_MOST_NAMED = 3
_MOST_CHANGES_OF_LEADER = 7
_MOST_VALUES_OF_AN_AXIS = 4


def findings(view: SweepView) -> Iterator[str]:
    games = Estimates(view)
    if games.challenger:
        yield from _strategies(games, games.challenger)
    elif players_differ(games.cells):
        yield from _winners(games)
    yield from _prediction(games)
    for text in chain(_house_rules(games), _extremes(games)):
        # Where the players differ, the question is who wins, and not how long it takes.
        yield Aside(text) if players_differ(games.cells) and games.finished.any() else text


def _strategies(games: Estimates, player: str) -> Iterator[str]:
    wins, name = games.wins.sel(player=player), player_text(player)
    if wins["expected_value"].count() < 2:
        return
    most, least = _first_place(wins), _first_place(wins, lowest=True)
    if wins["expected_value"].min() == wins["expected_value"].max():
        yield f"Whatever the strategy, {name} wins {_percent(wins, most.positions[0])} of games: {most.tie}."
        return
    yield _wins_in_place(games, wins, most, f"{name} wins most")
    if set(least.positions) != set(most.positions):
        yield _wins_in_place(games, wins, least, f"{name} wins least")
    shares = games.finished_wins.sel(player=player)
    signs = Counter(compare(shares, games.even_share).values[shares["expected_value"].notnull()].tolist())
    rest = " The rest are too close to call." if signs[0] else ""
    yield (
        f"In {signs[1]:,} of {counted(signs.total(), 'cell')}, {name} wins more than an even share of the "
        f"finished games, and in {signs[-1]:,} less.{rest}"
    )


def _wins_in_place(games: Estimates, wins: xr.Dataset, place: Place, claim: str) -> str:
    """The furthest out of many equal cells is only the luckiest, so a shared place is told by its average."""
    first, opening = place.positions[0], f"{_cells_text(games, place)}, {claim}"
    if not place.tie:
        return f"{opening}: {_percent(wins, first)} of games, clear of every other cell."
    if not place.is_uncertain:
        return f"{opening}: {_percent(wins, first)} of games in each, {place.tie}."
    return (
        f"{opening}: {np.nanmean(place.values):.1%} of games on average. Those are "
        f"{place.tie}, and go as far as {_percent(wins, first)} with {games.cell_name(first)}."
    )


def _cells_text(games: Estimates, place: Place) -> str:
    """Open a sentence with a few cells by name, or with what more of them have in common."""
    cells = sorted(place.positions)
    labels = {
        axis: list(dict.fromkeys(key_text(games.cells[cell].labels[axis]) for cell in cells))
        for axis in games.varied_axes
    }
    settings = {axis: setting(axis, listed(values, "or")) for axis, values in labels.items()}
    if len(cells) <= _MOST_NAMED:
        if len(cells) == math.prod(map(len, labels.values())):
            return f"With {', '.join(settings.values())}"
        return f"With {listed([f'({games.cell_name(cell)})' for cell in cells], 'or')}"
    narrowed = [
        settings[axis]
        for axis, values in labels.items()
        if len(values) <= _MOST_NAMED and len(values) < len(games.view.axes[axis])
    ]
    shared = f", all with {listed(narrowed)}" if narrowed else ""
    return f"In {len(cells):,} of the {len(games.cells):,} cells{shared}"


def _winners(games: Estimates) -> Iterator[str]:
    """Give a sentence for each run of cells with the same leaders, or else count each player's cells."""
    by_cell, players = list(contests(rank(games.wins, "player"))), games.wins["player"].values
    places = {cell: by_cell[cell][0] for cell in np.flatnonzero(games.finished).tolist()}
    runs = [list(cells) for _, cells in groupby(places, lambda cell: places[cell].positions)]
    if len(runs) > _MOST_CHANGES_OF_LEADER:
        leaders = Counter(players[place.positions[0]] for place in places.values() if not place.tie)
        counts = [f"{player_text(player)} in {cells:,}" for player, cells in leaders.most_common()]
        counts.append(f"unclear in {len(places) - leaders.total():,}")
        winners = listed(counts, most=len(counts))
        yield f"Of {len(places):,} cells with a finished game, the likeliest winner is {winners}."
        return
    for first, *rest in runs:
        wins = {player_text(players[at]): games.wins.isel(player=at) for at in places[first].positions}
        chances = listed([f"{name} at {_percent(won, first)}" for name, won in wins.items()])
        tie = places[first].tie
        text = f"the lead is shared by {chances}: {tie}." if tie else f"the likeliest winner is {chances}."
        if rest:
            name, won = next(iter(wins.items()))
            last = rest[-1]
            text += f" That holds as far as {games.cell_name(last)}, where {name} wins {_percent(won, last)}."
        yield f"With {games.cell_name(first)}, {text}"


def _prediction(games: Estimates) -> Iterator[str]:
    rents = games.rents["expected_value_exact"]
    if not (known := np.flatnonzero(rents.count("player"))).size:
        if any("holdings" in cell.notes for cell in games.cells):
            yield Aside(
                "There is no prediction from landing shares, which is made only for the shipped boards."
            )
        return
    where = "" if rents.broadcast_equals(rents[known[0]]) else f" with {games.cell_name(known[0])}"
    ranking = _rent_order(games.rents.isel({CELL: known[0]}))
    text = f"By rent on an opponent's roll{where}, landing shares alone predict {ranking}."
    predicted, leaders = (rank(data, "player").standing == 1 for data in (games.rents, games.wins))
    can_judge = (predicted.sum("player") == 1) & (games.finished > 0)
    right = int((can_judge & (predicted == leaders).all("player")).sum())
    wrong = int((can_judge & ~(predicted & leaders).any("player")).sum())
    if cells := int(can_judge.sum()):
        rest = " The rest are too close to call." if right + wrong < cells else ""
        text += (
            f" Landing shares name the likeliest winner in {right:,} of {counted(cells, 'cell')}, "
            f"and the wrong player in {wrong:,}.{rest}"
        )
    yield text


def _rent_order(rents: xr.Dataset) -> str:
    players, ranking = rents["player"].values, rank(rents, "player", places=rents.sizes["player"])
    return ", then ".join(
        f"{listed([player_text(name) for name in players[place.positions]])} "
        f"({place.values[0]:,.1f}{' each' if place.tie else ''})"
        for place in places_of(ranking)
    )


def _house_rules(games: Estimates) -> Iterator[str]:
    """Describe the cell nearest to the official rules, then what changing one axis does to it."""
    have_run = np.flatnonzero(games.trials).tolist()
    base = min(have_run, key=lambda cell: _departures(games.cells[cell]))
    labels = games.cells[base].labels
    yield f"With {games.cell_name(base)}, {_summary(games, base)}.{seat_caveat([games.cells[base]])}"
    if players_differ(games.cells):
        return
    unclear = []
    for axis in games.varied_axes:
        others = {other: label for other, label in labels.items() if other != axis}.items()
        cells = [cell for cell in have_run if cell != base and others <= games.cells[cell].labels.items()]
        if len(cells) > _MOST_VALUES_OF_AN_AXIS:
            yield Aside(f"Of {len(cells):,} other values of {axis}, the shortest and longest games are told.")
            rounds = games.select("rounds").isel({CELL: cells})
            ends = (cells[_first_place(rounds, lowest).positions[0]] for lowest in (True, False))
            cells = list(dict.fromkeys(ends))
        for cell in cells:
            changed = setting(axis, key_text(games.cells[cell].labels[axis]))
            changes, is_clear = _changes(games, base, cell)
            text = f"Changing only to {changed}: {changes}."
            yield text if is_clear else Aside(text)
            if not is_clear:
                unclear.append(changed)
    if unclear:
        rules = listed(unclear, "or")
        yield f"Neither the games' length nor the first seat's share clearly changes with {rules}."


def _extremes(games: Estimates) -> Iterator[str]:
    """Look over all cells, since house rules can do together what none does alone."""
    for what, data, text in (
        ("The median finished game", games.median, _rounds),
        ("The share of unfinished games, which are nobody's win,", games.unfinished, _percent),
    ):
        if not data["expected_value"].min() < data["expected_value"].max():
            continue
        least, most = _first_place(data, lowest=True), _first_place(data)
        ends = [f"{text(data, p.positions[0])} with {games.cell_name(p.positions[0])}" for p in (least, most)]
        doubt = f": {most.tie}" if least.positions[0] in most.positions else ""
        sentence = f"{what} runs from {ends[0]} to {ends[1]}{doubt}."
        yield Aside(sentence) if doubt else sentence
    if games.varied_axes and (games.finished == games.trials).all():
        yield Aside("Every game played had a winner.")


def _departures(cell: CellView) -> tuple[bool, ...]:
    """List the departures from the official rules, the weightiest first."""
    notes = cell.notes
    # A game in progress has no usual cash, and its findings go from the least to the most.
    other_cash = notes.get("starting_cash") not in (None, USUAL_CASH) and "holdings" not in notes
    other_salary = notes.get("salary") not in (None, USUAL_SALARY)
    return not notes["trading"], not notes["auctions"], bool(notes["free_parking"]), other_salary, other_cash


def _summary(games: Estimates, cell: int) -> str:
    limit = counted(games.cells[cell].notes["max_rounds"], "round")
    if not games.finished[cell]:
        return f"no game finishes within {limit}"
    first_seat, even = games.seat_wins.sel(seat=1), float(games.even_share[cell])
    sign = int(compare(first_seat.isel({CELL: cell}), even))
    verdict = {1: "above", -1: "below", 0: "too close to call against"}[sign]
    return (
        f"the median finished game takes {_rounds(games.median, cell)}, and "
        f"{_percent(games.unfinished, cell)} of games are unfinished after {limit}; the first seat wins "
        f"{_percent(first_seat, cell)} of finished games, {verdict} an even {100 * even:.3g}%"
    )


def _changes(games: Estimates, base: int, cell: int) -> tuple[str, bool]:
    """Also return whether any change is sure."""
    if not games.finished[[base, cell]].all() or games.even_share[base] != games.even_share[cell]:
        return _summary(games, cell), True
    parts, is_clear = [], False
    for what, data, text in (
        ("the median finished game", games.median, _rounds),
        ("the unfinished share", games.unfinished, _percent),
        ("the first seat's share", games.seat_wins.sel(seat=1), _percent),
    ):
        place = _first_place(data.isel({CELL: [base, cell]}))
        verb = "is" if place.tie else "rises to" if place.positions == [1] else "falls to"
        parts.append(f"{what} {verb} {text(data, cell)}" + (f", {place.tie}" if place.tie else ""))
        is_clear |= not place.tie
    return "; ".join(parts), is_clear


def _first_place(data: xr.Dataset, lowest: bool = False) -> Place:
    """Rank cells with the best value first. Cells that have not run cannot be ruled out, and come last."""
    [place] = places_of(rank(data, CELL, lowest=lowest))
    return place._replace(positions=place.best_first)


def _interval(data: xr.Dataset, cell: int) -> list[float]:
    return [float(data[name][cell]) for name in estimate_names("expected_value")[:3]]


def _percent(data: xr.Dataset, cell: int) -> str:
    value, low, high = (100 * share for share in _interval(data, cell))
    if 0 < (chance := value / 100) < SMALL_CHANCE:
        return f"{chance_text(chance)} ({percent_text(low / 100)} to {percent_text(high / 100)})"
    digits = 1 if high >= 1 else 2 if high >= 0.1 else 3  # So that a rare event does not read as none.
    return f"{value:.{digits}f}% ({low:.{digits}f} to {high:.{digits}f})"


def _rounds(data: xr.Dataset, cell: int) -> str:
    return "{:,.0f} rounds ({:,.0f} to {:,.0f})".format(*_interval(data, cell))
