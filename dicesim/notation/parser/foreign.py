"""Other dice rollers' modifiers that are lacking here. Each is refused by name, with its nearest spelling."""

from dataclasses import replace

from dicesim.notation.parser import tree
from dicesim.notation.parser.mistakes import Fix, Mistake
from dicesim.notation.parser.spelling import as_typed
from dicesim.notation.parser.term import SELECT, STAGES, Modifier, Term

MARKS_CRITICALS = "to leave out the marks for criticals"
_MEANINGS = {
    "xo": "Foundry's explosion that happens only once",
    "!o": "an explosion that happens only once",
    "ra": "Avrae's one extra die",
    "!!p": "an explosion that both compounds and penetrates",
    "p": "Avrae's way to drop dice by their face",
    "sf": "Foundry's way to subtract the faces that fail",
    "even": "Foundry's count of even faces",
    "odd": "Foundry's count of odd faces",
    "ms": "Foundry's margin of success",
    "cf": "a count of failures in Foundry, and a mark for criticals in Roll20",
    "m": "Roll20's mark for matching dice",
    "mt": "Roll20's count of matching sets",
    "u": "rpg-dice-roller's way to reroll duplicates",
    "uo": "rpg-dice-roller's way to reroll duplicates once",
}
_EACH_FACE = {
    "k": "if({test}, face, 0)",
    "p": "if({test}, 0, face)",
    "sf": "if({test}, -face, face)",
    "even": "face//2*2 == face",
    "odd": "face//2*2 != face",
}


def is_foreign(modifier: Modifier) -> bool:
    return modifier.name not in STAGES or modifier.sign in ("!=", "<>")


def foreign_mistake(term: Term, modifier: Modifier) -> Mistake:
    if modifier.name in STAGES:
        below, above = (modifier._replace(sign=sign).strict for sign in "<>")
        fix = modifier.replaced(f"{below}{above}", "to name the faces on each side")
        message = f"A modifier's condition cannot be {modifier.sign}."
        if modifier.stage > SELECT:
            if modifier.name != "cs" or term.after(modifier):  # One count cannot also deduct failures.
                return Mistake(modifier.at, message)
            fix = term.replaced(f"count({term.before(modifier)} != {modifier.amount})", "to count the others")
        return Mistake(modifier.at, message, fix)
    meaning = _MEANINGS.get(modifier.name, "Avrae's way to pick the dice to roll again by their rank")
    return Mistake(
        modifier.at, f"dicesim has no {modifier.name}, which is {meaning}.", *_fixes(term, modifier)
    )


def by_face(term: Term, modifier: Modifier, purpose: str) -> list[Fix]:
    """Spells a modifier that scores each die by its face, where the dice can be rolled one by one."""
    test = f"face {_sign(modifier)} {modifier.amount}"
    score, operand = _EACH_FACE[modifier.name].format(test=test), term.operand
    earlier = term.before(modifier).removeprefix(term.typed_operand)
    one_by_one = all(each.name in ("ro", "rr", "!!", "min", "max") for each in term.modifiers[:-1])
    if term.after(modifier) or not one_by_one:
        return []
    if isinstance(operand, tree.Dice):
        die = as_typed(replace(operand, count=1)) + earlier
        return [term.replaced(f"repeat({operand.count}, face = {die}; {score})", purpose)]
    if isinstance(operand, tree.Group) and not earlier:
        scores = ", ".join(f"(face = {as_typed(member)}; {score})" for member in operand.members)
        return [term.replaced(f"{{{scores}}}", purpose)]
    return []


def _fixes(term: Term, modifier: Modifier) -> list[Fix]:
    dice, rest, same = term.before(modifier), term.after(modifier), "to get the same"
    match modifier.name:
        case "xo" | "!o" | "ra" if isinstance(term.operand, tree.Dice):
            die = term.operand.die
            face = die.high if modifier.amount is None else modifier.amount
            extra = f"count(first {_sign(modifier)} {face})"
            if modifier.name == "ra":
                extra += " > 0"
            pool = f"pool(first, ({extra}){as_typed(tree.Dice(1, die))})"
            return [term.replaced(f"(first = {dice}; {pool}{rest})", same)]
        case "rol" | "roh" if isinstance(term.operand, tree.Dice):
            fresh = as_typed(replace(term.operand, count=modifier.amount or 0))
            return [term.replaced(f"pool({dice}d{modifier.name[2]}{modifier.amount}, {fresh}){rest}", same)]
        case "!!p":
            return [
                modifier.replaced(
                    modifier._replace(name="!p"), "to keep the extra dice apart"
                ).with_other_meaning()
            ]
        case "ms" if modifier.amount is not None and not rest:
            under = modifier.sign.startswith("<")
            return [
                term.replaced(f"({modifier.amount}-{dice})" if under else f"({dice}-{modifier.amount})", same)
            ]
        case "cf":
            unmarked = [each for each in term.modifiers if each.name not in ("cs", "cf")]
            fixes = [term.with_modifiers(unmarked, MARKS_CRITICALS)]
            is_only_mark = len(unmarked) + 1 == len(term.modifiers)
            if is_only_mark and modifier.amount is not None:
                fixes.append(modifier.replaced(modifier.strict._replace(name="cs"), "to count those dice"))
            return fixes
        case "mt":
            return [
                term.replaced(
                    f"matches({dice}{rest})", "to get the size of the largest set"
                ).with_other_meaning()
            ]
        case "m":
            return [term.without(modifier, same)]
        case "u" | "uo":
            return [term.without(modifier, "to allow duplicates").with_other_meaning()]
        case name if name in _EACH_FACE:
            return by_face(term, modifier, same)
    return [term.without(modifier, "to do without it").with_other_meaning()]


def _sign(modifier: Modifier) -> str:
    return {"": "==", "=": "==", "<>": "!="}.get(modifier.sign, modifier.sign)
