"""Before a cell runs, bring back what it needs from the cells above that this kernel has not run.

The lab's extension sends the cells as they are on screen. Any other editor gets the saved ones.
"""

import ast
import difflib
import html
import importlib
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display, publish_display_data

from regkit.assignment.protocol import saved_cells
from regkit.workspace import place
from regkit.workspace.needs import Cell, makers, plain_python, read_cells
from regkit.workspace.read_only import run_read_only
from regkit.workspace.unseen import unseen

_MARK = b'"regkit": {'
_MOST_NAMES = 6
# nbgrader's folders of students' work. An instructor runs there only the cells that they choose.
_HANDED_IN = {"submitted", "autograded"}
_SLOW_IMPORTS = ("regkit.models.lm", "matplotlib.pyplot", "regkit.plots.fitted")


class Session:
    """What one kernel has run."""

    def __init__(self, shell: Any) -> None:
        self.shell, self.variables = shell, shell.user_ns
        self.folder = Path.cwd()
        self.notebook: Path | None = None
        self.on_screen: list[tuple[str, str]] | None = None
        # By cell, the values that it bound. With them no cell has to run twice.
        self.values: dict[str, dict[str, Any]] = {}
        # The source of each cell that we ran. It runs again if the learner has edited it.
        self.brought: dict[str, str] = {}
        self.failed: set[str] = set()
        # Names that we bound last. All others follow Jupyter's rule: the latest value counts.
        self.lent: set[str] = set()
        self.running: Cell | None = None
        # By cell, the outputs of applets that we brought back and that are not on screen yet.
        self.applets: dict[str, list[dict[str, Any]]] = {}
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def _before(self, request: Any) -> None:
        # Programs that run a whole notebook send no cell's id.
        if not request.cell_id or not (sources := self.on_screen or self._saved()):
            return
        if _HANDED_IN.intersection(self.folder.parts[-3:-2]):
            return
        position = _position(request.cell_id, request.raw_cell, sources)
        known = position < len(sources)
        name = sources[position][0] if known else request.cell_id
        *above, self.running = read_cells([*sources[:position], (name, request.raw_cell)])
        if not known:
            self.running.use.reads -= self.variables.keys()
        elif self.notebook:
            place.remember(self.notebook, name)
        self._supply(self.running, above)

    def _after(self, result: Any) -> None:
        if cell := self.running:
            self._keep(cell)
            self.brought.pop(cell.id, None)
            (self.failed.discard if result and result.success else self.failed.add)(cell.id)
            self.lent -= cell.use.binds
        self.running = None

    def _saved(self) -> list[tuple[str, str]]:
        name = self.variables.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
        self.notebook = self.folder / Path(name).name
        if not self.notebook.is_file() or _MARK not in (content := self.notebook.read_bytes()):
            return []
        code = [cell for cell in saved_cells(content) if cell["cell_type"] == "code"]
        return [(cell.get("id", str(i)), "".join(cell["source"])) for i, cell in enumerate(code)]

    def _supply(self, target: Cell, above: list[Cell]) -> None:
        if needed := self._needed(target, above):
            note = display(
                _note(f"Running {_cells(len(needed))} above…"), raw=True, display_id=True
            )
            before = dict(self.variables)
            try:
                self._run_each(needed, above)
            finally:
                self.variables.update(before)
            cells = [above[position] for position in needed]
            summary = _note(self._summary(target, cells))
            waiting = [cell.id for cell in cells if cell.id in self.applets]
            note.update(summary, raw=True, metadata={"regkit": {"applets": waiting}})
        self._lend(target, above)

    def _run_each(self, needed: list[int], above: list[Cell]) -> None:
        lost: set[str] = set()
        interrupted = False
        for position in needed:
            cell = above[position]
            self._lend(cell, above[:position])
            self.lent |= cell.use.binds | cell.use.changes
            if interrupted or cell.use.reads & lost:
                lost |= cell.use.binds
            elif error := self._run(cell):
                lost |= cell.use.binds - self.values[cell.id].keys()
                interrupted = isinstance(error, KeyboardInterrupt)

    def _needed(self, target: Cell, above: list[Cell]) -> list[int]:
        """The positions of the cells to run."""
        wanted, needed = {(name, len(above)) for name in target.use.reads}, set[int]()
        positions = {cell.id: position for position, cell in enumerate(above)}
        while wanted:
            name, end = wanted.pop()
            for cell in makers(name, above[:end]):
                if (position := positions[cell.id]) not in needed and self._is_due(cell, name):
                    needed.add(position)
                    wanted |= {(read, position) for read in cell.use.reads}
        return sorted(needed)

    def _is_due(self, cell: Cell, name: str) -> bool:
        if cell.id not in self.values or self.brought.get(cell.id, cell.source) != cell.source:
            return True
        return cell.id in self.failed and name in cell.use.binds - self.values[cell.id].keys()

    def _lend(self, cell: Cell, above: list[Cell]) -> None:
        """Give a cell the values that it would see in a run from the top."""
        for name in cell.use.reads & self.lent:
            for maker in reversed(makers(name, above)):
                if name in (values := self.values.get(maker.id, {})):
                    self.variables[name] = values[name]
                    break
                if name in maker.use.binds:
                    # An older value would hide that its maker failed.
                    self.variables.pop(name, None)

    def _run(self, cell: Cell) -> BaseException | None:
        failure: BaseException | None = None
        # So that whatever is there afterwards is this cell's work.
        for name in cell.use.binds - cell.use.reads:
            self.variables.pop(name, None)
        before = dict(self.variables)
        try:
            source = plain_python(cell.source)
            file = self.shell.compile.cache(source)
            ast.parse(source, file)
            with unseen(self.shell, cell) as applets:
                value = run_read_only(cell, file, self.variables)
                # An applet recalls its state when it is shown.
                if hasattr(type(value), "_ipython_display_"):
                    display(value)
            self.applets |= {cell.id: applets} if applets else {}
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            failure = error
            self.shell.showtraceback(tb_offset=1)
        self._keep(cell)
        self.brought[cell.id] = cell.source
        self.failed.discard(cell.id)
        if failure:
            self.failed.add(cell.id)
            made = self.values[cell.id].items()
            self.values[cell.id] = {k: v for k, v in made if k not in before or before[k] is not v}
        return failure

    def _keep(self, cell: Cell) -> None:
        names = (cell.use.binds | cell.use.changes) & self.variables.keys()
        self.values[cell.id] = {name: self.variables[name] for name in names}

    def _summary(self, target: Cell, cells: list[Cell]) -> str:
        if failed := [cell for cell in cells if cell.id in self.failed]:
            start = failed[0].source.strip().partition("\n")[0]
            link = f'<a href="#cell-id={html.escape(failed[0].id)}">a cell above</a>'
            return (
                f"This cell needs {link}, which stopped with the error below. "
                f"That cell begins with {_code(start)}. Correct it, then run this one again."
            )
        names = sorted(target.use.reads & {x for c in cells for x in self.values.get(c.id, ())})
        shown = ", ".join(map(_code, names[:_MOST_NAMES])) + " and more" * (
            len(names) > _MOST_NAMES
        )
        text = f"Ran {_cells(len(cells))} above to bring back {shown or 'what this cell needs'}."
        if left_out := [line for cell in cells for line in cell.left_out]:
            text += f" Not run again: {', '.join(map(_code, dict.fromkeys(left_out)))}."
        return text


def _position(cell_id: str, source: str, sources: list[tuple[str, str]]) -> int:
    """Where the running cell is, or the end. VS Code has ids of its own, so its text must do."""
    ids, texts = map(list, zip(*sources, strict=True))
    if cell_id in ids:
        return ids.index(cell_id)
    alike = difflib.get_close_matches(source, texts, n=1)
    return texts.index(alike[0]) if alike else len(sources)


def _cells(count: int) -> str:
    return f"{count} cell{'s' * (count != 1)}"


def _code(text: str) -> str:
    return f"<code>{html.escape(text[:80])}</code>"


def _note(text: str) -> dict[str, str]:
    plain = html.unescape(re.sub(r"<.*?>", "", text))
    return {"text/html": f'<div class="rk-resumed"><em>↻ {text}</em></div>', "text/plain": plain}


@cache
def session() -> Session:
    return Session(get_ipython())


def follow(name: str, sources: list[tuple[str, str]]) -> None:
    """The extension calls this just before cells run, with the notebook's file name and code."""
    current = session()
    current.notebook, current.on_screen = current.folder / name, sources


def show_applets(cell_id: str) -> None:
    """The extension calls this with the applets' own cell as the place for output."""
    for content in session().applets.pop(cell_id, ()):
        publish_display_data(content["data"], content["metadata"], transient=content["transient"])


def warm_up() -> None:
    """Load the libraries while the learner reads, and not when their first cell runs."""
    for name in _SLOW_IMPORTS:
        importlib.import_module(name)
