"""Time release, collect and feedback beside grade, for simulated classes of several sizes.

    python benchmarks/term.py [--assignment hw2] [SIZE ...]

Each step is the command as typed, start-up included. The last column is the disk that the course
and its exchange take, per student.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from autograder.assignments.source import source_of
from autograder.course.folder import Course
from autograder.term.creating import create_course
from autograder.term.demo import enroll_simulated, mark_simulated
from autograder.term.simulation import attempts, released_notebook, simulated_ids, submit_as, worked

STEPS = ("release", "collect", "grade", "feedback")


def timed(course: Course, step: str, name: str) -> str:
    command = [sys.executable, "-c", "from autograder.cli import main; main()", step, name]
    start, before = time.perf_counter(), os.times()
    subprocess.run(command, cwd=course.root, check=True, capture_output=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return f"{time.perf_counter() - start:.1f} ({cpu:.1f})"


def cycle(folder: Path, name: str, size: int) -> list[str]:
    course = create_course(folder / "course", exchange=folder / "exchange")
    students, rng = simulated_ids(size), np.random.default_rng(size)
    enroll_simulated(course, students)
    row = [timed(course, "release", name)]
    source, blank = source_of(course, name), released_notebook(course, name)
    for student in students:
        submit_as(course, name, student, worked(blank, attempts(source, rng), student))
    row += [timed(course, "collect", name), timed(course, "grade", name)]
    mark_simulated(course, rng)
    row.append(timed(course, "feedback", name))
    assert len(list(course.root.glob(f"feedback/*/{name}/{name}.html"))) == size
    disk = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return [*row, f"{disk / size / 1000:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1, 10, 100, 1000])
    parser.add_argument("--assignment", default="hw2")
    arguments = parser.parse_args()
    print("Seconds on the clock (and of CPU)")
    print("".join(f"{title:>16}" for title in ("students", *STEPS, "kB a student")))
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            row = cycle(Path(folder), arguments.assignment, size)
        print("".join(f"{cell:>16}" for cell in (size, *row)), flush=True)


if __name__ == "__main__":
    main()
