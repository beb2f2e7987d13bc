"""Applies the modifiers written after a pool."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from dicesim.notation.parser import ambiguous, tree
from dicesim.notation.parser.faces import as_one_condition, faces_meeting
from dicesim.notation.parser.foreign import foreign_mistake, is_foreign
from dicesim.notation.parser.mistakes import Mistake
from dicesim.notation.parser.selection import SECOND_SELECTION, Selection, selected
from dicesim.notation.parser.spelling import as_typed
from dicesim.notation.parser.term import CLAMP, COUNT, EXPLODE, ORDER, REROLL, SELECT, Modifier, Term, joined
from dicesim.notation.parser.totals import rolled_again
from dicesim.notation.parser.tree import Condition, Constant, Dice, Group, ModifiedDice, Node, Pool

_STYLES: dict[str, Literal["compound", "penetrating"]] = {"!!": "compound", "!p": "penetrating"}
_ONLY_DICE = (
    "Only dice can be clamped, and only dice or totals in braces can be rerolled or exploded. "
    f"{ORDER} Put this straight after the dice, as in 4d6!kh3 or {{d6!, d8!}}kh1."
)


def apply_modifiers(term: Term) -> Node:
    if foreign := next(filter(is_foreign, term.modifiers), None):
        raise foreign_mistake(term, foreign)
    if not isinstance(term.operand, Pool):
        raise ambiguous.not_a_pool(term)
    ambiguous.check_spellings(term)
    pool, first = term.operand, term.modifiers[0]
    if first.stage <= CLAMP:
        pool = _changed_totals(term, pool) if isinstance(pool, Group) else _changed_dice(term, pool)
    if isinstance(pool, Group) and len(pool.members) == 1:
        if term.modifiers[-1].stage <= EXPLODE:
            return pool.members[0]
        ambiguous.check_lone_member(term, pool.members[0])
    if selections := [Selection(m.name, m.amount or 0, m.at, m.stop) for m in term.at_stage(SELECT)]:
        if isinstance(pool, tree.Keep | tree.Drop):
            raise Mistake(first.at, SECOND_SELECTION)
        pool = selected(pool, term.scope.size(pool), selections)
    return _counted(term, pool) if term.modifiers[-1].stage >= COUNT else pool


def _of_one_kind(term: Term, stage: int) -> list[Modifier]:
    """Return the conditions of one reroll or one explosion, and refuse a mix of kinds."""
    modifiers = term.at_stage(stage)
    kinds = {
        modifier.name if stage == REROLL else _STYLES.get(modifier.name): modifier for modifier in modifiers
    }
    if len(kinds) > 1:
        fixes = [
            term.with_modifiers(
                [each._replace(name=kind.name) if each.stage == stage else each for each in term.modifiers],
                f"to use {kind.name} for all",
            ).with_other_meaning()
            for kind in kinds.values()
        ]
        raise Mistake(modifiers[1].at, "Dice take one kind of reroll and one kind of explosion.", *fixes)
    return modifiers


def _changed_totals(term: Term, group: Group) -> Group:
    if clamps := term.at_stage(CLAMP):
        raise Mistake(clamps[0].at, f"{_ONLY_DICE} To limit a total, use max(2d6, 4) or min(2d6, 10).")
    totals, if_idle = group.members, []
    if len(totals) == 1 and isinstance(totals[0], Dice) and totals[0].count > 1:
        if_idle = [term.replaced(as_typed(totals[0]) + joined(term.modifiers), "to act on each die")]
    for stage in REROLL, EXPLODE:
        if modifiers := _of_one_kind(term, stage):
            totals = tuple(rolled_again(total, modifiers, term.scope, if_idle) for total in totals)
    return replace(group, members=totals)


def _changed_dice(term: Term, pool: Pool) -> Pool:
    dice = ModifiedDice(Constant(pool.count), pool.die, at=pool.at) if isinstance(pool, Dice) else pool
    if not isinstance(dice, ModifiedDice):
        first = term.modifiers[0]
        if first.stage >= CLAMP:
            raise Mistake(first.at, _ONLY_DICE)
        total = term.replaced(f"{{{as_typed(pool)}}}{joined(term.modifiers)}", "to roll the total again")
        raise Mistake(first.at, _ONLY_DICE, total)
    for stage in REROLL, EXPLODE:
        if not (modifiers := _of_one_kind(term, stage)):
            continue
        clamped = dice.minimum is not None or dice.maximum is not None
        if clamped or dice.explode or (dice.reroll and stage == REROLL):
            raise Mistake(modifiers[0].at, f"Dice take one reroll and one explosion at most. {ORDER}")
        condition = as_one_condition(dice.die, [_face_condition(dice, modifier) for modifier in modifiers])
        if condition is None:
            return _one_by_one(term, dice, modifiers)
        dice = _on_condition(term, dice, modifiers[0], condition)
    ambiguous.warn_about_dice(term, dice)
    for modifier in term.at_stage(CLAMP):
        dice = _clamped(dice, modifier)
    return dice


def _on_condition(term: Term, dice: ModifiedDice, modifier: Modifier, condition: Condition) -> ModifiedDice:
    faces = faces_meeting(dice.die, condition)
    if modifier.name == "x" and modifier.sign == "=" and not faces:
        # Most likely a comparison that has lost its spaces.
        total = f"{{{term.before(modifier)}}}{modifier._replace(name='!', sign='')}{term.after(modifier)}"
        raise Mistake(
            modifier.at,
            f"Written against dice this explodes on {condition.value}, which is not a face.",
            ambiguous.not_equal(modifier),
            term.replaced(total, "to explode the total"),
        )
    if modifier.name != "ro" and faces == dice.die.sides:
        verb = "is rerolled" if modifier.stage == REROLL else "explodes"
        raise Mistake(modifier.at, f"Every face {verb}, so this never ends. Leave a face that stops it.")
    if modifier.stage == REROLL:
        return replace(dice, reroll=tree.Reroll(condition, modifier.name == "ro"))
    return replace(dice, explode=tree.Explode(condition, _STYLES.get(modifier.name, "separate")))


def _one_by_one(term: Term, dice: ModifiedDice, modifiers: Sequence[Modifier]) -> Pool:
    """Where no one condition names the faces, each die is a total of its own."""
    first, clamps = modifiers[0], dice
    if (
        not isinstance(dice.count, Constant)
        or (term.at_stage(EXPLODE) and term.at_stage(REROLL))
        or dice.reroll
    ):
        raise Mistake(
            first.at,
            "Scattered faces cannot be rolled again on dice that both reroll and explode, or whose number "
            "is rolled. List the faces that stay, as in 2d{2,4,6,8}!.",
        )
    if first.stage == EXPLODE and first.name != "!!":
        message = "Only !! can explode on scattered faces."
        if first.name == "!p":
            raise Mistake(first.at, message)
        compound = [
            each.strict._replace(name="!!") if each.stage == EXPLODE else each for each in term.modifiers
        ]
        fix = term.with_modifiers(compound, "to add the extra rolls onto their die, for the same sum")
        raise Mistake(first.at, message, fix)
    die: Node = rolled_again(Dice(1, dice.die, at=dice.at), modifiers, term.scope)
    for modifier in term.at_stage(CLAMP):
        clamps = _clamped(clamps, modifier)
        end: tree.End = "highest" if modifier.name == "min" else "lowest"
        die = tree.Extreme(end, (die, Constant(modifier.amount or 0)), at=dice.at)
    return tree.Repeat(dice.count.value, die, at=dice.at)


def _clamped(dice: ModifiedDice, modifier: Modifier) -> ModifiedDice:
    if (dice.minimum if modifier.name == "min" else dice.maximum) is not None:
        raise Mistake(modifier.at, f"These dice have a {modifier.name} already. Give only one.")
    if modifier.name == "min":
        dice = replace(dice, minimum=modifier.amount)
    else:
        dice = replace(dice, maximum=modifier.amount)
    if dice.minimum is not None and dice.maximum is not None and dice.minimum > dice.maximum:
        raise Mistake(modifier.at, "The min is above the max. Swap the numbers, as in 2d6min2max5.")
    return dice


def _face_condition(dice: ModifiedDice, modifier: Modifier) -> Condition:
    if modifier.amount is None:
        return Condition("==", dice.die.low if modifier.stage == REROLL else dice.die.high)
    condition = modifier.condition()
    one_face = condition in (("<=", dice.die.low), (">=", dice.die.high))
    return Condition("==", condition.value) if one_face else condition


def _counted(term: Term, pool: Pool) -> tree.Count:
    modifiers = [modifier for modifier in term.modifiers if modifier.stage >= COUNT]
    if [modifier.name for modifier in modifiers] not in (["cs"], ["cs", "f"]):
        raise Mistake(modifiers[-1].at, "Count successes once, then failures once, as in 3d10cs>=6f1.")
    ambiguous.check_count(term, pool)
    operator, target = modifiers[0].condition()
    failure = modifiers[1].condition() if modifiers[1:] else None
    return tree.Count(pool, operator, Constant(target), failure, at=pool.at)
