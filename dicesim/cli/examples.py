"""The shipped sweeps."""

from importlib.resources import files

from dicesim.cli.output import write_rows
from dicesim.core.errors import InputError, suggestion


def examples(name: str | None = None, /) -> None:
    """List the shipped sweeps, or print one to copy and edit.

    Args:
        name: The sweep to print, or a file of the game that it names, such as pig.py or millrace/cards.csv,
            or first-game.ipynb, a notebook.
    """
    shipped = {
        entry.name.removesuffix(".yaml"): entry.read_text(encoding="utf-8")
        for entry in sorted(
            files("dicesim.configs").iterdir(), key=lambda entry: entry.name.removesuffix(".yaml")
        )
        if entry.name.endswith(".yaml")
    }
    games = {entry.name: entry for entry in (files("dicesim.configs") / "games").iterdir()}
    for folder in [entry for entry in games.values() if entry.is_dir()]:
        games |= {f"{folder.name}/{entry.name}": entry for entry in folder.iterdir()}
    games["first_game.ipynb"] = files("dicesim.configs") / "first-game.ipynb"
    if name is None:
        rows = [{"name": key, "question": text.splitlines()[0].lstrip("# ")} for key, text in shipped.items()]
        write_rows(["name", "question"], rows, "table")
    elif (wanted := name.lower().removesuffix(".yaml")) in shipped:
        print(shipped[wanted], end="")
    elif (wanted := name.lower().replace("-", "_")).endswith((".py", ".csv", ".ipynb")) and wanted in games:
        print(games[wanted].read_text(encoding="utf-8"), end="")
    else:
        raise InputError(f"There is no example {name!r}. {suggestion(name, shipped)}")
