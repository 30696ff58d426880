"""Scaled powers, and the power of one variable that best straightens its relation to another."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial
from scipy import special

from regkit.errors import InputError, InputTypeError
from regkit.models.fit import Results, design_from, linear_fit
from regkit.models.least_squares import UNEXPLAINED, least_squares, root_weights
from regkit.transform.power_profile import PowerEstimate, powers_from_logs, require_positive


def scaled_power(values: Any, power: float, *, normalize: bool = False) -> Any:
    """Compute (values ** power - 1) / power, which is the log at power 0.

    Parameters
    ----------
    values : number, array or Series
        Positive numbers. Missing values stay missing, and a Series stays a Series.
    power : float
    normalize : bool
        Multiply by the geometric mean to the power ``1 - power``, so that residual sums of
        squares can be compared between powers.

    See Also
    --------
    boxcox, predictor_power

    References
    ----------
    Box and Cox (1964), An analysis of transformations, JRSS B 26, 211-252.

    Examples
    --------
    >>> rk.scaled_power([1, 4, 9], 0.5).round(6).tolist()
    [0.0, 2.0, 4.0]
    """
    series = isinstance(values, pd.Series)
    name = str(values.name) if series and values.name is not None else "the variable"
    try:
        numbers = values.to_numpy(float, na_value=np.nan) if series else np.asarray(values, float)
        power = float(power)
    except (TypeError, ValueError):
        raise InputTypeError(f"rk.scaled_power needs numbers in {name}, and one power.") from None
    require_positive(numbers, name, values.index if series else None)
    result = special.boxcox(numbers, power)
    if normalize:
        result = result * np.exp((1 - power) * np.nanmean(np.log(numbers)))
    return pd.Series(result, values.index, name=values.name) if series else result


@dataclass(repr=False)
class PowerCurve(PowerEstimate):
    """A `PowerEstimate` for the curve y = a + b * scaled_power(x, power), with its `x` and `y`."""

    x: np.ndarray = field(kw_only=True)
    y: np.ndarray = field(kw_only=True)
    root: np.ndarray = field(kw_only=True)

    def curve(self, power: float, at: np.ndarray | None = None) -> np.ndarray:
        """The least-squares curve of y on this power of x alone, at `at` or else at each x."""
        middle = np.exp(np.log(self.x).mean())
        line = Polynomial.fit(special.boxcox(self.x / middle, power), self.y, 1, w=self.root)
        return line(special.boxcox(np.asarray(self.x if at is None else at) / middle, power))

    def _summary(self) -> list[str | pd.DataFrame]:
        powers = [self.power, -1, 0, 1]
        table = pd.DataFrame({"power": powers, "rss": self.rss(np.array(powers))})
        return [super()._summary()[0], table.set_axis(["best", "inverse", "log", "unchanged"])]


def straightening_power(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    others: np.ndarray | None = None,
    level: float = 0.95,
    name: str = "x",
) -> PowerCurve:
    """The power of `x` that best predicts `y`, on arrays. Each result is computed when read."""
    require_positive(x, name)
    root = root_weights(weights, len(x))
    fixed = np.ones((len(x), 1)) if others is None else np.column_stack([np.ones(len(x)), others])
    basis = least_squares(fixed, y, weights).basis
    target = y * root - basis @ ((y * root) @ basis)
    if len(np.unique(x)) < 3 or np.linalg.norm(target) <= 1e-12 * np.linalg.norm(y * root):
        raise InputError(
            f"Every power of {name} fits equally well. It needs at least three different values, "
            "and what it is plotted against must vary."
        )
    rss_of = partial(_rss, np.log(x), root, basis, target)
    return PowerCurve(name, len(x), rss_of, level, 2 * np.log(root).sum(), x=x, y=y, root=root)


def _rss(
    logs: np.ndarray, root: np.ndarray, basis: np.ndarray, target: np.ndarray, powers: np.ndarray
) -> np.ndarray:
    whole = powers_from_logs(logs, powers) * root
    rows = whole - whole @ basis @ basis.T
    squares = np.einsum("ij,ij->i", rows, rows)
    # A power that the other columns already hold adds nothing but rounding error.
    squares[squares <= UNEXPLAINED**2 * np.einsum("ij,ij->i", whole, whole)] = np.inf
    rows *= (rows @ target / squares)[:, None]
    rows -= target
    return np.einsum("ij,ij->i", rows, rows)


def inverse_response(fit: Results, *, level: float = 0.95) -> PowerCurve:
    """Find the power of the response that is most nearly linear in the fitted values.

    It fits ``fitted = a + b * scaled_power(y, power)`` by least squares, as R's
    ``car::inverseResponsePlot`` does, except that a weighted fit's curve has the same weights.

    Parameters
    ----------
    fit
        A least-squares fit with a positive response.
    level : float
        The level of the interval, which is only a guide: fitted values are not independent.

    Returns
    -------
    PowerCurve
        With `power`, ``rss(powers)``, ``curve(power)``, the response `x` and the fitted values `y`.

    See Also
    --------
    boxcox, predictor_power

    References
    ----------
    Weisberg (2014), Applied Linear Regression, 4th edition.

    Examples
    --------
    >>> round(rk.inverse_response(rk.lm("dist ~ speed", rk.load("cars"))).power, 1)
    0.4
    """
    linear = linear_fit(fit, "inverse_response")
    design, fitted = linear.design, linear.solution.fitted
    design.refuse_offset("A power of the response would change its scale, so fit without it.")
    require_positive(design.y, design.response, design.index)
    return straightening_power(design.y, fitted, design.weights, level=level, name=design.response)


def predictor_power(
    formula: str | Results,
    data: pd.DataFrame | None = None,
    predictor: str | None = None,
    *,
    level: float = 0.95,
) -> PowerCurve:
    """Find the power of a predictor that gives the least residual sum of squares.

    It fits ``y = a + b * scaled_power(x, power)``, as R's ``car::invTranEstimate`` does.

    Parameters
    ----------
    formula : str or fit
        Such as ``"y ~ x"``, or a least-squares fit.
    data : DataFrame
        Needed with a formula.
    predictor : str, optional
        The term to transform, if there are several. The others stay as they are.
    level : float
        The interval's confidence level.

    Returns
    -------
    PowerCurve
        With `power`, `interval`, `se`, `rounded`, `tests`, `profile` and ``rss(powers)``.

    See Also
    --------
    boxcox, inverse_response

    References
    ----------
    Weisberg (2014), Applied Linear Regression, 4th edition.

    Examples
    --------
    >>> rk.predictor_power("log(brain) ~ body", rk.load("mammals")).rounded
    0.0
    """
    design = design_from(formula, data, None, "predictor_power")
    numeric = [term for term, columns in design.terms.items() if len(columns) == 1]
    if predictor is None and len(numeric) == 1:
        predictor = numeric[0]
    if predictor not in numeric:
        raise InputError(
            f"predictor= must name the numeric term to transform, one of {numeric}; "
            f"got {predictor!r}."
        )
    if not design.has_intercept:
        raise InputError("A scaled power needs an intercept. Remove the 0 or -1 from the formula.")
    (column,) = design.terms[predictor]
    require_positive(design.X[:, column], predictor, design.index)
    return straightening_power(
        design.X[:, column],
        design.net_y,
        design.weights,
        others=np.delete(design.X, column, axis=1),
        level=level,
        name=predictor,
    )
