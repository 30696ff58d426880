"""What the predictors do to the response: average effects, and percentages from logs."""

import numpy as np
import pandas as pd

from regkit.common.arguments import check_level
from regkit.common.display import Table
from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.inference.coefficients import coefficients
from regkit.inference.grid import noted
from regkit.models.covariance import Errors
from regkit.models.fit import Results, as_fit
from regkit.models.margins import Effects
from regkit.models.threads import limit_threads


@limit_threads
def marginal_effects(
    fit: Results, level: float = 0.95, *, errors: Errors | None = None
) -> pd.DataFrame:
    """Each variable's effect on the fitted mean, averaged over the cases.

    For a numeric variable x this is the average of the slopes d(mean)/dx, through every term that
    holds x. For a level of a factor, it is the average fitted mean if all cases had that level,
    less the same for the baseline. A variable of 0s and 1s counts as a factor. The standard error
    is √(g'Vg), for the effect's gradient g in the coefficients (the delta method).

    Parameters
    ----------
    fit : linear, generalized linear, GLS or mixed fit
        A link is undone, so a logistic fit gives changes in probability. The response is taken
        as it is written: the effects of ``log(y) ~ x`` are on log(y).
    level : float
    errors : {"classical", "HC0", "HC1", "HC2", "HC3"}, optional
        As in `coefficients`.

    Returns
    -------
    DataFrame
        ``estimate, se, statistic, p, lower, upper``, with a row for each numeric variable and each
        level but the baseline. The intervals are for the average over these cases. An effect that
        needs an aliased column is NaN.

    See Also
    --------
    means, log_effects, predict

    References
    ----------
    statsmodels' ``get_margeff``, which gives the same when no variable is in two columns.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x + I(x^2)", {"x": [1, 2, 3, 4], "y": [1, 4, 9, 16]})
    >>> rk.marginal_effects(fit)["estimate"].round(3).to_dict()
    {'x': 5.0}
    """
    check_level(level)
    names, found = Effects(model := as_fit(fit), dummy=True).estimates(errors)
    table = found.table(level).drop(columns="df").set_axis(names)
    what = f"Average change in {model.response_name}"
    return noted(table, what, ", for one unit or from the baseline level.")


def log_effects(fit: Results, level: float = 0.95, *, percent: float = 1.0) -> pd.DataFrame:
    """Say what each coefficient means for the response, exactly, when logs are involved.

    If a column rises by d, log(y) rises by b d, and so y rises by 100 (exp(b d) - 1) percent.

    Parameters
    ----------
    fit : a fitted model
        Logs are recognised in the formula: ``log``, ``log2`` and ``log10``.
    level : float
    percent : float
        The rise in a logged predictor, such as 10, or 100 for a doubling. Other predictors
        rise by one unit.

    Returns
    -------
    DataFrame
        A row per coefficient but the intercept: the ``change`` in the predictor, and its
        ``effect`` with ``lower`` and ``upper`` limits, in the stated ``unit``. That is a
        percentage of the median for a logged response, and of the odds for a logistic fit;
        ``ratio`` is then the same effect as a multiplier. A predictor that occurs in several
        terms has no single effect, and gets NaN.

    See Also
    --------
    coefficients, boxcox

    References
    ----------
    R's ``?predict.glm``, for the scales of the link and the response.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("log(y) ~ x", {"x": [0, 0, 1, 1], "y": [2, 8, 3, 12]})
    >>> rk.log_effects(fit)[["change", "effect", "unit"]].round(1)
      change  effect           unit
    x     +1    50.0  % of median y
    """
    design = (model := as_fit(fit)).design
    if not percent > -100:
        raise InputError(f"percent must be above -100, such as 10, not {percent!r}.")
    logged = design.outcome.logarithm
    if model.ratio_of:
        scale, unit = 1.0, f"% of {model.ratio_of}"
    elif model.link != "identity":
        raise InputError(
            f"With the {model.link} link, a coefficient is no percentage change. Use "
            "rk.marginal_effects(fit), or fit with the logit link."
        )
    elif logged:
        scale, unit = np.log(logged[1]), f"% of median {logged[0]}"
    elif any(part.logarithm for parts in design.parts.values() for part in parts):
        scale, unit = np.nan, f"units of mean {design.response}"
    else:
        raise InputError(
            f"{design.formula!r} takes no logs. Write them in the formula, as in "
            "'log(y) ~ log(x)', or read rk.coefficients(fit) directly."
        )
    table = coefficients(fit, level)[["estimate", "lower", "upper"]]
    rows = {}
    for term, positions in design.terms.items():
        for name in (design.columns[j] for j in positions):
            change, step = _change(design, term, name, percent)
            estimate, *limits = table.loc[name] * step
            effects = np.array([estimate, *sorted(limits)])
            ratio = np.exp(estimate * scale)
            if not np.isnan(scale):
                effects = 100 * np.expm1(effects * scale)
            rows[name] = [change, *effects, unit, ratio]
    columns = ["change", "effect", "lower", "upper", "unit", "ratio"]
    return Table.from_dict(rows, orient="index", columns=columns)


def _change(design: Design, term: str, column: str, percent: float) -> tuple[str, float]:
    """The change in words, and how far it moves the column."""
    is_level = column.startswith(f"{term}[T.")
    own = set(design.variables_in(term))
    shared = any(own & set(design.variables_in(other)) for other in design.terms if other != term)
    variable, *others = design.parts[term]
    if shared or others or not (is_level or column == term):
        return "no single effect", np.nan
    if is_level:
        return "from the baseline", 1.0
    if logged := variable.logarithm:
        return f"{percent:+g}% in {logged[0]}", np.log1p(percent / 100) / np.log(logged[1])
    return "+1", 1.0
