"""What a notebook and its grader agree on: cells' ids, and the values that cells display.

The names of the files beside the notebook are in manifest.py.
"""

import contextlib
import json
from typing import Any

# The cell in which students type their id, and the one that loads their data.
ID_CELL = "student-id"
DATA_CELL = "my-data"
# With no personal data there is no id: that cell has this call, and one file serves the class.
SHARED_DATA, EVERYONE = "rk.my_data(personal=False)", "everyone"
# Question x has the cells x-prompt, x-answer and x. The last one records the answer.
PROMPT_SUFFIX = "-prompt"
ANSWER_SUFFIX = "-answer"
# If its prompt quotes the student's own data, x-question shows that part.
QUESTION_SUFFIX = "-question"
# What the cell of a written answer holds at first, and what it held in the first release.
UNWRITTEN = "*Click here, press Enter, and type your answer.*"
ONCE_UNWRITTEN = "*Double-click here and write your answer.*"
# What `rk.record` and `rk.my_data` display for the grader, beside their words for the student.
ANSWER_TYPE = "application/vnd.regkit.answer+json"
IDENTITY_TYPE = "application/vnd.regkit.identity+json"
PROBLEM_TYPE = "application/vnd.regkit.problem+json"


def shown(cell: Any, media_type: str) -> Any:
    """What an executed cell last displayed under a media type, or None."""
    displays = [output.get("data", {}) for output in cell.get("outputs", [])]
    return next((data[media_type] for data in reversed(displays) if media_type in data), None)


def saved_cells(notebook: bytes) -> list[Any]:
    """A saved notebook's cells, or none if it is damaged: releasing or grading names the fault."""
    try:
        cells = json.loads(notebook)["cells"]
        return [cell for cell in cells if cell.keys() >= {"source", "metadata", "cell_type"}]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []


def saved_identities(notebook: bytes) -> list[dict[str, Any]]:
    """What `rk.my_data` displayed in a saved notebook, as far as the file can be read."""
    objects: list[dict[str, Any]] = []

    def note(parsed: dict[str, Any]) -> dict[str, Any]:
        objects.append(parsed)
        return parsed

    with contextlib.suppress(ValueError, RecursionError):
        json.loads(notebook, strict=False, object_hook=note)
    return [x[IDENTITY_TYPE] for x in objects if isinstance(x.get(IDENTITY_TYPE), dict)]


def grade_id(cell: Any) -> str | None:
    return cell.get("metadata", {}).get("nbgrader", {}).get("grade_id")


def failure(cell: Any) -> str | None:
    """The error that stopped an executed cell, in one line."""
    for output in cell.get("outputs", []):
        if output.get("output_type") == "error":
            return " ".join(f"{output.get('ename')}: {output.get('evalue')}"[:300].split())
    return None
