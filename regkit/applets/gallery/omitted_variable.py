"""A variable left out lends its effect to the one that stays."""

import numpy as np

from regkit.models.least_squares import least_squares

from ..layer import Axis, Cases, Panel, Picture, Simulation, Slider, Toggle, fixed
from ..layer.line_fit import fit_line, with_intercept
from ..layer.sampling import correlated_pair

CASES = 120
THIRDS = (
    ("Low z", "blue", "triangle"),
    ("Middle z", "muted", "circle"),
    ("High z", "purple", "square"),
)
BARS = Axis(2.6, -0.6, ticks=((0, "z held fixed"), (1, "+ bias"), (2, "= z left out")))
NODES = {"x": (0.12, 0.2), "y": (0.88, 0.2), "z": (0.5, 0.84)}
ACROSS = Axis(-3.2, 3.2, "x")
UP = Axis(-7, 7, "y (simulated)")
SLOPE = Axis(-3, 3, "Slope of x")


class omitted_variable(Cases, Simulation):
    """Leave out a variable z, and see the bias in the slope of x follow its formula.

    Examples
    --------
    >>> abs(rk.applets.omitted_variable(correlation=0).numbers["bias"]) < 1e-12
    True
    """

    heading = "An omitted variable"
    instruction = (
        "Change how z is related to x and to y. Can you reverse the slope, or remove the bias?"
    )

    correlation = Slider("Correlation of z with x", 0.7, -0.9, 0.9, 0.05)
    z_effect = Slider("Effect of z", 1.5, -2, 2, 0.1)
    x_effect = Slider("Effect of x", 0.0, -1, 1, 0.1)
    show_z = Toggle("Show z", True)
    columns = "x", "z", "y"

    def sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = self.rng()
        x, z = correlated_pair(rng, CASES, self.correlation)
        return x, z, self.x_effect * x + self.z_effect * z + rng.normal(0, 0.5, CASES)

    def draw(self, picture: Picture) -> None:
        x, z, y = self.sample()
        short, full = fit_line(x, y), least_squares(with_intercept(x, z), y)
        (level, adjusted, of_z), link = full.coef, fit_line(x, z).coef[1]
        panel = picture.panel(ACROSS, UP, "The data", width=460, height=390)
        if self.show_z:
            for rows, (name, tone, shape) in zip(np.split(z.argsort(), 3), THIRDS, strict=True):
                panel.points(x[rows], y[rows], tone, size=3.4, shape=shape, label=name)
            levels = level + of_z * np.sort(z).reshape(3, -1).mean(axis=1)
            panel.straight(levels, adjusted, "green", width=2, dash="dashed", label="z held fixed")
        else:
            panel.points(x, y, "muted", size=3.4)
        panel.straight(*short.coef, width=3, label="z left out")

        self._draw_causes(picture.panel(title="The true model", width=320, height=195))
        bars = picture.panel(SLOPE, BARS, "The estimates", height=195, below=True)
        slope = short.coef[1]
        spans = (0, adjusted, "green"), (adjusted, slope, "red"), (0, slope, "orange")
        for row, (start, end, tone) in enumerate(spans):
            bars.boxes(start, row - 0.3, end, row + 0.3, tone, opacity=0.6, outline=1)
        bars.rule(x=self.x_effect, tone="ink", dash="dotted", width=1.8, label="True effect of x")

        picture.number("adjusted", adjusted, "Slope, z held fixed", decimals=2, tone="green")
        picture.number("z_coefficient", of_z, "Coefficient of z", decimals=2)
        picture.number("z_on_x", link, "Slope of z on x", decimals=2)
        picture.number("bias", of_z * link, "Their product, the bias", decimals=2, tone="red")
        picture.number("slope", slope, "Slope, z left out", decimals=2, tone="orange")
        change = f"Leaving out z changes the slope from {fixed(adjusted, 2)} to {fixed(slope, 2)}."
        if not self.correlation:
            picture.say("There is no bias, because z is not correlated with x.")
        elif not self.z_effect:
            picture.say(f"{change} z has no effect on y, so any change is chance, not bias.")
        elif not self.x_effect:
            picture.say(f"{change} But x has no effect on y. More data would not remove this bias.")
        elif slope * self.x_effect < 0 < adjusted * self.x_effect:
            picture.say(f"{change} The bias is so large that the slope has the wrong sign.")
        else:
            picture.say(f"{change} The slope now includes part of the effect of z.")

    def _draw_causes(self, panel: Panel) -> None:
        pixels = np.array([np.ptp(panel.across([0, 1])), np.ptp(panel.down([0, 1]))])
        for start, end, size, dx, dy in (
            ("x", "y", self.x_effect, 0, 15),
            ("z", "y", self.z_effect, 22, -10),
            ("z", "x", self.correlation, -32, -10),
        ):
            a, b = np.array(NODES[start]), np.array(NODES[end])
            along = (b - a) * pixels / np.hypot(*((b - a) * pixels))
            ahead, aside = along / pixels, along[::-1] * [1, -1] / pixels
            tone, dash = ("ink", "solid") if size else ("faint", "dashed")
            base, middle = b - 31 * ahead, (a + b) / 2
            shaft = np.array([a + 21 * ahead, base])
            head = np.array([b - 20 * ahead, base + 6 * aside, base - 6 * aside])
            panel.line(shaft[:, 0], shaft[:, 1], tone, width=1 + 2 * abs(size), dash=dash)
            panel.polygon(head[:, 0], head[:, 1], tone, opacity=1)
            words = f"r = {fixed(size, 2)}" if end == "x" else fixed(size, 1)
            panel.text(middle[0], middle[1], words, anchor="middle", dx=dx, dy=dy)
        for name, (u, v) in NODES.items():
            tone = "purple" if name == "z" else "blue"
            panel.points(u, v, tone, size=15, opacity=0.12, clip=False)
            panel.text(u, v, name, anchor="middle", bold=True)
