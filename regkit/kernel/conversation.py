"""Talk to a student's process, which may hang, die, flood or lie."""

import json
import os
import queue
import signal
import threading
from typing import Any

from regkit.kernel.job import StepResult
from regkit.kernel.limits import MB
from regkit.kernel.process import Process

_WATCH_SECONDS = 0.1
_GRACE_SECONDS = 2
# JSON may spell one character in twelve bytes; an answer comes on top of the cap on output.
_ESCAPING, _ANSWER_ALLOWANCE = 12, 2 * MB


class Lost(Exception):
    """The process is dead. The message says why, as a phrase that follows "it"."""


class Conversation:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._requests: queue.SimpleQueue[tuple[bytes, int] | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.reply_bytes = 0
        # A thread, since either direction can block, and Windows cannot select on a pipe.
        threading.Thread(target=self._relay, daemon=True).start()

    def ask(self, request: Any, seconds: float, output_cap: float = 0) -> StepResult:
        longest = int(output_cap * _ESCAPING + _ANSWER_ALLOWANCE)
        self._requests.put((json.dumps(request).encode() + b"\n", longest))
        line, stopped = self._wait(seconds), ""
        if line is None:
            stopped = f"ran for more than {seconds:.3g} seconds"
            if os.name == "posix":
                os.kill(self._process.pid, signal.SIGINT)
                line = self._wait(_GRACE_SECONDS)
        if line is None:
            raise self._lost(stopped)
        if excess := self._process.excess():
            raise self._lost(excess)
        self.reply_bytes = len(line)
        try:
            return _checked(json.loads(line), stopped)
        except (ValueError, TypeError, RecursionError):
            raise self._lost(stopped or ("garbled its reply" if line else "")) from None

    def close(self) -> None:
        self._requests.put(None)

    def _relay(self) -> None:
        while request := self._requests.get():
            try:
                self._process.requests.write(request[0])
                self._process.requests.flush()
                self._replies.put(self._process.replies.readline(request[1]))
            except (OSError, ValueError):
                self._replies.put(b"")

    def _wait(self, seconds: float) -> bytes | None:
        deadline = self._process.clock() + seconds
        while True:
            try:
                return self._replies.get(timeout=_WATCH_SECONDS)
            except queue.Empty:
                if not self._process.alive():
                    return b""
                if excess := self._process.excess():
                    raise self._lost(excess) from None
                if self._process.clock() > deadline:
                    return None

    def _lost(self, reason: str) -> Lost:
        code = self._process.stop()
        if code < 0 and -code in set(signal.Signals) and -code != signal.SIGKILL:
            return Lost(reason or f"crashed Python ({signal.Signals(-code).name})")
        return Lost(reason or "ended Python")


def _checked(reply: Any, stopped: str) -> StepResult:
    result = StepResult(**reply)
    if not (
        isinstance(result.outputs, list)
        and isinstance(result.value, float | bool | None)
        and isinstance(result.complaints, str)
        and isinstance(result.restored, list)
    ):
        raise TypeError
    result.restored = [str(name)[:80] for name in result.restored[:20]]
    result.completed = result.completed is True and not stopped
    result.truncated, result.stopped = result.truncated is True, stopped
    return result
