"""The state that a learner gave an applet, kept for the next time that its cell runs."""

import contextlib
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from regkit.common.formats import DamagedFileError, stored_fields
from regkit.common.saving import write_whole
from regkit.errors import RegkitError

FORMAT = 1
MOST_ENTRIES = 50  # for one applet on one set of data; the oldest goes first


@dataclass(frozen=True)
class Place:
    """Where an applet is shown. `turn` counts the applets that the cell showed before it."""

    folder: Path
    notebook: str
    cell: str
    code: str
    turn: int = 0


def digest(parts: Iterable[Any]) -> str:
    """Numbers count to six figures or so, because processors round the last ones differently."""
    summary = hashlib.sha256()
    for part in map(np.asarray, parts):
        summary.update(part.astype("<f4").tobytes() if part.dtype.kind == "f" else _json(part))
    return summary.hexdigest()[:16]


def _json(value: Any) -> bytes:
    return json.dumps(value, default=lambda array: array.tolist()).encode()


class Memory:
    """One file for each applet and set of data, with an entry for each cell that shows them."""

    def __init__(self, place: Place, name: str, data: Iterable[Any], given: dict[str, Any]) -> None:
        self.path = place.folder / f"{name}-{digest([place.turn, *data])}.json"
        code = digest([place.code])
        self.where = [place.notebook, place.cell or code, code]
        self.given = {setting: digest([value]) for setting, value in given.items()}

    def recall(self) -> dict[str, Any]:
        """The state left here. Empty if it is the given one, or the cell now gives another.

        Two of notebook, cell and code must agree, so one may be renamed, copied or edited.
        """
        entries = [entry for entry in self._entries() if self._agreement(entry) >= 2]
        entry = max(entries, key=self._agreement, default=None)
        if not entry or any(self.given.get(k, v) != v for k, v in entry["given"].items()):
            return {}
        state = {name: value for name, value in entry["state"].items() if name in self.given}
        return state if any(digest([v]) != self.given[k] for k, v in state.items()) else {}

    def keep(self, state: dict[str, Any]) -> None:
        here = self.where[:2]
        # A folder that is read-only, or a newer regkit's file, must not stop the applet.
        with contextlib.suppress(OSError, RegkitError):
            others = []
            with contextlib.suppress(DamagedFileError):
                others = [entry for entry in self._entries() if entry["where"][:2] != here]
            entries = [{"where": self.where, "given": self.given, "state": state}, *others]
            write_whole(self.path, _json({"format": FORMAT, "entries": entries[:MOST_ENTRIES]}))

    def _entries(self) -> list[dict[str, Any]]:
        if not self.path.exists():
            return []
        with stored_fields(self.path, FORMAT) as fields:
            return [
                {"where": list(e["where"]), "given": dict(e["given"]), "state": dict(e["state"])}
                for e in fields["entries"]
            ]

    def _agreement(self, entry: dict[str, Any]) -> int:
        return sum(a == b for a, b in zip(self.where, entry["where"], strict=False))
