"""The Box-Cox profile, beside the residuals that each power leaves."""

import numpy as np

from regkit.diagnostics.envelope import envelope, normal_quantiles
from regkit.errors import InputError
from regkit.models.least_squares import least_squares
from regkit.transform.boxcox import response_power
from regkit.transform.power_profile import powers_from_logs

from ..layer import Axis, DataApplet, Panel, Picture, Slider, button, fixed
from ..layer.ladder import power_slider, power_text
from ..layer.line_fit import is_perfect
from ..layer.residual_panel import RESIDUAL, draw_residuals, residual_panel


class boxcox(DataApplet):
    """Climb the Box-Cox profile, and see the residuals at each power of the response.

    Parameters
    ----------
    formula, data : optional
        Your own model with a positive response. Without them: the weight and length of perch.
    **state
        ``power``.

    Examples
    --------
    >>> round(rk.applets.boxcox("dist ~ speed", rk.load("cars")).numbers["best"], 2)
    0.43
    """

    example = "Weight ~ Length", "Perch"
    heading = "The Box-Cox profile"
    instruction = "Drag the power λ to the top of the curve, and watch the residuals."

    power = Slider("Power λ", 1.0, -2, 2)

    def prepare(self) -> None:
        design = self.design
        self.estimate = estimate = response_power(design.X, design.y, name=design.response)
        slider = power_slider("Power λ", estimate)
        self.add_traits(power=slider)
        rungs = tuple((p, power_text(p)) for p in range(int(slider.low), int(slider.high) + 1))
        label = f"Power λ of {design.response}"
        self.power_axis = Axis(slider.low, slider.high, label, rungs if len(rungs) < 7 else None)
        self.grid = np.union1d(self.power_axis.grid(120), [estimate.power])
        self.profile = estimate.loglik(self.grid)
        # Deep enough to show the way from the log and from no transformation, and no deeper.
        top, *plain = estimate.loglik(np.array([estimate.power, 0, 1]))
        self.loglik_axis = Axis.around(
            [top, top - max(2 * (top - min(plain)), 15)], "Log-likelihood", 0.12
        )
        self.quantiles = normal_quantiles(len(design.y))

    @button("Best power")
    def climb(self) -> None:
        """Move to the top of the profile."""
        self.slide("power", self.estimate.power)

    def draw(self, picture: Picture) -> None:
        design, estimate = self.design, self.estimate
        loglik, (lower, upper) = float(estimate.loglik(self.power)[0]), estimate.interval
        hill = picture.panel(
            self.power_axis, self.loglik_axis, "Log-likelihood of each power", width=440, height=420
        )
        self._draw_profile(hill, loglik)
        residuals = residual_panel(picture, 340, 205)
        across = Axis.around(self.quantiles, "Normal quantile")
        normal = picture.panel(across, RESIDUAL, "Normal Q-Q plot", height=215, below=True)
        picture.number("loglik", loglik, "Log-likelihood", decimals=1, tone="orange")
        picture.number("best", estimate.power, "Best power", decimals=2, tone="green")
        picture.number("lower", lower, "95% interval from", decimals=2)
        picture.number("upper", upper, "95% interval to", decimals=2)

        logs = np.log(design.y)
        (y,) = powers_from_logs(logs, np.array([self.power]), shift=design.has_intercept)
        if not np.isfinite(y).all():
            raise InputError("The response is too large for this power. Move nearer to 0.")
        fit = least_squares(design.X, y)
        if is_perfect(fit, y):
            raise InputError("At this power the model fits perfectly, and leaves no residuals.")
        shape = draw_residuals(residuals, fit)
        band = envelope(len(y))
        label = "Range of normal samples"
        normal.band(band.quantile, band.lower, band.upper, "faint", opacity=0.3, label=label)
        normal.straight(0, 1, "muted", width=1)
        normal.points(self.quantiles, np.sort(np.nan_to_num(fit.standardized)), size=3)
        picture.number("spread", shape.spread, "Spread, right ÷ left", decimals=2)

        here = f"λ = {power_text(self.power)}"
        if lower <= self.power <= upper:
            picture.say(
                f"{here} is inside the 95% interval. Choose a simple power in the interval. Then "
                "check the residuals: even the best power can give an invalid model."
            )
        else:
            way = "lower" if self.power > upper else "higher"
            drop = fixed(self.profile.max() - loglik, 2)
            picture.say(
                f"{here} is outside the 95% interval: its log-likelihood is {drop} below the top, "
                f"and the limit is 1.92. Try a {way} power."
            )

    def _draw_profile(self, hill: Panel, loglik: float) -> None:
        lower, upper = np.clip(self.estimate.interval, hill.x.low, hill.x.high)
        hill.zone(lower, upper, "green", opacity=0.2, label="95% interval")
        hill.rule(y=self.estimate.cutoff, tone="green", label="1.92 below the top")
        hill.band(self.grid, hill.y.low, self.profile, "blue", opacity=0.07)
        hill.line(self.grid, self.profile, "blue")
        hill.segments(self.power, hill.y.low, self.power, loglik, "orange", width=1.5)
        hill.surface("profile", self.mover("power"))
        self.grip(hill, "power", loglik, "Power", step=0.05)
