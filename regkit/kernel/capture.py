"""Collect what a cell shows, as notebook outputs, up to a cap."""

import base64
import io
import json
import sys
from typing import Any

Output = dict[str, Any]

# The media types under which a notebook reports to its grader.
REPORTS = "application/vnd.regkit."
ANSWER_BYTES = 1_000_000
_ENVELOPE = 50  # what an output weighs when it is empty
_ADVISORY = {"warnings", "_py_warnings", "logging", "tqdm"}


class Capture:
    """The outputs of the cell that is running."""

    def __init__(self) -> None:
        self.begin()

    def begin(self, cap: float = float("inf")) -> None:
        self.room = self._cap = cap
        self.truncated = False
        # Written to stderr by something other than a warning or a log.
        self.complaints = ""
        self._outputs: list[Output] = []
        self._named: dict[str, Output] = {}
        self._clear_on_next = False

    def finish(self) -> list[Output]:
        return [
            {**output, "text": "".join(output["text"])} if "text" in output else output
            for output in self._outputs
        ]

    def write(self, name: str, text: str) -> None:
        if text and self._clear_on_next:
            self.clear(wait=False)
        if len(text) > self.room:
            text, self.truncated = text[: max(0, int(self.room))], True
        if not text:
            return
        self.room -= len(text)
        if not self._outputs or self._outputs[-1].get("name") != name:
            self.room -= _ENVELOPE
            self.add({"output_type": "stream", "name": name, "text": []})
        self._outputs[-1]["text"].append(text)

    def display(self, data: dict[str, Any], metadata: Any, name: str | None, update: bool) -> None:
        """An update takes the place of the cell's display of that name."""
        earlier = self._named.get(name or "") if update else None
        if update and not earlier:
            return
        if earlier:
            self.room += len(json.dumps([earlier["data"], earlier["metadata"]])) + _ENVELOPE
            self._outputs = [output for output in self._outputs if output is not earlier]
            del self._named[name or ""]
        if self.show("display_data", data, metadata) and name:
            self._named[name] = self._outputs[-1]

    def show(self, kind: str, data: dict[str, Any], metadata: Any, **fields: Any) -> bool:
        if self._clear_on_next:
            self.clear(wait=False)
        text = json.dumps([data, metadata or {}], default=_plain)
        if any(str(media_type).startswith(REPORTS) for media_type in data):
            # An answer is never crowded out by what was printed before it.
            fits = len(text) <= ANSWER_BYTES
        elif fits := len(text) + _ENVELOPE <= self.room:
            self.room -= len(text) + _ENVELOPE
        if fits:
            data, metadata = json.loads(text)
            self.add({"output_type": kind, "data": data, "metadata": metadata, **fields})
        else:
            self.truncated = True
        return fits

    def add(self, output: Output) -> None:
        if self._clear_on_next:
            self.clear(wait=False)
        self._outputs.append(output)

    def clear(self, wait: bool) -> None:
        self._clear_on_next = wait
        if not wait:
            # The frames of an animation must not use up the room of its last one.
            self._outputs, self._named, self.room, self.truncated = [], {}, self._cap, False


class Stream(io.TextIOBase):
    """Stands in for sys.stdout or sys.stderr."""

    encoding = "utf-8"

    def __init__(self, capture: Capture, name: str) -> None:
        self._capture, self.name = capture, name

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stay open: later cells write here too."""

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self.name == "stderr" and len(self._capture.complaints) < 10_000:
            writer = str(sys._getframe(1).f_globals.get("__name__"))
            if writer.partition(".")[0] not in _ADVISORY:
                self._capture.complaints += text[:10_000]
        self._capture.write(self.name, text)
        return len(text)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode("ascii")
    return value.tolist() if hasattr(value, "tolist") else str(value)
