"""Take from this process, and all that it starts, whatever a student's code should not have."""

import contextlib
import os
import platform
import re
import struct
import sys
from pathlib import Path

from autograder.sandbox.linux import landlock, seccomp, syscalls
from regkit.errors import RegkitError
from regkit.kernel.limits import MB, Limits

_OPEN_FILES = 1024
_SPARE_ADDRESSES = 6000 * MB
_CAP_DAC_READ_SEARCH = 1 << 2
_PR_SET_NO_NEW_PRIVS, _PR_SET_PTRACER = 38, 0x59616D61


class NoConfinement(RegkitError):
    """Its remedy fits the machine, so that nobody is told to do what they are doing."""

    def __init__(self, reason: str, remedy: str, on_worker: bool = False) -> None:
        super().__init__(reason, remedy, on_worker)

    def __str__(self) -> str:
        reason, remedy, on_worker = self.args
        elsewhere = (
            "grade on this machine, without a cluster"
            if on_worker
            else "send the notebooks to another machine: autograder grade --scheduler ADDRESS"
        )
        return (
            f"Students' code cannot be confined {'on a worker' if on_worker else 'here'}: "
            f"{reason}. It could read the solutions and your files, so none was run. "
            f"The ways forward:\n  - {remedy};\n  - {elsewhere};\n"
            "  - if you trust every submission: autograder grade --unconfined."
        )

    @classmethod
    def refused(cls, error: object) -> "NoConfinement":
        return cls(
            f"the kernel refused ({error})",
            "grade outside any debugger or sandbox that forbids seccomp, Landlock or ptrace",
        )


def require_confinement() -> None:
    if sys.platform != "linux":
        remedy = "grade inside WSL 2" if sys.platform == "win32" else "grade in a Linux container"
        raise NoConfinement("this system is not Linux", remedy)
    if platform.machine() not in syscalls.ARCHITECTURES or sys.maxsize < 2**32:
        raise NoConfinement(
            "this Python is not for x86-64 or ARM64", "use a 64-bit Python on one of those"
        )
    if not landlock.version():
        raise NoConfinement("this kernel offers no Landlock", _way_to_landlock(platform.release()))


def _way_to_landlock(release: str) -> str:
    if release.endswith("-Microsoft"):
        return "this is WSL 1: in Windows, run `wsl --set-version NAME 2`"
    if "microsoft" in release:
        return "in Windows, run `wsl --update`, then `wsl --shutdown`"
    if [int(number) for number in re.findall(r"\d+", release)[:2]] < [5, 13]:
        return f"upgrade the machine's kernel from {release} to 5.13 or later"
    if any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))):
        return "upgrade the program that runs this container, and switch Landlock on in its host"
    return "switch Landlock on: add `landlock` to the kernel's `lsm=` boot option"


def confine(
    folder: str, readable: list[tuple[str, int]], limits: Limits, warden: int
) -> int | None:
    """Confine this process to `folder`, and return the descriptor, if any, for its `warden`."""
    import resource

    pages = Path("/proc/self/statm").read_text(encoding="ascii").split()
    mapped, data = (int(pages[field]) * resource.getpagesize() for field in (0, 5))
    for kind, cap in (
        (resource.RLIMIT_DATA, data + limits.memory_mb * MB),
        # Shared mappings escape the cap above. Libraries and threads map far more than they use.
        (resource.RLIMIT_AS, mapped + 2 * limits.memory_mb * MB + _SPARE_ADDRESSES),
        (resource.RLIMIT_FSIZE, limits.disk_mb * MB),
        (resource.RLIMIT_NOFILE, _OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        cap = int(cap if ceiling == resource.RLIM_INFINITY else min(cap, ceiling))
        resource.setrlimit(kind, (cap, cap))
    # When the machine runs short of memory, this process goes before the grader does.
    Path("/proc/self/oom_score_adj").write_text("1000", encoding="ascii")
    calls = syscalls.numbers()
    landlock.system_call(calls["prctl"], _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _drop_capabilities(calls["capset"])
    landlock.restrict([*readable, ("/proc/self", landlock.READ), (folder, landlock.OWN)])
    if (listener := seccomp.install()) is None:
        # Only a kernel with Yama needs this leave, or knows of it.
        with contextlib.suppress(OSError):
            landlock.system_call(calls["prctl"], _PR_SET_PTRACER, warden, 0, 0, 0)
    return listener


def _drop_capabilities(capset: int) -> None:
    """Root keeps only the right to read libraries that belong to another user."""
    header = struct.pack("Ii", 0x20080522, 0)
    kept = _CAP_DAC_READ_SEARCH if os.geteuid() == 0 else 0
    try:
        landlock.system_call(capset, header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
    except PermissionError:
        # In a container, root may not have that right to begin with.
        landlock.system_call(capset, header, bytes(24))
