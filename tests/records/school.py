"""A small course whose marks the tests write straight into nbgrader's gradebook."""

import csv
import io
import warnings
import zipfile

from autograder.course.folder import Course
from autograder.grading.outcome import Condition, Outcome

SETTINGS = '[course]\nid = "stats"\ntimezone = "America/Los_Angeles"\n'
ON_TIME = "2027-03-01 12:00:00 UTC"
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,hw1 (77),Current Score\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,,10.00,(read only)\n"
    '"Lee, Ann",501,00123,ann,A,,\n'
    '"King, Jr., Bo",502,00456,bo,A,,\n'
    '"Müller, Zoë",503,00789,zoe,A,,\n'
    '"Student, Test",599,,0f3a9c,A,,\n'
)


def make_course(root):
    (root / "course.toml").write_text(SETTINGS, encoding="utf-8")
    for step in "source", "release":
        (root / step / "hw1").mkdir(parents=True)
        (root / step / "hw1" / "hw1.ipynb").write_bytes(b"{}")
    with Course(root).gradebook() as gradebook:
        gradebook.add_assignment("hw1")
        gradebook.add_notebook("hw1", "hw1")
        for name, points in ("slope", 3), ("cutoff", 5):
            gradebook.add_grade_cell(name, "hw1", "hw1", max_score=points, cell_type="code")
        gradebook.add_grade_cell("why", "hw1", "hw1", max_score=2, cell_type="markdown")
        gradebook.add_solution_cell("why", "hw1", "hw1")
    return root


class School:
    def __init__(self, root):
        self.root = root

    @property
    def course(self):
        return Course(self.root)

    def file(self, name, text, encoding="utf-8"):
        (path := self.root.parent / name).write_bytes(text.encode(encoding))
        return path

    def zip(self, files):
        (path := self.root.parent / "download.zip").write_bytes(zipped(files))
        return path

    def policy(self, text):
        (self.root / "course.toml").write_text(f"{SETTINGS}[late]\n{text}", encoding="utf-8")

    def hand_in(self, student, stamp=ON_TIME):
        (folder := self.course.folder("submitted", "hw1", student)).mkdir(
            parents=True, exist_ok=True
        )
        (folder / "timestamp.txt").write_text(stamp, encoding="utf-8")

    def grade(self, student, marks, /, stamp=ON_TIME, state=Condition.GRADED, **outcome):
        """With no stamp, grade what was collected."""
        course = self.course
        if stamp:
            self.hand_in(student, stamp)
        time = course.coursedir.get_existing_timestamp(course.folder("submitted", "hw1", student))
        # nbgrader's add_submission makes SQLAlchemy warn.
        with course.gradebook() as gradebook, warnings.catch_warnings(action="ignore"):
            gradebook.update_or_create_student(student)
            work = gradebook.update_or_create_submission("hw1", student, timestamp=time)
            given = dict(zip(["slope", "cutoff", "why"], marks, strict=True))
            for grade in work.notebooks[0].grades:
                mark = given[grade.name]
                setattr(grade, "manual_score" if grade.name == "why" else "auto_score", mark)
                grade.needs_manual_grade = mark is None
            gradebook.db.commit()
        (folder := course.folder("autograded", "hw1", student)).mkdir(parents=True, exist_ok=True)
        Outcome(state, **outcome).save(folder)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def rows_of(path, encoding="utf-8-sig", **options):
    with open(path, encoding=encoding, newline="") as lines:
        return list(csv.DictReader(lines, **options))
