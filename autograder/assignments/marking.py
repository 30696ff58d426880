"""Mark what a student's notebook reported, against keys that never enter its process."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from autograder.assignments.data import packed_data
from autograder.assignments.keys import keys_for
from autograder.assignments.mark import Mark, Marking
from autograder.assignments.notebook import layout
from autograder.assignments.settings import limits_of
from autograder.assignments.source import (
    data_owner,
    frozen_path,
    frozen_students,
    salt,
    source_of,
)
from autograder.authoring.exercise import Exercise
from autograder.authoring.source import Source
from autograder.course.closing import came_after_closing
from autograder.course.folder import SETTINGS_FILE, Course
from autograder.following.grades import Answers, Grades
from regkit.assignment.manifest import data_label, plain_id
from regkit.assignment.portability import outside_paths
from regkit.assignment.protocol import (
    ANSWER_SUFFIX,
    ANSWER_TYPE,
    DATA_CELL,
    IDENTITY_TYPE,
    failure,
    grade_id,
    saved_identities,
    shown,
)
from regkit.checks.grade import Status
from regkit.checks.keys import Key
from regkit.checks.labels import quoted
from regkit.checks.showing import as_text
from regkit.errors import RegkitError


def mark_answers(course: Course, name: str, student: str, executed_notebook: Any) -> Marking:
    source, kinds = source_of(course, name), released_kinds(course, name)
    cells = {grade_id(cell): cell for cell in executed_notebook["cells"]}
    reports = reports_in(source, executed_notebook["cells"])
    concerns = _identity_concerns(course, name, student, cells.get(DATA_CELL, {}))
    if came_after_closing(course, name, student):
        concerns.append("It was collected after feedback had shown the right answers.")
    try:
        packed = packed_data(course, name, data_owner(course, name, student))
        keys = keys_for(source, packed, reports)
        if changed := [x for x, key in keys.items() if key.question.kind != kinds[x]]:
            raise RegkitError(f"{changed[0]} is now of another kind; release {name} again")
    except RegkitError as error:
        fault = Mark(0.0, Status.FAULT, None, "The key could not be computed.", "")
        concerns.append(f"The solutions fail on this student's data: {error}")
        return Marking(dict.fromkeys(reports, fault), concerns)
    graded = Answers(source, packed, reports, keys, limits_of(course)).graded()
    if graded.stopped:
        concerns.append(f"Working the keys out from this student's answers {graded.stopped}.")
    marks = {
        x.name: _mark(x, graded, keys[x.name], cells) for x in source.exercises if x.name in keys
    }
    concerns += [f"The key of {x} is faulty." for x in marks if marks[x].status == Status.FAULT]
    return Marking(marks, concerns)


def reports_in(source: Source, executed: list[Any]) -> dict[str, Any]:
    cells = {grade_id(cell): cell for cell in executed}
    return {x.name: _reported(x.name, cells) for x in source.exercises if x.kind != "written"}


def released_kinds(course: Course, name: str) -> dict[str, str]:
    master = course.folder("source", name) / f"{name}.ipynb"
    facts = _facts(master, master.stat().st_mtime_ns) if master.is_file() else {}
    if facts.get("layout") != layout(source_of(course, name)):
        state = "has other questions, points or code cells than" if "layout" in facts else "is not"
        raise RegkitError(
            f"assignments/{name}.md {state} what was released. Run `autograder release {name}`; "
            "students keep their data and their work."
        )
    return facts["kinds"]


@lru_cache(maxsize=16)
def _facts(master: Path, revision: int) -> dict[str, Any]:
    return json.loads(master.read_bytes())["metadata"].get("regkit", {})


def _reported(name: str, cells: dict[str | None, Any]) -> Any:
    reported = shown(cells.get(name, {}), ANSWER_TYPE)
    error = failure(cells.get(name + ANSWER_SUFFIX, {}))
    missing = not isinstance(reported, dict) or reported.get("form") in ("blank", "error")
    if missing and error:
        return {"form": "error", "error": error}
    if reported is None:
        return {"form": "error", "error": failure(cells.get(name, {})) or "no answer was recorded"}
    return reported


def _mark(exercise: Exercise, graded: Grades, key: Key, cells: dict[str | None, Any]) -> Mark:
    result, given = graded.grades[exercise.name], graded.given.get(exercise.name, "")
    message = "Not answered." if result.status is Status.BLANK else result.message
    if result.status is Status.SHAPE:
        failed = [cell["source"] for cell in cells.values() if failure(cell)]
        if paths := [path for code in failed for path in outside_paths(code)]:
            message += f" The notebook reads {quoted(paths[0])}, a path that the grader lacks."
    points = round(result.credit * exercise.points, 4)
    mark = Mark(points, result.status, result.mistake, message, exercise.section, given)
    if result.status is Status.FAULT or (result.status is Status.RIGHT and not given):
        return mark
    disclosure = result.disclosure if result.disclosure != result.message else ""
    return replace(mark, right=as_text(key), disclosure=disclosure)


def _identity_concerns(course: Course, name: str, student: str, data_cell: Any) -> list[str]:
    owner = data_owner(course, name, student)
    if not frozen_path(course, name, owner).is_file():
        return [f"No data were released to {student}. Is this id on the roster?"]
    identity, pepper = shown(data_cell, IDENTITY_TYPE), salt(course, name)
    if not isinstance(identity, dict):
        return [f"The data did not load: {failure(data_cell) or 'that cell did not run'}."]
    typed = str(identity.get("id", ""))[:100]
    used = {data_label(pepper, typed)} if plain_id(typed) else set()
    # The outputs that the student saved show which data they worked on.
    for path in course.folder("submitted", name, student).glob("*.ipynb"):
        for saved in saved_identities(path.read_bytes()):
            # Notebooks saved by regkit's first release hold only the id.
            from_id = data_label(pepper, saved["id"]) if saved.get("id") else ""
            used.add(str(saved.get("label", from_id)))
    used -= {"", data_label(pepper, student), data_label(pepper, owner)}
    if not used:
        return []
    lenders = [
        other for other in frozen_students(course, name) if data_label(pepper, other) in used
    ]
    if not lenders:
        what = f"gives the id {typed!r}" if data_label(pepper, typed) in used else "shows data"
        return [f"The notebook {what} that nobody has. It was marked on {owner}'s data."]
    return [
        f"The notebook was worked on the data of {lenders[0]}, and marked on {owner}'s. If that "
        f'was a slip, add "{student}" = "{lenders[0]}" under [borrowed.{name}] in {SETTINGS_FILE} '
        "and grade again."
    ]
