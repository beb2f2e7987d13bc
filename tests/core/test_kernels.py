"""The cache of compiled code, tried with real processes on a copy of the package."""

import ast
import json
import os
import shutil
import subprocess
import sys
import time
from collections import namedtuple
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType

import numba
import pytest

from dicesim.core.kernels import cache, compiling
from dicesim.core.kernels.sources import source_files
from tests.support import ROOT

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in (ROOT / "dicesim").rglob("*.py")
}
KERNELS = sorted(
    name
    for name, tree in TREES.items()
    for node in tree.body
    if isinstance(node, ast.ImportFrom) and node.module == compiling.__name__
    if "kernel" in [alias.name for alias in node.names] and name != "dicesim.own_game.compiled.trials"
)

TOY = {
    "bonus.py": "BONUS = 1\n",
    "rule.py": """
from numba.extending import register_jitable
from .bonus import BONUS

@register_jitable
def score(roll):
    return roll + BONUS
""",
    "play.py": """
from dicesim.core.kernels.compiling import kernel
from dicesim.toy import rule

@kernel()
def play(roll):
    return rule.score(roll)
""",
}
IMPORT = "from dicesim.toy.play import play\n"
PLAY = "print([[play(roll) for roll in {rolls}], len(play.stats.cache_misses)])\n"
PAUSE = "print('paused', flush=True); input()\n"


class Install:
    """dicesim's core with a cheap kernel, whose rule and constant are in other files."""

    def __init__(self, folder):
        self.folder, self.toy = folder, folder / "dicesim/toy"
        shutil.copytree(ROOT / "dicesim/core", folder / "dicesim/core")
        shutil.copy(ROOT / "dicesim/__init__.py", folder / "dicesim")
        self.toy.mkdir()
        for name, text in {"__init__.py": "", **TOY}.items():
            (self.toy / name).write_text(text)

    def edit(self, name, old, new):
        (self.toy / name).write_text((self.toy / name).read_text().replace(old, new))

    def start(self, before="", rolls=(10,), **variables):
        env = os.environ | {"NUMBA_CACHE_DIR": str(Path("cache").absolute())} | variables
        command = [sys.executable, "-B", "-c", IMPORT + before + PLAY.format(rolls=rolls)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=env, **pipes)

    def play(self, **options):
        return finish(self.start(**options))


def finish(process):
    """The scores, and how many signatures were compiled rather than loaded."""
    output, _ = process.communicate(timeout=100)
    assert process.returncode == 0
    return tuple(json.loads(output))


def wait_for_pause(process):
    assert process.stdout.readline() == "paused\n"
    return process


def resume(process):
    print(file=process.stdin, flush=True)


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path / "install")


@pytest.mark.slow
def test_an_upgrade_of_only_a_called_function_or_a_constant_runs_the_new_rules(install):
    assert install.play() == ([11], 1)
    install.edit("rule.py", "roll + BONUS", "roll - BONUS")
    assert install.play() == ([9], 1)
    install.edit("bonus.py", "1", "5")
    assert install.play() == ([5], 1)


@pytest.mark.slow
@pytest.mark.thorough
def test_installs_with_the_same_kernel_share_it_but_processors_do_not(install, tmp_path):
    other = Install(tmp_path / "other")
    (other.toy / "report.py").write_text("TITLE = 'No kernel imports this'\n")
    assert install.play() == ([11], 1)
    assert other.play() == ([11], 0)
    assert other.play(NUMBA_CPU_NAME="generic") == ([11], 1)


@pytest.mark.thorough
@pytest.mark.slow
def test_a_process_that_outlives_an_upgrade_does_not_store_its_old_rules_as_the_new(install):
    old = wait_for_pause(install.start(PAUSE))
    install.edit("bonus.py", "1", "5")
    resume(old)
    assert finish(old) == ([11], 1)
    assert install.play() == ([15], 1)


@pytest.mark.thorough
@pytest.mark.slow
def test_racing_processes_compile_each_signature_once_between_them(install):
    orders = [(10, 0.5), (10, 0.5), (0.5, 10), (0.5, 10)]
    racers = [install.start(PAUSE, rolls) for rolls in orders]
    for racer in list(map(wait_for_pause, racers)):
        resume(racer)
    scores, compiled = zip(*map(finish, racers), strict=True)
    assert scores == ([11, 1.5], [11, 1.5], [1.5, 11], [1.5, 11])
    assert sum(compiled) == 2
    assert install.play(rolls=(10, 0.5)) == ([11, 1.5], 0)


@pytest.mark.thorough
@pytest.mark.slow
def test_a_process_that_is_stuck_or_killed_while_writing_holds_nobody_up(install):
    stall = f"import sys\ndef stall(event, _):\n  if event == 'os.rename': {PAUSE}sys.addaudithook(stall)\n"
    with wait_for_pause(install.start(stall)) as writer:
        impatient = "from dicesim.core.kernels import cache; cache.LOCK_TIMEOUT_SECONDS = 0.1\n"
        assert install.play(before=impatient) == ([11], 1)
        (entry,) = Path("cache").rglob("*.bin")
        entry.unlink()
        writer.kill()
    assert list(Path("cache").rglob("*.partial"))
    assert install.play() == ([11], 1)
    assert cache.read(entry)


@pytest.mark.slow
def test_a_damaged_file_is_compiled_again_and_replaced(install):
    install.play()
    (entry,) = Path("cache").rglob("*.bin")
    entry.write_bytes(entry.read_bytes()[:-100])
    assert install.play() == ([11], 1)
    assert cache.read(entry)


@pytest.mark.slow
@pytest.mark.thorough
def test_with_no_home_the_temporary_folder_serves_and_the_install_is_not_written_to(install, tmp_path):
    # Root ignores permissions, so these paths are blocked by files.
    (install.toy / "__pycache__").touch()
    homeless = {"HOME": f"{os.devnull}/home", "XDG_CACHE_HOME": "", "NUMBA_CACHE_DIR": ""}
    (tmp_path / "temporary").mkdir()
    homeless["TMPDIR"] = str(tmp_path / "temporary")
    before = set(install.folder.rglob("*"))
    assert install.play(**homeless) == ([11], 1)
    assert install.play(**homeless) == ([11], 0)
    (root,) = (tmp_path / "temporary").iterdir()
    assert root.stat().st_mode & 0o777 == 0o700
    root.chmod(0o777)  # Now there is nowhere at all.
    assert install.play(**homeless) == ([11], 1)
    assert set(install.folder.rglob("*")) == before


@pytest.fixture
def home_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    return tmp_path / "home"


def test_the_chosen_folder_comes_first_and_then_the_users_cache(home_cache, tmp_path):
    assert cache.open_folder("key", "chosen").is_relative_to(tmp_path / "chosen")
    assert cache.open_folder("key", "").is_relative_to(home_cache)
    assert cache.open_folder("key", f"{os.devnull}/chosen").is_relative_to(home_cache)


def link_elsewhere(path):
    path.symlink_to(path.rename(path.with_name("elsewhere")))


EXPOSURES = [
    pytest.param(lambda path: path.chmod(0o770), id="group"),
    pytest.param(lambda path: path.chmod(0o707), id="others"),
    pytest.param(
        lambda path: os.chown(path, NOBODY, NOBODY),
        id="owner",
        marks=pytest.mark.skipif(not IS_ROOT, reason="only root can give a file away"),
    ),
]


@pytest.mark.parametrize("expose", [*EXPOSURES, link_elsewhere])
@pytest.mark.parametrize("level", [".", ".."])
def test_a_folder_that_another_user_could_fill_is_passed_over(home_cache, expose, level):
    expose((cache.open_folder("key", "chosen") / level).resolve())
    assert cache.open_folder("key", "chosen").is_relative_to(home_cache)


@pytest.mark.parametrize(
    "spoil",
    [
        *EXPOSURES,
        pytest.param(lambda path: path.write_bytes(b""), id="empty"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes().replace(b"code", b"cone")), id="a byte"),
        pytest.param(lambda path: path.with_name("other.bin").replace(path), id="another's content"),
    ],
)
def test_a_file_that_is_damaged_or_open_to_others_is_not_loaded(tmp_path, spoil):
    for name in ("entry.bin", "other.bin"):
        cache.write(tmp_path / name, b"code")
    assert cache.read(tmp_path / "entry.bin") == b"code"
    spoil(tmp_path / "entry.bin")
    assert cache.read(tmp_path / "entry.bin") is None


def test_a_folder_that_is_deleted_during_a_compilation_is_no_error(tmp_path):
    entry = tmp_path / "deleted/entry.bin"
    with cache.locked(entry):
        cache.write(entry, b"code")
    assert cache.read(entry) is None


def test_a_new_key_removes_the_folders_that_have_long_been_unused():
    ages = {"unused": 31, "recent": 29, "used again": 31}
    for folder in [cache.open_folder(key, "chosen") for key in ages]:
        cache.write(folder / "entry.bin", b"code")
        os.utime(folder, (time.time() - ages[folder.name] * 86400,) * 2)
    cache.open_folder("used again", "chosen")
    root = cache.open_folder("new", "chosen").parent
    assert {folder.name for folder in root.iterdir()} == {"recent", "used again", "new"}


def test_named_tuples_that_differ_only_in_the_order_of_their_fields_do_not_share_code():
    one, other = (numba.typeof((namedtuple("Roll", fields)(1, 2),)) for fields in ("a b", "b a"))
    assert compiling._describe(one) != compiling._describe(other)


def test_a_closure_is_refused(tmp_path):
    with pytest.raises(TypeError, match="closure"):
        compiling.kernel()(lambda: tmp_path)


def test_nothing_uses_numbas_own_cache():
    keywords = [node for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.keyword)]
    assert keywords and not [node for node in keywords if node.arg == "cache"]


def modules_reached(value, seen):
    """Follows the names in running code, as Numba does, and not the import statements."""
    value = getattr(value, "py_func", value)
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if id(value) in seen or not str(home).startswith("dicesim."):
        return
    seen.add(id(value))
    yield home
    if isinstance(value, FunctionType):
        names = value.__code__.co_names
        used = [value.__globals__[name] for name in names if name in value.__globals__]
        modules = [module for module in used if isinstance(module, ModuleType)]
        for each in used + [vars(module).get(name) for module in modules for name in names]:
            yield from modules_reached(each, seen)


@pytest.mark.parametrize("module", KERNELS)
def test_a_kernels_key_has_all_that_it_calls_and_no_report_or_other_model(module):
    kernels = [value for value in vars(import_module(module)).values() if numba.extending.is_jitted(value)]
    reached = {home for kernel in kernels for home in modules_reached(kernel, set())}
    sources = set(source_files(module))
    assert module in reached and reached <= sources
    family = ".".join(module.split(".")[: 3 if ".games." in module else 2])
    allowed = (family, "dicesim.core", "dicesim.games.monopoly_board")
    assert not [name for name in sources if not name.startswith(allowed) or ".report" in name]


@pytest.mark.slow
def test_importing_the_kernels_reads_no_data_file_and_leaves_numbas_settings_and_the_disk_alone(tmp_path):
    script = f"""
import sys, numba
settings = dict(vars(numba.config))
opened = []
sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
import {", ".join(KERNELS)}
own = [path for path in opened if path.startswith({str(ROOT / "dicesim")!r})]
assert own and all(path.endswith((".py", ".pyc")) for path in own), own
assert settings == vars(numba.config)
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-B", "-c", script], cwd=ROOT, env=env, check=True)
    assert not (tmp_path / "cache").exists()
