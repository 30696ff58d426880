"""The negative binomial's theta, by maximum likelihood, when the means are known."""

import numpy as np
from scipy.special import digamma, polygamma

# At this multiple of the mean count, the variance is the Poisson's to five digits.
POISSON_LIKE = 1e5


def largest_theta(y: np.ndarray) -> float:
    """What stands for infinity, when the counts vary no more than Poisson counts do."""
    return POISSON_LIKE * max(float(y.mean()), 1)


class ThetaLikelihood:
    """The log-likelihood in theta. Gamma functions are slow, so each count is taken once."""

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        self.y, self.weights = y, weights
        self.counts, which = np.unique(y, return_inverse=True)
        self.totals = np.bincount(which, weights)

    def slope_and_information(self, theta: float, mean: np.ndarray) -> tuple[float, float]:
        """The first derivative, and minus the second."""
        gap, shifted = (mean - self.y) / (total := mean + theta), self.counts + theta
        slope = self.totals @ (digamma(shifted) - digamma(theta))
        information = self.totals @ (polygamma(1, theta) - polygamma(1, shifted))
        return (
            slope + self.weights @ (gap - np.log1p(mean / theta)),
            information + self.weights @ ((gap - mean / theta) / total),
        )

    def best(self, mean: np.ndarray, start: float = 1.0) -> float:
        """Newton's method on log theta, which halves its bracket when a step would leave it."""
        low, high = np.log([1e-8, largest := largest_theta(self.y)])
        at, top = np.log(start), high
        for _ in range(100):
            slope, information = self.slope_and_information(theta := np.exp(at), mean)
            low, high = (at, high) if slope > 0 else (low, at)
            bend = theta * information - slope
            step = np.clip(slope / bend, -2, 2) if bend > 0 else 2 * np.sign(slope)
            if at + step >= top:
                return largest
            step = step if low <= at + step <= high else (low + high) / 2 - at
            at += step
            if abs(step) < 1e-5:
                break
        return float(np.exp(at))
