"""The colours in which figures show a board's groups."""

from collections.abc import Iterable
from itertools import cycle

CLASSIC = {
    "brown": "#8B5536",
    "light_blue": "#8FD0F0",
    "pink": "#D93A96",
    "orange": "#F7941D",
    "red": "#E02127",
    "yellow": "#EFD200",
    "green": "#1FA55A",
    "dark_blue": "#1458B0",
    "station": "#4A4A4A",
    "utility": "#9AA58F",
}
_NOT_FOR_SALE = ("go", "chest", "tax", "chance", "jail", "parking", "go_to_jail")
_PLAIN = "#D5D5D5"
_NAMED = {"purple": "#7B3FA0", "blue": "#2F7FE0", "black": "#111111", "grey": "#909090", "gray": "#909090"}
_SPARE = ("#00A0A0", "#8A8F00", "#F2937E", "#B79CE0", "#7A1030", "#9AD880", "#C9A66B")


def group_colours(groups: Iterable[str]) -> dict[str, str]:
    """Return a colour for each group: the classic one, or a spare for a group of the user's own."""
    known, spare = CLASSIC | _NAMED | dict.fromkeys(_NOT_FOR_SALE, _PLAIN), cycle(_SPARE)
    return {group: known.get(group) or next(spare) for group in dict.fromkeys(groups)}
