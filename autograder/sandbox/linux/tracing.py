"""Hear a confined process's questions through ptrace.

Linux allows one seccomp listener above a process, and WSL 2 with mirrored networking holds it. The
filter then stops the same calls for a tracer. With no tracer they fail, so none goes unasked.
"""

import contextlib
import ctypes
import os
import platform
import signal
import struct
import threading
from collections.abc import Callable
from concurrent.futures import Future

from autograder.sandbox.linux import syscalls
from autograder.sandbox.linux.landlock import system_call

# From linux/ptrace.h, linux/elf.h and linux/wait.h.
_CONTINUE, _GET_REGISTERS, _SET_REGISTERS, _SEIZE, _LISTEN = 7, 0x4204, 0x4205, 0x4206, 0x4208
_FOLLOW_CHILDREN, _FOLLOW_SECCOMP, _KILL_WITH_TRACER = 0b1110, 1 << 7, 1 << 20
_ASKED, _STOPPED = 7, 128
_GENERAL, _ARM_CALL = 1, 0x404
_THREADS_TOO, _THIS_THREADS_ONLY = 0x40000000, 0x20000000
# How many general registers there are, and which hold the call, its first argument and its result.
_LAYOUTS = {"x86_64": (27, 15, 14, 10), "aarch64": (34, 8, 0, 0)}


class Tracer:
    def __init__(self, group: int, objection: Callable[[int, int], int]) -> None:
        self._group, self._objection = group, objection
        self._ptrace = syscalls.numbers()["ptrace"]
        seized: Future[None] = Future()
        # A traced process obeys only the thread that seized it.
        self._thread = threading.Thread(target=self._trace, args=[seized], daemon=True)
        self._thread.start()
        seized.result()

    def close(self) -> None:
        if self._thread.is_alive():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._group, signal.SIGKILL)
        self._thread.join()

    def _trace(self, seized: Future[None]) -> None:
        options = _FOLLOW_CHILDREN | _FOLLOW_SECCOMP | _KILL_WITH_TRACER
        try:
            system_call(self._ptrace, _SEIZE, self._group, 0, options)
        except OSError as error:
            return seized.set_exception(error)
        seized.set_result(None)
        with contextlib.suppress(ChildProcessError):
            while True:
                task, status = os.waitpid(-self._group, _THREADS_TOO | _THIS_THREADS_ONLY)
                if os.WIFSTOPPED(status):
                    # It may have been killed since. Any other error ends us, and so it too.
                    with contextlib.suppress(ProcessLookupError):
                        self._resume(task, status >> 16, os.WSTOPSIG(status))

    def _resume(self, task: int, event: int, cause: int) -> None:
        if event == _ASKED:
            self._answer(task)
        suspended = event == _STOPPED and cause != signal.SIGTRAP
        passed_on = 0 if event else cause
        system_call(self._ptrace, _LISTEN if suspended else _CONTINUE, task, 0, passed_on)

    def _answer(self, task: int) -> None:
        count, call, argument, result = _LAYOUTS[platform.machine()]
        registers = (ctypes.c_long * count)()
        self._move(_GET_REGISTERS, task, _GENERAL, registers)
        asked = (ctypes.c_int(registers[position]).value for position in (call, argument))
        if error := self._objection(*asked):
            # The call numbered -1 is skipped, and returns what its register holds.
            if platform.machine() == "aarch64":
                self._move(_SET_REGISTERS, task, _ARM_CALL, (ctypes.c_int * 1)(-1))
            else:
                registers[call] = -1
            registers[result] = -error
            self._move(_SET_REGISTERS, task, _GENERAL, registers)

    def _move(self, request: int, task: int, kind: int, values: ctypes.Array) -> None:
        place = struct.pack("PN", ctypes.addressof(values), ctypes.sizeof(values))
        system_call(self._ptrace, request, task, kind, ctypes.create_string_buffer(place))
