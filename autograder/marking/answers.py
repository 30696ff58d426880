"""The page on which one answer is marked, and what its keys do."""

import contextlib
import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from autograder.course.rubrics import Decision, Rubric
from autograder.course.submitted import stamp_of
from autograder.marking.book import Entry
from autograder.marking.desk import ChangedError, Page, Pile, Visit, fingerprint, link
from autograder.marking.guides import Guide
from autograder.marking.paper import Paper
from autograder.marking.questions import Question
from autograder.wording import figure
from regkit.errors import RegkitError

# How many model answers are made ready for each marker, and how many comments are offered.
_AHEAD, _MOST_COMMENTS = 8, 60
LONGEST_COMMENT = 10_000


class Queue:
    """The answers that a marker is going through: those that wait, or those that `only` names."""

    def __init__(self, visit: Visit, question: Question) -> None:
        self.question, self.only = question, visit["only"]
        self.entries = visit.book.entries(question)
        self.pile: Pile = visit.desk.pile(question, self.entries)
        self.rubric, self.claims = visit.rubric(question), visit.book.claims()

    def decision(self, entry: Entry) -> Decision | None:
        """The decision that the present mark rests on."""
        decision = entry.decision
        stands = self.rubric.explains(decision, entry.score, self.question.points)
        return decision if stands else None

    def unjudged(self, entry: Entry) -> bool:
        """Whether a line was added after this answer was marked."""
        decision = self.decision(entry)
        if entry.waiting or not decision or decision.regrade is not None:
            return False
        return any(line.id not in decision.ticks for line in self.rubric.lines)

    def chosen(self, only: str) -> list[str]:
        kind, _, which = only.partition(":")
        nobody = Decision("", "")
        tests: dict[str, Callable[[Entry], object]] = {
            "all": lambda entry: True,
            "copies": lambda entry: entry.id in self.pile.copies,
            "unjudged": self.unjudged,
            "by": lambda entry: (self.decision(entry) or nobody).marker == which,
            "line": lambda entry: (self.decision(entry) or nobody).ticks.get(which),
        }
        test = tests.get(kind, lambda entry: entry.waiting)
        return [answer for answer in self.pile.order if test(self.entries[answer])]

    def after(self, answer: str, only: str, step: int = 1) -> list[str]:
        """The chosen answers beyond this one that nobody else has open, nearest first."""
        order, chosen = self.pile.order[::step], set(self.chosen(only))
        place = order.index(answer) if answer in order else -1
        # Unmarked answers that were skipped come round again. A review ends at the last one.
        beyond = order[place + 1 :] + ([] if only else order[: max(place, 0)])
        return [other for other in beyond if other in chosen and other not in self.claims]

    def link(self, visit: Visit, answers: list[str]) -> str:
        """To the first of these, or to the question's overview if there are none."""
        if not answers:
            return link("question", question=self.question.id, names=visit["names"])
        return link("answer", answer=answers[0], only=self.only, names=visit["names"])


def start(visit: Visit) -> str:
    """Where a marker begins: at the answer that they had open, or the first that is free."""
    queue = Queue(visit, visit.question())
    visit.book.lock()
    queue.claims, mine = visit.book.claims(), visit.book.own_claim()
    free = queue.after("", queue.only)
    free = [mine] if mine in free and not queue.only else free
    visit.book.claim(free[0] if free else "")
    return queue.link(visit, free)


def answer_page(visit: Visit) -> Page:
    page = _page(visit, Queue(visit, visit.question()), visit["answer"])
    visit.book.claim(visit["answer"])
    return page


def _page(visit: Visit, queue: Queue, answer: str) -> Page:
    question = queue.question
    if answer not in queue.entries:
        raise RegkitError("That answer is not in the gradebook.")
    entry, named = queue.entries[answer], bool(visit["names"]) and visit.user.instructor
    paper = _paper(visit, question, entry)
    if answer not in queue.pile.order or not paper.exists:
        raise RegkitError(
            "This answer has no graded notebook just now. `autograder grade` makes it."
        )
    coming = [entry.student, *(queue.entries[a].student for a in queue.after(answer, queue.only))]
    guide = _guide(visit, question, coming[:_AHEAD], wait=queue.rubric.quotes)
    decision = queue.decision(entry)
    if decision and not entry.waiting and paper.digest not in ("", decision.answer):
        decision = None
    written = "\n".join(each.comment for each in queue.entries.values() if each.comment)
    comments = Counter(map(str.strip, written.split("\n")))
    stamp = stamp_of(visit.book.course, question.assignment, entry.student)
    values = {
        "question": question,
        "queue": queue,
        "entry": entry,
        "paper": paper,
        "results": paper.results(visit.questions),
        "decision": decision,
        "ticks": decision.ticks if decision and decision.regrade is None else {},
        "guide": guide,
        "version": _version(visit, entry, paper),
        "edition": fingerprint(queue.rubric, question.points),
        "person": visit.book.person(entry.student) if named else None,
        "replaced": entry.timestamp and stamp not in ("", entry.timestamp.isoformat()),
        "comments": [text for text, _ in comments.most_common(_MOST_COMMENTS) if text],
        "previous": queue.after(answer, queue.only or "all", -1)[:1],
        "following": queue.after(answer, queue.only or "all")[:1],
        "waiting": len(queue.chosen("")),
    }
    return Page("answer", values)


def model_part(visit: Visit) -> Page:
    """The model answer, for a page that was shown before it was ready."""
    question = visit.question()
    student = visit.book.entry(question, visit["answer"]).student
    return Page("model", {"guide": _guide(visit, question, [student])})


def notebook_part(visit: Visit) -> Page:
    question = visit.question()
    paper = _paper(visit, question, visit.book.entry(question, visit["answer"]))
    return Page("notebook", {"cells": list(paper.shown_notebook())})


def copy_part(visit: Visit) -> Page:
    question = visit.question()
    entries = [visit.book.entry(question, visit[which]) for which in ("answer", "other")]
    return Page("copy", {"papers": [_paper(visit, question, entry) for entry in entries]})


def hold(visit: Visit) -> dict[str, Any]:
    """Keep the answer for this marker, and say what their ticks come to."""
    question, book = visit.question(), visit.book
    entry, rubric = book.entry(question, visit["answer"]), book.rubric(question)
    book.claim(entry.id)
    decision = _ticked(visit, question, rubric)
    total = rubric.score(decision, question.points) if decision else entry.mark
    return {"total": figure(total) or "–", "edition": fingerprint(rubric, question.points)}


def save(visit: Visit) -> dict[str, Any]:
    question, book = visit.question(), visit.book
    # Whatever is slow comes before the lock.
    queue = Queue(visit, question)
    student = book.entry(question, visit["answer"]).student
    guide = _guide(visit, question, [student]) if queue.rubric.quotes else None
    book.lock()
    if not book.is_repeat():
        _save(visit, visit.question(), guide.quoted if guide else {})
    queue.claims = book.claims()
    following = queue.after(visit["answer"], queue.only)
    # Another marker may have finished one since the queue was read.
    fresh = (book.entry(question, answer) for answer in following)
    free = next(([entry] for entry in fresh if queue.only or entry.waiting), [])
    book.claim(free[0].id if free else "")
    saved = book.entry(question, visit["answer"])
    book.session.commit()
    queue.entries |= {entry.id: entry for entry in (saved, *free)}
    reply: dict[str, Any] = {"go": queue.link(visit, [entry.id for entry in free])}
    if free:
        # The next page comes with the reply. If it cannot, the script asks for it, and hears why.
        with contextlib.suppress(RegkitError):
            reply["page"] = _page(visit, queue, free[0].id)
    return reply | {"say": f"Saved: {figure(saved.mark)} / {figure(question.points)}."}


def undo(visit: Visit) -> dict[str, Any]:
    visit.book.lock()
    question = visit.question()
    if visit.book.is_repeat():
        return {}
    answer, said = visit.book.undo(question)
    place = link("answer", answer=answer, only=visit["only"], names=visit["names"])
    return {"say": said} | ({"go": place} if answer else {})


def _save(visit: Visit, question: Question, quoted: dict[str, str]) -> None:
    book, comment = visit.book, visit["comment"]
    entry, rubric = book.entry(question, visit["answer"]), book.rubric(question)
    paper, old = Paper(book.course, question, entry.student), entry.decision
    if not paper.exists:
        raise RegkitError("Not saved: this work is being graded again. Try again in a moment.")
    shown, now = visit["version"].partition("-"), _version(visit, entry, paper).partition("-")
    if shown[0] != now[0]:
        raise ChangedError("Not saved: this work was handed in again. Read it, then save again.")
    stands = rubric.explains(old, entry.score, question.points, paper.digest)
    if shown[2] != now[2]:
        who = old.marker if old and stands else "Somebody"
        raise ChangedError(
            f"Not saved: {who} changed this mark meanwhile, to {figure(entry.mark) or 'none'}. "
            "Save again to replace it with yours."
        )
    decision = _ticked(visit, question, rubric)
    if decision is None and entry.mark is None:
        raise RegkitError("Tick the lines that this answer earns, or press 0 if it earns none.")
    if len(comment) > LONGEST_COMMENT:
        raise RegkitError(f"A comment can have {LONGEST_COMMENT:,} characters at most.")
    if decision and decision.adjustment and not comment:
        raise RegkitError("Write a comment that tells the student why the mark is adjusted.")
    if decision and old and stands and old.regrade is not None and not visit.user.instructor:
        raise RegkitError("The instructor regraded this answer. Only they can change its mark.")
    if decision:
        decision = replace(decision, answer=paper.digest, quoted=quoted)
        if old and stands and not entry.waiting and replace(decision, marker=old.marker) == old:
            decision = None
    book.mark(question, entry, decision, comment)


def _ticked(visit: Visit, question: Question, rubric: Rubric) -> Decision | None:
    """None if the marker has made no choice. That is never taken as 0."""
    stated = {line.id: visit.number(f"line-{line.id}", "A tick") for line in rubric.lines}
    ticks = {line: tick for line, tick in stated.items() if tick is not None}
    if not all(0 <= tick <= 1 for tick in ticks.values()):
        raise RegkitError("A line cannot give less than nothing, or more than it is worth.")
    adjustment = visit.number("adjustment", "The adjustment") or 0
    if abs(adjustment) > question.points:
        raise RegkitError(f"The adjustment cannot exceed {figure(question.points)} points.")
    if not (any(ticks.values()) or adjustment or visit["none"]):
        return None
    return Decision(visit.user.name, "", ticks, question.share(adjustment))


def _version(visit: Visit, entry: Entry, paper: Paper) -> str:
    """Of the work, and of its mark. A mark that only followed the rubric is the same mark."""
    question = paper.question
    stamp = stamp_of(visit.book.course, question.assignment, entry.student)
    work = fingerprint(paper.digest, paper.text, stamp)
    return f"{work}-{fingerprint(visit.book.state(question, entry))}"


def _paper(visit: Visit, question: Question, entry: Entry) -> Paper:
    named = visit["names"] and visit.user.instructor
    hide = None if named else visit.book.person(entry.student)
    return Paper(visit.book.course, question, entry.student, hide)


def _guide(
    visit: Visit, question: Question, students: list[str], wait: bool = True
) -> Guide | None:
    """The first student's. The others' are begun."""
    if not question.personal:
        return Guide("")
    guides = visit.desk.guides.ask(visit.book.course, question.assignment, students)
    try:
        return guides.result().get(question.cell, Guide("")) if wait or guides.done() else None
    except Exception as error:
        # The cause may name the student, so it goes to the instructor's terminal.
        logging.getLogger(__name__).error("No model answer for %s: %s", question.name, error)
        return Guide("*This model answer cannot be worked out. The desk's terminal says why.*")
