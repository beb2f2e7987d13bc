"""Turns a tree into instructions.

The order in which dice are rolled decides the trials, and so does the guess at a tall stack's height.
Changing either raises the model's version.
"""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from dicesim.notation.kernel.faces import FaceTable, meeting, sides_between
from dicesim.notation.kernel.instructions import ADDING, EQUAL, GREATER, LESS, ONCE, UNTIL, Instruction, Op
from dicesim.notation.parser import tree
from dicesim.notation.parser.bounds import explosion_depth, most_rolls

_RELATIONS = {
    "==": EQUAL,
    "!=": LESS | GREATER,
    "<": LESS,
    "<=": LESS | EQUAL,
    ">": GREATER,
    ">=": GREATER | EQUAL,
}
_EXPLOSIONS = {"separate": Op.EXPLODE, "penetrating": Op.PENETRATE, "compound": Op.COMPOUND}
_AGAIN_STYLES = {"once": ONCE, "until": UNTIL, "explode": ADDING}
_ENDS = {"highest": Op.HIGHER, "lowest": Op.LOWER}
_LARGEST_ENTRY = 2**63 - 1
_ZERO = tree.Constant(0)


class Shape(NamedTuple):
    """The shape of a value on the stack."""

    height: int
    gaps: bool = False
    """Where a value may have gaps, its height is a guess."""


class Assembler:
    """Each method emits code that leaves one value on a stack that has `base` rows in use."""

    def __init__(self, dice_in_roll: int) -> None:
        self.code: list[Instruction] = []
        self.faces = FaceTable()
        self.rows = 0
        self.largest = 0
        """The size of numbers that rows must hold, and that the roll's bounds need not cover."""
        self._dice_in_roll = dice_in_roll
        self._names: dict[int, tuple[int, Shape]] = {}

    def number(self, node: tree.Node, base: int) -> None:
        self._reserve(base + 1)
        match node:
            case tree.Constant(value):
                self.largest = max(self.largest, abs(value))
                self._emit(Op.CONSTANT, number=value)
            case tree.Dice(count, die):
                self.code.append(self.faces.instruction(Op.ROLL_TOTAL, count, die))
            case tree.Negate(operand) | tree.Absolute(operand):
                self.number(operand, base)
                self._emit(Op.NEGATE if isinstance(node, tree.Negate) else Op.ABSOLUTE)
            case tree.Sum(parts) | tree.Group(parts):
                self._fold(Op.ADD, parts, base)
            case tree.Product():
                self._product(node, base)
            case tree.Extreme(end, operands):
                self._fold(_ENDS[end], operands, base)
            case tree.Twice(end, operand):
                if self._repeat(2, operand, base):
                    self._emit(_ENDS[end])
            case (
                tree.Keep()
                | tree.Drop()
                | tree.ModifiedDice()
                | tree.Repeat()
                | tree.Join()
                | tree.NamedPool()
            ):
                self._total(self.pool(node, base))
            case tree.Nth(pool, rank):
                self._total(self.pool(tree.Keep(tree.Drop(pool, 0, rank - 1), "highest", 1), base))
            case tree.Count():
                self._count(node, base)
            case tree.Matches(pool):
                self.pool(pool, base)
                self._emit(Op.MATCHES)
            case tree.Compare(operator, left, right):
                self.number(left, base)
                self._compare(operator, right, base + 1)
            case tree.Not(operand):
                self.number(tree.Compare("==", operand, _ZERO), base)
            case tree.Logic(operator, operands):
                truths = [tree.Compare("!=", operand, _ZERO) for operand in operands]
                self._fold(Op.LOWER if operator == "and" else Op.HIGHER, truths, base)
            case tree.If(condition, then, otherwise):
                for row, part in enumerate((condition, then, otherwise), base):
                    self.number(part, row)
                self._emit(Op.CHOOSE)
            case tree.Again():
                self._again(node, base)
            case tree.Let():
                self._let(node, base)
            case tree.Name(slot):
                self._emit(Op.RECALL, number=self._names[slot][0])
            case _:
                assert_never(node)

    def pool(self, pool: tree.Pool, base: int) -> Shape:
        match pool:
            case tree.Dice(count, die):
                self.code.append(self.faces.instruction(Op.ROLL, count, die))
                shape = Shape(count)
            case tree.ModifiedDice():
                shape = self._modified(pool, base)
            case tree.Group(members):
                for row, member in enumerate(members, base):
                    self.number(member, row)
                self._emit(Op.GROUP, len(members))
                shape = Shape(len(members))
            case tree.Repeat(count, operand):
                self._repeated_pool(count, operand, base)
                shape = Shape(count)
            case tree.Join(pools):
                shape = Shape(0)
                for part in pools:
                    added = self.pool(part, base + shape.height)
                    shape = Shape(shape.height + added.height, shape.gaps or added.gaps)
                self._emit(Op.GROUP, len(pools))
            case tree.Keep(inner, end, count):
                whole = self.pool(inner, base)
                if end == "highest":
                    self._emit(Op.KEEP_HIGHEST, count)
                else:
                    self._select_lowest(Op.KEEP_LOWEST, Op.KEEP_HIGHEST, count, whole)
                shape = whole._replace(height=min(whole.height, count))
            case tree.Drop(inner, lowest, highest):
                whole = self.pool(inner, base)
                self._emit(Op.DROP_HIGHEST, highest)
                self._select_lowest(Op.DROP_LOWEST, Op.DROP_HIGHEST, lowest, whole)
                shape = whole._replace(height=max(whole.height - lowest - highest, 0))
            case tree.NamedPool(slot):
                named_at, shape = self._names[slot]
                self._emit(Op.RECALL, number=named_at)
            case _:
                assert_never(pool)
        self._reserve(base + shape.height)
        return shape

    def _emit(self, op: Op, amount: int = 0, number: int = 0) -> None:
        self.code.append(Instruction(op, amount, number))

    def _reserve(self, rows: int) -> None:
        # An instruction may use the two rows above the top value.
        self.rows = max(self.rows, rows + 2)

    def _name_top(self) -> int:
        self._emit(Op.NAME)
        return len(self.code) - 1

    def _fold(self, op: Op, operands: Sequence[tree.Node], base: int) -> None:
        self.number(operands[0], base)
        for operand in operands[1:]:
            self.number(operand, base + 1)
            self._emit(op)

    def _product(self, node: tree.Product, base: int) -> None:
        self.number(node.first, base)
        for step in node.steps:
            self.number(step.operand, base + 1)
            if step.operator == "ceil":
                self.code += map(Instruction, (Op.NEGATE, Op.DIVIDE, Op.NEGATE))
            else:
                self._emit(Op.MULTIPLY if step.operator == "*" else Op.DIVIDE)

    def _repeat(self, count: int, operand: tree.Node, base: int) -> bool:
        """Leave `count` results; or, if the operand rolls no dice, leave one and return False."""
        start = len(self.code)
        # The last run starts above the others' results.
        self.number(operand, base + count - 1)
        # The limit on dice is what bounds nested repeats, so code that rolls none must not be repeated.
        rolls = any(
            step.op == Op.ROLL_SOME or (step.op in (Op.ROLL, Op.ROLL_TOTAL) and step.amount)
            for step in self.code[start:]
        )
        if rolls:
            self._emit(Op.REPEAT, count, start)
        return rolls

    def _repeated_pool(self, count: int, operand: tree.Node, base: int) -> None:
        if count and not self._repeat(count, operand, base) and count > 1:
            self._emit(Op.RECALL, number=self._name_top())
            self._emit(Op.REPEAT, count - 1, len(self.code) - 1)
        self._emit(Op.GROUP, count)

    def _select_lowest(self, op: Op, mirrored: Op, count: int, shape: Shape) -> None:
        """Gaps sort lowest, so a pool that has any is turned upside down and taken from the top."""
        if shape.gaps and (count or op == Op.KEEP_LOWEST):
            self.code += (
                Instruction(Op.NEGATE_MEMBERS),
                Instruction(mirrored, count),
                Instruction(Op.NEGATE_MEMBERS),
            )
        else:
            self._emit(op, count)

    def _total(self, shape: Shape) -> None:
        if shape.gaps:
            self._emit(Op.ZERO_GAPS)
        self._emit(Op.TOTAL)

    def _compare(self, operator: tree.Comparator, target: tree.Node, base: int) -> None:
        self.number(target, base)
        self._emit(Op.COUNT, _RELATIONS[operator])

    def _count(self, node: tree.Count, base: int) -> None:
        height = self.pool(node.pool, base).height
        if node.failure is None:
            self._compare(node.operator, node.target, base + height)
            return
        named_at = self._name_top()
        self._emit(Op.RECALL, number=named_at)
        self._compare(node.operator, node.target, base + 2 * height)
        self._emit(Op.RECALL, number=named_at)
        self._compare(node.failure.operator, tree.Constant(node.failure.value), base + 2 * height + 1)
        self.code += Instruction(Op.NEGATE), Instruction(Op.ADD), Instruction(Op.FORGET, 1)

    def _let(self, node: tree.Let, base: int) -> None:
        for binding in node.bindings:
            if isinstance(binding.value, tree.Pool):
                shape = self.pool(binding.value, base)
            else:
                self.number(binding.value, base)
                shape = Shape(1)
            self._names[binding.slot] = self._name_top(), shape
            base += shape.height
        self.number(node.body, base)
        self._emit(Op.FORGET, len(node.bindings))

    def _again(self, node: tree.Again, base: int) -> None:
        self.number(_ZERO, base)
        self.number(tree.Constant(1), base + 1)
        start = len(self.code)
        self.number(node.operand, base + 2)
        named_at = self._name_top()
        self.number(_ZERO, base + 3)
        for operator, value in node.conditions:
            self._emit(Op.RECALL, number=named_at)
            self._compare(operator, tree.Constant(value), base + 5)
            self._emit(Op.HIGHER)
        self.code.append(Instruction(Op.AGAIN, most_rolls(node), start, low=_AGAIN_STYLES[node.style]))
        # Adding 0 times the row of trials still rolling takes it off the stack.
        self._emit(Op.CONSTANT)
        self.code += Instruction(Op.MULTIPLY), Instruction(Op.ADD)

    def _modified(self, dice: tree.ModifiedDice, base: int) -> Shape:
        die = dice.die
        largest = max(die.high, 1 - die.low)
        if isinstance(dice.count, tree.Constant):
            shape = self.pool(tree.Dice(dice.count.value, die), base)
        else:
            self.number(dice.count, base)
            self.code.append(self.faces.instruction(Op.ROLL_SOME, 0, die))
            shape = Shape(self._dice_in_roll, gaps=True)
        if dice.reroll:
            self._on_condition(Op.REROLL, int(dice.reroll.once), dice.reroll.condition, die)
        if dice.explode:
            depth = explosion_depth(dice)
            self._on_condition(_EXPLOSIONS[dice.explode.style], depth, dice.explode.condition, die)
            if dice.explode.style == "compound":
                largest *= depth + 1
            else:
                stopping = die.sides - sides_between(*meeting(dice.explode.condition, die), die)
                shape = Shape((shape.height * 5 // 4 + 32) * die.sides // stopping, gaps=True)
        if dice.minimum is not None or dice.maximum is not None:
            largest = min(max(largest, abs(dice.minimum or 0), abs(dice.maximum or 0)), _LARGEST_ENTRY)
            low = -largest if dice.minimum is None else dice.minimum
            high = largest if dice.maximum is None else dice.maximum
            self.code.append(Instruction(Op.CLAMP, low=low, high=high))
        self.largest = max(self.largest, largest)
        return shape

    def _on_condition(self, op: Op, amount: int, condition: tree.Condition, die: tree.Die) -> None:
        low, high = meeting(condition, die)
        self.code.append(self.faces.instruction(op, amount, die)._replace(low=low, high=high))
