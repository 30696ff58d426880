"""Criteria for comparing linear models, on numbers or arrays.

``k`` counts the coefficients, the intercept among them. The information criteria are those of
R's ``AIC()`` and ``BIC()``: they use the whole normal log-likelihood, and count sigma as well.
"""

from typing import Any

import numpy as np


def log_likelihood(rss: Any, n: Any) -> Any:
    """The maximised normal log-likelihood."""
    with np.errstate(divide="ignore"):
        return -n / 2 * (np.log(2 * np.pi * rss / n) + 1)


def aic(rss: Any, n: Any, k: Any) -> Any:
    """Akaike's criterion. R's ``step`` prints this less n (1 + log 2 pi) + 2."""
    return -2 * log_likelihood(rss, n) + 2 * (k + 1)


def aicc(rss: Any, n: Any, k: Any) -> Any:
    """AIC corrected for small samples; infinite unless n > k + 2."""
    return aic(rss, n, k) + small_sample_penalty(n, k + 1)


def small_sample_penalty(n: Any, parameters: Any) -> Any:
    """What AICc adds to AIC."""
    with np.errstate(divide="ignore"):
        return np.divide(2 * parameters * (parameters + 1), np.maximum(n - parameters - 1, 0))


def bic(rss: Any, n: Any, k: Any) -> Any:
    """Schwarz's criterion."""
    return -2 * log_likelihood(rss, n) + np.log(n) * (k + 1)


def adj_r2(rss: Any, n: Any, k: Any, tss: Any, has_intercept: bool = True) -> Any:
    """Adjusted R squared. ``tss`` is taken about the mean, or about 0 without an intercept."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 1 - np.divide(rss, n - k) / np.divide(tss, n - has_intercept)


def cp(rss: Any, n: Any, k: Any, variance: Any) -> Any:
    """Mallows' Cp. ``variance`` is the residual mean square of the full model."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(rss, variance) + 2 * k - n
