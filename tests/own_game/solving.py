"""Loads and solves games in this process."""

from pathlib import Path

from dicesim.core.datafiles import DataFiles
from dicesim.own_game.loading.finding import find_source
from dicesim.own_game.model import FunctionModel
from dicesim.own_game.states.solve import USUAL, solve_by

KEY = "5" * 32
HERE = Path(__file__).parent


def rules_of(game, function="play", **params):
    """`game` is a path, or the text of a file."""
    if isinstance(game, str):
        Path("game.py").write_text(game)
    files = DataFiles(Path.cwd())
    model = FunctionModel(find_source(f"{game if isinstance(game, Path) else 'game.py'}:{function}", files))
    return model.resolve(next(model.checked([params])), files)


def game_text(body, signature="dice", before=""):
    """A game that decides, and gives no `sees`, is declared to have no secrets."""
    lines = "".join(f"    {line}\n" for line in body.strip("\n").splitlines())
    is_open = "decide" in before + body and "sees=" not in before + body
    options = "(perfect_information=True)" if is_open else ""
    return f"import dicesim\n{before}\n@dicesim.model{options}\ndef play({signature}):\n{lines}"


def merged(rules):
    """By merging states alone, with no check and no other plan to fall back on."""
    return solve_by(USUAL, rules.game(), None, is_checked=False)


def chances(answer):
    return dict(zip(answer.values.tolist(), answer.probabilities.tolist(), strict=True))


def mean(answer):
    return answer.moments.mean if answer.moments else float(answer.values @ answer.probabilities)
