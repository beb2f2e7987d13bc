"""The pieces of generated programs, by theme. A program keeps to a few themes, so that its pieces meet.

Every expression is an int or a bool, and `xs`, `ys` and `queue` are never empty. These are filled in:

    $E  any expression      $T  one that throws dice    $K  a key from 0 to 2    $C  a condition
    $N  an int variable     $L  a list variable         $I  a new name           $B  a block
    $O  a block in a loop   $R  a return statement
"""

import re
from typing import NamedTuple


class Theme(NamedTuple):
    values: list[str]
    throws: list[str]
    statements: list[str]
    readings: list[str]
    """For the result. Some see all of the theme's state, and others are blind to its order."""


def _split(text):
    return [part.strip() for part in re.split(r"[;\n]", text) if part.strip()]


def _theme(values="", throws="", statements="", readings="", blocks=()):
    return Theme(_split(values), _split(throws), [*_split(statements), *blocks], _split(readings))


BASIC = _theme(
    values="a; b; a; b; 1; 2; 0; True; isinstance(a, bool); min($E, 2); abs($E)",
    throws="""dice.d(2); dice.d(2); dice.d(3); small(dice); small(dice); dice.chance(0.25)
        dice.choice([0, 0, 2]); dice.choice([1, 2], [1, 3]); dice.choice([$E, 1]); dice.d($K + 1)
        sum(dice.roll(2, 2)); hit(dice, $E)""",
    statements="$N = $E; $N = $T; a, b = b, $E; $N += $E; total += $E; total -= $E; $T",
    readings="total; a; b; total + a",
)
BLOCKS = [
    "if $C:\n    $B",
    "if $C:\n    $B\nelse:\n    $B",
    "if $C:\n    $B\nelif $C:\n    $R",
    "if $C:\n    $R",
    "for _ in range(2):\n    $O",
    "for _ in range(2):\n    $O",
    "for $N in range($K):\n    $O",
    "for _ in range(2):\n    $O\n    if $C:\n        break\nelse:\n    $B",
    "$I = 0\nwhile $I < 2 and $C:\n    $I += 1\n    $O",
    "$I = 0\nwhile True:\n    $I += 1\n    if $I > 2 or $C:\n        break\n    $O",
]
DECISIONS = _split("""dice.decide([0, 1, 2]); dice.decide([0, 1]); dice.decide([a, 1], lowest=True)
    dice.decide([$E, 2]); dice.decide(range(2), lowest=a > 1); (dice.decide(["hit", "stand"]) == "hit")
    pick(dice, (1, 2)); pick(dice, [0, b], lowest=True); reroll(dice)
    (dice.d(3) if dice.decide([True, False]) else 2)""")
_SEARCH = "for $N in range(2):\n            if $T == 1:\n                $R"

THEMES = {
    "counters": _theme(
        statements="gold += $T; gold += $T; gold -= $E; gold = 0; rounds += 1; rounds += $C; gold *= 2",
        blocks=["if $T == 1:\n    gold = 0", "if $C:\n    rounds = $E", "if $C:\n    gold += 2"],
        readings="gold; gold; gold; rounds; gold + rounds; 2 * gold - 1",
    ),
    "lists": _theme(
        values="""len($L); $L[0]; $L[-1]; sum($L); max($L); sorted($L)[0]; $L.count($E); (xs is ys)
            (xs == ys); (xs < ys); sum($L[1:]); sum($L[:$K]); $L[::-1][0]; xs.index(max(xs))
            ($E in $L); xs[$E % len(xs)]; ($L.pop() if len(xs) > 1 < len(ys) else 0); note($L, $E)
            sum(x * y for x, y in zip(xs, ys))""",
        throws="stash(dice, $L); dice.choice($L[:3]); len([x for x in $L[:2] if dice.d(2) == 1])",
        statements="""$L.append($E); $L.append($T); ys = list(xs); ys = xs; ys = xs[:]; $L = [$E, $E]
            $L[0] = $E; $L[-1] += $E; $L.sort(); $L.sort(reverse=True); $L.reverse(); $L += [$E]; $L *= 2
            $L = [x + $E for x in $L[:2]]; $L = dice.roll(2, 2); $L = $L + [$E]; $L[:1] = [$E, 1]
            $L[1:] = $L[:1]; del $L[1:2]; $L.insert($K, $E); $L.extend([$E, 1]); $L = $L[-2:]
            $L.extend(dice.roll(2, 2)); a, *ys = [$E, *xs]; xs[0], xs[-1] = xs[-1], xs[0]""",
        blocks=[
            "if 1 in xs[1:]:\n    xs.remove(1)",
            "if len(ys) > 1:\n    del ys[0]",
            "for $N in $L[:2]:\n    $O",
            "for a, b in enumerate($L[:2]):\n    $O",
        ],
        readings="checksum(xs); checksum(ys); sum(xs); sum(ys); len(ys); xs[0]; max(xs)",
    ),
    "grids": _theme(
        values="grid[0][0]; grid[$E % 2][-1]; sum(map(sum, grid)); (grid[0] is grid[1])",
        statements="""grid[$E % 2][0] = $E; grid[$T % 2][-1] += $E; grid[$E % 2].append($T); grid.reverse()
            grid[0] = grid[1]; grid = [row[:] for row in grid]; grid[1] += [$E]; grid.sort()""",
        readings="checksum(grid[0] + grid[1]); sum(grid[0]); sum(map(sum, grid))",
    ),
    "hands": _theme(
        values="sum(hand); len(hand); max(hand, default=0); hand.count(1)",
        statements="""hand.append($T); hand.append($T); hand.append(small(dice)); hand.append($E)
            hand += [$T]; hand.extend(dice.roll(2, 2)); hand = hand + [$E]; hand.clear()
            hand = sorted(hand)[-2:]""",
        blocks=["while len(hand) < 3 and $C:\n    hand.append($T)"],
        readings="sum(hand); sum(hand); len(set(hand)); checksum(sorted(hand)); sum(hand[:1])",
    ),
    "rolls": _theme(
        values="""sum(throw); max(throw); sum(same); throw.count($E); len(set(throw)); sum(kept); len(same)
            sum(face > a for face in throw); sum(sorted(throw)[1:]); max(Counter(throw).values()); throw[0]
            sum(throw[:2])""",
        throws="""max(dice.roll(2, 3)); dice.roll(2, 2)[1]; sorted(dice.roll(2, 3))[0]
            dice.roll(2, 2).count(1); len(set(dice.roll(2, 2))); sum(dice.roll($K, 2))
            len([face for face in dice.roll(2, 2) if face > a]); sum(dice.roll(3, 2)[:2])""",
        statements="""throw = dice.roll(2, 2); kept = [face for face in throw if face > $E]; same = throw
            kept = [face for face in dice.roll(2, 3) if face <= 2]; throw *= 2; same *= 2; throw += [$E]
            throw.sort(); throw[0] = $T; same.append($E); kept = sorted(throw)[-2:]; kept = throw[1:]
            a, b = dice.roll(2, 2); throw = [dice.d(2) if face == 1 else face for face in throw[:2]]""",
        blocks=["for $N in throw[:2]:\n    $O", "for face in throw:\n    total = 2 * total + face"],
        readings="sum(throw); sum(same); sum(same); sum(kept); len(kept); checksum(throw); checksum(kept)",
    ),
    "sets": _theme(
        values="len(seen); ($E in seen); sum(seen); min(seen, default=0); (seen <= {1, 2})",
        statements="""seen.add($E); seen.add($T); seen.add(small(dice)); seen.discard($E); seen |= {$E}
            seen ^= {$E}; seen -= {$E}; seen &= {1, $E}; seen.update([$E, 2]); seen = {x + 1 for x in seen}
            mark($T)""",
        readings="len(seen); len(seen); sum(seen); checksum(sorted(seen))",
    ),
    "dicts": _theme(
        values="""tally.get($K, 0); sum(tally.values()); next(iter(tally), 0); len(tally); ($K in tally)
            tally.pop($K, 0); tally.setdefault($K, $E); max(tally, key=tally.get, default=0)""",
        statements="""tally[$K] = $E; tally[1] = tally.get(1, 0) + $T; changes.append(($K, $T))
            changes.append((1, $T)); tally.update(changes); tally.update(changes); tally.update({$K: $E})
            tally.update([($K, $E), ($K, $E)]); tally |= {$K: $E}; tally |= changes; tally = dict(changes)
            tally.setdefault($K, $E); tally.pop($K, None); tally = {k: v + $E for k, v in tally.items()}""",
        blocks=["if tally:\n    a, b = tally.popitem()", "for a, b in list(tally.items())[:2]:\n    $O"],
        readings="tally.get(1, 0); checksum(tally.values()); checksum(tally); sum(tally.values())",
    ),
    "defaultdicts": _theme(
        values="counts[$K]; len(counts); counts.get($K, 0); len(groups[$K]); ($K in counts)",
        statements="""counts[$K] += 1; counts[$T] += $E; groups[$K].append($E); counts.pop($K, 0)
            print("ones:", counts[1]); print(f"{counts[$K]} of {len(groups[2])}"); counts[$K]""",
        readings="len(counts); len(counts) + len(groups); checksum(counts.values()); checksum(groups[1])",
    ),
    "tallies": _theme(
        values="bins[$K]; len(bins); bins.total(); max(bins.values(), default=0); sum(bins.elements())",
        statements="""bins[$K] += 1; bins[$T] -= 1; bins.update([$K, $K]); bins.update(dice.roll(2, 2))
            bins.subtract([$K]); bins += Counter([$K]); bins -= Counter([$K]); del bins[$K]""",
        readings="len(bins); bins[1]; checksum(bins); sum(key for key, _ in bins.most_common(1))",
    ),
    "deques": _theme(
        values="queue[0]; queue[-1]; len(queue); sum(queue); (queue.popleft() if len(queue) > 1 else 0)",
        statements="""queue.append($E); queue.appendleft($T); queue.rotate($E); queue.extend([$E, 1])
            queue.append(queue.popleft() + $T); queue[0] += $E; queue.reverse()""",
        readings="checksum(queue); sum(queue); queue[0]",
    ),
    "prints": _theme(
        statements="""print($E); print("threw", $T); print(f"{$E} and {$T:>2}"); print(a, total, sep=", ")
            print(note(xs, $E)); print(f"{hero.hurt()} left"); print(meter()); print(counts[$K], end="")
            print(len(xs) > 1 and xs.pop()); print(a := $E); b = len(f"{$T * 5}"); print(*stream)""",
        readings="checksum(xs); hero.health; meter(0); len(counts); next(stream, 5)",
    ),
    "decks": _theme(
        values="len(deck); len(bag); sum(hand)",
        throws="""(deck.pop() if deck else 0); (deck.pop() if deck else 0); (deck.pop(0) if deck else 0)
            (dice.draw(bag) if bag else 0); shoe.deal()""",
        statements="bag.append($K); hand.append(shoe.deal())",
        blocks=[
            "if deck:\n    hand.append(deck.pop())",
            "for _ in range(min(len(deck), 2)):\n    hand.append(deck.pop())",
            "while deck and $C:\n    total += deck.pop() if deck else 0",
        ],
        readings="sum(hand); sum(hand); checksum(hand); len(deck); sum(bag)",
    ),
    "dataclasses": _theme(
        values="hero.health; hero.load; hero.hurt($E); len(hero.items); monster.power; (hero == Hero())",
        throws="monster.bite; Monster(dice, bonus=$E).power; stash(dice, hero.items); hero.hurt(damage=$T)",
        statements="""hero.health -= $E; hero.items = xs; hero.items.append($T); hero.hurt($T); wound($T)
            hero = Hero($E); monster = Monster(dice, $E); monster.power += $E; wound = hero.hurt""",
        blocks=["match hero:\n    case Hero(health=1):\n        $B\n    case Hero(b, [a, *_]):\n        $B"],
        readings="hero.health; hero.load; checksum(hero.items); monster.power",
    ),
    "classes": _theme(
        values="runner.square; purse.coins; bool(purse); (purse < Purse($E)); (purse + $E).coins",
        throws="runner.run(); runner.run(extra=$E); purse.gamble(dice); Sprinter(dice).square",
        statements="""runner.run($E); runner.square += $E; runner.stride = $K; purse += $E; purse.coins -= $E
            purse = purse + $T; purse.coins = $T; runner = Sprinter(dice); purse.gamble(dice)""",
        readings="runner.square; purse.coins; runner.square + purse.coins",
    ),
    "special methods": _theme(
        values="track[$E]; len(track); ($E in track); sum(track)",
        throws="track($E); track[$T]",
        statements="track[$E] = $E; track[$T] += $E; a, b = track",
        blocks=["with track:\n    $B", "for $N in track:\n    $O"],
        readings="checksum(track); track[0]",
    ),
    "closures": _theme(
        values="late(); meter(); meter($E); bump($E); bump(); log($E); twice(meter); (lambda x=$E: x + a)()",
        throws="die(2); twice(lambda: dice.d(2)); bump(step=$T); max([1, 2], key=lambda x: x * dice.d(2))",
        statements="""push($E); push($T); push = ys.append; xs = [$E]; bump($T); meter($T); a = $E
            late = lambda: b; late = lambda b=$E: b + a; meter = make_meter($E); log($T)
            late = [lambda: x for x in (a, b)][0]""",
        readings="late(); meter(0); total; checksum(xs); log(0)",
    ),
    "helpers": _theme(
        throws="""explode(dice); explode(dice, depth=$K); hit(dice); hit(dice, times=$E, bonus=$E)
            hit(dice, *[$E]); hit(dice, **dict(bonus=$E)); dice.total("1d2+1"); (b := $T); (0 < $T < $E)""",
    ),
    "generators": _theme(
        values="next(stream, 0); sum(stream); max(running([$E, a]))",
        throws="""sum(faces(dice, 2)); sum(dice.d(2) for _ in range(2)); next(faces(dice, 2))
            any(dice.d(2) == 1 for _ in range(2)); all(face > 1 for face in faces(dice, 2))
            next((x for x in range(2) if dice.chance(0.5)), 3)""",
        statements="stream = faces(dice, 2); stream = (x + a for x in (1, 2)); $N += next(stream, 0)",
        blocks=["for $N in faces(dice, 2):\n    $O", "for $N in running([1, b]):\n    $O"],
        readings="next(stream, 5)",
    ),
    "match": _theme(
        blocks=[
            "match $E:\n    case 1:\n        $B\n    case 0 | 2:\n        $B",
            "match $T:\n    case 1 if $C:\n        $B\n    case _:\n        $B",
            "match $E, $E:\n    case (1, b):\n        $B\n    case (a, _) if $C:\n        $R",
            "match dice.roll(2, 2):\n    case [1, a]:\n        $B\n    case [*_, 2]:\n        $B",
            f"match $T:\n    case 1 if $T > 0:\n        {_SEARCH}\n        $R\n    case _:\n        $R",
            f"match $T:\n    case 1 if $C:\n        {_SEARCH}\n    case _:\n        $B",
            f"match $E:\n    case 0:\n        $B\n    case b if $T > 0:\n        {_SEARCH}\n        $B",
        ],
    ),
    "try": _theme(
        blocks=[
            "try:\n    $B\n    $N = risk(dice, $E)\n    $B\nexcept Bust:\n    $B",
            "try:\n    $B\nfinally:\n    total += $E",
            "try:\n    $N = 4 // $K\nexcept ZeroDivisionError:\n    $B\nelse:\n    $B",
            "try:\n    $N = [1, 2][$E]\nexcept IndexError:\n    $R\nfinally:\n    b += 1",
            "try:\n    for _ in range(2):\n        total += risk(dice, 1)\n        $O\nexcept Bust:\n    $B",
            f"try:\n    if $C:\n        {_SEARCH}\nfinally:\n    a += 1",
            "try:\n    if $C:\n        raise Bust($E)\nexcept Bust as error:\n    b = error.args[0]",
        ],
    ),
}

PLOTS = {
    "counters": [
        ("if $T == 1:\n    gold = $E", "gold += $T", "gold"),
        ("gold -= $T", "for _ in range(2):\n    gold += $T", "gold"),
    ],
    "lists": [("for _ in range(2):\n    xs.append($T)", "xs[1:] = sorted(ys)", "checksum(xs)")],
    "hands": [("for _ in range(2):\n    hand.append($T)", "hand += [$E]", "sum(hand)")],
    "rolls": [
        ("same = throw", "throw *= 2", "sum(same)"),
        ("same = throw", "throw += [$E]", "sum(same)"),
        ("kept = [face for face in throw if face > 1]", "b = max(kept, default=0)", "len(kept) + b"),
    ],
    "dicts": [
        ("for _ in range(2):\n    changes.append(($K, $T))", "tally.update(changes)", "sum(tally.values())"),
        ("for _ in range(2):\n    changes.append((1, $T))", "tally.update(changes)", "tally.get(1, 0)"),
        ("for _ in range(2):\n    changes.append((1, $T))", "tally |= changes", "tally.get(1, 0)"),
    ],
    "tallies": [("for _ in range(2):\n    hand.append($T)", "bins.update(hand)", "checksum(bins)")],
    "deques": [("for _ in range(2):\n    hand.append($T)", "queue.extendleft(hand)", "queue[0]")],
    "decks": [("hand.append(shoe.deal())", "hand.append(shoe.deal())", "sum(hand)")],
}
"""An opening, a closing and a reading. A shortcut shows its faults when a value is used a throw later."""

_ONLY_PLAIN = {
    "seen decks": _theme(
        values="""(deck[0] if deck else 0); sum(deck[:2]); (1 in deck[:1])
            (deck.index(1) if 1 in deck else 0)""",
        throws="(deck.pop() if deck else 0); (dice.draw(deck) if deck else 0); dice.shuffle([a, 1])[0]",
        statements="""deck.append($K); deck.insert(0, $E); deck = deck[1:] + deck[:1]; del deck[:1]
            hand, deck = deck[:2], deck[2:]; deck.reverse(); deck.sort(); deck *= 2; hand += deck[-1:]
            deck[:1] = [$E]; hand = deck; deck += hand""",
        blocks=["for $N in deck[:2]:\n    $O", "if 1 in deck:\n    deck.remove(1)"],
        readings="checksum(deck); sum(hand); sum(deck); checksum(hand)",
    ),
}
PLAIN_THEMES = THEMES | _ONLY_PLAIN
"""In a deciding game a shuffled list is only popped, which the brute force can take for a bag."""

DECISIONS_BY_THEME = {
    "lists": _split(
        "dice.decide($L[:2]); dice.decide(sorted($L)[-2:], lowest=True); sum($L[:pick(dice, [0, 1])])"
    ),
    "rolls": _split(
        "dice.decide(throw[:2]); sum(dice.decide([throw[:1], throw[1:]])); throw[pick(dice, [0, -1])]"
    ),
    "hands": _split("dice.decide(hand[-1:] + [0]); sum(hand[dice.decide([0, 1]):])"),
    "sets": _split("dice.decide(sorted(seen | {0})[:2])"),
    "dicts": _split("dice.decide(list(tally)[:2] or [0])"),
    "classes": _split("pilot.steer()"),
}
