"""One summary, four data sets, and every data set on the way between them."""

from functools import partial
from typing import Any

import numpy as np

import regkit

from ..layer import Applet, Axis, Cases, Picture, Slider
from ..layer.line_fit import fit_line, r_squared

X, Y = Axis(2, 20, "x"), Axis(2, 14, "y")
READINGS = (
    "Data set 1: the points scatter evenly around a line. A straight line is a good model here.",
    "Data set 2: the points follow a curve. The numbers are the same, but a line is a bad model.",
    "Data set 3: ten points lie on a line. One outlier pulls the fitted line away from them.",
    "Data set 4: ten points have the same x. The one other point decides the slope.",
)


class anscombe(Cases, Applet):
    """Morph between Anscombe's four data sets while their summary holds still.

    Examples
    --------
    >>> round(rk.applets.anscombe(dataset=2.5).numbers["slope"], 2)
    0.5
    """

    heading = "One summary, four data sets"
    instruction = "Slide from one data set to the next. Do the numbers change?"

    dataset = Slider("Data set", 1.0, 1, 4, 0.02, text="{:g}".format)

    def prepare(self) -> None:
        quartet = regkit.load("anscombe").sort_values("x1")
        self.sets = [quartet[[f"x{k}", f"y{k}"]].to_numpy(float).T for k in range(1, 5)]
        self.fits = [fit_line(x, y) for x, y in self.sets]

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """Mix two neighbouring data sets, then restore the spreads that mixing shrinks."""
        k = min(int(self.dataset) - 1, 2)
        share = self.dataset - 1 - k
        (x0, _), (x1, _) = self.sets[k : k + 2]
        first, second = self.fits[k : k + 2]

        def mix(a: Any, b: Any) -> Any:
            return (1 - share) * a + share * b

        x = mix(x0, x1)
        x = x.mean() + (x - x.mean()) * x0.std() / x.std()
        scatter = fit_line(x, mix(first.residual, second.residual))
        a, b = mix(first.coef, second.coef)
        return x, a + b * x + scatter.residual * np.sqrt(mix(first.rss, second.rss) / scatter.rss)

    def draw(self, picture: Picture) -> None:
        x, y = self.sample()
        fit = fit_line(x, y)
        scatter = picture.panel(X, Y, "The data", width=440, height=290)
        scatter.straight(*fit.coef, label="Least squares line")
        scatter.points(x, y, size=5.5)
        residuals = picture.panel(X, Axis(-4, 4, "Residual"), "Residuals", width=340, height=290)
        residuals.rule(y=0, tone="orange", width=2, dash="solid")
        residuals.segments(x, 0, x, fit.residual)
        residuals.points(x, fit.residual, size=4.5)

        bare = X.labelled(ticks=()), Y.labelled(ticks=())
        for k, points in enumerate(self.sets, start=1):
            small = picture.panel(*bare, width=195, height=110, description=f"Data set {k}")
            here, area = self.dataset == k, (X.low, Y.low, X.high, Y.high)
            small.boxes(*area, "blue" if here else "faint", opacity=0.08, outline=4 if here else 1)
            small.straight(*self.fits[k - 1].coef, width=1.5)
            small.points(points[0], points[1], size=2.5)
            small.corner("top left", str(k), "ink", bold=True)
            choose = partial(self.set, dataset=k)
            small.target(f"set {k}", *area, choose, label=f"Data set {k}", pressed=here)

        picture.number("mean_x", x.mean(), "Mean of x", decimals=2)
        picture.number("mean_y", y.mean(), "Mean of y", decimals=2)
        picture.number("intercept", fit.coef[0], "Intercept", decimals=2, tone="orange")
        picture.number("slope", fit.coef[1], "Slope", decimals=2, tone="orange")
        picture.number("se", fit.se[1], "SE of slope", decimals=2)
        picture.number("r2", r_squared(fit, y), "R²", decimals=2)
        between = "This is a mixture of two of the data sets. It also gives the same numbers."
        picture.say(between if self.dataset % 1 else READINGS[int(self.dataset) - 1])
