"""The instructor's command line."""

import atexit
import gc
import sys

import typer

from autograder.authoring.command import build
from autograder.editions.command import edition
from autograder.exams.commands import bank, exam
from autograder.grading.command import grade
from autograder.slides.command import slides
from autograder.term.commands import (
    collect,
    demo,
    feedback,
    formgrader,
    hub,
    init,
    mark,
    release,
    study,
)
from autograder.term.grade_commands import excuse, grades, scores
from autograder.term.record_commands import accept, due, export, extend, report, roster, status
from regkit.common import terminal

app = typer.Typer(
    help="Release, collect and grade assignments. Run these inside a course folder.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_SETTING_UP = (init, edition, roster, due, extend, hub)
_EACH_ASSIGNMENT = (release, collect, grade, mark, accept, feedback, export, report, status)
for command in (
    *_SETTING_UP,
    *_EACH_ASSIGNMENT,
    exam,
    slides,
    scores,
    excuse,
    grades,
    formgrader,
    demo,
    study,
    build,
    bank,
):
    app.command()(command)


def main() -> None:
    # This halves nbgrader's import: jsonschema spends a second on a parser that we never need.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # Imports make many objects and little garbage.
    gc.set_threshold(50_000)
    # Nor is there any point in looking for it on the way out.
    atexit.register(gc.freeze)
    terminal.run(app)
