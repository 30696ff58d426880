"""The coordinates of added-variable plots."""

from dataclasses import dataclass

import numpy as np

from regkit.models.fit import IndependentFit
from regkit.models.least_squares import least_squares


@dataclass(frozen=True)
class AddedVariable:
    """A column and the response, each less what the other columns explain."""

    x: np.ndarray
    y: np.ndarray
    slope: float  # Of y on x: the column's coefficient in the whole model.


def partial_out(
    X: np.ndarray, y: np.ndarray, column: int, weights: np.ndarray | None = None
) -> AddedVariable:
    """The added-variable coordinates of one column of a model matrix."""
    others = np.delete(X, column, axis=1)
    x_left = least_squares(others, X[:, column], weights).residual
    y_left = least_squares(others, y, weights).residual
    return AddedVariable(x_left, y_left, least_squares(x_left[:, None], y_left, weights).coef[0])


def added_variable(fit: IndependentFit, column: str) -> AddedVariable:
    """The coordinates for a coefficient that is not aliased; if logistic, on the logit scale."""
    linear = fit.solution.working
    kept, position = linear.kept.tolist(), fit.design.columns.index(column)
    return partial_out(linear.X[:, kept], linear.y, kept.index(position), linear.weights)
