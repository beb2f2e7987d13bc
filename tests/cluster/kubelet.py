"""Stands in for a Kubernetes node: it runs each pod's command as a process, with a host of its own.

It also does what pods need of the network: a service's name leads to its pod, and ports can be forwarded.
"""

import asyncio
import base64
import itertools
import os
import re
import signal
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path

import aiohttp
from aiohttp import web

from tests.cluster.namespaces import add_host, name_address

TOKEN = "dummy"
API = "https://127.0.0.1:6443"
ABSENT_IMAGE = "registry.example/absent"
_PODS = f"{API}/api/v1/namespaces/default/pods"
_PORT = 10250


class Kubelet:
    def __init__(self, session):
        self.session, self.numbers = session, itertools.count(1)
        self.processes, self.addresses, self.hosts = {}, {}, {}

    async def call(self, method, url, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind}
        async with self.session.request(method, url, json=body, headers=headers, ssl=False) as reply:
            assert reply.ok or reply.status in (404, 409), await reply.text()
            return await reply.json()

    async def serve(self):
        app, tls = web.Application(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        app.router.add_get("/portForward/default/{pod}", self.forward)
        tls.load_cert_chain("certs/apiserver.crt", "certs/apiserver.key")
        await (runner := web.AppRunner(app)).setup()
        await web.TCPSite(runner, "127.0.0.1", _PORT, ssl_context=tls).start()
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": _PORT}},
        }
        await self.call("POST", f"{API}/api/v1/nodes", {"metadata": {"name": "node"}, "status": status})
        while True:
            for pod in (await self.call("GET", _PODS))["items"]:
                await self.tend(pod, pod["metadata"]["name"])
            await asyncio.sleep(0.5)

    async def tend(self, pod, name):
        if "deletionTimestamp" in pod["metadata"]:
            with suppress(KeyError, ProcessLookupError):
                os.killpg(self.processes[name].pid, signal.SIGKILL)
                self.processes.pop(name).wait()
            await self.call("DELETE", f"{_PODS}/{name}?gracePeriodSeconds=0")
        elif "nodeName" not in pod["spec"]:
            binding = {"metadata": {"name": name}, "target": {"name": "node"}}
            await self.call("POST", f"{_PODS}/{name}/binding", binding)
        else:
            status = await self.run(pod, name, *pod["spec"]["containers"])
            await self.call("PATCH", f"{_PODS}/{name}/status", {"status": status})

    async def run(self, pod, name, container):
        if name not in self.addresses:
            number = next(self.numbers)
            self.addresses[name], self.hosts[name] = add_host(f"pod{number}", number)
        await self.name_services(pod, name)
        if container["image"] == ABSENT_IMAGE:
            state = {"waiting": {"reason": "ImagePullBackOff", "message": f"Cannot pull {ABSENT_IMAGE}"}}
            return {"containerStatuses": [{"name": container["name"], "state": state}]}
        if name not in self.processes:
            if (env := await self.environment(container)) is None:
                return {"phase": "Pending"}
            self.start(name, container, env)
        ready = str(await self.is_ready(name, container))
        conditions = [{"type": kind, "status": ready} for kind in ("Ready", "ContainersReady")]
        return {"phase": "Running", "podIP": self.addresses[name], "conditions": conditions}

    async def environment(self, container):
        """None while a Secret that it names is missing."""
        env = {}
        for each in container.get("env", []):
            if "value" in each:
                env[each["name"]] = each["value"]
                continue
            source = each["valueFrom"]["secretKeyRef"]
            secret = await self.call("GET", f"{API}/api/v1/namespaces/default/secrets/{source['name']}")
            if "data" not in secret:
                return None
            env[each["name"]] = base64.b64decode(secret["data"][source["key"]]).decode()
        return env

    def start(self, name, container, env):
        words = [re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], word) for word in container["args"]]
        command = [*self.hosts[name], *words]
        with Path(f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                command, env=os.environ | env, stdout=log, stderr=log, start_new_session=True
            )

    async def is_ready(self, name, container):
        if not (probe := container.get("readinessProbe", {}).get("httpGet")):
            return True
        [port] = [port["containerPort"] for port in container["ports"] if port["name"] == probe["port"]]
        with suppress(aiohttp.ClientError):
            async with self.session.get(f"http://{self.addresses[name]}:{port}{probe['path']}") as reply:
                return reply.ok
        return False

    async def name_services(self, pod, name):
        for service in (await self.call("GET", f"{API}/api/v1/namespaces/default/services"))["items"]:
            selector, short = service["spec"].get("selector"), f"{service['metadata']['name']}.default"
            is_chosen = selector and selector.items() <= pod["metadata"]["labels"].items()
            if is_chosen and short not in Path("hosts").read_text():
                name_address(self.addresses[name], short, f"{short}.svc.cluster.local")

    async def forward(self, request):
        """Each message starts with its channel: 0 for data, 1 for errors. Both open with the port."""
        port = int(request.query["port"])
        reader, writer = await asyncio.open_connection(self.addresses[request.match_info["pod"]], port)
        await (socket := web.WebSocketResponse()).prepare(request)
        for channel in (b"\0", b"\1"):
            await socket.send_bytes(channel + port.to_bytes(2, "little"))

        async def pass_back():
            with suppress(ConnectionError):
                while data := await reader.read(32768):
                    await socket.send_bytes(b"\0" + data)
            await socket.close()

        passing = asyncio.create_task(pass_back())
        async for message in socket:
            if message.type == aiohttp.WSMsgType.BINARY:
                writer.write(message.data[1:])
        passing.cancel()
        writer.close()
        return socket


async def main():
    async with aiohttp.ClientSession() as session:
        await Kubelet(session).serve()


if __name__ == "__main__":
    asyncio.run(main())
