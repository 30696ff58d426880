"""Shape a logistic curve by hand, and climb its likelihood."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

import regkit
from regkit.models.irls import fit_glm, logistic_loglik

from ..layer import Applet, Axis, Panel, Picture, Slider, Toggle, button
from ..layer.line_fit import with_intercept

AGE = Axis(9, 18, "Age")
MIDPOINT, SLOPE = Axis(11, 15, "Midpoint"), Axis(0.2, 3.5, "Slope")
# Shortfalls in log-likelihood. The last is the edge of the 95% confidence region.
CONTOURS = (1000, 300, 100, 30, 10, 3)


class logistic_curve(Applet):
    """Fit a logistic curve to the menarche data by hand, beside a map of its likelihood.

    Examples
    --------
    >>> applet = rk.applets.logistic_curve()
    >>> applet.solve()
    >>> round(applet.numbers["deviance"], 1)
    26.7
    """

    heading = "The logistic curve and its likelihood"
    instruction = "Change the midpoint and the slope to make the log-likelihood as high as you can."

    midpoint = Slider("Midpoint", 14.2, MIDPOINT.low, MIDPOINT.high, 0.01)
    slope = Slider("Slope", 0.7, SLOPE.low, SLOPE.high, 0.01)
    log_odds = Toggle("Log odds scale")

    def prepare(self) -> None:
        girls = regkit.load("menarche")
        self.x, self.trials = girls["Age"].to_numpy(), girls["Total"].to_numpy(float)
        self.y, self.X = girls["Menarche"].to_numpy() / self.trials, with_intercept(self.x)
        self.best = fit_glm(self.X, self.y, self.trials)
        self.peak = -self.best.coef[0] / self.best.coef[1], self.best.coef[1]
        self.contours = self._contours()

    def _loglik(self, midpoint: Any, slope: Any) -> np.ndarray:
        coef = np.stack([-midpoint * slope, slope], axis=-1)
        return logistic_loglik(self.X, self.y, coef, self.trials)

    def _contours(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Walk out from the peak in every direction, until the likelihood has fallen so far."""
        angles, radii = np.linspace(0, 2 * np.pi, 72, endpoint=False), np.geomspace(0.02, 4, 50)
        (m, b), across, up = self.peak, np.cos(angles), np.sin(angles)
        rays = self._loglik(m + np.outer(across, radii), b + np.outer(up, radii))
        falls = np.maximum.accumulate(self.best.loglik - rays, 1)
        reach = np.array([np.interp(CONTOURS, ray, radii) for ray in falls])
        return [(m + radius * across, b + radius * up) for radius in reach.T]

    @button("Maximise")
    def solve(self) -> None:
        """Go to the maximum likelihood estimates."""
        self.set(midpoint=self.peak[0], slope=self.peak[1])

    def draw(self, picture: Picture) -> None:
        up = Axis(-6, 6, "Log odds") if self.log_odds else Axis(-0.05, 1.05, "Share past menarche")
        self._draw_curve(picture.panel(AGE, up, "Warsaw girls, by age", width=450, height=380))
        hill = picture.panel(MIDPOINT, SLOPE, "Log-likelihood", width=330, height=380)
        for x, y in self.contours:
            label = "Inner rings: higher likelihood"
            hill.polygon(x, y, "green", opacity=0.1, outline=0.5, label=label)
        hill.points(*self.peak, "ink", size=3.5, shape="cross", label="The maximum")
        move = self.mover("midpoint", "slope")
        hill.surface("hill", move)
        hill.handle("both", self.midpoint, self.slope, move, label="Midpoint and slope")

        loglik = float(self._loglik(self.midpoint, self.slope))
        shortfall = self.best.loglik - loglik
        picture.number("loglik", loglik, "Log-likelihood", decimals=1, tone="green")
        picture.number("deviance", self.best.deviance + 2 * shortfall, "Deviance", decimals=1)
        picture.number("intercept", -self.midpoint * self.slope, "Intercept", decimals=2)
        picture.number("odds_ratio", np.exp(self.slope), "Odds ratio per year", decimals=2)
        if shortfall < 1e-6:
            picture.say("This is the maximum likelihood fit: no logistic curve has less deviance.")
        elif shortfall < CONTOURS[-1]:
            picture.say("Close: this curve is inside the 95% confidence region, the smallest ring.")
        else:
            picture.say(
                f"This curve says that half the girls reach menarche by age {self.midpoint:.1f}. "
                f"Its log-likelihood is {shortfall:,.0f} below the maximum."
            )

    def _draw_curve(self, panel: Panel) -> None:
        def shown(eta: Any) -> Any:
            return eta if self.log_odds else expit(eta)

        grid, edge = AGE.grid(), np.isin(self.y, [0, 1]) & self.log_odds
        y = logit(self.y).clip(-5.8, 5.8) if self.log_odds else self.y
        fitted = shown(self.slope * (self.x - self.midpoint))
        panel.rule(y=shown(0.0), tone="faint")
        panel.segments(self.x[~edge], y[~edge], self.x[~edge], fitted[~edge], "muted")
        panel.line(grid, shown(self.slope * (grid - self.midpoint)), width=3, label="Your curve")
        panel.points(self.x[~edge], y[~edge], size=4.5, label="An age group")
        if edge.any():
            label = "0% or 100%: infinite log odds"
            panel.points(self.x[edge], y[edge], "red", shape="triangle", label=label)
        self.grip(panel, "midpoint", float(shown(0.0)), "Midpoint")

        def steepen(x: float, y: float) -> None:
            self.slide("slope", y if self.log_odds else logit(np.clip(y, 0.01, 0.99)))

        label = "The curve a year after the midpoint"
        panel.handle("slope", self.midpoint + 1, shown(self.slope), steepen, label=label, along="y")
