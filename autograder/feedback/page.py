"""One student's feedback, as a page that stands alone and can do nothing."""

import json
from pathlib import Path

from autograder.assignments.assignment import open_assignment
from autograder.course.deadlines import local_text
from autograder.course.folder import Course
from autograder.feedback.answers import GradedNotebook
from autograder.feedback.questions import QuestionFeedback, Work, ordinary_items, personal_items
from autograder.results.markup import templates
from autograder.results.standing import Standing, State, standings
from autograder.results.statements import Statements
from autograder.wording import counted, figure


class Pages:
    """Reads the gradebook once, for the whole class. `closed` pages show right answers."""

    def __init__(self, course: Course, name: str, closed: bool = False) -> None:
        self.course, self.name, self.closed = course, name, closed
        self.table = standings(course, name)
        self.notebooks = [path.stem for path in course.masters(name)]
        self._assignment = open_assignment(course, name)
        self._source = self._assignment.source
        self.statements = Statements(course, self.table)
        masters = course.folder("source", name)
        self._given = {stem: _sources(masters / f"{stem}.ipynb") for stem in self.notebooks}
        self._template = templates(__package__).get_template("feedback.html.j2")

    def page(self, student: str, self_marked: bool = False) -> str:
        """With `self_marked`, for someone studying alone, it has rubrics and model answers."""
        standing, out_of = self.table.students[student], figure(self.table.out_of)
        score = "No score yet"
        if standing.score is not None:
            score = f"{figure(standing.score)} / {out_of}"
        elif standing.marks:
            score = f"{figure(standing.points)} / {out_of} so far"
        items, comments = self._items(standing, self_marked)
        return self._template.render(
            title=self._source.title if self._source else self.name,
            student=student,
            handed_in=standing.late.handed_in and local_text(self.course, standing.late.handed_in),
            score=score,
            notes=self._notes(standing),
            items=items,
            comments=comments,
        )

    def _notes(self, standing: Standing) -> list[str]:
        notes = []
        if standing.penalty and (due := standing.late.due):
            notes.append(
                f"Your answers earned {figure(standing.points)}. They came "
                f"{counted(standing.days_late, 'day')} late (due {local_text(self.course, due)}), "
                f"which cost {figure(standing.penalty)}."
            )
        if standing.state is State.UNREADABLE:
            notes.append("Your notebook could not be read. Ask your instructor what to do.")
        elif standing.state is State.NEEDS_A_LOOK:
            notes.append("Your instructor has yet to look at this work, so its marks may change.")
        elif standing.state is State.FINAL and not standing.marks:
            notes.append("Your instructor set this score by hand.")
        if standing.outcome:
            notes += [*standing.outcome.notes, *standing.outcome.repairs]
        return notes

    def _items(
        self, standing: Standing, self_marked: bool
    ) -> tuple[list[QuestionFeedback], list[str]]:
        """The questions, and the comments that belong to none of them."""
        student, items, general = standing.person.id, list[QuestionFeedback](), list[str]()
        for notebook in self.notebooks:
            graded = GradedNotebook(
                self.course, self.name, student, notebook, self._given[notebook]
            )
            comments = dict(self.statements.comments[student, notebook])
            prefix = f"{notebook}/" if len(self.notebooks) > 1 else ""
            earned = {name.removeprefix(prefix): mark for name, mark in standing.marks.items()}
            reasons = self.statements.reasons[student, notebook]
            work = Work(graded, earned, comments, reasons, self.closed)
            if standing.marks and self._source and notebook == self.name:
                marks = standing.outcome.marks if standing.outcome else {}
                guides = self._assignment.guides(student) if self_marked else {}
                prompts = self._assignment.prompts(student)
                items += personal_items(self._source, work, marks, guides, prompts)
            elif standing.marks:
                items += ordinary_items(work, prefix)
            general += comments.values()
        return items, general


def _sources(notebook: Path) -> set[str]:
    return {"".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]}
