"""The front page, and the instructor's own: rulings, regrades, the markers and the log."""

from typing import Any

from autograder.course.deadlines import due_dates
from autograder.course.rubrics import Decision
from autograder.grading.outcome import read_outcome
from autograder.marking.desk import ChangedError, Page, Visit, fingerprint
from autograder.marking.paper import Paper, is_readable
from autograder.marking.questions import read_questions
from autograder.marking.signin import Links
from autograder.results.accepting import accept, accept_times
from autograder.results.standing import standings
from autograder.results.status import progress_of
from autograder.wording import counted, figure
from regkit.errors import RegkitError

_LOG_ROWS = 500


def front_page(visit: Visit) -> Page:
    assignments, problems = [], []
    for name, due in due_dates(visit.book.course).items():
        if visit["name"] in ("", name):
            try:
                assignments.append({"name": name, "due": due} | _to_do(visit, name))
            except RegkitError as error:
                problems.append(f"{name}: {error}")
    return Page("front", {"assignments": assignments, "problems": problems})


def _to_do(visit: Visit, name: str) -> dict[str, Any]:
    book, written, doubted = visit.book, [], []
    for question in read_questions(book.course, book.session, name):
        if not question.written:
            doubted += [(question, student) for student in book.to_confirm(question)]
            continue
        entries = book.entries(question)
        waiting = [entry.student for entry in entries.values() if entry.waiting]
        left = sum(is_readable(read_outcome(book.course, name, student)) for student in waiting)
        done = len(entries) - len(waiting)
        written += [(question, done, done + left)] if entries else []
        if left:
            visit.desk.prepare(question, entries)
    progress = progress_of(book.course, name) if visit.user.instructor else None
    return {"progress": progress, "written": written, "doubted": doubted}


def student_page(visit: Visit) -> Page:
    book, name = visit.book, visit["name"]
    table = standings(book.course, name)
    if (standing := table.students.get(visit["student"])) is None:
        raise RegkitError(f"{visit['student']} is not on the roster.")
    rows = []
    for question in read_questions(book.course, book.session, name) if standing.marks else ():
        if entry := book.entry_of(question, standing.person.id):
            rows.append((question, entry, fingerprint(entry)))
    log = book.history(_LOG_ROWS, assignment=name, student=standing.person.id)
    return Page("student", {"table": table, "standing": standing, "rows": rows, "log": log})


def regrade(visit: Visit) -> dict[str, Any]:
    visit.book.lock()
    question, book = visit.question(), visit.book
    if book.is_repeat():
        return {}
    entry, score = book.entry(question, visit["answer"]), visit.number("score", "The mark")
    paper = Paper(book.course, question, entry.student)
    if visit["version"] != fingerprint(entry) or not paper.exists:
        raise ChangedError("Not regraded: this work or its mark has changed. Look again first.")
    if score is None or not 0 <= score <= question.points:
        raise RegkitError(f"The mark must be from 0 to {figure(question.points)}.")
    if not visit["reason"]:
        raise RegkitError("A regrade needs a reason. It goes in the log, and to the student.")
    decision = Decision(
        book.marker, paper.digest, regrade=question.share(score), reason=visit["reason"]
    )
    book.mark(question, entry, decision, entry.comment)
    return {"say": f"Regraded: {figure(score)} / {figure(question.points)}."}


def settle(visit: Visit) -> dict[str, Any]:
    """As `autograder accept` does."""
    book, name, student = visit.book, visit["name"], visit["student"]
    score, days = visit.number("score", "The score"), visit.number("days", "The days late")
    if days is not None and not (days >= 0 and days.is_integer()):
        raise RegkitError("The days late must be a whole number, 0 or more.")
    late = None if days is None else int(days)
    if book.is_repeat():
        return {}
    if not student:
        settled, _ = accept_times(book.course, name, late)
        book.log(name, "", change := f"{counted(len(settled), 'student')} set {late} days late")
        return {"say": f"{change}."}
    before = standings(book.course, name).students.get(student)
    if before is None or visit["version"] != fingerprint(before.stamp, before.note):
        raise ChangedError("Not settled: this work has changed. Look again first.")
    now = accept(book.course, name, student, score, late)
    change = "marks accepted" if late is None else f"counted {counted(late, 'day')} late"
    book.log(
        name, student, change if score is None else f"score set to {figure(score)}", before.note
    )
    return {"say": f"{student}: {now.state if now.score is None else figure(now.score)}."}


def log_page(visit: Visit) -> Page:
    chosen = {"assignment": visit["name"]} if visit["name"] else {}
    return Page("log", {"log": visit.book.history(_LOG_ROWS, **chosen), "most": _LOG_ROWS})


def markers_page(visit: Visit) -> Page:
    return Page("markers", {"tokens": _links(visit).tokens})


def edit_markers(visit: Visit) -> dict[str, Any]:
    if visit["remove"]:
        _links(visit).remove(visit["remove"])
        return {"say": f"The link of {visit['remove']} no longer works. Their marks stay."}
    _links(visit).add(visit["add"])
    return {"say": f"Send {visit['add']} their link."}


def _links(visit: Visit) -> Links:
    if visit.desk.links is None:
        raise RegkitError("Markers sign in through the hub here, so there are no links.")
    return visit.desk.links
