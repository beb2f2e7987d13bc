"""python -m drill [--short] [--kills N] [--seed N] [--relay] [SCENE...]"""

import argparse
import math
import random
import shutil
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from drill import faults, scenes
from drill.bucket import local_bucket
from drill.network import breakable_link
from drill.processes import Cluster, DrillFailed

_SCENES = (
    "kills-local",
    "kills-s3",
    "cut-off-local",
    "two-drivers-local",
    "two-drivers-s3",
    "deleted-folder-local",
    "prunes-local",
    "bad-trials",
)
_USUAL_KILLS = 25
"""The usual kills in one scene. The sweep is long enough to outlast this many."""
_FEW_KILLS = 4


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m drill", description="Break runs, and check their counts.")
    parser.add_argument("scenes", nargs="*", help=f"any of {', '.join(_SCENES)}; default: all")
    parser.add_argument("--short", action="store_true", help="only a few kills, with results on S3")
    parser.add_argument(
        "--kills", type=int, help="in all, shared between the scenes of kills; default: 25 each"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the kills' order and timing")
    parser.add_argument("--relay", action="store_true", help="use no network namespace, even as root")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenes) - set(_SCENES):
        parser.error(f"there is no scene {min(unknown)}")
    arguments.scenes = dict.fromkeys(arguments.scenes or (["kills-s3"] if arguments.short else _SCENES))
    names = [scene for scene in arguments.scenes if scene.startswith("kills")]
    if arguments.kills is None:
        arguments.kills = len(names) * (_FEW_KILLS if arguments.short else _USUAL_KILLS)
    elif not names or arguments.kills < len(names) * _FEW_KILLS:
        parser.error(f"--kills needs a scene of kills, and at least {_FEW_KILLS} for each")
    arguments.kills = {name: len(range(i, arguments.kills, len(names))) for i, name in enumerate(names)}
    return arguments


def _play(scene: str, sweep: Path, folder: Path, bucket: str, arguments: argparse.Namespace) -> str:
    out = f"{bucket}/{scene}" if scene.endswith("s3") else str(folder / scene / "results")
    with ExitStack() as stack:
        if scene.startswith("cut-off"):
            link = breakable_link(stack, arguments.relay)
            cluster = stack.enter_context(Cluster(folder / scene, link.host))
            story = scenes.cut_off_worker(cluster, sweep, out, link)
        elif scene.startswith("kills"):
            cluster = stack.enter_context(Cluster(folder / scene))
            kills = scenes.Kills(cluster, sweep, out, random.Random(f"{arguments.seed} {scene}"))
            story = kills.play(arguments.kills[scene])
        elif scene == "bad-trials":
            return faults.bad_trials(stack.enter_context(Cluster(folder / scene)), folder)
        elif scene.startswith("deleted-folder"):
            cluster = stack.enter_context(Cluster(folder / scene))
            story = faults.deleted_folder(cluster, sweep, out)
        elif scene.startswith("prunes"):
            cluster = stack.enter_context(Cluster(folder / scene))
            story = faults.killed_prunes(cluster, sweep, out, random.Random(arguments.seed))
        else:
            cluster = stack.enter_context(Cluster(folder / scene))
            story = scenes.two_drivers(cluster, sweep, out)
        scenes.require_same_counts(cluster, out, str(folder / "reference"))
    return f"{story}; counts equal, verified"


def main() -> int:
    arguments = _arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder, began, failures = Path(tempfile.mkdtemp(prefix="dicesim-drill-")), time.monotonic(), 0

    def say(text: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {text}", flush=True)

    length = math.ceil(max(arguments.kills.values(), default=1) / _USUAL_KILLS)
    sweep = scenes.write_sweep(folder / "sweep.yaml", length)
    with local_bucket() as bucket:
        with Cluster(folder / "undisturbed") as cluster:
            say(f"undisturbed: {scenes.undisturbed(cluster, sweep, str(folder / 'reference'))}")
        for scene in arguments.scenes:
            try:
                say(f"{scene}: {_play(scene, sweep, folder, bucket, arguments)}")
            except DrillFailed as failure:
                say(f"{scene} FAILED: {failure}")
                failures += 1
    if failures:
        say(f"The drill failed, with seed {arguments.seed}. The logs are in {folder}.")
        return 1
    shutil.rmtree(folder)
    say(f"The drill passed, with seed {arguments.seed}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
