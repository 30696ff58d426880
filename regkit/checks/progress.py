"""Which exercises a learner has passed: a log of attempts, one JSON object to a line."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from regkit.checks.keyfile import EDITION_MARK, current_exercises
from regkit.common.resources import STATE_FOLDER, enclosing_workspace

FORMAT = 1


@dataclass(frozen=True)
class NotebookProgress:
    notebook: str
    exercises: int
    passed: int
    # Attempted, and not passed yet.
    open: list[str]
    # Not passed yet, in the notebook's order.
    remaining: list[str]


def _log(workspace: Path) -> Path:
    return workspace / STATE_FOLDER / "progress.jsonl"


def note_attempt(
    exercise: str, passed: bool, mistake: str | None = None, avoided: Sequence[str] = ()
) -> None:
    """`avoided` names the mistakes that a drill offered beside the right answer that was chosen."""
    if (workspace := enclosing_workspace()) is None:
        return
    time = datetime.now(UTC).isoformat(timespec="seconds")
    entry = {"format": FORMAT, "exercise": exercise, "passed": passed, "time": time}
    entry |= {k: v for k, v in (("mistake", mistake), ("avoided", " ".join(avoided))) if v}
    # A read-only folder must not cost the learner the verdict.
    with contextlib.suppress(OSError), _log(workspace).open("a", encoding="utf-8") as log:
        # The newline comes first so that a line cut short by a crash spoils only itself.
        log.write("\n" + json.dumps(entry))


def attempts(workspace: Path) -> Iterator[dict[str, Any]]:
    """The entries of the log that can be read, oldest first."""
    log = _log(workspace)
    for line in log.read_bytes().splitlines() if log.exists() else ():
        with contextlib.suppress(ValueError, LookupError, TypeError):
            entry = json.loads(line)
            if isinstance(entry["exercise"], str) and "passed" in entry:
                yield entry


def standings(workspace: Path) -> list[NotebookProgress]:
    passed: dict[str, bool] = {}
    for entry in attempts(workspace):
        label, _, name = entry["exercise"].partition("/")
        exercise = f"{label.partition(EDITION_MARK)[0]}/{name}"
        passed[exercise] = entry["passed"] or passed.get(exercise, False)
    rows = []
    for path in sorted((workspace / STATE_FOLDER / "keys").glob("*.json")):
        # The first version's file lists the exercises of the later ones too.
        if EDITION_MARK in path.stem or not (names := current_exercises(path)):
            continue
        results = {name: passed.get(f"{path.stem}/{name}") for name in names}
        still_open = [name for name, result in results.items() if result is False]
        remaining = [name for name, result in results.items() if not result]
        done = len(names) - len(remaining)
        rows.append(NotebookProgress(path.stem, len(names), done, still_open, remaining))
    return rows
