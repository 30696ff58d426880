"""A course folder: an ordinary nbgrader course, with our settings and secret if it has them."""

import contextlib
import glob
import sys
import tomllib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.course.database import GRADEBOOK_FILE, database_path, database_url, empty_gradebook
from regkit.assignment.jupyter_settings import CONFIG_FILE
from regkit.assignment.literal_paths import mend_globbing
from regkit.common.formats import stored_fields
from regkit.common.saving import DRAFTS, Batch, finish, together, write_whole
from regkit.errors import RegkitError

if TYPE_CHECKING:
    from nbgrader.api import Gradebook
    from nbgrader.coursedir import CourseDirectory
    from traitlets.config import Config

FORMAT = 1
SETTINGS_FILE = "course.toml"
SECRET_FILE = "secret.txt"
# The folder of personal assignments' sources.
SOURCES = "assignments"
# What nbgrader keeps beside the work: when it came, and the token that leads to its feedback.
RECEIPTS = STAMP_FILE, TOKEN_FILE = "timestamp.txt", "submission_secret.txt"
LOCK_FILE, JOURNAL_FILE = ".changing.lock", ".unfinished.json"
_GRADING_LOCK_FILE = ".grading.lock"
_ANYONE = "{anyone}"


class Course:
    """Cheap to make and to pickle: everything is read on first use."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).resolve()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Course, (self.root,)

    @classmethod
    def find(cls, start: Path | None = None) -> "Course":
        """The course that holds `start`, or the current directory."""
        here = (start or Path.cwd()).resolve()
        for folder in here, *here.parents:
            marks = SETTINGS_FILE, GRADEBOOK_FILE, CONFIG_FILE, JOURNAL_FILE
            if any((folder / mark).is_file() for mark in marks):
                return cls(folder).recovered()
        raise RegkitError(
            f"{here} is not in a course folder. Change to yours, or make one with "
            "`autograder init DIR`."
        )

    @contextlib.contextmanager
    def changing(self) -> Iterator[Batch]:
        """Change several files, all or none. If it is killed, the next command finishes it."""
        from filelock import FileLock

        with FileLock(self.root / LOCK_FILE):
            finish(self.root / JOURNAL_FILE)
            with together(self.root / JOURNAL_FILE) as batch:
                yield batch

    def sole_grader(self) -> contextlib.AbstractContextManager[Any]:
        """One grader at a time. The system frees the lock when its holder dies: none goes stale."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.root / _GRADING_LOCK_FILE)
        try:
            return lock.acquire(timeout=0)
        except Timeout:
            busy = "Another grader is at work in this course."
            print(f"{busy} Waiting for it; Ctrl-C gives up.", file=sys.stderr, flush=True)
            return lock.acquire()

    def recovered(self) -> "Course":
        if (self.root / JOURNAL_FILE).exists():
            with self.changing():
                pass
        return self

    @cached_property
    def config(self) -> "Config":
        """nbgrader's configuration: Jupyter's folders first, then the course's own file."""
        from jupyter_core.paths import jupyter_config_path
        from traitlets.config import Config
        from traitlets.config.loader import PyFileConfigLoader

        config = Config()
        for folder in *map(Path, reversed(jupyter_config_path())), self.root:
            if (folder / CONFIG_FILE).is_file():
                try:
                    config.merge(PyFileConfigLoader(CONFIG_FILE, str(folder)).load_config())
                except Exception as error:
                    raise RegkitError(f"{folder / CONFIG_FILE} failed: {error}") from error
        config.CourseDirectory.root = str(self.root / config.CourseDirectory.get("root", "."))
        if not config.CourseDirectory.get("db_url"):
            config.CourseDirectory.db_url = database_url(Path(config.CourseDirectory.root))
        return config

    @cached_property
    def coursedir(self) -> "CourseDirectory":
        from nbgrader.coursedir import CourseDirectory

        coursedir = CourseDirectory(config=self.config)
        coursedir.ignore = [*coursedir.ignore, DRAFTS]
        mend_globbing()
        return coursedir

    def gradebook(self) -> "Gradebook":
        """A new connection. Use it in a `with` block."""
        from nbgrader.api import Gradebook

        url, course_id = self.coursedir.db_url, self.coursedir.course_id or "default_course"
        if (path := database_path(url)) and not path.exists():
            write_whole(path, empty_gradebook(course_id))
        return Gradebook(url, course_id)

    def folder(self, step: str, name: str, student: str = ".") -> Path:
        """Where a step (source, release, submitted, autograded or feedback) keeps an assignment."""
        directory = getattr(self.coursedir, f"{step}_directory")
        return Path(self.coursedir.format_path(directory, student, name))

    def folders(self, step: str, name: str) -> dict[str, Path]:
        """Each student's folder in a step, in one pass over the disk."""
        before, _, after = str(self.folder(step, name, _ANYONE)).rpartition(_ANYONE)
        paths = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}/")
        return {path[len(before) : -len(after) - 1]: Path(path) for path in paths}

    def masters(self, name: str) -> list[Path]:
        """An assignment's notebooks in source/, without any copies that were not released."""
        paths = sorted(self.folder("source", name).glob("*.ipynb"))
        return [p for p in paths if (self.folder("release", name) / p.name).exists()] or paths

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The tables of course.toml; empty for an ordinary nbgrader course."""
        path = self.root / SETTINGS_FILE
        if not path.is_file():
            return {}

        def parse(content: bytes) -> dict[str, Any]:
            tables = tomllib.loads(content.decode("utf-8-sig"))
            return {"format": tables.get("format", FORMAT), "tables": tables}

        with stored_fields(path, FORMAT, "Correct it in a text editor.", parse=parse) as stored:
            return stored["tables"]

    def table(self, name: str, known: Sequence[str] = ()) -> dict[str, Any]:
        """One of them, or an empty one. With `known`, any other setting is refused."""
        if not isinstance(table := self.settings.get(name, {}), dict):
            raise RegkitError(f"In {SETTINGS_FILE}, write [{name}], and its settings below that.")
        if unknown := table.keys() - set(known or table):
            raise RegkitError(
                f"[{name}] in {SETTINGS_FILE} has no setting {min(unknown)}. It takes "
                f"{', '.join(known[:-1])} and {known[-1]}."
            )
        return table

    @cached_property
    def secret(self) -> bytes:
        path = self.root / SECRET_FILE
        try:
            secret = bytes.fromhex(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError):
            secret = b""
        if len(secret) < 16:
            raise RegkitError(
                f"The course's secret, {path}, is missing or damaged. Restore it from your backup."
            )
        return secret
