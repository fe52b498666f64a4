"""From the names that a user gives, and from the inbox, to files on disk."""

import glob
import os
from pathlib import Path

from workscope.conversations.files.sources import is_hidden
from workscope.errors import UserError

_DOWNLOADING = (".crdownload", ".download", ".filepart", ".part", ".partial", ".tmp", ".opdownload", "~")


def files_in(folder: Path) -> list[Path]:
    """Without hidden files, unfinished downloads and the contents of any study that lies within."""
    found = []
    for parent, folders, names in os.walk(folder):
        if "study.toml" in names and "inbox" in folders:
            folders.clear()
            continue
        folders[:] = [name for name in folders if _is_ready(name)]
        # Firefox keeps an empty file under the final name while it downloads.
        downloading = {name.removesuffix(".part") for name in names if name.endswith(".part")}
        found += [Path(parent, name) for name in names if _is_ready(name) and name not in downloading]
    return sorted(path for path in found if path.is_file())


def files_named(name: str) -> list[Path]:
    path = Path(name).expanduser()
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return [path]
    if name and os.path.isdir(path):  # noqa: PTH112
        if files := files_in(path):
            return files
        raise UserError(f"The folder {name} holds no files to read.")
    if name and os.path.exists(path):  # noqa: PTH110
        raise UserError(f"{name} is a pipe or a device, and cannot be read twice. Save it as a file first.")
    matches = [Path(match) for match in glob.glob(str(path), recursive=True)] if name else []  # noqa: PTH207
    files = [file for match in matches for file in (files_in(match) if match.is_dir() else [match]) if file.is_file()]
    if not files:
        missing = "No file matches" if glob.has_magic(name) else "There is no file or folder"
        raise UserError(f"{missing} {name}. Check the name; relative names start from {Path.cwd()}.")
    return sorted({file for file in files if _is_ready(file.name)})


def _is_ready(name: str) -> bool:
    return not is_hidden(name) and not name.lower().endswith(_DOWNLOADING)
