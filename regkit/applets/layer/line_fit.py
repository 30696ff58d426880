"""The straight-line fit that many applets show, with its degenerate cases put into words."""

from typing import Any

import numpy as np
from scipy import special

from regkit.errors import InputError
from regkit.models.least_squares import LeastSquares, least_squares
from regkit.models.mixed.simulation import ar1_gls


def with_intercept(*columns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(columns[0])), *columns])


def fit_line(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> LeastSquares:
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("Some values are too large to work with here. Try a milder setting.")
    if np.ptp(x) <= 1e-9 * np.abs(x).max():
        raise InputError("All the points have the same x, so no slope can be fitted.")
    return least_squares(with_intercept(x), y, weights)


def is_perfect(fit: LeastSquares, y: np.ndarray) -> bool:
    """Looser than `fit.is_perfect`: dragging and transforming add rounding error of their own."""
    return bool(np.abs(fit.residual).max() <= 1e-11 * np.abs(y).max())


def r_squared(fit: LeastSquares, y: np.ndarray) -> float:
    return float(1 - fit.rss / (len(y) * y.var())) if np.ptp(y) else np.nan


def f_test(gain: float, df: int, larger: LeastSquares) -> tuple[float, float]:
    """F and its p-value, for a drop in the RSS that costs `df` degrees of freedom, or else NaN."""
    if not (df and larger.df and larger.rss):
        return np.nan, np.nan
    statistic = max(gain, 0) / df / (larger.rss / larger.df)
    return statistic, float(special.fdtrc(df, larger.df, statistic))


def partial_f(smaller: LeastSquares, larger: LeastSquares) -> tuple[float, float]:
    return f_test(smaller.rss - larger.rss, smaller.df - larger.df, larger)


def fit_samples(
    x: np.ndarray, samples: np.ndarray, level: float, weights: Any = 1, rho: float | None = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A line for each row: the coefficients, the slopes' errors and their intervals' margins."""
    root = np.sqrt(weights)
    fits = ar1_gls(with_intercept(x) * np.c_[root], samples * root, rho)
    return fits.coef, fits.se[:, 1], (fits.se * special.stdtrit(fits.df, (1 + level) / 2))[:, 1]
