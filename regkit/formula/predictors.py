"""The variables behind a model's terms, as plots and checks need them."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from regkit.formula.design import Design

Variable: TypeAlias = np.ndarray | pd.Categorical


def as_variable(column: pd.Series) -> Variable:
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(column):
        return pd.Categorical(column).remove_unused_categories()
    try:
        return pd.to_numeric(column).to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError):
        return pd.Categorical(column)


def is_monotone(values: np.ndarray) -> bool:
    """Whether the values never fall, or never rise, by more than rounding error."""
    steps, noise = np.diff(values), 1e-10 * np.ptp(values)
    return bool((steps >= -noise).all() or (steps <= noise).all())


def shown_variables(design: Design) -> dict[str, tuple[str, Variable]]:
    """Each variable's label and values on the model's scale: log(x) if it enters only as that."""
    uses = {term: design.variables_in(term) for term in design.terms}
    names = dict.fromkeys(name for used in uses.values() for name in used)
    return {name: _shown(design, name, [t for t in uses if uses[t] == [name]]) for name in names}


def _shown(design: Design, name: str, own: list[str]) -> tuple[str, Variable]:
    values = as_variable(design.data[name])
    if own in ([], [name]) or isinstance(values, pd.Categorical):
        return name, values
    positions = design.terms[own[0]]
    if design.parts[own[0]][0].function in ("C", "factor"):
        return name, pd.Categorical(design.data[name])
    if len(own) == 1 and len(positions) == 1:
        column = design.X[:, positions[0]]
        if is_monotone(column[np.argsort(values)]):
            return own[0], column
    return name, values


def predictors_of(design: Design) -> dict[str, Variable]:
    """One axis for each variable of the model, and for each term that is no column of the data."""
    shown = dict(shown_variables(design).values())
    for term, positions in design.terms.items():
        if len(positions) == 1 and not design.variables_in(term):
            shown[term] = design.X[:, positions[0]]
    return shown
