"""Analysis of variance and of deviance: by term, between nested fits, and for lack of fit."""

from functools import cache
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice, in_place_of
from regkit.common.display import Table
from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.formula.levels import sum_coded
from regkit.models.comparability import is_nested, why_not_comparable
from regkit.models.covariance import Errors, f_tail
from regkit.models.fit import Fit, IndependentFit, Results, as_fit, independent_fit, linear_fit
from regkit.models.mixed.fit import MixedFit
from regkit.models.summary import errors_named
from regkit.models.threads import limit_threads

Kind = Literal["sequential", "partial", "marginal"]
TYPES = 'Write kind="sequential" for type I, "partial" for type II, or "marginal" for type III.'
KINDS = {
    "sequential": "Sequential tests (type I): each term after those above it.",
    "partial": "Partial tests (type II): each term after all that do not contain it.",
    "marginal": "Marginal tests (type III): each term after all the others.",
}


@in_place_of(type=TYPES, typ=TYPES)
@limit_threads
def anova(
    fit: Results, *others: Results, kind: Kind = "sequential", errors: Errors | None = None
) -> pd.DataFrame:
    """Test each term of a fit, or compare nested fits.

    F = (fall in RSS / df) / (RSS / df_resid), with the largest fit's RSS. For other kinds of fit,
    chi2 is twice the gain in log-likelihood.

    Parameters
    ----------
    fit : linear, generalized linear, GLS or mixed fit
    *others : fits, optional
        Larger models for the same rows. GLS or mixed fits are compared by likelihood ratio.
    kind : {"sequential", "partial", "marginal"}
        Test each term after those before it in the formula (type I); after all the others
        except interactions that contain it (type II); or after all the others (type III).
        Type III averages over the levels of other factors with equal weights, in whatever way
        they are coded. It takes a numeric variable in an interaction at 0, so center it.
    errors : {"classical", "HC0", "HC1", "HC2", "HC3"}, optional
        As in `coefficients`. For clustered errors, test the fit that `robust` returns.

    Returns
    -------
    DataFrame
        ``df, ss, ms, F, p``, with a row per term and one for the residuals. A comparison has
        a row per fit, smallest first, with ``df_resid`` and ``rss`` too, and the test in the
        last row. Logistic fits have ``df, chi2, p``, where ``chi2`` is the fall in deviance,
        and in a comparison ``df_resid`` and ``deviance``. A GLS or mixed fit has ``df, df_resid,
        F, p``, with Satterthwaite's ``df_resid``; a comparison of them has ``parameters, loglik,
        aic, bic, df, chi2, p``. If a fit has sandwich errors, ``F`` or ``chi2`` is Wald's, with
        those errors; a comparison uses each larger fit's.

    See Also
    --------
    model_table, lack_of_fit, contrasts

    References
    ----------
    R's ``?anova.lm``, ``?anova.glm``, ``?car::Anova`` and ``?lmerTest::anova.lmerModLmerTest``.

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
        return _compare([as_fit(one) for one in (fit, *others)], errors)
    if isinstance(model := as_fit(fit), MixedFit):
        check_choice("errors, for a GLS or mixed fit,", errors or "classical", ["classical"])
        table = Table(_by_mixed_term(model, kind))
    else:
        table = _by_term(independent_fit(model, "anova"), kind, errors)
    if len(model.design.terms) > 1:
        table.attrs["note"] = f"{KINDS[kind]} {table.attrs.get('note', '')}".strip()
    return table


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
    y, fitted = solution.y, solution.fitted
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
    weights = design.case_weights
    means = (np.bincount(group, weights * y) / np.bincount(group, weights))[group]
    lack, pure = weights @ (means - fitted) ** 2, weights @ (y - means) ** 2
    df = [count - solution.rank, solution.n - count]
    return Table(model.variance_table(["Lack of fit", "Pure error"], df, [lack, pure]))


def _given(design: Design, terms: dict[str, list[int]], kind: Kind) -> dict[str, list[int]]:
    """For each term, the columns that it is tested after."""
    names, given = list(design.terms), {}
    parts = {name: design.names_in(name) for name in names}
    for position, name in enumerate(names):
        before = {
            "sequential": names[:position],
            "partial": [other for other in names if not parts[name] <= parts[other]],
            "marginal": [other for other in names if other != name],
        }[kind]
        given[name] = [0] * design.has_intercept + [j for term in before for j in terms[term]]
    return given


def _by_term(fit: IndependentFit, kind: Kind, errors: Errors | None) -> pd.DataFrame:
    design, covariance = fit.design, fit.covariance(errors)
    X, terms = sum_coded(design) if kind == "marginal" else (design.X, design.terms)
    if X is not design.X and fit.rank < len(design.columns):
        raise InputError(
            "Type III tests need every coefficient, and some are aliased: a combination of "
            'levels may have no data. Use kind="partial".'
        )
    given, refitter = _given(design, terms, kind), fit.refitter(X)
    refit = cache(lambda *columns: refitter(list(columns)))
    df, gain = [], []
    for name, without in given.items():
        small, large = refit(*sorted(without)), refit(*sorted(without + terms[name]))
        df.append(large.rank - small.rank)
        gain.append(large.gain_over(small))
    table = Table(fit.tests(list(given), df, gain))
    if covariance.kind == "classical":
        return table
    R, adjusted = covariance.linear.coordinates(X), kind == "partial"
    walds = [
        covariance.wald_in_basis(R[:, without], R[:, without + terms[name]], adjusted)
        for name, without in given.items()
    ]
    named = errors_named(fit, errors)
    return _retested(table, named, [*walds, np.nan][: len(table)], covariance.df)


def _by_mixed_term(fit: MixedFit, kind: Kind) -> pd.DataFrame:
    design, rows = fit.design, {}
    R = fit.basis[0].T @ sum_coded(design)[0][:] if kind == "marginal" else fit.basis[1]
    for name, without in _given(design, design.terms, kind).items():
        own = design.terms[name]
        alone = kind != "sequential" and len(without + own) == fit.rank
        F, df_resid = fit.term_test(R, without, own, alone)
        rows[name] = [len(own), df_resid, F, float(f_tail(F, len(own), df_resid))]
    return pd.DataFrame(list(rows.values()), list(rows), ["df", "df_resid", "F", "p"])


def _compare(fits: list[Fit], errors: Errors | None) -> pd.DataFrame:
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
    smallest, *kinds = (errors or fit.errors for fit in fits)
    if len({*kinds, kinds[0] if smallest == "classical" else smallest}) > 1:
        raise InputError(
            f"The fits have different standard errors ({', '.join([smallest, *kinds])}). "
            "Fit them all with the same cov_type."
        )
    table = Table(fits[-1].comparison(fits))
    if kinds[0] == "classical":
        return table
    if any((fit.design.offset_at() != fits[0].design.offset_at()).any() for fit in fits):
        raise InputError("Wald's test needs fits with the same offset. Use classical errors.")
    covariances = [independent_fit(fit, "anova").covariance(errors) for fit in fits[1:]]
    pairs = zip(covariances, pairwise(fit.design.X for fit in fits), strict=True)
    walds = [np.nan, *(covariance.wald(small, large) for covariance, (small, large) in pairs)]
    named = errors_named(fits[-1], errors)
    return _retested(table, named, walds, [np.nan, *(one.df for one in covariances)])


def _retested(table: pd.DataFrame, errors: str, walds: list[float], df_error: Any) -> pd.DataFrame:
    """The table with Wald's tests in place of those that were made."""
    df, chi2 = table["df"].to_numpy(float), np.where(table["p"].isna(), np.nan, walds)
    p = f_tail(chi2 / df, df, df_error)
    table = table.assign(chi2=chi2, p=p) if "chi2" in table else table.assign(F=chi2 / df, p=p)
    table.attrs["note"] = f"Wald tests. Standard errors: {errors}."
    if np.isfinite(last := np.ravel(df_error)[-1]):
        table.attrs["note"] += f" The p-value is from F, with {last:g} df in its denominator."
    return table
