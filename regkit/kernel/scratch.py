"""The folder that a notebook runs in. Its contents are the student's, so nothing is assumed."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from regkit.common.folders import plain_files, walk, write_files

_SMALLEST_FILE = 4096
KEPT_BYTES = 50_000_000


class Scratch:
    """`work` is the notebook's current directory, and `home` takes its temporary files."""

    def __init__(self, files: dict[str, bytes], parent: Path | None = None) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="regkit-", dir=parent))
        self.work, self.home = self.root / "work", self.root / "home"
        self.work.mkdir()
        self.home.mkdir()
        self._files = files
        write_files(self.work, files)
        # Modes do not travel with the files, and a confined process cannot set them.
        for name, content in files.items():
            if content.startswith((b"#!", b"\x7fELF")):
                (self.work / name).chmod(0o755)
        self._supplied = sum(max(len(content), _SMALLEST_FILE) for content in files.values())

    def grown_past(self, cap: float) -> bool:
        room = cap + self._supplied
        try:
            for _, status in walk(self.root, strict=True):
                if (room := room - max(status.st_size, _SMALLEST_FILE)) < 0:
                    return True
        except OSError:
            # A folder that cannot be listed could hide anything.
            return True
        return False

    def restore(self, names: tuple[str, ...]) -> list[str]:
        changed = [name for name in names if not self._intact(name)]
        for name in changed:
            with contextlib.suppress(OSError):
                (self.work / name).unlink(missing_ok=True)
                write_files(self.work, {name: self._files[name]})
        return changed

    def new_files(self) -> dict[str, bytes]:
        found, room = {}, KEPT_BYTES
        with contextlib.suppress(OSError):
            for name, size in plain_files(self.work, ["__pycache__"]).items():
                size = max(size, _SMALLEST_FILE)
                if size <= room and not self._intact(name):
                    found[name], room = (self.work / name).read_bytes(), room - size
        return found

    def _intact(self, name: str) -> bool:
        path, content = self.work / name, self._files.get(name)
        try:
            same_size = content is not None and path.stat().st_size == len(content)
            return same_size and path.read_bytes() == content
        except OSError:
            return False


def remove(folder: Path | str) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if os.name == "posix" and os.path.exists(folder):
            # These cope with any mode and any depth.
            for command in ["chmod", "-R", "u+rwx"], ["rm", "-rf"]:
                subprocess.run([*command, str(folder)], capture_output=True, check=False)
