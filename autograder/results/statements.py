"""What each student's feedback states, so that `status` can tell when a page is out of date."""

import hashlib
import json
from collections import defaultdict
from typing import Any

from autograder.course.folder import Course
from autograder.course.marks import read_comments
from autograder.course.rubrics import read_reasons
from autograder.results.standing import Standings

# In feedback/STUDENT/NAME/.
STATED_FILE = "regkit-feedback.json"


class Statements:
    """The class's marks, with the markers' comments and the rubric's reasons."""

    def __init__(self, course: Course, table: Standings) -> None:
        self.table = table
        digests = {s: each.outcome.answers for s, each in table.students.items() if each.outcome}
        with course.gradebook() as gradebook:
            self.comments = read_comments(gradebook.db, table.name)
            self.reasons = read_reasons(gradebook.db, table.name, digests)
        self._words: dict[str, dict[str, Any]] = defaultdict(dict)
        for kind, found in ("comments", self.comments), ("reasons", self.reasons):
            for (student, notebook), by_cell in found.items():
                self._words[student][f"{kind}/{notebook}"] = by_cell

    def stored(self, student: str) -> bytes:
        """As it is kept beside the student's page."""
        standing = self.table.students[student]
        words = json.dumps(self._words[student], default=vars, sort_keys=True)
        stated = {"score": standing.score, "out_of": self.table.out_of, "marks": standing.marks}
        digest = hashlib.sha256(words.encode()).hexdigest()
        return json.dumps({"format": 1, **stated, "words": digest}, sort_keys=True).encode()
