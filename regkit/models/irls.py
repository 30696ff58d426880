"""Generalized linear models on arrays, by iteratively reweighted least squares."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regkit.models.blocks import row_blocks
from regkit.models.families import FAMILIES, Family, NegativeBinomial
from regkit.models.least_squares import LeastSquares
from regkit.models.solution import Solution
from regkit.models.theta import ThetaLikelihood

MOST_STEPS = 100
SAMPLED_FROM = 20_000  # Rows.
CONVERGED = 1e-10  # The fall in deviance that one more step promises, were each weight 1.


@dataclass(repr=False, eq=False)
class GlmSolution(Solution):
    """A fitted generalized linear model. Check ``separated`` before reading ``coef``."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    family: Family
    coef: np.ndarray
    eta: np.ndarray  # The linear predictor.
    steps: int
    diverging: np.ndarray  # For each column, whether its coefficient runs off to infinity.
    offset: np.ndarray  # It is part of eta.
    misfit = "deviance"  # The attribute that measures it.

    def __post_init__(self) -> None:
        self.n = len(self.y)
        self.kept = np.flatnonzero(~np.isnan(self.coef))
        self.rank = len(self.kept)
        self.df = self.n - self.rank
        self.sigma = 1.0  # The root of the dispersion.
        if self.family.quasi:
            self.sigma = np.sqrt(self.pearson @ self.pearson / self.df) if self.df else np.nan

    @property
    def separated(self) -> bool:
        """Whether the likelihood has no maximum at finite coefficients."""
        return bool(self.diverging.any())

    @property
    def is_perfect(self) -> bool:
        """Whether a dispersion is estimated, and from nothing but rounding error."""
        return self.family.quasi and bool(np.allclose(self.fitted, self.y, rtol=1e-8, atol=0))

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.family.mean(self.eta)

    @cached_property
    def _case_deviances(self) -> np.ndarray:
        shortfall = self.family.saturated(self.y) - self.family.kernel(self.y, self.eta)
        return np.maximum(2 * self.weights * shortfall, 0)

    @cached_property
    def deviance(self) -> float:
        return float(self._case_deviances.sum())

    @property
    def loglik(self) -> float:
        if self.family.quasi:  # It names a mean and a variance, but no distribution.
            return np.nan
        constant = self.family.constant(self.y, self.weights).sum()
        return float(self.weights @ self.family.kernel(self.y, self.eta) + constant)

    @cached_property
    def residual(self) -> np.ndarray:
        """Deviance residuals."""
        return np.sign(self.y - self.fitted) * np.sqrt(self._case_deviances)

    @cached_property
    def pearson(self) -> np.ndarray:
        gap, variance = self.family.gap_and_variance(self.y, self.eta)
        return gap * np.sqrt(self.weights / np.maximum(variance, 1e-300))

    @cached_property
    def working(self) -> LeastSquares:
        """The weighted least squares problem that the estimates solve."""
        response, weights = self.family.working(self.y, self.eta, self.weights)
        return LeastSquares(self.X, response - self.offset, weights, self.kept)

    @property
    def _deletion_residual(self) -> np.ndarray:
        return self.residual

    @cached_property
    def studentized(self) -> np.ndarray:
        extra = self.leverage * self.pearson**2 / self.remainder
        # As in R, the scatter of the other cases is the unit in all but these two families.
        unit = 1 if self.family.name in ("binomial", "poisson") else self.deleted_sigma
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.sign(self.residual) * np.sqrt(self._case_deviances + extra) / unit

    @cached_property
    def cooks(self) -> np.ndarray:
        return (self.pearson / self.remainder / self.sigma) ** 2 * self.leverage / self.rank

    def null(self, has_intercept: bool) -> "GlmSolution":
        """The fit with no predictors, but the same offset and theta."""
        X = np.ones((self.n, int(has_intercept)))
        return fit_glm(X, self.y, self.weights, self.family, self.offset)

    def gain_over(self, smaller: "GlmSolution") -> float:
        """The fall in deviance."""
        return max(smaller.deviance - self.deviance, 0.0) * (self.rank > smaller.rank)


def fit_glm(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    family: Family = FAMILIES["binomial"],
    offset: np.ndarray | None = None,
) -> GlmSolution:
    """Maximise the likelihood; by default, of a logistic model for 0/1 data or proportions.

    A negative binomial's theta is estimated if it is NaN, and otherwise held where it is.
    """
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float)
    offset = np.zeros(len(y)) if offset is None else offset
    start = _from_a_sample(X, y, weights, family, offset)
    if not (isinstance(family, NegativeBinomial) and np.isnan(family.theta)):
        return _newton(X, y, weights, family, offset, start)
    # Theta and the coefficients are nearly independent, so taking turns converges quickly.
    likelihood = ThetaLikelihood(y, weights)
    theta = likelihood.best(start.fitted) if start else 1.0
    solution = _newton(X, y, weights, replace(family, theta=theta), offset, start)
    for _ in range(MOST_STEPS):
        before, theta = theta, likelihood.best(solution.fitted, theta)
        if solution.separated or abs(theta - before) < 1e-7 * theta * (1 + theta / (1 + y.mean())):
            break
        solution = _newton(X, y, weights, replace(family, theta=theta), offset, solution)
    return solution


def _from_a_sample(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, family: Family, offset: np.ndarray
) -> GlmSolution | None:
    """The estimates from some rows of large data. Starting there saves about half of the steps."""
    if len(y) < SAMPLED_FROM + 500 * X.shape[1]:
        return None
    rows = slice(None, None, 17)
    rough = fit_glm(np.asfortranarray(X[rows]), y[rows], weights[rows], family, offset[rows])
    if rough.separated or rough.rank < X.shape[1]:
        return None
    eta = X @ rough.coef + offset
    # At a case far outside the sample, the estimates can be wild.
    if eta.min() < rough.eta.min() - 2 or eta.max() > rough.eta.max() + 2:
        return None
    return replace(rough, X=X, y=y, weights=weights, eta=eta, offset=offset)


def _newton(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    family: Family,
    offset: np.ndarray,
    start: GlmSolution | None = None,
) -> GlmSolution:
    coef, eta, height = np.zeros(X.shape[1]), family.start(y, weights), -np.inf
    kept, stalled = None, 0
    unit = (min(y.mean(), 1) if family.quasi else 1) or 1  # Only a quasi family's y can be tiny.
    blocks, (response, information) = row_blocks(len(y)), np.empty((2, len(y)))

    def height_at(eta: np.ndarray) -> float:
        return sum(weights[rows] @ family.kernel(y[rows], eta[rows]) for rows in blocks)

    if start:
        coef, eta, kept = np.nan_to_num(start.coef), start.eta, start.kept
        height = height_at(eta)
    for steps in range(1, MOST_STEPS + 1):
        for at in blocks:
            response[at], information[at] = family.working(y[at], eta[at], weights[at], newton=True)
        response -= offset
        problem = LeastSquares(X, response, information, kept)
        # Aliasing is settled at the first step. Later, weights near 0 leave it to rounding.
        kept, aliased = problem.kept, np.isnan(problem.coef)
        step, move = np.where(aliased, 0, problem.coef) - coef, problem.fitted + offset - eta
        promise = problem.weights @ (move**2 / weights)
        # At a maximum, the steps vanish with the gain. Under separation the gain vanishes while
        # each step still moves some case's linear predictor.
        moving = np.abs(move).max() > family.runaway
        floor = height - 1e-9 * (weights.mean() + abs(height))
        for _ in range(60):
            height = height_at(eta + move)
            if height >= floor:
                break
            step, move = step / 2, move / 2
        coef, eta = coef + step, eta + move
        stalled = stalled + 1 if promise < CONVERGED * unit and (start or steps > 1) else 0
        # A case far from the others may still move at a maximum, but not for three steps.
        if stalled >= (3 if moving else 1):
            break
    diverging = np.zeros(len(coef), dtype=bool)
    if moving:
        reach = np.abs(step) * np.abs(X).max(axis=0)
        diverging = reach > 1e-4 * reach.max()
    coef = np.where(aliased, np.nan, coef)
    return GlmSolution(X, y, weights, family, coef, eta, steps, diverging, offset)


def logistic_loglik(
    X: np.ndarray, y: np.ndarray, coef: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The binomial log-likelihood at ``coef``, or at each row of a grid of coefficients."""
    family = FAMILIES["binomial"]
    weights = np.ones(len(y)) if weights is None else weights
    return family.kernel(y, np.asarray(coef) @ X.T) @ weights + family.constant(y, weights).sum()
