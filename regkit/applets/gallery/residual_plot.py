"""Level the fitted line, and the scatterplot becomes a residual plot."""

import numpy as np

from ..layer import Axis, Cases, Choice, Picture, Simulation, Slider
from ..layer.line_fit import fit_line, r_squared
from ..layer.sampling import FAULTS, departures

X = np.linspace(0.3, 9.7, 40)
WINDOW = 4
READINGS = {
    "curve": "The residuals form a U: the true mean is a curve, not a straight line.",
    "fan": "The residuals spread out as x grows: the variance is not constant.",
    "outlier": "One residual is far from the others: that case is an outlier.",
    "none": "This model is valid. Any pattern in these residuals is chance.",
}


class residual_plot(Cases, Simulation):
    """Level a fitted line until the scatterplot is a residual plot.

    Examples
    --------
    >>> rk.applets.residual_plot(level=1, fault="fan").sentence
    'The residuals spread out as x grows: the variance is not constant.'
    """

    heading = "From scatterplot to residual plot"
    instruction = "Does the line fit? Decide, then make it level. Each point keeps its residual."

    level = Slider("Level the line", 0.0, 0, 1, 0.02, text="{:.0%}".format)
    fault = Choice("Data", dict(zip(FAULTS, "ABCD", strict=True)), "curve")  # as in chapter 4

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        errors = departures(self.fault, X, self.rng().normal(size=len(X)))
        return X, 6 + 4.5 * X + (0.5 * errors).clip(-3.3, 3.3)

    def draw(self, picture: Picture) -> None:
        _, y = self.sample()
        fit = fit_line(X, y)
        left = (1 - self.level) ** 2  # slows towards the end, where there is most to see
        line = left * fit.fitted
        name = "Residual" if not left else f"y − {1 - left:.3f} × fitted" if self.level else "y"
        across = Axis(0, 10, "x")
        whole = picture.panel(across, Axis(-6, 54, name), "Simulated data", height=350)
        whole.boxes(0, -WINDOW, 10, WINDOW, "green", opacity=0.12, label="The magnified strip")
        up = Axis(-WINDOW, WINDOW, name)
        strip = picture.panel(across, up, "The strip, magnified", height=350)
        strip.boxes(0, -WINDOW, 10, WINDOW, "green", opacity=0.05)
        for panel, size in ((whole, 3), (strip, 4)):
            panel.segments(X, line, X, line + fit.residual, label="Residual")
            panel.straight(*left * fit.coef, width=2, label="Least squares line")
            panel.points(X, line + fit.residual, size=size)
        if (line + fit.residual).min() > WINDOW:
            strip.text(5, 0, "Level the line to bring the points here", "muted", anchor="middle")

        picture.number("r2", r_squared(fit, y), "R² of the fit", decimals=3)
        picture.number("slope", left * fit.coef[1], "Slope remaining", decimals=2, tone="orange")
        picture.number("sigma", fit.sigma, "Residual SD", decimals=2)
        hidden = "The steep line makes the residuals hard to see. Make the line level."
        picture.say(hidden if self.level < 0.8 else READINGS[self.fault])
