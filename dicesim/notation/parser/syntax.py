"""Explains text that the grammar cannot read, naming what it means in other dice rollers."""

import re
from collections.abc import Callable

from dicesim.notation.parser.builder import reserved
from dicesim.notation.parser.mistakes import Fix, SyntaxMistake

_EXAMPLES = "such as 3d6+2, 4d6kh3 or adv(d20)"
_DICE_AS_NAME = re.compile(r"(?:^|[;,({])\s*(d[0-9f]\w*)\s*$")
_OPERAND = r"(?<![\w)}.!])(\d*d\d+|\d+|\([^()]*\))"
_NEARBY = 200
_NAMING_WORDS = {
    *(
        "roll",
        "attack",
        "damage",
        "dmg",
        "healing",
        "initiative",
        "check",
        "save",
        "saving",
        "throw",
        "skill",
    ),
    *("to", "hit", "for", "points", "hp", "gp", "gold", "melee", "ranged", "weapon", "spell", "sneak"),
    *("acid", "bludgeoning", "cold", "fire", "force", "lightning", "necrotic", "piercing", "poison"),
    *("psychic", "radiant", "slashing", "thunder", "stealth", "perception", "athletics"),
    *("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma"),
    *("str", "dex", "con", "int", "wis", "cha"),
}
"""These only say what a roll is for."""


def syntax_mistake(plain: str, typed: str, at: int) -> SyntaxMistake:
    """`at` is where the grammar stopped, which is past the last character if the roll ended too soon."""
    for pattern, explain in _FOREIGN:
        for found in pattern.finditer(plain, max(0, at - _NEARBY), at + _NEARBY):
            if found.start() <= at <= found.end():
                return SyntaxMistake(at, *explain(found, typed))
    return SyntaxMistake(at, _unexpected(plain, at) if plain[at:].strip() else _unfinished(plain))


_Explained = tuple[str, *tuple[Fix, ...]]


def _variable(found: re.Match[str], typed: str) -> _Explained:
    return (
        "This stands for a value from a character sheet or a prompt, which dicesim cannot see. "
        "Put the number in its place, or an axis such as $bonus in a sweep.",
    )


def _coin(found: re.Match[str], typed: str) -> _Explained:
    return "dc is Foundry's coin.", Fix(*found.span(1), "d{0,1}", "to count heads")


def _remainder(found: re.Match[str], typed: str) -> _Explained:
    message = "There is no % for a remainder."
    if not found[1] or re.search(r"(^|[-+(,])\s*-\s*$|[*/]\s*$", found.string[: found.start()][-_NEARBY:]):
        return (f"{message} Use // and a name, as in a = d20; a - a//3*3.",)
    spelling = f"(whole = {found[1]}; whole - whole//{found[2]}*{found[2]})"
    return message, Fix(*found.span(), spelling, "to get it")


def _power(found: re.Match[str], typed: str) -> _Explained:
    message = "There is no ** or ^ for a power."
    if not found[1]:
        return (f"{message} Name the roll and multiply, as in a = d6; a*a.",)
    return message, Fix(
        *found.span(), f"(base = {found[1]}; {'*'.join(['base'] * int(found[2]))})", "to get it"
    )


def _decimal(found: re.Match[str], typed: str) -> _Explained:
    return ("Only whole numbers work. Multiply and then divide: for 1.5 times a roll, use d6*3//2.",)


def _equals(found: re.Match[str], typed: str) -> _Explained:
    start, stop = found.span(1)
    return (
        "One = counts the dice that show a number in Roll20, and gives a name here.",
        Fix(start, stop, "cs=", "to count dice"),
        Fix(start, stop, " == ", "to compare the total"),
    )


def _advantage(found: re.Match[str], typed: str) -> _Explained:
    spelling = f"{found[3]}({found[1]}){typed[slice(*found.span(2))]}"
    return f"Avrae's {found[3]} is a function here.", Fix(*found.span(), spelling, "to roll the d20 twice")


def _words(found: re.Match[str], typed: str) -> _Explained:
    message = "Loose words are not part of a roll."
    if not _NAMING_WORDS.issuperset(re.findall("[a-z]+", found[0])):
        # They may state a rule, as "drop lowest" and another roller's "ie" do. A label would lose it.
        return (f"{message} A rule needs a modifier or a function, and a mere note needs square brackets.",)
    label = f"[{typed[found.start() : found.end()].strip().removeprefix('//').strip()}]"
    padded = f"{label} " if found[0].endswith(" ") else label
    return message, Fix(*found.span(), padded, "to make them a label")


_WORDS = r"(?!(?:and|or|not)\b)[a-z]{2,}(?:[ ']+[a-z]+)*[!:.]?(?![\w(])"
_FOREIGN: list[tuple[re.Pattern[str], Callable[[re.Match[str], str], _Explained]]] = [
    (re.compile(pattern), explain)
    for pattern, explain in [
        (r"[@?%]\{|@\w", _variable),
        (r"(?<![a-z_])(dc)(?![a-z_])", _coin),
        (rf"{_OPERAND}\s*(?<!d)%\s*(\d+)(?![\w.])|(?<!d)%", _remainder),
        (rf"{_OPERAND}\s*(?:\*\*|\^)\s*([1-9])(?![\w.]|\s*(?:\*\*|\^))|\*\*|\^", _power),
        (r"(?<!\.)\.\d", _decimal),
        (r"(?:(?<=\d)d|\bd|^)(?:\d+|%|f)[\w!]*(?<=[\d%f!hl])(\s*=\s*)(?=\d)(?![^;]*;)", _equals),
        (r"(?<!\w)(1?d20)((?:\s*[-+][^a-z]*(?:d\d+)?)*?)\s+(adv|dis)(?:antage|advantage)?\s*$", _advantage),
        (rf"(?<=[\d)}}%!f\u200b]\s)\s*{_WORDS}\s*|^\s*{_WORDS}\s+(?=\d|d\d)", _words),
    ]
]


def _unfinished(text: str) -> str:
    text = text.strip()
    if not text:
        return f"The roll is empty. Write one, {_EXAMPLES}."
    for opening, closing in "()", "{}":
        if text.count(opening) > text.count(closing):
            return f"A {opening} is never closed. Add the {closing}."
    if text.endswith(";") or re.search(r"(^|;)\s*\w+\s*=[^=;][^;]*$", text):
        return "The roll ends without a result. Put one after the names, as in a = d6; a+a."
    return f"The roll ends too soon. Write a whole one, {_EXAMPLES}."


def _unexpected(text: str, at: int) -> str:
    found = text[at]
    if found == "=":
        if name := _DICE_AS_NAME.search(text[max(0, at - 40) : at]):
            return f"{reserved(name[1], at).message} To compare, write ==."
        return "One = gives a name, as in a = d6; a+a. To compare, write ==, <= or >=."
    if found == ";":
        return (
            "A ; only ends the giving of a name, as in a = d6; a+a. A name cannot start like dice (d6, dF)."
        )
    if found == ".":
        return "Only whole numbers work, and .. only among a die's faces. For a half, write //2."
    if found == "[":
        return "This label is never closed. Add the ]. In YAML, a roll with a # in it needs quotes."
    if found == ",":
        return "A comma only goes inside brackets, as in {d8, d6}kh1. Give separate rolls one at a time."
    if found in ")}" and text.count(found, 0, at + 1) > text.count("(" if found == ")" else "{", 0, at):
        return f"This {found} closes nothing. Remove it."
    if (found == "(" or found.isdigit()) and re.search(r"[0-9)}][\s\u200b]*$", text[max(0, at - 20) : at]):
        return "An operator is missing here. Add one of + - * //."
    return f"Did not expect {found!r} here. Write a roll {_EXAMPLES}."
