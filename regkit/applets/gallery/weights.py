"""Match the weights to the pattern of the variance."""

from functools import lru_cache

import numpy as np

from ..layer import Axis, Cases, Picture, Simulation, Slider, button
from ..layer.line_fit import fit_line, fit_samples

X = np.linspace(1, 10, 40)
INTERCEPT, SLOPE, SAMPLES = 6.0, 2.0, 500
ACROSS = Axis(0.4, 10.6, "x")
EDGES = np.linspace(1.3, 2.7, 36)
UP = Axis(0, 42, "y (simulated)")
RESIDUAL = Axis(-4, 4, "Standardized")
SLOPES = Axis(EDGES[0], EDGES[-1], "Estimated slope")
COUNTS = Axis(0, 0.26 * SAMPLES, "Samples")


@lru_cache(maxsize=4)
def _noise(seed: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=(SAMPLES, len(X)))


def _samples(seed: int, variance_power: float) -> np.ndarray:
    variance = X**variance_power
    return INTERCEPT + SLOPE * X + 3 * np.sqrt(variance / variance.mean()) * _noise(seed)


@lru_cache(maxsize=8)
def _slopes(seed: int, variance_power: float, weight_power: float) -> tuple[np.ndarray, float]:
    """Every sample's slope, and the share of 95% intervals that cover the true one."""
    coef, _, margin = fit_samples(X, _samples(seed, variance_power), 0.95, X**-weight_power)
    return coef[:, 1], float(np.mean(np.abs(coef[:, 1] - SLOPE) <= margin))


class weights(Cases, Simulation):
    """Choose weights for a variance that grows with x, and see what they gain.

    Examples
    --------
    >>> numbers = rk.applets.weights(weight_power=3, variance_power=3).numbers
    >>> numbers["sd"] < numbers["sd_equal"]
    True
    """

    heading = "Variance and weights"
    instruction = "Raise k until the weighted residuals have the same spread at every x."

    weight_power = Slider("Weights 1/xᵏ: k", 0.0, 0, 5, 0.1)
    variance_power = Slider("True variance ∝ xᵐ: m", 3.0, 0, 4, 0.1)
    columns = "x", "y", "weight"

    def sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return X, _samples(self.seed, self.variance_power)[0], X**-self.weight_power

    @button("Match")
    def match(self) -> None:
        """Make the weights inversely proportional to the variance."""
        self.weight_power = self.variance_power

    def draw(self, picture: Picture) -> None:
        _, y, weights = self.sample()
        fit = fit_line(X, y, weights)
        scatter = picture.panel(ACROSS, UP, "Larger points have more weight", width=430, height=420)
        # Sizes vary less than the weights do, so that the lightest points stay visible.
        sizes = (2 * (4.5 * (weights / np.median(weights)) ** 0.15)).round() / 2
        for size in np.unique(sizes):
            scatter.points(X[sizes == size], y[sizes == size], size=size, opacity=0.45)
        scatter.straight(INTERCEPT, SLOPE, "ink", width=1.8, dash="dotted", label="True line")
        a, b = fit_line(X, y).coef
        scatter.straight(a, b, "purple", width=2, dash="dashed", label="Equal weights")
        scatter.straight(*fit.coef, label="Your weights")

        residuals = picture.panel(ACROSS, RESIDUAL, "Weighted residuals", width=350, height=215)
        residuals.rule(y=0, tone="faint", dash="solid")
        residuals.points(X, fit.standardized, size=3)

        plain, _ = _slopes(self.seed, self.variance_power, 0)
        slopes, coverage = _slopes(self.seed, self.variance_power, self.weight_power)
        title = f"Slopes from {SAMPLES} samples"
        spread = picture.panel(SLOPES, COUNTS, title, height=205, below=True)
        spread.histogram(EDGES, np.histogram(slopes, EDGES)[0], "orange")
        steps = np.repeat(EDGES, 2)[1:-1], np.repeat(np.histogram(plain, EDGES)[0], 2)
        spread.line(*steps, "purple", width=1.5)
        spread.beyond([slopes.min(), slopes.max()], COUNTS.high / 10, "orange")
        spread.rule(x=SLOPE, tone="ink", width=1.8, dash="dotted")

        sd, plain_sd = slopes.std(ddof=1), plain.std(ddof=1)
        picture.number("slope", fit.coef[1], "Slope in this sample", decimals=2)
        picture.number("se", fit.se[1], "Its standard error", decimals=3)
        picture.number("sd", sd, "SD, your weights", decimals=3, tone="orange")
        picture.number("sd_equal", plain_sd, "SD, equal weights", decimals=3, tone="purple")
        picture.number("coverage", coverage, "95% intervals cover", text=f"{coverage:.0%}")
        gap = self.weight_power - self.variance_power
        ratio = sd / _slopes(self.seed, self.variance_power, self.variance_power)[0].std(ddof=1)
        if not gap:
            picture.say(
                "The weights match the variance. They give the most precise slope, and a correct "
                "standard error."
            )
        elif ratio < 1.02:
            picture.say("These weights are nearly as good as weights that match the variance.")
        else:
            picture.say(
                f"Cases on the {'right' if gap < 0 else 'left'} have too much weight. The slope is "
                f"still unbiased, but its SD is {ratio:.2f} times the SD with matching weights."
            )
