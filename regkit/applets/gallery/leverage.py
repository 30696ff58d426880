"""Drag a point, and the line, residuals, leverage and Cook's distance follow."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from traitlets import observe

from regkit.errors import InputError
from regkit.models.least_squares import LeastSquares

from ..layer import Applet, Axis, Count, Panel, Picture, Simulation, Toggle, Values, fixed
from ..layer.data import chosen_design, predictor_of
from ..layer.line_fit import fit_line, is_perfect, r_squared

TRUE_LINE = (2.0, 0.8)
MOST_HANDLES = 40
KINDS = {
    (False, False): ("ordinary", "is an ordinary point: low leverage and a small residual."),
    (False, True): ("outlier", "is an outlier: low leverage, but a large residual."),
    (True, False): ("good leverage", "is a good leverage point: high leverage, small residual."),
    (True, True): ("bad leverage", "is a bad leverage point: high leverage, large residual."),
}
COOKS = Axis(0, 20**0.5, "Cook's D", ((0, "0"), (1, "1"), (2, "4"), (4, "16")))


class Leverage(Applet):
    heading = "Leverage and influence"
    instruction = "Drag a point up or down: first one in the middle, then one with an extreme x."

    x = Values()
    y = Values()
    selected = Count("A row position")
    without = Toggle("Line without this point", True)
    residuals = Toggle("Residuals", True)

    def __init__(self, points: pd.DataFrame, x_axis: Axis, y_axis: Axis, **state: Any) -> None:
        self.cases, self.x_axis, self.y_axis = points.index, x_axis, y_axis
        self.x, self.y, n = points.x, points.y, len(points)
        self.leverage_cutoff, self.residual_cutoff = 4 / n, 2 if n < 1000 else 4
        # Handles go to the points furthest out in x. The rest are reached by pointing near them.
        remote = np.argsort(-np.abs(self.x - self.x.mean()))[:MOST_HANDLES].tolist()
        self.handled = remote if n <= MOST_HANDLES else remote[:5]
        self.add_traits(selected=Count("A row position", n - 1))
        self.selected = remote[0]
        reach = float(np.ptp(self.x) ** 2 / (np.var(self.x) * n or 1))
        self.leverage_axis = Axis(0, min(1.0, max(reach, 2.5 * self.leverage_cutoff)), "Leverage")
        super().__init__(**state)

    @property
    def data(self) -> pd.DataFrame:
        """The points as they are now, in columns x and y."""
        return pd.DataFrame({"x": self.x, "y": self.y}, index=self.cases)

    def move(self, position: int, x: float, y: float) -> None:
        """Put the point in this row position at (x, y), and select it."""
        here = np.arange(len(self.x)) == position
        self.set(selected=position, x=np.where(here, x, self.x), y=np.where(here, y, self.y))

    def draw(self, picture: Picture) -> None:
        n, i = len(self.x), self.selected
        scatter = picture.panel(self.x_axis, self.y_axis, "The data", width=440, height=400)
        limit = 2.5 * self.residual_cutoff
        cutoffs = tuple(
            (r, fixed(r, 0)) for r in range(-int(limit), int(limit)) if not r % self.residual_cutoff
        )
        up = Axis(-limit, limit, "Standardized residual", cutoffs)
        chart = picture.panel(self.leverage_axis, up, "What kind of point?", width=340, height=250)
        bare = self.x_axis.labelled(ticks=())
        title = "Influence of each point, along x"
        cooks = picture.panel(bare, COOKS, title, height=150, below=True)
        self._draw_zones(chart)
        if isinstance(self, Simulation):
            scatter.straight(*TRUE_LINE, "ink", width=1.8, dash="dotted", label="True line")
        self._draw_points(scatter)
        fit = fit_line(self.x, self.y)
        self._draw_lines(scatter, fit)
        picture.number("slope", fit.coef[1], "Slope", tone="orange")
        picture.numbers["intercept"] = float(fit.coef[0])
        picture.numbers["r2"] = r_squared(fit, self.y)
        picture.number("leverage", fit.leverage[i], "Its leverage")
        if is_perfect(fit, self.y):
            raise InputError("The line passes through every point, so every residual is 0.")
        if fit.leverage[i] > 1 - 1e-9:
            raise InputError(
                "This point has leverage 1, because all the others have the same x. The line "
                "must pass through it, so its residual is always 0."
            )

        cutoff = 4 / (n - 2)
        heights = np.sqrt(fit.cooks)
        tallest = np.argsort(-heights)[:200]
        cooks.rule(y=0, tone="faint", dash="solid")
        cooks.rule(y=cutoff**0.5)
        cooks.segments(self.x[tallest], 0, self.x[tallest], heights[tallest], "blue", width=2.5)
        cooks.segments(self.x[i], 0, self.x[i], heights[i], "purple", width=3)
        cooks.beyond(self.x, heights, "blue")
        cooks.corner("top left", "dashed: 4/(n − 2)")
        chart.points(fit.leverage, fit.standardized, size=3.5)
        self._mark(cooks, self.x[i], heights[i], 4)
        self._mark(chart, fit.leverage[i], fit.standardized[i], 6)

        remote = bool(fit.leverage[i] > self.leverage_cutoff)
        kind, reading = KINDS[remote, bool(abs(fit.standardized[i]) > self.residual_cutoff)]
        picture.number("standardized", fit.standardized[i], "Standardized residual", decimals=2)
        picture.number("cooks", fit.cooks[i], "Cook's distance", decimals=2 if n < 200 else 4)
        picture.number("kind", kind, "This point", tone="purple")
        side = "above" if fit.cooks[i] > cutoff else "below"
        if kind == "outlier":
            clear = abs(fit.coef[1] - self._line_without()[1]) > fit.se[1] / 2
            reading += f" It changes the slope {'clearly' if clear else 'little'}."
        # A standardized residual cannot exceed the square root of n - 2.
        if n - 2 <= self.residual_cutoff**2:
            raise InputError(
                f"With only {n} cases no standardized residual can exceed {self.residual_cutoff}. "
                f"To judge case {self.cases[i]}, look at the line without it."
            )
        picture.say(
            f"Case {self.cases[i]} {reading} Its Cook's distance is {side} the cut-off "
            f"4/(n − 2) = {cutoff:.2g}."
        )

    def _line_without(self) -> np.ndarray:
        return fit_line(np.delete(self.x, self.selected), np.delete(self.y, self.selected)).coef

    def _draw_points(self, scatter: Panel) -> None:
        scatter.points(self.x, self.y, size=5.5 if len(self.x) <= MOST_HANDLES else 3.5)
        self._mark(scatter, self.x[self.selected], self.y[self.selected], 8, "Selected point")
        for i in sorted({*self.handled, self.selected}):
            move, label = partial(self.move, i), f"Case {self.cases[i]}"
            scatter.handle(f"point {i}", self.x[i], self.y[i], move, label=label, tone=None)

        def pick(x: float, y: float) -> None:
            across, down = scatter.across, scatter.down
            gaps = np.hypot(across(self.x) - across(x), down(self.y) - down(y))
            self.selected = int(gaps.argmin())

        if len(self.x) > MOST_HANDLES:
            scatter.surface("cloud", lambda x, y: self.move(self.selected, x, y), pick)

    def _draw_lines(self, scatter: Panel, fit: LeastSquares) -> None:
        i = self.selected
        if self.residuals:
            rows = slice(None) if len(self.x) <= 200 else slice(i, i + 1)
            scatter.segments(self.x[rows], self.y[rows], self.x[rows], fit.fitted[rows], "muted")
        scatter.straight(fit.coef[0], fit.coef[1], width=3, label="Least squares line")
        if self.without and fit.leverage[i] < 1 - 1e-9:
            a, b = self._line_without()
            scatter.straight(a, b, "purple", width=2, dash="dashed", label="Line without it")

    def _draw_zones(self, chart: Panel) -> None:
        h, r, top, right = self.leverage_cutoff, self.residual_cutoff, chart.y.high, chart.x.high
        chart.boxes(h, [r, -r], right, [top, -top], "red", opacity=0.1)
        chart.boxes(h, -r, right, r, "green", opacity=0.08)
        chart.rule(x=h, y=[-r, r], width=1)
        chart.corner("top right", "bad leverage", "red")
        chart.corner("bottom right", "bad leverage", "red")
        chart.text(right, r, "good leverage", "green", dx=-6, dy=10)
        if chart.across(h) - chart.frame.left > 48:
            chart.corner("top left", "outlier")
        chart.text(h, -top, "4/n", "muted", dx=4, dy=-11)

    @staticmethod
    def _mark(panel: Panel, x: float, y: float, size: float, label: str = "") -> None:
        if label:
            panel.points(x, y, "purple", size=2 * size, opacity=0.12, clip=False)
        panel.points(x, y, "purple", size=size, shape="diamond", opacity=1, label=label, clip=False)


def _simulate(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, 4])
    x = np.append(np.linspace(0.7, 5, 19) + rng.uniform(-0.1, 0.1, 19), 9)
    y = TRUE_LINE[0] + TRUE_LINE[1] * x + rng.normal(0, 0.7, 20) * (x < 9)
    return pd.DataFrame({"x": x, "y": y})


class SimulatedLeverage(Leverage, Simulation):
    @observe("seed")
    def _resample(self, change: object) -> None:
        self.x, self.y = _simulate(self.seed).to_numpy().T


def leverage(
    formula: str | None = None, data: pd.DataFrame | None = None, **state: Any
) -> Leverage:
    """Drag any point, and watch the line, leverage and Cook's distance follow.

    Parameters
    ----------
    formula, data : optional
        Your own model with one predictor. Without them: 20 simulated points, one far out in x.
    **state
        ``x``, ``y``, ``selected`` (a row position), ``without``, ``residuals``, ``seed``.

    Examples
    --------
    >>> applet = rk.applets.leverage()
    >>> applet.move(19, x=9, y=1)
    >>> applet.numbers["kind"], applet.data.shape
    ('bad leverage', (20, 2))
    """
    if formula is None and data is None:
        axes = Axis(0, 10, "x"), Axis(-1, 15, "y (simulated)")
        return SimulatedLeverage(_simulate(0), *axes, **state)
    design = chosen_design(formula, data)
    (x, name), y = predictor_of(design), design.y
    axes = Axis.around(x, name, 0.15), Axis.around(y, design.response, 0.3)
    return Leverage(pd.DataFrame({"x": x, "y": y}, design.index), *axes, **state)
