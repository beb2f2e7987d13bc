"""What is known while one roll is read: its names, its fixed numbers, and mistakes that may yet be none."""

import re
from collections.abc import Callable
from functools import cached_property

from dicesim.core.errors import suggestion
from dicesim.core.measures.outcome import Distribution
from dicesim.notation.parser import tree
from dicesim.notation.parser.bounds import Survey
from dicesim.notation.parser.mistakes import Mistake, UnknownName
from dicesim.notation.parser.tree import Binding, Node, Pool

Solve = Callable[[Node], Distribution | None]

_MOST_TOTALS_SOLVED = 20
# No other dice roller has these, so a roll with one was not pasted from there.
_ONLY_HERE = re.compile(r";|\b(if|adv|dis|count|pool|repeat|nth|highest|lowest|matches)\(|\b(and|or|not)\b")


class Scope:
    def __init__(self, plain: str, text: str, solve: Solve) -> None:
        self.text = text
        """The roll as it was typed. Places in it are those of `plain`, which the grammar reads."""
        self.survey = Survey()
        self.doubts: dict[int, Callable[[], Mistake]] = {}
        """By place: a `/` or a comparison that is a mistake unless the function round it takes it."""
        self.warnings: dict[int, Mistake] = {}
        self._plain = plain
        # Holds each part too, so that its id is not used again.
        self._spans: dict[int, tuple[int, int, object]] = {}
        self._solve, self._totals_solved = solve, 0
        self._visible: dict[str, list[Binding]] = {}
        self._bindings: list[Binding] = []
        self._sizes: dict[int, int | None] = {}

    def place(self, part: object, start: int, stop: int) -> None:
        self._spans[id(part)] = start, stop, part

    def span(self, part: object) -> tuple[int, int]:
        """Where an operand, a product or a sum stands in the text, with any brackets round it."""
        return self._spans[id(part)][:2]

    def typed(self, part: object) -> str:
        return self.text[slice(*self.span(part))]

    def is_round(self, group: tree.Group) -> bool:
        return self._plain[group.at] == "("

    def warn(self, warning: Mistake) -> None:
        self.warnings[warning.at] = warning

    def warn_if_pasted(self, warning: Mistake) -> None:
        """Give a warning that only matters if the roll came from another dice roller."""
        if self._may_be_pasted:
            self.warn(warning)

    @cached_property
    def _may_be_pasted(self) -> bool:
        return not _ONLY_HERE.search(self._plain)

    def odds_of(self, total: Node, at: int) -> Distribution:
        """Solve a total that is rolled again: only its odds tell whether that ends, and how soon."""
        self._totals_solved += 1
        if self._totals_solved > _MOST_TOTALS_SOLVED:
            raise Mistake(
                at,
                f"This rolls over {_MOST_TOTALS_SOLVED} totals again. Gather them: repeat(6, {{3d6}}rr3).",
            )
        if any(isinstance(part, tree.Name | tree.NamedPool | tree.Let) for part, _ in _parts(total)):
            raise Mistake(at, "A total that is rolled again cannot use names. Spell out its dice.")
        self.survey.remembered(total)
        if (odds := self._solve(total)) is None:
            raise Mistake(at, "This total is too large to check that rolling it again ends. Use fewer dice.")
        return odds

    def bind(self, name: str, value: Node, at: int) -> Binding:
        binding = Binding(len(self._bindings), value, name, at=at)
        self._bindings.append(binding)
        self._visible.setdefault(name, []).append(binding)
        self.survey.bind(binding)
        if isinstance(value, Pool):
            self._sizes[binding.slot] = self.size(value)
        return binding

    def release(self, binding: Binding) -> None:
        self._visible[binding.name].pop()

    def look_up(self, name: str, at: int) -> Node:
        if not self._visible.get(name):
            raise UnknownName(at, f"Nothing is named {name[:30]!r} here. {self._hint(name)}")
        binding = self._visible[name][-1]
        return (tree.NamedPool if binding.slot in self._sizes else tree.Name)(binding.slot, name, at=at)

    def _hint(self, name: str) -> str:
        known = [known for known, bindings in self._visible.items() if bindings]
        if not known:
            return "Write a roll such as 3d6+2, or name one first, as in a = d6; a+a."
        if start := max((each for each in known if name.startswith(each)), key=len, default=""):
            return f"Before dice or a modifier, put the name in brackets: ({start[:30]})."
        return suggestion(name, known[-100:])

    def constant(self, node: Node) -> int | None:
        """The value of a node that can be replaced by it."""
        bounds = self.survey.remembered(node)
        if bounds.dice or bounds.low < bounds.high:
            return None
        # Bindings are numbered without gaps, so a node that holds one has to stay.
        binds = bool(self._bindings) and any(isinstance(part, tree.Let) for part, _ in _parts(node))
        return None if binds else bounds.low

    def fixed(self, node: Node, what: str) -> int:
        if (value := self.constant(node)) is None:
            raise Mistake(node.at, f"{what} cannot be rolled or define a name. Use a fixed number.")
        return value

    def amount(self, node: Node, what: str) -> int:
        if (amount := self.fixed(node, what)) < 0:
            raise Mistake(node.at, f"{what} cannot be negative, and here it is {amount}. Use 0 or more.")
        return amount

    def size(self, pool: Pool) -> int | None:
        """How many members a pool has, unless that is rolled."""
        match pool:
            case tree.Dice(count) | tree.Repeat(count):
                return count
            case tree.Group(members):
                return len(members)
            case tree.ModifiedDice(tree.Constant(count)):
                return count if not pool.explode or pool.explode.style == "compound" else None
            case tree.NamedPool(slot):
                return self._sizes[slot]
            case tree.Join(pools):
                sizes = list(map(self.size, pools))
                return None if None in sizes else sum(filter(None, sizes))
            case tree.Keep(inner, _, count):
                return None if self.size(inner) is None else count
            case tree.Drop(inner, lowest, highest):
                return None if (size := self.size(inner)) is None else size - lowest - highest
        return None


def depth_of(node: Node) -> int:
    return max(depth for _, depth in _parts(node))


def _parts(node: Node) -> list[tuple[tree.Placed, int]]:
    """Everything in a node, with its depth, found without recursion."""
    parts: list[tuple[tree.Placed, int]] = [(node, 1)]
    for part, depth in parts:
        below = depth + (not isinstance(part, tree.Step))
        for field in vars(part).values():
            for child in field if isinstance(field, tuple) else (field,):
                if isinstance(child, tree.Placed):
                    parts.append((child, below))
    return parts
