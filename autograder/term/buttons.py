"""nbgrader's plugins, so that formgrader's buttons and nbgrader's commands run our steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nbgrader.exchange import default

from autograder.assignments.assignment import open_assignment
from autograder.assignments.generating import generating, inventory
from autograder.assignments.release import publish
from autograder.collection.exchange import collect_exchange
from autograder.course.folder import Course
from autograder.feedback.returning import Returned, deliver, write_pages
from autograder.grading.exporter import Takeover
from autograder.wording import listed
from regkit.errors import RegkitError


@contextmanager
def _reporting(step: default.Exchange) -> Iterator[tuple[Course, str]]:
    try:
        yield Course(step.coursedir.root), step.coursedir.assignment_id
    except RegkitError as error:
        step.fail(str(error))


class GeneratingExporter(Takeover):
    def run(self, course: Course, name: str, students: list[str]) -> None:
        converter: Any = self.parent
        assignment, wanted = open_assignment(course, name), f"{course.coursedir.notebook_id}.ipynb"
        if any(assignment.release_folder.glob(wanted)) and not converter.force:
            converter.log.info("Skipping existing assignment: %s", assignment.release_folder)
            return
        with (
            course.changing() as batch,
            generating(assignment, batch, converter) as (files, withheld),
        ):
            lines = inventory(files, withheld)
        converter.log.info("%s", "\n".join(lines))
        converter.run_post_convert_hook()


class ReleaseAssignment(default.ExchangeReleaseAssignment):
    def start(self) -> None:
        with _reporting(self) as (course, name):
            self.log.info("Released %s. For an LMS: %s", name, publish(course, name))


class Collect(default.ExchangeCollect):
    def start(self) -> None:
        with _reporting(self) as (course, name):
            found = collect_exchange(course, name)
        self.log.info("Collected %d submissions.", len(found.new + found.updated))
        for note in found.notes:
            self.log.warning("%s", note)


class ReleaseFeedback(default.ExchangeReleaseFeedback):
    def start(self) -> None:
        excluded = self.coursedir.student_id_exclude.split(",")
        with _reporting(self) as (course, name):
            generated = course.folders("feedback", name).keys() - excluded
            chosen = [s for s in generated if self.coursedir.student_id in ("*", s)]
            # Written afresh, since marks may have changed since it was generated.
            for student in _write_pages(course, name, chosen, self.log):
                if deliver(course, name, student):
                    self.log.info("Released feedback to %s.", student)


class FeedbackExporter(Takeover):
    def run(self, course: Course, name: str, students: list[str]) -> None:
        _write_pages(course, name, students, self.log)


def _write_pages(course: Course, name: str, students: list[str], log: Any) -> list[str]:
    result = Returned()
    written = [student for student, _, _ in write_pages(course, name, result, set(students))]
    held = listed(result.held, "Held back, ")
    if held and not written:
        raise RegkitError(" ".join(held))
    for line in held:
        log.warning("%s", line)
    return written
