"""Collect the submissions in a download from Canvas or Moodle, or in a plain folder or zip."""

import json
import re
import secrets
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from autograder.collection.lateness import Timekeeper, Unsure
from autograder.course.deadlines import due_date, due_dates
from autograder.course.folder import RECEIPTS, TOKEN_FILE, Course
from autograder.course.late_policy import LatePolicy
from autograder.course.people import MOODLE, Directory
from autograder.course.records import editing_records, read_records
from autograder.course.submitted import Collected, earlier_work, receiving, stamp_of
from autograder.course.zips import UNREADABLE, Member, inner_members, opened
from autograder.lms.class_list import ClassList
from autograder.lms.hand_ins import check_assignment, take_rows, take_worksheet
from autograder.lms.senders import (
    Clues,
    Upload,
    is_from_canvas,
    is_older,
    participants,
    sort_by_student,
)
from autograder.lms.worksheet import Row
from autograder.wording import counted
from regkit.assignment.manifest import CLASS_DATA_FILE
from regkit.common.folders import is_ignored, read_files, write_files
from regkit.common.messages import listing
from regkit.data.grid import read_grid
from regkit.errors import RegkitError

Files = dict[PurePosixPath, bytes]
_TABLES = (".csv", ".tsv", ".txt", ".xlsx")


def collect_archive(
    course: Course,
    name: str,
    path: Path | None,
    worksheet: Path | None = None,
    encoding: str | None = None,
) -> Collected:
    """Put each student's files in submitted/, and keep what Moodle's worksheet says of them."""
    due_date(course, name)
    if not Directory.of(course).people:
        raise RegkitError("The roster is empty. Read it first, with `autograder roster FILE`.")
    if path and not worksheet and Path(path).suffix.lower() in _TABLES and Path(path).is_file():
        path, worksheet = None, path
    sheet = ClassList(read_grid(worksheet, encoding=encoding)) if worksheet else None
    if sheet and not sheet.worksheet:
        raise RegkitError(
            f"{worksheet} is not a grading worksheet. In Moodle, turn on the assignment's offline "
            "grading worksheet under Feedback types, and download it from the submissions page."
        )
    with course.sole_grader():
        if sheet:
            check_assignment(sheet, read_records(course), name)
        result = _collect(course, name, Path(path), sheet) if path else Collected()
        if sheet:
            result.notes += take_worksheet(course, name, sheet, with_work=bool(path))
    result.notes += _about_time(course, name)
    return result


def _clues(course: Course, name: str, sheet: ClassList | None) -> Clues:
    directory, records = Directory.of(course), read_records(course)
    rows, students = [Row(**row) for row in records.waiting.values()], {}
    if sheet and sheet.worksheet:
        rows = sheet.worksheet.rows()
        students = {rows[i].number: owner for i, owner in sheet.owners(directory, {})[0].items()}
    by_number = {row.number: row for row in rows}
    return Clues(name, directory, by_number, students, records.prefixes.get(name, {}))


def _collect(course: Course, name: str, path: Path, sheet: ClassList | None) -> Collected:
    masters = [master.name for master in course.masters(name)]
    now, clues = datetime.now(UTC).replace(tzinfo=None), _clues(course, name, sheet)
    others, strays = due_dates(course).keys() - {name}, defaultdict(list)
    result, current = Collected(), dict[str, Upload]()
    with opened(path) as items:
        uploads, unmatched = sort_by_student(items, clues)
        late = sorted(student for student, upload in uploads.items() if upload.late)
        with editing_records(course) as records:
            records.downloads.setdefault(name, {})[now.isoformat()] = late
        for student, upload in sorted(uploads.items()):
            try:
                files = _as_released(_contents(upload.items, course), masters)
                older = is_older(upload.prefix, clues.prefixes.get(student, ""))
                if len(claimed := _assignments_of(files)) == 1 and claimed <= others:
                    strays[claimed.pop()].append(student)
                elif _store(course, name, student, files, older, now, result):
                    current[student] = upload
            except (RegkitError, ValueError, *UNREADABLE) as error:
                result.notes.append(f"Could not collect the work of {student}: {error}")
    _record(course, name, current)
    if not sheet:
        result.notes += take_rows(course, name, _waiting(course, clues, current), with_work=True)
    for other, students in strays.items():
        result.notes.append(f"Not collected, as it is work for {other}: {listing(students)}.")
    result.notes += [f"Matched nobody on the roster: {file!r}" for file in unmatched]
    if unmatched:
        result.notes.append(
            "From Moodle, add this assignment's grading worksheet with --worksheet FILE. From "
            "Canvas, read its gradebook with `autograder roster FILE`. Or put those files in a "
            f"folder as {name}-STUDENTID.ipynb. Then collect again."
        )
    if not items:
        result.notes.append(f"{path} holds no files.")
    return result


def _record(course: Course, name: str, uploads: dict[str, Upload]) -> None:
    """Note what the LMS says of the work that is now in submitted/, and of no other."""
    with editing_records(course) as records:
        for student, upload in uploads.items():
            records.overtaken.get(name, {}).pop(student, None)
            if upload.prefix:
                records.prefixes.setdefault(name, {})[student] = upload.prefix
                records.attachments.setdefault(name, {})[student] = upload.attachment
            if is_from_canvas(upload.prefix) and not upload.late:
                records.punctual.setdefault(name, {})[student] = stamp_of(course, name, student)


def _waiting(course: Course, clues: Clues, uploads: dict[str, Upload]) -> dict[str, Row]:
    """The rows for this work, in a worksheet that came before it."""
    senders, rows = participants(read_records(course), clues.name), {}
    for number, row in clues.rows.items():
        member = clues.directory.find(MOODLE + number) if row.group else None
        student = senders.get(number) or member
        if student in uploads and (uploads[student].prefix or uploads[student].by_group):
            rows[student] = row
    return rows


def _about_time(course: Course, name: str) -> list[str]:
    if not LatePolicy.of(course).active:
        return []
    timekeeper, held = Timekeeper(course, name, read_records(course)), defaultdict(list)
    for student in sorted(course.folders("submitted", name)):
        unsure = timekeeper.lateness(student, stamp_of(course, name, student), None).unsure
        held[unsure].append(student)
    ways_out = {
        Unsure.UNKNOWN: "nothing says when they were handed in. Give Moodle's worksheet, with "
        f"`autograder collect {name} --worksheet FILE`. Or, if all were on time, run "
        f"`autograder accept {name} --all --days-late 0`",
        Unsure.LATE: "they are late, by an unknown amount. Run "
        f"`autograder accept {name} STUDENT --days-late N`, or put --all for STUDENT",
        Unsure.DISPUTED: "Moodle's deadline or time zone is not this course's. Make them agree, "
        f"or go by this course's with `autograder accept {name} --all`",
    }
    notes = [
        f"{counted(len(held[kind]), 'score')} will be held ({listing(held[kind])}): {way_out}."
        for kind, way_out in ways_out.items()
        if held[kind]
    ]
    if not timekeeper.due:
        notes.append(f"{name} has no deadline here, so only what the LMS calls late is late.")
    return notes


def return_names(course: Course, name: str) -> dict[str, str]:
    """The name by which the LMS knows whose each file of feedback is, in a zip of them all."""
    records, names = read_records(course), {}
    for student, prefix in records.prefixes.get(name, {}).items():
        own = records.attachments.get(name, {}).get(student) or f"{name}-feedback.ipynb"
        if not is_from_canvas(prefix):
            names[student] = f"{prefix}{name}-feedback.html"
        elif own.lower().endswith((".ipynb", ".zip", ".html")):
            # Canvas shows it under the name of the student's own file, whatever we call it.
            names[student] = prefix + own
    return names


def _contents(items: list[Member], course: Course) -> Files:
    limit = course.coursedir.max_dir_size * 1000
    unwanted = [*course.coursedir.ignore, *RECEIPTS, CLASS_DATA_FILE]

    def checked(found: list[Member]) -> list[Member]:
        kept = [m for m in found if not any(is_ignored(part, unwanted) for part in m.path.parts)]
        if sum(item.size for item in kept) > limit:
            raise RegkitError(f"it is over {limit // 10**6} MB (CourseDirectory.max_dir_size).")
        return kept

    items = checked(items)
    if not any(_is_notebook(item.path) for item in items):
        for packed in [item for item in items if item.path.suffix.lower() == ".zip"]:
            items.remove(packed)
            items = checked(items + inner_members(packed))
    files: Files = {}
    for item in items:
        # Windows would read these as a drive or a stream, or refuse them.
        path = PurePosixPath(re.sub(r'[:*?"<>|\x00-\x1f]', "_", str(item.path)))
        while path in files:
            path = path.with_stem(f"{path.stem} (2)")
        files[path] = item.read()
    return files


def _is_notebook(path: PurePosixPath) -> bool:
    return path.suffix.lower() == ".ipynb"


def _assignments_of(files: Files) -> set[str]:
    """The assignment that each notebook says it was released as, or ""."""
    names = set()
    for path in filter(_is_notebook, files):
        try:
            names.add(str(json.loads(files[path])["metadata"]["regkit"]["assignment"]))
        except (ValueError, LookupError, TypeError, RecursionError):
            names.add("")
    return names


def _as_released(files: Files, masters: list[str]) -> Files:
    """Lift the work out of any folders round it, and undo the renaming of notebooks."""
    notebooks = [path for path in files if _is_notebook(path)]
    if not notebooks:
        return files
    home = min((path.parent for path in notebooks), key=lambda folder: len(folder.parts))
    notebooks = [path for path in notebooks if path.parent == home]
    result: Files = {}
    for path, content in sorted(files.items(), key=lambda file: file[0].name not in masters):
        moved = path.relative_to(home) if path.is_relative_to(home) else "other" / path
        # Canvas adds -1 to the name of a file that is uploaded again.
        original = re.sub(r"-\d+(?=\.ipynb$)", "", path.name)
        if notebooks == [path] and len(masters) == 1:
            moved = PurePosixPath(masters[0])
        elif path in notebooks and original in masters and PurePosixPath(original) not in result:
            moved = PurePosixPath(path.name if path.name in masters else original)
        result[moved] = content
    return result


def _store(
    course: Course,
    name: str,
    student: str,
    files: Files,
    older: bool,
    now: datetime,
    result: Collected,
) -> bool:
    """Whether these files are now the student's work."""
    target, shelf = course.folder("submitted", name, student), earlier_work(course, name, student)
    named = {str(path): content for path, content in files.items()}
    if target.is_dir():
        if read_files(target, RECEIPTS) == named:
            result.unchanged.append(student)
            return True
        same = next((old for old in shelf.glob("*") if read_files(old, RECEIPTS) == named), None)
        if same or older:
            way_back = "To go back to it, move that folder away and collect again"
            why = f"has the version in {same}. {way_back}" if same else "is older"
            result.unchanged.append(student)
            result.notes.append(f"Kept the newer work of {student}: this download {why}.")
            return False
        if not any(map(_is_notebook, files)):
            raise RegkitError("it holds no notebook, so their earlier work was kept.")
    with receiving(course, name, student, now, result) as draft:
        write_files(draft, named | {TOKEN_FILE: secrets.token_hex(64).encode()})
    return True
