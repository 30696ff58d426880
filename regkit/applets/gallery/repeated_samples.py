"""Many samples from one true line, and how many of their intervals catch its slope."""

import numpy as np

from ..layer import Axis, Cases, Picture, Simulation, Slider
from ..layer.line_fit import fit_samples
from ..layer.sampling import interval_stack

INTERCEPT, SLOPE = 3.0, 1.0
SAMPLES, MOST_CASES, LINES_DRAWN = 100, 100, 30
ACROSS = Axis(-0.3, 10.3, "x")
UP = Axis(-4, 20, "y (simulated)")


class repeated_samples(Cases, Simulation):
    """Draw 100 samples from one line, and count the intervals that cover its slope.

    Examples
    --------
    >>> 35 < rk.applets.repeated_samples(level=0.5).numbers["covered"] < 65
    True
    """

    heading = "Repeated samples"
    instruction = "Move each slider. Which one changes how many intervals miss the true slope?"

    n = Slider("Cases", 12, 4, MOST_CASES, 1)
    sigma = Slider("Error SD", 2.0, 0.2, 4, 0.05)
    spread = Slider("Range of x", 7.0, 2, 10, 0.1)
    level = Slider("Confidence", 0.95, 0.5, 0.99, 0.01, text="{:.0%}".format)
    columns = "sample", "x", "y"

    def sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        x = 5 + self.spread * np.linspace(-0.5, 0.5, self.n)
        noise = self.rng().normal(size=(self.n, SAMPLES)).T
        return np.c_[1 : SAMPLES + 1], x, INTERCEPT + SLOPE * x + self.sigma * noise

    def draw(self, picture: Picture) -> None:
        _, x, samples = self.sample()
        coef, se, margin = fit_samples(x, samples, self.level)
        slopes = coef[:, 1]

        lines = picture.panel(ACROSS, UP, "Each sample gives a different line", height=400)
        a, b = coef[1:LINES_DRAWN].T
        lines.straight(a, b, "muted", width=1, opacity=0.3, label=f"Samples 2 to {LINES_DRAWN}")
        lines.points(x, samples[0], size=4 if self.n < 40 else 3)
        lines.straight(*coef[0], label="Sample 1")
        lines.straight(INTERCEPT, SLOPE, "ink", width=2, dash="dashed", label="True line")

        covered = interval_stack(picture, Axis(-1, 3, "Slope"), slopes, margin, SLOPE)
        picture.count("covered", covered, SAMPLES, "Intervals that cover")
        picture.number("mean_slope", slopes.mean(), "Mean of the slopes", decimals=2)
        picture.number("sd_slope", slopes.std(ddof=1), "SD of the slopes", decimals=3)
        picture.number("mean_se", se.mean(), "Mean standard error", decimals=3)
        picture.number("mean_width", 2 * margin.mean(), "Mean width", decimals=2)
        picture.say(
            f"{covered} of these {SAMPLES} intervals contain the true slope. In the long run, "
            f"{self.level:.0%} do. The other sliders change only the width of the intervals."
        )
