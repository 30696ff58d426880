"""The families of `glm`. All that depends on the family and its link is in its class here."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.special import expit, gammaln, logit, xlogy

Pair = tuple[np.ndarray, np.ndarray]


class Family(ABC):
    """A distribution with a link. To add one, write a subclass and list it at the end."""

    name: str
    mean: Callable  # The inverse of the link.
    in_statsmodels: tuple[str, str, str]  # The names of its family, link and discrete model.
    response: str  # What the response must be, in words.
    bounds: tuple[float, float]  # Of the response.
    has_trials = False  # Whether weights count trials, and labels may stand for 0 and 1.
    ratio_of = "mean"  # What exp(coefficient) multiplies.
    fitted_name = "Fitted value"

    @abstractmethod
    def start(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A first guess at the linear predictor, eta."""

    @abstractmethod
    def kernel(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """The part of each case's log-likelihood that depends on eta, for weight 1."""

    @abstractmethod
    def gap_and_variance(self, y: np.ndarray, eta: np.ndarray) -> Pair:
        """The kernel's derivative in eta, and the variance of that derivative."""

    @abstractmethod
    def saturated(self, y: np.ndarray) -> np.ndarray:
        """The kernel where the mean equals y."""

    @abstractmethod
    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The rest of each case's log-likelihood."""

    @abstractmethod
    def slopes(self, eta: np.ndarray) -> Pair:
        """The first and second derivatives of the mean."""

    def working(self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray) -> Pair:
        """The response and weights of the least squares problem that gives the next eta."""
        gap, variance = self.gap_and_variance(y, eta)
        variance = np.maximum(variance, 1e-16)
        return eta + gap / variance, weights * variance

    def impossible(self, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Which values of the response cannot occur."""
        whole = not self.has_trials or weights is None
        return (y != y.clip(*self.bounds)) | (whole & (np.abs(y - np.round(y)) > 1e-8))


class Binomial(Family):
    """Proportions ``y`` of ``weights`` trials, with the logit link."""

    name, mean, in_statsmodels = "binomial", expit, ("Binomial", "Logit", "Logit")
    response = (
        "0 or 1, two labels, cbind(successes, failures), or a proportion with the numbers of "
        "trials as weights="
    )
    bounds, has_trials, ratio_of, fitted_name = (0, 1), True, "odds", "Fitted probability"

    def start(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return logit((weights * y + 0.5) / (weights + 1))

    def gap_and_variance(self, y: np.ndarray, eta: np.ndarray) -> Pair:
        p, q = expit(eta), expit(-eta)  # 1 - p would lose the digits that reveal separation.
        return y * q - (1 - y) * p, p * q

    def kernel(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return (y - (eta > 0)) * eta - np.log1p(np.exp(-np.abs(eta)))

    def saturated(self, y: np.ndarray) -> np.ndarray:
        return xlogy(y, y) + xlogy(1 - y, 1 - y)

    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return gammaln(weights + 1) - gammaln(weights * y + 1) - gammaln(weights * (1 - y) + 1)

    def slopes(self, eta: np.ndarray) -> Pair:
        p, q = expit(eta), expit(-eta)
        return p * q, p * q * (q - p)


class Poisson(Family):
    """Counts, with the log link."""

    name, mean, in_statsmodels = "poisson", np.exp, ("Poisson", "Log", "Poisson")
    response, bounds = "counts", (0, np.inf)

    def start(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.log(y + 0.1)

    def gap_and_variance(self, y: np.ndarray, eta: np.ndarray) -> Pair:
        return y - np.exp(eta), np.exp(eta)

    def kernel(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return y * eta - np.exp(np.minimum(eta, 600))

    def saturated(self, y: np.ndarray) -> np.ndarray:
        return xlogy(y, y) - y

    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return -weights * gammaln(y + 1)

    def slopes(self, eta: np.ndarray) -> Pair:
        return np.exp(eta), np.exp(eta)


FamilyName = Literal["binomial", "poisson"]
FAMILIES = {family.name: family for family in (Binomial(), Poisson())}
