"""The tables with a row per coefficient and a row per model."""

import math
from typing import Any

import numpy as np
import pandas as pd

from regkit.common.arguments import check_level
from regkit.common.display import Table
from regkit.errors import InputError, InputTypeError
from regkit.models.comparability import why_not_comparable
from regkit.models.covariance import Errors, f_tail
from regkit.models.fit import Fit, Results, as_fit
from regkit.models.threads import limit_threads

ON_ITS_SCALE = ["estimate", "lower", "upper"]


@limit_threads
def coefficients(fit: Results, level: float = 0.95, errors: Errors | None = None) -> pd.DataFrame:
    """Each coefficient with its standard error, test and confidence interval.

    The statistic is estimate / se, and the interval is estimate ± t se. For a linear fit, se² is
    the diagonal of σ² (X'WX)⁻¹.

    Parameters
    ----------
    fit : linear, logistic, GLS or mixed fit
    level : float
        The confidence level.
    errors : {"classical", "HC0", "HC1", "HC2", "HC3"}, optional
        Classical or sandwich standard errors. By default, those that the fit was made with,
        which may also be clustered or HAC, and use t or z as the fit's summary does.

    Returns
    -------
    DataFrame
        ``estimate, se, statistic, p, lower, upper``, in formula order; NaN for an aliased
        column. A logistic fit has Wald z tests (t for a quasi family) and, with classical
        errors, profile intervals.

    See Also
    --------
    anova, bootstrap, log_effects

    References
    ----------
    R's ``?summary.lm`` and ``?sandwich::vcovHC``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> rk.coefficients(fit)[["estimate", "se"]].round(2)
               estimate    se
    Intercept       0.5  1.16
    x               2.2  0.42
    """
    check_level(level)
    model = as_fit(fit)
    design, (se, df, lower, upper) = model.design, model.uncertainty(level, errors)
    with np.errstate(divide="ignore", invalid="ignore"):
        # A perfect fit leaves only rounding error to test against.
        statistic = np.where(model.is_perfect, np.nan, model.coef / se)
    p = f_tail(statistic**2, 1, df)
    order = [0] * design.has_intercept + [j for term in design.terms.values() for j in term]
    return Table(
        np.column_stack([model.coef, se, statistic, p, lower, upper])[order],
        index=[design.columns[j] for j in order],
        columns=["estimate", "se", "statistic", "p", "lower", "upper"],
    )


def ratios(fit: Results, level: float = 0.95, errors: Errors | None = None) -> pd.DataFrame:
    """Odds ratios or rate ratios, with confidence intervals.

    The ratio is exp(b): when a column rises by 1 and the others stay, the odds (logit link), the
    mean or rate (log link), or the hazard (cloglog link) is multiplied by it.

    Parameters
    ----------
    fit : a fit from `glm`
    level, errors
        As in `coefficients`.

    Returns
    -------
    DataFrame
        ``ratio, lower, upper, p``, with a row per coefficient but the intercept. The limits are exp
        of the coefficient's limits, and ``p`` tests whether the ratio is 1. In a model with
        ``a:b``, the ratio for ``a`` holds where ``b`` is 0 or at its baseline.

    See Also
    --------
    coefficients, log_effects

    References
    ----------
    R's ``?confint``; the table is ``exp(cbind(coef(fit), confint(fit)))``.

    Examples
    --------
    >>> import regkit as rk
    >>> towns = {"wet": [0, 1], "crashes": [20, 30], "years": [10, 5]}
    >>> rk.ratios(rk.glm("crashes ~ wet + offset(log(years))", towns, "poisson"))["ratio"].round(2)
    wet    3.0
    Name: ratio, dtype: float64
    """
    model = as_fit(fit)
    if not model.ratio_of:
        way_out = "rk.log_effects" if model.link == "identity" else "rk.marginal_effects"
        raise InputError(
            f"With the {model.link} link, exp(coefficient) is no odds ratio or rate ratio. "
            f"Use rk.coefficients or {way_out}."
        )
    table = antilogs(coefficients(fit, level, errors))[int(model.design.has_intercept) :]
    table = table[[*ON_ITS_SCALE, "p"]].rename(columns={"estimate": "ratio"})
    return table.rename_axis(columns=f"{model.ratio_of.capitalize()} ratios")


def antilogs(table: pd.DataFrame, base: float = math.e) -> pd.DataFrame:
    """Estimates, limits and standard errors (by the delta method), taken off a log scale."""
    undone = base ** table[ON_ITS_SCALE]
    return table.assign(**undone, se=table["se"] * undone["estimate"] * np.log(base))


def model_table(*fits: Results) -> pd.DataFrame:
    """Summarise fits side by side.

    With k parameters, AIC = 2k - 2 loglik, BIC = k log(n) - 2 loglik, and AICc = AIC + 2k (k + 1) /
    (n - k - 1). By REML, n is less the number of coefficients.

    Parameters
    ----------
    *fits : linear, logistic, GLS or mixed fits
        Fits of the same response, rows and weights. Others cannot be compared, and are refused.

    Returns
    -------
    DataFrame
        A row per fit, labelled by its formula. ``n`` counts the rows used, ``dropped`` the rows
        left out, and ``df`` the residual degrees of freedom. Linear fits have ``sigma, r2,
        adj_r2, F, p``; logistic fits have ``null_deviance, pearson, chi2, p``, and the share of
        deviance explained as ``r2``. Both have ``deviance`` (for a linear fit, the residual sum
        of squares), ``loglik, aic, aicc, bic``, which equal R's ``logLik``, ``AIC`` and ``BIC``.
        A quasi family has ``dispersion`` and ``F``, and no likelihood; the negative binomial has
        ``theta``. If a fit has sandwich errors, its ``F`` or ``chi2`` is Wald's, with those errors.

    See Also
    --------
    anova, best_subsets

    References
    ----------
    Sakamoto, Ishiguro and Kitagawa (1986), Akaike Information Criterion Statistics; as cited by R's
    ``?AIC``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> rk.model_table(fit)[["n", "df", "r2"]].round(3)
           n  df     r2
    y ~ x  4   2  0.931
    """
    if not fits:
        raise InputTypeError("Give model_table at least one fit.")
    models = [as_fit(fit) for fit in fits]
    for other in models[1:]:
        if reason := why_not_comparable(models[0], other, any_order=True):
            raise InputError(
                f"These fits are not comparable. {reason} To describe each one without comparing "
                "them, call rk.model_table on each alone."
            )
    return Table(map(_row, models), index=[model.formula for model in models])


def _row(fit: Fit) -> dict[str, Any]:
    n = len(fit.design.y)
    counts = {"n": n, "dropped": len(fit.design.dropped), "df": n - fit.rank}
    return counts | fit.statistics() | fit.information()
