"""The Kubernetes example, on a real API server and controllers, with Dask's operator.

There are no containers: `kubelet.py` runs the pods' commands. All of it is in namespaces of its own.
"""

import importlib.util
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import dicesim
from tests.cluster.namespaces import HEAD, hosts_that_worked, run_isolated, witness
from tests.cluster.strangers import assert_dask_refuses_strangers
from tests.support import ROOT, dice, finish, start, sweep_file, wait_for_saved_work, wait_until

pytestmark = pytest.mark.skipif(
    os.environ.get("DICESIM_TEST_KUBERNETES") != "1",
    reason="runs only with DICESIM_TEST_KUBERNETES=1, as root: see docs/clusters.md",
)


def kubectl(*words, check=True):
    return subprocess.run(["kubectl", *words], capture_output=True, text=True, check=check).stdout.split()


def names(kinds):
    return kubectl("get", kinds, "--output=name")


def daemon(name, *command):
    with Path(f"{name}.log").open("w") as log:
        subprocess.Popen(command, stdout=log, stderr=log)


def start_kubernetes():
    from tests.cluster.kubelet import API, TOKEN

    Path("tokens.csv").write_text(f"{TOKEN},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", "accounts.key", "2048"], check=True)
    config = {
        "clusters": [{"name": "test", "cluster": {"server": API, "insecure-skip-tls-verify": True}}],
        "users": [{"name": "test", "user": {"token": TOKEN}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    sweep_file({"apiVersion": "v1", "kind": "Config", "current-context": "test"} | config, "kubeconfig")
    daemon("etcd", "etcd", "--data-dir=etcd", "--unsafe-no-fsync")
    server = f"""kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --cert-dir=certs
        --advertise-address={HEAD} --token-auth-file=tokens.csv --service-cluster-ip-range=10.78.0.0/24
        --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
        --service-account-issuer={API}"""
    daemon("apiserver", *server.split())
    wait_until(lambda: kubectl("get", "--raw=/readyz", check=False) == ["ok"])
    package = Path(importlib.util.find_spec("dask_kubernetes").origin).parent
    definitions = package / "operator/deployment/helm/dask-kubernetes-operator/crds"
    kubectl("create", "--filename", definitions)
    kubectl("wait", "--for=condition=Established", "--filename", definitions)
    controllers = """kube-controller-manager --kubeconfig=kubeconfig --leader-elect=false --secure-port=0
        --controllers=deployment,replicaset,garbagecollector,serviceaccount"""
    daemon("controllers", *controllers.split())
    daemon("kubelet", sys.executable, "-m", "tests.cluster.kubelet")


def start_run(name, sweep="sweep.yaml", workers=2, /, **options):
    example = YAML(typ="safe").load(ROOT / "configs/clusters/kubernetes.yaml")
    example["options"] |= options
    file = sweep_file(example | {"workers": workers}, f"{name}.yaml")
    return start("run", sweep, "--cluster", file, "--out", name, "--no-prefect", "--no-report")


def ended(driver, status):
    done = finish(driver)
    print(done.out, done.err, flush=True)
    assert done.status == status, done.status
    assert "Traceback" not in done.err
    return done.err


def wait_until_nothing_is_left():
    wait_until(lambda: not names("daskclusters,daskworkergroups,daskautoscalers,deployments,pods,secrets"))


def runs_that_cannot_start():
    from tests.cluster.kubelet import ABSENT_IMAGE

    assert "operator is running" in ended(start_run("no-operator", resource_timeout=5), 1)
    assert not names("daskclusters")
    daemon("operator", "kopf", "run", "--module=dask_kubernetes.operator.controller", "--all-namespaces")
    wait_until(lambda: "Initial authentication has finished" in Path("operator.log").read_text())
    assert "ImagePullBackOff" in ended(start_run("no-image", image=ABSENT_IMAGE, resource_timeout=30), 1)
    wait_until_nothing_is_left()
    driver = start_run("interrupted", image=ABSENT_IMAGE)
    wait_until(lambda: names("daskclusters"))
    driver.send_signal(signal.SIGINT)
    ended(driver, 130)
    wait_until_nothing_is_left()


def two_runs_at_once():
    """One grows within its range, and is killed. The other forwards ports, as from a laptop, and ends."""
    long = start_run("long", sweep_file(dice("d6", trials=10**13), "endless.yaml"), "1..2", idle_timeout=90)
    wait_for_saved_work(long, "long")
    wait_until(lambda: len(names("pods")) == 3)
    [first] = names("daskclusters")
    assert_dask_refuses_strangers(f"{first.rpartition('/')[2]}-scheduler.default:8786")
    env = {"DASK_DISTRIBUTED__WORKER__PRELOAD": json.dumps([witness("short")])}
    short = start_run("short", port_forward_cluster_ip=True, env=env)
    wait_until(lambda: len(names("daskclusters")) == 2)
    ended(short, 0)
    # The operator can hold up a deletion for a minute. One by idleness would take 15.
    wait_until(lambda: names("daskclusters") == [first])
    assert long.poll() is None
    long.kill()
    wait_until_nothing_is_left()


def a_cluster_that_is_the_users_own():
    """Its spec serves as a `custom_cluster_spec` too, with the commands that Dask no longer has."""
    from dask_kubernetes.operator import make_cluster_spec

    spec = make_cluster_spec("mine", image="dicesim", n_workers=0)
    del spec["spec"]["idleTimeout"]
    small = sweep_file(dice("d6"), "small.yaml")
    ended(start_run("custom", small, 1, custom_cluster_spec=sweep_file(spec, "spec.yaml")), 0)
    wait_until_nothing_is_left()
    existing = {"name": "mine", "create_mode": "CONNECT_ONLY"}
    assert "add 'security: false'" in ended(start_run("unasked", small, 1, **existing), 1)
    existing["security"] = False
    assert "doesn't already exist" in ended(start_run("absent", small, 1, **existing), 1)
    Path("spec.yaml").write_text(json.dumps(spec).replace('"dask-', '"dask", "'))
    kubectl("create", "--filename=spec.yaml")
    wait_until(lambda: names("pods"))
    ended(start_run("existing", small, 1, **existing), 0)
    assert names("daskclusters") == ["daskcluster.kubernetes.dask.org/mine"]


def run_on_kubernetes():
    start_kubernetes()
    runs_that_cannot_start()
    two_runs_at_once()
    a_cluster_that_is_the_users_own()


def test_the_example_gives_a_local_runs_counts_and_no_run_leaves_a_cluster_behind(run, tmp_path):
    sweep = sweep_file(dice("3d6", "d20", "4d6kh3", trials=100_000_000))
    env = {"KUBECONFIG": str(tmp_path / "kubeconfig"), "KUBECACHEDIR": str(tmp_path / "cache")}
    run_isolated(__file__, "run_on_kubernetes", 1200, **env)
    assert len(hosts_that_worked("short")) == 2
    assert dicesim.open("short")["counts"].equals(run(sweep, "local")["counts"])
