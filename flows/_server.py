"""The embedded Prefect server's process. It prints its port, serves on loopback, and ends with the driver."""

import gc
import json
import os
import socket
import sys
from pathlib import Path
from typing import Any

from dicesim.core.lifeline import exit_with_parent

from ._home import on_local_disk


def _place_database(settings: Any) -> Path:
    """Moves a SQLite database off a network file system. Returns the local folder that the server uses."""
    from pydantic import SecretStr
    from sqlalchemy import make_url

    database = settings.server.database
    url = make_url(database.connection_url.get_secret_value())
    if url.get_backend_name() != "sqlite" or not url.database:
        return on_local_disk(settings.home)
    file = Path(url.database).resolve()
    folder = on_local_disk(file.parent)
    if folder != file.parent:
        # In place, because a temporary setting would not reach the server's threads.
        database.connection_url = SecretStr(f"{url.drivername}:///{folder / file.name}")
        print("moved", json.dumps(str(folder / file.name)), flush=True)
    return folder


def _serve(listener: socket.socket, ephemeral: bool) -> None:
    import locket
    import uvicorn
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if settings.api.url:
        return  # A profile names the user's own server, which the driver will find too.
    folder = _place_database(settings)
    from prefect.server.api.server import create_app

    # Two runs that start together must not both migrate the database.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    migrating = locket.lock_file(folder / "dicesim-start.lock")

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            with migrating:
                await super().startup(sockets)
            if self.started:
                print("ready", flush=True)

    # An ephemeral server starts sooner, but fires no schedules.
    app = create_app(ephemeral=ephemeral, final=True)
    gc.freeze()
    gc.enable()
    Server(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])


if __name__ == "__main__":
    exit_with_parent()
    gc.disable()  # Building the app makes much to go over and nothing to collect.
    with socket.create_server(("127.0.0.1", 0)) as _listener:
        _port = _listener.getsockname()[1]
        print(_port, flush=True)
        # Prefect's default lets a page from any site call the API.
        os.environ["PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS"] = f"http://127.0.0.1:{_port}"
        _serve(_listener, ephemeral=sys.argv[1] == "ephemeral")
