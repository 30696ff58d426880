"""Serially correlated errors leave the slope unbiased, and its interval wrong."""

import numpy as np

from regkit.diagnostics.autocorrelation import acf, durbin_watson
from regkit.models.mixed.simulation import ar1_errors

from ..layer import Axis, Cases, Choice, Picture, Simulation, Slider
from ..layer.line_fit import fit_line, fit_samples
from ..layer.sampling import interval_stack

SAMPLES, CASES, LAGS, SLOPE = 100, 60, 12, 0.05
TIME = np.arange(1.0, CASES + 1)
ACROSS = Axis(0, CASES + 1, "Time")
UP = Axis(-3.5, 6.5, "y (simulated)")
LAG = Axis(0.4, LAGS + 0.6, "Lag")
ACF = Axis(-1, 1, "ACF", ((-1, "−1"), (0, "0"), (1, "1")))


class autocorrelation(Cases, Simulation):
    """Correlate the errors of a time series, and count the intervals that cover its slope.

    Examples
    --------
    >>> rk.applets.autocorrelation(rho=0.8).numbers["covered"] < 70
    True
    """

    heading = "Serial correlation and coverage"
    instruction = "Raise ρ, and count the 95% intervals that miss the true slope. Then fit by GLS."

    rho = Slider("Correlation ρ", 0.0, -0.9, 0.9, 0.02)
    method = Choice("Fit by", {"ols": "Least squares", "gls": "GLS with AR(1) errors"})
    columns = "sample", "time", "y"

    def sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        errors = ar1_errors(self.rng().normal(size=(SAMPLES, CASES)), self.rho)
        return np.c_[1 : SAMPLES + 1], TIME, SLOPE * TIME + errors

    def draw(self, picture: Picture) -> None:
        _, _, samples = self.sample()
        coef, se, margins = fit_samples(
            TIME, samples, 0.95, rho=0 if self.method == "ols" else None
        )
        slopes, y, residual = coef[:, 1], samples[0], fit_line(TIME, samples[0]).residual
        series = picture.panel(ACROSS, UP, "Sample 1", width=440, height=250)
        series.line(TIME, y, "blue", width=1, opacity=0.5)
        series.points(TIME, y, size=2.8)
        series.straight(*coef[0], label="Fitted line")
        series.straight(0, SLOPE, "ink", width=2, dash="dashed", label="True line")
        lags = picture.panel(LAG, ACF, "Autocorrelation of its residuals", height=150, below=True)
        bound, steps = 1.96 / CASES**0.5, np.arange(1, LAGS + 1)
        lags.boxes(
            0,
            -bound,
            LAGS + 1,
            bound,
            "faint",
            opacity=0.25,
            label="Usual range if errors are independent",
        )
        lags.boxes(steps - 0.2, 0, steps + 0.2, acf(residual, LAGS)[1:], opacity=0.85)

        across = Axis(SLOPE - 0.1, SLOPE + 0.1, "Slope")
        covered = interval_stack(picture, across, slopes, margins, SLOPE, width=340)
        tone = "red" if covered < 88 else "ink"
        picture.count("covered", covered, SAMPLES, "Intervals that cover", tone=tone)
        picture.number("sd_slope", slopes.std(ddof=1), "SD of the slopes", decimals=4)
        picture.number("mean_se", se.mean(), "Mean standard error", decimals=4)
        picture.number(
            "durbin_watson", durbin_watson(residual), "Sample 1's Durbin-Watson", decimals=2
        )
        reading = self._reading(se.mean() / slopes.std(ddof=1))
        picture.say(f"{covered} of {SAMPLES} intervals contain the true slope. {reading}")

    def _reading(self, ratio: float) -> str:
        """`ratio` is the mean standard error over the SD of the slopes."""
        if self.method == "gls":
            return "GLS estimates ρ and corrects the intervals for it. We expect about 95."
        if not self.rho:
            return "The errors are independent, so we expect about 95."
        if self.rho > 0 and ratio < 0.9:
            return "With ρ above 0, the standard errors are too small, and the intervals too short."
        if self.rho < 0 and ratio > 1.1:
            return "With ρ below 0, the standard errors are too large, and the intervals too long."
        return "The effect of this ρ is too small to see in these samples."
