"""A kernel density estimate is a bump on every value. The bandwidth is the bump's width."""

from typing import Any

import numpy as np
import pandas as pd

from regkit.errors import InputError
from regkit.models.least_squares import least_squares
from regkit.smoothing.density import Density, sheather_jones, silverman
from regkit.smoothing.local_fit import gaussian

from ..layer import Axis, DataApplet, Picture, Slider, Toggle, aligned, button
from ..layer.line_fit import is_perfect

BUMPS, REACH = 14, np.linspace(-3, 3, 25)


class bandwidth(DataApplet):
    """Slide the bandwidth of a kernel density estimate, beside the Sheather-Jones choice.

    Parameters
    ----------
    formula, data : optional
        ``"x"`` or ``"x ~ 1"`` for the density of a column; with predictors, that of the model's
        residuals. Without them: the lengths of eruptions, in faithful.
    **state
        ``bandwidth``, ``histogram``.

    Examples
    --------
    >>> rk.applets.bandwidth("waiting", rk.load("faithful"), bandwidth=4).numbers["peaks"]
    2
    """

    example = "eruptions ~ 1", "faithful"
    heading = "The bandwidth of a density"
    instruction = "Lower the bandwidth, then raise it. Which peaks do you think are real?"

    bandwidth = Slider("Bandwidth", 1.0, 0.1, 10, log=True)
    histogram = Toggle("Histogram", True)

    def __init__(
        self, formula: str | None = None, data: pd.DataFrame | None = None, **state: Any
    ) -> None:
        if isinstance(formula, str) and "~" not in formula:
            formula += " ~ 1"
        super().__init__(formula, data, **state)

    def prepare(self) -> None:
        fit = least_squares(self.design.X, self.design.y)
        values, name = fit.y, self.design.response
        if self.design.terms:
            values, name = fit.residual, f"Residual of {name}"
        if is_perfect(fit, fit.y) or np.ptp(np.quantile(values, [0.25, 0.75])) == 0:
            raise InputError(
                f"{name} has too few different values for a density. Count them instead."
            )
        self.values, self.rule_of_thumb = values, silverman(values)
        self.chosen = chosen = sheather_jones(values)
        self.across = Axis.around(values, name, 0.2)
        self.grid, self.rug = self.across.grid(281), values[self.shown]
        self.reference = Density(values, chosen)(self.grid)
        up = Axis(0, 1.6 * self.reference.max(), "Density")
        self.up, self.bump_axis = aligned(up, Axis(0, 1.15, " ", ((0, "0"),)))
        self.bars = np.histogram(values, min(60, 2 * int(len(values) ** 0.5)), density=True)
        self.centers = np.quantile(values, (np.arange(BUMPS) + 0.5) / BUMPS, method="nearest")
        low, high = chosen / 7, max(10 * chosen, self.rule_of_thumb)
        low = min(low, self.rule_of_thumb)
        self.add_traits(bandwidth=Slider("Bandwidth", chosen / 3, low, high, log=True))

    @button("Sheather-Jones")
    def use_sheather_jones(self) -> None:
        """Go to the Sheather-Jones bandwidth."""
        self.bandwidth = self.chosen

    @button("Silverman")
    def use_silverman(self) -> None:
        """Go to Silverman's rule of thumb."""
        self.bandwidth = self.rule_of_thumb

    def draw(self, picture: Picture) -> None:
        h, grid = self.bandwidth, self.grid
        curve = Density(self.values, h)(grid)
        panel = picture.panel(self.across, self.up, "The density estimate", width=780, height=300)
        if self.histogram:
            panel.histogram(self.bars[1], self.bars[0], "faint", opacity=0.3)
        panel.band(grid, 0, curve, opacity=0.12)
        panel.line(grid, self.reference, "green", width=1.8, dash="dashed", label="Sheather-Jones")
        panel.line(grid, curve, label="Your bandwidth")
        panel.segments(self.rug, 0, self.rug, 0.03 * self.up.high, "blue", width=1, opacity=0.5)
        inner = curve[1:-1]
        peaks = 1 + np.flatnonzero(
            (inner > curve[:-2]) & (inner >= curve[2:]) & (inner > curve.max() / 50)
        )
        x, y = grid[peaks], curve[peaks]
        panel.points(x, y, "orange", size=3.2, shape="triangle", opacity=1, label="A peak")

        title = "The kernels of a few cases, drawn at equal height"
        bare = self.across.labelled(ticks=())
        bumps = picture.panel(bare, self.bump_axis, title, height=110, below=True)
        spans = self.centers[:, None] + h * REACH
        bumps.line(spans, gaussian(REACH)[None], "blue", width=1.2, opacity=0.6)
        bumps.points(self.centers, 0, size=2.5, opacity=1, clip=False)

        picture.number("bandwidth", h, "Bandwidth", tone="orange")
        picture.number("peaks", len(peaks), "Peaks")
        picture.number("sheather_jones", self.chosen, "Sheather-Jones", tone="green")
        picture.number("silverman", self.rule_of_thumb, "Silverman's rule")
        if h < self.chosen / 1.5:
            picture.say(
                "The bandwidth is small (undersmoothing). The curve has little bias, but it "
                "follows chance details of this sample."
            )
        elif h > 1.5 * self.chosen:
            picture.say(
                "The bandwidth is large (oversmoothing). The curve changes little between "
                "samples, but it is biased: its highest peak is too low."
            )
        else:
            picture.say("This is near the Sheather-Jones choice, which balances bias and variance.")
