"""Plots for choosing among models."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.optimize import isotonic_regression

from regkit import palette
from regkit.common.arguments import check_choice
from regkit.errors import InputTypeError
from regkit.plots import canvas
from regkit.plots.columns import pick
from regkit.plots.theme import group_look, styled
from regkit.selection.lasso import Lasso

_CRITERIA = {
    "adj_r2": "Adjusted R²",
    "cp": "Mallows' Cp",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "rss": "Residual sum of squares",
    "deviance": "Deviance",
}
_NAMED_PATHS = 16


@styled()
def criteria(
    subsets: pd.DataFrame,
    which: str | Sequence[str] | None = None,
    *,
    ax: Any = None,
) -> Any:
    """Plot selection criteria against model size, and mark the size that each prefers.

    Parameters
    ----------
    subsets : DataFrame
        From `rk.best_subsets`.
    which : str or list of str, optional
        Any of "adj_r2", "cp", "aic", "aicc", "bic", "rss" and "deviance" that the table has.
    ax : Axes, one for each criterion, optional

    Returns
    -------
    Axes, or an array of them if there are several panels

    Examples
    --------
    >>> import regkit as rk
    >>> subsets = rk.best_subsets("mpg ~ wt + hp + qsec", rk.load("mtcars"))
    >>> rk.plots.criteria(subsets, "bic").get_ylabel()
    'BIC'
    """
    if not isinstance(subsets, pd.DataFrame) or not set(_CRITERIA) & set(subsets.columns):
        raise InputTypeError("criteria takes the table from rk.best_subsets(formula, data).")
    if which is None:
        which = ["adj_r2", "cp", "aicc", "bic"] if "cp" in subsets else ["aic", "bic"]
    names = pick(which, [name for name in _CRITERIA if name in subsets], "criterion")
    axes = canvas.panels(ax, len(names))
    for panel, name in zip(axes, names, strict=True):
        values = subsets[name][np.isfinite(subsets[name])]
        panel.plot(values.index, values, "o-", color=palette.BLUE, linewidth=1.2, markersize=4)
        if name not in ("rss", "deviance") and len(values):
            best = values.idxmax() if name == "adj_r2" else values.idxmin()
            panel.plot(best, values[best], "o", ms=11, mfc="none", mew=1.6, c=palette.VERMILION)
            panel.set_title(f"{_CRITERIA[name]} prefers size {best}")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        panel.margins(y=0.08)
        panel.set(xlabel="Size of the model", ylabel=_CRITERIA[name])
    return canvas.drawn(axes)


@styled()
def lasso_path(
    lasso: Lasso, *, show: Literal["coefficients", "error"] = "coefficients", ax: Axes | None = None
) -> Axes:
    """Plot the lasso's coefficients, or its cross-validated error, as the penalty falls.

    Parameters
    ----------
    lasso : the result of `rk.lasso`
    show : {"coefficients", "error"}
        Coefficients are per standard deviation of their column; the 16 largest are named.
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.lasso_path(rk.lasso("mpg ~ wt + hp + qsec", rk.load("mtcars"))).get_xscale()
    'log'
    """
    if not isinstance(lasso, Lasso):
        raise InputTypeError("lasso_path takes the result of rk.lasso(formula, data).")
    check_choice("show", show, ["coefficients", "error"])
    path = lasso.standardized[lasso.path.index > 0]
    ax = canvas.one_panel(ax)
    ax.set(xscale="log", xlabel="Penalty λ (falling, so models grow to the right)")
    ax.xaxis.set_major_formatter("{x:g}")
    if show == "error":
        cv = lasso.cv[lasso.cv.index > 0]
        low, high = cv.mse - cv.se, cv.mse + cv.se
        ax.fill_between(cv.index, low, high, **canvas.BAND)
        ax.plot(cv.index, cv.mse, color=palette.BLUE)
        ax.set_ylabel("Cross-validated MSE, ±1 SE")
    else:
        ax.axhline(0, color=palette.GRAY, linewidth=0.7)
        _paths(ax, path)
        ax.set_ylabel("Coefficient per SD of the predictor")
    choices = [(lasso.penalty_1se, "within 1 SE", ":"), (lasso.penalty, "least error", "--")]
    keys = [
        ax.axvline(at, color=palette.INK, lw=0.9, ls=dashes, label=f"{name}: λ = {at:.3g}")
        for at, name, dashes in choices
        if at > 0
    ]
    canvas.legend(ax, keys)
    ax.margins(x=0)
    ax.invert_xaxis()
    return ax


def _paths(ax: Axes, path: pd.DataFrame) -> None:
    ends = path.iloc[-1]
    named = ends[ends.abs().nlargest(_NAMED_PATHS).index].sort_values()
    for name in path.columns.difference(named.index):
        ax.plot(path.index, path[name], color=palette.GRAY, linewidth=0.6, alpha=0.5)
    low, high = ax.get_ylim() if len(named) < len(ends) else (0, 0)
    low, high = min(low, path.min().min(), 0), max(high, path.max().max(), 0)
    margin = 0.05 * (high - low) or 1
    ax.set_ylim(low - margin, high + margin)
    heights = _spread_out((named.to_numpy() - low + margin) / (high - low + 2 * margin))
    for place, (name, end) in enumerate(named.items()):
        color, _, dashes = group_look(place % 7 + 8 * (place // 7))
        ax.plot(path.index, path[name], color=color, ls=dashes, linewidth=1.3, label=str(name))
        ax.annotate(
            canvas.literal(name),
            (path.index[-1], end),
            xytext=(1.05, heights[place]),
            textcoords="axes fraction",
            va="center",
            fontsize=8.5,
            annotation_clip=False,
            arrowprops={"arrowstyle": "-", "color": color, "lw": 0.6, "relpos": (0, 0.5)},
        )


def _spread_out(heights: np.ndarray, gap: float = 0.05) -> np.ndarray:
    """The heights nearest to these ascending ones that lie `gap` apart, between 0 and 1."""
    steps = gap * np.arange(len(heights))
    return np.clip(isotonic_regression(heights - steps).x, 0, 1 - steps[-1]) + steps
