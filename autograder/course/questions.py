"""Keep the gradebook's list of a notebook's cells equal to the master's.

nbgrader refuses to add or remove a cell once there are submissions. This keeps their marks.
"""

import json
from typing import Any

from nbgrader import api, utils

from regkit.errors import RegkitError


def sync_cells(gradebook: api.Gradebook, assignment: str, name: str, notebook: Any) -> None:
    """Record `notebook`, which has its hidden tests and checksums. Closing undoes an error."""
    try:
        record = gradebook.find_notebook(name, assignment)
    except api.MissingEntry:
        record = api.Notebook(name=name, assignment=gradebook.find_assignment(assignment))
        gradebook.db.add(record)
    record.kernelspec = json.dumps(notebook.metadata.get("kernelspec", {}))
    _sync(gradebook.db, record, _wanted(notebook))
    gradebook.db.commit()


def _wanted(notebook: Any) -> dict[tuple[Any, str], dict[str, Any]]:
    wanted: dict[tuple[Any, str], dict[str, Any]] = {}
    for cell in notebook.cells:
        meta = cell.metadata.get("nbgrader", {})
        name, locked = meta.get("grade_id"), bool(utils.is_locked(cell))
        worth = {"max_score": float(meta.get("points", 0)), "cell_type": cell.cell_type}
        if utils.is_grade(cell):
            wanted[api.GradeCell, name] = worth
        if utils.is_task(cell):
            wanted[api.TaskCell, name] = worth
        if utils.is_solution(cell):
            wanted[api.SolutionCell, name] = {}
        if locked or utils.is_task(cell) or utils.is_solution(cell):
            wanted[api.SourceCell, name] = {
                "cell_type": cell.cell_type,
                "locked": locked,
                "source": cell.source,
                "checksum": meta.get("checksum"),
            }
    return wanted


def _sync(session: Any, record: Any, wanted: dict[tuple[Any, str], dict[str, Any]]) -> None:
    cells = (*record.grade_cells, *record.task_cells, *record.solution_cells, *record.source_cells)
    present = {(type(cell), cell.name): cell for cell in cells}
    for key in present.keys() - wanted.keys():
        _remove(session, present[key])
    for (kind, name), values in wanted.items():
        if cell := present.get((kind, name)):
            if "max_score" in values and values["max_score"] != cell.max_score:
                _rescale(session, cell, values["max_score"])
            for column, value in values.items():
                setattr(cell, column, value)
            continue
        session.add(cell := kind(name=name, notebook=record, **values))
        session.flush()
        for submission in record.submissions:
            if kind in (api.GradeCell, api.TaskCell):
                session.add(api.Grade(cell_id=cell.id, notebook_id=submission.id))
            if kind in (api.SolutionCell, api.TaskCell):
                session.add(api.Comment(cell_id=cell.id, notebook_id=submission.id))


def _rescale(session: Any, cell: Any, points: float) -> None:
    """A hand mark keeps its share of the points. A mark out of 0 has none, so it is given anew."""
    for grade in session.query(api.Grade).filter_by(cell_id=cell.id):
        if grade.manual_score is None:
            continue
        if cell.max_score:
            grade.manual_score *= points / cell.max_score
        else:
            grade.needs_manual_grade = True


def _remove(session: Any, cell: Any) -> None:
    grades = session.query(api.Grade).filter_by(cell_id=cell.id).all()
    comments = session.query(api.Comment).filter_by(cell_id=cell.id).all()
    by_hand = [g for g in grades if g.manual_score is not None or g.extra_credit]
    if by_hand := by_hand + [comment for comment in comments if comment.manual_comment]:
        students = ", ".join(sorted({row.student.id for row in by_hand})[:10])
        raise RegkitError(
            f"The cell {cell.name} is no longer in the master, but it has marks or comments that "
            f"a person entered ({students}). Put it back, or clear those in formgrader."
        )
    for row in *grades, *comments, cell:
        session.delete(row)
