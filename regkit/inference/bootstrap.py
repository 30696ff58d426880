"""The bootstrap for coefficients, with many resamples solved at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from regkit.common.arguments import check_choice, check_count, check_level
from regkit.common.display import Summarized, Table
from regkit.common.messages import warn
from regkit.common.progress_line import progress
from regkit.errors import InputError
from regkit.models.covariance import LEVERAGE_POWERS
from regkit.models.fit import Results, independent_fit
from regkit.models.irls import GlmSolution
from regkit.models.least_squares import LeastSquares
from regkit.models.refitting import reweighted
from regkit.models.threads import limit_threads

MOST_RESAMPLES = 1_000_000
BLOCK_NUMBERS = 2**18
FAR = 1e300  # Stands for an infinite draw, which could not be interpolated.
Method = Literal["cases", "residuals"]
Kind = Literal["percentile", "bca"]


@dataclass(repr=False)
class Bootstrap(Summarized):
    """The coefficients of many resamples.

    Attributes
    ----------
    table : DataFrame
        A row per coefficient: `estimate`, `bias`, `se`, and the interval's `lower` and `upper`.
    draws : DataFrame
        A row per resample, and a column per coefficient. Under separation, one is infinite.
    failed : int
        The number of resamples left out because the model could not be fitted to them.
    """

    estimate: pd.Series
    draws: pd.DataFrame
    acceleration: np.ndarray
    method: Method
    kind: Kind
    level: float
    failed: int

    @property
    def se(self) -> pd.Series:
        return self._finite.std()

    @property
    def _finite(self) -> pd.DataFrame:
        return self.draws.where(np.isfinite(self.draws))

    @property
    def table(self) -> pd.DataFrame:
        columns = {"estimate": self.estimate, "bias": self._finite.mean() - self.estimate}
        return Table({**columns, "se": self.se}).join(self.interval())

    def interval(self, kind: Kind | None = None, level: float | None = None) -> pd.DataFrame:
        """`lower` and `upper` for another kind ("percentile" or "bca") or level of interval."""
        kind, level = kind or self.kind, self.level if level is None else level
        check_choice("interval", kind, get_args(Kind))
        check_level(level)
        draws, count = np.sort(self.draws.to_numpy(), axis=0).clip(-FAR, FAR), len(self.draws)
        z = np.tile(special.ndtri([(1 - level) / 2, (1 + level) / 2]), (draws.shape[1], 1))
        if kind == "bca":
            # With few different values, many draws equal the estimate but for rounding.
            under = self.estimate.to_numpy() - 1e-7 * self.se.to_numpy()
            below = (draws < under).sum(axis=0).clip(0.5, count - 0.5)
            bias = special.ndtri(below / count)[:, None]
            z = bias + (bias + z) / np.maximum(1 - self.acceleration[:, None] * (bias + z), 1e-9)
        # Between order statistics, interpolate on the normal scale, as R's boot.ci does.
        scores = special.ndtri(np.arange(1, count + 1) / (count + 1))
        ends = [np.interp(at, scores, column) for at, column in zip(z, draws.T, strict=True)]
        limits = np.where(np.abs(ends) > FAR**0.5, np.copysign(np.inf, ends), ends)
        return Table(limits, index=self.estimate.index, columns=["lower", "upper"])

    def _summary(self) -> list[str | pd.DataFrame]:
        return [
            f"Bootstrap of {self.method}: {len(self.draws):,} resamples, "
            f"{100 * self.level:g}% {'BCa' if self.kind == 'bca' else self.kind} intervals.",
            self.table,
        ]


@limit_threads
def bootstrap(
    fit: Results,
    resamples: int | ArrayLike = 2000,
    *,
    method: Method = "cases",
    interval: Kind = "bca",
    level: float = 0.95,
    seed: int | None = 0,
) -> Bootstrap:
    """Refit a model to resamples, for standard errors and intervals.

    The standard error is the draws' standard deviation. A BCa limit is their quantile at Φ(z₀ + (z₀
    + z) / (1 - a (z₀ + z))), where z₀ corrects for bias and a for skewness.

    Parameters
    ----------
    fit
        A linear or generalized linear fit.
    resamples : int or array
        How many to draw; or your own, as a row of case positions (from 0) for each.
    method : {"cases", "residuals"}
        Resample whole cases; or keep the predictors and resample the residuals, which assumes
        that the mean and the variance are modelled rightly (linear fits only).
    interval : {"bca", "percentile"}
    level : float
    seed : int or None
        The same seed gives the same resamples; None gives new ones each time.

    Returns
    -------
    Bootstrap
        With `table`, `draws`, `se` and ``interval(kind, level)``.

    See Also
    --------
    coefficients, cross_validate

    References
    ----------
    Davison and Hinkley (1997), Bootstrap Methods and Their Application, chapter 5; as cited by R's
    ``?boot::boot.ci``.

    Examples
    --------
    >>> import regkit as rk
    >>> result = rk.bootstrap(rk.lm("dist ~ speed", rk.load("cars")), seed=1)
    >>> print(result.se["speed"].round(1))
    0.4
    """
    check_choice("method", method, get_args(Method))
    check_choice("interval", interval, get_args(Kind))
    check_level(level)
    model = independent_fit(fit, "bootstrap")
    if method == "residuals" and isinstance(model.solution, GlmSolution):
        raise InputError(
            f"The residuals of {model.description} cannot be swapped. Use method='cases'."
        )
    if np.ndim(resamples) == 0:
        model.require_errors(
            ("classical", *LEVERAGE_POWERS),
            "rk.bootstrap resamples independent cases, and so",
            "Read its intervals with rk.coefficients.",
        )
    design, solution = model.design, model.solution
    if not solution.df:
        raise InputError("The bootstrap needs more cases than coefficients. Drop some terms.")
    refit = _of_cases if method == "cases" else _of_residuals
    count, blocks = _resample_blocks(resamples, solution.n, solution.rank, seed)
    parts = []
    with progress("Resampling", count) as advance:
        for block in blocks:
            parts.append(refit(solution, block))
            advance(len(block))
    names = np.array(design.columns)[solution.kept]
    draws = pd.DataFrame(np.concatenate(parts), columns=names).dropna()
    _report_failures(count - len(draws), count)
    if apart := np.isinf(draws).any(axis=1).sum():
        warn(
            f"In {apart} of {count} resamples some cases are predicted perfectly (separation), so "
            "a coefficient is infinite. The intervals count those draws; se and bias cannot, and "
            "so are too small. Prefer the intervals of rk.coefficients."
        )
    estimate, skew = pd.Series(solution.coef[solution.kept], names), _acceleration(solution.working)
    return Bootstrap(estimate, draws, skew, method, interval, level, count - len(draws))


def _of_cases(solution: LeastSquares | GlmSolution, positions: np.ndarray) -> np.ndarray:
    """The unaliased coefficients for each row of `positions`, which lists one resample's cases."""
    slots = positions + solution.n * np.arange(len(positions))[:, None]
    counts = np.bincount(slots.ravel(), minlength=slots.size)
    return reweighted(solution, counts.reshape(positions.shape))


def _of_residuals(solution: Any, positions: np.ndarray) -> np.ndarray:
    """As `_of_cases`, with residuals that are rescaled to equal variance, then centred."""
    # A case with leverage 1 has no residual, and its zero must not shrink the others.
    pool = solution.weighted_residual / np.sqrt(solution.remainder)
    pool = np.nan_to_num(pool) / np.sqrt(np.isfinite(pool).mean())
    shifts = (pool - pool.mean())[positions] @ solution.basis @ solution.r_inverse.T
    return solution.coef[solution.kept] + shifts


def _acceleration(linear: LeastSquares) -> np.ndarray:
    """BCa's correction for skewness, from the jackknife; for a glm, its first Newton step."""
    deleted = np.nan_to_num(linear.weighted_residual / linear.remainder)
    influence = linear.basis @ linear.r_inverse.T * deleted[:, None]
    influence -= influence.mean(axis=0)
    squares = influence**2
    spread = squares.sum(axis=0)
    return (squares * influence).sum(axis=0) / (6 * np.where(spread > 0, spread, 1) ** 1.5)


def _resample_blocks(
    resamples: Any, n: int, p: int, seed: int | None
) -> tuple[int, Iterable[np.ndarray]]:
    rows = max(BLOCK_NUMBERS // max(n, p * p), 1)
    if np.ndim(resamples) == 0:
        check_count("resamples", resamples, 2, MOST_RESAMPLES)
        rng = np.random.default_rng(seed)
        sizes = (min(rows, resamples - at) for at in range(0, resamples, rows))
        return resamples, (rng.integers(n, size=(size, n)) for size in sizes)
    given = np.asarray(resamples)
    if given.shape[1:] != (n,) or given.dtype.kind != "i" or given.min() < 0 or given.max() >= n:
        raise InputError(f"Each of your resamples must be a row of {n} positions, 0 to {n - 1}.")
    return len(given), (given[at : at + rows] for at in range(0, len(given), rows))


def _report_failures(failed: int, count: int) -> None:
    message = (
        f"The model could not be fitted to {failed} of {count} resamples, which missed every case "
        "of a rare level or had too few different cases. Merge rare levels, drop terms, or for a "
        "linear fit use method='residuals'."
    )
    if failed > 0.2 * count:
        raise InputError(message)
    if failed:
        warn(f"{message} They were left out.")
