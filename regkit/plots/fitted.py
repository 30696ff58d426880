"""The data with the fitted curve and its bands."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from regkit import palette
from regkit.common.arguments import check_choice, check_level
from regkit.diagnostics.curves import Curve, Slice
from regkit.errors import InputError
from regkit.models.fit import Fit, Results, as_fit
from regkit.models.interface import Interval
from regkit.plots import canvas
from regkit.plots.columns import pick, rows_by_group
from regkit.plots.labels import Label, name_cases
from regkit.plots.residual import cutoff
from regkit.plots.theme import group_look, styled
from regkit.smoothing.smoothers import Smooth

_BANDS: dict[str | None, list[Interval]] = {
    "confidence": ["confidence"],
    "prediction": ["prediction"],
    "both": ["confidence", "prediction"],
    None: [],
}
_OPACITY = {"confidence": 0.22, "prediction": 0.08}


@styled()
def fit(
    fit: Results | Smooth,
    x: str | None = None,
    *,
    by: str | None = None,
    bands: Literal["confidence", "prediction", "both"] | None = "confidence",
    level: float = 0.95,
    scale: Literal["model", "data"] = "model",
    label: Label = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the data with the fitted line or curve, a line for each group if there is a factor.

    Parameters
    ----------
    fit : a fitted model, or a smoother of one predictor
    x : str, optional
        The horizontal variable, needed if the model has several numeric ones. The others are
        held at their medians or commonest levels, and a note under the axis says so.
    by : str, optional
        The factor whose levels get a line each. By default, the model's first.
    bands : {"confidence", "prediction", "both", None}
    level : float
    scale : {"model", "data"}
        "model" draws log(y) against log(x) if the formula says so. "data" goes back to y and x,
        where the curve estimates the median.
    label : int or list, optional
        How many cases to name, or which. By default, up to three with large residuals or influence.
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.fit(rk.lm("dist ~ speed", rk.load("cars")), bands="both").get_ylabel()
    'dist'
    """
    check_choice("bands", bands or None, _BANDS)
    check_choice("scale", scale, ["model", "data"])
    check_level(level)
    if isinstance(fit, Smooth):
        return _smoother(fit, _BANDS[bands or None], level, label, ax, by or scale == "data")
    model = as_fit(fit)
    view = Slice(model, on_data_scale=scale == "data")
    x, by = _roles(view, x, by)
    x_name, x_values = view.horizontal(x)
    y_name, y_values = view.vertical()
    factor = not isinstance(x_values, np.ndarray)
    masks = rows_by_group(model.design.data, by)
    kinds = _BANDS[bands or None]
    curves = [view.curve(x, by, rows, kinds, level) for rows in masks.values()]

    ax = canvas.one_panel(ax)
    rng, keys = np.random.default_rng(0), []
    if factor:
        ax.set_xticks(range(len(x_values.categories)), map(canvas.literal, x_values.categories))
        x_values = x_values.codes + rng.uniform(-0.25, 0.25, len(y_values)) / len(masks)
    sizes = _sizes(model)
    for place, ((name, rows), curve) in enumerate(zip(masks.items(), curves, strict=True)):
        color, marker, dashes = group_look(place)
        line = palette.VERMILION if by is None else color
        shift = 0.7 * ((place + 0.5) / len(masks) - 0.5) * factor
        x_values = x_values + shift * rows
        size = sizes if np.ndim(sizes) == 0 else sizes[rows]
        look = {"color": color, "marker": marker, "size": size, "among": len(rows), "zorder": 1.5}
        canvas.points(ax, x_values[rows], y_values[rows], **look)
        if factor:
            _means(ax, curve.x + shift, curve, kinds, 0.33 / len(masks), line)
        else:
            _curve(ax, curve, kinds, line, dashes)
        if by is not None:
            keys.append(Line2D([], [], color=color, marker=marker, ls=dashes, label=str(name)))
    if by is not None:
        canvas.legend(ax, keys, title=by, beside=True)
    elif "prediction" in kinds:
        canvas.legend(ax, [_key(kind, level) for kind in kinds])
    name_cases(ax, x_values, y_values, model.design.index, label, _notice(model), above=1)
    canvas.name_axes(ax, x_name, y_name)
    if held := view.held(x, by):
        _footnote(ax, held)
    return ax


def _smoother(
    smooth: Smooth, kinds: list[Interval], level: float, label: Label, ax: Axes | None, more: object
) -> Axes:
    design = smooth.design
    if more or len(design.terms) > 1:
        raise InputError("A smoother is drawn for one predictor only, without by= or scale=.")
    x = design.X[:, -1]
    at = np.linspace(x.min(), x.max(), 300)
    weight = design.new_weights(pd.DataFrame(index=at), None) if "prediction" in kinds else None
    bands = {k: smooth.limits(at, level, weight if k == "prediction" else None) for k in kinds}
    ax = canvas.one_panel(ax)
    canvas.points(ax, x, design.y, zorder=1.5)
    _curve(ax, Curve(at, smooth.curve(at), bands), kinds, palette.VERMILION, "-")
    if "prediction" in kinds:
        canvas.legend(ax, [_key(kind, level) for kind in kinds])
    name_cases(ax, x, design.y, design.index, label or 0, smooth.resid.abs().to_numpy(), above=0)
    canvas.name_axes(ax, design.columns[-1], design.response)
    return ax


def _roles(view: Slice, x: str | None, by: str | None) -> tuple[str, str | None]:
    numeric = [name for name in view.shown if name not in view.factors]
    if not view.shown:
        raise InputError("This model has no predictor to put on the horizontal axis.")
    if x is None and len(numeric) > 1:
        raise InputError(
            f"This model has several numeric predictors. Choose the horizontal one, as in "
            f"x={numeric[0]!r}, or use rk.plots.added_variable."
        )
    labels = {label: name for name, (label, _) in view.shown.items()}
    x = (numeric or view.factors)[0] if x is None else labels.get(x, x)
    pick(x, list(view.shown), "predictor")
    others = [name for name in view.shown if name != x]
    if by is None:
        return x, next((name for name in others if name in view.factors), None)
    return x, pick(by, others, "other predictor")[0]


def _sizes(fit: Fit) -> Any:
    """Area shows weight, within limits that keep every case visible."""
    weights = fit.design.weights
    if weights is None or len(weights) > 3000:
        return 24
    return np.clip(24 * weights / np.median(weights), 6, 110)


def _notice(fit: Fit) -> np.ndarray:
    """Above 1 for a case with a large residual or a Cook's distance above 1/2."""
    score = np.abs(fit.standardized) / cutoff(fit) * (not fit.binary)
    return score if fit.cooks is None else np.fmax(score, np.sqrt(fit.cooks / 0.5))


def _curve(ax: Axes, curve: Any, kinds: list[Interval], color: str, dashes: Any) -> None:
    ax.plot(curve.x, curve.fit, color=color, linestyle=dashes)
    for kind in kinds:
        lower, upper = curve.bands[kind]
        ax.fill_between(curve.x, lower, upper, color=color, alpha=_OPACITY[kind], linewidth=0)
        if kind == "prediction":
            for edge in (lower, upper):
                ax.plot(curve.x, edge, color=color, linewidth=0.8, linestyle=(0, (4, 3)))


def _means(
    ax: Axes, at: np.ndarray, curve: Any, kinds: list[Interval], half: float, color: str
) -> None:
    ax.hlines(curve.fit, at - half, at + half, color=color)
    for kind in kinds:
        lower, upper = curve.bands[kind]
        ax.bar(at, upper - lower, 2 * half, lower, color=color, alpha=_OPACITY[kind])
    ax.use_sticky_edges = False


def _key(kind: str, level: float) -> Patch:
    return Patch(
        facecolor=(palette.VERMILION, _OPACITY[kind] + 0.06 * (kind == "confidence")),
        edgecolor=palette.VERMILION if kind == "prediction" else "none",
        linestyle="--",
        linewidth=0.8,
        label=f"{100 * level:g}% {kind} band",
    )


def _footnote(ax: Axes, held: dict[str, Any]) -> None:
    values = [f"{k} = {v:.4g}" if isinstance(v, float) else f"{k} = {v}" for k, v in held.items()]
    text = ", ".join(values) if len(values) <= 3 else "the other predictors' typical values"
    ax.annotate(
        canvas.literal(f"Fit drawn at {text}"),
        (0.5, 0),
        xycoords=ax.xaxis.label,
        xytext=(0, -4),
        textcoords="offset points",
        ha="center",
        va="top",
        fontsize=8.5,
        color=palette.GRAY,
    )
