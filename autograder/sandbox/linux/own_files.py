"""Let honest code do to its own files what confinement cannot tell from harm.

These run inside the confined process, with its rights, so they open no way out.
"""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import wraps
from typing import Any

from autograder.sandbox.linux import landlock


def allow_own_files() -> None:
    os.truncate = _truncate
    if landlock.version() < landlock.MOVES_FILES:
        os.rename, os.replace = _or_by_copy(os.rename), _or_by_copy(os.replace)


def _truncate(path: Any, length: int) -> None:
    """Through a descriptor, since every Landlock checks the opening of one."""
    if isinstance(path, int):
        return os.ftruncate(path, length)
    with open(path, "r+b") as file:
        file.truncate(length)


def _or_by_copy(rename: Callable[..., None]) -> Callable[..., None]:
    """The first Landlock treats any two folders as two disks."""

    @wraps(rename)
    def move(src: Any, dst: Any, **folders: int | None) -> None:
        try:
            return rename(src, dst, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV or any(folders.values()):
                raise
        src, dst = os.fsdecode(src), os.fsdecode(dst)
        # Copied beside its new name first, so that the kernel decides what may be replaced.
        copy = tempfile.mktemp(dir=os.path.dirname(os.path.abspath(dst)))
        folder = os.path.isdir(src)
        remove: Callable[[str], None] = shutil.rmtree if folder else os.remove
        (shutil.copytree if folder else shutil.copyfile)(src, copy)
        try:
            rename(copy, dst)
        except OSError:
            remove(copy)
            raise
        remove(src)

    return move
