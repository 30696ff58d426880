"""Random terms: whatever happens in whatever order, a final score is right and nothing is lost.

Each term edits, releases, hands in, marks, refuses and kills at random. The scores that it expects
are worked out here, from the answers that were typed, without any of the grader's code.
"""

import contextlib
import csv
import math
import os
import random
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta

import nbformat
import pytest
from sqlalchemy import Engine, event

from autograder.grading import batch
from autograder.sandbox.confined import Sandbox
from tests.grading.needs import require_confinement
from tests.grading.ordinary import position, query
from tests.term.classroom import QUIZ, answered, autograder, hand_in, new_course

STUDENTS = "ada01", "ben02"
START = datetime(2099, 2, 1, 12)
# Each answer that a student may type, with the share of the points that it earns.
SLOPES = {
    'slope = np.polyfit(sample["x"], sample["y"], 1)[0]': 1,
    'slope = np.polyfit(sample["y"], sample["x"], 1)[0]': 0.25,
    "slope = 1 / 0": 0,
}
SPREADS = {"std": 'spread = sample["y"].std()', "var": 'spread = sample["y"].var()'}
MEANINGS = "It rises.", "The mean rises.", ""
WRITES = "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"


@dataclass(frozen=True)
class Work:
    slope: str
    spread: str
    meaning: str
    content: bytes


class Term:
    def __init__(self, folder, rng):
        self.course, self.rng = new_course(folder, STUDENTS), rng
        settings = self.course.root / "course.toml"
        settings.write_text(settings.read_text().replace("per_day = 0", "per_day = 10"))
        self.blank = answered(self.course)
        self.points, self.key = {"slope": 4, "meaning": 3}, "std"
        self.now = START
        # By student: work by its time; the times that have been collected; extensions; and each
        # hand mark, as the answer that it was for and its share of the points.
        self.work = {student: {} for student in STUDENTS}
        self.collected = {student: set() for student in STUDENTS}
        self.extensions, self.marks = {}, {}
        self.due()

    def run(self, *command, fails=None):
        return autograder(self.course, *command, fails=fails)

    def write_source(self, change=lambda text: text):
        text = QUIZ.read_text(encoding="utf-8")
        text = text.replace(":points: 3", ":points: MEANING")
        text = text.replace(":points: 4", f":points: {self.points['slope']}")
        text = text.replace("MEANING", str(self.points["meaning"]))
        text = text.replace("std(ddof=1)", f"{self.key}(ddof=1)").replace(" 50%", "")
        (self.course.root / "assignments" / "quiz.md").write_text(change(text), encoding="utf-8")

    def edit(self):
        if self.rng.random() < 0.3:
            self.key = self.rng.choice(list(SPREADS))
        else:
            self.points[self.rng.choice(list(self.points))] = self.rng.choice([1, 2, 5, 8])
        self.write_source()

    def due(self):
        self.run("due", "quiz", f"2099-02-0{self.rng.randint(1, 6)} 12:00", fails=False)

    def extend(self):
        student, day = self.rng.choice(STUDENTS), self.rng.randint(6, 9)
        self.run("extend", "quiz", student, f"2099-02-0{day} 12:00", fails=False)
        if datetime(2099, 2, day, 12) > self.deadline():
            self.extensions[student] = datetime(2099, 2, day, 12)
        else:
            self.extensions.pop(student, None)

    def submit(self, student=None):
        student = student or self.rng.choice(STUDENTS)
        typed = [self.rng.choice(list(choices)) for choices in (SLOPES, SPREADS, MEANINGS)]
        texts = {"slope-answer": typed[0], "spread-answer": SPREADS[typed[1]], "meaning": typed[2]}
        for cell, text in texts.items():
            self.blank.cells[position(self.blank, cell)].source = text
        self.now += timedelta(hours=self.rng.randint(1, 30), minutes=1)
        folder = hand_in(self.course, student, self.blank, f"{self.now}.000000 UTC")
        self.work[student][self.now] = Work(*typed, (folder / "quiz.ipynb").read_bytes())

    def mark(self, student=None):
        """As formgrader does, for the answer that it shows."""
        student = student or self.rng.choice(STUDENTS)
        shown = self.course.folder("autograded", "quiz", student) / "quiz.ipynb"
        if not shown.is_file():
            return
        notebook, share = nbformat.read(shown, 4), self.rng.choice([0, 0.5, 1])
        with self.course.gradebook() as gradebook:
            grade = gradebook.find_grade("meaning", "quiz", "quiz", student)
            grade.manual_score, grade.needs_manual_grade = share * grade.max_score, False
            gradebook.find_comment("meaning", "quiz", "quiz", student).manual_comment = "Seen."
            gradebook.db.commit()
        self.marks[student] = notebook.cells[position(notebook, "meaning")].source, share

    def command(self):
        step = self.rng.choice(["release", "collect", "grade", "grade", "feedback"])
        return [step, "quiz", *["--jobs", 1] * (step == "grade")]

    def proceed(self):
        self.run(*self.command())

    def catch_up(self):
        for step in "release", "collect":
            self.run(step, "quiz", fails=False)
        self.run("grade", "quiz", "--jobs", 1, fails=False)

    def refuse(self):
        secret, fault = self.course.root / "secret.txt", self.rng.randrange(3)
        if fault == 0:
            kept = secret.read_bytes()
            secret.write_text(self.rng.choice(["", "ab" * 32]))
            self.run("grade", "quiz", "--force", fails=True)
            secret.write_bytes(kept)
        elif fault == 1 or self.marks:
            damage = (
                ("polyfit", "polyfat") if fault == 1 else ("{exercise} meaning", "{exercise} m")
            )
            self.write_source(lambda text: text.replace(*damage))
            self.run("release", "quiz", fails=True)
            self.write_source()

    def kill(self):
        """Stop a command dead, with no clearing up, just before one of its writes."""
        command = self.command()
        if self.rng.random() < 0.15:
            command = ["due", "quiz", f"2099-02-0{self.rng.randint(1, 6)} 12:00"]
        command += ["--force"] * (command[0] == "grade")
        left = [self.rng.randrange(self.rng.choice([8, 25, 90]))]

        def tick(*_):
            left[0] -= 1
            if left[0] < 0:
                os._exit(9)

        def audit(name, arguments):
            writing = name in WRITES or (name == "open" and arguments[2] & os.O_CREAT)
            if writing and str(self.course.root.parent) in str(arguments[0]):
                tick()

        if (child := os.fork()) == 0:
            try:
                sys.addaudithook(audit)
                event.listen(Engine, "commit", tick)
                self.run(*command)
            finally:
                os._exit(0)
        os.waitpid(child, 0)

    def deadline(self):
        ((due,),) = query(self.course, "select duedate from assignment where name = 'quiz'")
        return datetime.fromisoformat(due)

    def latest(self, student):
        stamp = self.course.folder("submitted", "quiz", student) / "timestamp.txt"
        return datetime.fromisoformat(stamp.read_text()[:19]) if stamp.is_file() else None

    def fresh_score(self, student):
        time = self.latest(student) or max(self.collected[student])
        work = self.work[student][time]
        answer, share = self.marks.get(student, ("", 0))
        assert answer == work.meaning, "the mark is for another answer"
        earned = SLOPES[work.slope] * self.points["slope"] + 2 * (work.spread == self.key) + 1
        earned += share * self.points["meaning"]
        due = max(self.deadline(), self.extensions.get(student, START))
        days = max(0, math.ceil((time - due) / timedelta(days=1)))
        return max(0, earned - 0.1 * days * (sum(self.points.values()) + 3))

    def check(self):
        """Return the students whose scores are final."""
        self.run("export", "quiz", fails=False)
        with (self.course.root / "exports" / "quiz.csv").open(encoding="utf-8-sig") as file:
            finals = {row["student"]: row for row in csv.DictReader(file) if row["score"]}
        for student, row in finals.items():
            assert float(row["score"]) == pytest.approx(self.fresh_score(student), abs=1e-3)
            assert float(row["out of"]) == sum(self.points.values()) + 3
        for student in STUDENTS:
            self.collected[student] |= {self.latest(student)} - {None}
            places = [f"{step}/{student}/**/quiz.ipynb" for step in ("submitted", "earlier")]
            kept = {path.read_bytes() for place in places for path in self.course.root.glob(place)}
            assert {self.work[student][time].content for time in self.collected[student]} <= kept
        with self.course.gradebook() as gradebook:
            for student, (_, share) in self.marks.items():
                grade = gradebook.find_grade("meaning", "quiz", "quiz", student)
                assert grade.manual_score == pytest.approx(share * grade.max_score)
                comment = gradebook.find_comment("meaning", "quiz", "quiz", student)
                assert comment.manual_comment.endswith("Seen.")
        return set(finals)


@pytest.fixture(scope="module")
def one_sandbox():
    require_confinement()
    libraries = ["pandas", "regkit.assignment.answers"]
    with contextlib.closing(Sandbox(libraries)) as sandbox, pytest.MonkeyPatch.context() as patch:

        class Borrowed(Sandbox):
            def __init__(self, *settings):
                self.launch, self.close = sandbox.launch, lambda: None

        patch.setattr(batch, "Sandbox", Borrowed)
        yield


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("REGKIT_TERMS", 3))))
def test_a_final_score_equals_a_fresh_calculation_and_nothing_is_lost(seed, tmp_path, one_sandbox):
    term = Term(tmp_path / "stats", random.Random(seed))
    term.write_source()
    for student in STUDENTS:
        term.submit(student)
    term.catch_up()
    events = {"edit": 3, "submit": 3, "mark": 5, "proceed": 3, "catch_up": 3, "kill": 6}
    events |= {"refuse": 2, "due": 1, "extend": 1}
    for name in term.rng.choices(list(events), list(events.values()), k=30):
        print(name)
        getattr(term, name)()
        term.check()

    term.catch_up()
    for student in set(STUDENTS) - term.check():
        term.mark(student)
    assert term.check() == set(STUDENTS)
    assert [term.latest(s) for s in STUDENTS] == [max(term.work[s]) for s in STUDENTS]
