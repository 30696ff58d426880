"""Run an author's code and fill in the numbers that the prose quotes."""

import ast
import contextlib
import io
import re
import sys
import traceback
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from regkit.sources.blocks import SourceError, Text

QUOTED = re.compile(r"\{eval\}`([^`]+)`")
Namespace = dict[str, Any]


def parse_code(code: Text, path: Path) -> ast.Module:
    """The syntax tree of a piece of code, numbered as the lines of its source file."""
    try:
        return ast.parse("\n" * (code.line - 1) + code, str(path))
    except SyntaxError as error:
        raise SourceError(path, error.lineno or code.line, f"not Python: {error.msg}") from None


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
