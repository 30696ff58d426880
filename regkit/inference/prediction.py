"""Fitted means and new cases, with intervals."""

from typing import Any, get_args

import pandas as pd

from regkit.common.arguments import check_choice, check_level
from regkit.common.display import Table
from regkit.models.fit import Weights, as_fit
from regkit.models.interface import Interval


def predict(
    fit: Any,
    new: Any = None,
    interval: Interval = "confidence",
    level: float = 0.95,
    weights: Weights = None,
) -> pd.DataFrame:
    """Predict the response, with an interval for its mean or for a new case.

    The interval is x'b ± t √(x'Vx), where V is the covariance of b. For a new case of weight w, σ²
    / w is added under the root.

    Parameters
    ----------
    fit : linear, generalized, GLS or mixed fit; a smoother; or the lasso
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
        The lasso has only ``fit``. A smoother's interval holds at one x at a time, and does not
        allow for the peaks and valleys that smoothing flattens.

    See Also
    --------
    plots.fit, coefficients

    References
    ----------
    R's ``?predict.lm``, ``?predict.loess`` and ``?mgcv::predict.gam``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> rk.predict(fit, {"x": 2.5}).round(2)
       fit  lower  upper
    0  6.0   3.96   8.04
    """
    check_choice("interval", interval, get_args(Interval))
    check_level(level)
    if hasattr(fit, "predictions"):  # Smoothers and the lasso, which are no `Fit`.
        return fit.predictions(new, interval, level, weights)
    return Table(as_fit(fit).predict(new, interval, level, weights))
