"""Loess is a weighted regression in a window that slides along x."""

from functools import lru_cache

import numpy as np

from regkit.errors import InputError
from regkit.smoothing.local_fit import LocalFit, tricube
from regkit.smoothing.loess import LoessCurve

from ..layer import Axis, Choice, DataApplet, Panel, Picture, Slider, aligned, predictor_of

WINDOW = np.linspace(-1, 1, 41)
WEIGHT = Axis(0, 1.1, "Weight", ((0, "0"), (1, "1")))


class moving_window(DataApplet):
    """Slide loess's window along the data, and see each local fit.

    The curve joins local fits made all along x. ``rk.loess``, like R, makes fewer and blends them,
    so its curve can differ, most of all at small spans.

    Parameters
    ----------
    formula, data : optional
        Your own model with one predictor. Without them: a crash test, in mcycle.
    **state
        ``at`` (the window's centre), ``span``, ``degree`` (0, 1 or 2).

    Examples
    --------
    >>> rk.applets.moving_window(at=20, span=0.2).numbers["value"] < -90
    True
    """

    example = "accel ~ times", "mcycle"
    most_shown = 400
    heading = "The moving window"
    instruction = (
        "Drag the window. Each local fit gives one point of the curve. Then change the span."
    )

    at = Slider("Window at", 0.0, 0, 1)
    span = Slider("Span", 0.3, 0.05, 1, 0.01)
    degree = Choice("Local fit", {0: "Mean", 1: "Line", 2: "Parabola"}, 1)

    def prepare(self) -> None:
        (self.x, name), self.y = predictor_of(self.design), self.design.y
        low, high = float(self.x.min()), float(self.x.max())
        if low == high:
            raise InputError(f"{name} has only one value, so a window has nowhere to move.")
        up = Axis.around(self.y, self.design.response, 0.1)
        self.axes = Axis.around(self.x, name, 0.03), *aligned(up, WEIGHT)
        self.values, self.smooth = np.unique(self.x), lru_cache(4)(self._smooth)
        self.add_traits(at=Slider("Window at", low + 0.42 * (high - low), low, high))

    def _grid(self, span: float) -> np.ndarray:
        """Where to fit. Wide windows on many cases are slow, but need fewer places."""
        ends = self.values[[0, -1]]
        if len(self.values) <= 150:
            return np.union1d(np.linspace(ends[0], ends[1], 101), self.values)
        shares = np.linspace(0, 1, int(12 + 2.5 / span))
        ranks = (shares * (len(self.values) - 1)).astype(int)
        return np.union1d(np.interp(shares, [0, 1], ends), self.values[ranks])

    def _smooth(self, span: float, degree: int) -> tuple[LoessCurve, np.ndarray, np.ndarray, float]:
        curve, grid = LoessCurve(self.x, self.y, span, degree), self._grid(span)
        # Not curve(grid): that blends a few local fits, and would miss the one on show.
        heights = curve.direct(grid)[:, 0]
        residuals = curve.y - np.interp(curve.x, grid, heights)
        return curve, grid, heights, np.sqrt(np.mean(residuals**2))

    def draw(self, picture: Picture) -> None:
        across, up, below = self.axes
        panel = picture.panel(across, up, "The data and the smooth", width=780, height=340)
        kernel = picture.panel(across.labelled(ticks=()), below, height=80, below=True)
        for name, place in (("data", panel), ("weights", kernel)):
            place.surface(name, self.mover("at"))
        panel.points(self.x[self.shown], self.y[self.shown], "faint", size=3, opacity=0.25)
        panel.corner("bottom right", self.shown_note)
        curve, grid, heights, error = self.smooth(self.span, self.degree)
        local = curve.local(self.at)
        self._draw_window(panel, kernel, local)
        k = int(np.searchsorted(grid, self.at))
        grid, heights = np.insert(grid, k, self.at), np.insert(heights, k, local.value)
        panel.line(grid, heights, "green", width=1.5, dash="dotted")
        panel.line(grid[: k + 1], heights[: k + 1], "green", width=3, label="Loess curve")
        window = self.at + local.radius * WINDOW
        panel.line(window, local(window), width=3, dash="dashed", label="Local fit")
        move = self.mover("at")
        panel.handle("window", self.at, local.value, move, label="The window's centre", along="x")

        inside = int(np.count_nonzero(local.weights))
        picture.number("value", local.value, "Local fit at the centre", tone="orange")
        picture.number("cases", inside, "Cases in the window")
        picture.number("width", 2 * local.radius, "Width of the window")
        picture.number("rmse", error, "RMS residual, whole curve", tone="green")
        if self.degree and not local.coef[-1] and local.value:
            picture.say(
                "The window has too few different values of x for this local fit, so a simpler "
                "one is used. Raise the span."
            )
        elif not grid[0] <= window[0] <= window[-1] <= grid[-1]:
            advice = " A local mean is biased here if the data have a slope." * (not self.degree)
            picture.say(f"The window extends past the end of the data.{advice}")
        else:
            picture.say(
                f"The local fit uses the {inside} cases nearest to the centre. Its value at the "
                "centre is one point of the loess curve."
            )

    def _draw_window(self, panel: Panel, kernel: Panel, local: LocalFit) -> None:
        x, y, weights = (values[self.shown] for values in (self.x, self.y, local.weights))
        window = self.at + local.radius * WINDOW
        panel.zone(window[0], window[-1], "blue", opacity=0.07)
        grades = np.ceil(4 * weights)
        for grade in (1, 2, 3, 4):
            own, label = grades == grade, "Larger points have more weight" * (grade == 4)
            panel.points(x[own], y[own], size=2 + 0.75 * grade, opacity=0.18 * grade, label=label)
        inside = weights > 0
        kernel.band(window, 0, tricube(WINDOW), "blue", opacity=0.15)
        kernel.segments(x[inside], 0, x[inside], weights[inside], "blue", width=1, opacity=0.6)
        kernel.rule(y=0, tone="faint", dash="solid")
