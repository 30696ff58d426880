"""A student's own cells and figures, as the feedback shows them."""

import base64
import json
import mimetypes
import os
import re
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup

from autograder.course.folder import Course
from autograder.grading.cleaning import ATTACHED, BREAK, data_url, inert_attachments
from autograder.results.markup import rendered_answer
from regkit.assignment.protocol import grade_id

Cell = dict[str, Any]
EMBEDDED = re.compile(r"data:(image/[\w+]+);base64,([A-Za-z0-9+/=]+)")
# Each is far above real use. The first does not count the pictures that are written into the text.
_LONGEST_TEXT, _PICTURE_BYTES, _MOST_FIGURES = 100_000, 50_000_000, 20


class GradedNotebook:
    """It has no cells until it is graded. `given` is the text of the instructor's own cells."""

    def __init__(
        self, course: Course, name: str, student: str, notebook: str, given: Collection[str] = ()
    ) -> None:
        path = course.folder("autograded", name, student) / f"{notebook}.ipynb"
        self.cells: list[Cell] = json.loads(path.read_bytes())["cells"] if path.is_file() else []
        self.places = {grade_id(cell): place for place, cell in enumerate(self.cells)}
        self.given, self._folder = given, course.folder("submitted", name, student)

    def answer(self, name: str) -> list[Cell]:
        """An answer's cell, and those that the student added below it."""
        if (place := self.places.get(name)) is None:
            return []
        added = takewhile(
            lambda cell: not grade_id(cell) and "".join(cell["source"]) not in self.given,
            self.cells[place + 1 :],
        )
        return [self.cells[place], *(cell for cell in added if "".join(cell["source"]).strip())]

    def shown(self, cell: Cell) -> Markup:
        return shown_cell(cell, self._folder)


def shown_cell(cell: Cell, folder: Path) -> Markup:
    text = "".join(cell["source"])
    if cell["cell_type"] == "code":
        return Markup("<pre>{}</pre>").format(_shortened(text))
    attachments = inert_attachments(cell.get("attachments", {}))
    room = _PICTURE_BYTES

    def attach(embedded: re.Match[str]) -> str:
        if embedded[1] not in ATTACHED:
            return ""
        attachments[name := f"embedded-{embedded.start()}"] = {embedded[1]: embedded[2]}
        return f"attachment:{name}"

    def picture(address: str) -> str | None:
        nonlocal room
        if room <= 0:
            return None
        bundle = attachments.get(address.removeprefix("attachment:")) or _file(folder, address)
        url = data_url(bundle) if bundle else None
        room -= len(url or "")
        return url

    text = _shortened(EMBEDDED.sub(attach, text.replace(BREAK, "")))
    return Markup('<div class="words">{}</div>').format(rendered_answer(text, picture))


def figures(cells: list[Cell]) -> list[str]:
    """The pictures that the cells' code showed, as data URLs."""
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    bundles = inert_attachments({str(i): out.get("data") for i, out in enumerate(outputs)})
    return [data_url(bundle) for bundle in bundles.values()][:_MOST_FIGURES]


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:_LONGEST_TEXT]}\n\n[The rest is too long to show here.]"


def _file(folder: Path, address: str) -> dict[str, str]:
    """A picture that was handed in beside the notebook."""
    kind = mimetypes.guess_type(address)[0]
    try:
        path = Path(os.path.realpath(folder / unquote(address)))
        inside = kind in ATTACHED and path.is_relative_to(folder.resolve())
        if inside and path.is_file() and path.stat().st_size <= _PICTURE_BYTES:
            return {str(kind): base64.b64encode(path.read_bytes()).decode()}
    except (OSError, ValueError):
        pass
    return {}
