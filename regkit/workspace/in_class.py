"""Keep a learner's folder on the latest edition of their class, if they have one."""

import contextlib
import tempfile
from pathlib import Path

from packaging.version import Version

import regkit
from regkit.common.class_edition import INSTALLED, STORED_FILE, ClassEdition
from regkit.common.folders import read_files
from regkit.common.formats import DamagedFileError
from regkit.common.resources import STATE_FOLDER
from regkit.common.saving import together
from regkit.errors import RegkitError
from regkit.workspace.folder import Changes, update_folder


def update_course(folder: Path, named: Path | None = None) -> tuple[Changes, list[str]]:
    """Bring a folder up to date, and say which edition it follows."""
    edition, notes = _latest(folder, named)
    if edition is None:
        return update_folder(folder), notes
    with tempfile.TemporaryDirectory() as scratch:
        edition.unpack(Path(scratch))
        changes = update_folder(folder, Path(scratch))
        state = read_files(Path(scratch, STATE_FOLDER), ["keys"]) | {STORED_FILE: edition.content}
    if changes.foreign:
        return changes, []
    with together() as batch:
        for name, content in state.items():
            batch.renew(folder / STATE_FOLDER / name, content)
    made = edition.made[:16].replace("T", " ")
    return changes, [f"This is the edition for {edition.course}, made {made} UTC.", *notes]


def _latest(folder: Path, named: Path | None) -> tuple[ClassEdition | None, list[str]]:
    given = _usable(named) if named else None
    installed = ClassEdition.read(INSTALLED) if INSTALLED.is_file() else None
    try:
        held = ClassEdition.of_folder(folder)
    except DamagedFileError as error:
        if not (given or installed):
            raise RegkitError(f"{error} Then run `regkit lab --edition edition.zip`.") from None
        held = None
    if not (first := held or given or installed):
        return None, []
    elsewhere = f"{folder} belongs to {first.course}. For {{0}}, run `regkit lab {{0}}{{1}}`."
    if given and given.course != first.course:
        raise RegkitError(elsewhere.format(given.course, f' --edition "{named}"'))
    notes = []
    if installed and installed.course != first.course:
        notes.append(elsewhere.format(installed.course, ""))
    found = [x for x in (held, given, installed) if x and x.course == first.course]
    for posted in {Path(x.posted) for x in found if x.posted}:
        # A class's machine may be out of reach, and a bad file there must not shut the class out.
        with contextlib.suppress(OSError):
            try:
                found += [_usable(posted)] if posted.is_file() else []
            except RegkitError as error:
                notes.append(str(error))
    latest = max((x for x in found if x.course == first.course), key=lambda x: x.made)
    if given and given.made < latest.made:
        notes.append(f"{named} is older, so it was not used.")
    return latest, notes


def _usable(path: Path) -> ClassEdition:
    edition = ClassEdition.read(path)
    if Version(edition.regkit) > Version(regkit.__version__):
        raise RegkitError(f'{path} needs a newer regkit. Install it: pip install "{path}"')
    return edition
