"""Total variation, split into what the line explains and what it leaves."""

import numpy as np

from regkit.errors import InputError

from ..layer import Axis, Cases, Picture, Simulation, Slider
from ..layer.line_fit import f_test, fit_line, is_perfect

X = np.linspace(0.5, 9.5, 15)
SHARE = Axis(0, 1, "Share of the total sum of squares")


class sums_of_squares(Cases, Simulation):
    """Split the total sum of squares into regression and residual, and read off R² and F.

    Examples
    --------
    >>> rk.applets.sums_of_squares(slope=1.5, sigma=0, curvature=0.5).numbers["r2"] > 0.9
    True
    """

    heading = "Sums of squares"
    instruction = "Change the slope and the error SD, and watch the three sums. Then add curvature."

    slope = Slider("True slope", 1.2, -1.5, 1.5, 0.05)
    sigma = Slider("Error SD", 2.2, 0, 3, 0.05)
    curvature = Slider("Curvature", 0.0, 0, 1, 0.02)

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        bend = (X - 5) ** 2
        mean = 12 + self.slope * (X - 5) + 0.3 * self.curvature * (bend - bend.mean())
        return X, mean + self.sigma * self.rng().normal(size=len(X))

    def draw(self, picture: Picture) -> None:
        _, y = self.sample()
        fit, mean = fit_line(X, y), y.mean()
        total = float(np.sum((y - mean) ** 2))
        explained = max(total - fit.rss, 0)
        parts = (
            ("total", "Total", "point to mean", y, mean, total, "purple"),
            ("regression", "Regression", "line to mean", fit.fitted, mean, explained, "orange"),
            ("residual", "Residual", "point to line", y, fit.fitted, fit.rss, "green"),
        )
        for name, title, gap, start, end, value, tone in parts:
            axes = Axis(0, 10, "x"), Axis(1, 24, "y (simulated)")
            panel = picture.panel(*axes, f"{title}: {gap}", width=260, height=310)
            panel.segments(X, start, X, end, tone, width=4, opacity=0.75)
            if name != "residual":
                panel.rule(y=mean, tone="ink", label="Mean of y")
            if name != "total":
                a, b = fit.coef
                panel.straight(a, b, "ink", width=1.5, label="Least squares line")
            panel.points(X, y, "faint" if name == "regression" else "blue", size=3.5, opacity=0.9)
            picture.number(name, value, f"{title} SS", decimals=1, tone=tone)

        spoken = "The total sum of squares, split into regression and residual"
        bar = picture.panel(SHARE, width=780, height=84, description=spoken)
        if np.ptp(y) < 1e-9:
            raise InputError("Every y is the same, so there is no variation to explain.")
        r2 = explained / total
        bar.boxes(0, 0.1, r2, 1, "orange", opacity=0.35, outline=1)
        bar.boxes(r2, 0.1, 1, 1, "green", opacity=0.2, outline=1)
        shares = (r2, r2 / 2, "regression"), (1 - r2, (1 + r2) / 2, "residual")
        for share, middle, words in shares:
            if share * bar.frame.width > 84:
                bar.text(middle, 0.55, words, anchor="middle")
        picture.number("r2", r2, "R²", decimals=3)
        if is_perfect(fit, y):
            raise InputError("The line fits perfectly: R² is 1, and F cannot be computed.")
        statistic, p = f_test(explained, 1, fit)
        picture.number("F", statistic, "F on 1 and 13 df", decimals=1)
        picture.p_value("p", p)
        if self.curvature > 0.5 * self.sigma and r2 > 0.8:
            picture.say(f"R² is high, {r2:.2f}, but a line is the wrong model: the mean is curved.")
        elif self.curvature > 0.5 * self.sigma:
            picture.say(f"R² is {r2:.2f}. The mean is curved, and R² counts only the linear part.")
        else:
            picture.say(
                f"The line explains {r2:.0%} of the variation in y. Total SS = regression SS + "
                "residual SS, where SS is the sum of the squared lengths in a panel."
            )
