"""What a student wrote for each question, in the answer's cell or in cells added below it."""

import hashlib

from regkit.assignment.cell import Cell, MasterCell, added_below


def answer_digests(cells: list[Cell]) -> dict[str, str]:
    """For each graded cell, a digest of the work that its mark is for."""
    work, latest, tested = {}, "", False
    for position, cell in enumerate(cells):
        if (master := cell.master) is None:
            continue
        if master.is_answer:
            answer = cell.content + added_below(cells, position)
            latest, tested = ("" if tested else latest) + answer, False
            if master.is_graded:
                work[master.grade_id] = answer
        elif master.is_test:
            work[master.grade_id], tested = latest, True
        elif master.is_task:
            work[master.grade_id] = "".join(c.content for c in cells if not c.is_instructors)
    return {
        str(name): hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in work.items()
    }


def questions_of(master: list[MasterCell]) -> dict[str, str]:
    """For each cell that can hold a comment, the graded cell whose digest covers its work."""
    questions, following = {}, ""
    for cell in reversed(master):
        if cell.is_graded or cell.is_task:
            following = str(cell.grade_id)
        if cell.is_answer or cell.is_task:
            questions[str(cell.grade_id)] = following
    return questions
