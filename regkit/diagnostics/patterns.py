"""Tests for patterns in residuals, on arrays. `findings` decides what they add up to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special, stats

from regkit.diagnostics.autocorrelation import Pairs
from regkit.models.least_squares import ALIASED, orthonormal_basis


@dataclass(frozen=True)
class Residuals:
    """Residuals of equal variance, and an orthonormal basis of the columns that were fitted.

    `variance` is given when the model fixes it, as a logistic model does.
    """

    values: np.ndarray
    basis: np.ndarray
    variance: float | None = None

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, variance: float | None = None) -> "Residuals":
        lengths = np.linalg.norm(X, axis=0)
        basis = orthonormal_basis(X / np.where(lengths > 0, lengths, 1), ALIASED)
        return cls(y - basis @ (basis.T @ y), basis, variance)

    @property
    def df(self) -> int:
        return len(self.values) - self.basis.shape[1]

    @cached_property
    def rss(self) -> float:
        return float(self.values @ self.values)

    @cached_property
    def leverage(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.basis, self.basis)

    def adding(self, columns: np.ndarray) -> "Residuals":
        lengths = np.linalg.norm(columns, axis=0)
        columns = columns / np.where(lengths > 0, lengths, 1)
        return self._refitted(np.column_stack([self.basis, columns]), self.values)

    def only(self, rows: np.ndarray) -> "Residuals":
        return self._refitted(self.basis[rows], self.values[rows])

    def times(self, factor: np.ndarray) -> "Residuals":
        return self._refitted(self.basis * (factor / factor.max())[:, None], self.values * factor)

    def _refitted(self, columns: np.ndarray, y: np.ndarray) -> "Residuals":
        """What is left of a column, or of a perfect fit, may be rounding error: that is dropped."""
        basis = orthonormal_basis(columns)
        left = y - basis @ (basis.T @ y)
        return Residuals(left * (left @ left > 1e-16 * self.rss), basis, self.variance)

    def two_sided(self, t: np.ndarray, df: int) -> np.ndarray:
        """P-values of t statistics, or of z statistics if the variance is known."""
        return 2 * (special.ndtr(-np.abs(t)) if self.variance else special.stdtr(df, -np.abs(t)))


@dataclass(frozen=True)
class Pattern:
    """How surprising a pattern is (`p`), and how large it is."""

    p: float = 1.0
    size: float = 0.0
    along: str | None = None  # A predictor, or None for the fitted values or the order of the rows.


def bend(residuals: Residuals, column: np.ndarray) -> Pattern:
    """Test one more column, such as a square. Size: the share of the RSS that it explains."""
    new = column - residuals.basis @ (residuals.basis.T @ column)
    if residuals.df < 2 or residuals.rss <= 0 or new @ new <= 1e-14 * (column @ column):
        return Pattern()
    gain = (new @ residuals.values) ** 2 / (new @ new)
    variance = residuals.variance or max(residuals.rss - gain, 1e-12 * gain) / (residuals.df - 1)
    p = residuals.two_sided(np.sqrt(gain / variance), residuals.df - 1)
    return Pattern(float(p), float(gain / residuals.rss))


def rank_scale(x: np.ndarray) -> np.ndarray:
    """Ranks from -1/2 to 1/2, on which a skewed variable's few far cases have no special pull."""
    return (stats.rankdata(x) - 0.5) / len(x) - 0.5


def fan(residuals: Residuals, z: np.ndarray) -> Pattern:
    """Test log SD = a + b z by restricted likelihood. Size: b.

    In small samples this finds far more than the score test of Breusch and Pagan.
    """
    e, basis, df = residuals.values, residuals.basis, residuals.df
    if df < 5 or residuals.rss <= 0 or np.ptp(z) == 0:
        return Pattern()
    z = z - z.mean()

    def deviance(slope: float) -> float:
        weighted = np.exp(-2 * slope * z) * basis.T
        gram, moment = weighted @ basis, weighted @ e
        rss = np.exp(-2 * slope * z) @ e**2 - moment @ np.linalg.solve(gram, moment)
        return df * np.log(max(rss, 1e-12 * residuals.rss)) + np.linalg.slogdet(gram)[1]

    best = optimize.minimize_scalar(deviance, bounds=(-6, 6), options={"xatol": 0.02})
    # Heavy tails inflate the statistic by a known factor, and must not pass for a fan.
    even = residuals.times(np.exp(-best.x * z)).values
    if not even.any():
        return Pattern()
    inflation = max(1.0, (np.mean(even**4) / np.mean(even**2) ** 2 - 1) / 2 - 4 / np.sqrt(df))
    ratio = max(deviance(0.0) - best.fun, 0.0) / inflation
    return Pattern(float(special.chdtrc(1, ratio)), float(best.x))


def runs(residuals: Residuals, neighbours: Pairs | None = None) -> Pattern:
    """Durbin and Watson's test for positive serial correlation. Size: the lag-1 correlation.

    The null distribution is the beta with the statistic's exact mean and variance.
    `neighbours` are the pairs of cases to compare; by default, each row and the next.
    """
    e, df, n = residuals.values, residuals.df, len(residuals.values)
    earlier, later = neighbours or (np.arange(n - 1), np.arange(1, n))
    pairs = len(earlier)
    if min(df, pairs) < 5 or residuals.rss <= 0:
        return Pattern()
    steps = residuals.basis[later] - residuals.basis[earlier]
    inner, second = steps.T @ steps, np.zeros_like(residuals.basis)
    second[later] += steps
    second[earlier] -= steps
    links = np.bincount(np.r_[earlier, later])
    trace = 2 * pairs - np.trace(inner)
    trace_of_square = links @ links + 2 * pairs - 2 * np.sum(second**2) + np.sum(inner**2)
    mean = trace / df / 4
    variance = 2 * (trace_of_square - trace**2 / df) / (df * (df + 2)) / 16
    if variance < 1e-12:  # The model fixes the statistic, as when it has a level for each pair.
        return Pattern()
    total = mean * (1 - mean) / variance - 1
    statistic = np.sum((e[later] - e[earlier]) ** 2) / residuals.rss
    p = special.betainc(mean * total, (1 - mean) * total, statistic / 4)
    correlation = e[later] @ e[earlier] / residuals.rss * (n - 1) / pairs
    return Pattern(float(p), float(min(correlation, 1)))


def alone(residuals: Residuals) -> np.ndarray:
    """Each case's p-value against the fit to all the others."""
    room = 1 - residuals.leverage
    squared = np.divide(residuals.values**2, room, out=np.zeros_like(room), where=room > 1e-8)
    if residuals.df < 2 or residuals.rss <= 0:
        return np.ones_like(room)
    rest = np.maximum(residuals.rss - squared, 1e-12 * residuals.rss) / (residuals.df - 1)
    return residuals.two_sided(np.sqrt(squared / (residuals.variance or rest)), residuals.df - 1)


def together(residuals: Residuals, group: np.ndarray) -> np.ndarray:
    """P-values of a group's cases against the fit without the group: they cannot hide each other.

    `group` is a mask. Other cases get 1, as do all if the rest cannot determine the fit.
    """
    p = np.ones(len(group))
    inside, e = residuals.basis[group], residuals.values[group]
    gram = np.eye(inside.shape[1]) - inside.T @ inside
    df = residuals.df - len(e)
    if df < 3 or not inside.size or np.linalg.eigvalsh(gram)[0] < 1e-8:
        return p
    reach = np.linalg.solve(gram, inside.T)
    missed = e + inside @ (reach @ e)
    variance = residuals.variance or max(residuals.rss - e @ missed, 1e-12 * residuals.rss) / df
    se = np.sqrt(variance * (1 + np.einsum("ij,ji->i", inside, reach)))
    p[group] = residuals.two_sided(missed / se, df)
    return p
