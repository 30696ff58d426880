"""Fill in the instructor's own gradebook download: Canvas, Moodle, Blackboard or Brightspace."""

import re
from collections import Counter
from pathlib import Path

from autograder.course.deadlines import due_date
from autograder.course.folder import SETTINGS_FILE, Course
from autograder.course.people import Directory, letters
from autograder.course.records import read_records
from autograder.course.scheme import EXAMPLE
from autograder.lms.class_list import EXCUSED, ClassList, number_in
from autograder.lms.hand_ins import assignments_of, check_assignment, take_worksheet
from autograder.lms.senders import participants
from autograder.lms.splicing import spliced
from autograder.results.export import EXPORTS, chosen, left_empty
from autograder.results.sheets import save
from autograder.results.standing import Standings, State
from autograder.results.term_grades import Term
from autograder.wording import counted, figure, listed
from regkit.common.messages import listing
from regkit.data.grid import read_grid
from regkit.errors import RegkitError

# What each system puts round an assignment's name. Blackboard and Brightspace add its points.
_HEADERS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<name>.+?) \[Total Pts: (?:up to )?(?P<points>[\d.,]+)(?P<kind> \w+)?\].*",
        r"(?P<name>.+?) Points Grade(?: <.*?MaxPoints:(?P<points>[\d.,]+).*)?",
        r"(?P<moodle>[^:]+): (?P<name>.+) \((?P<kind>\D+)\)",
        r"(?P<name>.+) \((?:\d+|Real)\)",
        r"(?P<name>.+)",
    )
]
_PERCENT = re.compile("percent|pourcent|porcent|prozent|procent")
_WORDS = re.compile("lett|letra|buchstabe|note$|feedback|retroalim|comment|text")
_DECIMAL = re.compile(r"-?\d+([.,])\d\d?( ?%)?")

Changes = dict[tuple[int, int], str]


def fill_in(
    course: Course,
    name: str | None,
    download: Path,
    path: Path,
    column: str | None = None,
    scale: bool = False,
    out_of: float | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Write a copy of `download` with the final scores in it, and say what was done."""
    if (column or out_of) and not name:
        raise RegkitError("Name the assignment that --column or --out-of is for.")
    sheet, lines = _opened(download, path, encoding), []
    if sheet.worksheet:
        name = _assignment(course, sheet, name)
        lines += take_worksheet(course, name, sheet, with_work=False)
    tables, records = chosen(course, name), read_records(course)
    columns = {table.name: _column(sheet, table.name, column, bool(name)) for table in tables}
    if all(position is None for position in columns.values()):
        raise RegkitError(
            f"{download} has no column for {column or listing(columns)}. Make it in the LMS and "
            f"download again, or give NAME and --column, one of: {'; '.join(sheet.grid.header)}."
        )
    owners = _owners(course, sheet, name, lines)
    changes: Changes = {}
    for table in tables:
        if (position := columns[table.name]) is None:
            lines.append(f"{table.name}: the file has no column for it.")
            continue
        theirs = _stated_points(sheet, position)
        if theirs is None:
            from_moodle = "moodle" in _parts(sheet.grid.header[position]) and not column
            theirs = out_of or (records.maxima.get(table.name) if from_moodle else None)
        factor = _factor(sheet, position, table, theirs, scale)
        lines += _fill(sheet, position, table, owners, factor, changes) + left_empty(table)
        if theirs is None:
            lines.append(
                f"{table.name}: the file does not say what its column is out of. Check that the "
                f"LMS has it out of {figure(table.out_of)}; if not, add --out-of POINTS --scale."
            )
    save(path, spliced(sheet.grid, changes))
    return lines


def fill_in_grades(
    course: Course,
    term: Term,
    download: Path,
    path: Path,
    column: str,
    as_letters: bool = False,
    encoding: str | None = None,
) -> list[str]:
    """Write a copy of `download` with the term's grades in one column, and say what was done."""
    sheet, table, lines = _opened(download, path, encoding), term.as_standings(), list[str]()
    if (position := _column(sheet, table.name, column, alone=True)) is None:
        raise RegkitError(
            f"{download} has no column {column}. Make it in the LMS and download again, or name "
            f"one of: {'; '.join(sheet.grid.header)}."
        )
    if as_letters and not term.scheme.letters:
        raise RegkitError(f"The scheme in {SETTINGS_FILE} has no letters. Add them:\n\n{EXAMPLE}")
    owners, changes = _owners(course, sheet, None, lines), Changes()
    _require_excused(sheet, term, owners)
    theirs = 100 if as_letters else _stated_points(sheet, position)
    if theirs != 100:
        if theirs is not None:
            raise RegkitError(
                f"Grades are per cents, and the column {column!r} is out of {figure(theirs)}. Make "
                "it out of 100 in the LMS, and download again."
            )
        lines.append(f"Check that the LMS has the column {column!r} out of 100.")
    lines += _fill(sheet, position, table, owners, 1, changes)
    if as_letters:
        earned = {grade.person.id: grade.letter for grade in term.grades}
        changes = {(row, column): earned[owners[row]] for row, column in changes}
    save(path, spliced(sheet.grid, changes))
    return lines


def _require_excused(sheet: ClassList, term: Term, owners: dict[int, str]) -> None:
    """Work that was excused in the LMS alone must not count in the grade that goes back to it."""
    for item, table in term.tables.items():
        position = _column(sheet, item, None, alone=False)
        for row, student in owners.items() if position is not None else ():
            counted_here = table.students[student].state is not State.EXCUSED
            if counted_here and sheet.cell(row, position).lower() in EXCUSED:
                raise RegkitError(
                    f"{sheet.grid.path} excuses {student} from {item}, and this course does not. "
                    f"Run `autograder excuse {item} {student}`, or change it in the LMS."
                )


def filled_path(course: Course, download: Path) -> Path:
    suffix = download.suffix.lower().replace("xlsx", "csv")
    return course.root / EXPORTS / f"{download.stem}-filled{suffix}"


def _opened(download: Path, path: Path, encoding: str | None) -> ClassList:
    if path.resolve() == download.resolve() or path.suffix.lower() == ".xlsx":
        raise RegkitError("Give --to a new .csv file: the download itself is never changed.")
    return ClassList(read_grid(download, encoding=encoding))


def _owners(course: Course, sheet: ClassList, name: str | None, lines: list[str]) -> dict[int, str]:
    numbers = participants(read_records(course), name or "")
    owners, strangers = sheet.owners(Directory.of(course), numbers, required=True)
    lines += listed({"Left alone, as they match no one student on the roster": strangers})
    return owners


def _assignment(course: Course, sheet: ClassList, name: str | None) -> str:
    records = read_records(course)
    if name:
        due_date(course, name)
        check_assignment(sheet, records, name)
        return name
    if len(names := assignments_of(sheet, records)) != 1:
        raise RegkitError(
            f"{sheet.grid.path} is Moodle's worksheet for one assignment. Name it: "
            "`autograder export NAME --into FILE`."
        )
    return names[0]


def _parts(header: str) -> dict[str, str]:
    found = next(filter(None, (pattern.fullmatch(header) for pattern in _HEADERS)), None)
    return {key: value for key, value in found.groupdict().items() if value} if found else {}


def _is_percent(sheet: ClassList, position: int) -> bool:
    kind = letters(_parts(sheet.grid.header[position]).get("kind", ""))
    return bool(_PERCENT.match(kind)) or any(row[position][-1:] == "%" for row in sheet.grid.rows)


def _column(sheet: ClassList, name: str, stated: str | None, alone: bool) -> int | None:
    header, wanted = sheet.grid.header, letters(stated or name)
    if stated in header:
        return header.index(stated)
    found = [
        position
        for position, part in enumerate(map(_parts, header))
        if letters(part.get("name", "")) == wanted
        and not _WORDS.match(letters(part.get("kind", "")))
        and not _is_percent(sheet, position)
    ]
    if len(found) > 1:
        choices = "; ".join(header[position] for position in found)
        raise RegkitError(f"Several columns could be {name}. Name one with --column: {choices}.")
    if not found and alone and not stated and sheet.moodle_id is not None:
        return sheet.worksheet.grade if sheet.worksheet else sheet.column("grade", "bewertung")
    return found[0] if found else None


def _stated_points(sheet: ClassList, position: int) -> float | None:
    grid = sheet.grid
    if sheet.worksheet and sheet.worksheet.out_of:
        if (maximum := number_in(sheet.worksheet.out_of)) is None:
            raise RegkitError(
                f"Moodle grades this assignment on a scale of words, so {grid.path} takes no "
                "points. Change its grade type in Moodle, and download again."
            )
        return maximum
    if _is_percent(sheet, position):
        return 100
    texts = [_parts(grid.header[position]).get("points", "")]
    texts += [grid.rows[i][position] for i in sheet.rows_about_columns()]
    return next((number for number in map(number_in, texts) if number is not None), None)


def _factor(
    sheet: ClassList, position: int, table: Standings, theirs: float | None, scale: bool
) -> float:
    """What to multiply scores by. It refuses a column that is plainly out of something else."""
    title = sheet.grid.header[position]
    ours = f"{table.name} is out of {figure(table.out_of)}, but the column {title!r}"
    if theirs is None:
        if scale:
            raise RegkitError(f"The file does not say what {title!r} is out of. Add --out-of.")
        highest = max(number_in(row[position]) or 0 for row in sheet.grid.rows)
        if highest > table.out_of + 0.005:
            raise RegkitError(
                f"{ours} holds a score of {figure(highest)}. Say what it is out of with --out-of."
            )
        return 1
    if abs(theirs - table.out_of) <= 0.005:
        return 1
    if not (scale and theirs and table.out_of):
        raise RegkitError(
            f"{ours} is out of {figure(theirs)}. Change it in the LMS and download again (from "
            "Moodle, the worksheet), or add --scale."
        )
    return theirs / table.out_of


def _decimal_mark(sheet: ClassList, position: int) -> str:
    """That of the column's own numbers, or else of the file's."""
    rows, ids = sheet.grid.rows, sheet.ids
    others = [cell for row in rows for i, cell in enumerate(row) if i not in ids]
    for cells in [row[position] for row in rows], others:
        if marks := Counter(found[1] for found in map(_DECIMAL.fullmatch, cells) if found):
            return marks.most_common(1)[0][0]
    # Moodle offers semicolons in any language. A spreadsheet uses them with decimal commas.
    in_english = sheet.grid.header[position].endswith("(Real)")
    return "," if sheet.grid.separator == ";" and not in_english else "."


def _fill(
    sheet: ClassList,
    position: int,
    table: Standings,
    owners: dict[int, str],
    factor: float,
    changes: Changes,
) -> list[str]:
    grid, mark = sheet.grid, _decimal_mark(sheet, position)
    filled, changed, excused, kept, free, to_excuse = set(), [], [], [], [], []
    for row, student in owners.items():
        standing, old = table.students[student], grid.rows[row][position]
        if old.lower() in EXCUSED:
            excused.append(student)
        elif standing.state is State.EXCUSED and sheet.is_canvas:
            changes[row, position] = "EX"
            excused.append(student)
        elif standing.state is State.EXCUSED:
            to_excuse.append(student)
        elif standing.score is not None:
            score = round(standing.score * factor, 2)
            changes[row, position] = figure(score).replace(".", mark)
            filled.add(student)
            if number_in(old) not in (None, score):
                changed.append(student)
            if standing.days_late and standing.marks and standing.points and not standing.penalty:
                free.append(student)
        elif standing.stamp and number_in(old) is not None:
            kept.append(student)
    scored = {student for student, standing in table.students.items() if standing.score is not None}
    remarks = {
        "replaced a different score for": changed,
        "left excused": excused,
        "excuse these in the LMS yourself, as its file cannot": to_excuse,
        "no final score here, so the file's own score stays for": kept,
        "late, and the late policy in course.toml takes nothing off": free,
        "scored, but not in the file": sorted(scored - filled - set(excused)),
    }
    title = grid.header[position]
    lines = [f"{table.name}: wrote {counted(len(filled), 'score')} in the column {title!r}."]
    return lines + listed(remarks, f"{table.name}: ")
