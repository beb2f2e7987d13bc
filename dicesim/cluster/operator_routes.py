"""The HTTP routes of a scheduler on Kubernetes. Dask's operator has no key, so it asks its questions here.

Each only reports a number. Dask's whole API would also let anyone retire the workers.
"""

from distributed.http.scheduler.api import AdaptiveTargetHandler, CheckIdleHandler

routes: list[tuple[str, type, dict[str, object]]] = [
    ("/api/v1/adaptive_target", AdaptiveTargetHandler, {}),
    ("/api/v1/check_idle", CheckIdleHandler, {}),
]
