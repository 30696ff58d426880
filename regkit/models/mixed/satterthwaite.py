"""What it costs to have estimated the covariance parameters.

A squared standard error v is treated as a multiple of a chi-squared variable, whose degrees of
freedom are 2 / Var(log v) (Satterthwaite). The delta method gives that variance. With sigma
profiled out, it is 2 / (residual df) plus g' A g: g is the slope of log v in the other parameters,
and A, their covariance, is twice the inverse of the deviance's Hessian.

A fit that estimates many weights is *widened*. Errors in the weights add to its covariance, as in
Kenward and Roger's method. That term is only the first of a series, so the df are reduced too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regkit.models.mixed.correlation import Unstructured
from regkit.models.mixed.likelihood import Likelihood

STEP = 2e-3  # in the units of Likelihood.directions
FLAT = 1e-4  # a curvature that leaves a standard error of over 100 such units


@dataclass(frozen=True)
class Uncertainty:
    """A column for each estimate.

    D'D, for D = `drift`, is the covariance that errors in the parameters add. It counts them twice:
    the estimates vary more than the usual formula says (Kackar and Harville), and that formula, at
    the estimated parameters, is too small by as much again.
    """

    variance: np.ndarray
    df: np.ndarray
    drift: np.ndarray


class Satterthwaite:
    """For the maximum `theta` of a likelihood. Nothing is computed until it is asked for."""

    def __init__(self, likelihood: Likelihood, theta: np.ndarray, widened: bool) -> None:
        self.likelihood, self.theta, self.widened = likelihood, theta, widened
        self.residual_df = likelihood.df if likelihood.q else likelihood.n - likelihood.p

    def uncertainty(
        self, X: np.ndarray, Z: np.ndarray | None = None, codes: np.ndarray | None = None
    ) -> Uncertainty:
        """For each row's x'beta, or x'beta + z'b with the effects b of the group in `codes`."""
        fit, (steps, errors) = self.likelihood, self._axes
        variance = fit.prediction(self.theta, X, Z, codes)[1]
        slopes = np.zeros((2, len(steps), len(X)))  # of the estimates and of their variances
        for axis, step in enumerate(steps):
            up, down = (fit.prediction(self.theta + side, X, Z, codes) for side in (step, -step))
            slopes[:, axis] = np.subtract(up, down) * errors[axis] / (2 * STEP)
        drift, unit = np.sqrt(2) * slopes[0], np.where(variance == 0, 1, variance)
        df = 1 / (1 / self.residual_df + ((slopes[1] / unit) ** 2).sum(axis=0) / 2)
        # As a correlation runs to 1 the delta method fails, and would give no df at all.
        df = np.maximum(df, 1) if fit.correlation.size else df
        # How far a group is shrunk always depends much on the estimated variances.
        added = (drift**2).sum(axis=0) * (self.widened or Z is not None)
        df = _reduced(df, added / unit) if self.widened else df
        return Uncertainty(variance + added, df, drift)

    @cached_property
    def coefficients(self) -> Uncertainty:
        return self.uncertainty(np.eye(self.likelihood.p))

    def f_test(self, L: np.ndarray, coef: np.ndarray, cov: np.ndarray) -> tuple[float, float]:
        """F for L beta = 0 and its denominator's df, which match F's mean as lmerTest's do."""
        if self.widened and len(L) > 1:
            return self._scaled_f_test(L, coef, cov)
        _, roots, turn = np.linalg.svd(np.linalg.cholesky(L @ cov @ L.T).T)
        rows = turn @ L
        df = self.uncertainty(rows).df
        pooled = 2 + 1 / np.mean(1 / (df - 2)) if df.min() > 2 else df.min()
        return float(np.mean((rows @ coef / roots) ** 2)), float(pooled)

    def _scaled_f_test(
        self, L: np.ndarray, coef: np.ndarray, cov: np.ndarray
    ) -> tuple[float, float]:
        """Errors in the shape of the covariance make F too large on average, so it is scaled down.

        The covariance is matched to a Wishart matrix times a chi-squared variable, by Kenward and
        Roger's sums A1 and A2. Like their test, this is exact for ANOVA and for Hotelling's T².
        """
        k, estimate, widened = len(L), L @ coef, L @ cov @ L.T
        plain, slopes = (L @ matrix @ L.T for matrix in self._plain_cov)
        slopes = np.linalg.solve(plain, slopes)
        a1 = (np.einsum("aii->a", slopes) ** 2).sum() + 2 * k * k / self.residual_df
        a2 = np.einsum("aij,aji", slopes, slopes) + 2 * k / self.residual_df
        added = np.linalg.solve(plain, widened).trace() / k - 1
        df = _reduced(2 * k * (k + 2) / (a1 + 2 * a2), added)
        left = max(df - 2 * (k * a2 - a1) / (a1 + 2 * a2), 1)
        return float(left / df * estimate @ np.linalg.solve(widened, estimate) / k), float(left)

    @cached_property
    def _plain_cov(self) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients' usual covariance, and its change for each axis's standard error."""
        at, (steps, errors) = self.likelihood.estimates, self._axes
        cov = at(self.theta).cov
        changes = [at(self.theta + step).cov - at(self.theta - step).cov for step in steps]
        return cov, np.reshape(changes, (-1, *cov.shape)) * errors[:, None, None] / (2 * STEP)

    @cached_property
    def _axes(self) -> tuple[np.ndarray, np.ndarray]:
        """A short step along each axis of the parameters' errors, and its standard error."""
        steps = STEP * self.likelihood.directions(self.theta)
        if not len(steps):
            return steps, np.zeros(0)
        curvature, axes = np.linalg.eigh(self._hessian(steps) / STEP**2)
        # Along a flat axis the model does not change: two parameters describe the same thing.
        curved = curvature > FLAT
        return axes.T[curved] @ steps, np.sqrt(2 / curvature[curved])

    def _hessian(self, steps: np.ndarray) -> np.ndarray:
        fit, theta = self.likelihood, self.theta
        if isinstance(structure := fit.correlation, Unstructured) and not fit.q:
            changes = [
                fit.gradient(theta + step, structure) - fit.gradient(theta - step, structure)
                for step in steps
            ]
            hessian = np.array(changes) @ steps.T
            return (hessian + hessian.T) / 4
        # rises[i, j] is for steps i and j together. This order reuses each pass over the rows.
        rises, least = np.zeros((len(steps), len(steps))), fit.deviance(theta)
        for i, step in enumerate(steps):
            for sign in 1, -1:
                for j, both in enumerate([*(step + steps[:i]), step]):
                    rises[i, j] += fit.deviance(theta + sign * both) - least
        alone = rises.diagonal()
        lower = np.tril(rises - alone - alone[:, None], -1) / 2
        return lower + lower.T + np.diag(alone)


def _reduced(df: np.ndarray, added: np.ndarray) -> np.ndarray:
    """The df of a variance that was widened by the share `added` of itself.

    The rule was chosen by simulation, and checked on other designs: see benchmarks/intervals.py.
    Its two limits spare the rare sample in which much is added from a needlessly long interval.
    """
    return np.maximum(df / np.minimum(1 + 3 * added, 3), np.clip(df, 1, 3))
