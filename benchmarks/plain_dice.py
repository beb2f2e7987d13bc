"""What the dice cost a game in plain Python, in CPU time, each taken by turns with its baseline."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from benchmarks import plain_games
from benchmarks.measure import Row, least_cpu_seconds, speed_row
from benchmarks.own_solver import GAMES, rules_of
from dicesim.own_game.dice.streams import BLOCK, StreamDice

_PLAIN_GAMES = Path(plain_games.__file__).read_text(encoding="utf-8")
_KEY = "0" * 32
_TURNS = 12
_LOOPS, _FIGHTS, _DUELS = 1_024, 1_024, 8_192


class Work(NamedTuple):
    """Its time is that of one call less that of another."""

    whole: Callable[[], object]
    less: Callable[[], object] = tuple


def rows() -> Iterator[Row]:
    same_dice = "the same dice by `dice.d`"
    yield _throw_row('`dice.total("2d6+4")`', _loops("by_total"), same_dice, _loops("two_dice"))
    yield _throw_row(
        '`dice.total("4d6kh3")`', _loops("by_total", roll="4d6kh3"), same_dice, _loops("best_three")
    )
    for what, game, baseline, by_random in (
        ("`dice.d(6)`", "by_d", "`int(random.random() * 6) + 1`", plain_games.d_by_random),
        ("`dice.chance(0.3)`", "by_chance", "`random.random() < 0.3`", plain_games.chance_by_random),
        ("`dice.choice` with four weights", "by_weights", "`random.choices`", plain_games.weights_by_random),
        ("`dice.shuffle`, for each card", "by_shuffle", "`random.shuffle`", plain_games.shuffle_by_random),
    ):
        yield _throw_row(what, _loops(game), baseline, Work(partial(_repeat, by_random)))
    yield _share_of_a_fight()
    duel = GAMES.replace("model\ndef duel", "model(compiled=False)\ndef duel")
    for game, text, count in (("duel", duel, _DUELS), ("fight", _PLAIN_GAMES, _FIGHTS)):
        paired, alone = _quickest(*(_trials(game, text, count, paired=each) for each in (True, False)))
        yield speed_row(f"paired trials of the {game}", count / paired, "independent", count / alone)


def _trials(game: str, text: str, count: int, **sweep: Any) -> Work:
    """The first block is taken off. It bears the start, which a real shard spreads over a second."""
    rules = rules_of(game, text, **sweep)
    more, fewer = (partial(rules.totals, _KEY, 0, trials) for trials in (count + BLOCK, BLOCK))
    fewer()  # Loads the game and the kernels.
    return Work(more, less=fewer)


def _loops(game: str, **params: Any) -> Work:
    return _trials(game, _PLAIN_GAMES, _LOOPS, params=params)


def _repeat(loop: Callable[[], object]) -> None:
    for _ in range(_LOOPS):
        loop()


def _quickest(*works: Work) -> list[float]:
    """Return the least CPU time of each."""
    calls = [call for work in works for call in work]
    least = dict(zip(calls, least_cpu_seconds(calls, _TURNS), strict=True))
    return [least[work.whole] - least[work.less] for work in works]


def _throw_row(what: str, ours: Work, baseline_name: str, baseline: Work) -> Row:
    own, theirs = (seconds * 1e9 / _LOOPS / plain_games.THROWS for seconds in _quickest(ours, baseline))
    return Row(what, f"{own:,.0f} ns", f"{baseline_name}: {theirs:,.0f} ns", own / theirs)


def _share_of_a_fight() -> Row:
    """The game's own time is that of the same fights with their throws read from a list, less the reading."""
    results = _results_of_throws()

    def fights() -> None:
        read = partial(next, iter(results))
        dice: Any = SimpleNamespace(d=read, total=read, chance=read, choice=lambda faces: faces[read(faces)])
        for _ in range(_FIGHTS):
            plain_games.fight(dice)

    def reading() -> None:
        read = partial(next, iter(results))
        for result in results:
            read(result)

    works = _trials("fight", _PLAIN_GAMES, _FIGHTS), Work(fights, less=reading)
    whole, own = (seconds * 1e6 / _FIGHTS for seconds in _quickest(*works))
    baseline = f"the whole fight: {whole:.1f} µs"
    return Row("dicesim's part of a fight with classes", f"{whole - own:.1f} µs", baseline, 1 - own / whole)


def _results_of_throws() -> list[Any]:
    """Play the same fights as the sweep does, and return what each throw gave. A choice gives its index."""
    results: list[Any] = []

    def noted(method: str, argument: Any) -> Any:
        results.append(getattr(stream, method)(argument))
        return results[-1]

    dice: Any = SimpleNamespace(**{method: partial(noted, method) for method in ("d", "total", "chance")})
    dice.choice = lambda faces: faces[noted("choice", range(len(faces)))]
    for trial in range(BLOCK, BLOCK + _FIGHTS):
        if trial % BLOCK == 0:
            stream = StreamDice(_KEY, trial // BLOCK)
        plain_games.fight(dice)
    return results
