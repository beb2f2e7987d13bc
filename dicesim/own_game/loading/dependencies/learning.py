"""Which of an earlier run's lookups a new run takes over, so that it need not meet each file again."""

import os
from collections.abc import Iterator
from pathlib import PurePath

from dicesim.core.dependencies import Dependencies, Lookup, is_inside
from dicesim.own_game.loading.dependencies.snapshot import Snapshot


def inherited_lookups(earlier: Dependencies, now: Dependencies, text: str, salt: str) -> Iterator[Lookup]:
    """Leaving one out is safe: the first trial that needs it brings it back. `text` is the game's source."""
    if _moved(earlier.working_folder, earlier, now) != now.working_folder:
        return  # A relative path may now mean another file.
    today = Snapshot(Dependencies(now.game_path, now.working_folder, now.home), "", salt)
    for lookup, answer in earlier.answers.items():
        if lookup.kind == "open":
            continue  # It follows its file's own lookup.
        was_opened = lookup.kind == "path" and Lookup("open", lookup.subject) in earlier.answers
        # A results folder may come from anyone, and must not get a private file or a secret's hash stored
        # by naming it.
        if lookup.kind == "import":
            is_the_games = True
        elif lookup.kind == "variable":
            is_the_games = f'"{lookup.subject}"' in text or f"'{lookup.subject}'" in text
        else:
            lookup = lookup._replace(subject=_moved(lookup.subject, earlier, now))
            is_the_games = _is_in_project(lookup, now)
        if is_the_games or today.answer(lookup) == answer:
            yield lookup
            if was_opened:
                yield Lookup("open", lookup.subject)


def _moved(path: str, earlier: Dependencies, now: Dependencies) -> str:
    if earlier.folder == now.folder or PurePath(path).anchor != PurePath(earlier.folder).anchor:
        return os.path.normpath(path)
    return os.path.normpath(os.path.join(now.folder, os.path.relpath(path, earlier.folder)))


def _is_in_project(lookup: Lookup, now: Dependencies) -> bool:
    return ".." not in lookup.pattern and any(
        is_inside(lookup.subject, folder)
        and not any(part.startswith(".") for part in PurePath(lookup.subject).relative_to(folder).parts)
        for folder in (now.folder, now.working_folder)
    )
