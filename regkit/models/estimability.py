"""What the data cannot estimate: aliased columns, rows that need them, and separation."""

import numpy as np
import pandas as pd

from regkit.common.messages import listing, rows_named, warn
from regkit.errors import InputError, SeparationError
from regkit.formula.design import Design
from regkit.models.families import Family
from regkit.models.irls import GlmSolution, fit_glm
from regkit.models.least_squares import LeastSquares, least_squares
from regkit.models.solution import Solution
from regkit.models.threads import threads_for

WIDEST_OFFSET = 50  # Exposures that differ by a factor of 10^21.


def labelled_arrays(design: Design, solution: Solution) -> tuple[pd.Series, pd.DataFrame]:
    """The response that was solved for, and the estimable columns, as statsmodels wants them."""
    if not solution.rank:
        raise InputError(f"Every column of {design.formula!r} is zero: nothing can be estimated.")
    X = design.X
    if note := aliasing_note(design, solution):
        warn(note)
        X = X[:, solution.kept]
    names = [design.columns[j] for j in solution.kept]
    return (
        pd.Series(solution.y, design.index, name=design.response, copy=False),
        pd.DataFrame(X, design.index, names, copy=False),
    )


def aliasing_note(design: Design, solution: Solution) -> str | None:
    if solution.rank == len(design.columns):
        return None
    names = [design.columns[j] for j in np.flatnonzero(np.isnan(solution.coef))]
    return (
        f"Aliased, and so not estimated: {listing(names)}. In these rows, each is constant "
        "or a combination of earlier columns."
    )


def new_rows(design: Design, solution: Solution, table: pd.DataFrame) -> np.ndarray:
    """The model matrix of rows to predict, which must be estimable."""
    X = design.matrix(table)
    if not (estimable := solution.working.estimable(X) | np.isnan(X).any(axis=1)).all():
        raise InputError(
            f"The data fitted says nothing about {rows_named(table.index[~estimable])} of the "
            f"new data. {aliasing_note(design, solution)} Fit a model without them."
        )
    return X


def solve_linear(design: Design) -> LeastSquares:
    """Its fitted values lack any offset."""
    return least_squares(design.X, design.net_y, design.weights)


def solve_glm(design: Design, family: Family) -> GlmSolution:
    """Fit a design, and refuse it if it is separated."""
    if family.has_trials and design.y[0] in (0, 1) and np.ptp(design.y) == 0:
        raise SeparationError(
            f"{design.response} has the same outcome in every row used. Both must occur."
        )
    if design.offset is not None and np.ptp(design.offset) > WIDEST_OFFSET:
        raise InputError(
            f"{design.offsets[0].name} runs from {design.offset.min():g} to "
            f"{design.offset.max():g}, which is too wide for the {family.link} scale. An exposure "
            "t enters as its logarithm: write offset(log(t))."
        )
    with threads_for(len(design.columns)):
        solution = fit_glm(design.X, design.y, design.weights, family, design.offset)
    if not solution.separated:
        return solution
    terms = [name for name, columns in design.terms.items() if solution.diverging[columns].any()]
    certain = np.abs(design.y - solution.fitted) < 1e-8
    certain &= np.isin(design.y, family.bounds)
    kind, rows = (
        ("Complete", "every row")
        if certain.all()
        else ("Quasi-complete", rows_named(design.index[certain]))
    )
    raise SeparationError(
        f"{kind} separation: {design.response} is predicted perfectly in {rows} by "
        f"{listing(terms) or 'the intercept'}, so some coefficients have no finite estimate. "
        "Merge sparse levels, leave out a term, or collect more data."
    )
