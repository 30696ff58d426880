"""The ladder of powers, for the response and the predictor."""

import numpy as np

from regkit.errors import InputError

from ..layer import Axis, DataApplet, Picture, Slider, predictor_of
from ..layer.ladder import RUNGS, Ladder, power_text
from ..layer.line_fit import fit_line, is_perfect, r_squared
from ..layer.residual_panel import FEWEST_JUDGED, Shape, draw_residuals, residual_panel

CURVE = np.linspace(0, 1, 50)
POWERS = Axis(-2.3, 2.3, ticks=())
LETTERS = Axis(0, 2, ticks=())


def _skewness(values: np.ndarray) -> float:
    z = (values - values.mean()) / values.std()
    return float((z * z) @ z / len(z))


class powers(DataApplet):
    """Move the response and the predictor along the ladder of powers.

    Parameters
    ----------
    formula, data : optional
        Your own model with one predictor. Without them: brain and body weights of mammals.
    **state
        ``y_power`` and ``x_power``, from -2 to 2, where 0 is the log.

    Examples
    --------
    >>> round(rk.applets.powers(y_power=0, x_power=0).numbers["r2"], 2)
    0.92
    """

    example = "brain ~ body", "mammals"
    heading = "The ladder of powers"
    instruction = "Lower each power until the points follow a straight line with even spread."

    y_power = Slider("Power of y", 1.0, -2, 2, 0.05, text=power_text)
    x_power = Slider("Power of x", 1.0, -2, 2, 0.05, text=power_text)

    def prepare(self) -> None:
        (x, name), y, response = predictor_of(self.design), self.design.y, self.design.response
        self.across, self.up = Ladder(x, name), Ladder(y, response)
        self.original = Axis.around(x, name), Axis.around(y, response)

    def draw(self, picture: Picture) -> None:
        across = self.across.axis(self.x_power, 330)
        up = self.up.axis(self.y_power, 260, upright=True)
        title = "Transformed, with ticks in the original units"
        scatter = picture.panel(across, up, title, width=450, height=350)
        self._draw_ladder(picture)
        residuals = residual_panel(picture, 330, 225)
        original = picture.panel(
            *self.original, "The same fit, transformed back", height=225, below=True
        )
        original.points(self.across.values, self.up.values, size=3)

        x, y = self.across.at(self.x_power), self.up.at(self.y_power)
        fit = fit_line(x, y)
        a, b = fit.coef
        scatter.points(x, y, size=4.5)
        scatter.straight(a, b, label="Least squares line")
        # Even steps on both scales, so that the curve is smooth at either end.
        even = self.across.at(self.x_power, self.across.back(1, CURVE))
        along = np.sort(np.concatenate([CURVE, even]))
        original.line(
            self.across.back(self.x_power, along), self.up.back(self.y_power, a + b * along)
        )
        skews = _skewness(x), _skewness(y)
        picture.number("skew_y", skews[1], "Skewness of y", decimals=2)
        picture.number("skew_x", skews[0], "Skewness of x", decimals=2)
        picture.number("r2", r_squared(fit, y), "R² on this scale", decimals=3)
        if is_perfect(fit, y):
            raise InputError("On this scale the line passes through every point.")
        shape = draw_residuals(residuals, fit)
        picture.number("leverage", fit.leverage.max(), "Largest leverage", decimals=2)
        picture.number("spread", shape.spread, "Spread, right ÷ left", decimals=2)
        picture.say(self._reading(shape, *skews))

    def _draw_ladder(self, picture: Picture) -> None:
        spoken = "The ladder of powers, from minus 2 to 2, for y and for x"
        ladder = picture.panel(POWERS, LETTERS, height=100, below=True, description=spoken)
        rungs = np.array(list(RUNGS))
        for letter, height in (("y", 1.9), ("x", 0.7)):
            name = f"{letter}_power"
            power = getattr(self, name)
            ladder.segments(-2, height, 2, height, "faint", width=3)
            ladder.points(rungs, height, "muted", size=2.5, opacity=1)
            for rung, words in RUNGS.items():
                tone = "ink" if rung == power else "muted"
                if ladder.frame.width > 400 or rung % 1 == 0:
                    ladder.text(rung, height, words.format(letter), tone, anchor="middle", dy=16)
            self.grip(ladder, name, height, f"Power of {letter}", tone="blue", step=0.05)

    def _obstacle(self, letter: str) -> str:
        ladder = self.up if letter == "y" else self.across
        advice = " But first add a constant that makes every value positive."
        return "" if ladder.low > 0 else advice

    def _reading(self, shape: Shape, skew_x: float, skew_y: float) -> str:
        if len(self.design.y) < FEWEST_JUDGED:
            return "There are too few cases to tell a pattern from chance."
        for letter, skew in (("y", skew_y), ("x", skew_x)):
            if abs(skew) > 2:
                size, way = ("large", "Lower") if skew > 0 else ("small", "Raise")
                return (
                    f"{letter} is skewed: a few values are very {size}, and the rest are close "
                    f"together. {way} the power of {letter}.{self._obstacle(letter)}"
                )
        if shape.fanned:
            change, way = ("grows", "Lower") if shape.spread > 1 else ("shrinks", "Raise")
            advice = f"{way} the power of y.{self._obstacle('y')}"
            return f"The spread of the residuals {change} with the fitted value. {advice}"
        if shape.curved:
            advice = f"Change the power of x.{self._obstacle('x')}"
            return f"The residuals follow a curve, but their spread is about even. {advice}"
        return (
            "The residuals show no strong curve or change in spread. Choose simple powers near "
            "these. Do not compare R² between powers of y."
        )
