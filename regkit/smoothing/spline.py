"""Penalised regression splines.

The model is a polynomial plus terms b_k (x - knot_k)_+^degree, with `penalty` times the sum of the
squared b_k added to the residual sum of squares. It is computed in B-splines, which are sparse and
well conditioned.
"""

from dataclasses import dataclass
from math import factorial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize
from scipy.interpolate import BSpline

from regkit.common.arguments import check_choice, check_count, check_positive
from regkit.errors import InputError
from regkit.smoothing.local_fit import checked_pairs

MOST_KNOTS = 500
Penalty = float | Literal["reml", "gcv"]


@dataclass(frozen=True)
class SplineCurve:
    """Call it at any x; outside the data's range it gives NaN."""

    spline: BSpline
    knots: np.ndarray
    penalty: float
    df: float  # the trace of the hat matrix
    sigma: float
    fitted: np.ndarray
    covariance: np.ndarray  # of the spline's coefficients, in units of the error variance

    @property
    def scatter(self) -> tuple[float, float]:
        """The errors' standard deviation, and its degrees of freedom."""
        return self.sigma, len(self.fitted) - self.df

    def variance(self, at: np.ndarray) -> np.ndarray:
        """Of the curve, in those units. As in mgcv, it includes the penalty's average bias."""
        basis = BSpline.design_matrix(at, self.spline.t, self.spline.k, extrapolate=True)
        columns, values = (part.reshape(len(at), -1) for part in (basis.indices, basis.data))
        near = self.covariance[columns[:, :, None], columns[:, None, :]]
        return np.einsum("ij,ijk,ik->i", values, near, values)

    def __call__(self, at: ArrayLike) -> np.ndarray:
        return self.spline(at, extrapolate=False)


def spline_curve(
    x: ArrayLike,
    y: ArrayLike,
    penalty: Penalty = "reml",
    degree: int = 2,
    knots: int | ArrayLike | None = None,
) -> SplineCurve:
    check_count("degree", degree, 1, 3)
    x, y = checked_pairs(x, y)
    n, free = len(x), degree + 1
    inner = _place_knots(np.unique(x), knots, degree)
    edges = np.concatenate([[x.min()] * free, inner, [x.max()] * free])
    basis = BSpline.design_matrix(x, edges, degree, extrapolate=True)  # skips a slow range check
    size = basis.shape[1]
    pieces = BSpline(edges, np.eye(size), degree)(edges[degree:size], nu=degree)
    jumps = np.diff(pieces, axis=0) / factorial(degree)
    gram = (basis.T @ basis).toarray()

    # One decomposition makes both matrices diagonal, so that each penalty costs only O(knots).
    # Taking it from square roots keeps its accuracy when the knots are very unevenly spaced.
    values, vectors = linalg.eigh(gram)
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    unit = np.trace(gram) / size / np.median((jumps**2).sum(axis=1))
    q, r = linalg.qr(np.vstack([root, np.sqrt(unit) * jumps]), mode="economic")
    _, singular, turn = linalg.svd(q[size:])
    rough = np.concatenate([singular**2, np.zeros(free)])
    seen = np.maximum(1 - rough, 0)
    directions = linalg.solve_triangular(r, turn.T)
    centered = y - y.mean()
    scores, total = directions.T @ (basis.T @ centered), centered @ centered
    floor = total * 1e-14 + 1e-300

    def criterion(log_penalty: np.ndarray) -> np.ndarray:
        diagonal = seen + np.exp(log_penalty)[..., None] * rough
        explained = scores**2 / diagonal
        if penalty == "gcv":
            rss = np.maximum(total - (explained * (2 - seen / diagonal)).sum(-1), floor)
            return np.log(rss) - 2 * np.log(np.maximum(n - (seen / diagonal).sum(-1), 1e-8))
        deviance = (n - free) * np.log(np.maximum(total - explained.sum(-1), floor))
        return deviance + np.log(diagonal).sum(-1) - len(inner) * log_penalty

    if isinstance(penalty, str):
        check_choice("penalty, unless it is a number,", penalty, ["reml", "gcv"])
        grid = np.arange(-20, 10 - np.log(rough[-free - 1]), 0.25)  # GCV often has several minima
        start = grid[np.argmin(criterion(grid))]
        best = optimize.minimize_scalar(
            criterion, bounds=(start - 0.25, start + 0.25), options={"xatol": 1e-7}
        )
        chosen = float(np.exp(best.x) * unit)
    else:
        check_positive("penalty", penalty)
        chosen = float(penalty)
    diagonal = seen + chosen / unit * rough
    coef = directions @ (scores / diagonal) + y.mean()
    fitted, df = basis @ coef, float((seen / diagonal).sum())
    sigma = float(np.sqrt(((y - fitted) ** 2).sum() / max(n - df, 1e-8)))
    covariance = directions / diagonal @ directions.T
    return SplineCurve(BSpline(edges, coef, degree), inner, chosen, df, sigma, fitted, covariance)


def _place_knots(values: np.ndarray, knots: int | ArrayLike | None, degree: int) -> np.ndarray:
    if len(values) < degree + 2:
        raise InputError(
            f"A spline of degree {degree} needs {degree + 2} different values of x; "
            f"there are {len(values)}."
        )
    if knots is None:
        knots = int(np.clip(len(values) // 4, 1, 35))
    counted = isinstance(knots, int | np.integer)
    given = np.asarray(knots, float)
    count = int(given) if counted else given.size
    if not 1 <= count <= MOST_KNOTS:
        raise InputError(f"knots must number from 1 to {MOST_KNOTS}; got {count}.")
    if counted:
        return np.quantile(values, np.linspace(0, 1, count + 2)[1:-1])
    if not ((given > values[0]) & (given < values[-1])).all():
        raise InputError(f"knots must lie inside the range of x, {values[0]:g} to {values[-1]:g}.")
    return np.unique(given)
