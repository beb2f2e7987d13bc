import os
import random
import socket
import sys
from collections import defaultdict
from itertools import count
from types import SimpleNamespace

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

import dicesim
from dicesim.cli.main import invoke
from tests.cluster.processes import Cluster
from tests.support import Finished

os.environ["DO_NOT_TRACK"] = "1"
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
# The usual place, named so that processes that are given another home share the compiled kernels too.
os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir())

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that are marked thorough")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    cases, left_out = defaultdict(count), []
    for item in items:
        if {"client", "cluster"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if (mark := item.get_closest_marker("thorough")) and not config.getoption("--all"):
            every = mark.kwargs.get("keep_every")
            if not every or next(cases[item.function]) % every:
                left_out.append(item)
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session", autouse=True)
def prefect_home(tmp_path_factory):
    """Keeps the tests away from the user's own Prefect server and history."""
    for name in [name for name in os.environ if name.startswith("PREFECT_API")]:
        del os.environ[name]
    os.environ["PREFECT_HOME"] = str(tmp_path_factory.mktemp("prefect"))


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def client():
    """A real Dask cluster whose workers are threads, so that it starts at once."""
    from distributed import Client

    quiet = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with Client(
        processes=False,
        n_workers=2,
        threads_per_worker=1,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=quiet,
        set_as_default=False,
    ) as client:
        give_dask_its_own_generator()
        yield client


def give_dask_its_own_generator():
    """Many tests play a game in this process, where a draw by Dask's threads would pass for its own."""
    generator = random.Random()
    own = SimpleNamespace(
        **{name: getattr(generator, name, getattr(random, name)) for name in random.__all__}
    )
    for name, module in list(sys.modules.items()):
        if (
            name.partition(".")[0] in ("dask", "distributed", "tornado")
            and vars(module).get("random") is random
        ):
            module.random = own


@pytest.fixture
def cluster():
    cluster = Cluster()
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture
def run(client):
    """`dicesim.run` without the slow starts."""

    def run(sweep, out="out", **options):
        return dicesim.run(sweep, out, **{"client": client, "no_prefect": True, "no_report": True, **options})

    return run


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def cli(*arguments):
        capsys.readouterr()
        status = invoke([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return cli


@pytest.fixture
def free_port():
    """Held but not listened on, so that a connection to it is refused."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
