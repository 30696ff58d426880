"""Where a course's exchange is."""

import sys
from pathlib import Path

from autograder.course.folder import Course
from regkit.assignment.jupyter_settings import USUAL_EXCHANGE
from regkit.errors import RegkitError


def exchange_root(course: Course) -> Path | None:
    """The exchange's folder, or None where files can only pass through an LMS."""
    plugin = course.config.ExchangeFactory.get("collect", "autograder.")
    if not str(getattr(plugin, "__module__", plugin)).startswith(("autograder.", "nbgrader.")):
        raise RegkitError(
            "This course has an exchange plugin of its own. Use nbgrader's commands to release, "
            "collect and return feedback."
        )
    root = course.config.Exchange.get("root", USUAL_EXCHANGE if USUAL_EXCHANGE.is_dir() else "")
    if sys.platform == "win32" or not root or not course.coursedir.course_id:
        return None
    return course.root / root
