"""Work out from an ordinary master what its tests rely on and no answer is meant to change.

It errs towards guarding less: whatever a model answer might alter, a student's may alter too.
"""

import ast
import builtins
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from regkit.assignment.cell import MasterCell
from regkit.kernel.job import Guards
from regkit.kernel.syntax import parse_cell

_WRITES_FILES = re.compile(
    r"""["'](?:[wax][bt]?\+?|r[bt]?\+b?)["']|\.(?:write|save|dump|to_(?!numpy|list|frame|dict))"""
    r"|connect|shutil|remove|unlink|rename|replace\(|system|subprocess|^\s*(?:!|%%)",
    re.MULTILINE,
)
_CHANGES_IN_PLACE = re.compile(r"pop|set|insert|update|append|add|fit|shuffle|heap|next")
_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Protection:
    guards: Guards = Guards()
    # Variables and functions that the instructor's cells set.
    given: tuple[str, ...] = ()

    def digest_text(self) -> str:
        """Stored outcomes hold a digest of this. Any change to it has every class graded again."""
        return f"Reliance(guards={self.guards!r}, given={self.given!r})"

    def set_by(self, source: str) -> tuple[str, ...]:
        return tuple(sorted(_bound_by(source) & set(self.given))) if self.given else ()


def find_protection(
    cells: list[MasterCell], solutions: list[str], files: set[str], fixed: set[str]
) -> Protection:
    code = [
        (cell, text) for cell, text in zip(cells, solutions, strict=True) if cell.kind == "code"
    ]
    answers = _nodes(text for cell, text in code if cell.is_answer)
    tests = _nodes(text for cell, text in code if cell.is_test)
    others = _nodes(text for cell, text in code if not cell.is_answer)
    used = {node.id for node in tests if isinstance(node, ast.Name)}
    rebound = _bound(answers) | _written_into(answers)
    everything = _bound(answers + others)

    local = {name.split("/")[0].removesuffix(".py") for name in files}
    imports = _imports(others, local)
    assigned = _bound([n for n in others if not isinstance(n, ast.alias)])
    imports = {name: imports[name] for name in (imports.keys() & used) - rebound - assigned}
    chains = {ast.unparse(node) for node in tests if isinstance(node, ast.Attribute)}
    chains = {c for c in chains if re.fullmatch(r"[\w.]+", c) and c.split(".")[0] in imports}

    statements = tuple(sorted(line for lines in imports.values() for line in lines))
    guards = Guards(statements, tuple(sorted(chains)))
    if not all(_is_solved(text) for cell, text in code if cell.is_answer):
        # Without a model answer, there is no telling what a student is meant to change.
        return Protection(guards)
    if "*" not in everything:
        guards = replace(guards, builtins=tuple(sorted((used & set(dir(builtins))) - everything)))
    if not any(_WRITES_FILES.search(text) for _, text in code):
        guards = replace(guards, files=tuple(sorted(fixed)))
    given = (used & assigned) - rebound - _perhaps_changed(answers, everything)
    return Protection(guards, tuple(sorted(given)))


def _is_solved(source: str) -> bool:
    return bool(_names_in(parse_cell(source)) - {"NotImplementedError"})


@cache
def _bound_by(source: str) -> frozenset[str]:
    return frozenset(_bound(_nodes([source])))


def _nodes(sources: Iterable[str]) -> list[ast.AST]:
    return [node for source in sources for node in ast.walk(parse_cell(source))]


def _bound(nodes: list[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, _DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.split(".")[0])
    return names


def _names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def _written_into(nodes: list[ast.AST]) -> set[str]:
    targets = (node for node in nodes if isinstance(node, ast.Attribute | ast.Subscript))
    return {n for node in targets if not isinstance(node.ctx, ast.Load) for n in _names_in(node)}


def _perhaps_changed(nodes: list[ast.AST], defined: set[str]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            if ast.unparse(node.value.func) not in ("print", "display"):
                names |= _names_in(node)
        elif isinstance(node, ast.Call):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            own = isinstance(node.func, ast.Name) and called in defined
            if own or (_CHANGES_IN_PLACE.match(called) and not _is_chained(node)):
                names |= _names_in(node)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
            names.add(node.value.id)
        elif isinstance(node, ast.For) and _written_into(list(ast.walk(node))):
            names |= _names_in(node.iter)
    return names


def _is_chained(call: ast.Call) -> bool:
    """As in ols(..., data).fit(), which changes only the new model."""
    return isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Call)


def _imports(nodes: list[ast.AST], local: set[str]) -> dict[str, set[str]]:
    """The statements that import each name from a library."""
    found: dict[str, set[str]] = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            for alias in node.names:
                if (module or alias.name).split(".")[0] not in local:
                    start = f"from {module} " if module else ""
                    (name,) = _bound([alias])
                    found.setdefault(name, set()).add(f"{start}import {ast.unparse(alias)}")
    return found
