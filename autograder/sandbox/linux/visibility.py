"""Which paths a student's process may read."""

import contextlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import autograder
import regkit
from autograder.sandbox.linux.landlock import LIST, READ, READ_FILE, WRITE_FILE
from regkit.common.resources import bundled

_SYSTEM = """
    /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/include
    /usr/local/bin /usr/local/lib /usr/local/share/fonts /bin /sbin /lib /lib64
    /etc/ld.so.cache /etc/localtime /etc/timezone /etc/fonts /etc/mime.types /etc/os-release
    /etc/passwd /etc/group /etc/nsswitch.conf /etc/matplotlibrc
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu /dev/urandom /dev/random
""".split()  # noqa: SIM905
_IN_A_PREFIX = ("bin", "lib", "lib64", "share", "include", "pyvenv.cfg")

Rule = tuple[str, int]


def readable(private: Iterable[str], shared: Iterable[str]) -> list[Rule]:
    """Rules for the system, the libraries and `shared`, less whatever is `private`.

    The nearer of the two decides: a venv inside the course is readable, and a course inside a
    library folder is not.
    """
    secret = {Path(path).resolve() for path in private}
    packaged = {bundled("course").resolve(), bundled("notebooks").resolve()}
    # Another Python on this machine may have its own copy of regkit.
    for prefix in "/usr", "/usr/local", sys.base_prefix:
        copies = Path(prefix).resolve().glob("lib/python3*/*-packages/regkit/bundled")
        packaged |= {copy / name for copy in copies for name in ("course", "notebooks")}
    rules = [("/dev/null", READ_FILE | WRITE_FILE), ("/dev/zero", READ_FILE)]
    for root in {path.resolve() for path in (*_libraries(secret), *map(Path, shared))}:
        rules += _around(root, secret, packaged)
    for folder in _project_folders():
        # Python lists a folder to import from it. The right reaches all the names below.
        if not any(path.is_relative_to(folder) for path in secret):
            rules.append((str(folder), LIST))
    return rules


def _libraries(secret: set[Path]) -> Iterator[Path]:
    yield from map(Path, _SYSTEM)
    for prefix in {sys.prefix, sys.base_prefix}:
        yield from (Path(prefix, name) for name in _IN_A_PREFIX)
    yield from _installed()
    yield from map(Path, filter(os.path.isabs, os.environ.get("LD_LIBRARY_PATH", "").split(":")))
    yield from (Path(regkit.__file__).parent, Path(autograder.__file__).parent, bundled("datasets"))
    for folder in set(_project_folders()) - secret:
        with contextlib.suppress(OSError):
            yield from (
                entry
                for entry in folder.iterdir()
                if entry.suffix in (".py", ".so") or os.path.isfile(entry / "__init__.py")
            )


def _installed() -> set[Path]:
    paths = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    paths += [p for p in sys.path if Path(p).name in ("site-packages", "dist-packages")]
    return {Path(path).resolve() for path in paths}


def _project_folders() -> list[Path]:
    """Folders on the import path that hold more than libraries, as an editable install does."""
    folders = [Path(path).resolve() for path in sys.path if os.path.isdir(path)]
    # Our own checkout has the solutions, in its history too.
    known = {*_installed(), Path(regkit.__file__).resolve().parent.parent}
    return [folder for folder in folders if folder not in known]


def _around(path: Path, secret: set[Path], packaged: set[Path]) -> Iterator[Rule]:
    """Landlock can only allow, so a folder that holds something hidden is allowed in pieces."""
    below = {hidden for hidden in secret | packaged if hidden.is_relative_to(path)}
    if not below:
        yield str(path), READ
    elif path not in below:
        if not below & secret:
            yield str(path), LIST
        with contextlib.suppress(OSError):
            for entry in path.iterdir():
                if not entry.is_symlink():
                    yield from _around(entry, secret, packaged)
