"""Residual plots: the four standard panels, and residuals against each predictor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from regkit import palette
from regkit.formula.predictors import as_variable, predictors_of
from regkit.models.fit import Fit, Results, as_fit
from regkit.plots import canvas
from regkit.plots.columns import pick
from regkit.plots.labels import CAPTION, Label, name_cases
from regkit.plots.normality import qq
from regkit.plots.theme import styled
from regkit.smoothing.trend import binned_means

_MOST_TICKS = 30


@styled()
def diagnostics(fit: Results, *, label: Label = None, ax: Any = None) -> np.ndarray:
    """Draw residuals against fitted values, normal Q-Q, scale-location and leverage.

    A binary response gets binned residuals and Cook's distances as its middle two panels.
    Fits from `gls` and `lmm` get residuals in row order as their last.

    Parameters
    ----------
    fit : a fitted model
    label : int or list, optional
        How many cases to name in each panel, or which. By default, up to three that stand out.
    ax : four Axes, optional

    Returns
    -------
    2 by 2 array of Axes

    Examples
    --------
    >>> import regkit as rk
    >>> axes = rk.plots.diagnostics(rk.lm("dist ~ speed", rk.load("cars")))
    >>> axes[1, 1].get_xlabel()
    'Leverage'
    """
    model = as_fit(fit)
    model.require_scatter()
    axes = canvas.panels(ax, 4)
    _against_fitted(axes[0], model, label)
    if model.binary:
        _binned(axes[1], model)
        _cooks(axes[2], model, label)
    else:
        qq(fit, label=label, ax=axes[1]).set_title("Normal Q-Q")
        _scale_location(axes[2], model, label)
    if model.leverage is None:
        _against(axes[3], model, "Row", model.design.positions + 1.0, label)
        axes[3].set(title="Residuals in row order", ylabel=model.standardized_name)
    else:
        _against_leverage(axes[3], model, model.leverage, label)
    return axes.reshape(2, 2)


@styled()
def residuals(
    fit: Results, against: str | Sequence[str] | None = None, *, label: Label = None, ax: Any = None
) -> Any:
    """Plot standardized residuals against each predictor and the fitted values.

    Parameters
    ----------
    fit : a fitted model
    against : str or list of str, optional
        Predictors, other columns of the data, "fitted" or "order" (the order of the rows).
    label : int or list, optional
        How many cases to name, or which. By default, up to three beyond ±2.
    ax : Axes, one for each panel, optional

    Returns
    -------
    Axes, or an array of them if there are several panels

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.residuals(rk.lm("dist ~ speed", rk.load("cars")), "fitted").get_xlabel()
    'Fitted value'
    """
    model = as_fit(fit)
    model.require_scatter()
    chosen = horizontal_axes(model, against)
    axes = canvas.panels(ax, len(chosen), sharey=True)
    for panel, (name, x) in zip(axes, chosen.items(), strict=True):
        _against(panel, model, name, x, label)
        if ax is not None or panel.get_subplotspec().is_first_col():
            panel.set_ylabel(model.standardized_name)
    return canvas.drawn(axes)


def horizontal_axes(fit: Fit, against: Any) -> dict[str, Any]:
    """What `against` names, by axis label. None means each predictor and the fitted values."""
    data, predictors = fit.design.data, predictors_of(fit.design)
    special = {
        "fitted": (fit.fitted_name, fit.fitted),
        "order": ("Row", fit.design.positions + 1.0),
    }
    if against is None:
        return {**predictors, fit.fitted_name: fit.fitted}
    chosen = {}
    for name in pick(against, list(dict.fromkeys([*predictors, *special, *data])), "variable"):
        if name in predictors:
            chosen[name] = predictors[name]
        elif name in data:
            chosen[name] = as_variable(data[name])
        else:
            chosen[special[name][0]] = special[name][1]
    return chosen


def cutoff(fit: Fit) -> float:
    """The size of standardized residual that deserves a look."""
    return 2.0 if len(fit.design.y) < 1000 else 4.0


def _against(ax: Axes, fit: Fit, name: str, x: Any, label: Label) -> None:
    y = fit.standardized
    ax.axhline(0, **canvas.GUIDE)
    for side in (-cutoff(fit), cutoff(fit)):
        ax.axhline(side, color=palette.GRAY, linewidth=0.7, linestyle=":")
    if isinstance(x, pd.Categorical):
        x = _strips(ax, x, y)
    else:
        canvas.points(ax, x, y)
        canvas.smooth(ax, x, y, robust=not fit.binary)
    _name_outliers(ax, fit, x, y, label)
    ax.set_xlabel(canvas.literal(name))


def _strips(ax: Axes, factor: pd.Categorical, y: np.ndarray) -> np.ndarray:
    """A jittered strip for each level, with a bar at its mean. Returns where the cases lie."""
    levels = [canvas.literal(level) for level in factor.categories]
    jitter = np.random.default_rng(0).uniform(-0.17, 0.17, len(y))
    x = np.where(factor.codes >= 0, factor.codes + jitter, np.nan)
    canvas.points(ax, x, y)
    means = pd.Series(y).groupby(factor, observed=False).mean()
    at = np.arange(len(levels))
    ax.hlines(means, at - 0.3, at + 0.3, color=palette.VERMILION, linewidth=1.6)
    if len(levels) > _MOST_TICKS:
        ax.set_xticks([])
    elif sum(map(len, levels)) > 24:
        ax.set_xticks(at, levels, rotation=45, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(at, levels)
    return x


def _name_outliers(ax: Axes, fit: Fit, x: np.ndarray, y: np.ndarray, label: Label) -> None:
    name_cases(ax, x, y, fit.design.index, label, np.abs(fit.standardized), above=cutoff(fit))


def _fitted_axis(fit: Fit) -> tuple[str, np.ndarray]:
    # Fitted counts are skewed: on their own scale, most cases would crowd at the left.
    if fit.link == "log":
        return "Log of fitted value", fit.linear_predictor
    return fit.fitted_name, fit.fitted


def _against_fitted(ax: Axes, fit: Fit, label: Label) -> None:
    (across, x), y, name = _fitted_axis(fit), fit.residual, fit.residual_name
    weights = None  # These residuals allow for them already.
    if fit.binary:
        # Deviance residuals of a yes or no do not average zero, even in a true model.
        y, name, weights = fit.design.y - x, "Observed minus fitted", fit.design.weights
    ax.axhline(0, **canvas.GUIDE)
    canvas.points(ax, x, y)
    canvas.smooth(ax, x, y, robust=not fit.binary, weights=weights)
    _name_outliers(ax, fit, x, y, label)
    ax.set(title="Residuals against fitted", xlabel=across, ylabel=name)


def _scale_location(ax: Axes, fit: Fit, label: Label) -> None:
    (across, x), y = _fitted_axis(fit), np.sqrt(np.abs(fit.standardized))
    canvas.points(ax, x, y)
    canvas.smooth(ax, x, y)
    _name_outliers(ax, fit, x, y, label)
    ax.set(title="Scale-location", xlabel=across, ylim=(0, None))
    ax.set_ylabel(f"√|{fit.standardized_name}|")


def _binned(ax: Axes, fit: Fit) -> None:
    p, w = fit.fitted, fit.design.case_weights
    bins = int(np.clip(np.sqrt(len(p)), 3, 40))
    columns = [w * p, w * (fit.design.y - p), w * p * (1 - p), w]
    (x, y, variance, weight), count = binned_means(p, columns, bins)
    x, y, reach = x / weight, y / weight, 2 * np.sqrt(variance / count) / weight
    ax.fill_between(x, -reach, reach, **canvas.BAND)
    ax.axhline(0, **canvas.GUIDE)
    canvas.points(ax, x, y)
    ax.set(title="Binned residuals, ±2 SE", xlabel=fit.fitted_name)
    ax.set_ylabel("Observed minus fitted share")


def _cooks(ax: Axes, fit: Fit, label: Label) -> None:
    x = fit.design.positions + 1.0
    canvas.points(ax, x, fit.cooks)
    _name_influential(ax, fit, x, fit.cooks, label)
    ax.set(title="Influence of each case", xlabel="Row", ylabel="Cook's distance")


def _name_influential(ax: Axes, fit: Fit, x: np.ndarray, y: Any, label: Label) -> None:
    name_cases(ax, x, y, fit.design.index, label, fit.cooks, above=4 / (len(x) - fit.rank))


def _against_leverage(ax: Axes, fit: Fit, leverage: np.ndarray, label: Label) -> None:
    y, high = fit.standardized, 2 * fit.rank / len(leverage)
    ax.axhline(0, **canvas.GUIDE)
    canvas.points(ax, leverage, y)
    if (pinned := leverage == 1).any():
        y = np.where(pinned, 0, y)
        ax.plot(leverage[pinned], y[pinned], "x", color=palette.INK)
    right = 1.08 * max(leverage.max(), min(high, 1))
    top = 1.12 * max(np.nanmax(np.abs(y)), 2)
    ax.set(xlim=(0, right), ylim=(-top, top))
    ax.locator_params(axis="x", nbins=5)
    ax.axvline(high, color=palette.GRAY, linewidth=0.9, linestyle=":")
    _caption(ax, "2 × mean", (high, -top), palette.GRAY, left=high > 0.7 * right)
    if pinned.any():
        _caption(ax, "cross: no residual", (right, -top), palette.INK, left=True)
    h = np.linspace(right / 200, min(right, 0.999), 100)
    for distance, dashes in ((0.5, (0, (4, 2))), (1, "-")):
        contour = np.sqrt(distance * fit.rank * (1 - h) / h)
        if contour[-1] < 0.9 * top:
            both = np.r_[h, np.nan, h], np.r_[contour, np.nan, -contour]
            ax.plot(*both, color=palette.VERMILION, linewidth=0.9, linestyle=dashes)
            # One contour is named above the axis and one below, so that the names never meet.
            below = -contour[-1] - 0.3 * top * (right > 0.9)  # Clear of the cases near 1.
            at = h[-1], min(contour[72], 0.85 * top) if distance == 1 else below
            _caption(ax, f"Cook's D = {distance}", at, palette.VERMILION, left=True)
    _name_influential(ax, fit, leverage, y, label)
    ax.set(title="Residuals against leverage", xlabel="Leverage", ylabel=fit.standardized_name)


def _caption(ax: Axes, text: str, at: tuple[float, float], color: str, left: bool) -> None:
    ax.annotate(
        text,
        at,
        xytext=(-2 if left else 2, 5),
        textcoords="offset points",
        ha="right" if left else "left",
        fontsize=7.5,
        color=color,
        annotation_clip=False,
        gid=CAPTION,
    ).set_in_layout(False)
