"""An operand and the modifiers written after it, with the ways to respell them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from dicesim.notation.parser.mistakes import Fix, Mistake
from dicesim.notation.parser.scope import Scope
from dicesim.notation.parser.spelling import spell_number
from dicesim.notation.parser.tree import Condition, Node

REROLL, EXPLODE, CLAMP, SELECT, COUNT, FAIL = range(6)
STAGES = {
    name: stage
    for stage, names in enumerate(["r ro rr", "! !! !p x e", "min max", "kh kl dh dl", "cs", "f"])
    for name in names.split()
}
SHORT_FOR = {"k": "kh", "d": "dl", "ph": "dh", "pl": "dl", "mi": "min", "ma": "max"}
ORDER = "Modifiers go in this order: reroll, explode, clamp, keep or drop, count."
STRICT, INCLUSIVE = "to leave the number out", "to include the number"
AGAINST_ROLL20 = "includes the number in Roll20 and leaves it out elsewhere"


class Modifier(NamedTuple):
    name: str
    sign: str
    amount: int | None
    at: int
    stop: int

    @property
    def stage(self) -> int:
        return STAGES[self.name]

    @property
    def strict(self) -> "Modifier":
        """The same modifier with `<` or `>` read as leaving the number out, and spelt as `<=` or `>=`."""
        if self.sign not in ("<", ">"):
            return self
        return self.inclusive._replace(amount=(self.amount or 0) + (1 if self.sign == ">" else -1))

    @property
    def inclusive(self) -> "Modifier":
        return self._replace(sign=f"{self.sign}=") if self.sign in ("<", ">") else self

    def condition(self) -> Condition:
        # Only Avrae has e, so nobody disagrees on its signs.
        sign, amount = (self.strict if self.name == "e" else self)[1:3]
        if sign in ("<", ">"):
            raise Mistake(
                self.at,
                f"{sign} {AGAINST_ROLL20}.",
                self.replaced(self.strict, STRICT),
                self.replaced(self.inclusive, INCLUSIVE),
            )
        return Condition("<=" if sign == "<=" else ">=" if sign == ">=" else "==", amount or 0)

    def replaced(self, new: object, purpose: str) -> Fix:
        return Fix(self.at, self.stop, str(new), purpose)

    def __str__(self) -> str:
        return self.name + self.sign + ("" if self.amount is None else spell_number(self.amount))


@dataclass(frozen=True)
class Term:
    operand: Node
    modifiers: tuple[Modifier, ...]
    scope: Scope

    @property
    def typed_operand(self) -> str:
        return self.scope.typed(self.operand)

    def typed(self, modifier: Modifier) -> str:
        return self.scope.text[modifier.at : modifier.stop].lower()

    def at_stage(self, stage: int) -> list[Modifier]:
        return [modifier for modifier in self.modifiers if modifier.stage == stage]

    def before(self, modifier: Modifier) -> str:
        """The operand and the modifiers that come earlier."""
        return self.typed_operand + joined(self.modifiers[: self.modifiers.index(modifier)])

    def after(self, modifier: Modifier) -> str:
        return joined(self.modifiers[self.modifiers.index(modifier) + 1 :])

    def replaced(self, text: str, purpose: str) -> Fix:
        start, stop = self.scope.span(self.operand)[0], self.modifiers[-1].stop
        # A comparison written against an explosion would become its condition.
        if text.endswith(("!", "x", "p")) and self.scope.text[stop : stop + 1] in tuple("<>=!≤≥"):
            text += " "
        return Fix(start, stop, text, purpose)

    def with_modifiers(self, modifiers: Iterable[object], purpose: str) -> Fix:
        return self.replaced(self.typed_operand + joined(modifiers), purpose)

    def without(self, modifier: Modifier, purpose: str) -> Fix:
        return self.with_modifiers((each for each in self.modifiers if each != modifier), purpose)


def joined(modifiers: Iterable[object]) -> str:
    return "".join(map(str, modifiers))
