"""Axes to draw on, and the marks that most plots share."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from regkit import palette
from regkit.errors import InputError, InputTypeError
from regkit.smoothing.trend import trend

MAX_PANELS = 36
_CROWD = 3000
GUIDE: dict[str, Any] = {"color": palette.GRAY, "linewidth": 0.9, "linestyle": (0, (4, 3))}
BAND: dict[str, Any] = {"color": palette.SKY, "alpha": 0.22, "linewidth": 0}


def one_panel(ax: Axes | None) -> Axes:
    return panels(ax, 1).item()


def panels(ax: Any, count: int, sharey: bool = False) -> np.ndarray:
    """A flat array of `count` axes: the caller's, or a new grid."""
    if ax is not None:
        return given_panels(ax, count)
    if count == 1:
        return grid(1, 1)
    if count > MAX_PANELS:
        raise InputError(
            f"That would take {count} panels, and at most {MAX_PANELS} stay readable. "
            "Name the ones that you want in a list, as the second argument."
        )
    columns = 2 if count in (2, 4) else 3 if count <= 12 else 4
    rows = math.ceil(count / columns)
    size = (8.0, 3.2 * rows) if columns == 2 else (3.0 * columns, 2.6 * rows + 0.2)
    return grid(count, columns, figsize=size, sharey=sharey)


def grid(count: int, columns: int, **options: Any) -> np.ndarray:
    """A new figure's axes, row by row. The last row may be short."""
    figure, axes = plt.subplots(math.ceil(count / columns), columns, squeeze=False, **options)
    for spare in axes.flat[count:]:
        figure.delaxes(spare)
    return axes.ravel()[:count]


def given_panels(ax: Any, count: int) -> np.ndarray:
    axes = np.array(ax, dtype=object)
    if not all(isinstance(one, Axes) for one in axes.flat):
        raise InputTypeError(
            f"ax= takes matplotlib axes, not {type(ax).__name__}. Make them with "
            "`fig, ax = plt.subplots()`."
        )
    if axes.size != count:
        raise InputError(
            f"This plot has {count} panel{'s' * (count != 1)}, but ax= holds {axes.size}. "
            "Pass as many axes as there are panels, or leave ax= out."
        )
    return axes.ravel()


def drawn(axes: np.ndarray) -> Any:
    """What a plot returns. Never the figure, which a notebook would show a second time."""
    return axes.item() if axes.size == 1 else axes


def literal(name: object) -> str:
    """The user's text, safe from being read as mathematics."""
    return str(name).replace("$", r"\$")


def name_axes(ax: Axes, x: object, y: object) -> None:
    ax.set(xlabel=literal(x), ylabel=literal(y))


def points(
    ax: Axes, x: Any, y: Any, *, color: str = palette.BLUE, size: Any = 24, **look: Any
) -> None:
    """Every case, smaller and fainter as they grow in number."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    n = look.pop("among", len(x))
    size = size * float(np.clip((150 / max(n, 1)) ** 0.45, 0.1, 1))
    alpha = float(np.clip(0.75 * (200 / max(n, 1)) ** 0.4, 0.06, 0.75))
    look |= {"color": color, "linewidths": 0, "rasterized": n > _CROWD}
    ax.scatter(x, y, s=size, alpha=alpha, **look)
    if n > _CROWD and np.ndim(size) == 0:
        # Faint ink shows the shape of a crowd but would hide the stragglers, who matter most.
        alone = _stragglers(x, y)
        ax.scatter(x[alone], y[alone], s=size * 1.5, alpha=0.55, **look)


def _stragglers(x: np.ndarray, y: np.ndarray, cells: int = 60) -> np.ndarray:
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if not len(known):
        return known
    column, row = (
        ((v - v.min()) / (np.ptp(v) or 1) * (cells - 1)).astype(int) for v in (x[known], y[known])
    )
    cell = column * cells + row
    return known[np.bincount(cell)[cell] <= 3]


def smooth(
    ax: Axes, x: np.ndarray, y: np.ndarray, robust: bool = True, weights: Any = None
) -> None:
    ax.plot(*trend(x, y, weights, robust=robust), color=palette.VERMILION, linewidth=1.6)


def legend(ax: Axes, handles: list[Any], title: str | None = None, beside: bool = False) -> None:
    """A key outside the data: in a row above the panel, or in a column beside it."""
    place: dict[str, Any] = (
        {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "ncols": math.ceil(len(handles) / 16)}
        if beside
        else {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": min(len(handles), 3)}
    )
    ax.legend(
        handles,
        [literal(handle.get_label()) for handle in handles],
        title=title and literal(title),
        borderaxespad=0.1,
        columnspacing=1.2,
        alignment="left",
        **place,
    )
