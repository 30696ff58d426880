"""Plots that judge fitted probabilities."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from regkit import palette
from regkit.plots import canvas
from regkit.plots.theme import group_look, styled
from regkit.selection import classification


@styled()
def roc(fit: Any, new: Any = None, *, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot the ROC curve. To compare models, draw each on the same `ax`, with a `name`.

    Parameters
    ----------
    fit, new
        As for `rk.roc`, or its result.
    name : str, optional
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.roc(rk.glm("am ~ wt", rk.load("mtcars"))).get_ylabel()
    'Sensitivity'
    """
    found = fit if isinstance(fit, classification.Roc) else classification.roc(fit, new)
    ax = canvas.one_panel(ax)
    if not (earlier := len(ax.get_legend_handles_labels()[0])):
        ax.plot([0, 1], [0, 1], **canvas.GUIDE)
    color, _, dashes = group_look(earlier)
    label = canvas.literal(f"AUC {found.auc:.3f}" + (f": {name}" if name else ""))
    table = found.table
    ax.plot(1 - table["specificity"], table["sensitivity"], color=color, ls=dashes, label=label)
    ax.legend(loc="lower right")
    ax.set(xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity", aspect="equal")
    return ax


@styled()
def calibration(fit: Any, new: Any = None, *, bins: int = 10, ax: Axes | None = None) -> Axes:
    """Plot how often the event happened against its probability. Good ones lie near the line.

    Parameters
    ----------
    fit, new, bins
        As for `rk.calibration`, or its table.
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.calibration(rk.glm("am ~ wt", rk.load("mtcars")), bins=4).get_xlabel()
    'Predicted probability'
    """
    is_table = isinstance(fit, pd.DataFrame) and {"predicted", "observed"} <= set(fit)
    table = fit if is_table else classification.calibration(fit, new, bins=bins)
    ax = canvas.one_panel(ax)
    top = table.filter(["predicted", "observed", "upper"]).max(axis=None)
    ax.plot([0, top], [0, top], **canvas.GUIDE)
    if "lower" in table:
        ax.vlines(table["predicted"], table["lower"], table["upper"], color=palette.BLUE, lw=1)
    ax.plot(table["predicted"], table["observed"], "o", color=palette.BLUE)
    ax.set(xlabel="Predicted probability", ylabel="Observed share of events", aspect="equal")
    return ax
