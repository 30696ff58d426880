"""Stand in for other machines' kernels.

Linux enforces a ruleset that names only an older Landlock's rights just as that version did, so it
is enough to refuse the newer rights as the older kernel would. WSL's listener is a real one.
"""

import ctypes
import errno
import os
import struct
from typing import NamedTuple

from autograder.sandbox.linux import landlock, syscalls


class Kernel(NamedTuple):
    claims: int
    accepts: int
    holds_listener: bool = False


KERNELS = {
    "this kernel": Kernel(6, 6),
    "Ubuntu 22.04": Kernel(1, 1),
    "Debian 12": Kernel(2, 2),
    "RHEL 9": Kernel(6, 5),
    "WSL 2 on Linux 5.15": Kernel(1, 1, holds_listener=True),
    "WSL 2 on Linux 6.6": Kernel(3, 3, holds_listener=True),
}
# From the kernel's Landlock documentation: how many rights to files each version knows.
FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16, 6: 16}


def boot(name, folder):
    """Run this process on that kernel, and name a module that does so for a fork server."""
    if KERNELS[name].holds_listener:
        hold_the_listener()
    pretend(name)
    folder.mkdir()
    (folder / "booted.py").write_text(f"from {__name__} import pretend\npretend({name!r})")
    os.environ["PYTHONPATH"] = str(folder)
    return "booted"


def pretend(name):
    kernel, real = KERNELS[name], landlock._libc.syscall

    def refuse(code):
        ctypes.set_errno(code)
        return -1

    def syscall(number, *arguments):
        if number.value == 444:
            if arguments[0] is None:
                return kernel.claims
            files, tcp, scopes = struct.unpack("QQQ", arguments[0])
            if (tcp and kernel.claims < 4) or (scopes and kernel.claims < 6):
                return refuse(errno.E2BIG)
            if files >> FILE_RIGHTS[kernel.accepts] or (scopes & 0b10 and kernel.accepts < 6):
                return refuse(errno.EINVAL)
        return real(number, *arguments)

    landlock._libc.syscall = syscall


def hold_the_listener():
    calls = syscalls.numbers()
    allow_all = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0x7FFF0000))
    no_new_privileges, set_filter, new_listener = 38, 1, 8
    landlock.system_call(calls["prctl"], no_new_privileges, 1, 0, 0, 0)
    header = struct.pack("HP", 1, ctypes.addressof(allow_all))
    try:
        landlock.system_call(calls["seccomp"], set_filter, new_listener, header)
    except OSError as error:
        # The tests may be running on the real thing.
        if error.errno != errno.EBUSY:
            raise
