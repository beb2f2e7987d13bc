"""The files in docker/, with no Docker engine: their commands run as plain processes on loopback."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, suppress
from graphlib import TopologicalSorter
from pathlib import Path

import psutil
import pytest
from ruamel.yaml import YAML

import dicesim
from dicesim.flows._turns import folder_id
from tests.cluster.strangers import (
    assert_dask_refuses_strangers,
    assert_prefect_refuses_strangers,
    status_pages,
)
from tests.support import ROOT, wait_until
from tests.test_packaging import PARTS

COMPOSE = ROOT / "docker/compose.yaml"
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()
IMAGE_ENV = dict(re.findall(r"^ENV (\w+)=(.*)", DOCKERFILE, re.MULTILINE))
IMAGE_HOME = re.findall(r"^WORKDIR (.*)", DOCKERFILE, re.MULTILINE)[-1]
WITH_DEFAULTS = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", COMPOSE.read_text())
SERVICES = YAML(typ="safe").load(WITH_DEFAULTS)["services"]
# Debian keeps PostgreSQL's server programs off the path.
PATH = os.pathsep.join(
    map(str, [Path(sys.executable).parent, *Path("/usr/lib/postgresql").glob("*/bin"), os.environ["PATH"]])
)


def need(program):
    if not (found := shutil.which(program, path=PATH)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found


def output_of(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=400, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def kill_family(process):
    family = []
    with suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


class Container:
    """A service's replica, with a home and ports of its own. `network` finds the others by name.

    A named volume is a folder in `volumes`.
    """

    def __init__(self, name, network, volumes, stack):
        self.name, self.network, self.service = name, network, SERVICES[name]
        self.ports = {port: free_port() for port in self.service.get("expose", [])}
        # Not under pytest's folder, which only its owner may enter.
        self.home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.mounts = {}
        for volume in self.service.get("volumes", []):
            source, target, *_ = volume.split(":")
            if source.startswith("."):
                shutil.copytree(COMPOSE.parent / source, self.local(target))
            else:
                self.mounts[target] = volumes / source
                self.mounts[target].mkdir(mode=0o700, exist_ok=True)
                if target.startswith(IMAGE_HOME):
                    assert target in DOCKERFILE, "the volume would belong to root"
                    folder = self.mounts.pop(target)
                    Path(self.local(target)).symlink_to(folder)
        env = (IMAGE_ENV if self.service["image"] == "dicesim" else {}) | self.service.get("environment", {})
        self.env = {key: self.local(value) for key, value in env.items()}
        self.env |= {"PATH": PATH, "HOME": str(self.home), "TMPDIR": str(self.home)}
        # Shared with the other tests, because compiling afresh would take most of this test's time.
        self.env["NUMBA_CACHE_DIR"] = os.environ["NUMBA_CACHE_DIR"]
        self.options = {"env": self.env, "cwd": self.home}
        self.process = None
        if name == "postgres":
            self._make_database()

    def local(self, word):
        def address(match):
            host = self if match[1] in ("0.0.0.0", "127.0.0.1") else self.network[match[1]]
            return f"127.0.0.1:{host.ports[match[2]]}"

        word = re.sub(r"([\w.-]+):(\d+)\b", address, self.ports.get(word, word))
        for target, folder in self.mounts.items():
            word = word.replace(target, str(folder))
        return word.replace("0.0.0.0", "127.0.0.1").replace(IMAGE_HOME, str(self.home))

    def _make_database(self):
        """What the entry point of PostgreSQL's image does."""
        if os.geteuid() == 0:
            for folder in (self.home, *self.mounts.values()):
                shutil.chown(folder, "nobody")
            self.options["user"] = "nobody"
        self.env["PGDATA"] = self.local("/var/lib/postgresql/data")
        (self.home / "password").write_text(self.env["POSTGRES_PASSWORD"])
        (self.home / "password").chmod(0o644)
        login = ["--username", self.env["POSTGRES_USER"], "--pwfile", "password", "--auth-local", "trust"]
        login += ["--auth-host", self.env["POSTGRES_HOST_AUTH_METHOD"]]
        self.exec("initdb", "--no-sync", "--encoding", "UTF8", *login)
        self.exec("postgres", "--single", "postgres", input=f"CREATE DATABASE {self.env['POSTGRES_DB']}")
        with Path(self.env["PGDATA"], "postgresql.conf").open("a") as settings:
            settings.write(self.local("unix_socket_directories = '/var/run/postgresql'\n"))

    def start(self, stack):
        log = stack.enter_context((self.home / "log").open("w"))
        command = [*map(self.local, self.service["command"])]
        self.process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options)
        stack.callback(self.stop)

    def stop(self):
        print(f"--- {self.name}\n{self.log()}")  # Shown when the test fails.
        if self.name == "postgres":  # Killed, it would leave its shared memory behind.
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                self.process.terminate()
                self.process.wait(30)
        kill_family(self.process)

    def log(self):
        return (self.home / "log").read_text()

    def exec(self, *command, **options):
        return output_of([*map(self.local, command)], **self.options, **options)

    def is_healthy(self):
        assert not self.process or self.process.poll() is None, self.log()
        _, *check = self.service["healthcheck"]["test"]
        return subprocess.run([*map(self.local, check)], capture_output=True, **self.options).returncode == 0

    def wait_for_health(self):
        wait_until(lambda: self.is_healthy() or time.sleep(0.5))

    def fetch(self, url, **options):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return direct.open(urllib.request.Request(self.local(url), **options), timeout=60)


@pytest.fixture
def containers():
    """As after `docker compose up --wait`."""
    need("initdb")
    network, started = {}, []
    order = TopologicalSorter({name: service.get("depends_on", {}) for name, service in SERVICES.items()})
    with ExitStack() as stack:
        volumes = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        volumes.chmod(0o711)  # PostgreSQL may run as another user.
        for name in order.static_order():
            for needed in SERVICES[name].get("depends_on", {}):
                network[needed].wait_for_health()
            for _ in range(SERVICES[name].get("deploy", {}).get("replicas", 1)):
                network[name] = container = Container(name, network, volumes, stack)
                assert not container.is_healthy(), f"{name}'s check passes with nothing running"
                container.start(stack)
                started.append(container)
        for container in started:
            container.wait_for_health()
        yield started


def test_compose_accepts_the_file():
    config = YAML(typ="safe").load(output_of([need("docker-compose"), "--file", COMPOSE, "config"]))
    assert config["services"].keys() == SERVICES.keys()
    build = config["services"]["prefect-server"]["build"]
    assert Path(build["context"], build["dockerfile"]).read_text() == DOCKERFILE


def test_ports_are_published_on_loopback_only():
    published = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert published == ["127.0.0.1:4200:4200"]
    assert not any("network_mode" in service for service in SERVICES.values())


def test_the_image_is_not_root_and_has_telemetry_off():
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["1000"]
    assert not any("user" in service for service in SERVICES.values())
    assert (IMAGE_ENV["DO_NOT_TRACK"], IMAGE_ENV["PREFECT_SERVER_ANALYTICS_ENABLED"]) == ("1", "false")


def test_prefects_ui_is_written_in_the_users_home():
    assert Path(IMAGE_ENV["PREFECT_SERVER_UI_STATIC_DIRECTORY"]).is_relative_to(IMAGE_HOME)


def test_the_build_context_holds_all_that_an_install_needs():
    let_in = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert set(let_in) == {*PARTS, "constraints.txt"}


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize("service", ["dask", "prefect"])
def test_credentials_are_private_differ_between_volumes_and_outlast_a_restart(service):
    def start(volume):
        Path(volume).mkdir(exist_ok=True)
        assert (
            output_of([sys.executable, "-m", "dicesim.cluster.first_start", service, volume, "echo", "up"])
            == "up\n"
        )
        assert all(file.stat().st_mode & 0o077 == 0 for file in Path(volume).iterdir())
        return {file.name: file.read_text() for file in Path(volume).iterdir()}

    assert start("one") == start("one") != start("other")


@pytest.mark.thorough
def test_the_services_run_a_scheduled_sweep_as_the_docs_say(containers, run):
    named = {container.name: container for container in containers}
    driver, server = named["prefect-worker"], named["prefect-server"]
    in_volume = driver.service["volumes"][0].split(":")[1] + "/riddler"
    results = Path(driver.local(in_volume))
    page = (ROOT / "docs/operations.md").read_text().replace("\\\n", "")
    page = page.replace(folder_id(in_volume), folder_id(str(results)))  # Part of the deployment's name.
    commands = re.findall(r"^docker compose exec (\S+) (.*)", page, re.MULTILINE)
    *_, status = [named[name].exec(*shlex.split(command)) for name, command in commands]
    assert "0 missing, 0 failed" in status

    alone = run(ROOT / "configs/riddler.yaml", trials=100_000)
    assert dicesim.open(results)["counts"].equals(alone["counts"])
    assert (results / "report.html").exists()

    with server.fetch("http://127.0.0.1:4200/") as ui:
        assert ui.headers.get_content_type() == "text/html"
    with server.fetch("http://127.0.0.1:4200/api/ready", headers={"Origin": "http://other.invalid"}) as reply:
        assert "Access-Control-Allow-Origin" not in reply.headers
    password = server.exec("cat", "prefect-keys/password").strip()
    assert_prefect_refuses_strangers(server.local("http://127.0.0.1:4200/api"), password)
    scheduler = named["dask-scheduler"]
    assert_dask_refuses_strangers(scheduler.local("127.0.0.1:8786"))
    assert not status_pages(scheduler.ports["8787"])
    assert not named["postgres"].process.net_connections("inet")
    assert not any(password in container.log() for container in containers)
    assert not any(server.home.rglob("prefect.db")), "the server fell back on SQLite"
    assert all(container.is_healthy() for container in containers)
