"""The version of the stored format, which every stored object states."""

from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import FORMAT_WITH_NEW_KINDS

FORMAT_VERSION = 1
FORMAT_WITH_GAME_FILES = 2
"""A reader of format 1 would resume a game that depends on other files without them."""


def check_format(version: int) -> None:
    if version > FORMAT_WITH_NEW_KINDS:
        raise DicesimError(
            f"These results have format {version}; this dicesim reads up to {FORMAT_WITH_NEW_KINDS}. "
            "Upgrade it."
        )
