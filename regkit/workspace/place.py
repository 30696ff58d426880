"""Where the learner last worked: the notebook, and the cell in each notebook."""

import contextlib
import json
from pathlib import Path

from regkit.common.formats import stored_fields
from regkit.common.resources import STATE_FOLDER, enclosing_workspace
from regkit.common.saving import write_whole
from regkit.errors import RegkitError

FORMAT = 1
PLACES_FILE = "places.json"


def places(workspace: Path) -> dict[str, str]:
    """By notebook that still exists, the id of the cell that ran last. The latest comes last."""
    try:
        with stored_fields(workspace / STATE_FOLDER / PLACES_FILE, FORMAT) as stored:
            cells = stored["cells"].items()
            return {name: str(cell) for name, cell in cells if (workspace / name).is_file()}
    except (OSError, RegkitError):
        return {}


def remember(notebook: Path, cell: str) -> None:
    if workspace := enclosing_workspace(notebook.parent):
        name, cells = notebook.relative_to(workspace).as_posix(), places(workspace)
        cells.pop(name, None)
        stored = {"format": FORMAT, "cells": cells | {name: cell}}
        # A full or read-only folder must not stop the cell.
        with contextlib.suppress(OSError, RegkitError):
            write_whole(workspace / STATE_FOLDER / PLACES_FILE, json.dumps(stored).encode())


def last_cell(name: str) -> str | None:
    """For the notebook of that name in the current directory."""
    notebook, workspace = Path(name).absolute(), enclosing_workspace()
    return places(workspace).get(notebook.relative_to(workspace).as_posix()) if workspace else None
