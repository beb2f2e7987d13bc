"""Finds the memory limits of Linux's control groups, which containers, Slurm and systemd set."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_LIMIT_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")
_USUAL_MOUNTS = {1: "/sys/fs/cgroup/memory", 2: "/sys/fs/cgroup"}


class LimitedGroup(NamedTuple):
    folder: Path
    limit: int

    def free_bytes(self) -> int:
        """Cached files count as free, since the kernel gives them up before it ends a process."""
        used = re.search(r"^(?:anon|total_rss) (\d+)", _text(self.folder / "memory.stat"), re.MULTILINE)
        return self.limit - int(used[1]) if used else self.limit


def limited_groups(root: Path) -> list[LimitedGroup]:
    """Lists this process's group and those above it, where they have a limit. `root` is the file system's."""
    groups = []
    for folder in dict.fromkeys(_folders(root)):
        limits = []
        for name in _LIMIT_FILES:
            with suppress(ValueError):  # No limit is written as "max".
                limits.append(int(_text(folder / name)))
        if limits and min(limits) > 0:
            groups.append(LimitedGroup(folder, min(limits)))
    return groups


def _folders(root: Path) -> Iterator[Path]:
    own = _own_groups(root)
    for version, mounted_group, mount_point in _mounts(root):
        top, group = root / mount_point.lstrip("/"), own.get(version)
        yield top
        # A container may see only a part of the tree, whose top is then its own group.
        if group and ".." not in group.parts and group.is_relative_to(mounted_group):
            below = group.relative_to(mounted_group)
            yield from (top / each for each in (below, *below.parents))


def _own_groups(root: Path) -> dict[int, PurePosixPath]:
    """Returns this process's group in each version of cgroups."""
    groups = {}
    for controllers, path in re.findall(
        r"^\d+:([^:]*):(.*)$", _text(root / "proc/self/cgroup"), re.MULTILINE
    ):
        if not controllers:
            groups[2] = PurePosixPath(path)
        elif "memory" in controllers.split(","):
            groups[1] = PurePosixPath(path)
    return groups


def _mounts(root: Path) -> list[tuple[int, str, str]]:
    """Returns each mount's version, with the group at its top and its place on the disk."""
    mounts = []
    for line in _text(root / "proc/self/mountinfo").splitlines():
        fields, _, kind = line.partition(" - ")
        if kind.startswith("cgroup2 "):
            version = 2
        elif kind.startswith("cgroup ") and "memory" in kind.split()[-1].split(","):
            version = 1
        else:
            continue
        group, place = fields.split()[3:5]
        mounts.append((version, group, place))
    return mounts or [(version, "/", place) for version, place in _USUAL_MOUNTS.items()]


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""
