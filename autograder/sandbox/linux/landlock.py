"""Linux's Landlock: a process gives up, for good, every file but those it lists."""

import contextlib
import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable
from typing import Any

# From linux/landlock.h. The call numbers are the same on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, WRITE_FILE, READ_FILE, LIST = 1, 2, 4, 8
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_REG = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_FILE_RIGHTS = _EXECUTE | WRITE_FILE | READ_FILE | _TRUNCATE

READ = _EXECUTE | READ_FILE | LIST
# No symbolic links, pipes or devices: the grader reads this folder, and must not be led out of it.
OWN = READ | WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_REG | _REFER | _TRUNCATE
# What each version can restrict: rights to files, TCP, and signals with abstract sockets. The
# seccomp filter closes what the older ones leave open.
_HANDLED = {
    1: (_REFER - 1, 0, 0),
    2: (_TRUNCATE - 1, 0, 0),
    3: (0x7FFF, 0, 0),
    4: (0x7FFF, 0b11, 0),
    5: (0xFFFF, 0b11, 0),
    6: (0xFFFF, 0b11, 0b11),
}
MOVES_FILES = 2


def system_call(number: int, *arguments: Any) -> int:
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *arguments)]
    result = _libc.syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def version() -> int:
    """The newest version that works here, or 0. Some of RHEL 9's kernels claim more than that."""
    for number in sorted(_HANDLED, reverse=True):
        with contextlib.suppress(OSError):
            os.close(_ruleset(number))
            return number
    return 0


def _ruleset(number: int) -> int:
    handled = struct.pack("QQQ", *_HANDLED[number])
    return system_call(_CREATE_RULESET, handled, len(handled), 0)


def restrict(rules: Iterable[tuple[str, int]]) -> None:
    # With no Landlock at all, asking for the first gives the kernel's own refusal.
    offered = version() or 1
    ruleset = _ruleset(offered)
    for path, rights in rules:
        try:
            target = os.open(path, os.O_PATH)
        except OSError:
            continue
        rights &= _HANDLED[offered][0]
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _FILE_RIGHTS
        if rights:
            system_call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, target), 0)
        os.close(target)
    system_call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


_libc: Any = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None
