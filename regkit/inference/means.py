"""Adjusted means of groups."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import pandas as pd

from regkit.common.arguments import check_choice, check_level
from regkit.inference.coefficients import ON_ITS_SCALE, antilogs
from regkit.inference.grid import Names, Scale, estimated, noted, reference_grid
from regkit.models.covariance import Errors
from regkit.models.fit import Results, as_fit
from regkit.models.threads import limit_threads


@limit_threads
def means(
    fit: Results,
    factor: str | Sequence[str],
    by: Names = None,
    *,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    scale: Scale = "response",
    errors: Errors | None = None,
) -> pd.DataFrame:
    """The mean that the model gives each group, when the groups are alike in all else.

    Each is l'b, with variance l'Vl. The row l averages the model matrix over the levels of the
    other factors, with equal weights, and holds each numeric variable at its mean. A numeric
    variable with only two values counts as a factor. An offset is held at its own mean: for rates,
    set the exposure to 1 with `at`.

    Parameters
    ----------
    fit : linear, generalized linear, GLS or mixed fit
    factor : str or list of str
        A list gives every combination of the factors' levels.
    by : str or list of str, optional
        Give the means separately at each level of these, and do not average over them.
    at : dict, optional
        Values to use for a variable, such as ``{"age": 40}`` or ``{"age": [30, 50]}``.
    level : float
    scale : {"response", "link"}
        "response" undoes a link, or a log of the response, after the averaging. After a log, the
        result is a geometric mean. "link" stays on the scale of the coefficients.
    errors : {"classical", "HC0", "HC1", "HC2", "HC3"}, optional
        As in `coefficients`.

    Returns
    -------
    DataFrame
        ``estimate, se, df, lower, upper``. Each interval is for its own mean. A mean that needs
        a combination of levels with no data is NaN, with a warning.

    See Also
    --------
    contrasts, marginal_effects, plots.means

    References
    ----------
    Searle, Speed and Milliken (1980), Population marginal means in the linear model; as cited by
    R's ``?emmeans::emmeans-package``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("Gas ~ Temp + Insul", rk.load("whiteside"))
    >>> rk.means(fit, "Insul")["estimate"].round(2).to_dict()
    {'Before': 4.91, 'After': 3.34}
    """
    check_level(level)
    check_choice("scale", scale, get_args(Scale))
    grid = reference_grid(model := as_fit(fit), factor, by, at)
    table = estimated(model, grid.rows, grid.index, errors).table(level).set_axis(grid.index)
    what = f"Means of {model.design.response}"
    if model.family and scale == "link":
        what = "Means on the scale of the link"
    elif model.family:
        table["se"] *= model.family.slopes(table["estimate"].to_numpy())[0]
        table[ON_ITS_SCALE] = model.family.mean(table[ON_ITS_SCALE].to_numpy())
        what = f"Means of {model.response_name}"
    elif scale == "response" and (logged := model.design.outcome.logarithm):
        table, what = antilogs(table, logged[1]), f"Geometric means of {logged[0]}"
    note = f"{grid.note}. Intervals are {100 * level:g}%."
    return noted(table.drop(columns=["statistic", "p"]), what, note)
