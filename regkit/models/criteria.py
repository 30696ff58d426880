"""Criteria for comparing models, on numbers or arrays.

``k`` counts the coefficients, the intercept among them.
"""

from typing import Any

import numpy as np


def log_likelihood(rss: Any, n: Any) -> Any:
    """The maximised normal log-likelihood."""
    with np.errstate(divide="ignore"):
        return -n / 2 * (np.log(2 * np.pi * rss / n) + 1)


def information(loglik: Any, n: Any, parameters: Any) -> dict[str, Any]:
    """Akaike's criterion, the same corrected for small samples, and Schwarz's.

    They are R's ``AIC()`` and ``BIC()``, so `parameters` counts any sigma. R's ``step`` prints AIC
    less n (1 + log 2 pi) + 2. AICc is infinite unless n > parameters + 1.
    """
    aic, bic = 2 * parameters - 2 * loglik, np.log(n) * parameters - 2 * loglik
    with np.errstate(divide="ignore", invalid="ignore"):
        extra = np.divide(2 * parameters * (parameters + 1), np.maximum(n - parameters - 1, 0))
        return {"aic": aic, "aicc": aic + extra, "bic": bic}


def adj_r2(rss: Any, n: Any, k: Any, tss: Any, has_intercept: bool = True) -> Any:
    """Adjusted R squared. ``tss`` is taken about the mean, or about 0 without an intercept."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 1 - np.divide(rss, n - k) / np.divide(tss, n - has_intercept)


def cp(rss: Any, n: Any, k: Any, variance: Any) -> Any:
    """Mallows' Cp. ``variance`` is the residual mean square of the full model."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(rss, variance) + 2 * k - n
