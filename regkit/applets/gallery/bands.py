"""The confidence band for the mean, and the prediction band for one new case."""

import numpy as np

from ..layer import Axis, Cases, Picture, Simulation, Slider, Toggle, fixed
from ..layer.line_fit import fit_line, with_intercept
from ..layer.sampling import evenly_spread

ACROSS, UP = Axis(0, 12, "x"), Axis(-2, 22, "y (simulated)")
INTERCEPT, SLOPE, MOST_CASES = 4.0, 1.0, 1000
KINDS = Axis(0, 2, " ", ((0.5, "mean"), (1.5, "new case")))


class bands(Cases, Simulation):
    """Compare the confidence band for the mean with the prediction band for a new case.

    Examples
    --------
    >>> numbers = rk.applets.bands(n=1000).numbers
    >>> numbers["prediction_width"] > 20 * numbers["confidence_width"]
    True
    """

    heading = "The two bands"
    instruction = (
        "Add cases, and see which band gets narrow. Then drag the marker outside the data."
    )

    n = Slider("Cases", 12, 5, MOST_CASES, 1, log=True)
    at = Slider("Predict at x", 6.0, 0, 12, 0.1)
    sigma = Slider("Error SD", 1.5, 0.2, 3, 0.05)
    level = Slider("Confidence", 0.95, 0.5, 0.99, 0.01, text="{:.0%}".format)
    truth = Toggle("True line")

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        x = 2 + 6 * evenly_spread(self.n)
        return x, INTERCEPT + SLOPE * x + self.sigma * self.rng().normal(size=self.n)

    def draw(self, picture: Picture) -> None:
        x, y = self.sample()
        fit, grid = fit_line(x, y), ACROSS.grid(30)
        rows = with_intercept(np.append(grid, self.at))
        panel = picture.panel(ACROSS, UP, "The data and the bands", width=560, height=380)
        close = picture.panel(KINDS, UP, f"At x = {self.at:g}", width=220, height=380)
        panel.zone([ACROSS.low, x.max()], [x.min(), ACROSS.high], "faint", opacity=0.14)
        panel.corner("bottom right", "outside the data")

        mean = float(rows[-1] @ fit.coef)
        picture.number("fit", mean, "Fitted value", decimals=2)
        for kind, words, tone, opacity, place in (
            ("prediction", "one new case", "green", 0.1, 1.5),
            ("confidence", "the mean", "orange", 0.28, 0.5),
        ):
            _, lower, upper = fit.intervals(rows, kind, self.level)
            edges, low, high = [lower[:-1], upper[:-1]], lower[-1], upper[-1]
            label = f"{kind.capitalize()} band, for {words}"
            panel.band(grid, edges[0], edges[1], tone, opacity=opacity, label=label * (place < 1))
            if kind == "prediction":
                panel.line(grid, edges, tone, width=1.5, dash="dashed", label=label)
            close.boxes(place - 0.2, low, place + 0.2, high, tone, opacity=0.35, outline=1.5)
            close.beyond(place, [low, high], tone)
            for end, dy in ((high, -10), (low, 11)):
                height = min(max(end, UP.low + 2), UP.high - 2)
                close.text(place, height, fixed(end, 1), anchor="middle", dy=dy)
            picture.number(f"{kind}_width", high - low, f"Width for {words}", decimals=2, tone=tone)
        picture.number("sigma", fit.sigma, "Residual SD", decimals=2)

        panel.points(x, y, size=4 if self.n < 60 else 2.5)
        panel.straight(*fit.coef, width=2)
        if self.truth:
            panel.straight(INTERCEPT, SLOPE, "ink", width=1.8, dash="dotted", label="True line")
            close.rule(y=INTERCEPT + SLOPE * self.at, tone="ink", width=1.8, dash="dotted")
        panel.rule(x=self.at, tone="ink", width=1, dash="solid")
        self.grip(panel, "at", mean, "Where to predict", tone="ink", step=0.2)
        if not x.min() <= self.at <= x.max():
            picture.say(
                "This is extrapolation: x is outside the data. The bands assume that the line "
                "continues here, and the data cannot check that."
            )
        else:
            picture.say(
                "With more cases, the confidence band shrinks towards the line. The prediction "
                "band stays wide, because a new case has its own error."
            )
