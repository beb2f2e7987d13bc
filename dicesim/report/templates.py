"""What the report and the explorer share: their files, and the escaping of users' text."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from dicesim.analysis.results import Results
from dicesim.core.text import counted, printable


def asset(name: str) -> str:
    return files("dicesim.report").joinpath(name).read_text(encoding="utf-8")


def digest(text: str) -> str:
    """Return the hash by which a page's content security policy allows a style or a script."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def render(name: str, results: Results, **values: Any) -> str:
    environment = Environment(
        loader=FunctionLoader(asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters["counted"] = counted
    return environment.get_template(name).render(sweep=results.sweep, trials=results.trials, **values)
