"""Array-level AR(1) fits and shrinkage, quick enough to redo at each move of a slider."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regkit.errors import InputError


@dataclass(frozen=True)
class SeriesFits:
    """A row for each series."""

    coef: np.ndarray
    se: np.ndarray
    sigma: np.ndarray
    rho: np.ndarray
    df: int | np.ndarray  # shaped as `se` when rho is estimated


def ar1_errors(noise: np.ndarray, rho: float) -> np.ndarray:
    """Turn independent noise into stationary AR(1) series of the same variance, along each row."""
    errors = np.array(noise, float)
    for time in range(1, errors.shape[-1]):
        errors[..., time] = rho * errors[..., time - 1] + np.sqrt(1 - rho**2) * errors[..., time]
    return errors


def ar1_gls(X: np.ndarray, Y: np.ndarray, rho: float | None = None) -> SeriesFits:
    """Fit each row of Y, an evenly spaced series, on the same X with AR(1) errors.

    `rho=0` is ordinary least squares. With None, each series gets its own REML estimate,
    with Satterthwaite's degrees of freedom.
    """
    if rho is not None and not -1 < rho < 1:
        raise InputError(f"rho must lie strictly between -1 and 1; got {rho!r}.")
    Y = np.atleast_2d(Y)
    n, p = X.shape
    ols = Y @ np.linalg.pinv(X).T
    E = Y - ols @ X.T
    # (1 - rho^2) times the inverse correlation matrix is a quadratic in rho; so is each product.
    XX = np.stack([X.T @ X, X[1:].T @ X[:-1] + X[:-1].T @ X[1:], X[1:-1].T @ X[1:-1]])
    XE = np.stack([E @ X, E[:, 1:] @ X[:-1] + E[:, :-1] @ X[1:], E[:, 1:-1] @ X[1:-1]])
    squares = E * E
    EE = np.stack([squares.sum(1), 2 * (E[:, 1:] * E[:, :-1]).sum(1), squares[:, 1:-1].sum(1)])
    grid = np.tanh(np.linspace(-3, 3, 41)) if rho is None else np.array([rho], float)

    def powers(r: np.ndarray) -> np.ndarray:
        return np.stack([np.ones_like(r), -r, r * r], axis=1) / (1 - r * r)[:, None]

    if rho is None:
        gram, cross = np.tensordot(powers(grid), XX, 1), np.tensordot(powers(grid), XE, 1)
        rss = powers(grid) @ EE - np.einsum("gsi,gsi->gs", cross @ np.linalg.inv(gram), cross)
        logdet = (n - 1) * np.log1p(-(grid**2)) + np.linalg.slogdet(gram)[1]
        grid = grid[((n - p) * np.log(rss) + logdet[:, None]).argmin(axis=0)]

    def solve(r: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The coefficients, their variances, the error variance and REML's log det."""
        inverse = np.linalg.inv(np.tensordot(powers(r), XX, 1))
        cross = (powers(r).T[..., None] * XE).sum(axis=0)
        step = (inverse @ cross[..., None])[..., 0]
        scale = ((powers(r).T * EE).sum(axis=0) - (step * cross).sum(axis=1)) / (n - p)
        logdet = (n - 1) * np.log1p(-r * r) - np.linalg.slogdet(inverse)[1]
        return ols + step, scale[:, None] * np.diagonal(inverse, axis1=1, axis2=2), scale, logdet

    df: int | np.ndarray = n - p
    if rho is None:
        # Newton's steps in Fisher's z finish the search, and leave the curvature that the df need.
        z, h = np.arctanh(grid), 0.01
        for _ in range(2):
            sides = [solve(np.tanh(z + side)) for side in (-h, 0, h)]
            left, middle, right = ((n - p) * np.log(side[2]) + side[3] for side in sides)
            rise = np.where(left + right > 2 * middle, left + right - 2 * middle, np.inf)
            z = z + np.clip(h * (left - right) / (2 * rise), -0.1, 0.1)
        change = np.log(sides[2][1] / sides[0][1]) / 2
        grid, df = np.tanh(z), np.maximum(1 / (1 / (n - p) + change**2 / rise[:, None]), 1)
    coef, variance, scale, _ = solve(grid)
    return SeriesFits(coef, np.sqrt(variance), np.sqrt(scale), np.broadcast_to(grid, len(Y)), df)


@dataclass(frozen=True)
class Shrinkage:
    """An entry for each group, in sorted order of the labels."""

    labels: np.ndarray
    means: np.ndarray
    weight: np.ndarray  # on the group's own mean; the rest goes to `overall`
    shrunk: np.ndarray
    overall: float  # the GLS estimate of the common mean


def shrink_means(y: ArrayLike, groups: ArrayLike, sd_between: float, sd_within: float) -> Shrinkage:
    """Predict each group's level in a random-intercept model whose variances are given."""
    if not (sd_between >= 0 and sd_within > 0):
        raise InputError("sd_within must be positive, and sd_between must not be negative.")
    labels, codes, sizes = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    means = np.bincount(codes, np.asarray(y, float)) / sizes
    precision = 1 / (sd_between**2 + sd_within**2 / sizes)
    overall = float(np.average(means, weights=precision))
    weight = sd_between**2 * precision
    return Shrinkage(labels, means, weight, overall + weight * (means - overall), overall)
