"""The normal Q-Q plot."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from regkit.diagnostics.envelope import envelope, normal_quantiles
from regkit.errors import InputError, InputTypeError
from regkit.models.fit import Results, as_fit, is_results
from regkit.plots import canvas
from regkit.plots.labels import Label, name_cases
from regkit.plots.theme import styled


@styled()
def qq(
    fit: Results | ArrayLike,
    *,
    level: float | None = 0.95,
    label: Label = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot ordered standardized residuals against normal quantiles.

    Parameters
    ----------
    fit : a fitted model, or a column of numbers
        Numbers, such as estimated random effects, are shown on their own scale.
    level : float or None
        With normal errors, *every* point stays inside the envelope in about this share of
        samples. None leaves the envelope out.
    label : int or list, optional
        How many cases to name, or which. By default, up to three beyond ±2.
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.qq(rk.lm("dist ~ speed", rk.load("cars"))).get_xlabel()
    'Normal quantile'
    """
    if is_results(fit):
        model = as_fit(fit)
        model.require_scatter()
        values = pd.Series(model.standardized, model.design.index, name=model.standardized_name)
        # The residuals of a binary response are far from normal even when the model is right.
        level = None if model.binary else level
    else:
        try:
            values = pd.Series(fit, dtype=float)
        except (TypeError, ValueError):
            raise InputTypeError(
                f"qq takes a fitted model or one column of numbers, not this {type(fit).__name__}."
            ) from None
    raw = values.to_numpy()
    known = np.flatnonzero(np.isfinite(raw))
    order = known[np.argsort(raw[known], kind="stable")]
    y = raw[order]
    if len(y) < 3:
        raise InputError(f"A Q-Q plot needs at least 3 values, not {len(y)}.")
    x = normal_quantiles(len(y))
    center, scale = y.mean(), y.std(ddof=1)
    band = None if level is None else envelope(len(y), level)
    ax = canvas.one_panel(ax)
    if band:
        lower, upper = center + scale * band.lower, center + scale * band.upper
        ax.fill_between(band.quantile, lower, upper, **canvas.BAND)
    ax.plot(x[[0, -1]], center + scale * x[[0, -1]], **canvas.GUIDE)
    canvas.points(ax, x, y)
    score = np.abs(raw if is_results(fit) else (raw - center) / (scale or 1))
    quantiles = np.full(len(raw), np.nan)  # A case with no value may be named, and is not drawn.
    quantiles[order] = x
    name_cases(ax, quantiles, raw, values.index, label, score, above=2)
    canvas.name_axes(ax, "Normal quantile", "Ordered value" if values.name is None else values.name)
    return ax
