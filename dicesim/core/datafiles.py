"""The files that a sweep names. Their text is stored with it, so that `resume` needs none at hand."""

from collections.abc import Mapping
from pathlib import Path

from dicesim.core import limits
from dicesim.core.dependencies import Dependencies
from dicesim.core.errors import InputError


def read_limited(path: Path) -> bytes:
    """A user's file, refused if it is missing or too large."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. Check the path.") from None
    if len(content) > limits.FILE_BYTES:
        raise InputError(f"{path} is over the limit of {limits.FILE_BYTES:,} bytes. Make it smaller.")
    return content


class DataFiles:
    """Reads each file once, from a folder or, with no folder, from a stored sweep's copies."""

    def __init__(
        self,
        folder: Path | None,
        stored: Mapping[str, str] | None = None,
        dependencies: Dependencies | None = None,
    ) -> None:
        self.folder = folder
        self.texts = dict(stored or {})
        self.dependencies = dependencies
        """The dependencies of a stored sweep's game."""
        self.origins: dict[str, Path] = {}
        """Where the texts that were handed over, and not read from `folder`, belong."""

    def text(self, name: str) -> str:
        if name not in self.texts:
            if self.folder is None:
                raise InputError(f"The stored sweep has no copy of {name}. Run the sweep's file again.")
            path = self.folder / Path(name).expanduser()
            try:
                self.texts[name] = read_limited(path).decode("utf-8-sig")
            except UnicodeDecodeError:
                raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
        return self.texts[name]
