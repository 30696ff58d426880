"""Write files whole or not at all. Every file that regkit stores goes through `Batch`."""

import contextlib
import ctypes
import hashlib
import json
import os
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

FORMAT = 1
# What a killed run can leave behind.
DRAFTS = ".*.regkit-draft"


def write_whole(path: Path, content: bytes, mode: int | None = None) -> None:
    """A reader, or a run that is killed, sees the old file or the new one."""
    with together() as batch:
        batch.write(path, content, mode)


class Batch:
    """Drafts, each beside the file or folder that it is to replace."""

    def __init__(self, journal: Path | None = None) -> None:
        self._journal = journal
        # Under a journal's lock, the next run can reuse the names, and so clear what was left.
        self._tag = "" if journal else f"{os.getpid()}-"
        self.drafts: dict[Path, Path] = {}

    def write(self, path: Path, content: bytes, mode: int | None = None) -> None:
        if mode is None and path.is_file():
            mode = stat.S_IMODE(path.stat().st_mode)
        with _naming(path):
            _fill(self._draft(path), content, mode)

    def renew(self, path: Path, content: bytes, mode: int | None = None) -> None:
        """Write a file unless it already holds this."""
        if not path.is_file() or path.read_bytes() != content:
            self.write(path, content, mode)

    def write_folder(
        self, folder: Path, files: Mapping[str, bytes], mode: int | None = None, entry: int = 0
    ) -> Path:
        """Draft a folder that holds just these files. `entry` adds permissions to its folders."""
        with _naming(folder):
            draft = self._draft(folder.resolve())
            draft.mkdir()
            for name, content in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                _fill(draft / name, content, mode)
            for inner, _, _ in os.walk(draft) if entry else ():
                os.chmod(inner, stat.S_IMODE(os.stat(inner).st_mode) | entry)
        return draft

    def seal(self) -> None:
        """Draft the journal, so that nothing more needs space. A database can then commit."""
        if self._journal and self.drafts and self._journal not in self.drafts:
            moves = [(str(d), str(target), d.stat().st_ino) for target, d in self.drafts.items()]
            self.write(self._journal, json.dumps({"format": FORMAT, "moves": moves}).encode())

    def _draft(self, target: Path) -> Path:
        target = target.absolute()
        target.parent.mkdir(parents=True, exist_ok=True)
        # Short enough for any name, and as hard to guess as the name is.
        digest = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]
        draft = self.drafts[target] = target.with_name(DRAFTS.replace("*", self._tag + digest))
        _discard(draft)
        return draft


@contextlib.contextmanager
def together(journal: Path | None = None) -> Iterator[Batch]:
    """Change nothing until the block has ended and every draft is written; then only rename.

    With a `journal`, `finish` completes a run that was killed while renaming. Hold a lock for it.
    """
    batch = Batch(journal)
    try:
        yield batch
        if journal and batch.drafts:
            batch.seal()
            _put(batch.drafts[journal], journal)
            finish(journal)
        else:
            for target, draft in batch.drafts.items():
                _put(draft, target)
    finally:
        if not (journal and journal.exists()):
            for draft in batch.drafts.values():
                _discard(draft)


def finish(journal: Path) -> None:
    """Do the renaming that a journal lists, if there is one."""
    if not journal.exists():
        return
    for draft, target, inode in json.loads(journal.read_bytes())["moves"]:
        # After a swap, the draft's name belongs to the old folder.
        if os.path.exists(draft) and os.stat(draft).st_ino == inode:
            _put(Path(draft), Path(target))
        _discard(Path(draft))
    journal.unlink()


def _fill(path: Path, content: bytes, mode: int | None) -> None:
    path.write_bytes(content)
    if mode is not None:
        path.chmod(mode)


def _put(draft: Path, target: Path) -> None:
    with _naming(target):
        if not (draft.is_dir() and target.is_dir()):
            draft.replace(target)
        elif not _swap(draft, target):
            old = draft.with_name(f".old{draft.name}")
            _discard(old)
            target.replace(old)
            draft.replace(target)
            _discard(old)


def _swap(one: Path, other: Path) -> bool:
    """Exchange two folders in one step, where the system can."""
    renameat2 = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    cwd, exchange = -100, 2
    return renameat2 is not None and renameat2(cwd, bytes(one), cwd, bytes(other), exchange) == 0


def _discard(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    with contextlib.suppress(OSError):
        draft.unlink()


@contextlib.contextmanager
def _naming(target: Path) -> Iterator[None]:
    """A full disk names no file, and other errors would name the draft."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(target)) from error
