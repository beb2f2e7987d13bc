"""The folders that earlier releases stored. Python 3.11 made them all."""

import json
import sys
import tarfile
from pathlib import Path

import pytest

from dicesim.analysis.results import Results

IS_THEIR_PYTHON = sys.version_info[:2] == (3, 11)
under_their_python = pytest.mark.skipif(
    not IS_THEIR_PYTHON, reason="Only the Python that began a cell of a user's game may add to it."
)


def unpack(name, into="."):
    with tarfile.open(Path(__file__).parent / f"{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.4 and later.
        archive.extractall(into)


def upgraded(text):
    """A deciding game after the changelog's one step."""
    return text.replace("@dicesim.model\n", "@dicesim.model(perfect_information=True)\n")


def upgraded_sweep(folder="results"):
    """Writes out the folder's sweep and game as their owner has them after that step, and names the sweep."""
    sweep = Results.read(folder).sweep
    for name, text in sweep.files.items():
        Path(name).write_text(upgraded(text))
    Path(f"{sweep.name}.yaml").write_text(json.dumps(sweep.source))
    return f"{sweep.name}.yaml"
