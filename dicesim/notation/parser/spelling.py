"""The one spelling of each tree.

It is a cell's identity, so stored results depend on it: a node's spelling never changes, and a new kind
of node gets a spelling of its own.
"""

from typing import assert_never

from dicesim.notation.parser import tree
from dicesim.notation.parser.tree import FATE_DIE, Condition, Die, Node, Pool, Product, Sum

_EXPLOSIONS = {"separate": "!", "compound": "!!", "penetrating": "!p"}
_AGAIN = {"once": "ro", "until": "rr", "explode": "!!"}
# From the loosest to the tightest. Anything else needs no brackets.
_LET, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _ATOM = range(8)
_TIGHTNESS = {tree.Let: _LET, tree.Not: _NOT, tree.Compare: _COMPARE, Sum: _SUM, Product: _PRODUCT}


def spell(node: Node) -> str:
    """Names are spelt by slot, so what they were called makes no difference."""
    return _Speller(own_names=False).spell(node)


def as_typed(node: Node) -> str:
    """Spell a node for a message, with the names that the user gave."""
    return _Speller(own_names=True).spell(node)


def modifiable(pool: Pool) -> str:
    """Spell a pool for a message, so that a modifier can follow it."""
    return _Speller(own_names=True).modifiable(pool)


def spell_number(value: int) -> str:
    """Spell a number as it follows a modifier, where a bare minus could subtract."""
    return f"({value})" if value < 0 else str(value)


class _Speller:
    def __init__(self, own_names: bool) -> None:
        self._own_names = own_names

    def spell(self, node: Node, tightness: int = _LET) -> str:
        """Spell a node in brackets, unless it holds together at least this tightly."""
        match node:
            case tree.Constant(value):
                return str(value)
            case tree.Negate(operand):
                return "-" + self.spell(operand, _ATOM)
            case Sum(terms):
                text = self.spell(terms[0], _SUM)
                for term in terms[1:]:
                    text += _signed(term, self.spell(term, _SUM))
            case Product(first, steps):
                text = self.spell(first, _ATOM)
                for step in steps:
                    right = self.spell(step.operand, _ATOM)
                    text = (
                        f"ceil({text}/{right})" if step.operator == "ceil" else text + step.operator + right
                    )
            case tree.Compare(operator, left, target):
                text = f"{self.spell(left, _SUM)} {operator} {self.spell(target, _SUM)}"
            case tree.Logic(word, operands):
                text = f" {word} ".join([self.spell(operand, _tightness(node) + 1) for operand in operands])
            case tree.Not(operand):
                text = f"not {self.spell(operand, _COMPARE)}"
            case tree.Let(bindings, body):
                named = [f"{self._name(each)}={self.spell(each.value, _OR)};" for each in bindings]
                text = "".join(named) + self.spell(body, _OR)
            case tree.Again(operand, style, conditions):
                return f"{{{self.spell(operand)}}}" + "".join(
                    _AGAIN[style] + _condition(c) for c in conditions
                )
            case tree.Name():
                return self._name(node)
            case _:
                return self._pool(node) if isinstance(node, Pool) else self._call(node)
        return f"({text})" if _tightness(node) < tightness else text

    def modifiable(self, pool: Pool) -> str:
        return f"({self._name(pool)})" if isinstance(pool, tree.NamedPool) else self._pool(pool)

    def _name(self, node: tree.Binding | tree.Name | tree.NamedPool) -> str:
        return node.name if self._own_names else f"v{node.slot}"

    def _call(
        self, node: tree.Absolute | tree.Extreme | tree.Twice | tree.If | tree.Nth | tree.Matches | tree.Count
    ) -> str:
        match node:
            case tree.Absolute(operand):
                return f"abs({self.spell(operand)})"
            case tree.Extreme(end, operands):
                return f"{'max' if end == 'highest' else 'min'}({','.join(map(self.spell, operands))})"
            case tree.Twice(end, operand):
                return f"{'adv' if end == 'highest' else 'dis'}({self.spell(operand)})"
            case tree.If(condition, then, otherwise):
                return f"if({','.join(map(self.spell, (condition, then, otherwise)))})"
            case tree.Nth(pool, rank):
                return f"nth({self._pool(pool)},{rank})"
            case tree.Matches(pool):
                return f"matches({self._pool(pool)})"
            case tree.Count(pool, operator, target, failure):
                if failure is None:
                    return f"count({self._pool(pool)} {operator} {self.spell(target, _SUM)})"
                success = f"{'=' if operator == '==' else operator}{self.spell(target)}"
                return f"{self.modifiable(pool)}cs{success}f{_condition(failure)}"
        assert_never(node)

    def _pool(self, pool: Pool) -> str:
        match pool:
            case tree.Dice(count, die):
                return f"{'' if count == 1 else count}d{_sides(die)}"
            case tree.ModifiedDice(tree.Constant(count), die):
                return self._pool(tree.Dice(count, die)) + _changes(pool)
            case tree.ModifiedDice(rolled, die):
                return f"({self.spell(rolled)})d{_sides(die)}{_changes(pool)}"
            case tree.Group(members):
                return f"{{{','.join(map(self.spell, members))}}}"
            case tree.Keep(tree.Keep() | tree.Drop() as inner, end, count):
                return f"{end}({self._pool(inner)},{count})"
            case tree.Keep(inner, end, count):
                return f"{self.modifiable(inner)}k{end[0]}{count}"
            case tree.Drop(inner, lowest, highest):
                return f"{self.modifiable(inner)}dh{highest}dl{lowest}"
            case tree.Repeat(count, operand):
                return f"repeat({count},{self.spell(operand)})"
            case tree.Join(pools):
                return f"pool({','.join(map(self._pool, pools))})"
            case tree.NamedPool():
                return self._name(pool)
        assert_never(pool)


def _tightness(node: Node) -> int:
    if isinstance(node, tree.Logic):
        return _OR if node.operator == "or" else _AND
    return _TIGHTNESS.get(type(node), _ATOM)


def _changes(dice: tree.ModifiedDice) -> str:
    text = ""
    if dice.reroll:
        text += ("ro" if dice.reroll.once else "rr") + _condition(dice.reroll.condition)
    if dice.explode:
        condition, style = dice.explode
        text += _EXPLOSIONS[style] + ("" if condition == ("==", dice.die.high) else _condition(condition))
    for name, limit in ("min", dice.minimum), ("max", dice.maximum):
        text += "" if limit is None else name + spell_number(limit)
    return text


def _condition(condition: Condition) -> str:
    return ("" if condition.operator == "==" else condition.operator) + spell_number(condition.value)


def spell_faces(die: Die) -> list[str]:
    """Single faces and ranges, as between the braces of `d{...}`."""
    faces: list[str] = []
    for low, high, copies in die.runs:
        faces += [str(low) if low == high else f"{low}..{high}"] * copies
    return faces


def _sides(die: Die) -> str:
    if die == FATE_DIE:
        return "F"
    return str(die.high) if die.consecutive and die.low == 1 else f"{{{','.join(spell_faces(die))}}}"


def _signed(term: Node, text: str) -> str:
    # A product may start with a minus of its own, which division would treat differently from the sum's.
    return text if text.startswith("-") and not isinstance(term, Product) else "+" + text
