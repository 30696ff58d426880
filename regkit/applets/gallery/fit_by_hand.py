"""Place a line by hand, and see the squares that least squares makes small."""

from functools import partial

import numpy as np

from ..layer import Axis, Cases, Picture, Simulation, Slider, Toggle, button
from ..layer.line_fit import fit_line

GRIPS = (1.0, 9.0)
CONTOURS = np.array([0.25, 1, 3, 8, 20, 45])  # RSS above its least value, as multiples of that
ACROSS = Axis(0, 10, "x")
UP = Axis(0, 10, "y (simulated)")
INTERCEPT = Axis(-2, 10, "Intercept")
SLOPE = Axis(-1, 1.5, "Slope")


class fit_by_hand(Cases, Simulation):
    """Fit a line by hand, with the squared residuals drawn as squares.

    Examples
    --------
    >>> applet = rk.applets.fit_by_hand()
    >>> applet.numbers["rss"] > applet.numbers["least"]
    True
    """

    heading = "Fit a line by hand"
    instruction = "Drag the two handles to make the total area of the squares as small as you can."

    intercept = Slider("Intercept", 5.5, INTERCEPT.low, INTERCEPT.high, 0.02)
    slope = Slider("Slope", -0.1, SLOPE.low, SLOPE.high, 0.005)
    answer = Toggle("Show the best line")

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        rng = self.rng()
        x = np.linspace(0.8, 9.2, 10) + rng.uniform(-0.3, 0.3, 10)
        return x, 2 + rng.uniform(0.5, 0.65) * x + rng.normal(0, 1.1, 10).clip(-2, 2)

    @button("Solve")
    def solve(self) -> None:
        """Move to the least squares line."""
        a, b = fit_line(*self.sample()).coef
        self.set(intercept=a, slope=b, answer=True)

    def _turn(self, pivot: float, x: float, y: float) -> None:
        # Not snapped to the sliders' steps, or the other handle would creep.
        height = self.intercept + self.slope * pivot
        least, most = max(-1, (height - 10) / pivot), min(1.5, (height + 2) / pivot)
        slope = min(max((y - height) / (x - pivot), least), most)
        self.set(slope=slope, intercept=min(max(height - slope * pivot, -2), 10))

    def draw(self, picture: Picture) -> None:
        x, y = self.sample()
        best = fit_line(x, y)
        fitted = self.intercept + self.slope * x
        rss = float(np.sum((y - fitted) ** 2))

        panel = picture.panel(ACROSS, UP, "A square on each residual", width=420, height=400)
        panel.squares(x, y, fitted, label="Squared residual")
        panel.straight(self.intercept, self.slope, width=3, label="Your line")
        if self.answer:
            a, b = best.coef
            panel.straight(a, b, "green", dash="dashed", label="Least squares line")
        panel.points(x, y, size=5, opacity=0.85)
        for side, at, pivot in zip(("Left", "Right"), GRIPS, GRIPS[::-1], strict=True):
            height, turn = self.intercept + self.slope * at, partial(self._turn, pivot)
            panel.handle(side.lower(), at, height, turn, label=f"{side} end of the line", along="y")

        bowl = picture.panel(INTERCEPT, SLOPE, "Each point here is one line", width=360, height=400)
        center, shape = best.coef, best.unscaled_covariance
        for radius in np.sqrt(CONTOURS * best.rss):
            bowl.ellipse(center, shape, radius, "faint", opacity=0.13, label="Equal sum of squares")
        if self.answer:
            bowl.points(center[0], center[1], "green", shape="cross", size=6)
        move = self.mover("intercept", "slope")
        bowl.handle("line", self.intercept, self.slope, move, label="Intercept and slope")

        picture.number("rss", rss, "Your sum of squares", decimals=2, tone="orange")
        hidden = None if self.answer else "?"
        picture.number(
            "least",
            best.rss,
            "Smallest possible",
            decimals=2,
            text=hidden,
            tone="green",
        )
        picture.number("residual_sum", np.sum(y - fitted), "Sum of residuals", decimals=2)
        excess = rss / best.rss - 1
        if excess < 1e-9:
            picture.say("This is the least squares line. Its residuals add up to 0.")
        elif excess < 0.001:
            picture.say("This is almost exactly the least squares line. Press Solve to compare.")
        elif excess < 0.1:
            picture.say(f"Close: your sum of squares is {excess:.1%} above the smallest possible.")
        else:
            picture.say(
                f"Your sum of squares is {1 + excess:.1f} times the smallest possible. Shrink the "
                "largest squares first: a residual twice as long has four times the area."
            )
