"""The pods' commands, as processes on loopback. `test_kubernetes.py` has the operator start them."""

import json
from pathlib import Path

import httpx
import pytest

from dicesim.cluster.keys import Keys
from dicesim.cluster.pod_security import key_secret, require_tls
from tests.cluster.strangers import answers, assert_dask_refuses_strangers, status_pages


def spec(*scheduler_words):
    def pod(*words):
        lax = {"name": "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION", "value": "False"}
        return {"spec": {"containers": [{"args": ["dask", *words], "env": [lax]}, {"args": ["sidecar"]}]}}

    return {
        "apiVersion": "kubernetes.dask.org/v1",
        "kind": "DaskCluster",
        "metadata": {"name": "run", "uid": "7"},
        "spec": {"scheduler": pod("scheduler", *scheduler_words), "worker": pod("worker")},
    }


def test_a_schedulers_pod_refuses_strangers_but_answers_the_operator(cluster):
    keys, given = Keys.new(), spec()
    require_tls(given, "default")
    assert keys.key.splitlines()[1] not in json.dumps(given)
    secret = key_secret(keys, given)["stringData"]
    container, sidecar = given["spec"]["scheduler"]["spec"]["containers"]
    assert "env" not in sidecar
    env = {
        each["name"]: each.get("value") or secret[each["valueFrom"]["secretKeyRef"]["key"]]
        for each in container["env"]
    }
    cluster.start_scheduler(**env)
    assert_dask_refuses_strangers(cluster.address)
    assert answers(cluster.address, keys.security())

    port = json.loads(Path("s.json").read_text())["services"]["dashboard"]
    assert not status_pages(port)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http:
        assert http.get("health").is_success
        assert http.get("api/v1/adaptive_target").json() == {"workers": 0}
        assert "idle_since" in http.get("api/v1/check_idle").json()
        assert http.post("api/v1/retire_workers", json={"n": 1}).status_code == 404


def test_jupyter_must_be_asked_for_knowingly():
    with pytest.raises(ValueError, match="'security: false'"):
        require_tls(spec("--jupyter"), "default")
