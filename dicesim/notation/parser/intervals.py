"""Interval arithmetic on what numbers and pools can come to."""

from collections.abc import Sequence
from math import comb, gcd
from typing import NamedTuple

from dicesim.core import limits
from dicesim.notation.parser.mistakes import Mistake
from dicesim.notation.parser.tree import Comparator, Die, Step

LARGEST = 2**63 - 1
COUNTLESS = 2**64


class Bounds(NamedTuple):
    """Every value is `low` plus a multiple of `step`, up to `high`. Not every such value need occur.

    Where dice explode, a trial passes these bounds with a chance under 1e-30.
    """

    low: int
    high: int
    step: int
    distinct: int
    dice: int
    """How many are rolled, counting rerolls and explosions at their expected number."""
    magnitude: int
    """The greatest size of any number met on the way."""
    never_zero: bool = False


class PoolBounds(NamedTuple):
    lows: list[int]
    highs: list[int]
    """These and `lows` bound the lowest member, the second lowest, and so on.

    Where the size varies, each has one entry, which holds for every member.
    """
    fewest: int
    most: int
    step: int
    """The step divides the difference between any two values that members can take."""
    values: int
    """A member has at most this many different values."""
    hands: int
    """The pool has at most this many different sets of members."""
    sources: Sequence[Bounds]
    """What was rolled to make the pool."""


def too_large(at: int) -> Mistake:
    return Mistake(at, f"This may pass the largest number allowed, ±{LARGEST:,}. Use smaller numbers.")


def checked(at: int, low: int, high: int, step: int, distinct: int, parts: Sequence[Bounds]) -> Bounds:
    magnitude = max(high, -low, *(part.magnitude for part in parts))
    if magnitude > LARGEST:
        raise too_large(at)
    distinct = min(distinct, (high - low) // (step or 1) + 1)
    never_zero = low > 0 or high < 0 or (step > 0 and low % step != 0)
    dice = counted(at, sum(part.dice for part in parts))
    return Bounds(low, high, step, distinct, dice, magnitude, never_zero)


def between(at: int, low: int, high: int, parts: Sequence[Bounds]) -> Bounds:
    return checked(at, low, high, int(low < high), high - low + 1, parts)


def counted(at: int, dice: int) -> int:
    if dice > limits.DICE_IN_A_ROLL:
        raise Mistake(at, f"This rolls more than the limit of {limits.DICE_IN_A_ROLL:,} dice. Roll fewer.")
    return dice


def of_dice(at: int, count: int, die: Die) -> Bounds:
    faces = sum(run.high - run.low + 1 for run in die.runs)
    step = 1 if faces > len(die.runs) else gcd(*(run.low - die.low for run in die.runs))
    rolled = Bounds(die.low, die.high, step, faces, counted(at, count), max(die.high, -die.low))
    if count == 1:
        return rolled._replace(never_zero=not any(run.low <= 0 <= run.high for run in die.runs))
    return checked(at, count * die.low, count * die.high, step, hands(count, faces), [rolled])


def added(at: int, each: Sequence[Bounds]) -> Bounds:
    lows, highs = [part.low for part in each], [part.high for part in each]
    return _total(at, lows, highs, gcd(*(part.step for part in each)), combinations(each), each)


def _total(
    at: int, lows: list[int], highs: list[int], step: int, distinct: int, parts: Sequence[Bounds]
) -> Bounds:
    # Covers every partial sum, so that the kernel and the solver may add in any order.
    partial = max(sum(high for high in highs if high > 0), -sum(low for low in lows if low < 0))
    if partial > LARGEST:
        raise too_large(at)
    total = checked(at, sum(lows), sum(highs), step, distinct, parts)
    return total._replace(magnitude=max(total.magnitude, partial))


def stepped(left: Bounds, step: Step, right: Bounds) -> Bounds:
    ends, distinct = (left.low, left.high), left.distinct * right.distinct
    if step.operator == "*":
        corners = [a * b for a in ends for b in (right.low, right.high)]
        stride = gcd(left.step * right.step, left.step * right.low, right.step * left.low)
        product = checked(step.at, min(corners), max(corners), stride, distinct, (left, right))
        return product._replace(never_zero=left.never_zero and right.never_zero)
    if not right.never_zero:
        raise Mistake(step.at, "This may divide by zero. Keep the divisor away from 0, as with max(1, d6-1).")
    divisors = [b for b in (right.low, -1, 1, right.high) if b and right.low <= b <= right.high]
    corners = [a // b if step.operator == "//" else -(-a // b) for a in ends for b in divisors]
    return checked(step.at, min(corners), max(corners), 1, distinct, (left, right))


def one_of(at: int, each: Sequence[Bounds], parts: Sequence[Bounds]) -> Bounds:
    low, high = min(part.low for part in each), max(part.high for part in each)
    either = checked(at, low, high, shared_step(each), sum(part.distinct for part in each), parts)
    return either._replace(never_zero=all(part.never_zero for part in each))


def truth(bounds: Bounds) -> tuple[int, int]:
    """Return whether a number must count as true, and whether it may."""
    return int(bounds.never_zero), int(bool(bounds.low or bounds.high))


def compared(operator: Comparator, left: Bounds, right: Bounds) -> tuple[int, int]:
    """Whether the comparison must hold, and whether it may."""
    possible = {
        "<": left.low < right.high,
        "=": left.low <= right.high and right.low <= left.high,
        ">": left.high > right.low,
    }
    holds = [sign in operator.replace("!=", "<>") for sign, can in possible.items() if can]
    return int(all(holds)), int(any(holds))


def alike(member: Bounds, fewest: int, most: int, sources: Sequence[Bounds]) -> PoolBounds:
    """A pool whose members all have the same bounds."""
    # Being absent is one more thing that a member can be.
    entries, states = (most, member.distinct) if fewest == most else (1, member.distinct + 1)
    lows, highs = [member.low] * entries, [member.high] * entries
    return PoolBounds(lows, highs, fewest, most, member.step, member.distinct, hands(most, states), sources)


def grouped(each: Sequence[Bounds]) -> PoolBounds:
    lows, highs = sorted(part.low for part in each), sorted(part.high for part in each)
    values = sum(part.distinct for part in each)
    return PoolBounds(lows, highs, len(each), len(each), shared_step(each), values, combinations(each), each)


def joined(at: int, pools: Sequence[PoolBounds]) -> PoolBounds:
    fewest, most = counted(at, sum(pool.fewest for pool in pools)), sum(pool.most for pool in pools)
    lows = sorted(low for pool in pools for low in pool.lows)
    highs = sorted(high for pool in pools for high in pool.highs)
    step = gcd(*(gcd(pool.step, pool.lows[0] - lows[0]) for pool in pools if pool.lows))
    if fewest < most:
        lows, highs = lows[:1], highs[-1:]
    sets = 1
    for pool in pools:
        sets = min(sets * pool.hands, COUNTLESS)
    sources = [checked(at, 0, 0, 0, 1, [source for pool in pools for source in pool.sources])]
    return PoolBounds(lows, highs, fewest, most, step, sum(pool.values for pool in pools), sets, sources)


def ranks(pool: PoolBounds, start: int, stop: int) -> PoolBounds:
    """Some members of a pool of fixed size, counted from the lowest."""
    size = stop - start
    return pool._replace(
        lows=pool.lows[start:stop],
        highs=pool.highs[start:stop],
        fewest=size,
        most=size,
        hands=min(pool.hands, hands(size, pool.values)),
    )


def resized(at: int, pool: PoolBounds, fewest: int, most: int) -> PoolBounds:
    """Some members of a pool whose size varies."""
    member = Bounds(pool.lows[0], pool.highs[0], pool.step, pool.values, 0, 0)
    return alike(member, fewest, counted(at, most) if fewest == most else most, pool.sources)


def total_of(at: int, pool: PoolBounds) -> Bounds:
    if pool.fewest == pool.most:
        return _total(at, pool.lows, pool.highs, pool.step, pool.hands, pool.sources)
    (low,), (high,), sizes = pool.lows, pool.highs, (pool.fewest, pool.most)
    least, greatest = min(size * low for size in sizes), max(size * high for size in sizes)
    return checked(at, least, greatest, gcd(pool.step, low), pool.hands, pool.sources)


def shared_step(each: Sequence[Bounds]) -> int:
    return gcd(*(gcd(part.step, part.low - each[0].low) for part in each))


def combinations(each: Sequence[Bounds]) -> int:
    ways = 1
    for part in each:
        ways = min(ways * part.distinct, COUNTLESS)
    return ways


def hands(count: int, faces: int) -> int:
    """How many unordered results `count` like dice have."""
    return COUNTLESS if min(count, faces - 1) > 64 else min(comb(count + faces - 1, count), COUNTLESS)
