"""Raise the lasso's penalty, and the coefficients shrink to zero one by one."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from regkit.selection.lasso import lasso as fit_lasso

from ..layer import Axis, DataApplet, Panel, Picture, Slider, aligned, button, figures, shorten
from ..layer.checklist import require_few, row_height, row_panel


class PenaltySlider(Slider):
    """Stops at the penalties of a path, where the solutions are already known."""

    def __init__(self, grid: np.ndarray, opening: float) -> None:
        super().__init__("Penalty λ", float(opening), grid[-1], grid[0], log=True)
        self.grid, self.steps = grid, len(grid) - 1

    def nearest(self, value: float) -> float:
        return float(self.grid[np.abs(np.log(self.grid / value)).argmin()])


class lasso(DataApplet):
    """Slide the lasso's penalty along its path, beside the cross-validated error.

    Parameters
    ----------
    formula, data : optional
        Your own largest model. Without them: the prostate data.
    **state
        ``penalty``, on the scale of ``rk.lasso``. The applet also has ``params``.

    Examples
    --------
    >>> rk.applets.lasso(penalty=0.3).numbers["nonzero"]
    3
    """

    example = "lpsa ~ .", "prostate"
    heading = "The lasso path"
    instruction = (
        "Raise the penalty, and watch the coefficients reach zero. Which λ would you choose?"
    )

    penalty: Any

    def prepare(self) -> None:
        design = self.design
        self.names = design.columns[1:]
        require_few(self.names, "coefficients")
        self.found = found = fit_lasso(design.formula, design.data, min(10, len(design.y)))
        self.grid, self.paths = found.path.index.to_numpy(), found.standardized.to_numpy().T
        self.mse, self.se = found.cv["mse"].to_numpy(), found.cv["se"].to_numpy()
        self.least, self.one_se = found.penalty, found.penalty_1se
        self.spread, self.solution = design.X[:, 1:].std(axis=0), lru_cache(128)(self._solution)
        up = Axis.around(np.append(self.paths, 0), "Coefficient, per SD of x", 0.08)
        errors = Axis.around([self.mse - self.se, self.mse + self.se], "MSE", 0.1)
        self.up, self.errors = aligned(up, errors)
        # Open on a small penalty that neither button chooses, so that each has something to do.
        others = np.setdiff1d(self.grid, [self.least, self.one_se])
        self.add_traits(penalty=PenaltySlider(self.grid, others[len(others) // 6]))

    @property
    def params(self) -> pd.Series:
        """The coefficients at this penalty, in the data's units."""
        return self.found.coefficients(self.penalty)

    def _solution(self, penalty: float) -> tuple[np.ndarray, float]:
        coef, y = self.found.coefficients(penalty).to_numpy(), self.design.y
        return coef[1:] * self.spread, 1 - np.mean((y - self.design.X @ coef) ** 2) / y.var()

    @button("Least error")
    def choose_least(self) -> None:
        """Go to the penalty with the least cross-validated error."""
        self.penalty = self.least

    @button("One-SE rule")
    def choose_one_se(self) -> None:
        """Go to the largest penalty whose error is within one standard error of the least."""
        self.penalty = self.one_se

    def draw(self, picture: Picture) -> None:
        (coef, r2), at = self.solution(self.penalty), self.penalty
        alive, tall = coef != 0, max(row_height(self.names), 450)
        low, high = self.grid[-1] / 1.1, self.grid[0] * 1.1
        bare = Axis(low, high, ticks=(), log=True)
        path = picture.panel(
            bare, self.up, "The coefficients at each penalty", width=460, height=tall - 180
        )
        across = Axis(low, high, "Penalty λ", log=True)
        cv = picture.panel(across, self.errors, "Cross-validated error", height=180, below=True)
        mse = np.interp(-np.log(at), -np.log(self.grid), self.mse)
        cv.band(self.grid, self.mse - self.se, self.mse + self.se, "purple", opacity=0.15)
        cv.line(self.grid, self.mse, "purple", width=2)
        cv.rule(x=[self.least, self.one_se], width=1)
        dx = -4 if across.share(self.least) > 0.15 else 4
        cv.text(self.least, cv.y.high, "least", "muted", dx=dx, dy=8)
        cv.text(self.one_se, cv.y.high, "1 SE", "muted", dx=4, dy=8 + 13 * (dx > 0))
        for name, panel in (("path", path), ("error", cv)):
            panel.rule(x=at, tone="orange", width=2, dash="solid")
            panel.surface(name, self.mover("penalty"))
        cv.points(at, mse, "orange", size=6, opacity=1, clip=False)
        self._draw_path(path, coef)

        axis, rows = self.up.labelled("Per SD of x"), np.arange(len(coef))
        bars = row_panel(picture, axis, self.names, "At this penalty", 320, tall)
        half = min(0.3, len(rows) / 25)
        ghost = 0, rows - half, self.paths[:, -1], rows + half
        bars.boxes(*ghost, "faint", opacity=0.15, outline=1, label="At the smallest penalty")
        bars.boxes(0, rows - half, coef, rows + half, opacity=0.85, label="Still in the model")
        bars.rule(x=0, dash="solid")
        bars.points(0, rows[~alive], "red", shape="cross", label="Exactly zero")

        kept = int(alive.sum())
        picture.count("nonzero", kept, len(coef), "Not zero", tone="blue")
        share = np.abs(coef).sum() / np.abs(self.paths[:, -1]).sum()
        picture.number("share", share, "Total size, % of largest", text=f"{share:.0%}")
        picture.number("r2", r2, "R² on these data", decimals=3)
        picture.number("mse", mse, "Cross-validated MSE", tone="purple")
        best = self.mse.argmin()
        least = f"The cross-validated error is least at λ = {figures(self.least)}."
        if not kept:
            picture.say(
                "Every coefficient is zero. The model predicts the mean of y for all cases."
            )
        elif at == self.least:
            picture.say("This penalty has the least cross-validated error.")
        elif mse <= self.mse[best] + self.se[best]:
            picture.say(f"{least} Here it is within one standard error of that: about as good.")
        else:
            size = "small" if at < self.least else "large"
            picture.say(f"{least} Here it is over one standard error higher: λ is too {size}.")

    def _draw_path(self, path: Panel, coef: np.ndarray) -> None:
        alive = coef != 0
        path.rule(y=0, dash="solid", tone="faint")
        path.line(self.grid, self.paths[~alive], "faint", width=1.3)
        path.line(self.grid, self.paths[alive], "blue", width=2, opacity=0.8)
        path.points(self.penalty, coef[alive], size=3.8, opacity=1, clip=False)
        dx = 8 if path.x.share(self.penalty) < 0.8 else -8
        heights, placed = path.down(coef).tolist(), [-np.inf]
        for row in np.argsort(-np.abs(coef))[: alive.sum()]:
            if min(abs(heights[row] - other) for other in placed) > 12:
                path.text(self.penalty, coef[row], shorten(self.names[row], 110), dx=dx, dy=-7)
                placed.append(heights[row])
