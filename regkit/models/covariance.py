"""The covariance that a fit's tests and intervals use, when it is not the classical one."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import null_space, pinvh
from scipy.special import chdtrc, fdtrc, ndtri, stdtrit

from regkit.common.arguments import check_choice
from regkit.common.messages import rows_named
from regkit.errors import InputError, RegkitWarning
from regkit.models.fit import LEVERAGE_POWERS, design_of, errors_of, is_glm, solution_of
from regkit.models.fit import require_errors as require_errors
from regkit.models.fit import with_errors_of as with_errors_of
from regkit.models.least_squares import LeastSquares, least_squares

_SINGULAR = 1e-11  # A share of the total variance that is no more than rounding error.


@dataclass(frozen=True)
class Sandwich:
    """A covariance of `linear.effects`, the coefficients of an orthonormal basis.

    In that basis, neither the units of the columns nor their collinearity costs digits.
    """

    kind: str
    linear: LeastSquares  # For a logistic fit, the working problem.
    matrix: np.ndarray
    df: float  # Of F's denominator. Infinite for chi-squared.
    t_df: float  # Of t. Infinite for z.
    error_variance: float  # Of a new case with weight 1.

    @property
    def se(self) -> np.ndarray:
        """Of the coefficients; NaN for an aliased one."""
        rows = np.eye(len(self.linear.coef))
        return np.where(np.isnan(self.linear.coef), np.nan, self.variance(rows) ** 0.5)

    def variance(self, X: np.ndarray) -> np.ndarray:
        """Of the linear predictor at these rows of a model matrix."""
        scores = X[:, self.linear.kept] @ self.linear.r_inverse
        variance = np.einsum("ij,ij->i", scores @ self.matrix, scores)
        # Clustering in two ways can estimate a negative variance.
        noise = _SINGULAR * self.matrix.trace() * np.einsum("ij,ij->i", scores, scores)
        return np.where(variance < -noise, np.nan, np.abs(variance))

    def quantile(self, level: float) -> float:
        """The multiple of a standard error in a two-sided interval."""
        share = (1 + level) / 2
        return float(ndtri(share) if np.isinf(self.t_df) else stdtrit(self.t_df, share))

    def wald(self, small: np.ndarray, large: np.ndarray, adjusted: bool = False) -> float:
        """Wald's chi-squared for what the columns `large` add to the columns `small`.

        Both lie in the model. With `adjusted`, the rest of the model is taken to be zero,
        as in the type II tests of R's ``car::Anova``.
        """
        if not np.isfinite(self.matrix).all():
            return np.nan
        inner, outer = (
            least_squares(self.linear.coordinates(X), self.linear.effects).basis
            for X in (small, large)
        )
        added = outer.shape[1] - inner.shape[1]
        if not added:
            return 0.0
        tested = np.linalg.svd(outer - inner @ (inner.T @ outer))[0][:, :added]
        noise = _SINGULAR * self.matrix.trace()
        if adjusted and outer.shape[1] < len(outer):
            rest = null_space(outer.T)
            inverse = pinvh(rest.T @ self.matrix @ rest, atol=noise)
            tested = tested - rest @ inverse @ rest.T @ self.matrix @ tested
        spread = tested.T @ self.matrix @ tested
        if np.linalg.eigvalsh(spread)[0] <= noise:
            warnings.warn(
                f"The {self.kind} covariance cannot test {added} coefficients at once, so that "
                "test is NaN. There are too few clusters, or a level has a single case.",
                RegkitWarning,
                stacklevel=4,
            )
            return np.nan
        estimate = self.linear.effects @ tested
        return float(estimate @ np.linalg.solve(spread, estimate))


def f_tail(F: Any, df: Any, df_error: Any) -> Any:
    """The p-value of F. With infinite `df_error`, that of the chi-squared F times `df`."""
    return np.where(np.isinf(df_error), chdtrc(df, np.multiply(F, df)), fdtrc(df, df_error, F))


def sandwich_of(fit: Any, errors: str | None = None) -> Sandwich | None:
    """The covariance asked for, or else the one that the fit carries. None means classical."""
    if errors is not None:
        check_choice("errors", errors, ["classical", *LEVERAGE_POWERS])
    kind = errors or errors_of(fit)
    if kind == "classical":
        return None
    solution = solution_of(fit)
    linear = solution.working if is_glm(fit) else solution
    df, variance = np.inf if is_glm(fit) else solution.df, solution.sigma**2
    if kind in LEVERAGE_POWERS:
        # Computed here, because for a logistic fit statsmodels gives HC0 under all four names.
        if LEVERAGE_POWERS[kind] and (alone := linear.leverage == 1).any():
            raise InputError(
                f"{kind} is undefined, as leverage is 1 in "
                f"{rows_named(design_of(fit).index[alone])}. Leave out those rows, or use HC1."
            )
        matrix = _white(linear, kind)
    else:
        carried = np.asarray(fit.cov_params())
        # statsmodels' own fits keep their aliased columns.
        to_basis = linear.r if len(carried) == linear.rank else linear.coordinates(linear.X)
        matrix = to_basis @ carried @ to_basis.T
        if kind.startswith("fixed"):
            df, variance = np.inf, fit.scale
        elif not is_glm(fit):
            df = getattr(fit, "df_resid_inference", df)  # One less than the number of clusters.
    # A fit also carries its choice of t or z, which its own summary shows.
    return Sandwich(kind, linear, matrix, df, df if errors or fit.use_t else np.inf, variance)


def _white(linear: LeastSquares, kind: str) -> np.ndarray:
    """White's estimator, or one of its small-sample forms."""
    if not linear.df:
        return np.full((linear.rank, linear.rank), np.nan)
    scaled = linear.weighted_residual / (1 - linear.leverage) ** (LEVERAGE_POWERS[kind] / 2)
    scores = linear.basis * scaled[:, None]
    return (linear.n / linear.df if kind == "HC1" else 1) * scores.T @ scores
