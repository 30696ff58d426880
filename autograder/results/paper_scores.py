"""Scores from outside the grader, such as a paper exam's, and excused work."""

import math
import re
from pathlib import Path

from autograder.course.deadlines import due_date, due_dates
from autograder.course.folder import Course
from autograder.course.people import Directory, letters
from autograder.course.records import editing_records, read_records
from autograder.lms.class_list import EXCUSED, ClassList, number_in
from autograder.wording import counted, figure, listed
from regkit.data.grid import read_grid
from regkit.errors import RegkitError

_NO_SCORE = {"", "-", "–", "—", "na", "n/a", "absent", "missing"}


def import_scores(
    course: Course,
    name: str,
    path: Path,
    out_of: float | None = None,
    column: str | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Keep a sheet's scores, all or none. An empty cell leaves an earlier score as it is."""
    require_free_name(course, name)
    sheet = ClassList(read_grid(path, encoding=encoding))
    position, grid = _column(sheet, name, column), sheet.grid
    owners, strangers = sheet.owners(Directory.of(course), {}, required=True)
    with editing_records(course) as records:
        points = out_of or records.papers.get(name)
        if not (points and math.isfinite(points)):
            raise RegkitError(f"Say what {name} is out of, with --out-of POINTS.")
        _refuse_shares(sheet, position, points)
        records.papers[name] = points
        rulings, excused = records.rulings.setdefault(name, {}), set(records.excused.get(name, ()))
        kept, changed, empty = 0, [], []
        for row, student in owners.items():
            text = grid.rows[row][position]
            if text.lower() in EXCUSED:
                excused.add(student)
            elif text.lower() in _NO_SCORE:
                empty += [student] * (student not in rulings)
            elif (score := number_in(text)) is None or score > points:
                raise RegkitError(
                    f"{path}, line {grid.lines[row]}: {text!r} is not a score from 0 to "
                    f"{figure(points)}. Write a number, EX for excused, or nothing. "
                    "No score was kept."
                )
            else:
                changed += [student] * (rulings.get(student, {}).get("score", score) != score)
                rulings[student] = {"stamp": "", "score": score, "out_of": points}
                kept += 1
        records.excused[name] = sorted(excused)
    remarks = {
        "Replaced a different score for": changed,
        "Excused": sorted(excused),
        "No score, which is not a zero": empty,
        "Left out, as they match no one student on the roster": strangers,
    }
    lines = [f"{name}: kept {counted(kept, 'score')} from the column {grid.header[position]!r}."]
    return lines + listed(remarks)


def require_free_name(course: Course, name: str) -> None:
    for taken in *due_dates(course), *read_records(course).papers.keys() - {name}:
        if letters(taken) == letters(name):
            raise RegkitError(f"This course already has {taken}. Give this exam another name.")
    if not re.fullmatch(r"\w[\w -]*", name):
        raise RegkitError("Name the exam with letters, digits, spaces and hyphens.")


def excuse(course: Course, name: str, student: str, undo: bool = False) -> str:
    """Leave an item out of a student's grade, whatever they hand in. Returns their id."""
    student = Directory.of(course).require(student)
    with editing_records(course) as records:
        if name not in records.papers:
            due_date(course, name)
        others = set(records.excused.get(name, ())) - {student}
        records.excused[name] = sorted(others if undo else {*others, student})
    return student


def _column(sheet: ClassList, name: str, stated: str | None) -> int:
    """The column with that name, or else the only one that has digits in it."""
    grid, ids = sheet.grid, (*sheet.ids, sheet.canvas_id, sheet.moodle_id, sheet.email)
    others = [i for i in range(len(grid.header)) if i not in ids]
    # Canvas puts a number after the name.
    titles = [(letters(t), letters(re.sub(r" \(\d+\)$", "", t))) for t in grid.header]
    found = [i for i in others if letters(stated or name) in titles[i]]
    if not (found or stated):
        found = [i for i in others if any(re.search(r"\d", row[i]) for row in grid.rows)]
    if len(found) != 1:
        raise RegkitError(
            f"Name the column of scores with --column, one of: {'; '.join(grid.header)}."
        )
    return found[0]


def _refuse_shares(sheet: ClassList, position: int, points: float) -> None:
    """A spreadsheet stores 82% as 0.82."""
    numbers = [number_in(row[position]) or 0 for row in sheet.grid.rows]
    if points > 2 and max(numbers) <= 1 and any(0 < number < 1 for number in numbers):
        raise RegkitError(
            f"No score in {sheet.grid.path} is above 1. If they are per cents or shares, give "
            "--out-of 1."
        )
