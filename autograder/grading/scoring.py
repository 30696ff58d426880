"""Turn the results of a notebook's cells into scores, and into remarks on how the run went."""

import re
from dataclasses import dataclass, field

from regkit.assignment.cell import Cell
from regkit.assignment.portability import outside_paths
from regkit.kernel.job import StepResult
from regkit.kernel.limits import Limits

_NO_NETWORK = ("URLError", "ConnectionError", "gaierror")
_NO_FILE = ("FileNotFoundError", "PermissionError", "OSError")
_NO_PACKAGE = ("ModuleNotFoundError", "ImportError")


@dataclass
class Remarks:
    # For the student.
    notes: list[str] = field(default_factory=list)
    # For the instructor: any of these makes the outcome "needs a look".
    concerns: list[str] = field(default_factory=list)
    # Whether the grader may have lacked a path or a package.
    lacking: bool = False

    def both(self, remark: str) -> None:
        self.notes.append(remark)
        self.concerns.append(remark)


def score_test(cell: Cell, result: StepResult, ignored: str, remarks: Remarks) -> float:
    """As nbgrader scores, except that a warning costs nothing and points need a positive result."""
    assert cell.master is not None
    points, value = cell.master.points, result.value
    excused = ignored and re.search(ignored, result.complaints)
    if not result.completed or (result.complaints.strip() and not excused) or value is False:
        score = 0.0
    elif value is None or value is True:
        score = points
    else:
        score = min(value, points) if value > 0 else 0.0
        if value > points + 1e-9:
            remarks.concerns.append(f"{_name(cell)} gave {value:g} of {points:g} points.")
    if result.restored and score < points:
        changed = ", ".join(result.restored[:5])
        remarks.both(f"{_name(cell)} was run with the original {changed}, which had been changed.")
    return score


def remark_on(cell: Cell, result: StepResult, limits: Limits, remarks: Remarks) -> None:
    if result.stopped:
        remarks.both(f"{_name(cell)} {result.stopped}.")
    if result.truncated:
        remarks.notes.append(f"{_name(cell)} showed too much, and its output was cut short.")
    for error in (output for output in result.outputs if output["output_type"] == "error"):
        kind, message = error["ename"], " ".join(error["evalue"][:200].split())
        remarks.lacking |= kind in (*_NO_FILE, *_NO_PACKAGE)
        if kind == "MemoryError":
            remarks.both(f"{_name(cell)} asked for more than {limits.memory_mb:g} MB of memory.")
        elif kind in _NO_FILE and (paths := outside_paths(cell.source[:20_000])):
            remarks.both(f"{_name(cell)} uses {paths[0]}, a path outside the assignment's folder.")
        elif kind in _NO_NETWORK:
            remarks.both(f"{_name(cell)} needs the network, which the grader does not have.")
        elif kind in ("PermissionError", "FileNotFoundError", "BlockingIOError", *_NO_PACKAGE):
            # The cause may be the confinement, or a folder that was not handed in.
            remarks.concerns.append(f"{_name(cell)} failed with {kind}: {message}")
        elif message.endswith("File too large"):
            remarks.both(f"{_name(cell)} wrote more than {limits.disk_mb:g} MB of files.")


def _name(cell: Cell) -> str:
    if cell.grade_id:
        return f"The cell {cell.grade_id}"
    return f"The cell that begins {cell.source.strip().splitlines()[0][:40]!r}"
