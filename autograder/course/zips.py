"""Zips and folders of files. One that is unsafe or far too large is refused."""

import io
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from regkit.common.folders import plain_files
from regkit.errors import RegkitError

MAX_BYTES = 4_000_000_000
MAX_FILES = 100_000
# What zipfile raises for a damaged, encrypted or oddly compressed member.
UNREADABLE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError)


@dataclass(frozen=True)
class Member:
    path: PurePosixPath
    size: int
    read: Callable[[], bytes]


@contextmanager
def opened(path: Path) -> Iterator[list[Member]]:
    if path.is_dir():
        sizes = sorted((PurePosixPath(name), size) for name, size in plain_files(path).items())
        yield _within_limits([Member(p, n, (path / p).read_bytes) for p, n in sizes], str(path))
    elif not path.exists():
        raise RegkitError(f"There is no file or folder {path.resolve()}.")
    else:
        with _zip(path, str(path)) as archive:
            yield _zip_items(archive, str(path))


def zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def inner_members(item: Member) -> list[Member]:
    """The files in a zip that a student uploaded."""
    return _zip_items(_zip(io.BytesIO(item.read()), item.path.name), item.path.name)


def _zip(file: Path | io.BytesIO, label: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except UNREADABLE as error:
        raise RegkitError(f"{label} is not a zip, or its download was cut short.") from error


def _zip_items(archive: zipfile.ZipFile, label: str) -> list[Member]:
    items = []
    for info in archive.infolist():
        path = PurePosixPath(_name(info).replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or re.match("[A-Za-z]:", str(path)):
            raise RegkitError(f"{label} was refused: {info.filename!r} points outside its folder.")
        if not (info.filename.endswith(("/", "\\")) or stat.S_ISLNK(info.external_attr >> 16)):
            items.append(Member(path, info.file_size, partial(_member, archive, info)))
    return _within_limits(items, label)


def _name(info: zipfile.ZipInfo) -> str:
    """macOS and older tools write UTF-8 names without setting the flag that says so."""
    try:
        return info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def _member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    # Asking for the declared size keeps a member that understates it from filling memory.
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _within_limits(items: list[Member], label: str) -> list[Member]:
    if len(items) > MAX_FILES or sum(item.size for item in items) > MAX_BYTES:
        raise RegkitError(
            f"{label} was refused: it holds over {MAX_FILES:,} files or {MAX_BYTES // 10**9} GB. "
            "Download the submissions in smaller groups."
        )
    return [
        item
        for item in items
        if item.path.parts and not any(p.startswith((".", "__MACOSX")) for p in item.path.parts)
    ]
