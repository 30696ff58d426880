"""The statements that a student added to one of the instructor's code cells."""

import ast

from regkit.kernel.syntax import parse_cell


def added_code(theirs: str, *originals: str) -> str:
    """What to run after the restored cell, as if the student had put it in a cell of their own.

    A statement that sets a name in place of one of the instructor's is an edit, and is left out.
    """
    written = _statements(theirs)
    given = {text: node for original in originals for text, node in _statements(original).items()}
    replaced = {name for text in given.keys() - written.keys() for name in _targets(given[text])}
    new = {text: node for text, node in written.items() if text not in given}
    return "\n".join(text for text, node in new.items() if not _targets(node) & replaced)


def _statements(code: str) -> dict[str, ast.stmt]:
    try:
        return {ast.unparse(node): node for node in parse_cell(code).body}
    except (ValueError, RecursionError):
        return {}


def _targets(statement: ast.stmt) -> set[str]:
    """What a statement assigns or defines. An import counts for nothing, so it is always kept."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    nodes = ast.walk(statement)
    return {ast.unparse(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)}
