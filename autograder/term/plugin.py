"""What a course's nbgrader_config.py sets, so that nbgrader's buttons do as our commands do."""

from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course.database import database_url
from autograder.course.folder import Course
from autograder.term.routes import mend_routes

if TYPE_CHECKING:
    from traitlets.config import Config


def configure(c: "Config", config_file: str) -> None:
    from autograder.grading.plugin import configure as configure_grading

    course = Course(Path(config_file).parent).recovered()
    mend_routes(course)
    settings = course.table("course")
    c.CourseDirectory.root = str(course.root)
    c.CourseDirectory.setdefault("db_url", database_url(course.root))
    c.CourseDirectory.course_id = settings.get("id", course.root.name)
    exchange = settings.get("exchange", "")
    c.Exchange.root = str(course.root / exchange) if exchange else ""
    # nbgrader misreads stamps in most other zones. People are shown the course's own zone.
    c.Exchange.timezone = "UTC"
    c.NbGraderAPI.timezone = settings.get("timezone", "UTC")

    c.GenerateAssignment.exporter_class = "autograder.term.buttons.GeneratingExporter"
    c.ExchangeFactory.release_assignment = "autograder.term.buttons.ReleaseAssignment"
    c.ExchangeFactory.collect = "autograder.term.buttons.Collect"
    c.ExchangeFactory.release_feedback = "autograder.term.buttons.ReleaseFeedback"
    c.GenerateFeedback.exporter_class = "autograder.term.buttons.FeedbackExporter"
    c.GenerateFeedback.preprocessors = []
    c.HTMLExporter.preprocessors = ["autograder.term.marker_notes.MarkerNotes"]
    c.FormgradeExtension.debug = False
    configure_grading(c)
