"""Time the next answer at the marking desk against formgrader's next page, in one Chromium.

    python benchmarks/marking.py [--students 1000] [--answers 30] [--reading 1] [--keep FOLDER]

The class is simulated. Everyone has their own data, and so their own model answer. Eight notebooks
are really graded; the rest are copies of those with other written answers. Every answer that is
timed is shown for the first time, by a desk that has just started. The marker reads each page for
--reading seconds.

The desk is timed from Enter, through the save, until the next answer is painted with its model
answer and figures. Formgrader is timed from its Next link until its page has loaded and has its
marks; it saves nothing in that time.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

import numpy as np
from nbgrader import api

from autograder.assignments.release import release
from autograder.assignments.source import source_of
from autograder.collection.exchange import collect_exchange
from autograder.course.folder import Course
from autograder.grading.batch import grade_assignment
from autograder.term.creating import create_course
from autograder.term.demo import enroll_simulated
from autograder.term.simulation import (
    WRITTEN,
    attempts,
    released_notebook,
    simulated_ids,
    submit_as,
    worked,
)

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.browser.lab import chromium, jupyter_lab
from tests.marking.staffroom import command

NAME, GRADED = "hw1", 8
# From Enter to the frame after the one in which the next answer is whole.
STOPWATCH = """() => { window.lap = new Promise((done) => addEventListener("keydown", (key) => {
  const old = document.querySelector("#page");
  const look = () => {
    const whole = !old.isConnected && document.querySelector("#model");
    if (whole && [...document.images].every((image) => image.complete))
      setTimeout(() => done(performance.now() - key.timeStamp));
    else requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
}, { once: true, capture: true })); }"""


def build(folder: Path, size: int) -> Course:
    course = create_course(folder / "course", exchange=folder / "exchange")
    students, rng = simulated_ids(size), np.random.default_rng(0)
    enroll_simulated(course, students)
    release(course, NAME)
    source, blank = source_of(course, NAME), released_notebook(course, NAME)
    for student in students[:GRADED]:
        submit_as(course, NAME, student, worked(blank, attempts(source, rng), student))
    collect_exchange(course, NAME)
    grade_assignment(course, NAME, unconfined=True, quiet=True)
    words = " ".join(exercise.prompt for exercise in source.exercises).split()
    words = [word for word in words if word.isalpha()]
    with course.gradebook() as gradebook:
        for number, student in enumerate(students[GRADED:]):
            twin = students[number % GRADED]
            for step in "submitted", "autograded":
                copy = course.folder(step, NAME, student)
                shutil.copytree(
                    course.folder(step, NAME, twin), copy, copy_function=shutil.copyfile
                )
            answer = json.dumps(" ".join(rng.choice(words, 120)) + r" $\hat\beta_1 < 0$.")[1:-1]
            path = copy / f"{NAME}.ipynb"
            path.write_text(path.read_text("utf-8").replace(WRITTEN, answer), "utf-8")
            work = {"student_id": twin}, {"student_id": student}
            for old, new in copy_rows(gradebook, api.SubmittedAssignment, *work):
                notebooks = {"assignment_id": old}, {"assignment_id": new}
                for was, now in copy_rows(gradebook, api.SubmittedNotebook, *notebooks):
                    for kind in api.Grade, api.Comment:
                        copy_rows(gradebook, kind, {"notebook_id": was}, {"notebook_id": now})
        gradebook.db.commit()
    return course


def copy_rows(gradebook: Any, kind: Any, chosen: dict, changes: dict) -> list[tuple[str, str]]:
    table = kind.__table__
    rows = gradebook.db.execute(table.select().filter_by(**chosen)).mappings().all()
    copies = [{**row, **changes, "id": uuid.uuid4().hex} for row in rows]
    gradebook.db.execute(table.insert(), copies)
    return [(row["id"], copy["id"]) for row, copy in zip(rows, copies, strict=True)]


def desk(course: Course, page: Any, answers: int, reading: float) -> list[float]:
    with command(course) as address:
        began = time.perf_counter()
        page.goto(address)
        print(f"The desk's front page: {time.perf_counter() - began:.1f} s")
        began = time.perf_counter()
        page.get_by_role("link", name="Mark", exact=True).first.click()
        page.wait_for_selector("#model")
        print(f"Sorting the class, and the first answer: {time.perf_counter() - began:.1f} s")
        laps = []
        for number in range(answers):
            page.keyboard.press(str(1 + number % 4))
            time.sleep(reading)
            page.evaluate(STOPWATCH)
            page.keyboard.press("Enter")
            laps.append(page.evaluate("lap"))
        return laps


def formgrader(course: Course, page: Any, answers: int) -> list[float]:
    with course.gradebook() as gradebook:
        first = gradebook.db.query(api.SubmittedNotebook.id).order_by("id").first()[0]
    start = sys.executable, "-c", "from autograder.cli import main; main()", "formgrader", "--"
    with jupyter_lab(course.root, command=start) as lab:
        # Its requests to other hosts fail at once. Playwright's own routes would stop caching.
        devtools = page.context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.send("Network.setBlockedURLs", {"urls": ["https://*"]})
        page.request.get(f"{lab.url}/lab?token={lab.token}")
        page.goto(f"{lab.url}/formgrader/submissions/{first}/")
        laps = []
        for _ in range(answers):
            page.wait_for_load_state("networkidle")
            began = time.perf_counter()
            with page.expect_response("**/api/grades*"), page.expect_navigation():
                page.locator("li.next a").dispatch_event("click")
            laps.append(1000 * (time.perf_counter() - began))
        return laps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=30)
    parser.add_argument("--reading", type=float, default=1)
    parser.add_argument("--keep", type=Path, help="Build the class here, or use the one there.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        built = (folder / "course").is_dir()
        course = Course(folder / "course") if built else build(folder, arguments.students)
        with chromium() as browser:
            pages = [browser.new_page(viewport={"width": 1366, "height": 650}) for _ in range(2)]
            for page in pages:
                page.set_default_timeout(300_000)
            ours = desk(course, pages[0], arguments.answers, arguments.reading)
            theirs = formgrader(course, pages[1], min(arguments.answers, 8))
        print(f"Milliseconds to the next answer, of {len(course.folders('autograded', NAME))}")
    print(f"{'':12}{'first':>8}{'median':>8}{'slowest':>8}")
    for name, laps in ("desk", ours), ("formgrader", theirs):
        print(f"{name:12}{laps[0]:8.0f}{statistics.median(laps):8.0f}{max(laps):8.0f}")
    print(f"The desk is {statistics.median(theirs) / statistics.median(ours):.0f} times quicker.")


if __name__ == "__main__":
    main()
