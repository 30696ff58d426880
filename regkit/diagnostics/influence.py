"""The table with a row per case."""

import pandas as pd

from regkit.common.display import Table
from regkit.common.messages import rows_named, warn
from regkit.models.fit import Results, independent_fit

MEASURES = ("residual", "leverage", "standardized", "studentized", "cooks", "dffits")


def influence(fit: Results, *, dfbetas: bool = False, covratio: bool = False) -> pd.DataFrame:
    """Residuals, leverage and influence of each case used in a fit.

    Leverage h is the diagonal of X (X'X)⁻¹ X'. The standardized residual is r = e / (σ √(1 - h)),
    and with k coefficients Cook's distance is r² h / (k (1 - h)).

    Parameters
    ----------
    fit : linear or logistic fit
    dfbetas : bool
        Add a column ``dfbetas[NAME]`` for each coefficient: how far the case moves it, in
        standard errors.
    covratio : bool
        Add the covariance ratio.

    Returns
    -------
    DataFrame
        ``fitted, residual, leverage, standardized, studentized, cooks, dffits``, with the
        data's index. For a logistic fit, ``fitted`` is a probability, ``residual`` is the
        deviance residual, and ``pearson`` is added. Where a measure is undefined it is NaN,
        and a warning gives the reason.

    See Also
    --------
    diagnose, plots.diagnostics

    References
    ----------
    Belsley, Kuh and Welsch (1980), Regression Diagnostics; as cited by R's ``?influence.measures``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> rk.influence(fit)["leverage"].round(2).tolist()
    [0.7, 0.3, 0.3, 0.7]
    """
    model = independent_fit(fit, "influence")
    design, solution = model.design, model.solution
    names = [*MEASURES, *["pearson"] * (model.link != "identity"), *["covratio"] * covratio]
    table = {"fitted": model.fitted} | {name: getattr(solution, name) for name in names}
    if dfbetas:
        table |= {f"dfbetas[{design.columns[j]}]": solution.dfbetas[:, j] for j in solution.kept}
    reason = None
    if model.is_perfect:
        reason = "The fit is perfect, so the residuals have no scale and influence is NaN."
    elif (alone := solution.leverage == 1).any():
        reason = (
            f"Leverage is 1 in {rows_named(design.index[alone])}: the fit passes through such a "
            "case whatever its response, so its scaled residuals and influence are NaN."
        )
    if reason:
        warn(reason)
    return Table(table, index=design.index)
