"""Each group's course over time."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from regkit import palette
from regkit.errors import InputError
from regkit.models.fit import Results
from regkit.plots import canvas
from regkit.plots.columns import groups, numbers, pick, table
from regkit.plots.theme import group_look, styled
from regkit.smoothing.trend import trend

_MOST_LINES = 300


@styled()
def profiles(
    data: pd.DataFrame,
    x: str,
    y: str,
    group: str,
    *,
    by: str | None = None,
    separate: bool = False,
    fit: Results | None = None,
    ax: Any = None,
) -> Any:
    """Join each group's measurements with a line, and draw the average course over them.

    Past 300 groups an evenly spaced 300 are drawn, and the title says so; the average uses all.

    Parameters
    ----------
    data : DataFrame
    x, y, group : str
        Columns: time, the measurement, and whose it is.
    by : str, optional
        A column, such as a treatment, whose levels get their own colour and average.
    separate : bool
        Give each group its own panel (at most 36).
    fit : a model fitted to `data`, optional
        Draw its fitted values as the lines, and the data as points.
    ax : Axes (one for each group if `separate`), optional

    Returns
    -------
    Axes, or an array of them if `separate`

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.profiles(rk.load("Orthodont"), "age", "distance", "Subject", by="Sex").get_xlabel()
    'age'
    """
    data = table(data)
    pick([group] if by is None else [group, by], list(data.columns), "column")
    rows = pd.DataFrame({"x": numbers(data, x), "y": numbers(data, y), "group": data[group].array})
    rows["level"] = "average" if by is None else groups(data[by])
    rows["line"] = rows.y if fit is None else _fitted(fit, data)
    rows = rows.dropna().sort_values("x", kind="stable")
    if rows.empty:
        raise InputError(f"No row has all of {x!r}, {y!r} and {group!r}.")
    levels = list(pd.Categorical(rows.level).remove_unused_categories().categories)
    looks = {level: group_look(place) for place, level in enumerate(levels)}
    keys = [Line2D([], [], label=str(k), color=c, ls=dashes) for k, (c, _, dashes) in looks.items()]
    if separate:
        axes, corner = _apart(rows, looks, ax, x, y)
        if by is not None:
            canvas.legend(corner, keys, title=by, beside=True)
        return canvas.drawn(axes)
    ax = canvas.one_panel(ax)
    _together(ax, rows, looks, with_points=fit is not None)
    canvas.legend(ax, keys, title=by, beside=by is not None)
    canvas.name_axes(ax, x, y)
    return ax


def _fitted(fit: Results, data: pd.DataFrame) -> np.ndarray:
    fitted = getattr(fit, "fittedvalues", None)
    if isinstance(fitted, pd.Series):
        if fitted.index.equals(data.index):
            return fitted.to_numpy()
        if fitted.index.is_unique and data.index.is_unique and fitted.index.isin(data.index).any():
            return fitted.reindex(data.index).to_numpy()
    raise InputError("fit= takes a model that was fitted to this table, with the same index.")


def _together(ax: Axes, rows: pd.DataFrame, looks: dict[Any, Any], with_points: bool) -> None:
    names = rows.group.unique()
    shown = rows
    if len(names) > _MOST_LINES:
        shown = rows[rows.group.isin(names[np.arange(_MOST_LINES) * len(names) // _MOST_LINES])]
        ax.set_title(f"{_MOST_LINES} of {len(names):,} groups")
    alpha = float(np.clip(2.5 / math.sqrt(len(names)), 0.15, 0.6))
    for level, (color, marker, dashes) in looks.items():
        part, every = shown[shown.level == level], rows[rows.level == level]
        xy = part[["x", "line"]].to_numpy()
        lines = [xy[at] for at in part.groupby("group", observed=True).indices.values()]
        ax.add_collection(LineCollection(lines, colors=color, linewidths=0.8, alpha=alpha))
        if with_points:
            canvas.points(ax, part.x, part.y, color=color, marker=marker, size=14)
        if every.x.nunique() <= 30:
            means = every.groupby("x").line.mean()
            average = means.index.to_numpy(), means.to_numpy()
        else:
            average = trend(every.x.to_numpy(), every.line.to_numpy(), span=0.3)
        ax.plot(*average, color=color, linestyle=dashes, linewidth=2.6, zorder=3)
    ax.autoscale_view()


def _apart(
    rows: pd.DataFrame, looks: dict[Any, Any], ax: Any, x: str, y: str
) -> tuple[np.ndarray, Axes]:
    """The panels, and the one at the top right."""
    parts = rows.groupby("group", observed=True)
    count = parts.ngroups
    if count > canvas.MAX_PANELS:
        raise InputError(
            f"There are {count} groups, and at most {canvas.MAX_PANELS} panels stay readable. "
            "Plot a part of the data, or leave out separate=True."
        )
    columns = min(count, 6)
    if ax is None:
        size = (1.3 * columns + 1, 1.35 * math.ceil(count / columns) + 0.8)
        axes = canvas.grid(count, columns, figsize=size, sharex=True, sharey=True)
        for lowest in axes[-columns:]:
            lowest.tick_params(labelbottom=True)
        axes[0].figure.supxlabel(canvas.literal(x), fontsize=10)
        axes[0].figure.supylabel(canvas.literal(y), fontsize=10)
    else:
        axes = canvas.given_panels(ax, count)
        for panel in axes:
            canvas.name_axes(panel, x, y)
    for panel, (name, part) in zip(axes, parts, strict=True):
        for level, piece in part.groupby("level", observed=True):
            color, marker, dashes = looks[level]
            canvas.points(panel, piece.x, piece.y, color=color, marker=marker, size=14)
            panel.plot(piece.x, piece.line, color=color, linestyle=dashes, linewidth=1.2)
        panel.set_title(canvas.literal(name), fontsize=9, fontweight="normal", color=palette.INK)
    return axes, axes[columns - 1]
