"""Scaled powers, and the likelihood of one power, on arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import optimize, special

from regkit.common.arguments import check_level
from regkit.common.display import Summarized, Table
from regkit.common.messages import rows_named
from regkit.errors import InputError
from regkit.models.criteria import log_likelihood
from regkit.models.threads import limit_threads

WIDEST_POWER = 10.0
LADDER = (1.0, 0.0, 0.5, -1.0, -0.5, 1 / 3, -1 / 3, 2.0, -2.0)  # the plainest first
BLOCK_NUMBERS = 2**20


def require_positive(values: np.ndarray, name: str, index: pd.Index | None = None) -> None:
    bad = np.flatnonzero((values <= 0) | np.isinf(values))
    if len(bad):
        rows = rows_named(pd.Index(bad) if index is None else index[bad])
        raise InputError(
            f"Powers need positive, finite values, and {name} has {len(bad)} that are not "
            f"({rows}). Add a constant that makes every value positive, or correct them."
        )


def powers_from_logs(logs: np.ndarray, powers: np.ndarray, shift: bool = True) -> np.ndarray:
    """A row per power: the scaled power, with a Jacobian of 1.

    With `shift`, each row is off by a constant, which an intercept absorbs. That keeps every digit
    where the power of a large value would be lost beside the 1 that is subtracted from it.
    """
    center = logs.mean()
    powers = np.where(powers == 0, 1e-30, powers)[:, None]  # the log, to every digit
    rows = np.expm1(powers * (logs - center if shift else logs))
    rows *= np.exp(center if shift else center * (1 - powers)) / powers
    return rows


@dataclass(repr=False)
class PowerEstimate(Summarized):
    """The power with the greatest likelihood.

    Attributes
    ----------
    power : float
    interval : (float, float)
        The likelihood-ratio interval. An end beyond ±10 is given as infinite.
    se : float
        From the curvature of the log-likelihood.
    rounded : float
        The plainest of 1, 0, ±1/2, ±1/3, -1 and ±2 inside the interval, or else `power`.
    profile : DataFrame
        `power`, `loglik` and `rss` over a grid that covers the interval.
    tests : DataFrame
        Likelihood-ratio tests of the log and of no transformation: `chi2`, `df` and `p`.
    cutoff : float
        The log-likelihood at the ends of the interval.
    """

    name: str
    n: int
    rss_of: Callable[[np.ndarray], np.ndarray]
    level: float = 0.95
    log_weights: float = 0.0

    def __post_init__(self) -> None:
        check_level(self.level)

    @limit_threads
    def rss(self, powers: np.ndarray | float) -> np.ndarray:
        """The residual sum of squares at each of some powers."""
        powers = np.atleast_1d(np.asarray(powers, float))
        block = max(BLOCK_NUMBERS // self.n, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            parts = [self.rss_of(powers[at : at + block]) for at in range(0, len(powers), block)]
        return np.fmax(np.fmin(np.concatenate(parts), 1e300), 1e-300)

    def loglik(self, powers: np.ndarray | float) -> np.ndarray:
        """The profile log-likelihood at each of some powers."""
        return self._loglik_of(self.rss(powers))

    def _loglik_of(self, rss: np.ndarray) -> np.ndarray:
        return log_likelihood(rss, self.n) + self.log_weights / 2

    @cached_property
    def power(self) -> float:
        grid = np.linspace(-WIDEST_POWER, WIDEST_POWER, 11)
        best = int(self.rss(grid).argmin())
        bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        found = optimize.minimize_scalar(
            lambda power: self.rss(power)[0], bounds=bounds, options={"xatol": 1e-7}
        )
        return float(found.x)

    @cached_property
    def cutoff(self) -> float:
        return float(self.loglik(self.power)[0] - special.chdtri(1, 1 - self.level) / 2)

    @cached_property
    def interval(self) -> tuple[float, float]:
        top = self.loglik(self.power)[0]

        @cache
        def excess(power: float) -> float:
            # The root of the loss is nearly linear in the power, so few steps are needed.
            return (top - self.cutoff) ** 0.5 - max(top - self.loglik(power)[0], 0) ** 0.5

        lower, upper = (
            optimize.brentq(excess, self.power, end, xtol=1e-8) if excess(end) < 0 else end * np.inf
            for end in (-WIDEST_POWER, WIDEST_POWER)
        )
        return float(lower), float(upper)

    @cached_property
    def se(self) -> float:
        step = 1e-3
        curvature = self.loglik(self.power + step * np.array([-1, 0, 1])) @ [-1, 2, -1]
        return float(step / np.sqrt(curvature)) if curvature > 0 else np.nan

    @property
    def rounded(self) -> float:
        return plainest_power(self.power, *self.interval)

    @cached_property
    def profile(self) -> pd.DataFrame:
        ends = np.clip(np.add(self.interval, [-0.5, 0.5]), -WIDEST_POWER, WIDEST_POWER)
        grid = np.linspace(min(ends[0], -2), max(ends[1], 2), 81)
        grid = np.union1d(grid, [self.power, *filter(np.isfinite, self.interval)])
        rss = self.rss(grid)
        return pd.DataFrame({"power": grid, "loglik": self._loglik_of(rss), "rss": rss})

    @cached_property
    def tests(self) -> pd.DataFrame:
        top, log, unchanged = self.loglik(np.array([self.power, 0, 1]))
        return ratio_tests({"power 0 (log)": top - log, "power 1 (unchanged)": top - unchanged}, 1)

    def _summary(self) -> list[str | pd.DataFrame]:
        lower, upper = self.interval
        return [
            f"Best power for {self.name}: {self.power:.3f} "
            f"({100 * self.level:g}% interval {lower:.3f} to {upper:.3f}).",
            self.tests,
        ]


def plainest_power(power: float, lower: float, upper: float) -> float:
    return next((rung for rung in LADDER if lower <= rung <= upper), power)


def ratio_tests(loglik_lost: dict[str, float], df: int) -> pd.DataFrame:
    statistic = np.maximum(2 * np.array(list(loglik_lost.values())), 0)
    table = {"chi2": statistic, "df": df, "p": special.chdtrc(df, statistic)}
    return Table(table, index=list(loglik_lost))
