"""Keep the paths that an upload names inside the upload."""

import os
from pathlib import Path


def is_within(path: Path, folder: Path | None) -> bool:
    """Whether a path stays in the folder, if any. One spelt as outside is not even looked up."""
    if folder is None:
        return True
    root, spelt = real_path(folder), plain_path(path)
    seems_inside = spelt.is_relative_to(root) or spelt.is_relative_to(plain_path(folder))
    return seems_inside and real_path(path).is_relative_to(root)


def is_file_within(path: Path, folder: Path | None) -> bool:
    """Whether this is a regular file that may be opened. Pipes and devices never are."""
    # Path.is_file raises on a name that is too long.
    return is_within(path, folder) and os.path.isfile(path)  # noqa: PTH113


def plain_path(path: Path) -> Path:
    """Absolute and without `..`, going by the name alone."""
    return Path(os.path.normpath(path.absolute()))


def real_path(path: Path) -> Path:
    # Unlike Path.resolve, this does not raise on a loop of links.
    return Path(os.path.realpath(path))
