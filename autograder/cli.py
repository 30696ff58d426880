"""The instructor's command line."""

import typer

from autograder.authoring.command import build
from autograder.editions.command import edition
from autograder.exams.commands import bank, exam
from autograder.grading.command import grade
from autograder.grading.startup import hasten_imports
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
    hasten_imports()
    terminal.run(app)
