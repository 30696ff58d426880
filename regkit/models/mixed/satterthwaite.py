"""What it costs to have estimated the covariance parameters.

A squared standard error v is treated as a multiple of a chi-squared variable, whose degrees of
freedom are 2 / Var(log v) (Satterthwaite). The delta method gives that variance. With sigma
profiled out, it is 2 / (residual df) plus g' A g: g is the slope of log v in the other parameters,
and A, their covariance, is twice the inverse of the deviance's Hessian.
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

    variance: np.ndarray  # by the usual formula
    df: np.ndarray
    drift: np.ndarray


class Satterthwaite:
    """For the maximum `theta` of a likelihood. Nothing is computed until it is asked for."""

    def __init__(self, likelihood: Likelihood, theta: np.ndarray) -> None:
        self.likelihood, self.theta = likelihood, theta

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
        spread = ((slopes[1] / np.where(variance == 0, 1, variance)) ** 2).sum(axis=0)
        df = 1 / (1 / (fit.df if fit.q else fit.n - fit.p) + spread / 2)
        # As a correlation runs to 1 the delta method fails, and would give no df at all.
        df = np.maximum(df, 1) if fit.correlation.size else df
        return Uncertainty(variance, df, np.sqrt(2) * slopes[0])

    @cached_property
    def coefficients(self) -> Uncertainty:
        return self.uncertainty(np.eye(self.likelihood.p))

    def f_test(self, L: np.ndarray, coef: np.ndarray, cov: np.ndarray) -> tuple[float, float]:
        """F for L beta = 0 and its denominator's df, which match F's mean as lmerTest's do."""
        _, roots, turn = np.linalg.svd(np.linalg.cholesky(L @ cov @ L.T).T)
        rows = turn @ L
        df = self.uncertainty(rows).df
        pooled = 2 + 1 / np.mean(1 / (df - 2)) if df.min() > 2 else df.min()
        return float(np.mean((rows @ coef / roots) ** 2)), float(pooled)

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
