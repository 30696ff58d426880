"""What the statsmodels results of `lm` and `glm` share: regkit's formula, and its notes."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.base.data import PandasData

from regkit.common.messages import listing, rows_named
from regkit.errors import InputError, RegkitWarning
from regkit.formula.design import Design
from regkit.models.irls import GlmSolution
from regkit.models.least_squares import LeastSquares

Solution = LeastSquares | GlmSolution


def labelled_arrays(design: Design, solution: Solution) -> tuple[pd.Series, pd.DataFrame]:
    """The response and the estimable columns, as statsmodels wants them."""
    if not solution.rank:
        raise InputError(f"Every column of {design.formula!r} is zero: nothing can be estimated.")
    X = design.X
    if note := aliasing_note(design, solution):
        warnings.warn(note, RegkitWarning, stacklevel=4)
        X = X[:, solution.kept]
    names = [design.columns[j] for j in solution.kept]
    return (
        pd.Series(design.y, design.index, name=design.response, copy=False),
        pd.DataFrame(X, design.index, names, copy=False),
    )


class FormulaData(PandasData):
    """Redirects the statsmodels functions that test terms, such as ``anova_lm`` of one fit."""

    @property
    def model_spec(self) -> None:
        raise InputError(
            "This part of statsmodels cannot read the formula of rk.lm or rk.glm. To test terms, "
            "use rk.anova(fit); to predict, rk.predict(fit, new)."
        )


def attach(model: Any, design: Design, solution: Solution) -> None:
    """Give a statsmodels model its formula, and the degrees of freedom that QR found."""
    model.design, model.solution = design, solution
    model.data.__class__ = FormulaData
    model.formula, model.data.frame = design.formula, design.data
    model.df_model = float(solution.rank - design.has_intercept)
    model.df_resid = float(solution.df)


def aliasing_note(design: Design, solution: Solution) -> str | None:
    if solution.rank == len(design.columns):
        return None
    names = [design.columns[j] for j in np.flatnonzero(np.isnan(solution.coef))]
    return (
        f"Aliased, and so not estimated: {listing(names)}. In these rows, each is constant "
        "or a combination of earlier columns."
    )


def new_rows(design: Design, solution: Solution, new: Any) -> tuple[np.ndarray, pd.Index]:
    """The model matrix and labels of rows to predict, which must be estimable."""
    table = design.new_table(new)
    X = design.matrix(table)
    if not (estimable := solution.estimable(X) | np.isnan(X).any(axis=1)).all():
        raise InputError(
            f"The data fitted says nothing about {rows_named(table.index[~estimable])} of the "
            f"new data. {aliasing_note(design, solution)} Fit a model without them."
        )
    return X, table.index


class FormulaResults:
    """Makes a statsmodels result read new data through its `Design`."""

    model: Any
    cov_type: str

    def _transform_predict_exog(self, exog: Any, transform: bool = True) -> tuple[Any, Any]:
        if exog is None or not transform:
            return super()._transform_predict_exog(exog, False)  # type: ignore[misc]
        X, index = new_rows(self.model.design, self.model.solution, exog)
        return X[:, self.model.solution.kept], index

    def _variance(self, X: np.ndarray | None) -> np.ndarray:
        """Of the linear predictor. Going through the covariance matrix would lose digits."""
        from regkit.models.covariance import sandwich_of  # It imports this module.

        design, solution = self.model.design, self.model.solution
        rows = np.zeros((len(design.y if X is None else X), len(design.columns)))
        rows[:, solution.kept] = self.model.exog if X is None else X
        if sandwich := sandwich_of(self):
            return sandwich.variance(rows)
        linear = solution.working if isinstance(solution, GlmSolution) else solution
        return solution.sigma**2 * linear.unscaled_variance(rows)

    def _sandwich(self, kind: str) -> np.ndarray:
        """The covariance behind ``rk.coefficients(fit, errors=kind)``."""
        from regkit.models.covariance import sandwich_of  # It imports this module.

        sandwich: Any = sandwich_of(self, kind)
        return sandwich.linear.r_inverse @ sandwich.matrix @ sandwich.linear.r_inverse.T

    def _notes(self) -> list[str]:
        design = self.model.design
        notes = [aliasing_note(design, self.model.solution)]
        if count := len(design.dropped):
            notes.append(f"Rows left out for a missing value or zero weight: {count}.")
        return [note for note in notes if note]

    def summary(self, *args: Any, **kwargs: Any) -> Any:
        """The statsmodels summary, with notes on what was left out."""
        summary = super().summary(*args, **kwargs)  # type: ignore[misc]
        if notes := self._notes():
            summary.add_extra_txt([*filter(None, [summary.extra_txt]), *notes])
        return summary
