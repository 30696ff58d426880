"""The scatterplot matrix."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from regkit import palette
from regkit.errors import InputError
from regkit.plots import canvas
from regkit.plots.columns import is_number, numbers, pick, rows_by_group, table
from regkit.plots.labels import Label, name_cases
from regkit.plots.theme import group_look, styled

MAX_COLUMNS = 12


@styled()
def pairs(
    data: pd.DataFrame,
    columns: Sequence[str] | None = None,
    *,
    by: str | None = None,
    smooth: bool = True,
    label: Label = 0,
    ax: Any = None,
) -> np.ndarray:
    """Plot each numeric column against each other one, with histograms on the diagonal.

    Parameters
    ----------
    data : DataFrame
    columns : list of str, optional
        By default, every numeric column. Put the response first to read it along the top row.
    by : str, optional
        A column whose groups get their own colour and marker.
    smooth : bool
        Draw a loess curve in each panel (not with `by`).
    label : int or list
        How many cases to name in each panel, the farthest from its centre first; or which.
    ax : k by k array of Axes, optional

    Returns
    -------
    k by k array of Axes

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.pairs(rk.load("Duncan"), ["prestige", "income", "education"]).shape
    (3, 3)
    """
    data = table(data)
    if columns is None:
        columns = [name for name in data if is_number(data[name]) and name != by]
    names = pick(columns, list(data.columns), "numeric column" if not len(columns) else "column")
    k = len(names)
    if not 2 <= k <= MAX_COLUMNS:
        raise InputError(
            f"A scatterplot matrix takes 2 to {MAX_COLUMNS} numeric columns, not {k}. "
            "Name them in a list, as the second argument."
        )
    values = [numbers(data, name).to_numpy() for name in names]
    masks = rows_by_group(data, by)
    if ax is None:
        side = min(2.2 * k, max(8.0, 1.15 * k))
        axes = plt.subplots(k, k, figsize=(side + 1.2 * (by is not None), 0.92 * side))[1]
    else:
        axes = canvas.given_panels(ax, k * k).reshape(k, k)

    for (row, column), panel in np.ndenumerate(axes):
        x, y = values[column], values[row]
        known = np.isfinite(x) & np.isfinite(y)
        panel.set(xlim=_limits(x), ylim=_limits(y))
        if row == column:
            _histogram(panel, x[known])
        elif known.any():
            for position, mask in enumerate(masks.values()):
                color, marker, _ = group_look(position)
                shown, size = known & mask, 60 / (k + 1)
                look: dict[str, Any] = {"color": color, "marker": marker, "among": len(x)}
                canvas.points(panel, x[shown], y[shown], size=size, **look)
            x, y, index = x[known], y[known], data.index[known]
            if smooth and by is None:
                canvas.smooth(panel, x, y)
            if not isinstance(label, int) or label:
                name_cases(panel, x, y, index, label, _distance(x, y), above=9)
        _frame(panel, names, row, column)
    if by is not None:
        looks = [(str(name), *group_look(position)) for position, name in enumerate(masks)]
        keys = [Line2D([], [], ls="", label=name, color=c, marker=m) for name, c, m, _ in looks]
        canvas.legend(axes[0, -1], keys, title=by, beside=True)
    return axes


def _limits(values: np.ndarray) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    if not len(known):
        return 0, 1
    margin = 0.07 * np.ptp(known) or 0.5
    return known.min() - margin, known.max() + margin


def _histogram(panel: Any, values: np.ndarray) -> None:
    if len(values):
        counts, edges = np.histogram(values, int(np.clip(np.sqrt(len(values)) + 2, 5, 40)))
        # Heights are shares of the panel, whose vertical scale belongs to the rest of its row.
        heights, along = 0.85 * counts / counts.max(), panel.get_xaxis_transform()
        panel.stairs(heights, edges, fill=True, color=palette.GRAY, alpha=0.35, transform=along)


def _distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Squared Mahalanobis distance from the centre of a panel."""
    scaled = np.column_stack([(v - v.mean()) / (v.std() or 1) for v in (x, y)])
    return np.sum(scaled @ np.linalg.pinv(scaled.T @ scaled / len(x)) * scaled, axis=1)


def _frame(panel: Any, names: list[Any], row: int, column: int) -> None:
    bottom, left = row == len(names) - 1, column == 0
    panel.spines[:].set(visible=True, color=palette.LIGHT_GRAY)
    panel.tick_params(labelsize=8, length=2.5)
    for axis, outer, name in (
        (panel.xaxis, bottom, names[column]),
        (panel.yaxis, left, names[row]),
    ):
        if outer:
            axis.set_major_locator(MaxNLocator(3))
            axis.set_label_text(canvas.literal(name), fontsize=10 if len(names) < 7 else 8.5)
        else:
            axis.set_ticks([])
