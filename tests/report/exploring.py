"""Drives the explorer in Chromium, as a reader would."""

import math
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd

import dicesim
from dicesim.analysis.results import Results
from dicesim.report.explorer.build import render_explorer


@contextmanager
def explorer(browser, address="", folder="out", **options):
    """Whatever the test does, the page makes no request, error or alert."""
    path = Path(folder, "explore.html").absolute()
    path.write_text(render_explorer(Results.read(folder)), encoding="utf-8")
    page, faults = browser.new_page(offline=True, **options), []
    page.set_default_timeout(180_000)  # A busy machine is slow to read the chart library.
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(("data:", "blob:", path.as_uri())) or faults.append(r.url))
    page.goto(path.as_uri() + address)
    yield settled(page)
    page.close()
    assert faults == []


def settled(page):
    page.wait_for_function("() => document.querySelector('main').dataset.shown === location.hash")
    return page


def choose(page, **choices):
    for key, value in choices.items():
        page.select_option(f'[id="{key.replace("at_", "at.")}"]', value)
        settled(page)


def options(page, key):
    return page.locator(f"#{key} option").evaluate_all("(all) => all.map((option) => option.value)")


def column(page, title):
    at = page.locator("#table th").all_text_contents().index(title)
    return page.locator(f"#table td:nth-child({at + 1})").all_text_contents()


def number(text):
    return math.nan if text == "–" else float(text.rstrip("%").replace(",", "")) / (100 if "%" in text else 1)


def check_against_query(page, measure, folder="out", by=None):
    """The download, the table and the chart. Gives the download."""
    _, got = downloaded(page)
    low = next(name for name in got if name.endswith("_low"))
    show = low.removesuffix("_low")
    dims, estimates = list(got.columns[: list(got).index(show)]), [show, low, f"{show}_high", f"{show}_exact"]
    wanted = dicesim.query(folder, measure=measure, show=show, by=by)

    def key(label):
        text = str(label).removeprefix("'").lower()
        text = text.rpartition(" (")[2][:-1] if text.endswith(")") and text[-2].isdigit() else text
        return text.removesuffix(".0")

    by_labels = {tuple(key(row[dim]) for dim in dims): row for row in wanted.to_dict("records")}
    rows = [by_labels[tuple(map(key, labels))] for labels in got[dims].to_numpy()]
    for name, title in zip(estimates, ["Simulated", "95% from", "95% to", "Exact"], strict=True):
        right = [row[name] for row in rows]
        np.testing.assert_array_equal([float(text or "nan") for text in got[name]], right)
        np.testing.assert_allclose(list(map(number, column(page, title))), right[:300], rtol=1e-5)
    counted = "Trials with a value" if "valid" in wanted else "Trials"
    behind = [0 if math.isnan(row[show]) else row.get("valid", row["trials"]) for row in rows]
    assert list(map(number, column(page, counted))) == behind[:300]
    drawn = page.evaluate("""() => document.getElementById("chart").data.filter((trace) => trace.text)
        .flatMap((trace) => trace.z?.flat() ?? (trace.error_x ? trace.x : trace.error_y ? trace.y : []))""")
    known = {row[name] for row in rows for name in (show, f"{show}_exact")}
    assert drawn and all(value in known for value in drawn if value is not None)
    return got


def go(page, address):
    """Follows a bookmark. A list gives a key several values."""
    page.evaluate("(address) => location.hash = address", urlencode(address, doseq=True))
    return settled(page)


def table(page):
    rows = page.evaluate(
        "() => [...document.getElementById('table').rows].map((r) => [...r.cells].map((c) => c.textContent))"
    )
    return pd.DataFrame(rows[1:], columns=rows[0])


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    frame = pd.read_csv(download.value.path(), dtype=str, encoding="utf-8-sig", keep_default_na=False)
    return download.value.suggested_filename, frame
