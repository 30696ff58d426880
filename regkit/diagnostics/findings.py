"""What stands out in a fit, in words, with the remedy and the chapter that teaches it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from regkit.diagnostics import counts
from regkit.diagnostics.autocorrelation import pairs_at
from regkit.diagnostics.collinearity import inflation_by_others
from regkit.diagnostics.patterns import Pattern, Residuals, rank_scale
from regkit.diagnostics.screening import Screening, screen
from regkit.formula.design import Design
from regkit.formula.predictors import predictors_of
from regkit.models.covariance import LEVERAGE_POWERS
from regkit.models.fit import Fit, GeneralizedFit

HIGH_VIF = 5
_NAMED = 5
_TELLING_STEPS = 8  # so many in one direction happen by chance less than once in 100


@dataclass(frozen=True)
class Finding:
    """One thing that stands out.

    Attributes
    ----------
    kind : str
        "curvature", "spread", "bad leverage", "outlier", "collinearity", "serial correlation",
        "overdispersion", "too many zeros" or "unchecked case".
    message, remedy : str
    chapters : tuple of int
        Where the course teaches the remedy.
    terms, cases : tuple
        The predictors concerned, and the cases by the data's index.
    p : float
        Allows for the number of places searched. NaN where no test is made.
    """

    kind: str
    message: str
    remedy: str
    chapters: tuple[int, ...]
    terms: tuple[str, ...] = ()
    cases: tuple[Any, ...] = ()
    p: float = np.nan


def findings_of(fit: Fit) -> list[Finding]:
    """The findings, in the order in which to attend to them."""
    X, root_weights = fit.whitened()
    residuals = Residuals.of(X, fit.pearson, variance=fit.dispersion)
    numeric = {k: x for k, x in predictors_of(fit.design).items() if isinstance(x, np.ndarray)}
    screened = partial(
        screen, fitted=fit.linear_predictor, predictors=numeric, root_weights=root_weights
    )
    if isinstance(fit, GeneralizedFit):
        # With an offset in it, the linear predictor would bend along the exposure as well.
        screened = partial(screened, fitted=fit.linear_predictor - fit.design.offset_at())
        found, variance = _of_counts(fit, residuals, partial(screened, normal=False))
    else:
        in_time = not _sorted_by_response(fit.design)
        found = screened(residuals, neighbours=pairs_at(fit.steps) if in_time else None)
        variance = [_spread(fit, found.spread, numeric)]
    every = [
        _curvature(fit, found.curvature),
        *variance,
        _bad_leverage(fit, found),
        _outliers(fit, found),
        _unchecked(fit),
        _collinearity(fit),
        _serial(fit, found.serial),
    ]
    return [finding for finding in every if finding]


def _of_counts(
    fit: GeneralizedFit, residuals: Residuals, screened: Callable[..., Screening]
) -> tuple[Screening, list[Finding | None]]:
    """The screening of a generalized linear fit, and the findings about its distribution."""
    if fit.binary:
        return screened(residuals, single_cases=False), []
    solution = fit.solution
    dispersion = counts.overdispersion(solution) if _fixes_variance(fit) else None
    if dispersion:
        # Judge the rest against the scatter that is there, or every case would look odd.
        residuals = replace(residuals, variance=None)
    judged = replace(residuals, values=counts.case_residuals(solution))
    found = screened(residuals, case_residuals=judged)
    if len(odd := np.r_[found.bad_leverage, found.outliers]):
        solution = counts.without(solution, odd)
        if dispersion and not counts.overdispersion(solution):  # It was their echo.
            dispersion = None
    zeros = counts.extra_zeros(solution, bool(dispersion) or fit.family.quasi)
    return found, [_zeros(zeros, len(odd)), _overdispersion(fit, dispersion)]


def _fixes_variance(fit: Fit) -> bool:
    return fit.family_name in ("binomial", "poisson")


def looked_for(fit: Fit) -> str:
    """The checks that suit this kind of fit."""
    if fit.binary:
        return "curvature and collinearity"
    if isinstance(fit, GeneralizedFit):
        zeros = "too many zeros, " * counts.counts_zeros(fit.solution)
        dispersion = "overdispersion, " * _fixes_variance(fit)
        return f"curvature, {zeros}{dispersion}bad leverage points, outliers and collinearity"
    checks = "curvature, changing spread, bad leverage points, outliers"
    if _sorted_by_response(fit.design):
        return (
            f"{checks} and collinearity; not for serial correlation, as the rows are sorted by "
            "the response"
        )
    return f"{checks}, collinearity and serial correlation in row order"


def _sorted_by_response(design: Design) -> bool:
    """Whether the response orders the rows, throughout or within runs of one predictor's values.

    Such an order makes runs out of any residuals. It does not count if a predictor, such as time,
    gives the same order.
    """
    rises = np.diff(design.y)
    steps: list[np.ndarray] = [
        np.diff(x if isinstance(x, np.ndarray) else x.codes) for x in predictors_of(design).values()
    ]

    def one_way(changes: np.ndarray) -> bool:
        return bool(
            np.count_nonzero(changes) >= _TELLING_STEPS and changes.min() * changes.max() >= 0
        )

    runs: list[np.ndarray] = [np.ones(len(rises), bool), *(step == 0 for step in steps)]
    return any(
        one_way(rises[within])
        and not any(step[within].all() and one_way(step[within]) for step in steps)
        for within in runs
    )


def _along(pattern: Pattern) -> tuple[str, tuple[str, ...]]:
    return ("the fitted values", ()) if pattern.along is None else (pattern.along, (pattern.along,))


def _listed(names: Any) -> str:
    words = [str(name) for name in names[:_NAMED]]
    if len(names) > _NAMED:
        words.append(f"{len(names) - _NAMED} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _who(fit: Fit, positions: np.ndarray) -> tuple[tuple[Any, ...], str, bool]:
    names = tuple(fit.design.index[positions].tolist())
    several = len(names) > 1
    return names, f"Case{'s' * several} {_listed(names)}", several


def _curvature(fit: Fit, pattern: Pattern | None) -> Finding | None:
    if not pattern:
        return None
    along, terms = _along(pattern)
    message = f"The residuals bend along {along}, so the model's mean has the wrong shape."
    if fit.link != "identity":
        remedy = "Transform the predictor or add its square, then draw marginal model plots."
        return Finding("curvature", message, remedy, _chapters(fit), terms, p=pattern.p)
    remedy = "Transform the predictor or the response, or add a squared term or an interaction."
    return Finding("curvature", message, remedy, (5, 7), terms, p=pattern.p)


def _spread(fit: Fit, pattern: Pattern | None, numeric: dict[str, Any]) -> Finding | None:
    if not pattern:
        return None
    along, terms = _along(pattern)
    x = fit.fitted if pattern.along is None else numeric[pattern.along]
    ratio = np.exp(abs(pattern.size) * np.ptp(rank_scale(x)))
    message = (
        f"The spread of the residuals {'grows' if pattern.size > 0 else 'shrinks'} with {along}, "
        f"by a factor of about {ratio:.{int(ratio < 3)}f} over the whole range. "
    ) + (
        "Standard errors and prediction intervals assume that it is constant."
        if fit.errors in ("classical", "fixed scale")
        else f"The {fit.errors} standard errors allow for that, but prediction intervals do not."
    )
    instead = "weights or sandwich errors" if fit.series is None else "variance= with a factor"
    remedy = (
        f"Transform the response (try a log or a square root), or use {instead}."
        if fit.design.weights is None
        else "The spread still changes with these weights. Choose others, or use sandwich errors."
    )
    return Finding("spread", message, remedy, (5, 6), terms, p=pattern.p)


def _bad_leverage(fit: Fit, found: Screening) -> Finding | None:
    if not len(found.bad_leverage):
        return None
    names, who, several = _who(fit, found.bad_leverage)
    message = (
        f"{who} {'are' if several else 'is'} far from the other cases in the predictors, and "
        f"also far from their trend. So {'they pull' if several else 'it pulls'} the fit away "
        "from the other cases."
    )
    remedy = (
        f"Check the data, and compare the fits with and without {'them' if several else 'it'}. "
        "Remove a case only if it is wrong or does not belong. Otherwise change the model: "
        "it may be wrong for such extreme values of the predictors."
    )
    p = float(found.case_p[found.bad_leverage[0]])
    return Finding("bad leverage", message, remedy, (4,), cases=names, p=p)


def _outliers(fit: Fit, found: Screening) -> Finding | None:
    if not len(found.outliers):
        return None
    names, who, several = _who(fit, found.outliers)
    message = (
        f"{who} {'lie' if several else 'lies'} farther from the fit than we would expect by "
        f"chance among {len(fit.design.index):,} cases."
    )
    remedy = (
        "Look for an error in the data or a missing predictor. If the errors are skewed, "
        "transform the response."
    )
    p = float(found.case_p[found.outliers[0]])
    return Finding("outlier", message, remedy, (4, 5), cases=names, p=p)


def _unchecked(fit: Fit) -> Finding | None:
    if fit.leverage is None or not len(pinned := np.flatnonzero(fit.leverage > 1 - 1e-8)):
        return None
    names, who, several = _who(fit, pinned)
    message = (
        f"{who} {'have' if several else 'has'} leverage 1. The fit passes through such a case "
        "whatever its response, so no residual can check it."
    )
    remedy = "Collect more such cases. If a level has only one case, merge it with another level."
    return Finding("unchecked case", message, remedy, (4,), cases=names)


def _overdispersion(fit: GeneralizedFit, pattern: Pattern | None) -> Finding | None:
    if not pattern:
        return None
    message = f"The counts vary about {pattern.size:.1f} times as much as the model allows" + (
        ", so the standard errors are too small."
        if fit.errors == "classical"
        else f". The {fit.errors} standard errors allow for that, but the likelihood does not."
    )
    remedy = "Look for a missing predictor or curve. If there is none, " + (
        "the trials may not be independent: use family='quasibinomial'."
        if fit.family.has_trials
        else "use family='quasipoisson' or 'negative_binomial'."
    )
    return Finding("overdispersion", message, remedy, _chapters(fit), p=pattern.p)


def _zeros(zeros: counts.Zeros | None, set_aside: int) -> Finding | None:
    if not zeros:
        return None
    message = (
        f"{zeros.observed:,.0f} counts are 0, where a {zeros.reference} model expects about "
        f"{zeros.expected:,.0f}.{' That leaves out the cases named below.' * bool(set_aside)}"
    )
    remedy = (
        "Ask whether some cases could not have had any event. Model 'any or none' with a logistic "
        "regression, or fit a zero-inflated model with statsmodels."
    )
    return Finding("too many zeros", message, remedy, (17,), p=zeros.p)


def _chapters(fit: Fit) -> tuple[int, ...]:
    return (17,) if fit.link == "log" else (13,)


def _collinearity(fit: Fit) -> Finding | None:
    inflation = inflation_by_others(fit.design)
    high = sorted((t for t in inflation if inflation[t] > HIGH_VIF), key=lambda t: -inflation[t])
    if not high:
        return None
    shown = [f"{term} (VIF {inflation[term]:,.1f})" for term in high]
    message = (
        f"The other predictors can predict most of the variation in {_listed(shown)}. The "
        "coefficient of such a term is imprecise, and may have the wrong sign. The model's "
        "predictions are much less affected."
    )
    remedy = "Combine or drop predictors that measure the same thing, or test them as a group."
    return Finding("collinearity", message, remedy, (10, 11), tuple(high))


def _serial(fit: Fit, pattern: Pattern | None) -> Finding | None:
    if not pattern:
        return None
    message = (
        f"Each residual resembles the one in the row before (correlation {pattern.size:.2f}), "
    ) + (
        "so the standard errors are probably too small."
        if fit.errors in ("classical", "fixed scale", *LEVERAGE_POWERS)
        else f"which the {fit.errors} standard errors allow for only within their lags or clusters."
    )
    remedy = (
        "If the rows are in time order, fit correlated errors with rk.gls. If they come in "
        "groups, add the group to the model or use rk.lmm."
    )
    if fit.series is not None:
        remedy = (
            "The fitted correlation does not account for all of it. Look for a missing trend or "
            "predictor, or try another structure for the errors."
        )
    return Finding("serial correlation", message, remedy, (14, 15), p=pattern.p)
