"""Answers, from outside, a confined process that asks to start another or to send a signal.

RLIMIT_NPROC would not do: it ignores root, and counts an ordinary user's other programs.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import struct
import threading
from collections.abc import Callable

import psutil

from autograder.sandbox.linux import seccomp, syscalls
from autograder.sandbox.linux.tracing import Tracer

# From linux/seccomp.h.
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_CROWD, _LOWEST_PRIORITY = 12, 19


class Warden:
    def __init__(self, listener: int | None, group: int, cap: int) -> None:
        self._group, self._cap = group, cap
        numbers = syscalls.numbers()
        self._starting = {numbers[name] for name in seccomp.STARTING if name in numbers}
        self._kill = numbers["kill"]
        self._alone = True
        # How often it has asked to start something past the cap.
        self.refusals = 0
        self._ear = (
            Tracer(group, self._objection)
            if listener is None
            else _Listener(listener, self._objection)
        )

    @property
    def besieged(self) -> bool:
        """Whether it goes on asking, as a fork bomb does."""
        return self.refusals > 50

    def processes(self) -> list[psutil.Process]:
        found = []
        for pid in [self._group] if self._alone else psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self._group:
                    found.append(psutil.Process(pid))
        return found

    def close(self) -> None:
        self._ear.close()

    def _objection(self, call: int, target: int) -> int:
        if call in self._starting:
            tasks = self._tasks()
            if tasks >= _CROWD:
                # So that it cannot starve the notebooks that run beside it.
                with contextlib.suppress(OSError):
                    os.setpriority(os.PRIO_PGRP, self._group, _LOWEST_PRIORITY)
            full = tasks >= self._cap
            self._alone = False
            self.refusals += full
            return errno.EAGAIN if full else 0
        if call == self._kill and target in (0, -self._group):
            return 0
        try:
            return 0 if target > 0 and os.getpgid(target) == self._group else errno.EPERM
        except ProcessLookupError:
            return errno.ESRCH

    def _tasks(self) -> int:
        count = 0
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                count += process.num_threads()
        return count


class _Listener:
    def __init__(self, listener: int, objection: Callable[[int, int], int]) -> None:
        self._listener, self._objection = listener, objection
        self._woken, self._wake = os.pipe()
        self._thread = threading.Thread(target=self._answer_all, daemon=True)
        self._thread.start()

    def close(self) -> None:
        os.close(self._wake)
        self._thread.join()
        os.close(self._woken)
        os.close(self._listener)

    def _answer_all(self) -> None:
        waiting = select.poll()
        waiting.register(self._listener, select.POLLIN)
        waiting.register(self._woken, select.POLLIN)
        while waiting.poll() == [(self._listener, select.POLLIN)]:
            # The process that asked may have died since.
            with contextlib.suppress(OSError):
                request = bytearray(80)
                fcntl.ioctl(self._listener, _RECEIVE, request)
                ticket, _, _, call, _, _, argument = struct.unpack_from("QIIiIQQ", request)
                error = self._objection(call, ctypes.c_int(argument).value)
                answer = struct.pack("QqiI", ticket, 0, -error, 0 if error else _CONTINUE)
                fcntl.ioctl(self._listener, _SEND, answer)
