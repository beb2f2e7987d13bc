"""Tells one game turn by turn."""

from collections.abc import Iterator, Sequence

import numpy as np

from dicesim.core.text import counted
from dicesim.games.monopoly_board.board import HOTEL, Action, Board, Card, Kind
from dicesim.games.monopoly_game.inputs.state import BANK, JACKPOT, MOST_EVENTS, Event
from dicesim.games.monopoly_game.kernel.play import one_turn

_PHRASES = {
    Event.ARRIVE: "{player} lands on {square}",
    Event.JAILED: "{player} goes to jail",
    Event.USE_JAIL_CARD: "{player} uses a Get Out of Jail card",
    Event.HAND_OVER: "{square} goes from {player} to {other}",
    Event.BANKRUPT: "{player} is bankrupt, owing {other} {amount}",
    Event.SALARY: "{other} collects a salary of {amount}",
    Event.PURCHASE: "{player} buys {square} for {amount}",
    Event.AUCTION: "{player} wins {square} at auction for {amount}",
    Event.RENT: "{player} pays {other} rent of {amount}",
    Event.TAX: "{player} pays tax of {amount}",
    Event.CARD: "{player} pays {other} {amount}",
    Event.FINE: "{player} pays a fine of {amount} to leave jail",
    Event.PARKING: "{other} collects {amount} on {square}",
    Event.BUILD: "{player} builds {building} on {square} for {amount}",
    Event.SELL: "{other} sells {building} on {square} for {amount}",
    Event.MORTGAGE: "{other} mortgages {square} for {amount}",
    Event.LIFT_MORTGAGE: "{player} lifts the mortgage on {square} for {amount}",
    Event.INTEREST: "{player} pays interest of {amount}",
    Event.TRADE: "in a trade, {player} pays {other} {amount} for {square}",
    Event.ESTATE: "{player} leaves {other} {amount} in cash",
}


class Story:
    def __init__(self, board: Board, names: Sequence[str]) -> None:
        self._board = board
        players = {index: f"Player {name}" if name.isdigit() else name for index, name in enumerate(names)}
        self._names = players | {BANK: "the bank", JACKPOT: "Free Parking"}
        self._levels: list[int] = []

    def lines(self, game: np.void, places: list[int]) -> Iterator[str]:
        game["telling"] = 1
        going = True
        while going:
            player, game["event_count"] = int(game["seated"][game["seat"]]), 0
            yield f"Round {game['round']}, {self._names[player]} (cash {game['players'][player]['cash']:,})"
            self._levels = game["deeds"]["level"].tolist()
            going = one_turn(game)
            yield from (f"  {line}" for line in self._turn(game["events"][: game["event_count"]].tolist()))
            if game["event_count"] == MOST_EVENTS:
                yield "  (the rest of this turn is too long to tell)"
        order = sorted(range(len(places)), key=places.__getitem__)
        ending = f"{self._names[order[0]]} wins" if game["still_in"] == 1 else "Unfinished"
        standings = ", ".join(f"{places[player]}. {self._names[player]}" for player in order)
        yield f"{ending} after {counted(int(game['round']), 'round')}: {standings}"

    def _turn(self, events: list[tuple[int, int, int, int, int]]) -> Iterator[str]:
        missed_doubles = False
        for kind, player, other, square, amount in events:
            if kind == Event.JAILED and missed_doubles:
                yield f"{self._names[player]} stays in jail"
            else:
                yield self._phrase(kind, player, other, square, amount)
            missed_doubles = kind == Event.THROW and other != amount

    def _building(self, kind: int, square: int, amount: int) -> str:
        """Say what was built or sold, keeping count of what stands there."""
        before = self._levels[square]
        if kind == Event.BUILD:
            self._levels[square] += 1
            return "a hotel" if before + 1 == HOTEL else "a house"
        each = self._board.squares[square].house_cost // 2
        sold = amount // each if each else 1
        self._levels[square] -= sold
        if before == HOTEL:
            return "a hotel" if sold == 1 else "a hotel and its four houses"
        return "a house" if sold == 1 else f"{sold} houses"

    def _phrase(self, kind: int, player: int, other: int, square: int, amount: int) -> str:
        name = self._names[player]
        if kind == Event.THROW:
            return f"{name} throws {other} and {amount}"
        if kind == Event.DRAW:
            return f"{name} draws: {self._card(self._board.decks[other][amount])}"
        place = self._board.squares[square].name if 0 <= square < len(self._board.squares) else ""
        building = self._building(kind, square, amount) if kind in (Event.BUILD, Event.SELL) else ""
        return _PHRASES[Event(kind)].format(
            player=name, other=self._names[other], square=place, amount=f"{amount:,}", building=building
        )

    def _card(self, card: Card) -> str:
        match card.action:
            case Action.ADVANCE_TO | Action.BACK_TO:
                verb = "advance" if card.action == Action.ADVANCE_TO else "go back"
                return f"{verb} to {self._board.squares[card.value].name}"
            case Action.BACK:
                return f"go back {card.value} squares"
            case Action.NEAREST:
                return f"advance to the nearest {Kind(card.value).name.lower()}"
            case Action.CASH:
                return f"{'collect' if card.value > 0 else 'pay'} {abs(card.value)}"
            case Action.EACH_PLAYER:
                return (
                    f"collect {card.value} from each player"
                    if card.value > 0
                    else f"pay each player {-card.value}"
                )
            case Action.REPAIRS:
                return f"pay {card.value} a house and {card.hotel_repairs} a hotel for repairs"
            case Action.FINE_OR_CHANCE:
                return f"pay {card.value} or take a Chance"
        return card.action.name.lower().replace("_", " ")
