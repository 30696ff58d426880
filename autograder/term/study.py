"""Self-study: a hidden course with one student, who is also its marker."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from autograder.assignments.data import packed_data
from autograder.assignments.release import release
from autograder.assignments.source import source_of, source_path
from autograder.authoring.prompts import with_prompts
from autograder.authoring.withheld import contents
from autograder.course.folder import Course
from autograder.course.submitted import Collected, receiving
from autograder.feedback.page import Pages
from autograder.grading.batch import grade_assignment
from autograder.results.standing import State
from autograder.term.creating import add_assignment, bundled_assignments, create_course
from autograder.wording import figure
from regkit.assignment.delivery import other_files
from regkit.assignment.manifest import MANIFEST_FILE, OWN_DATA_FILE, Manifest
from regkit.assignment.rehearsal import notebook_at
from regkit.common.folders import write_files
from regkit.common.saving import together, write_whole
from regkit.errors import RegkitError

HIDDEN = ".self-study"
STUDENT = "me"


def study(assignment: str, here: Path, answers: bool = False) -> str:
    name = Path(assignment).stem
    if here.name == name and (here.parent / HIDDEN).is_dir():
        here = here.parent
    course, folder = Course(here / HIDDEN).recovered(), here / name
    if folder.exists():
        if not source_path(course, name).is_file():
            raise RegkitError(f"{folder} was not set by this command. Run it in another folder.")
        return _grade(course, name, folder, answers)

    is_path = Path(assignment).suffix == ".md"
    ours = (
        {} if is_path and Path(assignment).is_file() else {p.stem: p for p in bundled_assignments()}
    )
    source = Path(assignment) if is_path else ours.get(name)
    if not (source and source.is_file()):
        raise RegkitError(f"There is no assignment {assignment}. Choose from {', '.join(ours)}.")
    if not course.settings:
        course = create_course(course.root, course.root / "exchange", sources=[])
    with course.gradebook() as gradebook:
        gradebook.update_or_create_student(STUDENT)
    with course.changing() as batch:
        add_assignment(course.root, source, batch)
    files = contents(course.folder("release", name), release(course, name).files)
    files[MANIFEST_FILE] = replace(Manifest.loads(files[MANIFEST_FILE]), exchange="").dumps()
    files[OWN_DATA_FILE] = with_prompts(source_of(course, name), packed_data(course, name, STUDENT))
    with together() as batch:
        batch.write_folder(folder, files)
    return (
        f"Your assignment is {folder / name}.ipynb. Leave its student_id empty.\n"
        f"When you have saved your work, run `autograder study {name}` again to grade it."
    )


def _grade(course: Course, name: str, folder: Path, answers: bool) -> str:
    notebook = notebook_at(folder)
    with receiving(course, name, STUDENT, datetime.now(UTC), Collected()) as draft:
        write_files(draft, other_files(folder) | {f"{name}.ipynb": notebook.read_bytes()})
    # It is the learner's own code on their own machine, which may have no sandbox.
    grade_assignment(course, name, unconfined=True, quiet=True)

    pages = Pages(course, name, closed=answers)
    standing = pages.table.students[STUDENT]
    if not standing.marks:
        raise RegkitError(f"{notebook.name} is {standing.state}. {standing.note}")
    page = folder / "feedback.html"
    write_whole(page, pages.page(STUDENT, self_marked=True).encode(errors="replace"))
    written = sum(question.points for question in pages.table.questions if question.manual)
    lines = [
        f"You have {figure(standing.points)} of {figure(pages.table.out_of - written)} points."
    ]
    if standing.state is State.NEEDS_A_LOOK:
        lines.append(standing.note)
    if written:
        lines.append(f"Written answers are worth {figure(written)} more: mark them by the rubric.")
    if not answers and standing.points < pages.table.out_of - written:
        lines.append(
            f"Try again, or see the right answers with `autograder study {name} --answers`."
        )
    return "\n".join([*lines, f"Open {page}"])
