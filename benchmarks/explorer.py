"""How soon the explorer of a large sweep opens and answers, in Chromium, which must be on the PATH."""

import shutil
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.commands import cost, run_command, scratch, seconds_row
from benchmarks.measure import Row
from benchmarks.sweeps import grid
from dicesim.analysis.results import Results
from dicesim.report.explorer.build import render_explorer

_IS_SHOWN = "() => document.querySelector('main').dataset.shown === location.hash"


def _seconds(browser: Browser, side: int) -> tuple[float, float]:
    """Time the opening, and the slowest change of a list or of the options, each at its best of three."""
    cost(run_command(grid(side, side, 1000), folder := f"out-{side}", "--no-prefect", "--no-report"))
    path = Path(folder, "explore.html").absolute()
    path.write_text(render_explorer(Results.read(folder)), encoding="utf-8")
    runs = []
    for _ in range(3):
        page, marks = browser.new_page(offline=True), [time.perf_counter()]
        page.goto(path.as_uri())
        page.wait_for_function(_IS_SHOWN)
        marks.append(time.perf_counter())
        for control in page.locator("select:visible").evaluate_all("(all) => all.map((list) => list.id)"):
            choices = page.locator(f'[id="{control}"]')
            if choices.is_visible() and choices.is_enabled():
                choices.select_option(index=choices.locator("option").count() - 1)
                page.wait_for_function(_IS_SHOWN)
                marks.append(time.perf_counter())
        page.evaluate("() => location.hash = 'out.sides=2&out.bonus=1'")
        page.wait_for_function(_IS_SHOWN)
        marks.append(time.perf_counter())
        runs.append([later - earlier for earlier, later in pairwise(marks)])
        page.close()
    opening, *changes = map(min, zip(*runs, strict=True))
    return opening, max(changes)


def rows() -> Iterator[Row]:
    with scratch(), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        tiny, large = _seconds(browser, 2), _seconds(browser, 100)
    yield seconds_row("opening the explorer of 10,000 cells", large[0], "that of 4 cells", tiny[0])
    yield seconds_row("the slowest change of a list there", large[1], "that of 4 cells", tiny[1])
