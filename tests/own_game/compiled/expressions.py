"""Generates functions that pack many branches of typed arithmetic, and the extreme values to feed them."""

import math
import random

INTS = [0, 1, -1, 2, -2, 3, 7, -7, 10, 52, 63, 64, 70]
LARGE_INTS = [
    sign * (2**bits + off) for bits in (31, 32, 53, 62) for off in (-1, 0, 1) for sign in (1, -1)
] + [2**63 - 1, -(2**63), 3037000500, 10**18]
FLOATS = [0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, 0.1, 0.7, 1 / 3, -7.25, 3.0]
LARGE_FLOATS = [-0.0, 2.0**53, -(2.0**53), 2.0**53 - 1, 2.0**63, 1e308, 1e-320, math.inf, -math.inf]

# I is an int, F a float, B a bool, L a list of ints and R a list of floats. An F may be an int in Python.
FORMS = {
    "I": [
        *(f"(I {sign} I)" for sign in ("+", "-", "*", "//", "%", "&", "|", "^", ">>")),
        *("(I << small)", "(I ** small)", "(-I)", "(~I)", "(+I)", "abs(I)", "(B + B)", "(B * I)", "(I - B)"),
        *("min(I, I)", "max(I, I, I)", "max(B, I)", "int(F)", "int(B)", "round(F)", "round(I)", "(I or I)"),
        *("math.floor(F)", "math.ceil(F)", "math.floor(I)", "math.gcd(I, I)", "divmod(I, I)[1]"),
        *("(I if B else B)", "sum(L)", "sum(L, I)", "max(L)", "min(L)", "len(L)", "L[I]", "L[small]"),
        *("(I, I, I)[small]", "L.count(I)", "L.index(I)", "L.pop(small)", "len(range(I, I, I))"),
    ],
    "F": [
        *(f"({a} {sign} {b})" for sign in ("+", "-", "*", "/", "//", "%") for a, b in ("FF", "IF", "FI")),
        *("(I / I)", "(B / I)", "(F ** small)", "(F ** y)", "(-F)", "abs(F)", "float(I)", "(I if B else F)"),
        *("min(F, I)", "max(I, F)", "max(F, F)", "(F or I)", "sum(R)", "max(R)", "R[small]", "math.fabs(F)"),
        *(f"math.{name}(F)" for name in ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan")),
        *("math.sqrt(I)", "math.log(I)", "math.pow(F, F)"),
    ],
    "B": [
        *(f"({a} {sign} {b})" for sign in ("==", "!=", "<", ">=") for a, b in ("II", "IF", "FI", "FF", "BI")),
        *("(not I)", "(not F)", "bool(F)", "(B & B)", "(B ^ B)", "(B and B)", "(I in L)", "(I in R[:])"),
        *("(I in (I, I))", "(I in range(I, I, I))", "((I, F) < (I, F))", "(L == L)", "(L < L)", "any(L)"),
    ],
    "L": ["[I, I, I]", "[I, B]", "(L + L)", "L[I:]", "L[small:I]", "L[::small]", "sorted(L)", "(L * small)"],
    "R": ["[F, F, F]", "[F, I, F]", "(R + R)", "R[small:]"],
}
LEAVES = {
    "I": ["a", "b", "c", "small"],
    "F": ["x", "y", "(a if p else x)"],
    "B": ["p", "q"],
    "L": ["[a, b, c]", "[small, a]"],
    "R": ["[x, y, 0.1]", "[a, x, y]"],
}


def expression(form, depth, chance):
    """Fills each capital letter of the form with an expression of that kind."""
    parts = []
    for letter in form:
        if letter not in FORMS:
            parts.append(letter)
        elif depth == 0:
            parts.append(chance.choice(LEAVES[letter]))
        else:
            parts.append(expression(chance.choice(FORMS[letter]), depth - 1, chance))
    return "".join(parts)


def branches(kind, depth, seed):
    """Gives one expression for each form of the kind, so that none is left to luck."""
    chance = random.Random(seed)
    return [expression(form, depth, chance) for form in FORMS[kind]]


def program(expressions):
    lines = [
        "import math",
        "import dicesim",
        "@dicesim.model",
        "def game(dice, which, a, b, c, small, x, y, p, q):",
    ]
    for number, text in enumerate(expressions[:-1]):
        lines += [f"    if which == {number}:", f"        return {text}"]
    return "\n".join([*lines, f"    return {expressions[-1]}", ""])


def arguments(chance, are_extreme):
    ints, floats = (INTS + LARGE_INTS, FLOATS + LARGE_FLOATS) if are_extreme else (INTS, FLOATS)
    small = chance.randint(-4, 66 if are_extreme else 4)
    return (
        *chance.choices(ints, k=3),
        small,
        *chance.choices(floats, k=2),
        *chance.choices([True, False], k=2),
    )
