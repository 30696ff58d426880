"""Make a new course folder."""

import json
import re
import secrets
import stat
from pathlib import Path

import nbformat

from autograder.assignments.notebook import placeholder
from autograder.authoring.source import own_files
from autograder.authoring.withheld import contents, listing
from autograder.course import late_policy, syllabus
from autograder.course.database import GRADEBOOK_FILE, empty_gradebook
from autograder.course.dates import named_zone
from autograder.course.folder import FORMAT, LOCK_FILE, SECRET_FILE, SETTINGS_FILE, SOURCES, Course
from regkit.assignment.jupyter_settings import CONFIG_FILE, USUAL_EXCHANGE
from regkit.assignment.manifest import MANIFEST_FILE
from regkit.common.resources import bundled
from regkit.common.saving import DRAFTS, Batch
from regkit.errors import RegkitError

_CONFIG = """\
# The settings are in course.toml. Any further nbgrader configuration goes below these lines.
from autograder.term.plugin import configure

configure(get_config(), __file__)
"""
_SETTINGS = """\
format = {format}

[course]
id = {id}
# Deadlines are read and shown in this zone.
timezone = {timezone}
# The folder that students on this machine fetch from and hand in to; "" for none.
exchange = {exchange}
"""
_PRIVATE = """\
# Students' work, their marks and the secret stay out of version control.
/secret.txt
/gradebook.db
/personal/
/exchange/
/handouts/
/submitted/
/autograded/
/feedback/
/returns/
/records.json
/earlier/
/exports/
/.*.lock
/.unfinished.json
.*.regkit-draft
"""


def create_course(
    folder: Path,
    exchange: Path | None = None,
    timezone: str = "UTC",
    course_id: str | None = None,
    sources: list[Path] | None = None,
) -> Course:
    """A course with the given assignments, or all of ours."""
    folder = folder.resolve()
    course_id = course_id or re.sub(r"[^\w.-]+", "-", folder.name, flags=re.ASCII).strip("-.")
    if not re.fullmatch(r"\w[\w.-]*", course_id, re.ASCII):
        raise RegkitError("Give the course an --id of letters, digits and hyphens.")
    timezone = named_zone(timezone).key
    if folder.is_file() or _holds_files(Course(folder).recovered().root):
        raise RegkitError(f"{folder} is not empty. Name a new folder.")
    shared = exchange.resolve() if exchange else _machines_exchange(folder) or "exchange"
    if exchange and _holds_other_things(exchange.resolve(), folder):
        raise RegkitError(
            f"Every account may write to an exchange, and {exchange} holds other things. "
            "Name a new or empty folder."
        )
    if (folder / shared / course_id).exists():
        raise RegkitError(f"{shared} already has a course named {course_id}. Give another --id.")

    sources = bundled_assignments() if sources is None else sources
    values = {"id": course_id, "timezone": timezone, "exchange": str(shared)}
    quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    files = {
        SECRET_FILE: secrets.token_hex(32) + "\n",
        SETTINGS_FILE: _SETTINGS.format(format=FORMAT, **quoted)
        + syllabus.TEMPLATE
        + late_policy.TEMPLATE,
        CONFIG_FILE: _CONFIG,
        ".gitignore": _PRIVATE,
    }
    (folder / SOURCES).mkdir(parents=True, exist_ok=True)
    # On a shared machine, this is what keeps the solutions and the secret from students.
    folder.chmod(0o700)
    with Course(folder).changing() as batch:
        for file, text in files.items():
            batch.write(folder / file, text.encode())
        batch.write(folder / GRADEBOOK_FILE, empty_gradebook(course_id))
        for source in sources:
            add_assignment(folder, source, batch)
    return Course(folder)


def bundled_assignments() -> list[Path]:
    if found := sorted((bundled("course") / SOURCES).glob("*.md")):
        return found
    raise RegkitError(
        "This regkit came from a class's edition.zip, so it holds no assignments. For them, "
        "install regkit from its repository, in an environment of its own."
    )


def add_assignment(root: Path, source: Path, batch: Batch) -> None:
    """Copy an assignment into a new course, with the files that its own course keeps for it."""
    name, theirs = source.stem, own_files(source)
    files = contents(theirs, listing(theirs))
    files[f"{name}.ipynb"] = (nbformat.writes(placeholder(name)) + "\n").encode()
    files.pop(MANIFEST_FILE, None)
    batch.write(root / SOURCES / source.name, source.read_bytes())
    batch.write_folder(root / "source" / name, files)


def _holds_files(folder: Path) -> bool:
    """Whether there is anything but what an `init` that failed has left."""
    left = {SOURCES, "source", LOCK_FILE}
    entries = [entry for entry in folder.glob("*") if not entry.match(DRAFTS)]
    return any(entry.name not in left or listing(entry) for entry in entries)


def _holds_other_things(exchange: Path, course: Path) -> bool:
    if course.is_relative_to(exchange) or exchange.is_file():
        return True
    if not exchange.exists() or exchange.stat().st_mode & stat.S_IWOTH:
        return False
    return not all((entry / "outbound").is_dir() for entry in exchange.iterdir())


def _machines_exchange(folder: Path) -> Path | None:
    """The exchange that this machine already has for nbgrader."""
    root = Path(Course(folder).config.Exchange.get("root", USUAL_EXCHANGE))
    return root if root.is_dir() else None
