"""Read a cell's code without running it."""

import ast
import re

from IPython.core.inputtransformer2 import TransformerManager


def parse_cell(source: str) -> ast.Module:
    """The syntax tree of a cell that may use IPython's magics. It is empty if the cell is bad."""
    # The body of a cell magic such as %%time is code too.
    source = re.sub(r"\A\s*%%.*", "", source)
    try:
        return ast.parse(TransformerManager().transform_cell(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
