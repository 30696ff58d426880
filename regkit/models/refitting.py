"""Quick refits of a model, for searches and for resampling."""

from typing import Any

import numpy as np

from regkit.models.families import Family, NegativeBinomial
from regkit.models.irls import GlmSolution, fit_glm
from regkit.models.least_squares import LEAST_INFORMATION, LeastSquares

MOST_STEPS = 10
SETTLED = 1e-5  # The next step in the linear predictor would be about the square of this.


def quick_fits(
    basis: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    family: Family,
    offset: np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """Coefficients for each row of weights, by Newton's method from a nearby linear predictor.

    `basis` must be well conditioned. A fit that is at all hard is left as NaN, for `fit_glm`.
    """
    coef = np.full((len(weights), basis.shape[1]), np.nan)
    if not coef.size or isinstance(family, NegativeBinomial):  # It has theta to estimate too.
        return coef
    rows, eta = np.arange(len(weights)), start[None]
    for _ in range(MOST_STEPS):
        gap, curvature = family.gap_and_curvature(y, eta)
        found = _solve_each(basis, weights[rows], curvature, curvature * (eta - offset) + gap)
        before, eta = eta, found @ basis.T + offset
        move = np.abs(eta - before).max(axis=1)
        coef[rows[move < SETTLED]] = found[move < SETTLED]
        going = (move >= SETTLED) & (move < 30)
        rows, eta = rows[going], eta[going]
        if not len(rows):
            break
    return coef


def _solve_each(basis: np.ndarray, weights: np.ndarray, curvature: Any, pull: Any) -> np.ndarray:
    """The normal equations' solution for each row of weights; NaN if they do not determine it."""
    p, scaled = basis.shape[1], np.multiply(weights, curvature, dtype=float)
    if len(weights) > p:  # Many rows repay the products of each pair of columns, formed once.
        gram = np.empty((len(weights), p, p))
        for j in range(p):
            gram[:, j, j:] = gram[:, j:, j] = scaled @ (basis[:, j:] * basis[:, j, None])
    else:
        gram = (basis.T * scaled[:, None]) @ basis
    # Only a small determinant can hide an eigenvalue that is tiny beside their mean.
    mean = np.einsum("bii->b", gram) / p + 1e-300
    singular = np.linalg.slogdet(gram)[1] < np.log(1e-6) + p * np.log(mean)
    singular[singular] = (
        np.linalg.eigvalsh(gram[singular])[:, 0] < LEAST_INFORMATION * mean[singular]
    )
    gram[singular] = np.eye(p)
    found = np.linalg.solve(gram, ((weights * pull) @ basis)[..., None])[..., 0]
    return np.where(singular[:, None], np.nan, found)


def reweighted(solution: LeastSquares | GlmSolution, counts: np.ndarray) -> np.ndarray:
    """The unaliased coefficients when case i occurs ``counts[r, i]`` times, for each row r.

    They are NaN if they are not all determined, and infinite where they run off by separation.
    """
    to_coef = solution.working.r_inverse
    if isinstance(solution, LeastSquares):
        shifts = _solve_each(solution.basis, counts, 1, solution.weighted_residual)
        return solution.coef[solution.kept] + shifts @ to_coef.T
    X, y, offset = solution.X[:, solution.kept], solution.y, solution.offset
    family, weights = solution.family.afresh(), counts * solution.weights
    coef = quick_fits((to_coef.T @ X.T).T, y, weights, family, offset, solution.eta) @ to_coef.T
    for row in np.flatnonzero(np.isnan(coef[:, 0])):
        used = counts[row] > 0
        fit = fit_glm(X[used], y[used], weights[row, used], family, offset[used])
        if fit.rank == solution.rank:
            coef[row] = np.where(fit.diverging, np.copysign(np.inf, fit.coef), fit.coef)
    return coef
