"""Ordinary clients that were given no credentials, for the services that a test has started."""

import asyncio
import ssl

import httpx
from distributed.core import rpc
from distributed.security import Security

STATUS_PAGES = ("json/identity.json", "info/main/workers.html", "metrics", "status", "api/v1")


def answers(address, security):
    """Whether a Dask scheduler or worker says who it is."""

    async def ask():
        async with rpc(address, connection_args=security.get_connection_args("client"), timeout=1) as node:
            return await node.identity()

    try:
        return "type" in asyncio.run(ask())
    except OSError:
        return False


def assert_dask_refuses_strangers(address):
    """One speaks plain TCP. The other has a key of its own, and does not care whose the server's is."""

    class Trusting(Security):
        def get_connection_args(self, role):
            arguments = super().get_connection_args(role)
            arguments["ssl_context"].verify_mode = ssl.CERT_NONE
            return arguments

    place = address.rpartition("://")[2]
    assert not answers(f"tcp://{place}", Security())
    assert not answers(f"tls://{place}", Trusting.temporary())


def status_pages(port):
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http:
        return [page for page in STATUS_PAGES if http.get(page).status_code != 404]


def assert_prefect_refuses_strangers(api, password=None):
    with httpx.Client(base_url=api, trust_env=False, timeout=60) as http:
        assert http.post("/deployments/filter").status_code == 401
        assert http.post("/deployments/filter", auth=("dicesim", "")).status_code == 401
        reply = http.get("/health", headers={"Origin": "http://other.invalid"})
        assert reply.is_success
        assert "Access-Control-Allow-Origin" not in reply.headers
        if password:
            assert http.post("/flows/count", auth=tuple(password.split(":"))).is_success
