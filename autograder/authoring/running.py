"""The folder and the settings in which an author's code runs."""

import contextlib
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

import matplotlib

# Threads share the current folder.
ONE_AT_A_TIME = threading.RLock()


@contextlib.contextmanager
def among(files: Mapping[str, bytes]) -> Iterator[None]:
    """Run an author's code as a student's runs: in a fresh folder that holds just these files."""
    with ONE_AT_A_TIME, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # One level down, as a chapter is, so that ../data/ stays inside.
        folder = Path(scratch, "notebook").resolve()
        folder.mkdir()
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        search, loaded = sys.path[:], set(sys.modules)
        sys.path[:] = [str(folder), *(entry for entry in search if entry not in ("", os.getcwd()))]
        try:
            with contextlib.chdir(folder):
                yield
        finally:
            # Another assignment, or a later revision, may have a module of the same name.
            own = {Path(name).parts[0].removesuffix(".py") for name in files}
            for name in sys.modules.keys() - loaded:
                if name.partition(".")[0] in own and scratch in _origin(sys.modules[name]):
                    del sys.modules[name]
            sys.path[:] = search
            sys.path_importer_cache.pop(str(folder), None)


@contextlib.contextmanager
def unattended() -> Iterator[None]:
    """With no window, no warning, and no lasting change to the style of figures."""
    matplotlib.use("Agg")
    with warnings.catch_warnings(action="ignore"), matplotlib.rc_context():
        yield


def _origin(module: object) -> str:
    return str(getattr(module, "__file__", None) or getattr(module, "__path__", ""))
