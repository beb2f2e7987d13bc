"""The folders that earlier releases stored. Python 3.11 made them all."""

import sys
import tarfile
from pathlib import Path

import pytest

IS_THEIR_PYTHON = sys.version_info[:2] == (3, 11)
under_their_python = pytest.mark.skipif(
    not IS_THEIR_PYTHON, reason="Only the Python that began a cell of a user's game may add to it."
)


def unpack(name, into="."):
    with tarfile.open(Path(__file__).parent / f"{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.4 and later.
        archive.extractall(into)
