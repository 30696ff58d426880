"""How format-1.tar.xz was made. It runs in a checkout of commit e3790d4, and in no later one.

    PYTHONPATH=. python make_format_1.py /srv/format-1 format-1.tar.xz

The students and their work are simulated. The term lies in the future, since work that is stamped
before its files were written is held for a look.
"""

import contextlib
import shutil
import sys
import tarfile
from pathlib import Path

import nbformat
from autograder.personal.assignment import source_of
from regkit.resources import bundled

import regkit as rk
from autograder.course import Course
from autograder.term.simulation import solutions, worked
from regkit.workspace import furnish
from tests.grading import ordinary
from tests.term.classroom import QUIZ, answered, autograder, hand_in, new_course

SWAPPED = 'slope = np.polyfit(sample["y"], sample["x"], 1)[0]'
BY_N = 'spread = sample["y"].std(ddof=0)'
HW2 = bundled("course") / "assignments" / "hw2.md"


def mark(course, name, student, question, points, comment=None):
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade(question, name, name, student)
        grade.manual_score, grade.needs_manual_grade = points, False
        if comment:
            gradebook.find_comment(question, name, name, student).manual_comment = comment
        gradebook.db.commit()


def make_course(place):
    root = place / "course"
    new_course(root, (), False, (QUIZ, HW2), exchange=root / "exchange", timezone="America/Chicago")
    settings = root / "course.toml"
    text = settings.read_text().replace("percent_per_day = 0", "percent_per_day = 10")
    settings.write_text(text.replace(str(root / "exchange"), "exchange"))
    course = Course(root)
    (roster := place / "roster.csv").write_text("id\ns1\ns2\ns3\ns4\ns5\ns6\ns7\n")
    autograder(course, "roster", roster)

    autograder(course, "due", "quiz", "2099-02-06 17:00")  # 23:00 UTC
    autograder(course, "extend", "quiz", "s3", "2 days")
    autograder(course, "release", "quiz")
    hand_in(course, "s1", answered(course), "2099-02-06 22:59:00.000000 UTC")
    hand_in(course, "s2", answered(course, slope=SWAPPED), "2099-02-05 09:00:00.000000 UTC")
    autograder(course, "collect", "quiz")
    hand_in(course, "s2", answered(course), "2099-02-06 23:01:00.000000 UTC")
    hand_in(course, "s3", answered(course, spread=BY_N), "2099-02-08 22:00:00.000000 UTC")
    hand_in(course, "s4", answered(course, "s1", spread=None), "2099-02-06 09:00:00.000000 UTC")
    hand_in(course, "s5", answered(course, slope=SWAPPED), "2099-02-06 09:00:00.000000 UTC")
    hand_in(course, "s6", answered(course), "2099-02-06 09:00:00.000000 UTC")
    autograder(course, "collect", "quiz")
    autograder(course, "grade", "quiz")
    mark(course, "quiz", "s1", "meaning", 3, "Clear and complete.")
    for student, points in {"s2": 2, "s3": 1, "s4": 2, "s5": 0}.items():
        mark(course, "quiz", student, "meaning", points)
    mark(course, "quiz", "s3", "top", 0.5)
    autograder(course, "accept", "quiz", "s4")
    autograder(course, "feedback", "quiz")

    # One of our own assignments, handed in through a download.
    autograder(course, "due", "hw2", "2099-03-06 17:00")
    autograder(course, "release", "hw2")
    (download := place / "download").mkdir()
    nbformat.write(answered(course, "s1", "hw2"), download / "hw2-s1.ipynb")
    autograder(course, "collect", "hw2", download)
    autograder(course, "grade", "hw2")
    for exercise in source_of(course, "hw2").exercises:
        if exercise.kind == "written":
            mark(course, "hw2", "s1", exercise.name, exercise.points - 1)
    autograder(course, "accept", "hw2", "s2", "--score", 7)

    # An ordinary nbgrader assignment.
    (source := course.folder("source", "hw1")).mkdir()
    (source / "data.csv").write_text("1\n2\n6\n")
    ordinary.write_master(course, ordinary.master_cells())
    autograder(course, "release", "hw1")
    ordinary.submit(course, "s1", ordinary.worked(course))
    ordinary.submit(course, "s2", ordinary.worked(course, mean="mean = 0"))
    autograder(course, "grade", "hw1")
    mark(course, "hw1", "s1", "why", 4, "Well put.")
    mark(course, "hw1", "s2", "why", 5)

    for name in "quiz", "hw1", "hw2":
        autograder(course, "export", name)
    autograder(course, "export")
    roster.unlink()
    shutil.rmtree(download)


def make_learner(place):
    furnish(folder := place / "learner")
    path = folder / "chapters" / "04-leverage.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("My own notes."))
    nbformat.write(notebook, path)
    with contextlib.chdir(path.parent):
        rk.check("04-leverage/cutoff", 4 / 35)
        rk.check("04-leverage/ghru_r", 1.0)


def make_study(place):
    (folder := place / "study").mkdir()
    autograder(folder, "study", QUIZ)
    answers = solutions(source_of(Course(folder / ".self-study"), "quiz")) | {"spread": BY_N}
    path = folder / "quiz" / "quiz.ipynb"
    nbformat.write(worked(nbformat.read(path, 4), answers), path)
    autograder(folder, "study", "quiz")


if __name__ == "__main__":
    place, target = map(Path, sys.argv[1:])
    place.mkdir()
    for make in make_course, make_learner, make_study:
        make(place)
    with tarfile.open(target, "w:xz") as archive:
        for folder in sorted(place.iterdir()):
            archive.add(folder, folder.name)
