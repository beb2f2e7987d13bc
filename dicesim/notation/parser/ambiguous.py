"""Modifiers that dice rollers read differently. A spelling with no settled meaning here is refused, and the
rest draw a warning.
"""

import re
from dataclasses import replace
from itertools import pairwise

from dicesim.notation.parser import tree
from dicesim.notation.parser.faces import faces_meeting, without
from dicesim.notation.parser.foreign import MARKS_CRITICALS, by_face
from dicesim.notation.parser.mistakes import Fix, Mistake
from dicesim.notation.parser.spelling import as_typed, spell_number
from dicesim.notation.parser.term import (
    COUNT,
    EXPLODE,
    INCLUSIVE,
    ORDER,
    REROLL,
    SELECT,
    STRICT,
    Modifier,
    Term,
    joined,
)
from dicesim.notation.parser.tree import Constant, Dice, Group, ModifiedDice, Node, Pool

_SIGN_BEFORE = re.compile(r"(?<![\s<>=])([<>]=?)$")
_SIGN_AFTER = re.compile(r"([<>]=?|=)(\d+)")
_SIGNED_REROLL = re.compile(r"r[or]?\s*([-+].*)")


def not_a_pool(term: Term) -> Mistake:
    operand, modifier, text = term.operand, term.modifiers[0], term.scope.text
    start = term.scope.span(operand)[0]
    if _is_times(modifier):
        return Mistake(modifier.at, "x does not multiply.", _times(term, modifier))
    if isinstance(operand, tree.Name) and modifier.name == "dl":
        fix = Fix(start, modifier.at, f"({operand.name})", "to roll that many dice")
        return Mistake(modifier.at, "A name cannot go straight before dice.", fix)
    if isinstance(operand, Constant) and (sign := _SIGN_BEFORE.search(text, max(0, start - 2), start)):
        count = Modifier("cs", sign[1], operand.value, sign.start(), modifier.at)
        fixes = count.replaced(count.inclusive, INCLUSIVE), count.replaced(count.strict, STRICT)
        return Mistake(sign.start(), "Counting the dice that succeed takes cs.", *fixes)
    cause = "Only dice and pools take modifiers, and this is one number."
    if modifier.stage <= EXPLODE and not isinstance(operand, Constant):
        total = f"{{{as_typed(operand)}}}{joined(term.modifiers)}"
        return Mistake(modifier.at, cause, term.replaced(total, "to roll the whole total again"))
    return Mistake(
        modifier.at, f"{cause} Put it straight after the dice (4d6kh3+1) or after a pool ({{d8, d6+1}}kh1)."
    )


def check_spellings(term: Term) -> None:
    for modifier in term.modifiers:
        if _is_times(modifier):
            raise _times_or_explosion(term, modifier)
        if modifier.name == "r":
            raise _once_or_repeatedly(term, modifier)
    for earlier, later in pairwise(term.modifiers):
        if (earlier.name, later.name) == ("dl", "f") and later.at == earlier.at + 1:
            fix = term.without(earlier, "to subtract them from the successes")
            raise Mistake(earlier.at, "Foundry's df is f here: failures are deducted with f alone.", fix)
    for earlier, later in pairwise(term.modifiers):
        if later.stage < earlier.stage:
            message = f"Dice rollers disagree on which applies first. {ORDER}"
            raise Mistake(later.at, message, *_reordered(term, earlier, later))
    _check_round_brackets(term)


def _is_times(modifier: Modifier) -> bool:
    return modifier.name == "x" and modifier.amount is not None and not modifier.sign


def _times(term: Term, modifier: Modifier) -> Fix:
    start = len(term.scope.text[: modifier.at].rstrip())
    return Fix(start, modifier.stop, f"*{spell_number(modifier.amount or 0)}", "to multiply")


def _times_or_explosion(term: Term, modifier: Modifier) -> Mistake:
    times = _times(term, modifier)
    if condition := _SIGN_AFTER.match(term.scope.text, modifier.stop):
        uncapped = f"!{condition[1].removeprefix('=')}{condition[2]}"
        if condition[1] in ("<", ">"):
            uncapped = str(Modifier("!", condition[1], int(condition[2][:18]), 0, 0).strict)
        return Mistake(
            modifier.at,
            f"In Foundry this explodes at most {modifier.amount} times, and dicesim has no such cap.",
            Fix(modifier.at, condition.end(), uncapped, "to explode without a cap", keeps_meaning=False),
            times._replace(stop=condition.end(), text=f"{times.text} {_spaced(condition)}"),
        )
    explode = times._replace(text=times.text.replace("*", "!"), purpose=f"to explode on {modifier.amount}")
    return Mistake(modifier.at, "x multiplies in rulebooks and explodes in Foundry.", times, explode)


def _spaced(condition: re.Match[str]) -> str:
    return f"{'==' if condition[1] == '=' else condition[1]} {condition[2]}"


def _once_or_repeatedly(term: Term, first: Modifier) -> Mistake:
    def respelled(modifier: Modifier, name: str) -> str:
        if modifier.stage != REROLL:
            return str(modifier)
        if modifier.amount is None or _added_after_reroll(term, modifier):
            return f"{name}{_lowest_face(term)}{_added_after_reroll(term, modifier)}"
        return str(modifier.inclusive._replace(name=name))

    message = "r rerolls once in Foundry and repeatedly in Roll20."
    if first.sign in ("<", ">"):
        message += f" The spellings here include {first.amount}, as {first.sign} does in Roll20 only."
    fixes = [
        term.with_modifiers([respelled(modifier, name) for modifier in term.modifiers], purpose)
        for name, purpose in [("ro", "to reroll once"), ("rr", "to go on rerolling")]
    ]
    return Mistake(first.at, message, *fixes)


def _lowest_face(term: Term) -> str:
    return spell_number(term.operand.die.low) if isinstance(term.operand, Dice | ModifiedDice) else ""


def _added_after_reroll(term: Term, modifier: Modifier) -> str:
    """The `+3` of `2d6ro+3`, which is the reroll's number here and a bonus elsewhere."""
    signed = _SIGNED_REROLL.match(term.typed(modifier))
    if not signed or not isinstance(term.operand, Dice | ModifiedDice):
        return ""
    return "" if signed[1][0] == "-" and term.operand.die.low < 0 else signed[1]


def _reordered(term: Term, earlier: Modifier, later: Modifier) -> list[Fix]:
    in_order = sorted(term.modifiers, key=lambda modifier: modifier.stage)
    if len(in_order) > 2 or earlier.stage != SELECT or str(later) not in ("!", "x"):
        return [term.with_modifiers(in_order, "to follow it").with_other_meaning()]
    fixes = [
        term.with_modifiers(["!!", earlier], "to add extra rolls onto their die"),
        term.with_modifiers(in_order, "to keep them apart"),
    ]
    if isinstance(dice := term.operand, Dice) and earlier.amount == 1 and earlier.name[0] == "k":
        extra = f"if(best == {dice.die.high}, {as_typed(Dice(1, dice.die))}!, 0)"
        kept = f"(best = {term.before(later)}; best + {extra})"
        fixes.append(term.replaced(kept, "to explode only the die kept"))
    return fixes


def _check_round_brackets(term: Term) -> None:
    """Only Avrae has pools in round brackets, and there a plain k keeps by value."""
    keep = term.modifiers[0]
    is_round = isinstance(term.operand, Group) and term.scope.is_round(term.operand)
    if is_round and re.match(r"k\s*\d", term.typed(keep)):
        by_value = keep._replace(name="k")
        raise Mistake(
            keep.at,
            f"In Avrae this keeps the values equal to {keep.amount}.",
            keep.replaced(keep, "to keep the highest"),
            *by_face(replace(term, modifiers=(by_value, *term.modifiers[1:])), by_value, "to keep those"),
        )


def check_lone_member(term: Term, member: Node) -> None:
    modifier, modifiers = term.modifiers[0], joined(term.modifiers)
    keeps_none = modifier.name[0] == "k" and not modifier.amount
    if keeps_none or isinstance(member, Constant) or (isinstance(member, Dice) and member.count == 1):
        return
    message = "Dice rollers disagree on whether this picks among single dice or subtotals."
    parts = member.terms if isinstance(member, tree.Sum) else (member,)
    if not all(isinstance(part, Pool) for part in parts):
        raise Mistake(modifier.at, f"{message} Separate the subtotals with commas, as in {{d8, 2d6+1}}kh1.")
    listed = ", ".join(map(as_typed, parts))
    dice = listed if isinstance(member, Dice | ModifiedDice) else f"pool({listed})"
    fixes = [term.replaced(dice + modifiers, "to pick among the dice")]
    if len(parts) > 1:
        if modifier.stage == SELECT and (modifier.amount or 0) > len(parts):
            modifiers = str(modifier._replace(amount=1)) + term.after(modifier)
        fixes.append(term.replaced(f"{{{listed}}}{modifiers}", "to pick among subtotals"))
    raise Mistake(modifier.at, message, *fixes)


def check_count(term: Term, pool: Pool) -> None:
    """Roll20's cs only marks criticals, which is what it is likely to mean on a single die."""
    count, size = term.modifiers[-1], pool.count if isinstance(pool, tree.Keep) else term.scope.size(pool)
    if count.stage != COUNT or size != 1:
        return
    message = "cs counts successes here, but only marks criticals in Roll20 and rpg-dice-roller."
    unmarked = term.without(count, MARKS_CRITICALS)
    if count.sign in ("<", ">"):
        fixes = count.replaced(count.strict, STRICT), count.replaced(count.inclusive, INCLUSIVE)
        raise Mistake(
            count.at, f"{message} Only Roll20's {count.sign} includes the number.", unmarked, *fixes
        )
    sign = count.sign if count.sign in ("<=", ">=") else "=="
    counted = term.replaced(f"({term.before(count)} {sign} {count.amount})", "to count, with no warning")
    term.scope.warn_if_pasted(Mistake(count.at, message, unmarked, counted))


def warn_about_dice(term: Term, dice: ModifiedDice) -> None:
    """`dice` has the term's reroll and explosion."""
    rerolls, explosions = term.at_stage(REROLL), term.at_stage(EXPLODE)
    for modifier in rerolls + explosions:
        if added := _added_after_reroll(term, modifier):
            fix = modifier.replaced(f"{modifier.name}{_lowest_face(term)}{added}", "to get that")
            message = f"This rerolls each {modifier.amount}. Others reroll the lowest, then apply {added}."
            term.scope.warn(Mistake(modifier.at, message, fix))
        elif _is_idle(modifier, dice):
            term.scope.warn(_idle(term, modifier))
        elif term.typed(modifier).startswith("!="):
            message = f"This explodes on {modifier.amount}, but in Avrae != compares the total."
            fixes = [modifier.replaced(f"!{spell_number(modifier.amount or 0)}", "to explode")]
            term.scope.warn(Mistake(modifier.at, message, *fixes, not_equal(modifier)))
    if rerolls and explosions and dice.reroll and faces_meeting(dice.die, dice.reroll.condition):
        term.scope.warn_if_pasted(_extra_dice_not_rerolled(term, dice, dice.reroll, explosions[0]))


def not_equal(modifier: Modifier) -> Fix:
    return modifier.replaced(f" != {modifier.amount}", "to compare the total")


def _is_idle(modifier: Modifier, dice: ModifiedDice) -> bool:
    die = dice.die
    if modifier.stage == EXPLODE and dice.reroll and not dice.reroll.once:
        die = without(die, dice.reroll.condition)
    face = dice.die.high if modifier.stage == EXPLODE else dice.die.low
    return not faces_meeting(
        die, tree.Condition("==", face) if modifier.amount is None else modifier.condition()
    )


def _idle(term: Term, modifier: Modifier) -> Mistake:
    others = [each for each in term.modifiers if each != modifier]
    dice = as_typed(term.operand) + joined(others)
    verb = "reroll" if modifier.stage == REROLL else "explode"
    fixes = []
    if modifier.amount is not None:
        fixes.append(term.replaced(f"{{{dice}}}{modifier}", f"to {verb} the total"))
    if modifier.stage == EXPLODE and modifier.sign == ">=" and modifier == term.modifiers[-1]:
        word, purpose = (
            ("cs>=", "to count dice") if modifier.name == "!!" else (" >= ", "to compare the total")
        )
        fixes.append(modifier.replaced(f"{modifier.name}{word}{modifier.amount}", purpose))
    return Mistake(modifier.at, f"{modifier} does nothing, as no single die can trigger it.", *fixes)


def _extra_dice_not_rerolled(
    term: Term, dice: ModifiedDice, reroll: tree.Reroll, explosion: Modifier
) -> Mistake:
    assert dice.explode
    rest, purpose = term.after(explosion), "to reroll them too"
    fixes = [term.replaced(f"({term.before(explosion)}){explosion}{rest}", "to say so, with no warning")]
    if not reroll.once:
        fewer = replace(dice, die=without(dice.die, reroll.condition), reroll=None)
        fixes.insert(0, term.replaced(as_typed(fewer) + rest, purpose))
    elif isinstance(dice.count, Constant) and (explosion.name == "!!" or not rest) and explosion.name != "!p":
        one = as_typed(ModifiedDice(Constant(1), dice.die, reroll))
        fixes.insert(0, term.replaced(f"repeat({dice.count.value}, {{{one}}}{explosion}){rest}", purpose))
    message = "Dice added by exploding are not rerolled here, but they are in Roll20 and rpg-dice-roller."
    return Mistake(explosion.at, message, *fixes)
