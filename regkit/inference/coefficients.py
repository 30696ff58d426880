"""The tables with a row per coefficient and a row per model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from regkit.common.arguments import check_choice, check_level
from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.models import criteria
from regkit.models.comparability import why_not_comparable
from regkit.models.covariance import Sandwich, f_tail, sandwich_of
from regkit.models.fit import design_of, is_glm, is_mixed, solution_of
from regkit.models.glm import null_solution
from regkit.models.irls import GlmSolution
from regkit.models.least_squares import PERFECT, LeastSquares


def coefficients(fit: Any, level: float = 0.95, errors: str | None = None) -> pd.DataFrame:
    """Each coefficient with its standard error, test and confidence interval.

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
        column. A logistic fit has Wald z tests and, with classical errors, profile intervals.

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
    if is_mixed(fit):
        check_choice("errors, for a GLS or mixed fit,", errors or "classical", ["classical"])
        return fit.coefficient_table(level)
    design, solution = design_of(fit), solution_of(fit)
    if sandwich := sandwich_of(fit, errors):
        se, df = sandwich.se, sandwich.t_df
        margin = sandwich.quantile(level) * se
        lower, upper = solution.coef - margin, solution.coef + margin
    else:
        se, df = solution.se, np.inf if is_glm(fit) else solution.df
        lower, upper = solution.coef_intervals(level)
    # A perfect fit leaves only rounding error to test against.
    testable = is_glm(fit) or not solution.is_perfect
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where(testable, solution.coef / se, np.nan)
    p = f_tail(statistic**2, 1, df)
    order = [0] * design.has_intercept + [j for term in design.terms.values() for j in term]
    return pd.DataFrame(
        np.column_stack([solution.coef, se, statistic, p, lower, upper])[order],
        index=[design.columns[j] for j in order],
        columns=["estimate", "se", "statistic", "p", "lower", "upper"],
    )


def model_table(*fits: Any) -> pd.DataFrame:
    """Summarise fits side by side.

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
        If a fit has sandwich errors, its ``F`` or ``chi2`` is Wald's, with those errors.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> rk.model_table(fit)[["n", "df", "r2"]].round(3)
           n  df     r2
    y ~ x  4   2  0.931
    """
    if not fits:
        raise InputError("Give model_table at least one fit.")
    for other in fits[1:]:
        if reason := why_not_comparable(fits[0], other, any_order=True):
            raise InputError(
                f"These fits are not comparable. {reason} To describe each one without comparing "
                "them, call rk.model_table on each alone."
            )
    rows = [dict(fit.model_row()) if is_mixed(fit) else _model_row(fit) for fit in fits]
    labels = [
        getattr(fit, "formula", i) if is_mixed(fit) else design_of(fit).formula
        for i, fit in enumerate(fits)
    ]
    return pd.DataFrame(rows, index=labels)


def _model_row(fit: Any) -> dict[str, Any]:
    design, solution = design_of(fit), solution_of(fit)
    generalized, sandwich = is_glm(fit), sandwich_of(fit)
    parameters = solution.rank + (not generalized)
    loglik = np.inf if not generalized and solution.is_perfect else solution.loglik
    aic = -2 * float(loglik) + 2 * parameters
    return {
        "n": solution.n,
        "dropped": len(design.dropped),
        "df": solution.df,
        **(_deviance_summary if generalized else _variance_summary)(design, solution, sandwich),
        "loglik": loglik,
        "aic": aic,
        "aicc": aic + float(criteria.small_sample_penalty(solution.n, parameters)),
        "bic": -2 * loglik + np.log(solution.n) * parameters,
    }


def _overall_wald(design: Design, sandwich: Sandwich) -> float:
    return sandwich.wald(design.X[:, : int(design.has_intercept)], design.X)


def _variance_summary(
    design: Design, solution: LeastSquares, sandwich: Sandwich | None
) -> dict[str, Any]:
    effects = solution.effects[int(design.has_intercept) :]
    explained, rss, df = effects @ effects, np.float64(solution.rss), len(effects)
    if solution.is_perfect:
        rss = np.float64(0)
        if explained <= PERFECT**2 * (solution.effects @ solution.effects):
            explained = np.nan  # There is no variation to explain, only rounding error.
    with np.errstate(divide="ignore", invalid="ignore"):
        total, variance = explained + rss, rss / solution.df
        chi2 = _overall_wald(design, sandwich) if sandwich and rss else explained / variance
        r2, F = explained / total, np.divide(chi2, df)
    return {
        "sigma": variance**0.5,
        "r2": r2,
        "adj_r2": criteria.adj_r2(rss, solution.n, solution.rank, total, design.has_intercept),
        "F": F,
        "p": float(f_tail(F, df, sandwich.df if sandwich else solution.df)),
        "deviance": rss,
    }


def _deviance_summary(
    design: Design, solution: GlmSolution, sandwich: Sandwich | None
) -> dict[str, Any]:
    null = null_solution(design, solution)
    fall, df = max(null.deviance - solution.deviance, 0), null.df - solution.df
    chi2 = _overall_wald(design, sandwich) if sandwich else fall
    constant = design.has_intercept and np.ptp(design.y) == 0
    return {
        "r2": np.nan if constant or not null.deviance else fall / null.deviance,
        "chi2": chi2,
        "p": chdtrc(df, chi2) if df else np.nan,
        "deviance": solution.deviance,
        "null_deviance": null.deviance,
        "pearson": solution.pearson @ solution.pearson,
    }
