"""A student's side of nbgrader's exchange. nbgrader is slow to import, so import this late."""

import contextlib
import logging
import tempfile
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.parser import parse
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, default
from nbgrader.utils import get_username

from regkit.assignment.literal_paths import mend_globbing
from regkit.assignment.manifest import MANIFEST_FILE, Manifest
from regkit.common.folders import read_files, write_files
from regkit.common.saving import together
from regkit.common.terminal import explain
from regkit.errors import RegkitError

# nbgrader logs what it then raises, and we report that ourselves.
SILENT = logging.Logger("nbgrader", logging.CRITICAL + 1)


def submit(manifest: Manifest, files: dict[str, bytes]) -> str:
    """Hand these files in, and say under which login."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            write_files(Path(scratch, manifest.name), files)
            _start(Submit, manifest, assignment_dir=scratch)
        except (ExchangeError, OSError, RuntimeError) as error:
            raise RegkitError(f"Nothing was handed in. {explain(error) or error}") from error
    return get_username()


def fetch_feedback(manifest: Manifest, folder: Path) -> None:
    class Fetch(default.ExchangeFetchFeedback):
        def init_dest(self) -> None:
            # The folder may have been renamed.
            self.dest_path = str(folder / "feedback")

    # The exchange has no folder of feedback until the first is returned.
    with contextlib.suppress(ExchangeError):
        _start(Fetch, manifest)


def _start(step: type[default.Exchange], manifest: Manifest, **options: str) -> None:
    mend_globbing()
    coursedir = CourseDirectory(course_id=manifest.course, assignment_id=manifest.name)
    step(coursedir, Authenticator(), root=manifest.exchange, log=SILENT, **options).start()


class Submit(default.ExchangeSubmit):
    """Whole or not at all: half a submission would replace a whole one."""

    inbound_path: str
    cache_path: str

    def copy_files(self) -> None:
        inbound, cache = self.inbound_path, self.cache_path
        with tempfile.TemporaryDirectory() as scratch, together() as batch:
            self.inbound_path, self.cache_path = f"{scratch}/inbound", f"{scratch}/cache"
            try:
                super().copy_files()
            finally:
                self.inbound_path, self.cache_path = inbound, cache
            (sent,), (kept,) = Path(scratch, "inbound").iterdir(), Path(scratch, "cache").iterdir()
            files = read_files(sent)
            # As nbgrader leaves it, so that the instructor can delete it.
            batch.write_folder(Path(inbound, sent.name), files, 0o644, 0o755).chmod(0o777)
            batch.write_folder(Path(cache, kept.name), files)
        self.log.warning("The files were handed in as last saved. Unsaved edits are not in them.")


class List(default.ExchangeList):
    """What a student has handed in, with its times in the course's zone."""

    def parse_assignments(self) -> list[dict[str, Any]]:
        assignments = super().parse_assignments()
        for assignment in assignments if self.cached else ():
            # A course of ordinary assignments states no zone, and keeps nbgrader's stamps.
            with contextlib.suppress(StopIteration, OSError, RegkitError, ValueError):
                released = Path(self.root, assignment["course_id"], "outbound")
                stated = next(released.glob(f"*/{MANIFEST_FILE}"))
                zone = ZoneInfo(Manifest.read(stated.parent).timezone)
                for submission in assignment["submissions"]:
                    # The Assignment List sorts by this text.
                    local = parse(submission["timestamp"]).astimezone(zone)
                    submission["timestamp"] = f"{local:%Y-%m-%d %H:%M:%S %Z}"
        return assignments
