"""Code that runs on the student's machine and would not on the grader."""

import ast
import re
from collections.abc import Collection, Iterator

from regkit.kernel.syntax import parse_cell

_OUTSIDE = re.compile(r"(/[\w.-]+/|/[\w-]+\.\w+$|[A-Za-z]:[\\/]|\\\\[\w.-]+\\|~[\\/]|\.\.[\\/])")
_ADDRESS = re.compile(r"(https?|ftp)://\S+$")


def outside_paths(code: str) -> list[str]:
    """The paths in a cell that lead out of the assignment's folder."""
    return [text for text in _strings(list(ast.walk(parse_cell(code)))) if _OUTSIDE.match(text)]


def obstacles(code: str, modules: Collection[str]) -> Iterator[str]:
    """A sentence for each thing in a cell that the grader lacks. It has `modules`."""
    nodes = list(ast.walk(parse_cell(code)))
    for path in outside_paths(code):
        yield (
            f"{path} is a path on this computer, and the grader sees only the assignment's folder. "
            "Use the tables that the notebook loads."
        )
    for address in filter(_ADDRESS.match, _strings(nodes)):
        yield f"The grader has no network, so it cannot read {address}."
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Path.home"):
            yield "The grader does not have your home folder."
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and node.module:
            names = [node.module]
        for package in sorted({name.partition(".")[0] for name in names} - set(modules)):
            yield f"The grader does not have the package {package}."


def _strings(nodes: list[ast.AST]) -> list[str]:
    # The tail of f"{folder}/x.csv" only looks like the start of a path.
    tails = {id(v) for node in nodes if isinstance(node, ast.JoinedStr) for v in node.values[1:]}
    tails |= {id(node.right) for node in nodes if isinstance(node, ast.BinOp)}
    constants = [node for node in nodes if isinstance(node, ast.Constant) and id(node) not in tails]
    return [node.value[:200] for node in constants if isinstance(node.value, str)]
