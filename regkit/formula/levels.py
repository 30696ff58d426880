"""A design's factors: their levels, rows that average over them, and a coding that sums to zero."""

from functools import cache
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.formula.encoding import multiply_into
from regkit.formula.parsing import Variable
from regkit.formula.variables import Factor, evaluate


def columns_of(design: Design) -> dict[str, pd.Series]:
    """The columns behind the terms and the offset, as the fit read them."""
    if design.terms and not design.variables:
        raise InputError(
            "The data has changed since the fit, or the formula uses names from outside it. "
            "Fit the model again, with every variable as a column."
        )
    read = getattr(design.encode, "training", design.data)
    columns = {name: read[name] for name in design.variables}
    return {name: design.data[name] for name in design.offset_columns} | columns


def with_offset(design: Design, new: pd.DataFrame) -> np.ndarray:
    """The model matrix of new rows, with the offset as one more column."""
    return np.column_stack([design.matrix(new), design.offset_at(new)])


def column_blocks(design: Design) -> list[tuple[list[str], list[int]]]:
    """The variables behind each term, and then the offset, with their places in `with_offset`."""
    terms = [(design.variables_in(term), positions) for term, positions in design.terms.items()]
    return terms + [(design.offset_columns, [len(design.columns)])] * bool(design.offsets)


def parts_using(design: Design, name: str) -> list[Variable]:
    """What the terms compute from a column of the data, such as x and log(x)."""
    parts = {part.name: part for term in design.parts.values() for part in term}
    return [part for part in parts.values() if name in part.columns.values()]


def levels_of(design: Design, name: str) -> pd.Series | None:
    """For each level of a variable, a value of the data that has it. None for a covariate."""
    column = columns_of(design)[name]
    uses = parts_using(design, name)
    labelled = is_bool_dtype(column) or not is_numeric_dtype(column)
    for part in uses:
        may_be_factor = part.name in design.levels or part.function == "C" or part.compares
        if may_be_factor and len(part.columns) == 1:
            distinct = column.drop_duplicates()
            if isinstance(factor := _values(design, part, {name: distinct}), Factor):
                levels = design.levels.get(part.name) or factor.observed_levels()
                if len(levels) == len(distinct) or (len(uses) == 1 and not labelled):
                    value = dict(zip(factor.labels.tolist(), distinct.tolist(), strict=True))
                    return pd.Series([value[level] for level in levels], levels, name=part.name)
    if not labelled:
        return None
    levels = design.levels.get(name) or Factor(column).observed_levels()
    return pd.Series(levels, levels, name=name)


def averaged_rows(design: Design, values: dict[str, Any], shown: list[str]) -> np.ndarray:
    """`with_offset` at each combination of the `shown` variables' values, averaged over the rest.

    Each term is averaged over its own variables alone, so the full grid is never formed.
    """
    shape = [len(values[name]) for name in shown]
    rows = np.zeros((*shape, len(design.columns) + 1))
    rows[..., 0] = design.has_intercept
    blocks: dict[tuple[str, ...], list[int]] = {}
    for variables, positions in column_blocks(design):
        varied = tuple(name for name in variables if len(values[name]) > 1)
        blocks.setdefault(varied, []).extend(positions)
    for varied, positions in blocks.items():
        names = [*shown, *(name for name in values if name not in shown)]
        axes = [list(values[name])[: None if name in varied else 1] for name in names]
        grid = pd.MultiIndex.from_product(axes, names=names).to_frame(index=False)
        block = with_offset(design, grid)[:, positions]
        rows[..., positions] = block.reshape(
            *map(len, axes[: len(shown)]), -1, len(positions)
        ).mean(axis=-2)
    return rows.reshape(-1, rows.shape[-1])


def sum_coded(design: Design) -> np.ndarray:
    """The model matrix with each factor's indicators centred, so that they average to zero."""
    if design.has_intercept and all(len(parts) == 1 for parts in design.parts.values()):
        return design.X  # Without interactions, no test depends on the coding.
    X, columns = np.empty(design.X.shape, order="F"), columns_of(design)
    X[:, 0] = 1
    parts = {part.name: part for term in design.parts.values() for part in term}
    values: dict[str, Any] = {name: _values(design, part, columns) for name, part in parts.items()}

    @cache
    def indicators(name: str, reduced: bool) -> np.ndarray:
        count = len(levels := values[name].observed_levels())
        coding = np.eye(count)[1:] - 1 / count if reduced else np.eye(count)
        return coding.take(pd.Index(levels).get_indexer(values[name].labels), axis=1)

    earlier: list[frozenset[str]] = [frozenset()] * design.has_intercept
    for term, positions in design.terms.items():
        names, blocks = design.names_in(term), []
        for name in (part.name for part in design.parts[term]):
            if not isinstance(values[name], Factor):
                blocks.append(np.atleast_2d(values[name].T))
                continue
            rest = names - {name}
            reduced = any(rest <= other for other in earlier) if rest else rest in earlier
            blocks.append(indicators(name, reduced))
            earlier += [] if rest else [rest]  # A factor alone supplies the constant.
        if prod(map(len, blocks)) != len(positions):
            raise InputError(f"{term} needs the terms that it is made of. Write it with *, not :.")
        for j, pieces in zip(positions, product(*reversed(blocks)), strict=True):
            multiply_into(X[:, j], pieces)
        earlier.append(names)
    return X


def _values(design: Design, part: Variable, columns: Any) -> np.ndarray | Factor:
    own = {name: columns[name] for name in part.columns.values()}
    names, state = (getattr(design.encode, what, {}) for what in ("names", "state"))
    return evaluate(part, own, names, state)
