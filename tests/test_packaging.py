"""An install holds all that it needs. Its dependencies are borrowed from here, to save minutes."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import ROOT

PARTS = ("dicesim", "flows", "configs", "pyproject.toml", "README.md")


def shell(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=400, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.thorough
def test_an_install_from_a_git_url_builds_a_wheel_that_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    for name in PARTS:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, source)
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        shell("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *command, cwd=source)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    shell(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", "dist", f"git+{source.as_uri()}")
    venv.create("env")
    shell(
        *pip, "--python", "env/bin/python", "install", "--no-deps", "--no-index", *Path("dist").glob("*.whl")
    )
    (site,) = Path("env/lib").glob("*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    shipped = {path.relative_to(source) for path in source.glob("[dfc]*/**/*") if path.is_file()}
    missing = [path for path in shipped if not any((top / path).exists() for top in (site, site / "dicesim"))]
    assert not missing
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    home = shell("env/bin/python", "-c", "import dicesim.flows; print(dicesim.flows.__file__)", env=env)
    assert home.startswith(str(tmp_path))
    Path("r.yaml").write_text(shell("env/bin/dicesim", "examples", "riddler", env=env))
    assert "11.1666625" in shell("env/bin/dicesim", "run", "r.yaml", "--trials", "1e4", env=env)
