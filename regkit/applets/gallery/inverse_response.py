"""The inverse response plot: the curve of fitted values on y is the transformation to use."""

import numpy as np

from regkit.models.least_squares import least_squares
from regkit.transform.powers import straightening_power

from ..layer import Axis, DataApplet, Picture, Slider, Toggle, button
from ..layer.ladder import Ladder, power_slider, power_text


class inverse_response(DataApplet):
    """Find the power of the response that is linear in the fitted values.

    Parameters
    ----------
    formula, data : optional
        Your own model with a positive response. Without them: the weight and length of perch.
    **state
        ``power``; ``compare`` (also draw the log and the straight line); ``answer`` (show the best
        power).

    Examples
    --------
    >>> round(rk.applets.inverse_response("dist ~ speed", rk.load("cars")).numbers["best"], 1)
    0.4
    """

    example = "Weight ~ Length", "Perch"
    heading = "The inverse response plot"
    instruction = "Change the power until the curve follows the points."

    power = Slider("Power λ", 1.0, -2, 2)
    compare = Toggle("Show powers 0 and 1")
    answer = Toggle("Show the best power")

    def prepare(self) -> None:
        design = self.design
        self.y, self.fitted = design.y, least_squares(design.X, design.y).fitted
        self.estimate = straightening_power(self.y, self.fitted, name=design.response)
        slider = power_slider("Power λ", self.estimate)
        self.add_traits(power=slider)
        self.ladder = Ladder(self.y, design.response)
        self.across = Axis.around(self.y, design.response)
        self.up = Axis.around(self.fitted, "Fitted value", 0.12)
        ends = self.ladder.low, self.ladder.high
        self.along = np.union1d(np.linspace(*ends, 40), np.geomspace(*ends, 30))
        self.power_axis = Axis(slider.low, slider.high, "Power λ")
        self.grid = np.union1d(self.power_axis.grid(), [self.estimate.power])
        self.total = len(self.y) * self.fitted.var()
        self.missed = self.estimate.rss(self.grid) / self.total

    @button("Best power")
    def descend(self) -> None:
        """Move to the power with the least residual sum of squares."""
        self.slide("power", self.estimate.power)
        self.answer = True

    def draw(self, picture: Picture) -> None:
        estimate, power = self.estimate, self.power
        curve, rss = estimate.curve(power, self.along), float(estimate.rss(power)[0])
        title = "Fitted values against the response"
        plot = picture.panel(self.across, self.up, title, width=440, height=420)
        if len(self.y) <= 200:
            plot.segments(self.y, self.fitted, self.y, estimate.curve(power), "faint")
        plot.points(self.y, self.fitted, size=4.5)
        if self.compare:
            for other, tone, dash in ((0, "purple", "dashed"), (1, "muted", "dotted")):
                heights, label = estimate.curve(other, self.along), f"Power {power_text(other)}"
                plot.line(self.along, heights, tone, width=2, dash=dash, label=label)
        plot.line(self.along, curve, width=3, label="Best curve with your power")

        raised = self.ladder.axis(power, 230)
        straight = picture.panel(
            raised, self.up, "The same, with y transformed", width=340, height=225
        )
        straight.points(self.ladder.at(power), self.fitted, size=3)
        straight.line([0, 1], curve[[0, -1]])

        share = Axis(0, 1.08 * self.missed.max(), "RSS ÷ total")
        valley = picture.panel(self.power_axis, share, "RSS of each power", height=195, below=True)
        if self.answer:
            valley.line(self.grid, self.missed, "blue")
            valley.rule(x=estimate.power, tone="green", label="Best power")
        valley.surface("valley", self.mover("power"))
        self.grip(valley, "power", rss / self.total, "Power", step=0.05)

        least = float(self.missed.min() * self.total)
        picture.number("rss", rss, "RSS at your power", tone="orange")
        hidden = None if self.answer else "?"
        picture.number("least", least, "Smallest RSS", text=hidden)
        picture.number("best", estimate.power, "Best power", decimals=2, text=hidden, tone="green")
        close = rss <= 1.1 * least or abs(power - estimate.power) < 0.01
        if close and power == 1:
            picture.say("Power 1 fits about as well as any power. Do not transform the response.")
        elif close:
            picture.say(
                "This power fits about as well as any. Transform the response with a simple power "
                "near it, fit again, and check the residuals."
            )
        else:
            way = "lower" if power > estimate.power else "higher"
            picture.say(f"Another power follows the points better. Try a {way} power.")
