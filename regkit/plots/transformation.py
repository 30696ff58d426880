"""Plots for choosing a power."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from regkit import palette
from regkit.models.fit import Results
from regkit.plots import canvas
from regkit.plots.theme import DASHES, styled
from regkit.transform import powers as power_curves
from regkit.transform.boxcox import boxcox as estimate_power
from regkit.transform.power_profile import PowerEstimate
from regkit.transform.powers import PowerCurve


@styled()
def boxcox(fit: Results | PowerEstimate, *, level: float = 0.95, ax: Axes | None = None) -> Axes:
    """Plot the Box-Cox log-likelihood against the power, with the estimate and its interval.

    Parameters
    ----------
    fit : a linear fit, or the result of `rk.boxcox` or `rk.predictor_power`
    level : float
        Of the interval, when given a fit.
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.boxcox(rk.lm("dist ~ speed", rk.load("cars"))).get_xlabel()
    'Power λ of dist'
    """
    best = fit if isinstance(fit, PowerEstimate) else estimate_power(fit, level=level)
    grid, (lower, upper) = best.profile.power, best.interval
    ax = canvas.one_panel(ax)
    ax.plot(grid, best.profile.loglik, color=palette.BLUE)
    ax.axhline(best.cutoff, **canvas.GUIDE)
    line = ax.axvline(best.power, color=palette.VERMILION, lw=1.2, label=f"λ = {best.power:.2f}")
    name = f"{100 * best.level:g}% interval: {lower:.2f} to {upper:.2f}"
    band = ax.axvspan(max(lower, grid.min()), min(upper, grid.max()), label=name, **canvas.BAND)
    canvas.legend(ax, [line, band])
    canvas.name_axes(ax, f"Power λ of {best.name}", "Log-likelihood")
    return ax


@styled()
def inverse_response(
    fit: Results | PowerCurve, *, powers: Sequence[float] = (0, 1), ax: Axes | None = None
) -> Axes:
    """Plot fitted values against the response, with the power curve that follows them best.

    Parameters
    ----------
    fit : a linear fit, or the result of `rk.inverse_response`
    powers : list of float
        Other powers to draw for comparison; 0 is the log.
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.inverse_response(rk.lm("dist ~ speed", rk.load("cars"))).get_xlabel()
    'dist'
    """
    best = fit if isinstance(fit, PowerCurve) else power_curves.inverse_response(fit)
    grid = np.geomspace(best.x.min(), best.x.max(), 200)
    ax = canvas.one_panel(ax)
    canvas.points(ax, best.x, best.y)
    name = f"best: λ = {best.power:.2f}"
    keys = ax.plot(
        grid, best.curve(best.power, grid), color=palette.VERMILION, label=name, zorder=3
    )
    colors = (palette.GREEN, palette.INK, palette.PURPLE, palette.ORANGE)
    for place, power in enumerate(np.atleast_1d(powers)):
        look: dict[str, Any] = {"color": colors[place % 4], "ls": DASHES[1 + place % 3], "lw": 1.2}
        name = f"λ = {power:.3g}" + " (log)" * bool(power == 0)
        keys += ax.plot(grid, best.curve(power, grid), label=name, **look)
    canvas.legend(ax, keys)
    canvas.name_axes(ax, best.name, "Fitted value")
    return ax
