"""The table with a row per case."""

import warnings
from typing import Any

import pandas as pd

from regkit.common.messages import rows_named
from regkit.errors import RegkitWarning
from regkit.models.fit import design_of, is_glm, solution_of

MEASURES = ("fitted", "residual", "leverage", "standardized", "studentized", "cooks", "dffits")


def influence(fit: Any, *, dfbetas: bool = False, covratio: bool = False) -> pd.DataFrame:
    """Residuals, leverage and influence of each case used in a fit.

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

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> rk.influence(fit)["leverage"].round(2).tolist()
    [0.7, 0.3, 0.3, 0.7]
    """
    design, solution = design_of(fit), solution_of(fit)
    names = [*MEASURES, *["pearson"] * is_glm(fit), *["covratio"] * covratio]
    table = {name: getattr(solution, name) for name in names}
    if dfbetas:
        table |= {f"dfbetas[{design.columns[j]}]": solution.dfbetas[:, j] for j in solution.kept}
    reason = None
    if not is_glm(fit) and solution.is_perfect:
        reason = "The fit is perfect, so the residuals have no scale and influence is NaN."
    elif (alone := solution.leverage == 1).any():
        reason = (
            f"Leverage is 1 in {rows_named(design.index[alone])}: the fit passes through such a "
            "case whatever its response, so its scaled residuals and influence are NaN."
        )
    if reason:
        warnings.warn(reason, RegkitWarning, stacklevel=2)
    return pd.DataFrame(table, index=design.index)
