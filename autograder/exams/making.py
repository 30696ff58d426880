"""exams/NAME/: papers, keys and a sheet for the scores. A page, once written, never changes."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from autograder.assignments.assignment import open_assignment
from autograder.course.deadlines import due_date
from autograder.course.folder import Course
from autograder.course.people import Directory, letters
from autograder.course.syllabus import WHERE, Syllabus
from autograder.exams.own_work import POINTS, own_paper
from autograder.exams.printing import Paper, page
from autograder.exams.versions import choose, digest, generator, versions
from autograder.results.paper_scores import require_free_name
from autograder.results.sheets import Cell, xlsx_bytes
from autograder.results.standing import State, standings
from autograder.wording import counted
from regkit.bank.reading import FOLDER, bank_files, select
from regkit.common.formats import stored_fields
from regkit.common.messages import listing
from regkit.errors import RegkitError

FORMAT = 1
EXAMS, RECORD_FILE, SHEET_FILE = "exams", "exam.json", "scores.xlsx"
USUAL_QUESTIONS, USUAL_VERSIONS = 20, 3
_START_AGAIN = "Give the new exam another name or, if nothing is printed yet, delete {}."


@dataclass
class _Exam:
    """All that was printed, so that a lost page comes back the same whatever else has changed."""

    # The options that it was made with.
    settings: dict[str, Any]
    points: int = 0
    # By the end of their files' names, which is a version or the number of a batch of students:
    # the HTML of the paper and of the key.
    papers: dict[str, dict[str, str]] = field(default_factory=dict)
    # The questions' labels, and a digest of their sources.
    questions: list[str] = field(default_factory=list)
    bank: str = ""
    # By student, which submission their paper is about.
    stamps: dict[str, str] = field(default_factory=dict)

    def add(self, end: str, papers: list[Paper]) -> None:
        self.papers[end] = {"paper": page(papers).decode(), "key": page(papers, True).decode()}


def exam_from_bank(
    course: Course,
    name: str,
    chapters: str | None,
    without: str | None,
    questions: int | None,
    count: int | None,
) -> list[str]:
    folder = _folder(course, name)
    asked = {"chapters": chapters and _parts(chapters), "without": without and _parts(without)}
    exam = _opened(folder, {**asked, "questions": questions, "about": None})
    if exam.settings["about"]:
        if count:
            raise RegkitError(f"{name} has a paper for each student, so it has no versions.")
        return exam_about(course, name, exam.settings["about"])
    files = bank_files(course.root / FOLDER)
    if not exam.papers:
        if not chapters:
            raise RegkitError("Say what the exam covers, as in --chapters 1-8 or --about hw3.")
        dropped = {q.label for q in select(files, _parts(without))} if without else set()
        untaught = Syllabus(course).dropped()
        covered_by = [q for q in select(files, _parts(chapters)) if q.chapter not in untaught]
        if not covered_by:
            raise RegkitError(f"Chapters {chapters} are left out {WHERE}. Name others.")
        bank = [q for q in covered_by if q.label not in dropped]
        if len(bank) < (questions or 1):
            raise RegkitError(
                f"That leaves {counted(len(bank), 'question')}. Add chapters, or ask for fewer."
            )
        exam.questions = choose(bank, questions or USUAL_QUESTIONS, generator(course, name))
        exam.points, count = len(exam.questions), count or USUAL_VERSIONS
    if new := ascii_uppercase[len(exam.papers) : count or 0]:
        chosen = select(files, exam.questions)
        if exam.bank not in ("", digest(chosen)):
            raise RegkitError(
                f"The bank has changed since {name} was made, so a new version might not be of "
                f"equal difficulty. {_START_AGAIN.format(folder)}"
            )
        exam.bank = digest(chosen)
        for letter, paper in zip(new, versions(course, name, chosen, new), strict=True):
            exam.add(letter, [paper])
    covered = dict.fromkeys(label.partition("/")[0] for label in exam.questions)
    summary = (
        f"{name}: {counted(len(exam.papers), 'version')} of {counted(exam.points, 'question')}, "
        f"from {', '.join(covered)}."
    )
    return [summary, *_write(course, folder, exam)]


def exam_about(course: Course, name: str, assignment: str) -> list[str]:
    folder = _folder(course, name)
    exam = _opened(
        folder, dict.fromkeys(["chapters", "without", "questions"]) | {"about": assignment}
    )
    due_date(course, assignment)
    if open_assignment(course, assignment).source is None:
        raise RegkitError(f"{assignment} is an ordinary nbgrader assignment. Name a personal one.")
    batch, left_out, changed = [], dict[str, list[str]](), []
    for student, standing in standings(course, assignment).students.items():
        if student in exam.stamps:
            changed += [student] * (exam.stamps[student] != standing.stamp)
            continue
        why = str(standing.state)
        if standing.outcome and standing.state not in (
            State.UNGRADED,
            State.UNREADABLE,
            State.EXCUSED,
        ):
            try:
                paper, why = own_paper(course, name, assignment, standing), "nothing to ask about"
            except RegkitError as error:
                paper, why = None, str(error)
            if paper:
                batch.append(paper)
                exam.stamps[student] = standing.stamp
                continue
        left_out.setdefault(why, []).append(student)
    notes = [f"No paper ({why}): {listing(students)}." for why, students in left_out.items()]
    if batch:
        exam.points = POINTS
        exam.add(str(len(exam.papers) + 1), batch)
    elif not exam.papers:
        problem = f"{assignment} has no graded work to ask about. See `autograder status`."
        raise RegkitError("\n".join([problem, *notes]))
    if changed:
        notes.append(f"Handed in again, so the paper is about earlier work: {listing(changed)}.")
    summary = f"{name}: {counted(len(exam.stamps), 'paper')} about {assignment}, {len(batch)} new."
    return [summary, *notes, *_write(course, folder, exam)]


def _parts(option: str) -> list[str]:
    return [part.strip() for part in option.split(",") if part.strip()] or [option]


def _folder(course: Course, name: str) -> Path:
    require_free_name(course, name)
    for other in (course.root / EXAMS).glob(f"*/{RECORD_FILE}"):
        if other.parent.name != name and letters(other.parent.name) == letters(name):
            raise RegkitError(f"This course has the exam {other.parent.name}. Use that spelling.")
    return course.root / EXAMS / name


def _opened(folder: Path, settings: dict[str, Any]) -> _Exam:
    """The exam that the folder holds, or a new one. A setting of None keeps what it was."""
    if not (folder / RECORD_FILE).is_file():
        if any(folder.glob("*.html")):
            problem = f"{folder} has papers but no {RECORD_FILE}. Restore that from your backup."
            raise RegkitError(f"{problem} {_START_AGAIN.format(folder)}")
        return _Exam(settings)
    with stored_fields(folder / RECORD_FILE, FORMAT) as stored:
        exam = _Exam(**stored["exam"])
    made_with = exam.settings | {"questions": len(exam.questions)}
    for option, value in settings.items():
        if value not in (None, made_with[option]):
            raise RegkitError(
                f"{folder.name} was made with another --{option}, and its papers may be printed. "
                + _START_AGAIN.format(folder)
            )
    return exam


def _write(course: Course, folder: Path, exam: _Exam) -> list[str]:
    """Only the files that are missing: the instructor may have edited or filled in the others."""
    missing = {
        file: html.encode()
        for end, pages in exam.papers.items()
        for kind, html in pages.items()
        if not (folder / (file := f"{kind}-{end}.html")).exists()
    }
    if not (folder / SHEET_FILE).exists():
        missing[SHEET_FILE] = xlsx_bytes({"Scores": _sheet(course, folder.name)})
    with course.changing() as batch:
        # Older courses' own .gitignore does not name this folder.
        batch.renew(folder.parent / ".gitignore", b"*\n")
        record = {"format": FORMAT, "exam": asdict(exam)}
        batch.renew(folder / RECORD_FILE, json.dumps(record).encode())
        for file, content in missing.items():
            batch.write(folder / file, content)
    name, sheet = folder.name, f"{EXAMS}/{folder.name}/{SHEET_FILE}"
    if re.search(r"\s", name):
        name, sheet = f'"{name}"', f'"{sheet}"'
    return [
        f"Wrote {', '.join(missing)} in {folder}" if missing else f"Nothing changed in {folder}",
        f"After marking, fill in {SHEET_FILE} and run: "
        f"autograder scores {name} {sheet} --out-of {exam.points}",
    ]


def _sheet(course: Course, name: str) -> Sequence[Sequence[Cell]]:
    people = sorted(
        Directory.of(course).people.values(),
        key=lambda person: (letters(person.last_name), letters(person.first_name), person.id),
    )
    rows = [[person.id, person.last_name, person.first_name] for person in people]
    return [["Student id", "Last name", "First name", name], *rows]
