"""Times what keeping trials costs a plain game: the worker's part, and then the driver's."""

import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Row
from dicesim.core.kept import Rows
from dicesim.store.folder import Folder
from dicesim.store.kept import write_packs
from dicesim.sweep.loading import load_sweep

_CELLS, _TRIALS, _RUNS = 5, 10_000, 3
_ONE_DIE = "import dicesim\n@dicesim.model\ndef play(dice) -> int:\n    return dice.d(6)\n"
_WALK = """import dicesim
@dicesim.model
def play(dice) -> list[int]:
    squares = [0]
    while squares[-1] < 70:
        squares.append(squares[-1] + dice.d(6))
    return squares
"""


def rows() -> Iterator[Row]:
    chutes = files("dicesim.configs.games").joinpath("chutes_and_ladders.py").read_text(encoding="utf-8")
    yield _row("Chutes and Ladders", chutes.replace("compiled=True", "compiled=False"))
    yield _row("a game of one die", _ONE_DIE)
    yield _row("a list with a number for each throw", _WALK)


def _row(what: str, source: str) -> Row:
    """Every trial is kept, which is the dearest case. It is timed apart, since noise would hide it."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "game.py")
        path.write_text(source, encoding="utf-8")
        [rules] = load_sweep({"model": f"{path}:play", "trials": _TRIALS}).rules.values()
        playing, keeping = [0.0] * _RUNS, [0.0] * _RUNS
        for run in range(_RUNS):
            kept = {}
            for key in (f"{cell:032x}" for cell in range(_CELLS)):
                began = time.process_time()
                columns = rules.trials(key, 0, _TRIALS)
                rules.count(columns, 0)
                played = time.process_time()
                kept[key] = Rows.of([column.tolist() for column in columns.values()])
                playing[run] += played - began
                keeping[run] += time.process_time() - played
            began = time.process_time()
            write_packs(Folder(folder), kept)
            keeping[run] += time.process_time() - began
    ours, baseline = min(keeping), min(playing)
    against = f"playing them: {1000 * baseline:,.1f} ms"
    title = f"Keeping {_CELLS} cells of {_TRIALS:,} trials: {what}"
    return Row(title, f"{1000 * ours:,.1f} ms", against, ours / baseline)
