"""Quick refits of a generalized linear model, for searches and for resampling."""

import numpy as np

from regkit.models.families import Family, NegativeBinomial
from regkit.models.irls import GlmSolution, fit_glm
from regkit.models.least_squares import LEAST_INFORMATION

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
        own = weights[rows]
        gram = (basis.T * (own * curvature)[:, None]) @ basis
        values = np.linalg.eigvalsh(gram)
        sound = values[:, 0] > LEAST_INFORMATION * values[:, -1]
        gram[~sound] = np.eye(basis.shape[1])
        pull = (own * (curvature * (eta - offset) + gap)) @ basis
        found = np.linalg.solve(gram, pull[..., None])[..., 0]
        before, eta = eta, found @ basis.T + offset
        move = np.where(sound, np.abs(eta - before).max(axis=1), np.inf)
        coef[rows[move < SETTLED]] = found[move < SETTLED]
        going = (move >= SETTLED) & (move < 30)
        rows, eta = rows[going], eta[going]
        if not len(rows):
            break
    return coef


def reweighted(solution: GlmSolution, counts: np.ndarray) -> np.ndarray:
    """The unaliased coefficients when case i occurs ``counts[r, i]`` times, for each row r.

    They are NaN if they are not all determined, and infinite where they run off by separation.
    """
    X, y, offset = solution.X[:, solution.kept], solution.y, solution.offset
    family, weights = solution.family.afresh(), counts * solution.weights
    to_coef = solution.working.r_inverse
    coef = quick_fits((to_coef.T @ X.T).T, y, weights, family, offset, solution.eta) @ to_coef.T
    for row in np.flatnonzero(np.isnan(coef[:, 0])):
        used = counts[row] > 0
        fit = fit_glm(X[used], y[used], weights[row, used], family, offset[used])
        if fit.rank == solution.rank:
            coef[row] = np.where(fit.diverging, np.copysign(np.inf, fit.coef), fit.coef)
    return coef
