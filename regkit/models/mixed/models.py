"""rk.gls and rk.lmm."""

import pandas as pd

from regkit.errors import InputError, InputTypeError, RegkitError
from regkit.formula.random_terms import split_formula
from regkit.models.mixed.results import MixedResults
from regkit.models.mixed.specification import Correlation, Inference, Specification, build_model
from regkit.models.threads import limit_threads


@limit_threads
def gls(
    formula: str,
    data: pd.DataFrame,
    correlation: Correlation = "ar1",
    reml: bool = True,
    *,
    group: str | None = None,
    time: str | None = None,
    variance: str | None = None,
    inference: Inference = "satterthwaite",
) -> MixedResults:
    """Fit a linear model with correlated errors by generalized least squares, as ``nlme::gls``.

    The estimate is (X'V⁻¹X)⁻¹ X'V⁻¹y, where V, the errors' covariance, maximises the likelihood.

    Parameters
    ----------
    formula, data
        As in `lm`.
    correlation
        "ar1", "compound", "unstructured" or None.
    reml
        False gives maximum likelihood, which tests of the fixed effects need.
    group
        A column; errors are correlated only within its levels. Without it the rows are one series.
    time
        A column of numbers or dates, which may be unsorted and have gaps. Without it, the order
        of the rows is the time.
    variance
        A column; each of its levels gets its own error variance.
    inference
        By default, tests and intervals allow for the variances and correlations being estimates.
        "nlme" gives the standard errors, degrees of freedom and p-values that nlme prints.

    Returns
    -------
    MixedResults
        With ``params``, ``bse``, ``llf``, ``rho``, ``sigma``, ``residuals(kind)`` and more.

    See Also
    --------
    lmm, autocorrelation

    References
    ----------
    R's ``?nlme::gls``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.gls("distance ~ age", rk.load("Orthodont"), "compound", group="Subject")
    >>> round(fit.rho, 3)
    0.686
    """
    if isinstance(formula, str) and "|" in formula and _has_random_term(formula):
        raise InputError(f"{formula!r} has a random term. Fit it with rk.lmm.")
    spec = Specification(formula, reml, correlation, group, time, variance, inference)
    return MixedResults(build_model(spec, formula, None, data))


@limit_threads
def lmm(
    formula: str,
    data: pd.DataFrame,
    reml: bool = True,
    *,
    correlation: Correlation = None,
    time: str | None = None,
    variance: str | None = None,
    inference: Inference = "satterthwaite",
) -> MixedResults:
    """Fit a linear mixed model, as ``nlme::lme``.

    For each group, y = Xb + Zu + e. The random effects u and the errors e are normal and
    independent of each other.

    Parameters
    ----------
    formula
        The fixed terms and one random term: ``(1 | g)`` for random intercepts, ``(x | g)`` for
        correlated intercepts and slopes, ``(0 + x | g)`` for slopes alone.
    data
        A row for each measurement.
    reml
        False gives maximum likelihood, which tests of the fixed effects need.
    correlation, time, variance
        The errors within a group, as in `gls`.
    inference
        By default the degrees of freedom are Satterthwaite's, as in R's lmerTest; with `variance`
        they are fewer. "nlme" gives the standard errors, df and p-values that nlme prints.

    Returns
    -------
    MixedResults
        With ``params``, ``bse``, ``llf``, ``sigma``, ``random_sd``, ``random_effects``,
        ``residuals(kind)`` and more.

    See Also
    --------
    gls, anova, plots.profiles

    References
    ----------
    Laird and Ware (1982); as cited by R's ``?nlme::lme``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lmm("distance ~ age * Sex + (age | Subject)", rk.load("Orthodont"))
    >>> round(fit.llf, 2)
    -216.29
    """
    if not isinstance(formula, str):
        raise InputTypeError(f"The formula comes first, as text; got {type(formula).__name__}.")
    fixed, random, group = split_formula(formula)
    spec = Specification(formula, reml, correlation, group, time, variance, inference)
    return MixedResults(build_model(spec, fixed, random, data))


def _has_random_term(formula: str) -> bool:
    try:
        split_formula(formula)
    except RegkitError:
        return False
    return True
