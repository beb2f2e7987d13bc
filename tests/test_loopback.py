"""A default run keeps to loopback, in the driver and in every process that it starts.

An observer in each Python process logs every use of an address, and blocks those beyond loopback before
anything is sent. The system's own table of sockets is sampled too, for what native code might do.
"""

import ipaddress
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from dicesim.notation.rules import DiceRules
from tests.support import DICESIM, dice, sweep_file, wait_until

OBSERVER = """
import ipaddress, json, os, socket, sys, traceback

def log(event, host, blocked=False):
    entry = {"pid": os.getpid(), "command": " ".join(sys.orig_argv), "event": event, "host": host}
    entry["blocked"] = "".join(traceback.format_stack(limit=12)) if blocked else None
    with open(os.environ["OBSERVER_LOG"], "a") as file:
        file.write(json.dumps(entry) + "\\n")

def check(event, host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        allowed = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        allowed = False
    log(event, host, blocked=not allowed)
    if not allowed:
        raise PermissionError(f"blocked {event} of {host}")

def observe(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        check(event, arguments[0])
    elif event == "socket.getnameinfo":
        check(event, arguments[0][0])
    elif event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        if isinstance(arguments[1], tuple):
            check(event, arguments[1][0])

def check_first(name):
    # These methods look a name up before they raise their audit event.
    method = getattr(socket.socket, name)
    def checked(self, *arguments):
        if isinstance(arguments[-1], tuple):
            check("socket." + name, arguments[-1][0])
        return method(self, *arguments)
    setattr(socket.socket, name, checked)

for name in ("bind", "connect", "connect_ex", "sendto"):
    check_first(name)
sys.modules["uvloop"] = None  # Its sockets raise no audit events.
sys.addaudithook(observe)
log("start", None)
"""


@pytest.fixture
def observed(tmp_path):
    """An environment with the observer, and with nothing that turns telemetry off or hides it in a proxy."""
    (tmp_path / "observer").mkdir()
    (tmp_path / "observer/sitecustomize.py").write_text(OBSERVER)
    # Prefect also keeps quiet where it sees signs of CI, so only known variables are passed on.
    kept = ("PATH", "HOME", "LANG", "TMPDIR", "PREFECT_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR")
    env = {name: os.environ[name] for name in kept if name in os.environ}
    return env | {"PYTHONPATH": str(tmp_path / "observer"), "OBSERVER_LOG": str(tmp_path / "events.jsonl")}


def events():
    return [json.loads(line) for line in Path("events.jsonl").read_text().splitlines()]


def run_and_sample(command, env):
    """The exit status, and every socket seen in the process or its descendants. Its output is a terminal."""
    sockets = set()
    screen, terminal = os.openpty()
    os.set_blocking(screen, False)
    driver = psutil.Popen(command, env=env, stdin=terminal, stdout=terminal, stderr=terminal)

    def sample():
        with suppress(BlockingIOError):
            print(os.read(screen, 1 << 16).decode(errors="replace"), end="")
        with suppress(psutil.Error):
            for process in (driver, *driver.children(recursive=True)):
                sockets.update((process.pid, found) for found in process.net_connections("inet"))
        return driver.poll() is not None

    try:
        wait_until(sample, 400)
    finally:
        with suppress(psutil.NoSuchProcess):
            driver.kill()
        os.close(screen)
        os.close(terminal)
    return driver.returncode, sockets


def trials_in(seconds, roll):
    """On one core of this machine."""
    rules, sample = DiceRules.of(roll), 10**7
    rules.totals("0" * 32, 0, 1)
    began = time.thread_time()
    rules.totals("0" * 32, 0, sample)
    return round(sample * seconds / (time.thread_time() - began))


@pytest.mark.slow
def test_a_default_run_neither_reaches_nor_listens_beyond_loopback(observed):
    sweep = sweep_file(dice("200d6kh3", trials=trials_in(seconds=15, roll="200d6kh3")))  # It needs workers.
    status, sockets = run_and_sample([*DICESIM, "run", sweep, "--out", "out"], observed)

    seen = events()
    leaks = ["{command}: {event} of {host}\n{blocked}".format(**event) for event in seen if event["blocked"]]
    assert not leaks, "\n".join(leaks)
    assert status == 0
    assert Path("out/report.html").exists()
    for process in ("-m dicesim run", "local_worker", "server"):
        assert any(process in event["command"] and event["host"] for event in seen), process
    assert {pid for pid, _ in sockets} <= {event["pid"] for event in seen}
    assert len({pid for pid, found in sockets if found.status == psutil.CONN_LISTEN}) >= 3
    addresses = {address.ip for _, found in sockets for address in (found.laddr, found.raddr) if address}
    assert all(ipaddress.ip_address(address).is_loopback for address in addresses), addresses


@pytest.mark.parametrize(
    "call",
    [
        "socket.getaddrinfo('dicesim.invalid', 80)",
        "socket.gethostbyname('dicesim.invalid')",
        "socket.socket().connect(('dicesim.invalid', 80))",
    ],
)
def test_the_observer_blocks_and_logs_a_look_up_in_a_child_process(observed, call):
    parent = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]])"
    command = [sys.executable, "-c", parent, f"import socket; {call}"]
    done = subprocess.run(command, env=observed, capture_output=True, text=True, timeout=60)
    assert "PermissionError: blocked" in done.stderr
    assert [event["host"] for event in events() if event["blocked"]] == ["dicesim.invalid"]
