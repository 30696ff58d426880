"""Each student's own model answers, worked out in another process before a marker needs them."""

import multiprocessing
import os
import re
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field

from autograder.assignments.assignment import open_assignment
from autograder.course.folder import Course
from autograder.grading.workers import end_with_parent
from regkit.sources.evaluating import QUOTED


@dataclass(frozen=True)
class Guide:
    model: str
    # The value for this student of each number that the rubric quotes.
    quoted: dict[str, str] = field(default_factory=dict)


class Guides:
    """Solutions change the current folder and redirect output, so the server cannot run them."""

    def __init__(self) -> None:
        self._pool = _pool()
        self._asked: dict[tuple[object, ...], Future[dict[str, Guide]]] = {}
        self._turn = threading.Lock()

    def ask(self, course: Course, name: str, students: list[str]) -> Future[dict[str, Guide]]:
        """Start on these students, in order. Returns the first one's guides, by question."""
        edition = open_assignment(course, name).revision()
        # A model answer follows the student's own results, which a new grading can change.
        graded = (course.folder("autograded", name, student) for student in students)
        times = [folder.is_dir() and folder.stat().st_mtime_ns for folder in graded]
        keys = [(name, edition, *each) for each in zip(students, times, strict=True)]
        with self._turn:
            for student, key in zip(students, keys, strict=True):
                known = self._asked.get(key)
                if known is None or (known.done() and known.exception()):
                    try:
                        self._asked[key] = self._pool.submit(_guides, course, name, student)
                    except BrokenProcessPool:
                        self._pool = _pool()
                        self._asked[key] = self._pool.submit(_guides, course, name, student)
            return self._asked[keys[0]]

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _serve_the_desk)


def _serve_the_desk() -> None:
    if hasattr(os, "nice"):
        # It works ahead, so the page that a marker is waiting for comes first.
        os.nice(5)
    end_with_parent()


def _guides(course: Course, name: str, student: str) -> dict[str, Guide]:
    from autograder.following.footing import MODEL_HEADING

    assignment, guides = open_assignment(course, name), {}
    exercises = assignment.source.exercises if assignment.source else []
    rubrics = {exercise.name: exercise.rubric for exercise in exercises}
    prompts = assignment.prompts(student)
    for question, text in assignment.guides(student).items():
        filled, _, model = text.partition(MODEL_HEADING)
        around = map(re.escape, QUOTED.split(rubrics[question])[::2])
        values = re.search("(.*?)".join(around) + r"\Z", filled)
        expressions = (match[0] for match in QUOTED.finditer(rubrics[question]))
        quoted = dict(zip(expressions, values.groups() if values else (), strict=False))
        if question in prompts:
            model += f"\n\n**This student's question**\n\n{prompts[question]}"
        guides[question] = Guide(model, quoted)
    return guides
