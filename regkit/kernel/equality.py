"""Refuse, in a test, an object that claims to equal anything."""

import ast
import contextlib
import re
import sys
from itertools import islice
from types import FunctionType
from typing import Any

VET = "__regkit_vet__"
_COMPARING = re.compile("assert|close|equal|eq_|approx", re.IGNORECASE)
_HONEST_PACKAGES = {"numpy", "pandas", "scipy", "sympy", "fractions", "collections", "_pytest"}
_LOOKED_AT = 20


class Vetting(ast.NodeTransformer):
    """Pass whatever a test compares through `vet`."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        node.left, *node.comparators = map(_vetted, [node.left, *node.comparators])
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left, node.right = _vetted(node.left), _vetted(node.right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if _COMPARING.search(getattr(node.func, "attr", None) or getattr(node.func, "id", "")):
            node.args = list(map(_vetted, node.args))
        return node


def _vetted(node: ast.expr) -> ast.expr:
    # A test may well compare with mock.ANY itself.
    if isinstance(node, ast.Constant | ast.Starred) or re.search(r"\bANY\b", ast.unparse(node)):
        return node
    return ast.copy_location(ast.Call(ast.Name(VET, ast.Load()), [node], []), node)


def vet(value: Any, depth: int = 2) -> Any:
    kind = type(value)
    if kind in (int, float, str, bool):
        return value
    if _agrees_with_anything(value):
        raise AssertionError(f"This {kind.__name__} claims to equal any value.")
    if depth and kind in (list, tuple, dict):
        for item in islice(value.values() if kind is dict else value, _LOOKED_AT):
            vet(item, depth - 1)
    return value


def _agrees_with_anything(value: Any) -> bool:
    kind = type(value)
    module = str(kind.__module__)
    honest = module.partition(".")[0] in _HONEST_PACKAGES
    if honest and getattr(sys.modules.get(module), kind.__name__, None) is kind:
        return False
    trials = {
        "__eq__": lambda other: value == other,
        "__sub__": lambda other: abs(value - other) < 1,
    }
    for method, agrees in trials.items():
        if isinstance(getattr(kind, method, None), FunctionType):
            with contextlib.suppress(Exception):
                if agrees(-1_000_003.37) and agrees(982_451_654.81):
                    return True
    return False
