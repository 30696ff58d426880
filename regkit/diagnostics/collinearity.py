"""Variance inflation factors."""

import numpy as np
import pandas as pd
from scipy.linalg import qr

from regkit.common.display import Table
from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.formula.predictors import shown_variables
from regkit.models.estimability import aliasing_note
from regkit.models.fit import Results, independent_fit
from regkit.models.least_squares import LeastSquares, least_squares


def vif(fit: Results) -> pd.DataFrame:
    """How much the other terms inflate the variance of each term's coefficients.

    VIF = 1 / (1 - R²), where R² is from the regression of the term on the other terms.

    Parameters
    ----------
    fit : linear or logistic fit, with an intercept

    Returns
    -------
    DataFrame
        ``vif`` and ``df`` for each term. A term of several columns, such as a factor, has Fox
        and Monette's generalized VIF; ``vif ** (1 / df)`` is comparable across terms.

    See Also
    --------
    diagnose, plots.added_variable

    References
    ----------
    Fox and Monette (1992), Generalized collinearity diagnostics; as cited by R's ``?car::vif``.

    Examples
    --------
    >>> import regkit as rk
    >>> data = {"u": [1, 2, 3, 4], "v": [1, 3, 2, 4], "y": [3, 4, 8, 9.5]}
    >>> rk.vif(rk.lm("y ~ u + v", data))["vif"].round(2).to_dict()
    {'u': 2.78, 'v': 2.78}
    """
    model = independent_fit(fit, "vif")
    design, solution = model.design, model.solution
    if not design.has_intercept:
        raise InputError("Variance inflation needs a model with an intercept. Refit with one.")
    if note := aliasing_note(design, solution):
        raise InputError(f"The variance inflation is infinite. {note} Remove such terms first.")
    linear, terms = solution.working, design.terms.values()
    return Table(
        {"vif": [inflation(linear, term) for term in terms], "df": [len(term) for term in terms]},
        index=list(design.terms),
    )


def inflation(solution: LeastSquares, columns: list[int]) -> float:
    """The VIF of these columns together, in a solution of full rank with its intercept first."""
    # Below the intercept's row, the triangular factor is that of the centred columns.
    centered, inverse = solution.r[1:, columns], solution.r_inverse[columns].T
    volumes = [qr(part, mode="r")[0].diagonal() for part in (centered, inverse)]
    return float(np.prod(volumes[0] * volumes[1]) ** 2)


def inflation_by_others(design: Design) -> dict[str, float]:
    """Each numeric predictor's VIF, leaving out its own powers and interactions.

    Those inflate `rk.vif` by an amount that depends on the origin of x, and do no harm.
    """
    shown = shown_variables(design)
    numeric = {name: pair for name, pair in shown.items() if isinstance(pair[1], np.ndarray)}
    if len(shown) < 2:
        return {}
    columns = np.column_stack([design.X, *(x for _, x in numeric.values())])
    columns -= np.average(columns, axis=0, weights=design.weights)
    if design.weights is not None:
        columns *= np.sqrt(design.weights)[:, None]
    # The triangular factor has the same regressions as the columns, in far fewer rows.
    reduced = np.asarray(np.linalg.qr(columns, mode="r"))
    inflation = {}
    for place, (name, (label, raw)) in enumerate(numeric.items(), design.X.shape[1]):
        terms = [term for term in design.terms if name not in design.variables_in(term)]
        x, others = reduced[:, place], [j for term in terms for j in design.terms[term]]
        if others and np.ptp(raw) > 0:
            rss = least_squares(reduced[:, others], x).rss
            inflation[label] = float(x @ x / rss) if rss > 1e-14 * (x @ x) else np.inf
    return inflation
