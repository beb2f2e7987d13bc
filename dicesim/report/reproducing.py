"""The report's instructions for running a sweep again, with an archive of the files that it needs."""

import base64
import io
import posixpath
import stat
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from ruamel.yaml import YAML

from dicesim.core.commands import folder_command, quoted_word
from dicesim.core.text import file_stem, size_text
from dicesim.report.project import Project, ProjectFile


class Archive(NamedTuple):
    folder: str
    """It is the one folder at the top of the archive."""
    address: str
    size: str
    paths: list[str]


class Instructions(NamedTuple):
    sweep_path: str
    sweep_yaml: str
    archive: Archive | None
    """It is None if the sweep's own file is all that there is."""
    absent: list[ProjectFile]
    notes: list[str]
    commands: list[str]


def instructions_for(project: Project, name: str) -> Instructions:
    text, folder = yaml_text(project.sweep), file_stem(name)
    contents = {file.path: file.content for file in project.files if file.content is not None}
    archive, commands = None, []
    if contents or project.blanks or project.working_folder != "." or "/" in project.sweep_path:
        contents = {project.sweep_path: text.encode(), **contents}
        zipped = _zipped(folder, contents, project.blanks | {project.working_folder: True})
        address = f"data:application/zip;base64,{base64.b64encode(zipped).decode()}"
        archive = Archive(folder, address, size_text(len(zipped)), list(contents))
        commands.append(f"cd {quoted_word(posixpath.normpath(f'{folder}/{project.working_folder}'))}")

    def from_working_folder(path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{project.working_folder}")

    run = folder_command("run", from_working_folder(project.sweep_path), "--out", "reproduced")
    if project.import_folders:
        run = f"PYTHONPATH={quoted_word(':'.join(map(from_working_folder, project.import_folders)))} {run}"
    absent = [file for file in project.files if file.content is None]
    return Instructions(project.sweep_path, text, archive, absent, project.notes, [*commands, run])


def _zipped(folder: str, contents: dict[str, bytes], blanks: dict[str, bool]) -> bytes:
    """Entries carry no time, so the same results give the same page."""
    parents = {str(parent) for path in [*contents, *blanks] for parent in PurePosixPath(path).parents}
    entries = {
        f"{path}/" if is_folder or path in parents else path: b"" for path, is_folder in blanks.items()
    }
    entries.pop("./", None)
    zipped = io.BytesIO()
    with ZipFile(zipped, "w") as archive:
        for path, content in (entries | contents).items():
            entry = ZipInfo(f"{folder}/{path}")
            entry.external_attr = (stat.S_IFDIR | 0o755 if entry.is_dir() else stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return zipped.getvalue()


def yaml_text(sweep: dict[str, Any]) -> str:
    writer = YAML(typ="safe", pure=True)
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.default_flow_style = False
    text = io.StringIO()
    writer.dump(sweep, text)
    return text.getvalue()
