"""A residual plot whose axes hold still while the response changes scale."""

from dataclasses import dataclass

import numpy as np

from regkit.models.least_squares import LeastSquares, least_squares

from .axis import Axis
from .line_fit import with_intercept
from .panel import Panel
from .picture import Picture

RESIDUAL = Axis(-4.5, 4.5, "Std. residual")
FITTED = Axis(-1.1, 1.1, "Fitted value, low to high", ticks=())
FEWEST_JUDGED = 9  # cases


@dataclass(frozen=True)
class Shape:
    """What a residual plot shows. `spread` is the SD of its right third over that of its left."""

    curved: bool
    spread: float
    fanned: bool


def residual_panel(picture: Picture, width: int, height: int) -> Panel:
    panel = picture.panel(FITTED, RESIDUAL, "Residuals", width=width, height=height)
    panel.rule(y=0, tone="faint", dash="solid")
    return panel


def draw_residuals(panel: Panel, fit: LeastSquares) -> Shape:
    low, width = fit.fitted.min(), np.ptp(fit.fitted)
    flat = width <= 1e-9 * np.abs(fit.fitted).max()
    u = np.zeros_like(fit.fitted) if flat else 2 * (fit.fitted - low) / width - 1
    residuals = np.nan_to_num(fit.standardized)
    panel.points(u, residuals, size=3)
    if flat or len(u) < FEWEST_JUDGED:
        return Shape(False, np.nan, False)
    trend, grid = least_squares(with_intercept(u, u**2), residuals), np.linspace(-1, 1, 30)
    curve = with_intercept(grid, grid**2) @ trend.coef
    panel.line(grid, curve, "purple", width=2, dash="dashed", label="Trend in the residuals")
    third = len(u) // 3
    ordered = trend.residual[np.argpartition(u, [third, -third])]
    spread = float(ordered[-third:].std() / ordered[:third].std())
    # A pattern must be beyond chance, and also large enough to see.
    curved = abs(trend.coef[2]) > max(2.5 * trend.se[2], 0.3)
    return Shape(bool(curved), spread, abs(np.log(spread)) > max(2.5 / np.sqrt(third), 0.4))
