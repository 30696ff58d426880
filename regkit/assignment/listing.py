"""nbgrader's list of what a student has handed in, with its times in the course's zone."""

import contextlib
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.parser import parse
from nbgrader.exchange import default

from regkit.assignment.manifest import MANIFEST_FILE, Manifest
from regkit.errors import RegkitError


class List(default.ExchangeList):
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
