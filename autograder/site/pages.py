"""The site's pages: each learner's notebook, run, with its solutions folded away; and the API."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

import regkit
from autograder.site.answers import answer_cells
from regkit.assignment.protocol import ANSWER_SUFFIX
from regkit.checks.keyfile import key_path, read_keys
from regkit.errors import RegkitError
from regkit.kernel.shell import NotebookShell

_WIDGET = "application/vnd.jupyter.widget-view+json"
_STILL = "*This is a still picture of an applet. To try the applet, open the notebook.*"


def write_page(name: Path, notebooks: Path, pages: Path, execute: bool) -> None:
    notebook = nbformat.read(notebooks / name, 4)
    keyfile = key_path(notebooks, name.stem)
    keys = read_keys(keyfile) if keyfile.exists() else {}
    shell = NotebookShell() if execute else None
    cells: list[NotebookNode] = []
    for cell in notebook.cells:
        if cell.id.endswith(ANSWER_SUFFIX):
            key = keys.get(cell.id.removesuffix(ANSWER_SUFFIX))
            cells[-1:] = answer_cells(cells[-1], cell, key)
        elif cell.cell_type == "code":
            cells += _with_outputs(cell, shell, name) if shell else [cell]
        elif cell.id != "navigation":
            cells.append(cell)
    address = "../" * (len(name.parts) - 1) + f"_notebooks/{name.as_posix()}"
    link = (
        f'<p><a class="notebook-download" href="{address}" download>Download this notebook</a></p>'
    )
    cells[0].source = re.sub(r"^# .+", lambda title: f"{title[0]}\n\n{link}", cells[0].source)
    notebook.cells = cells
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "python"}
    (pages / name).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, pages / name)


def _with_outputs(cell: NotebookNode, shell: NotebookShell, name: Path) -> list[NotebookNode]:
    result = shell.run(cell.source)
    if result.error:
        raise RegkitError(f"{name}, cell {cell.id}: {result.error}")
    cell.outputs = result.outputs
    alt, applet = cell.metadata.get("alt"), False
    for output in cell.outputs:
        data = output.get("data", {})
        if data.pop(_WIDGET, None):
            applet, alt = True, data["text/plain"].partition(" Run this")[0]
    if alt:
        cell.metadata["mystnb"] = {"image": {"alt": alt}}
    return [cell, new_markdown_cell(_STILL)] if applet else [cell]


def reference_page() -> str:
    """The API reference page, which Sphinx fills from the docstrings."""
    sections = {"Data, models and checks": regkit, "Plots": regkit.plots, "Applets": regkit.applets}
    lines = ["# API reference", "", "The examples assume `import regkit as rk`."]
    for title, module in sections.items():
        lines += ["", f"## {title}", "", "```{eval-rst}"]
        for name in module.__all__:
            if callable(member := getattr(module, name)):
                is_class = isinstance(member, type) and module is not regkit.applets
                directive = "autoclass" if is_class else "autofunction"
                lines.append(f".. {directive}:: {module.__name__}.{name}")
        lines.append("```")
    return "\n".join(lines) + "\n"
