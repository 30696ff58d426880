"""Put a student's cells into the master's notebook.

The student's order is kept, since honest work may depend on it. Only the instructor's cells move.
"""

import ast
from dataclasses import dataclass
from itertools import takewhile

from regkit.assignment.cell import Cell, MasterCell, SubmittedCell
from regkit.assignment.matching import match
from regkit.assignment.protocol import ID_CELL
from regkit.kernel.syntax import parse_cell

# Cells of the rebuilt notebook, by their positions in the master.
Placed = dict[int, Cell]
# It keeps the work on a dropped question, which later answers may use, out of the answer above.
_NOTE = "*The assignment no longer has the question that was here.*"
_ROLE = {
    "schema_version": 3,
    "grade_id": "dropped",
    "grade": False,
    "solution": False,
    "locked": False,
}
_DROPPED = MasterCell("markdown", _NOTE, _NOTE, "", {"nbgrader": _ROLE})


@dataclass(frozen=True)
class Rebuilt:
    cells: list[Cell]
    # What was done, and the grade ids of the cells that it was done to.
    repairs: dict[str, list[str]]
    # The share of the master's cells that were recognised.
    likeness: float

    @property
    def answers(self) -> dict[str, str]:
        """The answers that were worked."""
        return {
            cell.grade_id: cell.source
            for cell in self.cells
            if cell.master and cell.master.is_answer and not cell.master.is_blank(cell.source)
        }


def rebuild(master: list[MasterCell], submitted: list[SubmittedCell]) -> Rebuilt:
    matching = match(master, submitted)
    owners = {position: index for index, position in matching.found.items()}
    cells, placed = [], {}
    for position, theirs in enumerate(submitted):
        if position in owners:
            placed[owners[position]] = _merged(master[owners[position]], theirs)
            cells.append(placed[owners[position]])
        elif position in matching.dropped:
            cells += untouched([_DROPPED])
        elif position not in matching.copies:
            cells.append(Cell(theirs.kind, theirs.source, None, theirs.attachments, theirs.skipped))
    found = {index: submitted[position] for index, position in matching.found.items()}
    moved = _put_in_order(master, cells, placed)
    restored = _restore(master, cells, placed)
    strayed = _gather_strays(master, cells, placed, found)
    stayed = [(placed[i], found[i]) for i in found if placed[i].grade_id not in strayed]
    extended = _keep_additions(cells, stayed)
    pairs = [(master[index], found[index]) for index in sorted(found)]
    retyped = [ours.grade_id for ours, cell in pairs if ours.grade_id and ours.kind != cell.kind]
    edited = [
        str(ours.grade_id)
        for ours, cell in pairs
        if ours.is_locked
        and not cell.as_released
        and cell.source.strip() not in (ours.released.strip(), ours.source.strip())
    ]
    repairs = {
        "Cells were there more than once; one of each was graded": matching.repeated,
        "Cells had lost their labels, and were recognised": matching.unlabeled,
        "Missing cells were put back": restored,
        "Cells were out of order, and were moved": moved,
        "Cells had their type changed back": retyped,
        "Locked cells differed from the original, and were replaced": edited,
        "Work in or below a test was run before it": strayed,
        "Code added to a locked cell was run after it": extended,
    }
    repairs = {what: names for what, names in repairs.items() if names}
    return Rebuilt(cells, repairs, matching.recognized / max(1, len(master)))


def untouched(master: list[MasterCell]) -> list[Cell]:
    return [Cell(cell.kind, cell.source, cell, cell.attachments) for cell in master]


def _merged(ours: MasterCell, theirs: SubmittedCell) -> Cell:
    if ours.is_locked or theirs.source == ours.released:
        skipped = "skip-execution" in ours.metadata.get("tags", ())
        return Cell(ours.kind, ours.source, ours, ours.attachments, skipped)
    kind = ours.kind if ours.is_answer else theirs.kind
    return Cell(kind, theirs.source, ours, theirs.attachments, theirs.skipped)


def _put_in_order(master: list[MasterCell], cells: list[Cell], placed: Placed) -> list[str]:
    moved = []
    for index, cell in sorted(placed.items()):
        here = cells.index(cell)
        if master[index].is_test:
            own = [cells.index(placed[i]) for i in _own_answers(master, index) if i in placed]
            target = max([here, *own])
        elif master[index].is_locked and cell.kind == "code":
            # Setting-up code that has slipped below every answer that follows it in the master.
            later = [cells.index(c) for i, c in placed.items() if i > index and master[i].is_answer]
            earlier = [cells.index(c) for i, c in placed.items() if i < index]
            target = min([here, *(p for p in later if p > max(earlier, default=-1))])
        else:
            continue
        if target != here:
            cells.insert(target, cells.pop(here))
            moved.append(str(master[index].grade_id))
    return moved


def _gather_strays(
    master: list[MasterCell], cells: list[Cell], placed: Placed, found: dict[int, SubmittedCell]
) -> list[str]:
    """Where an answer is blank, take as the answer what was typed in its test or just below."""
    strayed = []
    for index in sorted(found):
        test, source = master[index], found[index].source
        own = _own_answers(master, index) if test.is_test else []
        if not own or not master[own[0]].is_blank(placed[own[0]].source):
            continue
        here = cells.index(placed[index])
        work = list(takewhile(lambda cell: cell.master is None, cells[here + 1 :]))
        end, given = here + 1 + len(work), test.released.strip()
        if given and given in source and source.strip() != test.source.strip():
            work.insert(0, Cell("code", source.replace(given, "")))
        if any(cell.runs for cell in work):
            cells[here:end] = [*(c for c in work if c.source.strip()), placed[index]]
            strayed.append(str(test.grade_id))
    return strayed


def _keep_additions(cells: list[Cell], pairs: list[tuple[Cell, SubmittedCell]]) -> list[str]:
    extended = []
    for cell, theirs in pairs:
        ours = cell.master
        if not (ours and ours.is_locked and ours.kind == "code") or theirs.as_released:
            continue
        if code := added_code(theirs.source, ours.released, ours.source):
            cells.insert(cells.index(cell) + 1, Cell("code", code))
            extended.append(cell.grade_id)
    return extended


def _own_answers(master: list[MasterCell], test: int) -> list[int]:
    """The nearest answers above a test, back to the test before them."""
    answers: list[int] = []
    for index in range(test - 1, -1, -1):
        if master[index].is_answer and master[index].kind == "code":
            answers.append(index)
        elif master[index].is_test and answers:
            break
    return answers


def _restore(master: list[MasterCell], cells: list[Cell], placed: Placed) -> list[str]:
    first_answer = next((i for i, cell in enumerate(master) if cell.is_answer), 0)
    restored, previous = [], -1
    for index, ours in enumerate(master):
        if index in placed:
            previous = cells.index(placed[index])
            continue
        # The student may delete the instructor's unlocked cells, but for those that set up.
        if ours.grade_id is None and not (ours.kind == "code" and index < first_answer):
            continue
        if ours.is_test:
            own = [cells.index(placed[i]) for i in _own_answers(master, index) if i in placed]
            previous = max([previous, *own])
            # Cells that the student added here are part of their answer.
            while previous + 1 < len(cells) and cells[previous + 1].master is None:
                previous += 1
        previous += 1
        # A blank answer is not run: it could undo one that the student wrote elsewhere.
        skipped = ours.is_answer and ours.grade_id != ID_CELL
        placed[index] = Cell(ours.kind, ours.source, ours, ours.attachments, skipped)
        cells.insert(previous, placed[index])
        if ours.grade_id:
            restored.append(ours.grade_id)
    return restored


def added_code(theirs: str, *originals: str) -> str:
    """What to run after the restored cell, as if the student had put it in a cell of their own.

    A statement that sets a name in place of one of the instructor's is an edit, and is left out.
    """
    written = _statements(theirs)
    given = {text: node for original in originals for text, node in _statements(original).items()}
    replaced = {name for text in given.keys() - written.keys() for name in _targets(given[text])}
    new = {text: node for text, node in written.items() if text not in given}
    return "\n".join(text for text, node in new.items() if not _targets(node) & replaced)


def _statements(code: str) -> dict[str, ast.stmt]:
    try:
        return {ast.unparse(node): node for node in parse_cell(code).body}
    except (ValueError, RecursionError):
        return {}


def _targets(statement: ast.stmt) -> set[str]:
    """What a statement assigns or defines. An import counts for nothing, so it is always kept."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    nodes = ast.walk(statement)
    return {ast.unparse(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)}
