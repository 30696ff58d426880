"""The families of `glm`. All that depends on the family and its link is in its class here."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from scipy.special import expit, exprel, gammaln, log_ndtr, logit, ndtr, ndtri, xlogy

from regkit.common.arguments import check_choice

Pair = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Family(ABC):
    """A distribution with a link. To add one, write a subclass and list it at the end."""

    quasi: bool = False  # Whether the variance is a multiple, to be estimated, of its own.

    distribution: ClassVar[str]
    link: ClassVar[str]
    mean: ClassVar[Callable]  # The inverse of the link.
    in_statsmodels: ClassVar[tuple[str, str, str]]  # Its family, link and discrete model there.
    response: ClassVar[str]  # What the response must be, in words.
    bounds: ClassVar[tuple[float, float]]  # Of the response.
    ratio_of: ClassVar[str | None] = "mean"  # What exp(coefficient) multiplies, if anything.
    has_trials = False  # Whether weights count trials, and labels may stand for 0 and 1.
    fitted_name = "Fitted value"
    runaway = 0.1  # Under separation, each step moves some linear predictor by more than this.

    @property
    def name(self) -> str:
        return "quasi" * self.quasi + self.distribution

    def afresh(self) -> Self:
        """The family with which to fit other data: without what it has learnt from these."""
        return self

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

    def gap_and_curvature(self, y: np.ndarray, eta: np.ndarray) -> Pair:
        """The kernel's derivative, and minus its second. With a canonical link, the variance."""
        return self.gap_and_variance(y, eta)

    def working(
        self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray, newton: bool = False
    ) -> Pair:
        """The response and weights of the least squares problem that gives the next eta."""
        gap, variance = (self.gap_and_curvature if newton else self.gap_and_variance)(y, eta)
        variance = np.maximum(variance, 1e-16)
        return eta + gap / variance, weights * variance

    def impossible(self, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Which values of the response cannot occur."""
        whole = not self.quasi and (not self.has_trials or weights is None)
        return (y != y.clip(*self.bounds)) | (whole & (np.abs(y - np.round(y)) > 1e-8))


class Binomial(Family):
    """Proportions ``y`` of ``weights`` trials, with the logit link."""

    distribution, link, in_statsmodels = "binomial", "logit", ("Binomial", "Logit", "Logit")
    mean: ClassVar[Callable] = expit
    linked: ClassVar[Callable] = logit
    ratio_of: ClassVar[str | None] = "odds"
    response = (
        "0 or 1, two labels, cbind(successes, failures), or a proportion with the numbers of "
        "trials as weights="
    )
    bounds, has_trials, fitted_name = (0, 1), True, "Fitted probability"

    def start(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return type(self).linked((weights * y + 0.5) / (weights + 1))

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


class Probit(Binomial):
    """Proportions, where the probability is the normal distribution function of eta."""

    link, in_statsmodels = "probit", ("Binomial", "Probit", "Probit")
    mean, linked, runaway = ndtr, ndtri, 0.01
    ratio_of: ClassVar[str | None] = None

    def kernel(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        log_p, log_q = self._logs(eta)
        return y * log_p + (1 - y) * log_q

    def gap_and_variance(self, y: np.ndarray, eta: np.ndarray) -> Pair:
        up, down = self._rates(eta)
        return y * up - (1 - y) * down, up * down

    def gap_and_curvature(self, y: np.ndarray, eta: np.ndarray) -> Pair:
        (up, down), bend = self._rates(eta), self._bend(eta)
        successes, failures = y * up, (1 - y) * down
        return successes - failures, successes * (up - bend) + failures * (down + bend)

    def slopes(self, eta: np.ndarray) -> Pair:
        slope = type(self).mean(eta) * self._rates(eta)[0]
        return slope, slope * self._bend(eta)

    def _logs(self, eta: np.ndarray) -> Pair:
        """Of p and of 1 - p."""
        smaller = log_ndtr(-np.abs(eta))  # This is slow, so the larger is found from it.
        larger = np.log1p(-np.exp(smaller))
        return np.where(eta < 0, smaller, larger), np.where(eta < 0, larger, smaller)

    def _rates(self, eta: np.ndarray) -> Pair:
        """The slope of p, over p and over 1 - p."""
        (log_p, log_q), log_slope = self._logs(eta), -(eta**2 + np.log(2 * np.pi)) / 2
        return np.exp(log_slope - log_p), np.exp(log_slope - log_q)

    def _bend(self, eta: np.ndarray) -> np.ndarray:
        """The second derivative of p over its first."""
        return -eta


class Cloglog(Probit):
    """Proportions, where p = 1 - exp(-exp(eta)): the chance that a Poisson count is not 0."""

    link, in_statsmodels, ratio_of = "cloglog", ("Binomial", "CLogLog", ""), "hazard"
    mean = staticmethod(lambda eta: -np.expm1(-_exp(eta)))
    linked = staticmethod(lambda p: np.log(-np.log1p(-p)))

    def _logs(self, eta: np.ndarray) -> Pair:
        return np.log(-np.expm1(-(hazard := _exp(eta)))), -hazard

    def _rates(self, eta: np.ndarray) -> Pair:
        return 1 / exprel(hazard := _exp(eta)), hazard

    def _bend(self, eta: np.ndarray) -> np.ndarray:
        return 1 - _exp(eta)


class Poisson(Family):
    """Counts, with the log link."""

    distribution, link, in_statsmodels = "poisson", "log", ("Poisson", "Log", "Poisson")
    response = "counts. For a rate, keep the count as the response and add offset(log(exposure))"
    mean, bounds = np.exp, (0, np.inf)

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


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """Counts of variance mean + mean² / theta, with the log link."""

    theta: float = np.nan  # NaN until `fit_glm` has estimated it.
    estimated: bool = True  # Or given, as statsmodels' own GLM family takes it.

    distribution = "negative_binomial"
    in_statsmodels = ("NegativeBinomial", "Log", "NegativeBinomial")

    def afresh(self) -> Self:
        return replace(self, theta=np.nan) if self.estimated else self

    def gap_and_variance(self, y: np.ndarray, eta: np.ndarray) -> Pair:
        share = self.theta / (self.theta + (mean := _exp(eta)))
        return (y - mean) * share, mean * share

    def gap_and_curvature(self, y: np.ndarray, eta: np.ndarray) -> Pair:
        share = self.theta / (self.theta + (mean := _exp(eta)))
        return (y - mean) * share, mean * share * share * (1 + y / self.theta)

    def kernel(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return y * eta - (y + self.theta) * np.log1p(_exp(eta) / self.theta)

    def saturated(self, y: np.ndarray) -> np.ndarray:
        return xlogy(y, y) - (y + self.theta) * np.log1p(y / self.theta)

    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        rising = gammaln(y + self.theta) - gammaln(self.theta) - y * np.log(self.theta)
        return weights * rising + super().constant(y, weights)


def _exp(eta: np.ndarray) -> np.ndarray:
    """A trial step may be wild, and must neither overflow nor give 0."""
    return np.exp(np.clip(eta, -300, 300))


FamilyName = Literal["binomial", "poisson", "quasibinomial", "quasipoisson", "negative_binomial"]
LinkName = Literal["logit", "probit", "cloglog", "log"]
_KINDS = (Binomial, Probit, Cloglog, Poisson)
EVERY_FAMILY = [*(kind(quasi) for quasi in (False, True) for kind in _KINDS), NegativeBinomial()]
FAMILIES = {family.name: family for family in EVERY_FAMILY if family.link in ("logit", "log")}


def family_of(name: str, link: str | None = None) -> Family:
    """The family that a user has named; by default, with its usual link."""
    check_choice("family", name, FAMILIES)
    links = {family.link: family for family in EVERY_FAMILY if family.name == name}
    if link is None:
        return FAMILIES[name]
    check_choice(f"link, for the {name} family,", link, links)
    return links[link]
