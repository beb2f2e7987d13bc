"""Where this machine keeps the private server's database, and its locks.

Prefect's SQLite database uses a write-ahead log, which needs memory that all its users share. On a network
file system, two machines would corrupt it. File locks there may be missing, or outlive their holder.
"""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from dicesim.core.kernels.cache import private_folder

_NETWORK_TYPES = (
    *("nfs", "cifs", "smb", "afs", "afpfs", "webdav", "davfs", "9p", "virtiofs", "vboxsf", "drvfs"),
    *("lustre", "gpfs", "beegfs", "ceph", "gluster", "panfs", "wekafs", "pvfs", "gfs2", "ocfs2", "dvs"),
    *("fuse", "macfuse", "osxfuse"),  # Such as sshfs. There is no telling what lies behind one.
)
_LOCAL_TYPES = ("fuseblk", "fuse.fuse-overlayfs")  # A disk, and a rootless container's own files.


def local_home() -> Path:
    """Prefect's folder, or its stand-in. If it is new, it is made private, as Prefect would make it."""
    # Not from Prefect's settings, because a run needs it before Prefect's slow import.
    home = on_local_disk(Path(os.environ.get("PREFECT_HOME", "~/.prefect")))
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def on_local_disk(folder: Path) -> Path:
    """The folder itself or, if it is on a network, the private one that stands in for it on this machine."""
    folder = folder.expanduser().resolve()
    if not _is_on_network(folder):
        return folder
    # /var/tmp outlasts a reboot, and is the same in every session, which TMPDIR need not be.
    places = ["/var/tmp", "/tmp"] if os.name == "posix" else []
    for place in [*places, tempfile.gettempdir()]:
        with suppress(OSError):
            if not _is_on_network(Path(place).resolve()):
                root = private_folder(place, "dicesim-prefect")
                stand_in = root / hashlib.sha256(os.fsencode(folder)).hexdigest()[:10]
                stand_in.mkdir(mode=0o700, exist_ok=True)
                return stand_in
    raise OSError(f"{folder} is on a network file system, and no temporary folder is local and writable.")


def _is_on_network(folder: Path) -> bool:
    if folder.drive.startswith("\\\\"):  # A Windows share. Resolving a mapped drive gives one too.
        return True
    mounts = {Path(mount.mountpoint): mount.fstype.lower() for mount in psutil.disk_partitions(all=True)}
    kind = next((mounts[path] for path in (folder, *folder.parents) if path in mounts), "")
    return kind.startswith(_NETWORK_TYPES) and kind not in _LOCAL_TYPES
