"""Compares the first plan's answer for a small game with the brute force's."""

from tests.own_game.programs.compare import Finding, Verdict, judge
from tests.own_game.solving import game_text


def assert_solved(body, before="", signature="dice"):
    """The answer must be right without the check, and the check must then let it pass."""
    text = game_text(body, signature, before).replace(f"play({signature}):", f"play({signature}) -> int:")
    finding = judge(text, checked=True)
    assert finding == Finding(Verdict.RIGHT), finding
