"""The version of the stored format, which every stored object states."""

from dicesim.core.errors import DicesimError

FORMAT_VERSION = 1
FORMAT_WITH_GAME_FILES = 2
"""A reader of format 1 would resume a game that depends on other files without them."""
FORMAT_WITH_CHOOSERS = 4
"""A reader of format 3 would take the values under one equilibrium for the game's own."""
FORMAT_WITH_RESTARTED_RACES = 4
"""A reader of format 3 cannot read the rulings of a race that may be judged afresh."""
FORMAT_WITH_KEPT_TRIALS = 4
"""Only their packs state it. An earlier reader passes them over, and is right about all else."""
FORMAT_WITH_SAMPLES = 4
"""A reader of format 3 would take a sample's cells for the first of the whole grid."""


def check_format(version: int) -> None:
    if version > FORMAT_WITH_CHOOSERS:
        raise DicesimError(
            f"These results have format {version}; this dicesim reads up to {FORMAT_WITH_CHOOSERS}. "
            "Upgrade it."
        )
