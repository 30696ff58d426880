"""Run an author's code and fill in the numbers that the prose quotes."""

import contextlib
import io
import os
import re
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

import matplotlib
import numpy as np

from autograder.authoring.blocks import SourceError, Text
from autograder.authoring.exercise import parse_code

QUOTED = re.compile(r"\{eval\}`([^`]+)`")
Namespace = dict[str, Any]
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
            # Another assignment, or a later edition, may have a module of the same name.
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


@lru_cache(maxsize=2048)
def _compiled(code: Text, line: int, path: Path) -> CodeType:
    return compile(parse_code(code, path), str(path), "exec")


def run(code: Text, namespace: Namespace, path: Path) -> None:
    compiled = _compiled(code, code.line, path)
    with blamed_on(path, code.line):
        exec(compiled, namespace)


@contextlib.contextmanager
def blamed_on(path: Path, line: int) -> Iterator[None]:
    """Keep the author's code quiet, and report its errors at their line of the source."""
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "FigureCanvas.* is non-interactive")
            yield
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = (frames[-1].lineno if frames else None) or line
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, FileNotFoundError):
            problem += (
                ". The code sees only the files that students get: a chapter's lie beside it, and "
                f"an assignment's in source/{path.stem}/, under names that do not suggest answers"
            )
        raise SourceError(path, line, problem) from error


def fill(text: Text, namespace: Namespace, path: Path) -> str:
    """Replace each {eval}`expression:format` with its value."""

    def value_of(match: re.Match[str]) -> str:
        expression, spec = match[1], ""
        if formatted := re.fullmatch(r"(.+):([+,]*(?:\.\d+)?[dfeg%]?)", expression, re.DOTALL):
            expression, spec = formatted.groups()
        with blamed_on(path, text.line + text.count("\n", 0, match.start())):
            value = eval(f"({expression})", namespace)
            if not spec and isinstance(value, float | np.floating):
                raise ValueError(f"give {expression} a format, such as :.2f")
            if isinstance(value, str):
                return value
            # A true minus sign, and none on a zero.
            return re.sub(r"^-(?=[0.]+%?$)", "", format(value, spec)).replace("-", "−")

    return QUOTED.sub(value_of, text)


def close_figures() -> int:
    """Close the figures that are open, and say how many there were."""
    if (pyplot := sys.modules.get("matplotlib.pyplot")) is None:
        return 0
    count = len(pyplot.get_fignums())
    pyplot.close("all")
    return count
