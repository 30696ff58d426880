"""The class report: one HTML page that needs no other file and no network."""

import base64
import io
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from autograder.assignments.assignment import open_assignment
from autograder.course.folder import Course
from autograder.course.rubrics import costly_lines
from autograder.results import item_analysis as analysis
from autograder.results.markup import templates
from autograder.results.sheets import save
from autograder.results.standing import State, standings
from autograder.wording import figure
from regkit import palette
from regkit.errors import RegkitError

HARD, WEAK = 0.5, 0.2
_QUESTIONS_SHOWN = 6


def write_report(course: Course, name: str, path: Path) -> None:
    table = standings(course, name)
    students = analysis.trusted(table)
    by_hand = [s.points for s in table.having(State.FINAL) if not s.marks]
    if not (students or by_hand):
        raise RegkitError(f"{name} has no graded work yet. See `autograder status {name}`.")
    items = analysis.analyze_items(table, open_assignment(course, name).source)
    failed = sorted((i for i in items if i.failed), key=lambda item: -item.failed / item.marked)
    counted = [item.question for item in items if item.marked == len(students)]
    out_of = sum(question.points for question in counted)
    sums = [sum(s.marks[q.name] or 0 for q in counted) for s in students]
    # A score set by hand has no marks by question, so it keeps its share of the points.
    totals = np.array(sums + [score * out_of / (table.out_of or 1) for score in by_hand])
    page = templates(__package__).get_template("report.html.j2")
    html = page.render(
        course=course.coursedir.course_id,
        table=table,
        states=Counter(standing.state for standing in table.students.values()),
        analyzed=len(students),
        out_of=figure(out_of),
        quartiles=[figure(round(q, 1)) for q in np.percentile(totals, [0, 25, 50, 75, 100])],
        by_hand=len(by_hand),
        waiting=[item.title for item in items if item.question not in counted],
        spread=_spread(totals, out_of) if out_of else "",
        questions=_questions(items) if students and items else "",
        items=items if students else [],
        failed=failed[:_QUESTIONS_SHOWN],
        costly=costly_lines(course, name, {standing.person.id for standing in students}),
        hard=HARD,
        weak=WEAK,
        fewest=analysis.FEWEST_TO_CORRELATE,
    )
    save(path, html.encode())


def _spread(totals: np.ndarray, out_of: float) -> str:
    drawing = Figure(figsize=(8, 2.6), layout="constrained")
    ax = drawing.subplots()
    top = max(out_of, totals.max())
    # Whole points to a bar, or some bars would hold more possible scores than others.
    step = float(np.ceil(top / 12)) if top >= 5 else top / 10
    edges = np.arange(top + min(step, 1) / 2, -step, -step)[::-1].tolist()
    ax.hist(totals, bins=edges, color=palette.BLUE, edgecolor="white")
    ax.axvline(float(np.median(totals)), color=palette.INK, linestyle="--", label="median")
    ax.set(xlabel=f"Points, out of {figure(out_of)}", ylabel="Students")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, nbins=5))
    ax.legend(frameon=False)
    return _embedded(drawing)


def _questions(items: list[analysis.ItemStatistics]) -> str:
    drawing = Figure(figsize=(8, 1 + 0.3 * len(items)), layout="constrained")
    left, right = drawing.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.08})
    earned = np.array([item.earned for item in items], dtype=float)
    telling = np.array([item.discrimination for item in items], dtype=float)
    for ax, values, limit in (left, earned, HARD), (right, telling, WEAK):
        colors = [palette.VERMILION if value < limit else palette.BLUE for value in values]
        ax.barh(range(len(items)), np.nan_to_num(values), color=colors, height=0.65)
        ax.axvline(limit, color=palette.GRAY, linestyle=":")
    names = [
        textwrap.shorten(item.title, 44, placeholder="…").replace("$", r"\$") for item in items
    ]
    left.set_yticks(range(len(items)), names)
    left.set(xlim=(0, 1), ylim=(len(items) - 0.4, -0.6), xlabel="Share of the points earned")
    left.xaxis.set_major_formatter(PercentFormatter(1))
    right.set(xlim=(min(0, np.nan_to_num(telling).min()) - 0.02, 1), xlabel="Discrimination")
    return _embedded(drawing)


def _embedded(drawing: Figure) -> str:
    picture = io.BytesIO()
    for panel in drawing.axes:
        panel.spines[["top", "right"]].set_visible(False)
    drawing.savefig(picture, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
