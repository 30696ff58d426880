"""The covariance that a fit's tests and intervals use: classical, or a sandwich."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.linalg import null_space, pinvh
from scipy.special import chdtrc, fdtrc, ndtri, stdtrit

from regkit.common.display import Table
from regkit.common.messages import warn
from regkit.models.least_squares import LeastSquares, least_squares

Errors = Literal["classical", "HC0", "HC1", "HC2", "HC3"]
LEVERAGE_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}
_SINGULAR = 1e-11  # A share of the total variance that is no more than rounding error.


@dataclass(frozen=True)
class Combinations:
    """Linear combinations of a fit's coefficients. NaN for one that is not estimable."""

    estimate: np.ndarray
    se: np.ndarray
    df: np.ndarray
    scores: np.ndarray  # Their covariance is scores @ middle @ scores.T.
    middle: np.ndarray

    def table(self, level: float) -> Table:
        """A row for each, with Wald's test and interval."""
        t = self.estimate / np.where(self.se > 0, self.se, np.nan)
        margin = quantile(level, self.df) * self.se
        columns = {"estimate": self.estimate, "se": self.se, "df": self.df, "statistic": t}
        limits = {"lower": self.estimate - margin, "upper": self.estimate + margin}
        return Table(columns | {"p": f_tail(t**2, 1, self.df)} | limits)

    def cov(self, rows: np.ndarray) -> np.ndarray:
        return self.scores[rows] @ self.middle @ self.scores[rows].T


@dataclass(frozen=True)
class Covariance:
    """A covariance of `linear.effects`, the coefficients of an orthonormal basis.

    In that basis, neither the units of the columns nor their collinearity costs digits.
    """

    kind: str
    linear: LeastSquares  # For a logistic fit, the working problem.
    sandwich: Any  # A matrix; or None for the classical covariance, a multiple of the identity.
    df: float  # Of F's denominator. Infinite for chi-squared.
    t_df: float  # Of t. Infinite for z.
    error_variance: float  # Of a new case with weight 1.

    @property
    def se(self) -> np.ndarray:
        """Of the coefficients; NaN for an aliased one."""
        se = np.full(len(self.linear.coef), np.nan)
        se[self.linear.kept] = self.variance(np.eye(self.linear.rank)) ** 0.5
        return se

    @property
    def of_coefficients(self) -> np.ndarray:
        """The sandwich as a covariance matrix of the kept coefficients."""
        return self.linear.r_inverse @ self.sandwich @ self.linear.r_inverse.T

    def variance(self, X: np.ndarray) -> np.ndarray:
        """Of the linear predictor at these rows of the kept columns."""
        scores = X @ self.linear.r_inverse
        lengths = np.einsum("ij,ij->i", scores, scores)
        if self.sandwich is None:
            return self.error_variance * lengths
        variance = np.einsum("ij,ij->i", scores @ self.sandwich, scores)
        # Clustering in two ways can estimate a negative variance.
        noise = _SINGULAR * self.sandwich.trace() * lengths
        return np.where(variance < -noise, np.nan, np.abs(variance))

    def combinations(self, L: np.ndarray, coef: np.ndarray) -> Combinations:
        """A combination of the coefficients for each row of L, which has all the columns."""
        linear, kept = self.linear, self.linear.kept
        known = np.where(linear.estimable(L), 1, np.nan)
        L = L[:, kept] * known[:, None]
        middle = (
            self.error_variance * np.eye(linear.rank) if self.sandwich is None else self.sandwich
        )
        se = np.sqrt(self.variance(L))
        return Combinations(L @ coef[kept], se, self.t_df * known, L @ linear.r_inverse, middle)

    def wald(self, small: np.ndarray, large: np.ndarray) -> float:
        """Wald's chi-squared for what the columns `large` add to `small`. Both lie in the model."""
        return self.wald_in_basis(self.linear.coordinates(small), self.linear.coordinates(large))

    def wald_in_basis(self, small: np.ndarray, large: np.ndarray, adjusted: bool = False) -> float:
        """As `wald`, from the columns' coordinates.

        With `adjusted`, the rest of the model is taken to be zero, as in the type II tests of R's
        ``car::Anova``.
        """
        if not np.isfinite(self.sandwich).all():
            return np.nan
        inner, outer = (least_squares(X, self.linear.effects).basis for X in (small, large))
        added = outer.shape[1] - inner.shape[1]
        if not added:
            return 0.0
        tested = np.linalg.svd(outer - inner @ (inner.T @ outer))[0][:, :added]
        noise = _SINGULAR * self.sandwich.trace()
        if adjusted and outer.shape[1] < len(outer):
            rest = null_space(outer.T)
            inverse = pinvh(rest.T @ self.sandwich @ rest, atol=noise)
            tested = tested - rest @ inverse @ rest.T @ self.sandwich @ tested
        spread = tested.T @ self.sandwich @ tested
        if np.linalg.eigvalsh(spread)[0] <= noise:
            warn(
                f"The {self.kind} covariance cannot test {added} coefficients at once, so that "
                "test is NaN. There are too few clusters, or a level has a single case."
            )
            return np.nan
        estimate = self.linear.effects @ tested
        return float(estimate @ np.linalg.solve(spread, estimate))


def f_tail(F: Any, df: Any, df_error: Any) -> Any:
    """The p-value of F. With infinite `df_error`, that of the chi-squared F times `df`."""
    return np.where(np.isinf(df_error), chdtrc(df, np.multiply(F, df)), fdtrc(df, df_error, F))


def quantile(level: float, df: Any) -> Any:
    """The multiple of a standard error in a two-sided interval; z's if `df` is infinite."""
    return np.where(np.isinf(df), ndtri((1 + level) / 2), stdtrit(df, (1 + level) / 2))


def white(linear: LeastSquares, kind: str) -> np.ndarray:
    """White's estimator, or one of its small-sample forms."""
    if not linear.df:
        return np.full((linear.rank, linear.rank), np.nan)
    scaled = linear.weighted_residual / (1 - linear.leverage) ** (LEVERAGE_POWERS[kind] / 2)
    scores = linear.basis * scaled[:, None]
    return (linear.n / linear.df if kind == "HC1" else 1) * scores.T @ scores


def clustered(linear: LeastSquares, kind: str, codes: np.ndarray) -> np.ndarray:
    """The sandwich for errors that are correlated within clusters, which `codes` count from 0.

    HC2 and HC3 undo each cluster's leverage on itself, as they do each case's in `white`.
    """
    sizes, order = np.bincount(codes), np.argsort(codes, kind="stable")
    starts, count, power = sizes.cumsum() - sizes, len(sizes), LEVERAGE_POWERS[kind]
    meat, alone = np.zeros((linear.rank, linear.rank)), False
    for size in np.unique(sizes):  # Clusters of one size are stacked, and solved together.
        rows = order[starts[sizes == size, None] + np.arange(size)]
        basis, residual = linear.basis[rows], linear.weighted_residual[rows, None]
        if size < linear.rank:
            residual, lost = _deleveraged(basis @ basis.mT, residual, power)
            scores = basis.mT @ residual
        else:
            scores, lost = _deleveraged(basis.mT @ basis, basis.mT @ residual, power)
        meat, alone = meat + scores[..., 0].T @ scores[..., 0], alone or lost
    if alone:
        warn(
            "Some coefficients rest on a single cluster, as a cluster's own dummy does. Their "
            "standard errors are too small: do not use them, or means that involve them."
        )
    stata = count / (count - 1) * (linear.n - 1) / linear.df if linear.df else np.nan
    return meat * (stata if kind == "HC1" else 1)


def _deleveraged(hat: np.ndarray, vectors: np.ndarray, power: int) -> tuple[np.ndarray, bool]:
    """Each (I - hat)^(-power / 2) times its vector, and whether any leverage is 1."""
    # No leverage exceeds the trace, so a short series serves the many clusters with a small one.
    high = np.einsum("gii->g", hat) > 0.01
    result, term = vectors.copy(), vectors
    for step in range(5 * bool(power)):
        result += (term := hat @ term * ((power / 2 + step) / (step + 1)))
    leverage, axes = np.linalg.eigh(hat[high])
    lost = leverage > 1 - 1e-10
    factors = np.where(lost, 0, (1 - leverage * ~lost) ** (-power / 2))
    result[high] = axes @ (factors[..., None] * (axes.mT @ vectors[high]))
    return result, bool(lost.any())
