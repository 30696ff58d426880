"""Plots that look at a multiple regression one predictor at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regkit import palette
from regkit.common.arguments import check_positive
from regkit.diagnostics.added_variable import added_variable as adjust
from regkit.errors import InputError
from regkit.models.fit import Results, as_fit, independent_fit
from regkit.plots import canvas
from regkit.plots.columns import pick
from regkit.plots.labels import Label, name_cases
from regkit.plots.residual import horizontal_axes
from regkit.plots.theme import styled
from regkit.smoothing.trend import SPAN, marginal_curves


@styled()
def added_variable(
    fit: Results, terms: str | Sequence[str] | None = None, *, label: Label = None, ax: Any = None
) -> Any:
    """Plot the response against each predictor, both adjusted for the other predictors.

    The slope in each panel is that predictor's coefficient in the full model.

    Parameters
    ----------
    fit : a linear or logistic fit
    terms : str or list of str, optional
        Terms or coefficients. By default, all but the intercept.
    label : int or list, optional
        How many cases to name, or which. By default, up to three that move the slope most.
    ax : Axes, one for each panel, optional

    Returns
    -------
    Axes, or an array of them if there are several panels

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("prestige ~ income + education", rk.load("Duncan"))
    >>> rk.plots.added_variable(fit, "income").get_xlabel()
    'income | others'
    """
    model = independent_fit(fit, "plots.added_variable")
    design, solution = model.design, model.solution
    known = {design.columns[j]: [j] for part in design.terms.values() for j in part} | design.terms
    names = pick(design.terms if terms is None else terms, list(known), "term")
    columns = [j for name in names for j in known[name] if j in solution.kept]
    if not columns:
        raise InputError(f"{names[0]} is a combination of the other terms, so it adds nothing.")
    axes = canvas.panels(ax, len(columns))
    response = model.working_name
    # The usual cut-off for DFBETAS, with a floor so that large data names only what matters.
    big_pull = max(2 / np.sqrt(len(design.y)), 0.1)
    for panel, j in zip(axes, columns, strict=True):
        added = adjust(model, design.columns[j])
        x, y, slope = added.x, added.y, added.slope
        canvas.points(panel, x, y)
        ends = np.array([x.min(), x.max()])
        panel.plot(ends, slope * ends, color=palette.VERMILION)
        pull = np.abs(solution.dfbetas[:, j])
        name_cases(panel, x, y, design.index, label, pull, above=big_pull)
        panel.set_title(f"slope {slope:.3g}", fontweight="normal", fontsize=9.5)
        panel.locator_params(nbins=5)
        canvas.name_axes(panel, f"{design.columns[j]} | others", f"{response} | others")
    return canvas.drawn(axes)


@styled()
def marginal_model(
    fit: Results, against: str | Sequence[str] | None = None, *, span: float = SPAN, ax: Any = None
) -> Any:
    """Smooth the response and the fitted values against each predictor; the curves should agree.

    Parameters
    ----------
    fit : a fitted model
    against : str or list of str, optional
        Predictors, other numeric columns of the data, or "fitted" (the linear predictor, for a
        logistic fit). By default, the numeric predictors and "fitted".
    span : float
        The share of the cases in each window of the loess curves.
    ax : Axes, one for each panel, optional

    Returns
    -------
    Axes, or an array of them if there are several panels

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("prestige ~ income + education", rk.load("Duncan"))
    >>> len(rk.plots.marginal_model(fit))
    3
    """
    check_positive("span", span)
    model = as_fit(fit)
    chosen = {}
    for name, x in horizontal_axes(model, against).items():
        if x is model.fitted:
            chosen[model.linear_predictor_name] = model.linear_predictor
        elif isinstance(x, np.ndarray):
            chosen[name] = x
        elif against is not None:
            raise InputError(f"{name} is a factor, and a smooth curve needs numbers.")
    axes, y = canvas.panels(ax, len(chosen), sharey=True), model.design.y
    for panel, (name, x) in zip(axes, chosen.items(), strict=True):
        grid, data, fitted = marginal_curves(x, y, model.fitted, model.design.weights, span)
        canvas.points(panel, x, y, color=palette.GRAY, size=16)
        data, fitted = data.clip(*model.bounds), fitted.clip(*model.bounds)
        panel.plot(grid, data, color=palette.BLUE, label="data")
        panel.plot(grid, fitted, color=palette.VERMILION, ls=(0, (4, 2)), label="model")
        panel.set_xlabel(canvas.literal(name))
        if ax is not None or panel.get_subplotspec().is_first_col():
            panel.set_ylabel(canvas.literal(model.response_name))
    canvas.legend(axes[0], list(axes[0].lines[-2:]))
    return canvas.drawn(axes)
