"""Show the marker each rubric and verdict.

They are added as formgrader draws the page, so they are in no file that could reach a student.
"""

import textwrap
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_output

from autograder.assignments.assignment import open_assignment
from autograder.course.folder import Course
from autograder.grading.outcome import read_outcome
from regkit.assignment.protocol import DATA_CELL, grade_id
from regkit.errors import RegkitError


class MarkerNotes(Preprocessor):
    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        # Only formgrader's marking page names a submission.
        if "submission_id" not in resources:
            return nb, resources
        course = Course(self.config.CourseDirectory.get("root", "."))
        name, student = resources["assignment_id"], resources["student"]
        try:
            guides = open_assignment(course, name).guides(student)
        except RegkitError as error:
            guides = {DATA_CELL: f"The rubrics cannot be shown: {error}"}
        outcome, cells = read_outcome(course, name, student), []
        for cell in nb.cells:
            cells.append(cell)
            if outcome and (mark := outcome.marks.get(grade_id(cell) or "")):
                # As plain text: a message can quote the student.
                verdict = f"{mark.mistake or mark.status}: {mark.message}"
                cell.outputs = [new_output("stream", text=textwrap.fill(verdict, 100))]
            if guide := guides.get(grade_id(cell) or ""):
                quoted = "\n".join(f"> {line}" for line in guide.splitlines())
                cells.append(new_markdown_cell(f"> *For the marker only*\n>\n{quoted}"))
        nb.cells = cells
        return nb, resources
