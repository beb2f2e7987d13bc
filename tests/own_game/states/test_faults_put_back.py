"""Each kind of fault that the solver once had is put back, and the check alone must stop its answer."""

import ast
from copy import copy

import pytest

from dicesim.core.reasons import Disagreed
from dicesim.own_game.states.code import files, program, variables
from dicesim.own_game.states.code.purity import Purity
from dicesim.own_game.states.copies import copies_of
from dicesim.own_game.states.solve import USUAL, solve_by
from dicesim.own_game.states.values import states, unordered, unread
from tests.own_game.programs.brute_force import brute_force
from tests.own_game.solving import game_text, mean, merged, rules_of

BEFORE = "from collections import defaultdict\ndef small(dice):\n    return dice.d(4)\n"


def method_of_a_copy(patch):
    patch.setattr(files, "_fixed_methods", lambda module: frozenset())
    sound = states._Freezer._other

    def frozen(freezer, value):
        if getattr(value, "__name__", "") in ("append", "add"):
            value = getattr(copy(value.__self__), value.__name__)
        return sound(freezer, value)

    patch.setattr(states._Freezer, "_other", frozen)


def first_value_ignored(patch):
    sound = variables._starts_once
    patch.setattr(variables, "_starts_once", lambda name, is_given, *rest: sound(name, False, *rest))


def repeating_makes_a_new_list(patch):
    patch.setattr(unread.UnreadList, "__imul__", lambda items, times: list(items) * times, raising=False)


def updating_in_any_order(patch):
    def update(mapping, pairs):
        mapping.held.update(getattr(pairs, "held", pairs))

    patch.setattr(unordered.UnorderedDict, "update", update, raising=False)


def return_leaves_only_its_loop(patch):
    class Faulty(ast.NodeTransformer):
        def visit_For(self, loop):
            loop.body[0].body = [ast.copy_location(ast.Break(), loop)]
            return loop

    sound = program.watch_functions
    patch.setattr(program, "watch_functions", lambda tree, *rest: sound(Faulty().visit(tree), *rest))


def print_deleted_with_its_effects(patch):
    patch.setattr(Purity, "may_go_unprinted", lambda purity, part: True)


FAULTS = [
    (
        method_of_a_copy,
        "deck, hand = dice.shuffle(range(4)), []\nfor _ in range(3):\n    hand.append(deck.pop())\n"
        "return sum(hand)",
    ),
    (method_of_a_copy, "seen = set()\nfor _ in range(3):\n    seen.add(small(dice))\nreturn len(seen)"),
    (
        method_of_a_copy,
        "hand = [2]\nwhile len(hand) < 3 and dice.decide([1, 0]):\n    hand.append(small(dice))\n"
        "return sum(hand) % 7 + len(hand)",
    ),
    (first_value_ignored, "if dice.chance(0.5):\n    gold = 0\ngold += dice.d(3)\nreturn gold"),
    (repeating_makes_a_new_list, "one = two = dice.roll(2, 2)\none *= 3\ndice.d(2)\nreturn len(two)"),
    (
        updating_in_any_order,
        "stats, news = {'a': 0, 'b': 0}, []\nfor face in (1, 2):\n    news.append(('a', face + dice.d(3)))\n"
        "dice.d(2)\nstats.update(news)\nreturn stats['a']",
    ),
    (
        return_leaves_only_its_loop,
        "match dice.d(2):\n    case 1 if dice.chance(0.5):\n        for go in range(2):\n"
        "            if dice.d(2) == 1:\n                return go\nreturn 9",
    ),
    (
        print_deleted_with_its_effects,
        "counts = defaultdict(int)\ncounts[dice.d(3)] += 1\nprint(counts[3])\nreturn len(counts)",
    ),
]


@pytest.mark.parametrize(("put_back", "body"), FAULTS, ids=[fault.__name__ for fault, _ in FAULTS])
def test_the_check_alone_stops_a_fault_that_is_put_back(put_back, body, monkeypatch):
    text = game_text(body, "dice, gold=5", BEFORE).replace("gold=5):", "gold=5) -> int:")
    rules, truth = rules_of(text), pytest.approx(float(brute_force(text).mean), rel=1e-9)
    assert mean(solve_by(USUAL, rules.game(), None).answers["result"]) == truth
    copies_of.cache_clear()
    put_back(monkeypatch)
    try:
        assert mean(merged(rules).answers["result"]) != truth
        checked = solve_by(USUAL, rules.game(), None)
    finally:
        copies_of.cache_clear()
    assert isinstance(checked.reason, Disagreed)
    assert not checked.answers
