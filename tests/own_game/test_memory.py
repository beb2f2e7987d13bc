"""The memory guard finds a cgroup's limit wherever it is set."""

from types import SimpleNamespace

import pytest

from dicesim.own_game.guard import memory

GB = 10**9
V1, V2 = "sys/fs/cgroup/memory", "sys/fs/cgroup"
TREES = {
    "Slurm, version 2": {
        "proc/self/cgroup": "0::/slurm/job_7/step_0/task_0\n",
        "proc/self/mountinfo": "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n",
        f"{V2}/slurm/job_7/step_0/task_0/memory.max": "max\n",
        f"{V2}/slurm/job_7/memory.max": 3 * GB,
        f"{V2}/slurm/job_7/memory.stat": "anon USED\nfile 900000000\n",
        f"{V2}/slurm/job_8/memory.max": GB,
    },
    "Slurm, version 1": {
        "proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/\n",
        f"{V1}/memory.limit_in_bytes": 2**63 - 4096,
        f"{V1}/memory.stat": f"total_rss {40 * GB}\n",
        f"{V1}/other/memory.limit_in_bytes": GB,
        f"{V1}/slurm/job_7/memory.limit_in_bytes": 3 * GB,
        f"{V1}/slurm/job_7/memory.stat": "rss 0\ntotal_rss USED\n",
    },
    "a group in a container, mounted elsewhere": {
        "proc/self/cgroup": "4:memory:/docker/abc/inner\n",
        "proc/self/mountinfo": "30 23 0:26 /docker/abc /cgroup/mem rw - cgroup cgroup rw,memory\n",
        "cgroup/mem/memory.limit_in_bytes": 8 * GB,
        "cgroup/mem/inner/memory.limit_in_bytes": 3 * GB,
        "cgroup/mem/inner/memory.stat": "total_rss USED\n",
    },
    "a container with no /proc": {f"{V2}/memory.high": 3 * GB, f"{V2}/memory.stat": "anon USED\n"},
}


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize(("used", "is_full"), [(2_600_000_000, False), (2_800_000_000, True)])
def test_the_tightest_group_above_the_process_sets_the_limit(tree, used, is_full, tmp_path, monkeypatch):
    for name, text in TREES[tree].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(text).replace("USED", str(used)))
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    machine = SimpleNamespace(total=100 * GB, available=60 * GB)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: machine)
    assert memory.is_too_much(GB + 1000)
    assert memory.is_too_much(GB - 1000) == is_full
    assert memory.is_running_out(GB) == is_full
