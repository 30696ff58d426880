"""Residual plots: the four standard panels, and residuals against each predictor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from regkit import palette
from regkit.diagnostics.cases import Cases, cases_of
from regkit.diagnostics.sequence import row_numbers
from regkit.formula.predictors import as_variable, predictors_of
from regkit.plots import canvas
from regkit.plots.columns import pick
from regkit.plots.labels import CAPTION, Label, name_cases, notable
from regkit.plots.normality import draw_qq
from regkit.plots.theme import styled
from regkit.smoothing.trend import binned_means

_MOST_TICKS = 30


def diagnostics(fit: Any, *, label: Label = None, ax: Any = None) -> np.ndarray:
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
    return draw_diagnostics(cases_of(fit), label, ax)


@styled()
def draw_diagnostics(cases: Cases, label: Label, ax: Any) -> np.ndarray:
    cases.require_scatter()
    axes = canvas.panels(ax, 4)
    _against_fitted(axes[0], cases, label)
    if cases.binary:
        _binned(axes[1], cases)
        _cooks(axes[2], cases, label)
    else:
        ordered = pd.Series(cases.standardized, cases.index, name=cases.residual_name)
        draw_qq(axes[1], ordered, 0.95, label, standardized=True).set_title("Normal Q-Q")
        _scale_location(axes[2], cases, label)
    if cases.leverage is None:
        _against(axes[3], cases, "Row", _rows(cases), label)
        axes[3].set(title="Residuals in row order", ylabel=cases.residual_name)
    else:
        _against_leverage(axes[3], cases, cases.leverage, label)
    return axes.reshape(2, 2)


@styled()
def residuals(
    fit: Any, against: str | Sequence[str] | None = None, *, label: Label = None, ax: Any = None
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
    cases = cases_of(fit)
    cases.require_scatter()
    chosen = horizontal_axes(cases, against)
    axes = canvas.panels(ax, len(chosen), sharey=True)
    for panel, (name, x) in zip(axes, chosen.items(), strict=True):
        _against(panel, cases, name, x, label)
        if ax is not None or panel.get_subplotspec().is_first_col():
            panel.set_ylabel(cases.residual_name)
    return canvas.drawn(axes)


def horizontal_axes(cases: Cases, against: Any) -> dict[str, Any]:
    """What `against` names, by axis label. None means each predictor and the fitted values."""
    data, predictors = cases.design.data, predictors_of(cases.design)
    special = {
        "fitted": (cases.fitted_name, cases.fitted),
        "order": ("Row", _rows(cases)),
    }
    if against is None:
        return {**predictors, cases.fitted_name: cases.fitted}
    chosen = {}
    for name in pick(against, list(dict.fromkeys([*predictors, *special, *data])), "variable"):
        if name in predictors:
            chosen[name] = predictors[name]
        elif name in data:
            chosen[name] = as_variable(data[name])
        else:
            chosen[special[name][0]] = special[name][1]
    return chosen


def _rows(cases: Cases) -> np.ndarray:
    """Row numbers from 1, with a gap where a row was left out."""
    numbers = row_numbers(cases.design)
    return 1.0 + (np.arange(len(cases.index)) if numbers is None else numbers)


def _against(ax: Axes, cases: Cases, name: str, x: Any, label: Label) -> None:
    y = cases.standardized
    ax.axhline(0, **canvas.GUIDE)
    for side in (-cases.cutoff, cases.cutoff):
        ax.axhline(side, color=palette.GRAY, linewidth=0.7, linestyle=":")
    if isinstance(x, pd.Categorical):
        x = _strips(ax, x, y)
    else:
        canvas.points(ax, x, y)
        canvas.smooth(ax, x, y, robust=not cases.binary)
    _name_outliers(ax, cases, x, y, label)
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


def _name_outliers(ax: Axes, cases: Cases, x: np.ndarray, y: np.ndarray, label: Label) -> None:
    chosen = notable(cases.index, np.abs(cases.standardized), label, above=cases.cutoff)
    name_cases(ax, x, y, cases.index, chosen)


def _against_fitted(ax: Axes, cases: Cases, label: Label) -> None:
    x, y, name = cases.fitted, cases.residual, cases.raw_name
    if cases.binary:
        # Deviance residuals of a yes or no do not average zero, even in a true model.
        y, name = cases.design.y - x, "Observed minus fitted"
    ax.axhline(0, **canvas.GUIDE)
    canvas.points(ax, x, y)
    canvas.smooth(ax, x, y, robust=not cases.binary, weights=_repeats(cases))
    _name_outliers(ax, cases, x, y, label)
    ax.set(title="Residuals against fitted", xlabel=cases.fitted_name, ylabel=name)


def _scale_location(ax: Axes, cases: Cases, label: Label) -> None:
    x, y = cases.fitted, np.sqrt(np.abs(cases.standardized))
    canvas.points(ax, x, y)
    canvas.smooth(ax, x, y)
    _name_outliers(ax, cases, x, y, label)
    ax.set(title="Scale-location", xlabel=cases.fitted_name, ylim=(0, None))
    ax.set_ylabel(f"√|{cases.residual_name}|")


def _repeats(cases: Cases) -> np.ndarray:
    """How many yes or no cases each row stands for. Other residuals already allow for weights."""
    weights = cases.design.weights
    return weights if cases.binary and weights is not None else np.ones(len(cases.index))


def _binned(ax: Axes, cases: Cases) -> None:
    p = cases.fitted
    bins = int(np.clip(np.sqrt(len(p)), 3, 40))
    w = _repeats(cases)
    columns = [w * p, w * (cases.design.y - p), w * p * (1 - p), w]
    (x, y, variance, weight), count = binned_means(p, columns, bins)
    x, y, reach = x / weight, y / weight, 2 * np.sqrt(variance / count) / weight
    ax.fill_between(x, -reach, reach, color=palette.SKY, alpha=0.22, linewidth=0)
    ax.axhline(0, **canvas.GUIDE)
    canvas.points(ax, x, y)
    ax.set(title="Binned residuals, ±2 SE", xlabel=cases.fitted_name)
    ax.set_ylabel("Observed minus fitted share")


def _cooks(ax: Axes, cases: Cases, label: Label) -> None:
    x = _rows(cases)
    canvas.points(ax, x, cases.cooks)
    _name_influential(ax, cases, x, cases.cooks, label)
    ax.set(title="Influence of each case", xlabel="Row", ylabel="Cook's distance")


def _name_influential(ax: Axes, cases: Cases, x: np.ndarray, y: Any, label: Label) -> None:
    above = 4 / (len(x) - cases.rank)
    name_cases(ax, x, y, cases.index, notable(cases.index, np.asarray(cases.cooks), label, above))


def _against_leverage(ax: Axes, cases: Cases, leverage: np.ndarray, label: Label) -> None:
    y, high = cases.standardized, 2 * cases.rank / len(leverage)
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
        contour = np.sqrt(distance * cases.rank * (1 - h) / h)
        if contour[-1] < 0.9 * top:
            both = np.r_[h, np.nan, h], np.r_[contour, np.nan, -contour]
            ax.plot(*both, color=palette.VERMILION, linewidth=0.9, linestyle=dashes)
            # One contour is named above the axis and one below, so that the names never meet.
            below = -contour[-1] - 0.3 * top * (right > 0.9)  # Clear of the cases near 1.
            at = h[-1], min(contour[72], 0.85 * top) if distance == 1 else below
            _caption(ax, f"Cook's D = {distance}", at, palette.VERMILION, left=True)
    _name_influential(ax, cases, leverage, y, label)
    ax.set(title="Residuals against leverage", xlabel="Leverage", ylabel=cases.residual_name)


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
