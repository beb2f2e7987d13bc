"""Rewrites a program so that it makes fewer passes over its rows. The same dice fall in the same order."""

from dicesim.notation.kernel.instructions import Instruction, Op

_FOLDS = {Op.KEEP_HIGHEST: Op.HIGHER, Op.KEEP_LOWEST: Op.LOWER}
_POINTING = (Op.REPEAT, Op.RECALL, Op.AGAIN)
"""The `number` of these instructions is the position of another instruction."""


def fused(code: list[Instruction]) -> list[Instruction]:
    done: list[Instruction] = []
    new_position: list[int] = []
    for step in code:
        new_position.append(len(done))
        done.append(step._replace(number=new_position[step.number]) if step.op in _POINTING else step)
        # Nothing points at the second or third of such three, since neither starts or names a value.
        if len(done) >= 3 and (one := _as_one(len(done) - 3, *done[-3:])):
            done[-3:] = [one]
    return done


def _as_one(at: int, dice: Instruction, second: Instruction, third: Instruction) -> Instruction | None:
    """Dice of which only the total, the highest or the lowest counts are folded as they are rolled."""
    if (
        dice.op == Op.ROLL
        and dice.amount
        and second.op in _FOLDS
        and second.amount == 1
        and third.op == Op.TOTAL
    ):
        return dice._replace(op=Op.ROLL_TOTAL, fold=_FOLDS[Op(second.op)])
    is_twice = dice.op == Op.ROLL_TOTAL and (second.op, second.amount, second.number) == (Op.REPEAT, 2, at)
    if is_twice and third.op in _FOLDS.values() and (dice.amount == 1 or dice.fold == third.op):
        return dice._replace(amount=2 * dice.amount, fold=third.op)
    return None
