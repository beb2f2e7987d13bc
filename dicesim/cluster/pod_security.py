"""Makes the pods of a `DaskCluster` speak only TLS, which Dask's operator has no option for."""

from typing import Any

from dicesim.cluster.keys import CERTIFICATE_FILE, KEY_FILE, ROLES, Keys

_HEALTH = "distributed.http.health"
_SETTINGS = {
    "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
    "DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": repr([_HEALTH, "dicesim.cluster.operator_routes"]),
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": repr([_HEALTH]),
}
# Dask takes PEM text wherever it takes a file's name.
_FROM_SECRET = {
    "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": CERTIFICATE_FILE,
    **{f"DASK_DISTRIBUTED__COMM__TLS__{role.upper()}__CERT": CERTIFICATE_FILE for role in ROLES},
    **{f"DASK_DISTRIBUTED__COMM__TLS__{role.upper()}__KEY": KEY_FILE for role in ROLES},
}


def require_tls(cluster: dict[str, Any], namespace: str) -> None:
    """Changes the spec in place. It only names the key, because more people may read specs than Secrets."""
    name = cluster["metadata"]["name"]
    # The operator would give the workers this address with tcp://.
    address = {"DASK_SCHEDULER_ADDRESS": f"tls://{name}-scheduler.{namespace}.svc.cluster.local:8786"}
    for role, settings in (("scheduler", _SETTINGS), ("worker", _SETTINGS | address)):
        env: list[dict[str, Any]] = [{"name": key, "value": value} for key, value in settings.items()]
        for variable, entry in _FROM_SECRET.items():
            env.append({"name": variable, "valueFrom": {"secretKeyRef": {"name": name, "key": entry}}})
        taken = {each["name"] for each in env}
        for container in _dask_containers(cluster["spec"][role]["spec"]["containers"], role):
            container["env"] = env + [
                each for each in container.get("env") or [] if each["name"] not in taken
            ]
            words = container.get("args") or []
            if "--jupyter" in words:
                raise ValueError("Jupyter would let anyone run code. To accept that, add 'security: false'.")
            if words[:2] == ["dask", role]:
                container["args"] = [*words, "--no-dashboard"]


def _dask_containers(containers: list[dict[str, Any]], role: str) -> list[dict[str, Any]]:
    """A sidecar needs no key. Where Dask's containers cannot be told from the rest, all get it."""
    known = [each for each in containers if (each.get("args") or [])[:2] == ["dask", role]]
    return known or containers


def key_secret(keys: Keys, cluster: dict[str, Any]) -> dict[str, Any]:
    """The Secret for a cluster that has been created. Kubernetes deletes it with that cluster."""
    name = cluster["metadata"]["name"]
    owner = {key: cluster[key] for key in ("apiVersion", "kind")}
    owner |= {"name": name, "uid": cluster["metadata"]["uid"]}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "ownerReferences": [owner]},
        "stringData": {CERTIFICATE_FILE: keys.certificate, KEY_FILE: keys.key},
    }
