"""Time `autograder grade` beside stock `nbgrader autograde`, on the same submissions.

    python benchmarks/grading.py                            # 1, 10, 100 and 1,000; stock at 100
    python benchmarks/grading.py --sizes 10 --stock-sizes 10 --courses ordinary
    python benchmarks/grading.py --sizes 100 --stock-sizes 100 --courses hw3

Stock nbgrader cannot mark one of our assignments, so that is timed against nbclient, which only
runs the notebooks, in one kernel after another. Every third student makes two named mistakes, one
of them in an answer that later ones rest on, and goes on from there.

Each grader is run as its command, on its own copy of the course, with bytecode caching on. Memory
is the peak, over samples, of the proportional set size summed over the command's processes.
"""

import argparse
import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import nbformat
import numpy as np
import psutil
from ordinary_course import NAME, make_ordinary_course

from autograder.assignments.assignment import open_assignment
from autograder.assignments.release import release
from autograder.assignments.source import source_of
from autograder.authoring.source import Source
from autograder.course.folder import Course
from autograder.following.dependencies import behind
from autograder.grading.workers import available_cores
from autograder.term import simulation
from autograder.term.creating import create_course
from autograder.term.demo import enroll_simulated
from regkit.kernel.scratch import write_files

PROGRAMS = Path(sys.executable).parent
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | {
    "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
}
ONE_BY_ONE = """
import pathlib, nbclient, nbformat
for path in pathlib.Path().glob("*/*.ipynb"):
    notebook = nbformat.read(path, 4)
    nbclient.execute(notebook, cwd=path.parent)
    nbformat.write(notebook, path)
"""


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def make_personal_course(root: Path, size: int, name: str) -> Course:
    course, rng = create_course(root, exchange=root / "exchange"), np.random.default_rng(0)
    students = simulation.simulated_ids(size)
    enroll_simulated(course, students)
    release(course, name)
    source, blank = source_of(course, name), simulation.released_notebook(course, name)
    for number, student in enumerate(students):
        answers = simulation.solutions(source) | (slips(source, rng) if number % 3 == 0 else {})
        folder = course.folder("submitted", name, student)
        folder.mkdir(parents=True)
        notebook = simulation.worked(blank, answers, student)
        nbformat.write(notebook, folder / f"{name}.ipynb")
    return course


def slips(source: Source, rng: np.random.Generator) -> dict[str, str]:
    open_to = {x.name: x.mistakes for x in source.exercises if x.mistakes}
    read = behind(source, open_to) & open_to.keys()
    names = [rng.choice(sorted(read)), rng.choice(sorted(open_to.keys() - read))]
    return {x: open_to[x][rng.integers(len(open_to[x]))].code for x in names}


def notebooks_copy(course: Course, name: str, root: Path) -> Path:
    """Each submission, beside the files that its notebook needs."""
    assignment = open_assignment(course, name)
    for student, folder in course.folders("submitted", name).items():
        shutil.copytree(folder, root / student)
        write_files(root / student, assignment.grader_files() | assignment.student_files(student))
    return root


def stock_copy(course: Course, root: Path, share: slice) -> Path:
    """A copy without our configuration."""
    shutil.copytree(course.root, root)
    (root / "nbgrader_config.py").write_text("c = get_config()\n", encoding="utf-8")
    folders = sorted((root / "submitted").iterdir())
    for folder in set(folders) - set(folders[share]):
        shutil.rmtree(folder)
    return root


def measure(command: list[str], folders: list[Path]) -> Cost:
    """Run the command in each folder at once."""
    before, began, peak = os.times(), time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    program = [str(PROGRAMS / command[0]), *command[1:]]
    running = [subprocess.Popen(program, cwd=f, env=ENVIRONMENT, **quiet) for f in folders]
    for process in running:
        while process.poll() is None:
            peak = max(peak, memory_in_use())
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed")
    after = os.times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Cost(time.perf_counter() - began, cpu, peak / 1e6)


def memory_in_use() -> int:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def scores(root: Path) -> list[tuple[str, str, float]]:
    with contextlib.closing(sqlite3.connect(root / "gradebook.db")) as database:
        return database.execute(
            """select a.student_id, c.name, g.auto_score from grade g
            join base_cell c on c.id = g.cell_id join submitted_notebook n on n.id = g.notebook_id
            join submitted_assignment a on a.id = n.assignment_id order by 1, 2"""
        ).fetchall()


def compare(kind: str, size: int, with_stock: bool, root: Path) -> None:
    ordinary = kind == "ordinary"
    name = NAME if ordinary else kind
    home = root / "ours"
    course = (
        make_ordinary_course(home, size) if ordinary else make_personal_course(home, size, name)
    )
    costs = {}
    if with_stock and not ordinary:
        copy = notebooks_copy(course, name, root / "stock")
        costs["nbclient"] = measure(["python", "-c", ONE_BY_ONE], [copy])
    elif with_stock:
        cores, command = min(available_cores(), size), ["nbgrader", "autograde", name]
        whole = stock_copy(course, root / "stock", slice(None))
        costs["stock"] = measure(command, [whole])
        parts = [stock_copy(course, root / f"{i}", slice(i, None, cores)) for i in range(cores)]
        costs[f"stock, split in {cores}"] = measure(command, parts)
    costs["ours"] = measure(["autograder", "grade", name], [course.root])
    costs["ours, nothing changed"] = measure(["autograder", "grade", name], [course.root])
    graded = scores(course.root)
    if len({student for student, _, score in graded if score is not None}) != size:
        raise SystemExit("some submissions were not scored")
    if with_stock and ordinary and graded != scores(whole):
        raise SystemExit("the scores differ from stock's")
    baseline = next(iter(costs.values()))
    for grader, cost in costs.items():
        ratio = f"{baseline.seconds / cost.seconds:.1f}x" if with_stock else ""
        figures = f"{cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.megabytes:.0f} | {ratio}"
        print(f"| {kind} | {size} | {grader} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="*", default=[1, 10, 100, 1000])
    parser.add_argument("--stock-sizes", type=int, nargs="*", default=[1, 10, 100])
    parser.add_argument(
        "--courses", nargs="+", default=["ordinary", "hw3"], help="ordinary, or our assignments"
    )
    options = parser.parse_args()
    print("| Course | Submissions | Grader | Seconds | CPU seconds | Peak MB | Against the first |")
    print("|---|---|---|---|---|---|---|")
    for kind in options.courses:
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as root:
                compare(kind, size, size in options.stock_sizes, Path(root))


if __name__ == "__main__":
    main()
