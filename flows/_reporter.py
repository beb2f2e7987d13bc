"""Keeps a run's steps, messages, progress and findings on Prefect's server, besides showing them."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import partial
from typing import Any, cast

from dicesim.analysis.results import Results
from dicesim.core.text import printable
from dicesim.engine.fan_out import Progress
from dicesim.engine.reporter import Inputs, Output, Reporter, progress_text, share_done

_UPDATE_EVERY_SECONDS = 5
_LAST_UPDATE_SECONDS = 2


class PrefectReporter(Reporter):
    """It imports Prefect only on use, since a command starts its servers first. Logs may be lost."""

    def __init__(self) -> None:
        self.steps_run = 0
        self._unlogged: list[str] = []
        self._log: Callable[[str], None] = self._unlogged.append

    def join_flow_run(self) -> None:
        """Call it inside the flow. What was said before the flow began is logged too."""
        from prefect.logging.handlers import APILogHandler
        from prefect.runtime import flow_run

        logger = logging.Logger("dicesim")
        logger.addHandler(APILogHandler())
        self._log = logging.LoggerAdapter(logger, {"flow_run_id": flow_run.id}).info
        while self._unlogged:
            self._log(self._unlogged.pop(0))

    def say(self, message: str) -> None:
        super().say(message)
        self.log(message)

    def log(self, message: str) -> None:
        self._log(printable(message).strip())

    def run_step(self, step: Callable[Inputs, Output], *args: Inputs.args, **kwargs: Inputs.kwargs) -> Output:
        return self.run_task(step.__name__, partial(step, *args, **kwargs))

    def run_task(self, name: str, step: Callable[..., Output], *args: Any) -> Output:
        """Run a task on the driver. Prefect sees no input or output: it would search them for futures."""
        from prefect import task
        from prefect.cache_policies import NO_CACHE

        outputs = []

        @task(name=name, cache_policy=NO_CACHE, persist_result=False)
        def run() -> None:
            outputs.append(step(*args))

        self.steps_run += 1
        run.task_key = name
        run()
        return outputs[0]

    @contextmanager
    def progress(self) -> Iterator[Callable[[Progress], None]]:
        with progress_artifact() as record, super().progress() as show:

            def show_and_record(progress: Progress) -> None:
                show(progress)
                record(progress)

            yield show_and_record

    def record_findings(self, results: Results) -> None:
        from prefect.artifacts import create_markdown_artifact

        from dicesim.report.findings import findings

        name = results.sweep.name
        lines = [f"# {_escaped(name)}", "", *(f"- {_escaped(finding)}" for finding in findings(results))]
        slug = "-".join(["dicesim", *re.findall("[a-z0-9]+", name.lower()[:100]), "findings"])
        create_markdown_artifact("\n".join(lines), slug, f"Findings in {_escaped(results.storage.location)}")


def _escaped(text: str) -> str:
    """Labels stay text in Prefect's Markdown."""
    return re.sub(r"[\\`*_\[\]<>&#|~$!]", lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


@contextmanager
def progress_artifact() -> Iterator[Callable[[Progress], None]]:
    """The watcher only notes the progress, so a slow or absent server costs the run nothing."""
    from prefect.artifacts import create_progress_artifact, update_progress_artifact

    latest = (0.0, "starting")
    ended = threading.Event()

    def note(progress: Progress) -> None:
        nonlocal latest
        latest = (round(100 * share_done(progress), 1), progress_text(progress))

    def send() -> None:
        artifact, sent, is_last = None, None, False
        while not is_last:
            is_last = ended.is_set()
            percent, text = now = latest
            with suppress(Exception):
                if artifact is None:
                    artifact = cast(Any, create_progress_artifact(percent, description=text))
                elif now != sent:
                    update_progress_artifact(artifact, percent, text)
                sent = now
            ended.wait(_UPDATE_EVERY_SECONDS)

    sender = threading.Thread(target=copy_context().run, args=(send,), name="progress", daemon=True)
    sender.start()
    try:
        yield note
        latest = (100.0, "done")
    finally:
        ended.set()
    sender.join(_LAST_UPDATE_SECONDS)
