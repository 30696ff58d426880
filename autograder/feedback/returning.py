"""Write the class's feedback, and return it through the exchange or in a zip for an LMS."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.utils import notebook_hash

from autograder.collection.download import return_names
from autograder.course.closing import settle_closing
from autograder.course.exchange import exchange_root
from autograder.course.folder import RECEIPTS, TOKEN_FILE, Course
from autograder.course.records import read_records
from autograder.course.zips import zipped
from autograder.feedback.notebook import as_notebook
from autograder.feedback.page import Pages
from autograder.results.standing import Standing, State
from autograder.results.statements import STATED_FILE
from regkit.common.saving import together, write_whole
from regkit.errors import RegkitError

RETURNS = "returns"


@dataclass
class Returned:
    written: list[str] = field(default_factory=list)
    through_exchange: list[str] = field(default_factory=list)
    archive: Path | None = None
    # Whether the pages show right answers. None if there are none to show.
    closed: bool | None = None
    # Students, by the state of their work.
    held: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def return_feedback(
    course: Course, name: str, unfinished: bool = False, close: bool = False
) -> Returned:
    result = Returned()
    uploads: dict[str, bytes] = {}
    lms_names, downloads = return_names(course, name), read_records(course).downloads.get(name, {})
    for student, standing, page in write_pages(course, name, result, None, unfinished, close):
        by_exchange = standing.late.handed_in and standing.stamp not in downloads
        if by_exchange and deliver(course, name, student):
            result.through_exchange.append(student)
        else:
            file = lms_names.get(student, f"{name}-{student}.html")
            uploads[file] = _in_form_of(file, name, page)
    if not (result.written or result.held):
        raise RegkitError(f"No work has been collected. Run `autograder collect {name}`.")
    archive = course.root / RETURNS / f"{name}-feedback.zip"
    if uploads:
        result.archive = archive
        write_whole(archive, zipped(uploads))
    else:
        # It would hold scores that no longer stand.
        archive.unlink(missing_ok=True)
    return result


def _in_form_of(file: str, name: str, page: str) -> bytes:
    if file.lower().endswith(".ipynb"):
        return as_notebook(page)
    html = page.encode(errors="replace")
    return zipped({f"{name}-feedback.html": html}) if file.lower().endswith(".zip") else html


def write_pages(
    course: Course,
    name: str,
    result: Returned,
    only: Container[str] | None = None,
    unfinished: bool = False,
    close: bool = False,
) -> Iterator[tuple[str, Standing, str]]:
    """Write each page that may go out, and note in `result` who is held back."""
    pages = Pages(course, name)
    if any(x.outcome and x.outcome.marks for x in pages.table.students.values()):
        pages.closed = result.closed = settle_closing(course, name, close)
    for student, standing in pages.table.students.items():
        if not standing.stamp or (only is not None and student not in only):
            continue
        if standing.state is State.UNGRADED or not (standing.state is State.FINAL or unfinished):
            result.held[standing.state].append(student)
            continue
        page = pages.page(student)
        _keep(pages, student, page)
        result.written.append(student)
        yield student, standing, page


def deliver(course: Course, name: str, student: str) -> bool:
    """Put a student's page where only the secret in their submission leads."""
    root, folder = exchange_root(course), course.folder("feedback", name, student)
    masters = {path.stem for path in course.masters(name)}
    pages = [path for path in folder.glob("*.html") if path.stem in masters]
    if not (root and pages and (folder / TOKEN_FILE).is_file()):
        return False
    outbox = root / course.coursedir.course_id / "feedback"
    secret = (folder / TOKEN_FILE).read_text(encoding="utf-8", errors="replace")
    if not (secret and outbox.parent.is_dir()):
        return False
    if not outbox.is_dir():
        outbox.mkdir()
        outbox.chmod(0o2771 if course.coursedir.groupshared else 0o711)
    # The Assignment List offers feedback only when every notebook handed in has some.
    handed_in = {path.stem for path in course.folder("submitted", name, student).glob("*.ipynb")}
    for notebook in masters | handed_in:
        target = outbox / f"{notebook_hash(secret=secret, notebook_id=notebook)}.html"
        write_whole(target, pages[0].read_bytes(), 0o644)
    return True


def _keep(pages: Pages, student: str, page: str) -> None:
    """Fill feedback/STUDENT/NAME as nbgrader does."""
    submitted = pages.course.folder("submitted", pages.name, student)
    files = {
        file: (submitted / file).read_bytes() for file in RECEIPTS if (submitted / file).is_file()
    }
    files |= {f"{notebook}.html": page.encode(errors="replace") for notebook in pages.notebooks}
    files[STATED_FILE] = pages.statements.stored(student)
    with together() as batch:
        batch.write_folder(pages.course.folder("feedback", pages.name, student), files)
