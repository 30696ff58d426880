"""A design's factors: their levels, rows that average over them, and a coding that sums to zero."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.formula.encoding import Encoder, Products
from regkit.formula.parsing import ParsedFormula, Variable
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
            if isinstance(factor := evaluate(part, {name: distinct}, *_learnt(design)), Factor):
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


def sum_coded(design: Design) -> tuple[np.ndarray | Products, dict[str, list[int]]]:
    """The model matrix and each term's columns, with each factor coded to average zero."""
    if design.has_intercept and all(len(parts) == 1 for parts in design.parts.values()):
        return design.X, design.terms  # Without interactions, no test depends on the coding.
    formula = ParsedFormula(design.outcome, tuple(design.parts.values()), design.has_intercept)
    X, _, coded = Encoder(formula, *_learnt(design), centered=True).fit(columns_of(design))
    terms = dict(zip(design.terms, coded.values(), strict=True))
    for term, positions in terms.items():
        if len(positions) != len(design.terms[term]):
            raise InputError(f"{term} needs the terms that it is made of. Write it with *, not :.")
    return X, terms


def _learnt(design: Design) -> tuple[dict, dict]:
    """The names that the formula borrowed, and its centres and knots. Unknown for statsmodels'."""
    return getattr(design.encode, "names", {}), getattr(design.encode, "state", {})
