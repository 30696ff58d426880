"""Take a simulated class through the whole cycle."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import nbformat
import numpy as np
from nbgrader import api

from autograder.assignments.release import release, set_due
from autograder.assignments.source import source_of
from autograder.collection.download import collect_archive
from autograder.collection.exchange import collect_exchange
from autograder.course.exchange import exchange_root
from autograder.course.folder import Course
from autograder.feedback.returning import return_feedback
from autograder.grading.batch import grade_assignment
from autograder.results.export import EXPORTS, export_scores
from autograder.results.report import write_report
from autograder.results.standing import Standings
from autograder.sandbox.linux.confine import NoConfinement
from autograder.term.creating import bundled_assignments, create_course
from autograder.term.simulation import attempts, released_notebook, simulated_ids, submit_as, worked
from autograder.wording import figure
from regkit.errors import RegkitError

_LABEL = (
    "A simulated course, made by `autograder demo`. Its students, work and marks are not real.\n"
)


def run_demo(folder: Path, size: int, name: str, say: Callable[[str], object]) -> None:
    if name not in (names := [path.stem for path in bundled_assignments()]):
        raise RegkitError(f"There is no assignment {name}. Choose from {', '.join(names)}.")
    course = create_course(folder, exchange=folder / "exchange")
    (course.root / "SIMULATED.txt").write_text(_LABEL, encoding="utf-8")
    students, rng = simulated_ids(size), np.random.default_rng(0)
    enroll_simulated(course, students)
    set_due(course, name, f"{datetime.now(UTC) + timedelta(days=7):%Y-%m-%d} 17:00")
    release(course, name)
    say(f"Released {name} to a simulated class of {size}, each with their own data.")

    source, blank = source_of(course, name), released_notebook(course, name)
    notebooks = ((student, worked(blank, attempts(source, rng), student)) for student in students)
    if exchange_root(course):
        for student, notebook in notebooks:
            submit_as(course, name, student, notebook)
        found = collect_exchange(course, name)
    else:
        (uploads := course.root / "uploads").mkdir()
        for student, notebook in notebooks:
            nbformat.write(notebook, uploads / f"{name}-{student}.ipynb")
        found = collect_archive(course, name, uploads)
    say(f"Collected {len(found.new)} simulated submissions. Grading them.")
    try:
        grade_assignment(course, name)
    except NoConfinement:
        say("This machine has no sandbox. Simulated work is our own code, so it runs without one.")
        grade_assignment(course, name, unconfined=True)
    mark_simulated(course, rng)
    return_feedback(course, name)
    (table,) = export_scores(course, name, course.root / EXPORTS / f"{name}.csv")
    write_report(course, name, course.root / EXPORTS / f"{name}-report.html")
    say(_scores(table))
    say(f"See feedback/ and {EXPORTS}/ in {course.root}, or run `autograder status` there.")


def enroll_simulated(course: Course, students: list[str]) -> None:
    with course.gradebook() as gradebook:
        gradebook.db.add_all(api.Student(id=student, last_name="Simulated") for student in students)
        gradebook.db.commit()


def mark_simulated(course: Course, rng: np.random.Generator) -> None:
    """Give the written answers random marks, in place of a marker in formgrader."""
    with course.gradebook() as gradebook:
        for grade in gradebook.db.query(api.Grade).filter_by(needs_manual_grade=True).all():
            grade.manual_score = rng.binomial(int(grade.cell.max_score), 0.75)
            grade.needs_manual_grade = False
        gradebook.db.commit()


def _scores(table: Standings) -> str:
    lines = [f"\nSimulated scores for {table.name} (written answers were marked at random):"]
    for student, standing in table.students.items():
        if standing.score is None:
            lines.append(f"  {student}  {standing.state}: {standing.note}")
        else:
            lines.append(f"  {student}  {figure(standing.score):>6} / {figure(table.out_of)}")
    return "\n".join(lines) + "\n"
