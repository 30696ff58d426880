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


def terms_by_variable(design: Design) -> dict[str, list[str]]:
    """Each variable's terms: first those of it alone, then those that it shares."""
    uses = {term: design.variables_in(term) for term in design.terms}
    names = dict.fromkeys(name for used in uses.values() for name in used)
    ordered = sorted(uses, key=lambda term: len(uses[term]))
    return {name: [term for term in ordered if name in uses[term]] for name in names}


def shown_as(design: Design, name: str, terms: list[str]) -> tuple[str, Variable]:
    """A variable's label and values on the model's scale: log(x) if it enters only as that."""
    own = [term for term in terms if len(design.variables_in(term)) == 1]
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
    shown = dict(shown_as(design, *pair) for pair in terms_by_variable(design).items())
    for term, positions in design.terms.items():
        if len(positions) == 1 and not design.variables_in(term):
            shown[term] = design.X[:, positions[0]]
    return shown
