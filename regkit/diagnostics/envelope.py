"""Normal Q-Q coordinates, and the band within which a normal sample stays."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from regkit.common.arguments import check_level

_DRAWS = 1000
_SIMULATED_UP_TO = 400
_KNOTS = 150


@dataclass(frozen=True)
class Envelope:
    """Limits for the ordered values of a sample, at some of its normal quantiles."""

    quantile: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def normal_quantiles(n: int) -> np.ndarray:
    """Where the ordered values of a sample are plotted, as in R's `qqnorm`."""
    offset = 3 / 8 if n <= 10 else 1 / 2
    return special.ndtri((np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset))


@lru_cache(maxsize=32)
def envelope(n: int, level: float = 0.95) -> Envelope:
    """The band that holds *all* n standardized normal values in a share `level` of samples.

    A pointwise band is left by most normal samples somewhere, and so teaches false alarms.
    The band is simulated with a fixed seed, and the same on every call.
    """
    check_level(level)
    rng = np.random.default_rng(n)
    if n <= _SIMULATED_UP_TO:
        ranks = np.arange(1, n + 1)
        samples = np.sort(rng.standard_normal((_DRAWS, n)), axis=1)
        center, scale = samples.mean(axis=1), samples.std(axis=1, ddof=1)
    else:
        ranks, samples, center, scale = _some_order_statistics(n, rng)
    samples = (samples - center[:, None]) / scale[:, None]
    # The extreme values are skewed, so each side of the band has its own width.
    low, middle, high = np.quantile(samples, [0.025, 0.5, 0.975], axis=0)
    stray = np.maximum((samples - middle) / (high - middle), (middle - samples) / (middle - low))
    reach = np.quantile(stray.max(axis=1), level)
    return Envelope(
        normal_quantiles(n)[ranks - 1],
        middle - reach * (middle - low),
        middle + reach * (high - middle),
    )


def _some_order_statistics(n: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Ranks, draws at those ranks, and each draw's mean and SD, in time that is free of n."""
    spaced = special.ndtr(np.linspace(-1, 1, _KNOTS) * special.ndtri(1 - 0.5 / n))
    ranks = np.unique(np.round(spaced * n + 0.5).astype(int))
    # Ordered uniform values are normalised sums of exponential gaps.
    sums = rng.standard_gamma(np.diff(ranks, prepend=0, append=n + 1), (_DRAWS, len(ranks) + 1))
    sums = sums.cumsum(axis=1)
    samples = special.ndtri(sums[:, :-1] / sums[:, -1:])
    share = np.diff(np.r_[0.5, (ranks[1:] + ranks[:-1]) / 2, n + 0.5]) / n
    center = samples @ share
    return ranks, samples, center, np.sqrt((samples - center[:, None]) ** 2 @ share)
