"""List, read and write what a folder holds, at any depth."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def walk(
    root: Path, ignore: Sequence[str] = (), *, follow_links: bool = False, strict: bool = False
) -> Iterator[tuple[str, os.stat_result]]:
    """Each entry's path within `root`, and its status, in no set order.

    Follow links only among the user's own files: a student's link could lead to anything that the
    instructor can read. What cannot be listed is passed over, or is an error if `strict`.
    """
    errors = (FileNotFoundError, NotADirectoryError) if strict else (OSError,)
    passing_over, pending = contextlib.suppress(*errors), [""]
    while pending:
        folder = pending.pop()
        with passing_over, os.scandir(root / folder) as entries:
            for entry in (entry for entry in entries if not is_ignored(entry.name, ignore)):
                with passing_over:
                    status = entry.stat(follow_symlinks=follow_links)
                    yield folder + entry.name, status
                    if stat.S_ISDIR(status.st_mode) and not (follow_links and _leads_up(entry)):
                        pending.append(f"{folder}{entry.name}/")


def plain_files(root: Path, ignore: Sequence[str] = (), **options: bool) -> dict[str, int]:
    """The size of each plain file that `walk` finds, in the order of their paths."""
    found = sorted(walk(root, ignore, **options))
    return {name: status.st_size for name, status in found if stat.S_ISREG(status.st_mode)}


def read_files(root: Path, ignore: Sequence[str] = (), **options: bool) -> dict[str, bytes]:
    return {name: (root / name).read_bytes() for name in plain_files(root, ignore, **options)}


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _leads_up(entry: os.DirEntry[str]) -> bool:
    """A link back to a folder above would bring in everything around it, without end."""
    return Path(entry).parent.resolve().is_relative_to(Path(entry).resolve())
