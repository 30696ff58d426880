"""An assignment's text, split by who may see it, and the files that a text names."""

import ast
import fnmatch
import re
import textwrap
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from autograder.authoring.source import Code, Prose, Source
from regkit.kernel.syntax import parse_cell
from regkit.sources.blocks import Directive


class Role(Enum):
    # What students see.
    CODE = auto()
    PROSE = auto()
    # What they do not: solutions, hidden tests, model answers and mark schemes, and the draw.
    SOLUTION = auto()
    TEST = auto()
    NOTE = auto()
    DRAW = auto()


class Passage(NamedTuple):
    role: Role
    text: str


_MARKER = re.compile(r"^.*(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME).*$", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_WRITES = re.compile(r"to_(?!numpy|list|frame|dict)|save|write|dump")
_READS = re.compile(r"read|load|open|exists|is_?file|genfromtxt|connect")
_STRING = re.compile(r"""["'`]([^"'`\s]+)["'`]""")


def of_source(source: Source) -> Iterator[Passage]:
    if source.draw:
        yield Passage(Role.DRAW, source.draw.text)
    for cell in source.cells:
        if isinstance(cell, Prose):
            yield Passage(Role.PROSE, cell.text)
        elif isinstance(cell, Code):
            yield from [Passage(Role.SOLUTION, cell.text)] if cell.hidden else of_code(cell.text)
        else:
            yield Passage(Role.PROSE, cell.prompt)
            yield from (Passage(Role.DRAW, x.body) for x in cell.own if isinstance(x, Directive))
            yield from of_code("\n".join([cell.starter, *cell.probes]))
            yield Passage(Role.NOTE if cell.kind == "written" else Role.SOLUTION, cell.solution)
            yield from (Passage(Role.SOLUTION, route.code) for route in cell.mistakes)
            notes = [cell.explanation, cell.rubric, cell.success, *cell.hints]
            yield Passage(Role.NOTE, "\n".join([*notes, *(r.message for r in cell.mistakes)]))


def of_notebook(cells: list[Any]) -> Iterator[Passage]:
    """From the cells of a master that is marked up for nbgrader."""
    for cell in cells:
        text, is_code = "".join(cell["source"]), cell["cell_type"] == "code"
        is_answer = cell["metadata"].get("nbgrader", {}).get("solution")
        # Without markers, the whole of an answer is the solution.
        opening = "BEGIN" if is_answer and "BEGIN SOLUTION" not in text else "END"
        parts = [opening, "SOLUTION", *_MARKER.split(text)]
        for edge, region, part in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if edge == "END":
                yield from of_code(part) if is_code else [Passage(Role.PROSE, part)]
            elif not is_code or region == "MARK SCHEME":
                yield Passage(Role.NOTE, part)
            else:
                yield Passage(Role.SOLUTION if region == "SOLUTION" else Role.TEST, part)


def of_code(code: str) -> list[Passage]:
    """Code that students see. Its comments are prose."""
    comments = "\n".join(_COMMENT.findall(code))
    return [Passage(Role.CODE, _COMMENT.sub("", code)), Passage(Role.PROSE, comments)]


def names(text: str, file: str) -> bool:
    """Whether a text gives a file's name, or imports it."""
    path, text = PurePosixPath(file), unquote(text)
    if path.name in text:
        for found in re.finditer(rf"([\w./-]*/)?(?<![\w.-]){re.escape(path.name)}(?!\.?\w)", text):
            # data/a.csv is not solutions/a.csv.
            if PurePosixPath(found[1] or "").name in ("", "..", path.parent.name):
                return True
    module = path.parent.name if path.stem == "__init__" else path.stem
    imported = rf"^\s*(from|import|%run)\s.*\b{re.escape(module)}\b"
    return path.suffix == ".py" and bool(re.search(imported, text, re.MULTILINE))


def links(text: str, file: str) -> bool:
    """Whether prose shows a file, or links to it."""
    targets = re.findall(r"""\]\(([^)\n]+)|(?:src|href)=["']?([^>\n]+)|^\[.+\]:(.+)""", text, re.M)
    return names("\n".join(map(" ".join, targets)), file)


def patterns(code: str) -> set[str]:
    """The strings in code, as patterns for the files that it could reach without naming them."""
    found = {re.sub(r"\{.*?\}|%\d*[ds]", "*", s).strip("./") for s in _STRING.findall(code)}
    # f"{a}_{b}" is no path, and would fit nearly any.
    return {p for p in found if re.search(r"\.[A-Za-z]|\w/" if "*" in p else r"\w", p)}


def fits(file: str, strings: set[str]) -> bool:
    """Whether a string is the file's folder, its name without the suffix, or a pattern for it."""
    path = PurePosixPath(file)
    forms = {file, path.name, path.stem, *path.parts[:-1], *map(str, path.parents)}
    wild = [pattern for pattern in strings if "*" in pattern]
    return bool(forms & strings) or any(fnmatch.filter([file, path.name], p) for p in wild)


def file_uses(code: str) -> Iterator[tuple[bool, set[str]]]:
    """For each call that reads or writes a file, in order: whether it writes, and its strings."""
    nodes = list(ast.walk(parse_cell(textwrap.dedent(code))))
    # As in: out = "fit.csv"
    paths = {
        ast.unparse(node.targets[0]): node.value
        for node in nodes
        if isinstance(node, ast.Assign) and not re.search("read|load", ast.unparse(node.value))
    }
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.func.end_lineno, call.func.end_col_offset)):
        owner, _, name = ast.unparse(call.func).rpartition(".")
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        texts = [ast.unparse(paths.get(ast.unparse(a), a)) for a in arguments]
        if re.fullmatch("(read|write)_(text|bytes)|open|exists|is_file", name):
            texts.append(ast.unparse(paths[owner]) if owner in paths else owner)
        opened_to_write = name == "open" and any(re.fullmatch(r"'[wx][bt]?\+?'", t) for t in texts)
        if (writes := opened_to_write or bool(_WRITES.match(name))) or _READS.match(name):
            yield writes, {string for string in patterns(" ".join(texts)) if "." in string}
