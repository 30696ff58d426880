"""A filter on system calls, for what Landlock leaves open: sockets, signals, modes, truncation."""

import ctypes
import errno
import platform
import struct
from functools import cache

from autograder.sandbox.linux import syscalls
from autograder.sandbox.linux.landlock import system_call

STARTING = ("clone", "fork", "vfork")
SIGNALLING = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
_REFUSED = """
    socket connect bind io_uring_setup
    ptrace process_vm_readv process_vm_writev pidfd_open pidfd_getfd pidfd_send_signal
    migrate_pages move_pages setpriority ioprio_set
    shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semctl semtimedop
    mq_open mq_unlink add_key request_key keyctl
    unshare setns mount bpf perf_event_open userfaultfd syslog seccomp
    fanotify_init inotify_add_watch open_by_handle_at truncate
""".split()  # noqa: SIM905
# Libraries fall back on other ways when these are absent. The first two hide their flags from us.
_ABSENT = ("clone3", "openat2", "memfd_create", "memfd_secret")
# These succeed and do nothing, since ordinary code such as shutil.copy makes them. A filter cannot
# tell whose file is meant, and every process must stay in the group that is killed at the end.
_IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr setsid setpgid
""".split()  # noqa: SIM905
_ON_ITSELF = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr".split()  # noqa: SIM905
# F_SETOWN, F_SETOWN_EX and F_SETLEASE: have signals sent, or hold up others who open a file.
_FCNTL_REFUSED = (8, 15, 1024)
# FIOSETOWN, SIOCSPGRP, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR and FS_IOC_ENABLE_VERITY.
_IOCTL_REFUSED = (0x8901, 0x8902, 0x40086602, 0x401C5820, 0x40806685)
# PR_SET_PDEATHSIG and PR_SET_DUMPABLE: outlive the fork server, or hide from the caps.
_PRCTL_REFUSED = (1, 4)
_CLONE_PARENT_OR_NAMESPACE = 0x7E028000
_ACCESS_MODE, _O_TRUNC = 0b11, 0o1000

_ALLOW, _ERRNO, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_ASK_LISTENER, _ASK_TRACER = 0x7FC00000, 0x7FF00000
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_REFUSE = _ERRNO | errno.EPERM


def install() -> int | None:
    """Filter this process and its descendants.

    The warden answers on the descriptor returned. If there is none, it must trace them.
    """
    new_listener = 8
    try:
        return _load(program(_ASK_LISTENER), new_listener)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
    _load(program(_ASK_TRACER), 0)
    return None


def prepare() -> None:
    """Build the filters once, for all the processes that are forked from this one."""
    for ask in _ASK_LISTENER, _ASK_TRACER:
        program(ask)


def _load(instructions: bytes, flags: int) -> int:
    code = ctypes.create_string_buffer(instructions)
    header = struct.pack("HP", len(instructions) // 8, ctypes.addressof(code))
    set_filter = 1
    return system_call(syscalls.numbers()["seccomp"], set_filter, flags, header)


@cache
def program(ask: int) -> bytes:
    rules = {
        **dict.fromkeys(_REFUSED, _return(_REFUSE)),
        **dict.fromkeys(_ABSENT, _return(_ERRNO | errno.ENOSYS)),
        **dict.fromkeys(_IGNORED, _return(_ERRNO)),
        **dict.fromkeys(STARTING + SIGNALLING, _return(ask)),
        **dict.fromkeys(_ON_ITSELF, _argument(0) + _when(_IF_EQUAL, 0, _ALLOW) + _return(_REFUSE)),
        "clone": _argument(0) + _when(_IF_ANY, _CLONE_PARENT_OR_NAMESPACE, _REFUSE) + _return(ask),
        "open": _opening(flags=1),
        "openat": _opening(flags=2),
        "fallocate": _return(_ERRNO | errno.EOPNOTSUPP),
        "fcntl": _refuse_commands(_FCNTL_REFUSED),
        "prctl": _refuse_commands(_PRCTL_REFUSED, position=0),
        "ioctl": _refuse_commands(_IOCTL_REFUSED),
        # asyncio needs a pair of stream sockets. A datagram socket could write to any address.
        "socketpair": _argument(1)
        + _op(_AND, 0xF)
        + _when(_IF_EQUAL, 1, _ALLOW)
        + _return(_REFUSE),
    }
    architecture = syscalls.ARCHITECTURES[platform.machine()]
    code = _op(_LOAD, 4) + _op(_IF_EQUAL, architecture, yes=1) + _return(_KILL)
    code += _op(_LOAD, 0) + _when(_IF_AT_LEAST, syscalls.FIRST_UNKNOWN, _ERRNO | errno.ENOSYS)
    for name, number in syscalls.numbers().items():
        if rule := rules.get(name):
            code += _op(_IF_EQUAL, number, no=len(rule) // 8) + rule
    return code + _return(_ALLOW)


def _op(code: int, value: int, yes: int = 0, no: int = 0) -> bytes:
    """One BPF instruction. A test skips `yes` or `no` of those that follow."""
    return struct.pack("HBBI", code, yes, no, value)


def _return(action: int) -> bytes:
    return _op(_RETURN, action)


def _argument(position: int) -> bytes:
    return _op(_LOAD, 16 + 8 * position)


def _when(test: int, value: int, action: int) -> bytes:
    return _op(test, value, no=1) + _return(action)


def _opening(flags: int) -> bytes:
    """Landlock checks only the reading and writing that are asked for.

    Before its version 3, a file opened to read could be emptied. The mode 3 asks for neither, and
    reaches any file, to empty it, and any device, to control it.
    """
    unchecked = (_O_TRUNC, _ACCESS_MODE, _ACCESS_MODE | _O_TRUNC)
    tests = b"".join(_when(_IF_EQUAL, mode, _ERRNO | errno.EACCES) for mode in unchecked)
    return _argument(flags) + _op(_AND, _ACCESS_MODE | _O_TRUNC) + tests + _return(_ALLOW)


def _refuse_commands(commands: tuple[int, ...], position: int = 1) -> bytes:
    tests = b"".join(_when(_IF_EQUAL, command, _REFUSE) for command in commands)
    return _argument(position) + tests + _return(_ALLOW)
