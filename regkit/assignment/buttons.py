"""What the lab's Hand in and Feedback buttons do, in a kernel started in the notebook's folder.

Each returns what to show: a `title` and `text`, or a file to `open`. It may offer to hand in
`anyway`, or a file to `download`. Paths start from the notebook's folder.
"""

from pathlib import Path
from typing import Any

from regkit.assignment.delivery import hand_in, typed_id, upload_path
from regkit.assignment.manifest import Manifest


def press_hand_in(file: str, anyway: bool = False) -> dict[str, Any]:
    # Imported late: feedback opens sooner without pandas.
    from regkit.assignment.rehearsal import notebook_at, run_rehearsal

    notebook = notebook_at(Path(file))
    manifest = Manifest.read(notebook.parent).latest()
    student, found = typed_id(notebook.read_bytes()), []
    if not anyway:
        rehearsal = run_rehearsal(notebook)
        student, found = rehearsal.student, [str(rehearsal)]
        # One stray click must not turn work that was on time into late work.
        if late := bool(manifest.exchange) and manifest.is_past_due():
            found.append(
                f"This was due on {manifest.deadline()}. What you hand in now replaces anything "
                "that you handed in before, and is late unless you have an extension."
            )
        if rehearsal.faults or late:
            return {"title": "Nothing was handed in", "text": "\n\n".join(found), "anyway": True}
    text = "\n\n".join([*found, hand_in(notebook, student)])
    if manifest.exchange:
        return {"title": "Handed in", "text": text}
    upload = upload_path(notebook, manifest, student).relative_to(notebook.parent).as_posix()
    return {"title": "One more step: upload this file", "text": text, "download": upload}


def press_feedback() -> dict[str, Any]:
    folder = Path.cwd()
    manifest = Manifest.read(folder).latest()
    if manifest.exchange:
        from regkit.assignment.exchange import fetch_feedback

        fetch_feedback(manifest, folder)
    # nbgrader names each folder after the time of its submission. Self-study has a single page.
    pages = [
        *sorted(folder.glob(f"feedback/*/{manifest.name}.html")),
        *folder.glob("feedback.html"),
    ]
    if pages:
        return {"open": pages[-1].relative_to(folder).as_posix()}
    text = "Your instructor returns it on your class's site."
    if manifest.exchange:
        text = "It comes after you have handed in and your instructor has marked your work."
    return {"title": "There is no feedback here yet", "text": text}
