"""Keep what a Moodle worksheet says, tied to the very submission that it speaks of."""

from dataclasses import asdict

from autograder.course.deadlines import local_moment
from autograder.course.folder import Course
from autograder.course.people import Directory
from autograder.course.records import Records, editing_records, read_records
from autograder.course.submitted import stamp_of
from autograder.lms.class_list import ClassList, number_in
from autograder.lms.senders import participants
from autograder.lms.worksheet import Row
from autograder.wording import counted, listed
from regkit.errors import RegkitError


def assignments_of(sheet: ClassList, records: Records) -> list[str]:
    """The assignments collected from this worksheet's participants. Moodle numbers each anew."""
    numbers = {row.number for row in sheet.worksheet.rows()} if sheet.worksheet else set()
    return [name for name in records.prefixes if numbers & participants(records, name).keys()]


def check_assignment(sheet: ClassList, records: Records, name: str) -> None:
    if (theirs := assignments_of(sheet, records)) and name not in theirs:
        raise RegkitError(
            f"{sheet.grid.path} is Moodle's worksheet for {theirs[0]}. Download that of {name}."
        )


def take_worksheet(course: Course, name: str, sheet: ClassList, with_work: bool) -> list[str]:
    """Record a worksheet of this assignment. `with_work` if its download was just collected."""
    if not sheet.worksheet:
        return []
    owners, _ = sheet.owners(Directory.of(course), participants(read_records(course), name))
    rows = sheet.worksheet.rows()
    if maximum := number_in(sheet.worksheet.out_of):
        with editing_records(course) as records:
            records.maxima[name] = maximum
    return take_rows(course, name, {owner: rows[i] for i, owner in owners.items()}, with_work)


def keep_worksheet(course: Course, sheet: ClassList) -> list[str]:
    """Record a worksheet that came with no assignment's name, or keep it until its work comes."""
    if not sheet.worksheet:
        return []
    names = assignments_of(sheet, read_records(course))
    with editing_records(course) as records:
        records.waiting |= {row.number: asdict(row) for row in sheet.worksheet.rows()}
    if len(names) == 1:
        return take_worksheet(course, names[0], sheet, with_work=False)
    return ["Kept Moodle's times and statuses, for when you collect this worksheet's download."]


def take_rows(course: Course, name: str, rows: dict[str, Row], with_work: bool) -> list[str]:
    taken, outdated = {}, []
    with editing_records(course) as records:
        downloads = records.downloads.get(name, {})
        for student, row in rows.items():
            if not (stamp := stamp_of(course, name, student)):
                continue
            records.waiting.pop(row.number, None)
            if not row.handed_in:
                continue
            known = records.reports.setdefault(name, {}).setdefault(student, {})
            if any(_supersedes(old, row, at == stamp) for at, old in known.items()):
                outdated.append(student)
                continue
            known[stamp], taken[student] = asdict(row), row
            if row.time and stamp in downloads and not with_work:
                time = local_moment(course, row.time).replace(tzinfo=None).isoformat()
                if max(downloads) < time <= row.read:
                    records.overtaken.setdefault(name, {})[student] = stamp
    remarks = {
        "Moodle calls late": [student for student, row in taken.items() if row.late],
        "drafts, never submitted": [student for student, row in taken.items() if row.draft],
        "the worksheet is older than the work, and was not used, for": outdated,
    }
    lines = listed(remarks, f"{name}: ")
    count = counted(len(taken), "submission")
    return [f"{name}: took Moodle's time and status for {count}.", *lines] if rows else []


def _supersedes(old: dict, row: Row, same_work: bool) -> bool:
    """Whether a report on record shows the row to be about an earlier state of the work."""
    if not (old["time"] and row.time):
        return not same_work and old["status"] == row.status and old["time"] == row.time
    return row.time < old["time"] if same_work else row.time <= old["time"]
