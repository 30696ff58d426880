"""Remove what a solution leaves in a notebook once its text is cleared."""

from typing import Any
from urllib.parse import unquote

from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.converters import GenerateAssignment
from traitlets.utils.importstring import import_item

# Anything else may be a record of running the solutions, such as the state of widgets.
_NOTEBOOK_KEYS = {"kernelspec", "language_info", "regkit", "title", "authors", "rise", "toc"}
_CELL_KEYS = {"nbgrader", "tags", "editable", "deletable", "jupyter", "slideshow", "alt", "name"}
_CELL_KEYS |= {"format", "raw_mimetype"}


def make_step(listed: Any, converter: GenerateAssignment, notebook: NotebookNode) -> Any:
    """One of nbgrader's steps, from its entry in a list of preprocessors."""
    step = import_item(listed) if isinstance(listed, str) else listed
    step = step(parent=converter) if isinstance(step, type) else step
    if isinstance(step, preprocessors.ClearMarkScheme):
        # It would refuse a picture in a mark scheme, which `scrub` removes.
        step.check_attachment_leakage = False
    if isinstance(step, preprocessors.ClearSolutions):
        # A notebook that we made from a text source holds starters, and no solutions.
        step.enabled &= not notebook.metadata.get("regkit", {}).get("personal")
    return step


def scrub(notebook: NotebookNode) -> NotebookNode:
    _keep(notebook.metadata, _NOTEBOOK_KEYS)
    # A notebook that we made was never run, and its marks only say how an answer is given.
    ours = {"regkit"} if notebook.metadata.get("regkit", {}).get("personal") else set()
    for cell in notebook.cells:
        _keep(cell.metadata, _CELL_KEYS | ours)
        text = unquote(cell.source)
        attached = cell.get("attachments", {})
        _keep(attached, {name for name in attached if f"attachment:{unquote(name)}" in text})
        if not attached:
            cell.pop("attachments", None)
        if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution"):
            cell.outputs, cell.execution_count = [], None
    return notebook


def _keep(mapping: dict[str, object], keys: set[str]) -> None:
    for key in mapping.keys() - keys:
        del mapping[key]
