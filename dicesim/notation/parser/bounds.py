"""What a roll can come to: refuses overflow, division by zero and too many dice."""

from bisect import bisect_left
from math import ceil, gcd, lgamma, log
from typing import assert_never

from dicesim.core import limits
from dicesim.notation.parser import intervals, tree
from dicesim.notation.parser.faces import faces_meeting, without
from dicesim.notation.parser.intervals import COUNTLESS, Bounds, PoolBounds, between, checked, counted
from dicesim.notation.parser.mistakes import Mistake
from dicesim.notation.parser.tree import ModifiedDice, Node, Pool

# For one die, so that all the dice of a roll together stay under 1e-30.
BEYOND_BOUNDS = 1e-31 / limits.DICE_IN_A_ROLL
_MOST_MEMBERS_SEEN = 100 * limits.DICE_IN_A_ROLL
_TRIALS_ROLLED_TOGETHER = 2048


def explosion_depth(dice: ModifiedDice) -> int:
    """A run of extra rolls that one die passes with a chance well under 1e-30."""
    faces = faces_meeting(dice.die, dice.explode.condition) if dice.explode else 0
    return ceil(log(BEYOND_BOUNDS) / log(faces / dice.die.sides)) if faces else 0


def most_rolls(again: tree.Again, unless: float = BEYOND_BOUNDS) -> int:
    """How often a total is rolled, but for a chance of `unless`."""
    if again.style == "once":
        return 2
    return 1 + ceil(log(unless) / log(min(again.chance, 1 - 1e-15)))


class Survey:
    """Finds the bounds of the parts of one roll. Each name's are found once, when it is bound."""

    def __init__(self) -> None:
        self._numbers: dict[int, Bounds] = {}
        self._pools: dict[int, PoolBounds] = {}
        self._bound: dict[int, Bounds] = {}
        self._ways: dict[int, int] = {}
        """How many ways the names up to each slot can fall together."""
        # Holds each node too, so that its id is not used again.
        self._known: dict[int, tuple[Node, Bounds]] = {}
        self._members_seen = 0

    def bind(self, binding: tree.Binding) -> Bounds:
        """What it takes to roll the binding. A use of its name rolls nothing."""
        slot, value = binding.slot, binding.value
        if slot not in self._bound:
            if isinstance(value, Pool):
                pool = self.pool(value)
                self._pools[slot] = pool._replace(sources=[checked(value.at, 0, 0, 0, 1, ())])
            self._bound[slot] = bounds = self.number(value)
            self._numbers[slot] = bounds._replace(dice=0)
            ways = self._pools[slot].hands if slot in self._pools else bounds.distinct
            self._ways[slot] = min(self._ways.get(slot - 1, 1) * (ways if bounds.dice else 1), COUNTLESS)
        return self._bound[slot]

    def remembered(self, node: Node) -> Bounds:
        """Find and keep the bounds of a part that will be met again inside a larger one."""
        self._known[id(node)] = node, self.number(node)
        return self._known[id(node)][1]

    def number(self, node: Node) -> Bounds:
        if known := self._known.get(id(node)):
            return known[1]
        match node:
            case tree.Constant(value):
                return checked(node.at, value, value, 0, 1, ())
            case tree.Dice(count, die):
                return intervals.of_dice(node.at, count, die)
            case tree.Sum(parts) | tree.Group(parts):
                return intervals.added(node.at, list(map(self.number, parts)))
            case ModifiedDice():
                number = self.number(node.count)
                total = intervals.total_of(node.at, self._seen(node.at, _modified(node, number)))
                return total._replace(distinct=min(total.distinct, _exploded_totals(node, number.high)))
            case tree.Keep() | tree.Drop() | tree.Repeat() | tree.Join():
                return intervals.total_of(node.at, self.pool(node))
            case tree.Again(operand):
                return _rolled_again(node, self.number(operand))
            case tree.Name(slot) | tree.NamedPool(slot):
                return self._numbers[slot]
            case tree.Let(bindings, body):
                parts_rolled = [*map(self.bind, bindings), result := self.number(body)]
                whole = checked(node.at, 0, 0, 0, 1, parts_rolled)
                # A result that rolls nothing of its own is settled by the names.
                distinct = min(result.distinct, COUNTLESS if result.dice else self._ways[bindings[-1].slot])
                return result._replace(dice=whole.dice, magnitude=whole.magnitude, distinct=distinct)
            case tree.Nth() | tree.Count() | tree.Matches():
                return self._summary(node)
            case tree.Compare() | tree.Logic() | tree.Not() | tree.If():
                return self._logic(node)
        return self._arithmetic(node)

    def pool(self, pool: Pool) -> PoolBounds:
        match pool:
            case tree.Dice(count, die):
                one = intervals.of_dice(pool.at, 1, die)
                source = one._replace(dice=counted(pool.at, count))
                return self._seen(pool.at, intervals.alike(one, count, count, [source]))
            case ModifiedDice():
                return self._seen(pool.at, _modified(pool, self.number(pool.count)))
            case tree.Group(members):
                counted(pool.at, len(members))
                return intervals.grouped(list(map(self.number, members)))
            case tree.Repeat(count, operand):
                one = self.number(operand)
                # A result without dice counts as one, or nested repeats would be work without a limit.
                source = one._replace(dice=counted(pool.at, count * max(1, one.dice)))
                return self._seen(pool.at, intervals.alike(one, count, count, [source]))
            case tree.Join(pools):
                return intervals.joined(pool.at, list(map(self.pool, pools)))
            case tree.NamedPool():
                return self._seen(pool.at, self._pools[pool.slot])
            case tree.Keep() | tree.Drop():
                return _selected(pool, self.pool(pool.pool))
        assert_never(pool)

    def _seen(self, at: int, pool: PoolBounds) -> PoolBounds:
        """Limits the work that names would otherwise multiply without rolling a die."""
        # An explosion's full depth is hardly ever reached, but a rolled count may well be.
        self._members_seen += max(min(pool.most, limits.DICE_IN_A_ROLL), pool.fewest)
        if self._members_seen > _MOST_MEMBERS_SEEN:
            raise Mistake(
                at, f"This looks at over {_MOST_MEMBERS_SEEN:,} members of pools. Use fewer or smaller pools."
            )
        return pool

    def _arithmetic(
        self, node: tree.Negate | tree.Absolute | tree.Product | tree.Extreme | tree.Twice
    ) -> Bounds:
        match node:
            case tree.Negate(operand):
                inner = self.number(operand)
                return inner._replace(low=-inner.high, high=-inner.low)
            case tree.Absolute(operand):
                inner = self.number(operand)
                low, high = max(inner.low, -inner.high, 0), max(inner.high, -inner.low)
                step = 1 if inner.low < 0 < inner.high else inner.step
                distinct = min(inner.distinct, high - low + 1)
                return inner._replace(low=low, high=high, step=step, distinct=distinct)
            case tree.Product(first, steps):
                bounds = self.number(first)
                for factor in steps:
                    bounds = intervals.stepped(bounds, factor, self.number(factor.operand))
                return bounds
            case tree.Extreme(end, operands):
                each, pick = list(map(self.number, operands)), max if end == "highest" else min
                low, high = pick(part.low for part in each), pick(part.high for part in each)
                distinct = sum(part.distinct for part in each)
                return checked(node.at, low, high, intervals.shared_step(each), distinct, each)
            case tree.Twice(_, operand):
                inner = self.number(operand)
                return inner._replace(dice=counted(node.at, 2 * inner.dice))
        assert_never(node)

    def _summary(self, node: tree.Nth | tree.Count | tree.Matches) -> Bounds:
        pool = self.pool(node.pool)
        if isinstance(node, tree.Matches):
            return between(node.at, min(1, pool.fewest), pool.most, pool.sources)
        if isinstance(node, tree.Count):
            parts = [*pool.sources, self.number(node.target)]
            return between(node.at, -pool.most if node.failure else 0, pool.most, parts)
        zero = between(node.at, 0, 0, pool.sources)
        if node.rank > pool.most:
            return zero
        index = -node.rank if pool.fewest == pool.most else 0
        member = checked(node.at, pool.lows[index], pool.highs[index], pool.step, pool.values, pool.sources)
        return member if node.rank <= pool.fewest else intervals.one_of(node.at, [member, zero], [member])

    def _logic(self, node: tree.Compare | tree.Logic | tree.Not | tree.If) -> Bounds:
        match node:
            case tree.Compare(operator, left, right):
                parts = [self.number(left), self.number(right)]
                must, may = intervals.compared(operator, *parts)
            case tree.Logic(word, operands):
                parts, pick = list(map(self.number, operands)), min if word == "and" else max
                must, may = map(pick, zip(*map(intervals.truth, parts), strict=True))
            case tree.Not(operand):
                parts = [self.number(operand)]
                may, must = (1 - holds for holds in intervals.truth(parts[0]))
            case tree.If(condition, then, otherwise):
                parts = [self.number(condition), self.number(then), self.number(otherwise)]
                return intervals.one_of(node.at, parts[1:], parts)
        return between(node.at, must, may, parts)


def _rolled_again(again: tree.Again, one: Bounds) -> Bounds:
    # The kernel goes on until the slowest trial of a block is done.
    dice = one.dice * most_rolls(again, 1 / _TRIALS_ROLLED_TOGETHER)
    if dice > limits.DICE_IN_A_ROLL:
        raise Mistake(
            again.at,
            f"Rolling this total again can take more than the limit of {limits.DICE_IN_A_ROLL:,} dice. "
            "Roll fewer, or roll again on fewer totals.",
        )
    one = one._replace(dice=dice)
    if again.style != "explode":
        return one
    rolls = most_rolls(again)
    low, high = min(one.low, rolls * one.low), max(one.high, rolls * one.high)
    return checked(again.at, low, high, gcd(one.step, one.low), COUNTLESS, [one])


def _selected(node: tree.Keep | tree.Drop, whole: PoolBounds) -> PoolBounds:
    if isinstance(node, tree.Keep):
        fewest, most = min(node.count, whole.fewest), min(node.count, whole.most)
        start = whole.most - most if node.end == "highest" else 0
    else:
        start, dropped = node.lowest, node.lowest + node.highest
        fewest, most = max(0, whole.fewest - dropped), max(0, whole.most - dropped)
    if whole.fewest == whole.most:
        return intervals.ranks(whole, start, start + most)
    return intervals.resized(node.at, whole, fewest, most)


def _modified(dice: ModifiedDice, count: Bounds) -> PoolBounds:
    if count.low < 0:
        raise Mistake(
            dice.count.at, "The number of dice may be negative. Keep it at 0 or more, as in (max(0, d6-3))d6."
        )
    rolls = ceil(counted(dice.at, count.high) * _expected_rolls(dice))
    if rolls > limits.DICE_IN_A_ROLL:
        raise Mistake(
            dice.at,
            f"With its rerolls and explosions this rolls about {rolls:,} dice, more than the limit of "
            f"{limits.DICE_IN_A_ROLL:,} dice. Roll fewer, or roll again on fewer faces.",
        )
    depth = explosion_depth(dice)
    member = _member(dice, depth)
    each = 1 if dice.explode and dice.explode.style == "compound" else 1 + depth
    return intervals.alike(member, count.low, count.high * each, [count, member._replace(dice=rolls)])


def _exploded_totals(dice: ModifiedDice, most: int) -> int:
    """How many totals there are, given that many dice never all explode as far as one may."""
    depth = explosion_depth(dice)
    if not (dice.explode and depth and most):
        return COUNTLESS
    chance = faces_meeting(dice.die, dice.explode.condition) / dice.die.sides

    def is_negligible(extra: int) -> bool:
        """Some `extra` of the first `most + extra - 1` rolls would all have to explode."""
        choices = lgamma(most + extra) - lgamma(most) - lgamma(extra + 1)
        return choices + extra * log(chance) < log(BEYOND_BOUNDS)

    # A reroll can make each die's first explosion certain.
    rolls = most * (2 if dice.reroll else 1) + bisect_left(range(most * depth), True, key=is_negligible)
    ends = (0, dice.die.low - 1, dice.die.high, dice.minimum or 0, dice.maximum or 0)
    return rolls * (max(ends) - min(ends)) + 1


def _expected_rolls(dice: ModifiedDice) -> float:
    """Count the rolls of one die. A reroll is taken not to change the first explosion's chance."""
    sides, rolls = dice.die.sides, 1.0
    if dice.reroll:
        faces = faces_meeting(dice.die, dice.reroll.condition)
        rolls += faces / (sides if dice.reroll.once else sides - faces)
    if dice.explode:
        faces = faces_meeting(dice.die, dice.explode.condition)
        rolls += faces / (sides - faces)
    return rolls


def _member(dice: ModifiedDice, depth: int) -> Bounds:
    die, reroll = dice.die, dice.reroll
    first = without(die, reroll.condition) if reroll and not reroll.once else die
    plain = intervals.of_dice(dice.at, 1, die)
    low, high, values = first.low, first.high, plain.distinct
    match dice.explode.style if dice.explode and depth else None:
        case "separate":
            low, high = die.low, die.high
        case "penetrating":
            low, high, values = die.low - 1, die.high, 2 * values
        case "compound":
            low, high = low + depth * min(0, die.low), high + depth * max(0, die.high)
            values = intervals.hands(depth + 1, values + 1)
    raw = checked(dice.at, low, high, 1, values, [plain])
    if dice.minimum is not None:
        low, high = max(low, dice.minimum), max(high, dice.minimum)
    if dice.maximum is not None:
        low, high = min(low, dice.maximum), min(high, dice.maximum)
    return checked(dice.at, low, high, 1, values, [raw])
