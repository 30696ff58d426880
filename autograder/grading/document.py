"""The graded notebook, as it is saved in autograded/."""

from typing import Any

from autograder.grading.cleaning import inert_attachments, inert_markdown
from regkit.assignment.cell import Cell
from regkit.kernel.job import StepResult

_MOST_LINES = 1000


def notebook_document(
    cells: list[Cell], results: dict[Cell, StepResult], metadata: dict[str, Any]
) -> dict[str, Any]:
    counts = {cell: count for count, cell in enumerate(results, 1)}
    saved = [_saved(cell, results.get(cell), counts.get(cell)) for cell in cells]
    for position, cell in enumerate(saved):
        cell["id"] = f"cell-{position}"
    return {"cells": saved, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _saved(cell: Cell, result: StepResult | None, count: int | None) -> dict[str, Any]:
    metadata = cell.master.metadata if cell.master else {}
    saved = {"cell_type": cell.kind, "metadata": metadata, "source": cell.source}
    if cell.kind == "code":
        return saved | {"execution_count": count, "outputs": _outputs(result) if result else []}
    attachments = cell.attachments
    if not cell.is_instructors:
        attachments = inert_attachments(attachments)
        # nbconvert would copy a raw cell into the page as it stands.
        saved |= {"cell_type": "markdown", "source": inert_markdown(cell.source, attachments)}
    return saved | ({"attachments": attachments} if attachments else {})


def _outputs(result: StepResult) -> list[Any]:
    outputs, cut = [], result.truncated
    for output in result.outputs:
        if output["output_type"] == "stream" and output["text"].count("\n") > _MOST_LINES:
            lines = output["text"].split("\n", _MOST_LINES)[:_MOST_LINES]
            output, cut = output | {"text": "\n".join(lines)}, True
        outputs.append(output)
    if cut:
        outputs.append({"output_type": "stream", "name": "stdout", "text": "\n[Output cut short.]"})
    if result.stopped:
        message = f"This cell {result.stopped}."
        stop = {"ename": "CellStopped", "evalue": message, "traceback": [message]}
        outputs.insert(0, {"output_type": "error", **stop})
    return outputs
