"""One predictor and two groups: the four ways to draw two lines."""

import numpy as np

import regkit
from regkit.models.least_squares import least_squares

from ..layer import Applet, Axis, Choice, Picture, Slider, fixed, table
from ..layer.line_fit import partial_f

COLUMNS = ("Intercept", "Temp", "After", "Temp × After")
# Each model's name, the columns that it uses, and what it claims.
MODELS = {
    "coincident": ("One line", [0, 1], "This model says that insulation made no difference."),
    "parallel": (
        "Parallel",
        [0, 1, 2],
        "This model says that the gap is the same at every temperature: the coefficient of After.",
    ),
    "common_intercept": (
        "Same intercept",
        [0, 1, 3],
        "This model says that the gap is 0 at 0 °C, and grows with the distance from 0 °C.",
    ),
    "separate": (
        "Separate",
        [0, 1, 2, 3],
        "The coefficient of After is the gap at 0 °C only. Each extra degree changes the gap by "
        "the coefficient of Temp × After.",
    ),
}
GROUPS = (
    ("Before insulation", "blue", "circle", "solid"),
    ("After", "orange", "triangle", "dashed"),
)
ACROSS, UP = Axis(-2, 11, "Temp: outside temperature (°C)"), Axis(0.5, 8, "Gas (1000 cubic feet)")


def _matrix(x: np.ndarray, after: np.ndarray | int) -> np.ndarray:
    return np.column_stack(np.broadcast_arrays(1.0, x, after, x * after))


class ancova(Applet):
    """Fit coincident, parallel, same-intercept and separate lines to the whiteside data.

    Examples
    --------
    >>> round(rk.applets.ancova(model="separate", at=0).numbers["gap"], 2)
    -2.13
    """

    heading = "Two groups, four models"
    instruction = "Try each model, and watch the residuals. Then drag the marker to read the gap."

    model = Choice("Model", {key: name for key, (name, _, _) in MODELS.items()})
    at = Slider("Gap at Temp", 4.0, -1, 10, 0.1)

    def prepare(self) -> None:
        house = regkit.load("whiteside")
        self.x, self.y = house["Temp"].to_numpy(), house["Gas"].to_numpy()
        self.after = (house["Insul"] == "After").to_numpy()
        X = _matrix(self.x, self.after)
        self.fits = {key: least_squares(X[:, used], self.y) for key, (_, used, _) in MODELS.items()}

    def draw(self, picture: Picture) -> None:
        fit, (_, used, claim) = self.fits[self.model], MODELS[self.model]
        panel = picture.panel(ACROSS, UP, "A house's weekly gas use", width=470, height=380)
        cells = [[name, "left out", ""] for name in COLUMNS]
        for position, column in enumerate(used):
            cells[column][1:] = fixed(fit.coef[position], 3), fixed(fit.se[position], 3)
        table(picture, ["Term", "Estimate", "SE"], cells, "Coefficients", width=310, marked=used)
        along = ACROSS.labelled("Temp")
        left = picture.panel(along, Axis(-2, 2), "Residuals", height=226, below=True)
        left.rule(y=0, tone="faint", dash="solid")
        panel.segments(self.x, self.y, self.x, fit.fitted, "faint", width=1)
        heights = []
        for after, (name, tone, shape, dash) in enumerate(GROUPS):
            own, ends = self.after == after, np.array([ACROSS.low, ACROSS.high, self.at])
            line = fit.predict(_matrix(ends, after)[:, used])
            panel.points(self.x[own], self.y[own], tone, shape=shape, label=name)
            panel.line(ends[:2], line[:2], tone, dash=dash)
            left.points(self.x[own], fit.residual[own], tone, shape=shape, size=3)
            heights.append(line[2])
        gap, middle = heights[1] - heights[0], sum(heights) / 2
        panel.segments(self.at, heights[0], self.at, heights[1], "ink", width=2.5)
        panel.segments(self.at, max(heights), self.at, 7.5, dash="dotted")
        panel.text(self.at, 7.7, f"gap {fixed(gap, 2)}", anchor="middle", bold=True)
        self.grip(panel, "at", middle, "Where to read the gap", tone="ink", step=0.2)

        picture.number("gap", gap, "After minus before", decimals=2)
        picture.number("rss", fit.rss, "RSS", decimals=2)
        picture.number("df", fit.df, "Residual df")
        F, p = partial_f(fit, self.fits["separate"])
        picture.number("F", F, "F against separate lines", decimals=1)
        picture.p_value("p", p, "Its p-value")
        picture.say(claim + " The partial F test rejects this model." * (p < 0.05))
