"""Put a graded folder in place, whole or not at all.

The old folder is moved aside before the gradebook changes, and the new one is moved in after. So
whenever the grader is killed, a folder in autograded/ agrees with the gradebook, and a student who
has none is graded again.
"""

import contextlib
import os
import shutil
import stat
from pathlib import Path

from autograder.course.folder import Course
from autograder.grading.outcome import Outcome


class Publisher:
    def __init__(self, course: Course, name: str) -> None:
        self._course, self._name = course, name
        directories = course.coursedir
        self._staging = Path(directories.root, directories.autograded_directory, ".staging")
        shared = directories.groupshared
        mode = course.config.Autograde.get("permissions", 664 if shared else 444)
        self._file_mode = int(str(mode), 8)
        self._folder_mode = 0o2770 if shared else 0
        remove_folder(self._staging / "new")

    def staged(self, student: str) -> Path:
        return self._staging / "new" / student

    def has_outcome(self, student: str) -> bool:
        return any(map(Outcome.load, [self._published(student), self._old(student)]))

    def withdraw(self, student: str) -> Outcome | None:
        """Move the student's folder aside, and return its outcome."""
        published, old = self._published(student), self._old(student)
        if published.exists():
            if Outcome.load(published) is None:
                remove_folder(published)
            else:
                remove_folder(old)
                self._make(old.parent)
                published.rename(old)
        return Outcome.load(old)

    def publish(self, student: str, outcome: Outcome) -> None:
        staged, published = self.staged(student), self._published(student)
        outcome.save(staged)
        for parent, _, files in os.walk(staged):
            self._make(Path(parent))
            for name in files:
                os.chmod(os.path.join(parent, name), self._file_mode)
        self._make(published.parent)
        staged.rename(published)
        remove_folder(self._old(student))

    def tidy(self) -> None:
        remove_folder(self._staging / "new")
        # A grader that was killed just after publishing has left the folder that it replaced.
        for old in (self._staging / "old" / self._name).glob("*"):
            if Outcome.load(self._published(old.name)):
                remove_folder(old)
        for folder in self._staging / "old" / self._name, self._staging / "old", self._staging:
            with contextlib.suppress(OSError):
                folder.rmdir()

    def _published(self, student: str) -> Path:
        return self._course.folder("autograded", self._name, student)

    def _old(self, student: str) -> Path:
        return self._staging / "old" / self._name / student

    def _make(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if self._folder_mode:
            with contextlib.suppress(PermissionError):
                folder.chmod(stat.S_IMODE(folder.stat().st_mode) | self._folder_mode)


def remove_folder(folder: Path) -> None:
    if os.name == "nt":
        # Windows will not delete a read-only file.
        for path in folder.rglob("*"):
            path.chmod(stat.S_IREAD | stat.S_IWRITE)
    if folder.exists():
        shutil.rmtree(folder)
