"""What each code cell needs from the cells above it, worked out from its text alone."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

# Calls that are left out when a cell is brought back. The first kind only shows or records.
# `read_only.py` stops any other call that changes a file through Python.
_VERDICTS = re.compile(
    r"((rk|regkit)\.)?(check|hint|solution|record|rehearse|progress)|\w+\.answer"
)
_OUTSIDE = re.compile(
    r"input|breakpoint|exit|quit|get_ipython|(subprocess|shutil|webbrowser)\..*"
    r"|os\.(?!path\.|getcwd|listdir|environ\.|getenv|cpu_count).*|(.*\.)?(hand_in|submit)"
    r"|.*\.(to_(excel|parquet|pickle|feather|stata|sql|hdf)|save(fig|txt|z\w*)?|dump|write\w*"
    r"|tofile|urlretrieve|extractall|unlink|mkdir|rmdir|touch|post|execute(many|script))"
)
# These write a file if they are given one. Otherwise they return the text.
_EXPORTS = re.compile(r".*\.to_(csv|json|html|latex|markdown|string|xml)")
# A database's `execute` may change it, unless the text of its query is seen to begin so.
_SELECT = re.compile(r"""f?['"]+(\s|\\[nt])*select\b""", re.IGNORECASE)
_GENERATORS = re.compile(r"(.*\.)?(default_rng|RandomState|Generator|Random)")
_SHARED_GENERATORS = re.compile(r"((np|numpy)\.)?random(?=\.)")
_SETTINGS = re.compile(r".*\.(style|use|rc|set_option|set_printoptions|rcParams\.\w+)")
_ONLY_LOOKS = re.compile(r"print|display|(rk|regkit)\..*")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass
class Use:
    """What some code does to the notebook's variables."""

    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    # Altered in place, as by `data["z"] = ...`, `rows.append(...)` or a draw from `rng`.
    changes: set[str] = field(default_factory=set)
    # It writes a file, hands in, or asks for input.
    acts_outside: bool = False


@dataclass
class Cell:
    id: str
    source: str
    use: Use
    # The cell without its verdicts and its outside acts, and the text of those acts.
    statements: list[ast.stmt]
    left_out: list[str]
    has_verdict: bool


def read_cells(sources: Iterable[tuple[str, str]]) -> list[Cell]:
    """From the id and the source of each code cell, in the notebook's order."""
    reader = _Reader()
    return [reader.cell(name, source) for name, source in sources]


def makers(name: str, above: list[Cell]) -> list[Cell]:
    """The last cell to bind a name, and the later ones that change its value."""
    start = max((i for i, cell in enumerate(above) if name in cell.use.binds), default=0)
    return [cell for cell in above[start:] if name in cell.use.binds | cell.use.changes]


@lru_cache(maxsize=1000)
def plain_python(source: str) -> str:
    return TransformerManager().transform_cell(re.sub(r"(?m)^%%?time\b *", "", source))


def _dotted(node: ast.AST) -> str:
    """`data.loc[3].plot` gives "data.loc.plot". The result of a call has no name."""
    if isinstance(node, ast.Subscript):
        return _dotted(node.value)
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _root(node: ast.AST) -> str:
    return _dotted(node).partition(".")[0]


class _Reader(ast.NodeTransformer):
    """Walks the cells in the order that Python runs them, and takes out what must not run twice."""

    def __init__(self) -> None:
        # By the name that an import binds, the full name.
        self.modules: dict[str, str] = {}
        self.generators: set[str] = set()
        self.functions: dict[str, Use] = {}

    def cell(self, name: str, source: str) -> Cell:
        self.use, self.depth, self.has_verdict = Use(), 0, False
        self.left_out: list[str] = []
        try:
            statements = [self.visit(x) for x in ast.parse(plain_python(source)).body]
        except (SyntaxError, ValueError, RecursionError):
            # So that a cell which needs this one shows its error, and uses no older value.
            self.use, statements = (
                Use(binds=set(re.findall(r"(?m)^(?:def )?(\w+) *[=(]", source))),
                [],
            )
        return Cell(name, source, self.use, statements, self.left_out, self.has_verdict)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, _SCOPES + _COMPREHENSIONS):
            return self._scope(node)
        if self.depth or not isinstance(node, ast.stmt):
            return super().visit(node)
        # A statement that holds others answers only for its own first line.
        outer, self.use.acts_outside = self.use.acts_outside, False
        super().visit(node)
        acts, self.use.acts_outside = self.use.acts_outside, outer
        if acts:
            self.left_out.append(ast.unparse(node).partition("\n")[0])
        call = node.value if isinstance(node, ast.Expr) else None
        verdict = isinstance(call, ast.Call) and self._calls(call, _VERDICTS)
        self.has_verdict |= verdict
        return ast.copy_location(ast.Pass(), node) if acts or verdict else node

    def _scope(self, node: ast.AST) -> ast.AST:
        outer, self.use = self.use, Use()
        self.use.binds = {x.arg for x in ast.walk(node) if isinstance(x, ast.arg)}
        self.depth += 1
        self.generic_visit(node)
        self.depth -= 1
        inner, self.use = self.use, outer
        shared = {name for x in ast.walk(node) if isinstance(x, ast.Global) for name in x.names}
        own = inner.binds - shared
        changes = (inner.changes - own) | shared
        free = Use((inner.reads - own) | shared, set(), changes, inner.acts_outside)
        if name := getattr(node, "name", ""):
            # A function uses its variables when it is called. Its defaults are needed now.
            self.use.reads |= free.reads - self.use.binds
            self._bind(name)
            self.functions[name] = free
        else:
            self._perform(free)
        return node

    def _perform(self, use: Use, seen: frozenset[str] = frozenset()) -> None:
        self.use.changes |= use.changes
        self.use.acts_outside |= use.acts_outside
        for name in use.reads - seen:
            self._read(name, seen)

    def _read(self, name: str, seen: frozenset[str] = frozenset()) -> None:
        if name not in self.use.binds:
            self.use.reads.add(name)
        if name in self.generators:
            self.use.changes.add(name)
        if name in self.functions:
            self._perform(self.functions[name], seen | {name})

    def _bind(self, name: str) -> None:
        self.use.binds.add(name)
        if not self.depth:
            self.functions.pop(name, None)
            self.modules.pop(name, None)
            self.generators.discard(name)

    def _calls(self, call: ast.Call, pattern: re.Pattern[str]) -> bool:
        name = _dotted(call.func)
        root, dot, rest = name.partition(".")
        spellings = name, self.modules.get(root, root) + dot + rest
        return name not in self.functions and any(map(pattern.fullmatch, spellings))

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if not isinstance(node.ctx, ast.Store):
            self._read(node.id)
        if not isinstance(node.ctx, ast.Load):
            self._bind(node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            self.use.changes.add(_root(node))
        return self.generic_visit(node)

    visit_Subscript = visit_Attribute

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST:
        for alias in node.names:
            self._bind(name := alias.asname or alias.name.partition(".")[0])
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            self.modules[name] = package + (alias.name if alias.asname else name)
        return node

    visit_ImportFrom = visit_Import

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        for part in (node.value, *node.targets):
            self.visit(part)
        if isinstance(node.value, ast.Call) and self._calls(node.value, _GENERATORS):
            self.generators |= set() if self.depth else set(map(_dotted, node.targets))
        return node

    def visit_AugAssign(self, node: ast.AugAssign | ast.AnnAssign) -> ast.AST:
        self._read(_root(node.target))
        return self.generic_visit(node)

    visit_AnnAssign = visit_AugAssign

    def visit_For(self, node: ast.For) -> ast.AST:
        self.visit(node.iter)
        return self.generic_visit(node)

    def visit_If(self, node: ast.If | ast.Try) -> ast.AST:
        # A name that is bound in one branch only may keep its older value.
        before = set(self.use.binds)
        self.generic_visit(node)
        self.use.reads |= self.use.binds - before
        return node

    visit_Try = visit_If

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        # A call whose result is thrown away is made for what it changes.
        if isinstance(call := node.value, ast.Call):
            if _root(call.func) not in self.modules or self._calls(call, _SETTINGS):
                self.use.changes |= {_root(call.func)} - self.functions.keys()
            if not self._calls(call, _ONLY_LOOKS) and "." not in _dotted(call.func).lstrip("."):
                self.use.changes |= set(map(_dotted, call.args)) - self.modules.keys()
            elif re.search(r"shuffle|fill_diagonal|copyto|\.put", _dotted(call.func)):
                self.use.changes |= set(map(_root, call.args[:1]))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = _dotted(node.func)
        texts = [str(x.value) for x in node.args if isinstance(x, ast.Constant)]
        self.use.changes |= {_root(x.value) for x in node.keywords if x.arg in ("ax", "out")}
        if re.search(r"\w\.(fit\w*|pop)$", name) and _root(node.func) not in self.modules:
            self.use.changes.add(_root(node.func))
        if _SHARED_GENERATORS.match(name) and not self._calls(node, _GENERATORS):
            # A name that no variable can have stands for the library's own generator.
            self._read("np.random")
            (self.use.binds if name.endswith("seed") else self.use.changes).add("np.random")
        if node.args or any(re.match("buf|path", x.arg or "") for x in node.keywords):
            self.use.acts_outside |= self._calls(node, _EXPORTS)
        self.use.acts_outside |= self._calls(node, _OUTSIDE)
        if name.endswith(".execute") and node.args:
            self.use.acts_outside |= not _SELECT.match(ast.unparse(node.args[0]))
        # A formula, and `rk.record`, name variables inside a string.
        for text in texts[:1]:
            if "~" in text or name.endswith(".record"):
                for word in re.findall(r"[^\W\d]\w*", text):
                    self._read(word)
        return self.generic_visit(node)
