"""What a page of feedback says about each question."""

import builtins
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from autograder.assignments.mark import Mark
from autograder.authoring.source import Source
from autograder.course.rubric_text import lines_in
from autograder.course.rubrics import Reasons
from autograder.feedback.answers import Cell, GradedNotebook, figures
from autograder.wording import counted, figure
from regkit.assignment.protocol import ANSWER_SUFFIX, ANSWER_TYPE, grade_id, shown
from regkit.checks.grade import Status
from regkit.checks.showing import as_text

_VERDICTS = {
    Status.RIGHT: "Right",
    Status.BLANK: "Not answered",
    Status.SHAPE: "No usable answer",
    Status.WRONG: "Not right",
    Status.FAULT: "Could not be checked",
}


@dataclass
class QuestionFeedback:
    title: str
    # None until it has been marked.
    earned: float | None
    possible: float
    result: str = ""
    prompt: str = ""
    message: str = ""
    section: str = ""
    guide: str = ""
    value: str = ""
    # Empty while the work is open.
    right: str = ""
    answers: list[Markup] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    reasons: Reasons = field(default_factory=Reasons)

    @property
    def tone(self) -> str:
        if self.earned is None:
            return "open"
        return "full" if self.earned >= self.possible else "part" if self.earned else "none"

    @property
    def verdict(self) -> str:
        if self.tone == "part" and self.reasons.missed:
            return f"{counted(len(self.reasons.missed), 'line')} of the rubric cost marks"
        if self.tone == "part" and self.reasons.wanted:
            return "Part of a full answer"
        plain = {"open": "Not marked yet", "full": "Full marks", "part": "Some marks"}
        return self.result or plain.get(self.tone, "No marks")

    @property
    def points(self) -> str:
        return f"{'–' if self.earned is None else figure(self.earned)} / {figure(self.possible)}"

    @property
    def reread(self) -> str:
        return self.section if self.tone in ("part", "none") else ""


@dataclass
class Work:
    """One graded notebook, with what the markers made of it."""

    notebook: GradedNotebook
    earned: Mapping[str, float | None]
    # By cell. Each is taken out as it finds its question, so what is left belongs to none.
    comments: dict[str, str]
    # By cell, how its hand mark was reached.
    reasons: Mapping[str, Reasons]
    # Whether the right answers may be shown.
    closed: bool

    def comments_on(self, *names: str) -> list[str]:
        return [self.comments.pop(name) for name in names if name in self.comments]


def personal_items(
    source: Source,
    work: Work,
    marks: Mapping[str, Mark],
    guides: Mapping[str, str],
    prompts: Mapping[str, str],
) -> Iterator[QuestionFeedback]:
    notebook = work.notebook
    for number, exercise in enumerate(source.exercises, 1):
        name = exercise.name
        answer = name if exercise.kind == "written" else name + ANSWER_SUFFIX
        title = f"{number}. {exercise.title or name}"
        prompt = f"{exercise.shared}\n\n{prompts.get(name, '')}"
        item = QuestionFeedback(title, work.earned.get(name), exercise.points, prompt=prompt)
        item.section = exercise.section
        cells = notebook.answer(answer)
        item.answers, item.figures = list(map(notebook.shown, cells)), figures(cells)
        item.comments = work.comments_on(answer, name)
        # A mark from formgrader does not say which lines were missed.
        lines = lines_in(exercise.rubric) if item.tone == "part" else []
        wanted = [text for text, points in lines if points > 0 and "{eval}" not in text]
        item.reasons = work.reasons.get(name) or Reasons(wanted=wanted)
        if item.earned is None:
            item.guide = guides.get(name, "")
        if mark := marks.get(name):
            _explain(item, mark, work.closed)
            if mark.status not in (Status.BLANK, Status.SHAPE) and name in notebook.places:
                item.value = as_text(shown(notebook.cells[notebook.places[name]], ANSWER_TYPE))
        yield item


def ordinary_items(work: Work, prefix: str) -> Iterator[QuestionFeedback]:
    """Tests are left out. So are outputs and an error's text, which could repeat a hidden test.

    Only the figures that were drawn before the first test ran are shown.
    """
    answers: list[Cell] = []
    names: list[str] = []
    # With several notebooks, another's tests may have run already.
    tested = bool(prefix)
    for cell in work.notebook.cells:
        role, name = cell.get("metadata", {}).get("nbgrader", {}), grade_id(cell) or ""
        answers += work.notebook.answer(name) if role.get("solution") else []
        answers += work.notebook.answer(name)[1:] if role.get("task") else []
        names.append(name)
        if role.get("grade") or role.get("task"):
            item = QuestionFeedback(prefix + name, work.earned.get(name), float(role["points"]))
            item.answers = list(map(work.notebook.shown, answers))
            item.figures = [] if tested else figures(answers)
            item.comments, answers, names = work.comments_on(*names), [], []
            item.reasons = work.reasons.get(name, item.reasons)
            tested = tested or not (role.get("solution") or role.get("task"))
            errors = [out["ename"] for out in cell.get("outputs", []) if "ename" in out]
            if errors and item.tone != "full":
                known = f" with `{errors[0]}`" if hasattr(builtins, errors[0]) else ""
                item.message = f"A test failed{known}."
            yield item


def _explain(item: QuestionFeedback, mark: Mark, closed: bool) -> None:
    if item.earned is None:
        return
    item.right = mark.right if closed else ""
    if abs(item.earned - mark.points) > 1e-6:
        item.message = "The marker set this mark by hand."
        if item.tone == "full":
            return
    elif mark.mistake:
        item.result = f"Mistake: {mark.mistake.replace('-', ' ')}"
    elif mark.given and mark.status == Status.RIGHT:
        item.result = "Right, given your earlier answer"
    else:
        partly = mark.status == Status.WRONG and mark.points
        item.result = "Partly right" if partly else _VERDICTS[Status(mark.status)]
    if mark.status not in (Status.BLANK, Status.FAULT):
        item.message = f"{(closed and mark.disclosure) or mark.message} {item.message}"
