"""Sample autocorrelations and the Durbin-Watson statistic."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regkit.common.arguments import check_count
from regkit.common.display import Summarized
from regkit.common.series import numeric_series
from regkit.errors import InputError, RegkitError
from regkit.models.fit import Results, as_fit, is_results
from regkit.models.foreign import own_residuals

Pairs = tuple[np.ndarray, np.ndarray]  # The positions of the earlier cases, and of the later.


@dataclass(frozen=True, repr=False)
class Autocorrelation(Summarized):
    values: pd.Series  # by lag, from 0
    durbin_watson: float
    n: int
    source: str
    pairs: pd.Series  # how many there are at each lag

    @property
    def bound(self) -> float:
        """About 95% of the autocorrelations of independent noise lie within this of 0."""
        return float(1.959963984540054 / np.sqrt(self.n))

    @property
    def bounds(self) -> pd.Series:
        """`bound` by lag, widened where gaps or groups leave fewer pairs."""
        unbroken = (self.n - self.pairs.index.to_series()).clip(lower=self.pairs)
        return self.bound * (unbroken / self.pairs.where(self.pairs > 0)) ** 0.5

    def __getitem__(self, lag: int) -> float:
        return self.values[lag]

    def _summary(self) -> list[str | pd.DataFrame]:
        table, limit = self.values.to_frame(), f"{self.bound:.3f}"
        if (self.bounds != self.bound).any():
            table["bound"], limit = self.bounds, "each lag's bound"
        return [
            f"Autocorrelation of {self.n} {self.source}. "
            f"Independent noise mostly stays within {limit} of 0.",
            table.round(3).T,
            f"Durbin-Watson statistic: {self.durbin_watson:.4g} (near 2 if independent).",
        ]


def autocorrelation(fit: Results | ArrayLike, lags: int | None = None) -> Autocorrelation:
    """Measure the serial correlation of a fit's residuals, or of a series, as R's ``acf`` does.

    For centred values e, lag k has Σ e[t] e[t - k] / Σ e[t]². The Durbin-Watson statistic is Σ
    (e[t] - e[t - 1])² / Σ e[t]².

    Parameters
    ----------
    fit
        A fit or a column of numbers, with its rows in time order. A weighted or logistic fit gives
        its Pearson residuals. A fit from `gls` or `lmm` gives its Cholesky residuals, in its own
        time order and paired only within groups, so this shows what that model left unexplained.
        A missing value or a row that the fit left out stays as a gap, which no pair crosses.
    lags
        The largest lag; by default 10 log10(n).

    Returns
    -------
    Autocorrelation
        With ``values`` (a Series by lag, from 0), ``bound``, ``bounds`` and ``durbin_watson``.

    See Also
    --------
    gls, plots.autocorrelation

    References
    ----------
    R's ``?acf`` and ``?lmtest::dwtest``.

    Examples
    --------
    >>> import regkit as rk
    >>> result = rk.autocorrelation(rk.lm("fconvict ~ tfr + partic", rk.load("Hartnagel")))
    >>> bool(result.values[1] > result.bound)
    True
    """
    x, steps, series, source = _series(fit)
    longest, grouped = int(np.ptp(steps)), False
    if series is not None:
        spans = pd.Series(steps).groupby(series).agg(["min", "max"])
        longest, grouped = int((spans["max"] - spans["min"]).max()), len(spans) > 1
    has_gaps = np.ptp(steps) >= len(x)
    if has_gaps and not len(pairs_at(steps)[0]):
        raise InputError(f"No two {source} are neighbours: a gap lies between each and the next.")
    if lags is None:
        lags = min(int(10 * np.log10(len(x))), longest)
    check_count("lags", lags, 1, longest)
    index = pd.RangeIndex(lags + 1, name="lag")
    values = pd.Series(acf(x, lags, steps, grouped), index, name="autocorrelation")
    counts = [len(pairs_at(steps, lag)[0]) if has_gaps else len(x) - lag for lag in index]
    pairs = pd.Series(np.array(counts), index, name="lag")
    return Autocorrelation(values, durbin_watson(x, steps), len(x), source, pairs)


def pairs_at(steps: np.ndarray, lag: int = 1) -> Pairs:
    """The cases that lie exactly `lag` apart. `Fit.steps` gives a fit's places in time."""
    if (np.diff(steps) == 1).all():  # The usual case needs no search.
        return np.arange(len(steps) - lag), np.arange(lag, len(steps))
    order = np.argsort(steps, kind="stable")
    ordered = steps[order]
    later = np.searchsorted(ordered, ordered + lag).clip(max=len(steps) - 1)
    found = ordered[later] == ordered + lag
    return order[found], order[later[found]]


def acf(
    x: np.ndarray, lags: int, steps: np.ndarray | None = None, grouped: bool = False
) -> np.ndarray:
    """Autocorrelations at lags 0 to `lags`, of values at these `steps`; NaN without a pair."""
    x, n = x - x.mean(), len(x)
    if steps is None or (np.diff(steps) == 1).all():
        return np.array([x[lag:] @ x[: n - lag] for lag in range(lags + 1)]) / (x @ x)
    values = np.full(lags + 1, np.nan)
    for lag in range(lags + 1):
        earlier, later = pairs_at(steps, lag)
        if count := len(earlier):
            # R's divisor for a series with gaps. It would pull short groups towards 0.
            divisor = count * n / max(n - lag, 1) if grouped else count + lag
            values[lag] = x[earlier] @ x[later] / divisor
    return np.clip(values / values[0], -1, 1)


def durbin_watson(residual: np.ndarray, steps: np.ndarray | None = None) -> float:
    """With gaps, the changes between neighbours stand in for those that are missing."""
    earlier, later = pairs_at(np.arange(len(residual)) if steps is None else steps)
    changes = residual[later] - residual[earlier]
    return float(np.mean(changes**2) * (len(residual) - 1) / (residual @ residual))


def _series(given: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, str]:
    """The values, their places in time, their groups if they have any, and what they are."""
    if is_results(given):
        (x, steps, series, source), size = _residuals(given), 0.0
    else:
        values, series, source = numeric_series(given).to_numpy(), None, "values"
        steps = np.flatnonzero(~np.isnan(values))
        x, size = values[steps] - values[steps].mean(), np.abs(values[steps]).max()
    if np.ptp(x) <= 1e-14 * size:
        raise InputError(f"The {source} are all equal, so they have no autocorrelation.")
    return x, steps, series, source


def _residuals(results: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, str]:
    try:
        fit = as_fit(results)
    except RegkitError:
        # Residuals are all that is needed here, so a model such as statsmodels' GLS will do.
        if not hasattr(results, "resid_pearson") or np.ndim(results.resid_pearson) != 1:
            raise
        return *own_residuals(results), None, "residuals"
    # A perfect fit leaves only rounding error.
    scatters = not fit.is_perfect and fit.pearson @ fit.pearson > 1e-12 * (fit.dispersion or 0)
    source = "residuals" if fit.series is None else f"{fit.standardized_name}s"
    return fit.pearson * scatters, fit.steps, fit.series, source
