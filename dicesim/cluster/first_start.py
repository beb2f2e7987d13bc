"""Makes a Compose service's credentials, unless its volume has them, and then becomes that service.

Usage: python -m dicesim.cluster.first_start dask|prefect FOLDER COMMAND...
"""

import os
import secrets
import sys
from pathlib import Path

from dicesim.cluster.keys import KEY_FILE, Keys, write_private

_PROFILE = """active = "compose"

[profiles.compose]
PREFECT_SERVER_API_AUTH_STRING = "{password}"
PREFECT_API_AUTH_STRING = "{password}"
"""


def _make_dask_keys(folder: Path) -> None:
    if not (folder / KEY_FILE).exists():
        Keys.new().save(folder)


def _make_prefect_password(folder: Path) -> None:
    """It goes in a profile too, which a command that is run with `docker compose exec` also reads."""
    file = folder / "password"
    if not file.exists():
        write_private(file, f"dicesim:{secrets.token_urlsafe(24)}\n")
    write_private(folder / "profiles.toml", _PROFILE.format(password=file.read_text().strip()))


if __name__ == "__main__":
    _service, _folder, *_command = sys.argv[1:]
    {"dask": _make_dask_keys, "prefect": _make_prefect_password}[_service](Path(_folder))
    os.execvp(_command[0], _command)
