"""Analysis of variance and of deviance: by term, between nested fits, and for lack of fit."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from regkit.common.arguments import check_choice
from regkit.errors import InputError
from regkit.models.comparability import spans, why_not_comparable
from regkit.models.covariance import Sandwich, errors_of, f_tail, require_errors, sandwich_of
from regkit.models.fit import design_of, is_glm, is_mixed, solution_of
from regkit.models.irls import GlmSolution, fit_glm
from regkit.models.least_squares import PERFECT, LeastSquares, least_squares
from regkit.models.results import Solution


def anova(fit: Any, *others: Any, kind: str = "sequential") -> pd.DataFrame:
    """Test each term of a fit, or compare nested fits.

    Parameters
    ----------
    fit : linear or logistic fit
    *others : fits, optional
        Larger models for the same rows. Two GLS or mixed fits are compared by likelihood ratio.
    kind : {"sequential", "partial"}
        Test each term after those before it in the formula (type I), or after all the others
        except interactions that contain it (type II).

    Returns
    -------
    DataFrame
        ``df, ss, ms, F, p``, with a row per term and one for the residuals. A comparison has
        a row per fit, smallest first, with ``df_resid`` and ``rss`` too, and the test in the
        last row. Logistic fits have ``df, chi2, p``, where ``chi2`` is the fall in deviance,
        and in a comparison ``df_resid`` and ``deviance``. If a fit has sandwich errors, ``F`` or
        ``chi2`` is Wald's, with those errors; a comparison uses each larger fit's.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.anova(rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})).round(2)
               df    ss    ms      F     p
    x           1  24.2  24.2  26.89  0.04
    Residuals   2   1.8   0.9    NaN   NaN
    """
    check_choice("kind", kind, ["sequential", "partial"])
    if any(is_mixed(one) for one in (fit, *others)):
        if len(others) != 1:
            raise InputError("To test terms of a GLS or mixed model, give anova two nested fits.")
        return fit.likelihood_ratio(*others) if is_mixed(fit) else others[0].likelihood_ratio(fit)
    return _compare([fit, *others]) if others else _by_term(fit, kind)


def lack_of_fit(fit: Any) -> pd.DataFrame:
    """Test a linear model against a separate mean for each setting of its predictors.

    Parameters
    ----------
    fit : linear fit
        Some rows must share the values of all the predictors.

    Returns
    -------
    DataFrame
        ``df, ss, ms, F, p``, for the rows "Lack of fit" and "Pure error".

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 1, 2, 2, 3, 3], "y": [1, 3, 7, 9, 1, 3]})
    >>> rk.lack_of_fit(fit)["ss"].round(1).to_dict()
    {'Lack of fit': 48.0, 'Pure error': 6.0}
    """
    if is_glm(fit):
        raise InputError(
            "lack_of_fit needs a linear fit. For grouped counts, compare the deviance in "
            "rk.model_table(fit) with its degrees of freedom."
        )
    require_errors(
        fit,
        ("classical",),
        "rk.lack_of_fit",
        "Fit a second model with the predictor as a factor and the same errors, and compare the "
        "two with rk.anova.",
    )
    design, solution = design_of(fit), solution_of(fit)
    settings = design.data[design.variables] if design.variables else pd.DataFrame(design.X)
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
    means = (np.bincount(group, weights * design.y) / np.bincount(group, weights))[group]
    lack, pure = weights @ (means - solution.fitted) ** 2, weights @ (design.y - means) ** 2
    df = [count - solution.rank, solution.n - count]
    return _variance_table(["Lack of fit", "Pure error"], df, [lack, pure], solution)


def _by_term(fit: Any, kind: str) -> pd.DataFrame:
    design, solution = design_of(fit), solution_of(fit)
    refit, sandwich = _refitter(solution), sandwich_of(fit)
    names = list(design.terms)
    parts = {name: set(re.split(r":(?![^(]*\))", name)) for name in names}
    df, gain, walds = [], [], []
    for position, name in enumerate(names):
        given = (
            names[:position]
            if kind == "sequential"
            else [other for other in names if not parts[name] <= parts[other]]
        )
        columns = [0] * design.has_intercept + [j for term in given for j in design.terms[term]]
        small, large = refit(columns), refit(columns + design.terms[name])
        df.append(large.rank - small.rank)
        gain.append(_gain(small, large))
        if sandwich:
            without, within = design.X[:, columns], design.X[:, columns + design.terms[name]]
            walds.append(sandwich.wald(without, within, adjusted=kind == "partial"))
    if is_glm(fit):
        table = _deviance_table(names, df, gain)
    else:
        labels = [*names, "Residuals"]
        table = _variance_table(labels, [*df, solution.df], [*gain, solution.rss], solution)
    return _retested(table, sandwich, [*walds, np.nan][: len(table)]) if sandwich else table


def _refitter(solution: Solution) -> Callable[[list[int]], Solution]:
    """A function that fits some of the columns."""
    if isinstance(solution, GlmSolution):
        X, y, weights, family = solution.X, solution.y, solution.weights, solution.family
        return lambda columns: fit_glm(X[:, columns], y, weights, family)
    # Differences between sub-models depend only on the data's coordinates in the fitted space.
    coordinates = solution.coordinates(solution.X)
    return lambda columns: least_squares(coordinates[:, columns], solution.effects)


def _gain(small: Any, large: Any) -> float:
    """The fall in deviance or in the residual sum of squares."""
    if small.rank == large.rank:
        return 0.0
    if isinstance(large, GlmSolution):
        return max(small.deviance - large.deviance, 0.0)
    squares = (large.fitted - small.fitted) ** 2  # Subtracting the two sums would lose digits.
    return float(squares.sum() if large.weights is None else large.weights @ squares)


def _compare(fits: list[Any]) -> pd.DataFrame:
    fits = sorted(fits, key=lambda fit: solution_of(fit).rank)
    for small, large in pairwise(fits):
        _check_nested(small, large)
    _check_same_errors(fits)
    solutions = [solution_of(fit) for fit in fits]
    labels = [design_of(fit).formula for fit in fits]
    df = [np.nan, *(large.rank - small.rank for small, large in pairwise(solutions))]
    gain = [np.nan, *(_gain(small, large) for small, large in pairwise(solutions))]
    if is_glm(fits[0]):
        table = _deviance_table(labels, df, gain)
        table.insert(0, "deviance", [solution.deviance for solution in solutions])
    else:
        last = solutions[-1]
        table = _variance_table([*labels, ""], [*df, last.df], [*gain, last.rss], last)[:-1].copy()
        table.insert(0, "rss", [solution.rss for solution in solutions])
    table.insert(0, "df_resid", [solution.df for solution in solutions])
    sandwiches = [sandwich for fit in fits[1:] if (sandwich := sandwich_of(fit))]
    if not sandwiches:
        return table
    pairs = zip(sandwiches, pairwise(design_of(fit).X for fit in fits), strict=True)
    walds = [np.nan, *(sandwich.wald(small, large) for sandwich, (small, large) in pairs)]
    return _retested(table, sandwiches[-1], walds, [np.nan, *(one.df for one in sandwiches)])


def _check_same_errors(fits: list[Any]) -> None:
    """The smallest fit's covariance enters no test, so it may be the classical one."""
    smallest, *kinds = map(errors_of, fits)
    if len({*kinds, kinds[0] if smallest == "classical" else smallest}) > 1:
        raise InputError(
            f"The fits have different standard errors ({', '.join([smallest, *kinds])}). "
            "Fit them all with the same cov_type."
        )


def _check_nested(small: Any, large: Any) -> None:
    if reason := why_not_comparable(small, large):
        raise InputError(reason)
    inner, outer = design_of(small), design_of(large)
    if not spans(outer.X, inner.X):
        raise InputError(
            f"{inner.formula!r} is not a special case of {outer.formula!r}, so no test applies. "
            "Compare their AIC with rk.model_table instead."
        )


def _retested(
    table: pd.DataFrame, sandwich: Sandwich, walds: list[float], df_error: Any = None
) -> pd.DataFrame:
    """The table with Wald's tests in place of those that were made."""
    df, chi2 = table["df"].to_numpy(float), np.where(table["p"].isna(), np.nan, walds)
    p = f_tail(chi2 / df, df, sandwich.df if df_error is None else df_error)
    table = table.assign(chi2=chi2, p=p) if "chi2" in table else table.assign(F=chi2 / df, p=p)
    return table.rename_axis(columns=f"Wald tests, {sandwich.kind}")


def _variance_table(
    labels: list[str], df: Sequence[float], ss: Sequence[float], solution: LeastSquares
) -> pd.DataFrame:
    """Each row tested against the last. A sum of squares that is only rounding error is 0."""
    noise = PERFECT**2 * (solution.effects @ solution.effects)
    sums = np.where(np.less_equal(ss, noise), 0.0, ss)
    with np.errstate(divide="ignore", invalid="ignore"):
        ms = sums / df
        F = np.append(ms[:-1] / ms[-1], np.nan)
    columns = {"df": df, "ss": sums, "ms": ms, "F": F, "p": fdtrc(df, df[-1], F)}
    return pd.DataFrame(columns, labels)


def _deviance_table(labels: list[str], df: Sequence[float], chi2: Sequence[float]) -> pd.DataFrame:
    p = np.where(np.greater(df, 0), chdtrc(df, chi2), np.nan)
    return pd.DataFrame({"df": df, "chi2": chi2, "p": p}, labels)
