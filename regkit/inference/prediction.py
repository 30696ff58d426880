"""Fitted means and new cases, with intervals."""

from typing import Any

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice, check_level
from regkit.errors import InputError
from regkit.models.covariance import sandwich_of
from regkit.models.fit import design_of, is_glm, is_mixed, solution_of
from regkit.models.lm import prediction_weights
from regkit.models.results import new_rows


def predict(
    fit: Any,
    new: Any = None,
    interval: str = "confidence",
    level: float = 0.95,
    weights: Any = None,
) -> pd.DataFrame:
    """Predict the response, with an interval for its mean or for a new case.

    Parameters
    ----------
    fit : linear, logistic, GLS or mixed fit
    new : DataFrame or dict, optional
        The predictors' values. By default, the rows fitted.
    interval : {"confidence", "prediction"}
        For the mean response, or for one new case (linear fits only).
    level : float
    weights : str, number, array or Series, optional
        The new cases' weights, which a prediction interval needs after a weighted fit.

    Returns
    -------
    DataFrame
        ``fit, lower, upper``, on the scale of the formula's left side; for a logistic fit,
        probabilities. If the fit has sandwich errors, they give the uncertainty of the mean.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> rk.predict(fit, {"x": 2.5}).round(2)
       fit  lower  upper
    0  6.0   3.96   8.04
    """
    check_choice("interval", interval, ["confidence", "prediction"])
    check_level(level)
    if is_mixed(fit):
        check_choice("interval, for a GLS or mixed fit,", interval, ["confidence"])
        return fit.predict(new, level=level)
    design, solution = design_of(fit), solution_of(fit)
    X, index = (design.X, design.index) if new is None else new_rows(design, solution, new)
    if interval == "confidence":
        weights = np.inf  # A mean has no error of its own.
    elif is_glm(fit):
        raise InputError(
            "A prediction interval needs a linear fit. For the probability or the mean count, "
            "use interval='confidence'."
        )
    else:
        if new is None and weights is None:
            weights = design.weights
        table = design.data if new is None else design.new_table(new)
        weights = prediction_weights(design, weights, table)
    if sandwich := sandwich_of(fit):
        center = X[:, solution.kept] @ solution.coef[solution.kept]
        variance = sandwich.variance(X) + sandwich.error_variance / weights
        margin = sandwich.quantile(level) * np.sqrt(variance)
        columns = [center, center - margin, center + margin]
        if is_glm(fit):
            columns = [solution.family.mean(eta) for eta in columns]
    elif is_glm(fit):
        columns = solution.intervals(X, level=level)
    else:
        columns = solution.intervals(X, interval, level, weights)
    return pd.DataFrame(dict(zip(("fit", "lower", "upper"), columns, strict=True)), index=index)
