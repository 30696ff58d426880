"""Adjusted means and their contrasts, as points with intervals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator

from regkit import palette
from regkit.errors import InputError
from regkit.inference.contrasts import contrasts as contrast_table
from regkit.inference.grid import Names
from regkit.inference.means import means as mean_table
from regkit.models.fit import Results
from regkit.plots import canvas
from regkit.plots.theme import styled

MOST_INTERVALS = 120


@styled()
def means(
    fit: Results,
    factor: str | list[str],
    by: Names = None,
    *,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot adjusted means with their confidence intervals, in a colour for each level of `by`.

    Two intervals can overlap although the means differ. To compare means, use `contrasts`.

    Parameters
    ----------
    fit, factor, by, **options
        As in `rk.means`.
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.means(rk.lm("Gas ~ Temp + Insul", rk.load("whiteside")), "Insul").get_ylabel()
    'Insul'
    """
    return _intervals(mean_table(fit, factor, by, **options), by, ax)


@styled()
def contrasts(
    fit: Results,
    factor: str | list[str],
    by: Names = None,
    *,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot comparisons of adjusted means, with intervals that hold together.

    The dashed line marks no difference. Ratios are drawn on a log scale.

    Parameters
    ----------
    fit, factor, by, **options
        As in `rk.contrasts`.
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.contrasts(rk.lm("log(salary) ~ rank", rk.load("Salaries")), "rank").get_xscale()
    'log'
    """
    table = contrast_table(fit, factor, by, **options)
    ax = _intervals(table, by, ax)
    ax.axvline(float(table.attrs["ratios"]), **canvas.GUIDE)
    ax.set_ylabel("")
    if table.attrs["ratios"]:
        ax.set_xscale("log")
        low, high = ax.get_xlim()
        wide = LogLocator(subs=(1, 3) if high < 1e3 * low else (1,))
        ax.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]) if high < 8 * low else wide)
        ax.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator())
    return ax


def _intervals(table: pd.DataFrame, by: Names, ax: Axes | None) -> Axes:
    if len(table) > MOST_INTERVALS:
        raise InputError(
            f"That would take {len(table):,} intervals, and at most {MOST_INTERVALS} stay "
            "readable. Choose some levels with at=."
        )
    keys = table.index.to_frame(index=False).map(canvas.literal)
    split = 1 if isinstance(by, str) else len(by or ())
    series, row = (
        pd.Series([", ".join(key) for key in part.to_numpy()])
        for part in (keys.iloc[:, :split], keys.iloc[:, split:])
    )
    places, labels = pd.factorize(row)
    if ax is None:
        ax = canvas.grid(1, 1, figsize=(7, 1.5 + 0.22 * len(labels) + 0.13 * len(table)))[0]
    ax, count, handles = canvas.one_panel(ax), series.nunique(), []
    for at, name in enumerate(series.unique()):
        own = table[chosen := (series == name).to_numpy()]
        y = places[chosen] + 0.6 * (at - (count - 1) / 2) / count
        color, marker = palette.CYCLE[at % len(palette.CYCLE)], "o^sDvPX"[at % 7]
        ax.hlines(y, own["lower"], own["upper"], color=color, linewidth=1.8)
        handles += ax.plot(own["estimate"], y, marker, color=color, label=name)
        for gap in y[own["estimate"].isna()]:
            place = ax.get_yaxis_transform()
            ax.text(0.02, gap, "not estimable", color=color, va="center", size=8, transform=place)
    ax.locator_params("x", nbins=6)
    ax.set_yticks(np.arange(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    canvas.name_axes(ax, table.attrs["quantity"], ", ".join(keys.columns[split:]))
    if split:
        canvas.legend(ax, handles, ", ".join(keys.columns[:split]), beside=True)
    return ax
