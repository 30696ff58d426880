"""Analysis of variance and of deviance: by term, between nested fits, and for lack of fit."""

from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice
from regkit.common.display import Table
from regkit.errors import InputError
from regkit.models.comparability import is_nested, why_not_comparable
from regkit.models.covariance import f_tail
from regkit.models.fit import Fit, IndependentFit, Results, as_fit, independent_fit, linear_fit

Kind = Literal["sequential", "partial"]


def anova(fit: Results, *others: Results, kind: Kind = "sequential") -> pd.DataFrame:
    """Test each term of a fit, or compare nested fits.

    F = (fall in RSS / df) / (RSS / df_resid), with the largest fit's RSS. For other kinds of fit,
    chi2 is twice the gain in log-likelihood.

    Parameters
    ----------
    fit : linear or logistic fit
    *others : fits, optional
        Larger models for the same rows. GLS or mixed fits are compared by likelihood ratio.
    kind : {"sequential", "partial"}
        Test each term after those before it in the formula (type I), or after all the others
        except interactions that contain it (type II).

    Returns
    -------
    DataFrame
        ``df, ss, ms, F, p``, with a row per term and one for the residuals. A comparison has
        a row per fit, smallest first, with ``df_resid`` and ``rss`` too, and the test in the
        last row. Logistic fits have ``df, chi2, p``, where ``chi2`` is the fall in deviance,
        and in a comparison ``df_resid`` and ``deviance``. GLS and mixed fits have ``parameters,
        loglik, aic, bic, df, chi2, p``. If a fit has sandwich errors, ``F`` or ``chi2`` is
        Wald's, with those errors; a comparison uses each larger fit's.

    See Also
    --------
    model_table, lack_of_fit

    References
    ----------
    R's ``?anova.lm``, ``?anova.glm`` and ``?car::Anova``.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.anova(rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})).round(2)
               df    ss    ms      F     p
    x           1  24.2  24.2  26.89  0.04
    Residuals   2   1.8   0.9    NaN   NaN
    """
    check_choice("kind", kind, get_args(Kind))
    if others:
        return Table(_compare([as_fit(one) for one in (fit, *others)]))
    model = independent_fit(fit, "anova of one fit", "Give it two nested fits.")
    return Table(_by_term(model, kind))


def lack_of_fit(fit: Results) -> pd.DataFrame:
    """Test a linear model against a separate mean for each setting of its predictors.

    Pure error is Σ w (y - the mean at its setting)², and lack of fit is the rest of the RSS. F is
    the ratio of their mean squares.

    Parameters
    ----------
    fit : linear fit
        Some rows must share the values of all the predictors.

    Returns
    -------
    DataFrame
        ``df, ss, ms, F, p``, for the rows "Lack of fit" and "Pure error".

    See Also
    --------
    anova, plots.residuals

    References
    ----------
    The comparison of nested fits in R's ``?anova.lm``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 1, 2, 2, 3, 3], "y": [1, 3, 7, 9, 1, 3]})
    >>> rk.lack_of_fit(fit)["ss"].round(1).to_dict()
    {'Lack of fit': 48.0, 'Pure error': 6.0}
    """
    way_out = "For grouped counts, compare the deviance in rk.model_table(fit) with its df."
    model = linear_fit(fit, "lack_of_fit", way_out)
    model.require_errors(
        ("classical",),
        "rk.lack_of_fit",
        "Fit a second model with the predictor as a factor and the same errors, and compare the "
        "two with rk.anova.",
    )
    design, solution = model.design, model.solution
    settings = design.data[design.variables] if design.variables else pd.DataFrame(design.X)
    y, fitted = design.net_y, solution.fitted - design.offset_at()
    group = settings.groupby(list(settings), observed=True, dropna=False).ngroup().to_numpy()
    count = group.max() + 1
    if count == solution.n:
        raise InputError(
            "No two rows share the same predictor values, so there is no pure error to test "
            "against. Look at the residual plots, or test an added curved term."
        )
    if count <= solution.rank:
        raise InputError(
            f"The model already fits a separate mean to each of the {count} settings of its "
            "predictors, so it cannot lack fit."
        )
    weights = np.ones(solution.n) if design.weights is None else design.weights
    means = (np.bincount(group, weights * y) / np.bincount(group, weights))[group]
    lack, pure = weights @ (means - fitted) ** 2, weights @ (y - means) ** 2
    df = [count - solution.rank, solution.n - count]
    return Table(model.variance_table(["Lack of fit", "Pure error"], df, [lack, pure]))


def _by_term(fit: IndependentFit, kind: Kind) -> pd.DataFrame:
    design, refit, covariance = fit.design, fit.refitter(), fit.covariance()
    names, robust = list(design.terms), fit.errors != "classical"
    parts = {name: design.names_in(name) for name in names}
    df, gain, walds = [], [], []
    for position, name in enumerate(names):
        given = (
            names[:position]
            if kind == "sequential"
            else [other for other in names if not parts[name] <= parts[other]]
        )
        without = [0] * design.has_intercept + [j for term in given for j in design.terms[term]]
        small, large = refit(without), refit(within := without + design.terms[name])
        df.append(large.rank - small.rank)
        gain.append(large.gain_over(small))
        if robust:
            adjusted = kind == "partial"
            walds.append(covariance.wald(design.X[:, without], design.X[:, within], adjusted))
    table = fit.tests(names, df, gain)
    if not robust:
        return table
    return _retested(table, fit.errors, [*walds, np.nan][: len(table)], covariance.df)


def _compare(fits: list[Fit]) -> pd.DataFrame:
    for place in range(len(fits)):
        fits = [fits[place].counterpart(other) for other in fits]
    fits.sort(key=lambda fit: fit.parameters)
    for small, large in pairwise(fits):
        if reason := why_not_comparable(small, large):
            raise InputError(reason)
        if not is_nested(small, large):
            raise InputError(
                f"{small.formula!r} is not a special case of {large.formula!r}, so no test "
                "applies. Compare their AIC with rk.model_table instead."
            )
    # The smallest fit's covariance enters no test, so it may be the classical one.
    smallest, *kinds = (fit.errors for fit in fits)
    if len({*kinds, kinds[0] if smallest == "classical" else smallest}) > 1:
        raise InputError(
            f"The fits have different standard errors ({', '.join([smallest, *kinds])}). "
            "Fit them all with the same cov_type."
        )
    table = fits[-1].comparison(fits)
    if kinds[0] == "classical":
        return table
    if any((fit.design.offset_at() != fits[0].design.offset_at()).any() for fit in fits):
        raise InputError("Wald's test needs fits with the same offset. Use classical errors.")
    covariances = [independent_fit(fit, "anova").covariance() for fit in fits[1:]]
    pairs = zip(covariances, pairwise(fit.design.X for fit in fits), strict=True)
    walds = [np.nan, *(covariance.wald(small, large) for covariance, (small, large) in pairs)]
    return _retested(table, kinds[0], walds, [np.nan, *(one.df for one in covariances)])


def _retested(table: pd.DataFrame, errors: str, walds: list[float], df_error: Any) -> pd.DataFrame:
    """The table with Wald's tests in place of those that were made."""
    df, chi2 = table["df"].to_numpy(float), np.where(table["p"].isna(), np.nan, walds)
    p = f_tail(chi2 / df, df, df_error)
    table = table.assign(chi2=chi2, p=p) if "chi2" in table else table.assign(F=chi2 / df, p=p)
    return table.rename_axis(columns=f"Wald tests, {errors}")
