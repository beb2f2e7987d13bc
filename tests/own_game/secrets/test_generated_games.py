"""Small games with secrets, made at random, against brute force over all strategies."""

from itertools import count
from random import Random

import pytest

from tests.own_game.secrets.brute_force import TooMany
from tests.own_game.secrets.judging import assert_best, assert_trials_fit
from tests.own_game.solving import game_text, rules_of


class Writer:
    def __init__(self, random, sides):
        self.random, self.sides, self.names = random, sides, ["1"]

    def value(self):
        one, other = self.random.choice(self.names[-4:]), self.random.choice(self.names)
        forms = [one, one, one, f"({one} + {other}) % 2", f"int({one} == {other})", f"max({one}, {other})"]
        return self.random.choice(forms)

    def throw(self):
        return self.random.choice(
            ["dice.d(2)", "dice.d(3)", "dice.choice([0, 1, 1])", "max(dice.roll(2, 2))", "dice.draw(bag)"]
            if self.random.random() < 0.6
            else ["deck[0]", "deck[-1]", "sum(deck[:2])", "deck.pop() if len(deck) > 2 else 0"]
        )

    def choice(self):
        random = self.random
        seen = ", ".join(self.value() for _ in range(random.choice([0, 0, 1, 1, 2])))
        sees = random.choice([f"[{seen}]"] * 5 + ["deck[:1]", "sorted(deck[1:])", "score", "bag", "log"])
        options = random.choice(["[1, 2]"] * 4 + ["range(3)", f"[0, {self.value()}]", "deck[:2]", "[1]"])
        return f"dice.decide({options}, lowest={random.choice(self.sides)}, sees={sees})"

    def payoff(self):
        table = [self.random.randint(-4, 4) for _ in range(7)]
        terms = " + ".join(f"{self.random.randint(1, 6)} * {name}" for name in self.names[1:])
        return f"{table}[({terms}) % 7]"

    def lines(self, is_choice):
        name, right = f"v{len(self.names)}", self.choice() if is_choice else self.throw()
        form, test = self.random.random(), self.value()
        self.names.append(name)
        if form < 0.15:
            yield from [f"{name} = 0", f"if {test} == 1:", f"    {name} = {right}"]
        elif form < 0.25 and is_choice:
            yield from [f"{name} = 0", "for _ in range(2):", f"    {name} += {right}"]
        else:
            yield f"{name} = {right}"
        after = self.random.random()
        if after < 0.2:
            yield f"score += {self.payoff()}"
        elif after < 0.35:
            yield f"log.append({name})"
        elif after < 0.5 and is_choice:
            yield from [
                f"if {name} == {self.value()}:",
                f"    return Result(score + {self.payoff()}, sum(log))",
            ]


def generated(random, sides):
    writer, steps = Writer(random, sides), [True] * random.randint(2, 3) + [False] * random.randint(1, 2)
    random.shuffle(steps)
    lines = [line for is_choice in steps for line in writer.lines(is_choice)]
    lines.append(f"return Result(score + {writer.payoff()}, sum(log) + {writer.value()})")
    start = ["score, log, bag = 0, [], [1, 2, 1]"]
    if any("deck" in line for line in lines):
        start.append(f"deck = dice.shuffle([1, 2, {random.randint(2, 3)}])")
    before = "from typing import NamedTuple\nclass Result(NamedTuple):\n    gain: int\n    other: int"
    return game_text("\n".join([*start, *lines]), before=before).replace("(dice):", "(dice) -> Result:")


@pytest.mark.slow
@pytest.mark.thorough(keep_every=67)
@pytest.mark.parametrize("seed", range(200))
@pytest.mark.parametrize("sides", [[False], [False, True]], ids=["alone", "two sides"])
def test_a_generated_game_has_the_value_that_brute_force_finds(sides, seed):
    for attempt in count():
        text = generated(Random(f"{sides} {seed} {attempt}"), [bool(seed % 2) != side for side in sides])
        print(text)  # It is shown if the test fails.
        try:
            solution = assert_best(rules := rules_of(text))
        except TooMany:
            continue
        assert_trials_fit(rules, solution, 200)
        return
