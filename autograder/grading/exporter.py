"""Make nbgrader's own autograde command and button run our grader."""

from collections import defaultdict
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from autograder.course.folder import Course
from autograder.grading.batch import grade_assignment
from regkit.common.terminal import explain
from regkit.errors import RegkitError


class Takeover(NotebookExporter):
    """Does the work of nbgrader's loop over students, which deletes folders before it fills them.

    The exporter is the one part of a converter that a configuration can replace.
    """

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        parent.convert_notebooks = self._convert

    def run(self, course: Course, name: str, students: list[str]) -> None:
        raise NotImplementedError

    def _convert(self) -> None:
        converter: Any = self.parent
        course = Course(converter.coursedir.root)
        # These have the options of nbgrader's command line.
        course.config, course.coursedir = self.config, converter.coursedir
        course.config.CourseDirectory.root = str(course.root)
        chosen, excluded = defaultdict(list), course.coursedir.student_id_exclude.split(",")
        for notebooks in converter.assignments.values():
            where = converter.init_single_notebook_resources(notebooks[0])["nbgrader"]
            if where["student"] not in excluded:
                chosen[where["assignment"]].append(where["student"])
        try:
            for name, students in chosen.items():
                self.run(course, name, students)
        except Exception as error:
            if (message := explain(error)) is None:
                raise
            converter.log.error("%s", message)
            raise NbGraderException(message) from None


class GradingExporter(Takeover):
    def run(self, course: Course, name: str, students: list[str]) -> None:
        if not course.config.get("Execute", {}).get("enabled", True):
            raise RegkitError(
                "Nothing was run or graded. Scores come from running the notebooks, since a "
                "student can write anything in a saved output. Leave out --no-execute."
            )
        # Where all are asked for, that includes those with no notebook that nbgrader can see.
        students = [] if course.coursedir.student_id == "*" else students
        force = getattr(self.parent, "force", False)
        summary = grade_assignment(course, name, students, force=force, in_server=True)
        self.log.info("%s", summary)
        summary.raise_failures()
