"""A private Prefect server for one command, used when no other is configured.

Prefect's own temporary server outlives SIGKILL, hangs on Ctrl-C and gives up after 20 s under load.
"""

import json
import secrets
import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress

from dicesim.core.errors import DicesimError
from dicesim.core.lifeline import start_child, stop_child

_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_UI_ENABLED": "false",
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    # Task records are written in the background, and would be lost when the server stops.
    # Prefect rounds this down to whole seconds, and at 0 it spins on a core.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
}
_FOR_SCHEDULES = {
    "PREFECT_UI_ENABLED": "true",
    "PREFECT_UI_API_URL": "/api",
    "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "10",
}


class EmbeddedServer:
    def __init__(self, stack: ExitStack, *, for_schedules: bool = False) -> None:
        """Start the server in the background. It is stopped when `stack` closes."""
        self._log = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.password = f"dicesim:{secrets.token_urlsafe(24)}"
        """Whoever can use the server can run code as its owner. Prefect wants the form `name:secret`."""
        passwords = dict.fromkeys(
            ("PREFECT_SERVER_API_AUTH_STRING", "PREFECT_API_AUTH_STRING"), self.password
        )
        self._process = start_child(
            f"{__package__}._server",
            "full" if for_schedules else "ephemeral",
            env=_SETTINGS | passwords | (_FOR_SCHEDULES if for_schedules else {}),
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self.address = ""
        self.moved_database: str | None = None
        """Where the database is, if its usual place is on a network file system."""
        self._is_ready = False
        self._listener = threading.Thread(target=self._listen, name="server's start", daemon=True)
        self._listener.start()
        stack.callback(stop_child, self._process)

    @property
    def has_answered(self) -> bool:
        """Whether the server is ready, or has failed."""
        return not self._listener.is_alive()

    def _listen(self) -> None:
        lines = (line.decode().strip() for line in self._process.stdout or ())
        with suppress(ValueError):  # It was stopped.
            self.address = f"http://127.0.0.1:{next(lines, '')}/api"
            for line in lines:
                if line == "ready":
                    self._is_ready = True
                    return
                if line.startswith("moved "):
                    self.moved_database = json.loads(line.removeprefix("moved "))

    def wait_until_ready(self, other_fix: str) -> None:
        self._listener.join()
        if self._is_ready:
            return
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-4:]
        fix = f"Check that PREFECT_HOME is writable{other_fix}."
        raise DicesimError("\n".join(["The embedded Prefect server did not start:", *last_words, fix]))
