"""A five-minute paper about one student's own graded work, for any personal assignment."""

import ast
import contextlib
import io
import textwrap
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.assignments.mark import Mark
from autograder.assignments.marking import reports_in
from autograder.assignments.personal import PersonalAssignment
from autograder.assignments.source import source_of
from autograder.authoring.exercise import Exercise, WrongRoute
from autograder.authoring.prompts import own_prompts
from autograder.authoring.running import among, unattended
from autograder.authoring.solving import walk, with_mistake
from autograder.authoring.source import Prose, Source
from autograder.course.folder import Course
from autograder.exams.printing import Item, Paper
from autograder.exams.versions import generator
from autograder.feedback.answers import GradedNotebook, figures
from autograder.results.standing import Standing
from regkit.assignment.protocol import ANSWER_SUFFIX
from regkit.assignment.tables import unpack
from regkit.checks.grade import Status
from regkit.checks.keys import Key
from regkit.checks.showing import as_text
from regkit.sources.evaluating import Namespace
from regkit.sources.quoting import literal, preformatted

# Points for a whole paper. One, two or three questions share them equally.
POINTS, QUESTIONS = 6, 3
# Of code, as it is printed. Two questions must fit on one side.
_LINES, _WIDTH = 8, 80
_ASK = {
    "number": "Explain this result in everyday words. Give its units, if it has any.",
    "model": "Why does your model have this form? Say how you would read one of its coefficients.",
    "plot": "What does your figure show, and what did you conclude from it?",
    "choice": "What in your own results led you to this answer?",
    "function": "Say in words what your function computes.",
}
_ASK |= {"array": _ASK["number"], "table": _ASK["number"]}
_ASK |= {"set": _ASK["choice"], "state": _ASK["choice"]}


@dataclass(frozen=True)
class _Answer:
    exercise: Exercise
    # Its title and prompt.
    context: str
    mark: Mark
    # The student's own: none of these can be trusted.
    report: dict
    code: str
    figure: str

    @property
    def kind(self) -> str:
        """Empty if there is nothing to ask about."""
        usable = self.mark.status in (Status.RIGHT, Status.MISTAKE, Status.WRONG)
        return self.report["form"] if usable else ""


def own_paper(course: Course, exam: str, name: str, standing: Standing) -> Paper | None:
    """None if the student gave no answer that can be asked about."""
    source, person = source_of(course, name), standing.person
    packed = PersonalAssignment(course, name).data(person.id)
    # One order for the class, so that most students are asked about the same parts.
    order = generator(course, exam).permutation(len(source.exercises))
    by_name = {
        answer.exercise.name: answer for answer in _answers(course, source, standing, packed)
    }
    answers = [by_name[x] for i in order if (x := source.exercises[i].name) in by_name]
    if not (own := _varied([answer for answer in answers if answer.kind])):
        return None
    # The flaw is best sought where the student's own answer was right.
    spare = [a for a in answers if a not in own[:2] and any(_routes(a))]
    spare.sort(key=lambda answer: answer.mark.status != Status.RIGHT or bool(answer.mark.given))
    tried = {answer.exercise.name: answer for answer in spare[:QUESTIONS]}

    namespace: Namespace = dict(unpack(packed))
    earlier: Namespace = {}
    keys, flaws = {}, {}
    with unattended(), among(source.files):
        for _, key in walk(source, namespace, reports={}, answers=earlier):
            if key:
                keys[x := key.question.name] = key
                if x in tried and (flaw := _flaw(tried[x], key, namespace | earlier, source)):
                    flaws[x] = flaw
    explain = {a.exercise.name: _explanation(a, keys[a.exercise.name]) for a in own}
    found = {x: flaws[x] for x in tried if x in flaws}
    items = [*list(explain.values())[:2], *found.values()]
    items += [item for x, item in list(explain.items())[2:] if x not in found]
    # A figure needs the back of the sheet to itself.
    items = sorted(items[:QUESTIONS], key=lambda item: "<img" in item.prompt)
    who = " ".join(filter(None, [person.first_name, person.last_name, f"({person.id})"]))
    instructions = (
        f"This paper is about the work that you handed in for {name}. You have five minutes. "
        f"Answer in one or two sentences. Each answer is worth {POINTS // len(items)} points."
    )
    return Paper(exam, who, items, instructions, personal=True)


def _answers(
    course: Course, source: Source, standing: Standing, packed: bytes
) -> Iterator[_Answer]:
    notebook = GradedNotebook(course, source.slug, standing.person.id, source.slug)
    reports = reports_in(source, notebook.cells)
    marks = standing.outcome.marks if standing.outcome else {}
    prompts = own_prompts(source, packed)
    for exercise in source.exercises:
        if (x := exercise.name) in marks and (cells := notebook.answer(x + ANSWER_SUFFIX)):
            code = "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code")
            context = f"*{literal(_title(exercise))}.* {exercise.shared}\n\n{prompts.get(x, '')}"
            yield _Answer(
                exercise, context, marks[x], reports[x], code, next(iter(figures(cells)), "")
            )


def _varied(answers: list[_Answer]) -> list[_Answer]:
    """A number first, then a figure or else a model, then the others."""
    numbers = [a for a in answers if a.kind in ("number", "array") and not a.figure]
    second = [a for a in answers if a.figure] or [a for a in answers if a.kind == "model"]
    first = [*numbers[:1], *second[:1]]
    return first + [answer for answer in answers if answer not in first]


def _explanation(answer: _Answer, key: Key) -> Item:
    exercise, mark, value = answer.exercise, answer.mark, literal(as_text(answer.report))
    parts = [answer.context, "Your code:", _shortened(_uncommented(answer.code))]
    shown = [] if answer.kind == "plot" else [f"Your answer: **{value}**"]
    shown += [f'<img src="{answer.figure}" alt="Your figure">'] if answer.figure else []
    shown.append(f"**{_ASK['plot' if answer.figure else answer.kind]}**")
    guide = ["The student's answer is right."]
    if mark.status != Status.RIGHT or mark.given:
        guide = [
            "The student's answer is not ours. Give the points if they explain theirs soundly.",
            f"Their feedback: {mark.disclosure or mark.message}",
            "" if answer.kind == "plot" else f"Our answer: {literal(as_text(key))}",
        ]
    guide.append(f"About our answer: {key.success}")
    paper, solution = (
        "\n\n".join(lines) for lines in ([*parts, *shown], [exercise.shared, *shown, *guide])
    )
    return Item(paper, {}, _title(exercise), "", solution)


def _routes(answer: _Answer) -> Iterator[WrongRoute]:
    """The named mistakes that the student did not make, and whose code shows what is wrong."""
    for route in answer.exercise.mistakes:
        computes = any(isinstance(node, ast.Call) for node in ast.walk(ast.parse(route.code)))
        if computes and route.name != answer.mark.mistake and route.code.count("\n") < _LINES:
            yield route


def _flaw(answer: _Answer, key: Key, namespace: Namespace, source: Source) -> Item | None:
    exercise = answer.exercise
    for route in _routes(answer):
        for mistake in with_mistake(key, route, namespace, source.path)[0].mistakes:
            parts = [_setting(exercise, source), answer.context]
            parts += ["This code is not yours:", preformatted(route.code)]
            if key.question.kind != "plot":
                parts.append(f"On your data it gives **{literal(as_text(mistake.expected))}**")
            parts.append("**This code has a mistake. What is it?**")
            guide = f"**The mistake ({route.name}):** {mistake.message}"
            guide += f"\n\nRight code:\n\n{preformatted(exercise.solution)}"
            return Item("\n\n".join(parts), {}, _title(exercise), "", guide)
    return None


def _setting(exercise: Exercise, source: Source) -> str:
    """The first paragraph of its section, which says what the data are."""
    before = source.cells[: source.cells.index(exercise)]
    sections = [c.text for c in before if isinstance(c, Prose) and c.text.startswith("## ")]
    return "".join(sections[-1].split("\n\n")[1:2]) if sections else ""


def _title(exercise: Exercise) -> str:
    return exercise.title or exercise.name


def _uncommented(code: str) -> str:
    """Comments could hold the answer. Past a fault of syntax, each # counts as one."""
    lines, read = code.split("\n"), 0
    with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            read, column = token.start
            if token.type == tokenize.COMMENT:
                lines[read - 1] = lines[read - 1][:column]
    return "\n".join([*lines[:read], *(line.partition("#")[0] for line in lines[read:])])


def _shortened(code: str) -> str:
    written = [line.rstrip().expandtabs(4) for line in code.splitlines() if line.strip()]
    lines = [
        piece
        for line in written[-_LINES - 1 :]
        for piece in textwrap.wrap(line[-_LINES * _WIDTH :], _WIDTH, subsequent_indent="    ")
    ]
    # The last lines are those that set the answer.
    kept = ["…", *lines[1 - _LINES :]] if len(lines) > _LINES else lines
    return preformatted("\n".join(kept))
