"""Writes a small random game, as people write them. The same seed always gives the same text."""

import ast
import random
import re
from textwrap import indent

from tests.own_game.programs.definitions import TOP_LEVEL, VARIABLES
from tests.own_game.programs.phrases import (
    BASIC,
    BLOCKS,
    DECISIONS,
    DECISIONS_BY_THEME,
    PLAIN_THEMES,
    PLOTS,
    THEMES,
)

_THROWS_A_PLAY = 5
"""About as many as the brute force can follow quickly."""
_DEEPEST_BLOCK, _DEEPEST_EXPRESSION = 2, 2
_FORMS = ["($E + $E)", "($E - $E)", "($E * $E % 5)", "($E and $E)", "($E or $E)", "($E if $C else $E)"]
_CONDITIONS = ["$E > 1", "$E > 0", "$E == 1", "$T == 1", "$E < $E", "$E % 2 == 0", "(not $E)"]
_GAP = re.compile(r"^( *)\$([BO])$|\$([A-Z])", re.MULTILINE)


def program(seed, deciding=False):
    """The text of a file whose model is called `play`."""
    return _Writer(random.Random(seed), deciding).program()


def _mentions(text, name):
    return re.search(rf"(?<![.\w]){name}\b", text) is not None


def _indented(text):
    return indent(text, "    ")


def _name_of(definition):
    return re.search(r"(?:import|def|class) (\w+)", definition)[1]


class _Writer:
    def __init__(self, rng, deciding):
        self._rng = rng
        table = THEMES if deciding else PLAIN_THEMES
        names = rng.sample(list(table), rng.choice([1, 2, 2, 3]))
        self._themes = [table[name] for name in names]
        self._decisions = []
        if deciding:
            self._decisions = DECISIONS + 3 * [d for name in names for d in DECISIONS_BY_THEME.get(name, [])]
        self._throws_left, self._repeats = _THROWS_A_PLAY, 1
        self._block_depth = self._expression_depth = self._names_made = 0
        self._in_loop, self._returns_pair = False, False
        self._calls = []
        self._main_reading = self._from_a_theme("readings")
        self._opening, self._closing = [], []
        plots = [plot for name in names for plot in PLOTS.get(name, [])]
        if plots and rng.random() < 0.5:
            opening, closing, self._main_reading = rng.choice(plots)
            self._opening = [self._filled(opening)]
            self._closing = [self._filled("b = dice.d(2)"), self._filled(closing)]

    def program(self):
        rng, helper, closure = self._rng, "", ""
        kind = rng.choice(["none", "none", "none", "function", "method", "closure"])
        if kind == "closure":
            closure = self._closure()
        elif kind != "none":
            helper = self._helper(is_method=kind == "method")
        self._throws_left = max(self._throws_left, _THROWS_A_PLAY // 2)
        self._returns_pair = rng.random() < 0.6
        lines = [self._statement() for _ in range(rng.randint(0, 2) if self._opening else rng.randint(2, 5))]
        needed = [rng.choice(self._decisions)] if self._decisions else []
        needed += self._calls
        if self._throws_left > 0:
            needed.append(self._from_a_theme("throws"))
        for phrase in needed:
            lines.insert(rng.randint(0, len(lines)), self._statement_around(phrase))
        body = "\n".join([*closure.splitlines(), *self._opening, *lines, *self._closing, self._return()])
        parameters = [name for name in ("gold", "total", "b") if _mentions(body, name) and rng.random() < 0.6]
        signature = ", ".join(["dice", *(f"{name}={rng.randint(1, 5)}" for name in parameters)])
        result = "Result" if self._returns_pair else "int"
        body = _indented(self._with_variables(body, parameters))
        options = "(perfect_information=True)" if self._decisions else ""
        text = f"{helper}@dicesim.model{options}\ndef play({signature}) -> {result}:\n{body}\n"
        for definition in reversed(TOP_LEVEL):
            if _mentions(text, _name_of(definition)):
                text = f"{definition}\n{text}"
        return f"import dicesim\n{text}"

    def _helper(self, is_method):
        self._repeats = 2
        body = self._with_variables(f"{self._block()}\n{self._return()}", ["a", "gold", "xs"])
        self._repeats = 1
        text = f"def turn({'self, ' if is_method else ''}dice, xs, a, gold=2):\n{_indented(body)}\n"
        name = "Table().turn" if is_method else "turn"
        self._calls = [f"{name}(dice, xs, {self._rng.choice(['$E', 'a=$E', 'b, gold=$E'])})"]
        return f"class Table:\n{_indented(text)}" if is_method else text

    def _closure(self):
        self._repeats = 2
        body = f"{self._block()}\n{self._return()}"
        self._repeats = 1
        names = [node for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)]
        changed = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        changed |= {name for name in ("a", "b") if "case" in body and _mentions(body, name)}
        if shared := sorted(changed & VARIABLES.keys()):
            body = f"nonlocal {', '.join(shared)}\n{body}"
        self._calls = ["act()"]
        return f"def act():\n{_indented(body)}"

    def _with_variables(self, body, parameters):
        for name, ways in reversed(VARIABLES.items()):
            if name not in parameters and _mentions(body, name):
                body = f"{self._rng.choice(ways)}\n{body}"
        return body

    def _from_a_theme(self, part):
        """Most often from one of the program's own themes, and otherwise a basic one."""
        lists = [phrases for theme in self._themes if (phrases := getattr(theme, part))]
        share = 0.8 if part in ("statements", "readings") else 0.5
        if lists and self._rng.random() < share:
            return self._rng.choice(self._rng.choice(lists))
        return self._rng.choice(getattr(BASIC, part))

    def _return(self):
        rng, first = self._rng, self._main_reading
        kind = rng.choice(["main", "main", "main", "sum", "checksum", "other"])
        if kind == "sum":
            first = f"{first} + {self._from_a_theme('readings')}"
        elif kind == "checksum":
            readings = [each for theme in [BASIC, *self._themes] for each in theme.readings]
            first = f"checksum([{', '.join(rng.sample(readings, 4))}]) % 101"
        elif kind == "other":
            first = f"{first} - {self._expression()}"
        if self._decisions and rng.random() < 0.4:
            # Against a target, the best choice depends on the position.
            first = rng.choice(["-abs({} - 4)", "({}) % 3"]).format(first)
        if self._returns_pair:
            return f"return Result({first}, {self._from_a_theme('readings')})"
        return f"return {first}"

    def _statement_around(self, phrase):
        forms = [each for theme in self._themes for each in theme.statements if re.search(r"\$[ET]", each)]
        form = self._rng.choice([*(each for each in forms if "\n" not in each), "a = $E", "total += $E"])
        return self._filled(re.sub(r"\$[ET]", lambda _: phrase, form, count=1))

    def _statement(self):
        rng = self._rng
        if self._in_loop and rng.random() < 0.15:
            return self._filled(f"if $C:\n    {rng.choice(['break', 'continue', '$R'])}")
        form = rng.choice(BLOCKS) if rng.random() < 0.25 else self._from_a_theme("statements")
        while not self._has_room_for(form):
            form = self._from_a_theme("statements")
        return self._filled(form)

    def _has_room_for(self, form):
        if self._block_depth >= _DEEPEST_BLOCK and re.search(r"\$[BO]", form):
            return False
        return self._throws_left >= 0 or "dice" not in form

    def _block(self, is_loop=False):
        outer = self._block_depth, self._in_loop, self._repeats
        self._block_depth += 1
        if is_loop:
            self._in_loop, self._repeats = True, 2 * self._repeats
        lines = [self._statement() for _ in range(self._rng.choice([1, 1, 2]))]
        self._block_depth, self._in_loop, self._repeats = outer
        return "\n".join(lines)

    def _expression(self, must_throw=False):
        rng = self._rng
        if self._expression_depth >= _DEEPEST_EXPRESSION:
            return rng.choice(["a", "b", "1"])
        if self._throws_left >= self._repeats and (must_throw or rng.random() < 0.35):
            form = self._from_a_theme("throws")
            if self._decisions and rng.random() < 0.25:
                form = rng.choice(self._decisions)
            elif self._calls and rng.random() < 0.15:
                form = rng.choice(self._calls)
            if "dice" not in form:
                self._throws_left -= self._repeats
        else:
            form = rng.choice(_FORMS) if rng.random() < 0.12 else self._from_a_theme("values")
        self._expression_depth += 1
        text = self._filled(form)
        self._expression_depth -= 1
        return text

    def _filled(self, form):
        self._throws_left -= self._repeats * (form.count("dice") + form.count("roll("))
        if "$I" in form:
            self._names_made += 1
            form = form.replace("$I", f"tries{self._names_made}")
        return _GAP.sub(self._filling, form)

    def _filling(self, gap):
        margin, block, letter = gap.groups()
        if block:
            return indent(self._block(is_loop=block == "O"), margin)
        makers = {
            "E": self._expression,
            "T": lambda: self._expression(must_throw=True),
            "K": lambda: f"({self._expression()} % 3)",
            "C": lambda: f"({self._filled(self._rng.choice(_CONDITIONS))})",
            "N": lambda: self._rng.choice(["a", "b"]),
            "L": lambda: self._rng.choice(["xs", "xs", "ys"]),
            "R": self._return,
        }
        return makers[letter]()
