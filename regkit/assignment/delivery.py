"""Hand an assignment in through the exchange, or make the file for an LMS; give a receipt."""

import hashlib
import re
from datetime import UTC, datetime
from pathlib import Path

from regkit.assignment.manifest import Manifest
from regkit.common.folders import read_files
from regkit.common.saving import write_whole


def hand_in(notebook: Path, student: str = "") -> str:
    """Deliver a notebook, and return the receipt, which is also saved beside it."""
    manifest = Manifest.read(notebook.parent).latest()
    now = datetime.now(UTC)
    if manifest.exchange:
        from regkit.assignment.exchange import submit

        # The folder and the notebook may have been renamed, or have copies beside them.
        work = {f"{manifest.name}.ipynb": notebook.read_bytes()}
        login = submit(manifest, other_files(notebook.parent) | work)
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
