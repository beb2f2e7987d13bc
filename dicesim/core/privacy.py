"""Tells which of the files that a game reads are private. Those are only hashed, and never stored or sent."""

import os
import stat
from pathlib import Path

_READ_BY_OTHERS = stat.S_IRGRP | stat.S_IROTH


def is_private(path: str, game_path: str) -> bool:
    """Returns whether the file is hidden, or fewer people may read it than the game's own file.

    A link is private if what it leads to is. A file that is not on this machine is judged by its name.
    """
    project = Path(game_path).parent
    for place in (Path(path), Path(os.path.realpath(path))):
        folders = [folder for folder in place.parents if not project.is_relative_to(folder)]
        if any(part.name.startswith(".") for part in (place, *folders)):
            return True
        if _has_fewer_readers(place, folders, Path(game_path)):
            return True
    return False


def _has_fewer_readers(file: Path, folders: list[Path], game: Path) -> bool:
    """`folders` are those that hold the file and do not hold the game."""
    try:
        status = file.stat()
        readers = status.st_mode & _READ_BY_OTHERS
        for folder in folders:
            mode = folder.stat().st_mode
            if not mode & stat.S_IXOTH:
                readers &= stat.S_IRGRP if mode & stat.S_IXGRP else 0
    except OSError:
        return False
    if readers & stat.S_IROTH:
        return False
    try:
        own = game.stat()
    except OSError:  # A game from a notebook has no file.
        return bool(_readers_of_a_new_file() & ~readers)
    if own.st_mode & stat.S_IRGRP and own.st_gid != status.st_gid:
        return True
    return bool(own.st_mode & _READ_BY_OTHERS & ~readers)


def _readers_of_a_new_file() -> int:
    mask = os.umask(0o077)  # The mask can be read only by setting it.
    os.umask(mask)
    return _READ_BY_OTHERS & ~mask
