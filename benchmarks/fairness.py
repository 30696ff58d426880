"""What a slip costs, and what copying earns, over many simulated students.

    python benchmarks/fairness.py                         # every assignment, 20 students each
    python benchmarks/fairness.py project --students 5

A student makes one named mistake, and each later solution then runs on their own answers. In the
project, students also clean the survey by another route, with one slip that has no name.
"""

import argparse
import contextlib
import json
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from autograder.assignments.keys import keys_for
from autograder.authoring.exercise import Exercise
from autograder.authoring.running import unattended
from autograder.authoring.solving import draw_tables, stranger
from autograder.authoring.source import Code, Source, read_source
from autograder.following.dependencies import behind
from autograder.following.grades import Answers, Grades
from regkit.assignment.tables import pack, unpack
from regkit.checks.keys import Key
from regkit.checks.report import report
from regkit.sources.blocks import SourceError, Text
from regkit.sources.evaluating import close_figures, run

ASSIGNMENTS = Path(__file__).resolve().parent.parent / "course" / "assignments"
MOST_FOR_A_CLEANING_SLIP, MOST_FOR_COPYING = 4, 0.15

_CLEANING = """
once = survey.drop_duplicates("shop")
once = once.assign(heating=once["heating"].str.strip().str.lower())
names = {"elec.": "electric", "mains gas": "gas", "heat-pump": "heat pump", "hp": "heat pump"}
once["heating"] = once["heating"].replace(names)
codes = [-99, -1, 9999]
once[measures] = once[measures].mask(once[measures].isin(codes))
unknowns, kinds = once[measures].isna().sum(), once["heating"].value_counts()
feet = once["surveyor"] == once.groupby("surveyor")["floor_area"].max().idxmax()
once.loc[feet, "floor_area"] /= 10.764
shops = once.dropna().set_index("shop")
"""
# Each changes one piece of that code.
CLEANING_SLIPS = {
    "the code -1 missed": ("-99, -1,", "-99,"),
    "the code -99 missed": ("-99, -1,", "-1,"),
    "the code 9999 missed": ("-1, 9999", "-1"),
    "every code missed": ("[-99, -1, 9999]", "[]"),
    "0 taken for a code": ("-1, 9999", "-1, 0, 9999"),
    "one label unmapped": (', "hp": "heat pump"', ""),
    "one label mapped wrongly": ('"hp": "heat pump"', '"hp": "gas"'),
    "labels not stripped": (".str.strip()", ""),
    "labels not lowered": (".str.lower()", ""),
    "only identical rows dropped": ('drop_duplicates("shop")', "drop_duplicates()"),
    "repeats kept": ('.drop_duplicates("shop")', ""),
    "both copies dropped": ('("shop")\nonce = once', '("shop", keep=False)\nonce = once'),
    "feet not converted": ("/= 10.764", "/= 1"),
    "feet converted as a length": ("10.764", "3.281"),
    "feet multiplied": ("/= 10.764", "*= 10.764"),
    "every area converted": ("loc[feet,", "loc[:,"),
    "empty cells kept": (".dropna()", ""),
    "gaps filled with the mean": (".dropna()", ".fillna(once[measures].mean())"),
    "the index not set": ('.set_index("shop")', ""),
}


@cache
def drawn(source: Source, student: int) -> bytes:
    # The seed 0 is that of the data which no student has.
    return pack(draw_tables(source, np.random.default_rng(student + 1))[0])


@cache
def keys_of(source: Source, student: int) -> dict[str, Key]:
    return keys_for(source, drawn(source, student))


def handed_in(source: Source, student: int, changes: Mapping[str, str]) -> dict[str, Any]:
    """The reports of a notebook that holds the solutions, but for these changes."""
    namespace, reports = dict(unpack(drawn(source, student))), {}
    with unattended():
        for cell in source.cells:
            if isinstance(cell, Code) and not cell.hidden:
                run(cell.text, namespace, source.path)
            elif isinstance(cell, Exercise) and cell.kind != "written":
                with contextlib.suppress(SourceError):
                    run(Text(changes.get(cell.name, cell.solution), 1), namespace, source.path)
                question = stranger(source)[0][cell.name].question
                reports[cell.name] = report(namespace.get(cell.name, ...), question)
            close_figures()
    return json.loads(json.dumps(reports))


def graded(source: Source, student: int, reports: dict[str, Any]) -> Grades:
    return Answers(source, drawn(source, student), reports, keys_of(source, student)).graded()


def lost(source: Source, grades: Grades) -> dict[str, float]:
    """The points lost, by question."""
    points = {exercise.name: exercise.points for exercise in source.exercises}
    return {x: points[x] * (1 - g.credit) for x, g in grades.grades.items() if g.credit < 1}


def after_mistakes(source: Source, student: int) -> Iterator[tuple[str, dict[str, float]]]:
    """For each named mistake that a later solution reads, the points lost on other questions."""
    read = behind(source, keys_of(source, student))
    for exercise in (x for x in source.exercises if x.name in read):
        for route in exercise.mistakes:
            reports = handed_in(source, student, {exercise.name: route.code})
            losses = lost(source, graded(source, student, reports))
            losses.pop(exercise.name, None)
            yield f"{exercise.name}: {route.name}", losses


def after_cleaning_slip(source: Source, student: int, slip: str) -> dict[str, float]:
    old, new = CLEANING_SLIPS[slip]
    assert _CLEANING.count(old) == 1, slip
    changes = {"unknowns": _CLEANING.replace(old, new), "kinds": "", "shops": ""}
    return lost(source, graded(source, student, handed_in(source, student, changes)))


def copied_share(source: Source, students: int) -> float:
    """The mean share of the points that all of one classmate's right answers earn another."""
    total, shares = sum(x.points for x in source.exercises if x.kind != "written"), []
    for lender, copier in permutations(range(students), 2):
        reports = {name: key.expected for name, key in keys_of(source, lender).items()}
        shares.append(1 - sum(lost(source, graded(source, copier, reports)).values()) / total)
    return float(np.mean(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "names", nargs="*", default=sorted(p.stem for p in ASSIGNMENTS.glob("*.md"))
    )
    parser.add_argument("--students", type=int, default=20)
    options = parser.parse_args()
    students, failed = range(options.students), False
    for name in options.names:
        source = read_source(ASSIGNMENTS / f"{name}.md")
        chains = [(s, *chain) for s in students for chain in after_mistakes(source, s)]
        unfair = [chain for chain in chains if chain[-1]]
        copied = copied_share(source, min(options.students, 12))
        print(f"{name}: {len(unfair)} of {len(chains)} mistakes cost marks in another question;")
        print(f"  a copied chain earns {copied:.1%}", *unfair, sep="\n  ", flush=True)
        failed |= bool(unfair) or copied >= MOST_FOR_COPYING
        for slip in CLEANING_SLIPS if name == "project" else ():
            losses = [after_cleaning_slip(source, student, slip) for student in students]
            costs = [sum(loss.values()) for loss in losses]
            print(f"  {slip}: costs {np.mean(costs):.1f}, at most {max(costs):.1f}", flush=True)
            if max(costs) > MOST_FOR_A_CLEANING_SLIP:
                failed = True
                print(f"    student {np.argmax(costs)}: {losses[np.argmax(costs)]}")
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
