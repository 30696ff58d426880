"""One question across the class: its rubric, how the markers differ, and every answer's mark."""

import math
import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from autograder.course.rubrics import Decision, Line, Rubric
from autograder.marking.answers import Queue
from autograder.marking.desk import Page, Visit, fingerprint
from autograder.marking.questions import Question, new_id
from autograder.wording import counted, figure
from regkit.errors import RegkitError

MOST_LINES, LONGEST_LINE = 40, 1000


@dataclass(frozen=True)
class Habits:
    """How one marker has marked."""

    marker: str
    count: int
    mean: float
    # By line, the mean share that they gave.
    rates: dict[str, float]
    # Their mean less that of all the others, with Welch's 95% interval where there is one.
    gap: float | None
    interval: tuple[float, float] | None


def habits(rubric: Rubric, points: float, decisions: list[Decision]) -> list[Habits]:
    from scipy.stats import ttest_ind

    by_marker: dict[str, list[Decision]] = defaultdict(list)
    for decision in decisions:
        by_marker[decision.marker].append(decision)
    found = []
    for marker, own in sorted(by_marker.items()):
        mine = [rubric.score(decision, points) for decision in own]
        others = [rubric.score(d, points) for d in decisions if d.marker != marker]
        interval = None
        if min(len(mine), len(others)) > 1 and len({*mine}) + len({*others}) > 2:
            with warnings.catch_warnings(action="ignore"):
                low, high = ttest_ind(mine, others, equal_var=False).confidence_interval()
            interval = float(low), float(high)
        rates = {line.id: fmean(d.ticks.get(line.id, 0) for d in own) for line in rubric.lines}
        gap = fmean(mine) - fmean(others) if others else None
        found.append(Habits(marker, len(own), fmean(mine), rates, gap, interval))
    return found


def question_page(visit: Visit) -> Page:
    queue = Queue(visit, question := visit.question())
    entries = [queue.entries[answer] for answer in queue.pile.order]
    decisions = [queue.decision(entry) for entry in entries if not entry.waiting]
    by_lines = [decision for decision in decisions if decision and decision.regrade is None]
    marks = [entry.mark for entry in entries if not entry.waiting and entry.mark is not None]
    values = {
        "question": question,
        "queue": queue,
        "entries": entries,
        "mean": fmean(marks) if marks else None,
        "uses": {x.id: sum(bool(d.ticks.get(x.id)) for d in by_lines) for x in queue.rubric.lines},
        "judged": len(by_lines),
        "habits": habits(queue.rubric, question.points, by_lines) if visit.user.instructor else [],
    }
    return Page("question", values)


def rubric_part(visit: Visit) -> Page:
    question = visit.question()
    lines = [(line, _as_shown(line, question)) for line in visit.rubric(question).lines]
    return Page("rubric", {"question": question, "lines": lines})


def edit_rubric(visit: Visit) -> dict[str, Any]:
    """Only the lines that this marker changed are touched, so two can edit at once."""
    visit.book.lock()
    question, book = visit.question(), visit.book
    if book.is_repeat():
        return {}
    old, lines, changes = book.rubric(question), [], []
    for line in old.lines:
        was, value = visit[f"was-{line.id}"], figure(line.share * question.points)
        typed = fingerprint(visit[f"text-{line.id}"], visit[f"value-{line.id}"])
        if not visit[f"remove-{line.id}"] and was in ("", typed):
            lines.append(line)
        elif was != _as_shown(line, question):
            raise RegkitError(
                f"Somebody has just changed that line, to “{value}: {line.text}”. Close the rubric "
                "and open it again."
            )
        elif visit[f"remove-{line.id}"]:
            changes.append(f"removed “{value}: {line.text}”")
        else:
            lines.append(new := _typed(visit, question, line))
            now = figure(new.share * question.points)
            changes.append(f"“{value}: {line.text}” → “{now}: {new.text}”")
    if visit["text-new"] or visit["value-new"]:
        lines.append(new := replace(_typed(visit, question, Line("new", "", 0)), id=new_id()))
        changes.append(f"added “{figure(new.share * question.points)}: {new.text}”")
    if not 0 < len(lines) <= MOST_LINES:
        raise RegkitError(f"A rubric has from 1 to {MOST_LINES} lines.")
    if not changes:
        return {}
    return _changed(visit, question, replace(old, lines=tuple(lines)), "; ".join(changes))


def adopt_source(visit: Visit) -> dict[str, Any]:
    visit.book.lock()
    question, book = visit.question(), visit.book
    if not question.differs_from(old := book.rubric(question)):
        return {}
    return _changed(visit, question, question.merged(old), "taken again from the source")


def choices(line: Line, points: float, tick: float) -> list[tuple[float, str]]:
    """The parts of a line that can be given: by half points, or by tenths of a large line."""
    value = line.share * points
    step = 0.5 if abs(value) <= 10 else abs(value) / 10
    parts = {i * step / abs(value) for i in range(math.ceil(abs(value) / step - 1e-9))}
    ticks = sorted({round(part, 9) for part in (0.0, *parts, 1.0, tick)})
    return [(part, figure(part * value + 0.0).replace("-", "−")) for part in ticks]


def _changed(visit: Visit, question: Question, new: Rubric, change: str) -> dict[str, Any]:
    moved = visit.book.set_rubric(question, new, change)
    return {"say": f"The rubric is changed. {counted(moved, 'mark')} followed it."}


def _as_shown(line: Line, question: Question) -> str:
    return fingerprint(line.text, figure(line.share * question.points))


def _typed(visit: Visit, question: Question, line: Line) -> Line:
    text = " ".join(visit[f"text-{line.id}"].split())
    value = visit.number(f"value-{line.id}", "A line's value")
    if not 0 < len(text) <= LONGEST_LINE or value is None:
        raise RegkitError(
            f"A line needs its points, and a text of up to {LONGEST_LINE} characters."
        )
    if abs(value) > question.points:
        raise RegkitError(f"No line can be worth more than the {figure(question.points)} points.")
    return replace(line, text=text, share=question.share(value))
