"""The late policy: the [late] table of course.toml."""

import math
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from autograder.course.folder import SETTINGS_FILE, Course
from regkit.errors import RegkitError

TEMPLATE = """
[late]
# For each day or part of a day late, take off this share of the assignment's points.
percent_per_day = 0
# Work this close to the deadline is on time.
grace_minutes = 0
# Work later than this earns nothing.
# max_days = 7
"""


@dataclass(frozen=True)
class LatePolicy:
    percent_per_day: float = 0
    grace_minutes: float = 0
    max_days: float = math.inf

    @classmethod
    def of(cls, course: Course) -> "LatePolicy":
        table = course.table("late", [f.name for f in fields(cls)])
        for key, value in table.items():
            limit = 100 if key == "percent_per_day" else 100_000
            if type(value) not in (int, float) or not 0 <= value <= limit:
                raise RegkitError(
                    f"{key} in {SETTINGS_FILE} must be a number from 0 to {limit}, not {value!r}."
                )
        return cls(**table)

    @property
    def active(self) -> bool:
        return self.percent_per_day > 0 or self.max_days < math.inf

    def days_late(self, handed_in: datetime | None, due: datetime | None) -> int:
        if not (handed_in and due) or handed_in <= due + timedelta(minutes=self.grace_minutes):
            return 0
        return math.ceil((handed_in - due) / timedelta(days=1))

    def penalty(self, points: float, out_of: float, days_late: int) -> float:
        if days_late > self.max_days:
            return max(points, 0)
        return max(min(points, out_of * days_late * self.percent_per_day / 100), 0)
