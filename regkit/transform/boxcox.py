"""The Box-Cox power of a response, by maximum likelihood."""

from functools import partial

import numpy as np
import pandas as pd

from regkit.errors import InputError, InputTypeError
from regkit.models.fit import Results, linear_fit
from regkit.models.least_squares import least_squares, root_weights
from regkit.models.threads import limit_threads
from regkit.transform.power_profile import PowerEstimate, powers_from_logs, require_positive


@limit_threads
def boxcox(fit: Results, *, level: float = 0.95) -> PowerEstimate:
    """Find the power of the response that best suits a normal linear model.

    It maximises -(n/2) log RSS, where the response is ``scaled_power(y, power, normalize=True)``.

    Parameters
    ----------
    fit
        A least-squares fit with a positive response. Fit ``"x ~ 1"`` to transform one variable.
    level : float
        The interval's confidence level.

    Returns
    -------
    PowerEstimate
        With `power`, `interval`, `se`, `rounded`, `tests` and `profile`.

    See Also
    --------
    inverse_response, boxcox_joint, scaled_power

    References
    ----------
    Box and Cox (1964), An analysis of transformations, JRSS B 26, 211-252.

    Examples
    --------
    >>> round(rk.boxcox(rk.lm("dist ~ speed", rk.load("cars"))).power, 3)
    0.431
    """
    if isinstance(fit, pd.Series | np.ndarray | list):
        name = getattr(fit, "name", None)
        name = name if isinstance(name, str) and name.isidentifier() else "x"
        raise InputTypeError(
            "rk.boxcox needs a linear fit, not a column of numbers. For one variable, fit "
            f"only an intercept: rk.boxcox(rk.lm('{name} ~ 1', data))."
        )
    design = linear_fit(fit, "boxcox").design
    design.refuse_offset("A power of the response would change its scale, so fit without it.")
    require_positive(design.y, design.response, design.index)
    return response_power(design.X, design.y, design.weights, level=level, name=design.response)


def response_power(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    level: float = 0.95,
    name: str = "y",
) -> PowerEstimate:
    """`boxcox` on arrays; `X` includes any column of ones. Each result is computed when read."""
    require_positive(y, name)
    root = root_weights(weights, len(y))
    basis = least_squares(X, y, weights).basis
    if np.ptp(y) <= 1e-14 * y.max() or len(y) < basis.shape[1] + 2:
        raise InputError(
            f"Every power of {name} fits equally well. It must vary, and there must be at least "
            "two more cases than coefficients."
        )
    has_constant = np.linalg.norm(root - basis @ (root @ basis)) < 1e-9 * np.linalg.norm(root)
    rss_of = partial(_rss, np.log(y), root, basis, bool(has_constant))
    return PowerEstimate(name, len(y), rss_of, level, 2 * np.log(root).sum())


def _rss(
    logs: np.ndarray, root: np.ndarray, basis: np.ndarray, has_constant: bool, powers: np.ndarray
) -> np.ndarray:
    rows = powers_from_logs(logs, powers, shift=has_constant) * root
    rows -= rows @ basis @ basis.T
    return np.einsum("ij,ij->i", rows, rows)
