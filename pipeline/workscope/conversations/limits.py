"""How large and how deep an input may be. Each limit is far above what real exports reach."""

MEGABYTE = 2**20

RECORD_BYTES = 64 * MEGABYTE
RECORD_VALUES = 2_000_000
NESTING = 200
ARCHIVE_DEPTH = 3
ARCHIVE_MEMBERS = 200_000
EXPANSION = 500
FREE_EXPANSION_BYTES = 16 * MEGABYTE
IN_MEMORY_BYTES = 1024 * MEGABYTE
SHEET_CELLS = 30_000_000
COLUMNS = 2000
SLICES = 50
SLICE_CHARACTERS = 100

TOO_LARGE = f"the record is over the limit of {RECORD_BYTES // MEGABYTE} MB or {RECORD_VALUES:,} values"
TOO_DEEP = f"the record is nested deeper than the limit of {NESTING} levels"
TOO_EXPANDED = f"expands beyond the limit of {EXPANSION} times its size. If you trust it, unpack it and name the files"


def expands_too_far(packed: int, unpacked: int) -> bool:
    return unpacked > max(FREE_EXPANSION_BYTES, EXPANSION * packed)
