"""Smoothers that take a formula and data. Their array-level cores are beside this file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regkit.common.display import Summarized, Table
from regkit.common.messages import warn
from regkit.errors import InputError, RegkitError
from regkit.formula.design import Design, as_table, build_design
from regkit.models.covariance import quantile
from regkit.models.fit import Weights
from regkit.models.interface import Interval
from regkit.models.threads import limit_threads
from regkit.smoothing.local_polynomial import KernelCurve
from regkit.smoothing.loess import LoessCurve, LoessSurface
from regkit.smoothing.spline import Penalty, spline_curve


@dataclass(repr=False)
class Smooth(Summarized):
    """A fitted smoother. Its settings (`span`, `bandwidth` and so on) are attributes."""

    method: str
    design: Design
    curve: Any
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        vars(self).update(self.settings)

    @property
    @limit_threads
    def df(self) -> float:
        """The effective degrees of freedom: the trace of the matrix that gives the fit."""
        return self.curve.df

    @property
    @limit_threads
    def fitted(self) -> pd.Series:
        return pd.Series(self.curve.fitted, self.design.index, name="fitted")

    fittedvalues = fitted

    @property
    def resid(self) -> pd.Series:
        return (self.design.y - self.fitted).rename("residual")

    def predict(self, new: Any) -> pd.Series:
        """The curve at the rows of a table, or at values of a lone predictor.

        It is NaN outside the range of the data. `rk.predict` adds a band.
        """
        new, at = self._points(new)
        return pd.Series(self.curve(at), new.index, name="fit")

    def predictions(self, new: Any, interval: Interval, level: float, weights: Weights) -> Table:
        """The table of `rk.predict`."""
        table, at = self._points(self.design.data if new is None else new)
        of_new = None
        if interval == "prediction":
            of_new = self.design.new_weights(None if new is None else table, weights)
        center, (lower, upper) = self.curve(at), self.limits(at, level, of_new)
        result = Table({"fit": center, "lower": lower, "upper": upper}, table.index)
        if np.isnan(center).any():
            result.attrs["note"] = "An empty row lacks a value, or lies outside the data's range."
        return result

    @limit_threads
    def limits(
        self, at: np.ndarray, level: float, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For the curve at these points or, given their weights, for new cases there."""
        if weights is not None and getattr(self.curve, "robust", False):
            raise InputError(
                "A prediction interval needs normal errors, and robust=True expects outliers. "
                "Ask for a confidence interval."
            )
        center, (sigma, df) = self.curve(at), self.curve.scatter
        if df < 1:
            raise InputError("This curve passes through its data, so it has no band. Smooth more.")
        variance = np.zeros(len(at)) if weights is None else 1 / weights
        if (inside := np.isfinite(center)).any():
            variance[inside] += self.curve.variance(at[inside])
        margin = quantile(level, df) * sigma * np.sqrt(variance)
        return center - margin, center + margin

    def _points(self, new: Any) -> tuple[pd.DataFrame, np.ndarray]:
        names, columns = _predictors(self.design)
        if not isinstance(new, pd.DataFrame | dict):
            if len(names) > 1 or names[0] not in self.design.data or np.ndim(new) > 1:
                raise InputError(f"Give predict a DataFrame with the columns for {names}.")
            new = {names[0]: new}
        new = as_table(new)
        at = self.design.matrix(new)[:, columns]
        return new, at[:, 0] if len(names) == 1 else at

    def _summary(self) -> list[str | pd.DataFrame]:
        shown = [
            f"{name} {len(value) if np.ndim(value) else format(value, '.4g')}"
            for name, value in self.settings.items()
        ]
        dropped = f" ({count} dropped)" if (count := len(self.design.dropped)) else ""
        return [
            f"{self.method} of {self.design.response} on {', '.join(self.design.terms)}: "
            f"{len(self.design.y)} cases{dropped}, {', '.join(shown)}"
        ]


@limit_threads
def loess(
    formula: str,
    data: pd.DataFrame,
    span: float = 0.75,
    degree: int = 2,
    *,
    weights: Weights = None,
    robust: bool = False,
) -> Smooth:
    """Smooth by local regression on the nearest cases, as R's ``loess`` does.

    A case at distance d has weight (1 - (d/h)³)³, where h is the window's radius.

    Parameters
    ----------
    formula, data
        A response and one to four numeric predictors.
    span
        The share of the cases in each window.
    degree
        Of the local polynomial: 0, 1 or 2.
    weights
        Case weights, as in `lm`.
    robust
        Give outliers less weight, as R's ``family = "symmetric"`` does.

    Returns
    -------
    Smooth
        With ``df``, ``fitted``, ``resid`` and ``predict(new)``.

    See Also
    --------
    predict, local_polynomial, penalized_spline

    References
    ----------
    Cleveland, Grosse and Shyu (1992), Local regression models, in Statistical Models in S.

    Examples
    --------
    >>> rk.loess("dist ~ speed", rk.load("cars")).predict([10, 20]).round(2).tolist()
    [21.87, 56.46]
    """
    design = build_design(formula, data, weights)
    X = design.X[:, _predictors(design)[1]]
    core: Callable[..., Any] = LoessCurve if X.shape[1] == 1 else LoessSurface
    with _naming(design):
        at = X[:, 0] if X.shape[1] == 1 else X
        curve = core(at, design.y, span, degree, weights=design.weights, robust=robust)
    if isinstance(curve, LoessCurve) and curve.widened:
        warn(
            f"With span={span:g} one value of {next(iter(design.terms))} fills a whole window, "
            "which was widened to reach the next values. For a smoother curve, raise the span."
        )
    method = "Robust loess" if robust else "Loess"
    return Smooth(method, design, curve, {"span": span, "degree": degree})


@limit_threads
def local_polynomial(
    formula: str, data: pd.DataFrame, bandwidth: float | None = None, degree: int = 1
) -> Smooth:
    """Smooth by local regression with Gaussian weights of a fixed width.

    A case at distance d has weight exp(-(d / bandwidth)² / 2).

    Parameters
    ----------
    formula, data
        A response and one numeric predictor.
    bandwidth
        The kernel's standard deviation, in the predictor's units. The default is the plug-in
        choice for a local line, as ``KernSmooth::dpill`` in R.
    degree
        Of the local polynomial, 0 to 3.

    Returns
    -------
    Smooth
        With ``bandwidth``, ``df``, ``fitted``, ``resid`` and ``predict(new)``.

    See Also
    --------
    predict, loess, penalized_spline

    References
    ----------
    Ruppert, Sheather and Wand (1995), JASA 90, 1257-1270.

    Examples
    --------
    >>> round(rk.local_polynomial("accel ~ times", rk.load("mcycle")).bandwidth, 3)
    1.445
    """
    design = build_design(formula, data)
    x = _lone_predictor(design, "local_polynomial")
    with _naming(design):
        curve = KernelCurve(x, design.y, bandwidth, degree)
    settings = {"bandwidth": curve.bandwidth, "degree": degree}
    return Smooth("Local polynomial", design, curve, settings)


@limit_threads
def penalized_spline(
    formula: str,
    data: pd.DataFrame,
    penalty: Penalty = "reml",
    degree: int = 2,
    knots: int | ArrayLike | None = None,
) -> Smooth:
    """Fit a spline with many knots, and a ridge penalty on how much it may change at each.

    It minimises RSS + penalty * sum(b²), where b are the coefficients of (x - knot)_+^degree.

    Parameters
    ----------
    formula, data
        A response and one numeric predictor.
    penalty
        "reml" or "gcv" to choose it from the data, or a number.
    degree
        Of the pieces: 1, 2 or 3.
    knots
        Their number or their places. The default is one for every four different values of x,
        up to 35, at the quantiles of those values.

    Returns
    -------
    Smooth
        With ``penalty``, ``df``, ``sigma``, ``knots``, ``fitted``, ``resid`` and ``predict(new)``.

    See Also
    --------
    predict, loess, local_polynomial

    References
    ----------
    Green and Silverman (1994), Nonparametric Regression and Generalized Linear Models.

    Examples
    --------
    >>> len(rk.penalized_spline("accel ~ times", rk.load("mcycle")).knots)
    23
    """
    design = build_design(formula, data)
    x = _lone_predictor(design, "penalized_spline")
    with _naming(design):
        curve = spline_curve(x, design.y, penalty, degree, knots)
    settings = {name: getattr(curve, name) for name in ("knots", "penalty", "df", "sigma")}
    return Smooth("Penalised spline", design, curve, {"degree": degree, **settings})


def _predictors(design: Design) -> tuple[list[str], list[int]]:
    if not design.terms:
        raise InputError('A smoother needs a predictor, as in "y ~ x".')
    for term, columns in design.terms.items():
        if len(columns) > 1 or design.columns[columns[0]] != term or ":" in term:
            raise InputError(
                f"A smoother takes numeric predictors joined by +, and {term} is not one. "
                "For a factor, smooth each group on its own."
            )
    return list(design.terms), [columns[0] for columns in design.terms.values()]


def _lone_predictor(design: Design, function: str) -> np.ndarray:
    names, columns = _predictors(design)
    if len(names) > 1:
        raise InputError(f"rk.{function} takes one predictor; got {names}. rk.loess takes more.")
    return design.X[:, columns[0]]


@contextmanager
def _naming(design: Design) -> Iterator[None]:
    """The cores know their variables only as x and y."""
    try:
        yield
    except RegkitError as error:
        names = ", ".join(design.terms)
        raise InputError(f"Cannot smooth {design.response} on {names}. {error}") from None
