"""Where downloads and the official edition are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """`WORKSCOPE_CACHE`, or else the user's cache folder. It may not exist yet."""
    if chosen := os.environ.get("WORKSCOPE_CACHE"):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("workscope", appauthor=False)


def downloads_folder() -> Path:
    """The publishers' files that have arrived, by download or by hand."""
    return cache_folder() / "reference" / "downloads"


def official_archive() -> Path:
    """The official edition. It is one file, so that an install replaces it atomically."""
    return cache_folder() / "reference" / "official.zip"
