"""Keep a cell that is brought back from changing the learner's files, whatever library it calls.

Python's audit events miss compiled code that opens files itself. `needs.py` lists such calls.
"""

import ast
import os
import re
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from regkit.common.resources import enclosing_workspace
from regkit.workspace.needs import Cell

# By audit event, how many of its first arguments are paths that it changes.
_CHANGES = {"os.rename": 2} | dict.fromkeys(
    ("open", "os.remove", "os.mkdir", "os.rmdir", "os.truncate", "shutil.rmtree"), 1
)
# Libraries keep their downloads and settings in such folders, and regkit its state.
_PRIVATE = re.compile(r"\..+|__pycache__|Caches|AppData")
_SKIPPING = "try: pass\nexcept _regkit_refusal: _regkit_left_out.append({!r})"
_WHOLE = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ImportFrom, ast.expr
# While a cell runs: the learner's folder, and the places outside it that hold nothing of theirs.
_places: list[Path] = []


class Refusal(PermissionError):
    """A library that can do without the file treats this as it does a read-only disk."""


def run_read_only(cell: Cell, file: str, variables: dict[str, Any]) -> Any:
    """The value that the cell ends with. A statement that tries to change a file is left out."""
    _listen()
    code = _Skipping().visit(ast.Module(list(cell.statements), []))
    if cell.statements and isinstance(last := cell.statements[-1], ast.Expr):
        last.value = ast.NamedExpr(ast.Name("_regkit_value", ast.Store()), last.value)
    spare = tempfile.gettempdir(), "/dev", os.environ.get("XDG_CACHE_HOME") or "/dev"
    _places[:] = [Path(x).resolve() for x in (enclosing_workspace() or Path.cwd(), *spare)]
    ours = {"_regkit_refusal": Refusal, "_regkit_left_out": cell.left_out, "_regkit_value": None}
    variables.update(ours)
    try:
        exec(compile(ast.fix_missing_locations(code), file, "exec"), variables)
        return variables["_regkit_value"]
    finally:
        _places.clear()
        for name in ours:
            variables.pop(name, None)


class _Skipping(ast.NodeTransformer):
    """Gives each statement a `try` of its own, so that a loop goes on after a refusal."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, _WHOLE):
            return node
        if not isinstance(node, ast.stmt):
            return self.generic_visit(node)
        text = ast.unparse(node).partition("\n")[0]
        attempt: Any = ast.parse(_SKIPPING.format(text)).body[0]
        attempt.body = [self.generic_visit(node)]
        return attempt


@cache
def _listen() -> None:
    sys.addaudithook(_refuse_changes)  # It can never be removed.


def _refuse_changes(event: str, arguments: tuple[Any, ...]) -> None:
    if not _places or event not in _CHANGES:
        return
    only_reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    # rmtree names each file by its open folder, and has been judged as a whole.
    if only_reads or (event in ("os.remove", "os.rmdir") and arguments[1] != -1):
        return
    for name in arguments[: _CHANGES[event]]:
        if not isinstance(name, int) and _is_learners(Path(os.fsdecode(name)).resolve()):
            raise Refusal(f"{name} is not changed while an earlier cell is run again.")


def _is_learners(path: Path) -> bool:
    own, *spare = _places
    if any(map(_PRIVATE.fullmatch, set(path.parts) - set(own.parts))):
        return False
    return path.is_relative_to(own) or not any(map(path.is_relative_to, spare))
