"""The study's format version, and the way from older ones to the current one."""

from collections.abc import Callable
from pathlib import Path

from workscope.errors import UserError
from workscope.study.atomic import write_text
from workscope.study.lock import write_lock
from workscope.study.settings.file import edited, read_toml

FORMAT_VERSION = 1

# MIGRATIONS[n] takes a study's folder from format n to n + 1. It must be safe to repeat after a crash.
MIGRATIONS: dict[int, Callable[[Path], None]] = {}


def bring_up_to_date(settings_file: Path) -> None:
    """Migrate an older study one version at a time, and refuse one that this release cannot read."""
    if _version(settings_file) == FORMAT_VERSION:
        return
    with write_lock(settings_file.parent, "a migration"):
        for version in range(_version(settings_file), FORMAT_VERSION):
            MIGRATIONS[version](settings_file.parent)
            text = settings_file.read_text(encoding="utf-8-sig")
            write_text(settings_file, edited(text, {"format_version": version + 1}))


def _version(settings_file: Path) -> int:
    version = read_toml(settings_file).get("format_version", 1)  # A file written by hand may leave it out.
    if type(version) is int and version > FORMAT_VERSION:
        raise UserError(
            f"The study in {settings_file.parent} has format {version}, from a newer Workscope; this release reads "
            f"formats up to {FORMAT_VERSION}. Upgrade Workscope. The study was not changed."
        )
    if type(version) is not int or version < 1:
        raise UserError(f"{settings_file} has format_version = {version!r}, which no release wrote. Restore the line.")
    return version
