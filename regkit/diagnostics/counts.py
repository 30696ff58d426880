"""Tests of the distribution that a model gives to counts. `findings` puts them into words."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr

from regkit.diagnostics.patterns import Pattern
from regkit.models.families import NegativeBinomial
from regkit.models.irls import GlmSolution, fit_glm
from regkit.models.theta import ThetaLikelihood, largest_theta

# Each check's chance of a false alarm, and the least ratio of observed to expected that matters.
ALARM = 0.02
LEAST_DISPERSION = 1.25
LEAST_ZEROS = 1.1


@dataclass(frozen=True)
class Zeros:
    observed: float
    expected: float
    p: float
    reference: str  # The distribution that expects them.


def repeats(solution: GlmSolution) -> np.ndarray:
    """How many cases each row stands for.

    A whole count with weight w is w such cases. A proportion or a rate is one case, of w trials.
    """
    family, y = solution.family, solution.y
    whole = not (family.has_trials or family.quasi) and (y == y.round()).all()
    return solution.weights if whole else np.ones(solution.n)


def overdispersion(solution: GlmSolution) -> Pattern | None:
    """Pearson's chi-squared, in a binomial or Poisson fit. Size: its ratio to its df.

    For small counts it is far from chi-squared. So the part of each squared residual that follows
    the residual is taken out, and the rest is compared with a chi-squared of the same skewness.
    """
    times, mean, trials = repeats(solution), solution.fitted, solution.family.has_trials
    size, residual = solution.weights / times, solution.pearson / np.sqrt(times)
    skew = (1 - 2 * mean * trials) / np.sqrt(np.maximum(size * mean * (1 - mean * trials), 1e-12))
    pairs = np.maximum(1 - trials / size, 0)  # One trial alone cannot vary too much.
    room = times - solution.leverage
    if (df := room.sum()) < 0.5 or not (variance := 2 * room @ pairs) > 0:
        return None
    excess = times @ (residual**2 - skew * residual - 1) + solution.leverage @ pairs
    third = room @ (pairs * (8 * (2 * pairs - 1) + 4 * skew**2))
    shape = np.clip(8 * variance**3 / max(third, 1e-9) ** 2, min(df, 2), df)
    p = chdtrc(shape, max(shape + excess * np.sqrt(2 * shape / variance), 0))
    ratio = times @ residual**2 / df
    return Pattern(float(p), float(ratio)) if p < ALARM and ratio > LEAST_DISPERSION else None


def counts_zeros(solution: GlmSolution) -> bool:
    """Whether the response is whole counts, each with a distribution that the weights leave."""
    y, plain = solution.y, (repeats(solution) == solution.weights).all()
    return bool(not solution.family.has_trials and plain and (y == y.round()).all())


def extra_zeros(solution: GlmSolution, overdispersed: bool) -> Zeros | None:
    """Compare the number of zeros with the number expected, allowing for what was estimated.

    Overdispersion alone makes more zeros. So such counts are judged by the negative binomial whose
    variance is a multiple of the mean, or by a fit of the usual one, whichever expects more.
    """
    y, times = solution.y, solution.weights
    if not counts_zeros(solution) or not (observed := times @ (y == 0)):
        return None
    least = 0.0
    if overdispersed:
        extra = max(
            solution.pearson @ solution.pearson / max(times.sum() - solution.rank, 1) - 1, 1e-6
        )
        least = times @ np.exp(-solution.fitted * np.log1p(extra) / extra)
        solution = fit_glm(solution.X, y, times, NegativeBinomial(), solution.offset)
    family, mean, none = solution.family, solution.fitted, np.zeros(solution.n)
    chance = np.exp(family.kernel(none, solution.eta))
    gap, information = family.gap_and_variance(none, solution.eta)
    explained = (chance * gap * np.sqrt(times / information)) @ solution.working.basis
    variance = times @ (chance * (1 - chance)) - explained @ explained
    if (
        isinstance(family, NegativeBinomial)
        and family.estimated
        and family.theta < largest_theta(y)
    ):
        slope = times @ (chance * (mean / (mean + family.theta) - np.log1p(mean / family.theta)))
        known = ThetaLikelihood(y, times).slope_and_information(family.theta, mean)[1]
        # Nearly all that small counts say of theta is in their zeros, and then no test is left.
        variance = max(variance - slope**2 / known, variance / 10)
    expected = max(times @ chance, least)
    p = ndtr((expected + 0.5 - observed) / np.sqrt(max(variance, 0.25)))
    if not (p < ALARM and observed > LEAST_ZEROS * expected):
        return None
    name = "negative binomial" if isinstance(family, NegativeBinomial) else "Poisson"
    return Zeros(float(observed), float(expected), float(p), name)


def case_residuals(solution: GlmSolution) -> np.ndarray:
    """Deviance residuals, which lack the long right tail of Pearson's.

    A wild count lowers theta, and so hides. The likeliest two get the residual that stands for
    the likelihood gained by fitting them exactly, with theta estimated again.
    """
    times = repeats(solution)
    values = solution.residual / np.sqrt(times)
    if getattr(solution.family, "estimated", False) and solution.df > 2:
        for case in {np.abs(values).argmax(), np.nan_to_num(solution.cooks).argmax()}:
            rest, y, weight = without(solution, case), solution.y[[case]], solution.weights[[case]]
            own = weight @ rest.family.saturated(y) + rest.family.constant(y, weight).sum()
            gain = max(2 * (rest.loglik + own - solution.loglik), 0) / times[case]
            values[case] = np.sign(values[case]) * np.sqrt(gain * (1 - solution.leverage[case]))
    return values


def without(solution: GlmSolution, cases: np.ndarray | np.intp) -> GlmSolution:
    """The fit to the other cases."""
    arrays = solution.X, solution.y, solution.weights, solution.offset
    X, y, weights, offset = (np.delete(array, cases, 0) for array in arrays)
    return fit_glm(X, y, weights, solution.family.afresh(), offset)
