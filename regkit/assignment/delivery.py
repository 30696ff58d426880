"""Hand an assignment in through the exchange, or make the file for an LMS; give a receipt."""

import hashlib
import logging
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from regkit.assignment.manifest import Manifest
from regkit.common.folders import read_files, write_files
from regkit.common.saving import write_whole
from regkit.common.terminal import explain
from regkit.errors import RegkitError

# nbgrader logs what it then raises, and we report that ourselves.
SILENT = logging.Logger("nbgrader", logging.CRITICAL + 1)


def hand_in(notebook: Path, student: str = "") -> str:
    """Deliver a notebook, and return the receipt, which is also saved beside it."""
    manifest = Manifest.read(notebook.parent).latest()
    now = datetime.now(UTC)
    if manifest.exchange:
        login = _to_exchange(notebook, manifest)
        lines = [f"Handed in: {manifest.name} of {manifest.course}, by {login}."]
    else:
        upload = upload_path(notebook, manifest, student)
        write_whole(upload, notebook.read_bytes())
        lines = ["Not handed in yet. Upload this file to your class's site:", f"  {upload}"]
    lines.append(f"Time: {manifest.local_time(now)}")
    if manifest.due:
        passed = " That has passed; any extension still counts." if manifest.is_past_due() else ""
        lines.append(f"Due:  {manifest.deadline()}.{passed}")
    lines.append(
        f"This is {notebook.name} as it was saved on {manifest.saved_time(notebook)}. "
        "Anything typed after that is not in it."
    )
    lines.append(f"SHA-256 of the notebook: {hashlib.sha256(notebook.read_bytes()).hexdigest()}")
    receipt = notebook.parent / "receipts" / f"{now:%Y-%m-%d-%H%M%S}-UTC.txt"
    try:
        write_whole(receipt, ("\n".join(lines) + "\n").encode())
    except OSError as error:
        # The work is delivered, so this must not read as a failure.
        return "\n".join([*lines, f"Copy this receipt: it could not be saved ({error.strerror})."])
    return "\n".join([*lines, f"This receipt is saved as {receipt}"])


def typed_id(notebook: bytes) -> str:
    """The id in a saved notebook, which need not run or even be whole."""
    found = re.findall(rb"""student_id *= *\\?["'] *([\w.@-]+)""", notebook)
    return found[-1].decode() if found else ""


def other_files(folder: Path) -> dict[str, bytes]:
    """What goes to the grader with a notebook."""
    left_out = "*.ipynb", ".*", "feedback", "feedback.html", "receipts", "upload"
    return read_files(folder, left_out, follow_links=True, strict=True)


def upload_path(notebook: Path, manifest: Manifest, student: str) -> Path:
    stem = "-".join(filter(None, [manifest.name, re.sub(r"[^\w.@-]", "_", student)]))
    return notebook.parent / "upload" / f"{stem}.ipynb"


def _to_exchange(notebook: Path, manifest: Manifest) -> str:
    from nbgrader.auth import Authenticator
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import ExchangeError
    from nbgrader.utils import get_username

    from regkit.assignment.submitting import Submit

    with tempfile.TemporaryDirectory() as scratch:
        try:
            # The folder and the notebook may have been renamed, or have copies beside them.
            work = {f"{manifest.name}.ipynb": notebook.read_bytes()}
            write_files(Path(scratch, manifest.name), other_files(notebook.parent) | work)
            Submit(
                coursedir=CourseDirectory(course_id=manifest.course, assignment_id=manifest.name),
                authenticator=Authenticator(),
                root=manifest.exchange,
                assignment_dir=scratch,
                log=SILENT,
            ).start()
        except (ExchangeError, OSError, RuntimeError) as error:
            raise RegkitError(f"Nothing was handed in. {explain(error) or error}") from error
    return get_username()
