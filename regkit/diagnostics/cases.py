"""One view of the cases of any kind of fit, for plots and for `diagnose`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.models.fit import design_of, family_of, is_mixed, solution_of

_LARGE = 1000


@dataclass(frozen=True)
class Cases:
    """A value for each case used. `kind` is "gaussian", "binomial", "poisson" or "mixed".

    `residual` allows for any weights. Fits from `gls` and `lmm` have no leverage or Cook's
    distance; their fitted values are marginal, and their standardized residuals Cholesky ones.
    """

    kind: str
    design: Design
    solution: Any
    fitted: np.ndarray
    residual: np.ndarray
    standardized: np.ndarray
    leverage: np.ndarray | None = None
    cooks: Any = None

    @property
    def index(self) -> pd.Index:
        return self.design.index

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def is_glm(self) -> bool:
        return self.kind in ("binomial", "poisson")

    @property
    def binary(self) -> bool:
        """Whether each case is a single yes or no."""
        return self.kind == "binomial" and bool(np.isin(self.design.y, (0, 1)).all())

    @property
    def cutoff(self) -> float:
        """The size of standardized residual that deserves a look."""
        return 2.0 if len(self.fitted) < _LARGE else 4.0

    @property
    def linear_predictor(self) -> np.ndarray:
        return self.solution.eta if self.is_glm else self.fitted

    @property
    def response_name(self) -> str:
        design = self.design
        if self.kind != "binomial":
            return design.response
        if self.binary:
            return f"P({design.response} = {1 if design.event is None else design.event})"
        return "Proportion of successes" if design.outcome.function == "cbind" else design.response

    @property
    def fitted_name(self) -> str:
        return "Fitted probability" if self.kind == "binomial" else "Fitted value"

    @property
    def raw_name(self) -> str:
        if self.kind == "gaussian":
            return "Residual" if self.design.weights is None else "Weighted residual"
        return "Deviance residual" if self.is_glm else "Marginal residual"

    @property
    def residual_name(self) -> str:
        if self.kind == "mixed":
            return "Cholesky residual"
        return "Std. deviance residual" if self.is_glm else "Standardized residual"

    def working(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """X and y of a regression with equal, independent errors, and the root weights used."""
        if self.kind == "mixed":
            y, X = self.solution.whitened()
            return np.asarray(X, float), np.asarray(y, float), None
        weights, y = self.design.weights, self.residual
        if self.is_glm:
            variance = self.solution.family.gap_and_variance(self.design.y, self.solution.eta)[1]
            weights, y = self.solution.weights * variance, self.solution.pearson
        if weights is None:
            return self.design.X, y, None
        root = np.sqrt(weights)
        return self.design.X * root[:, None], y, root

    def require_scatter(self) -> None:
        if np.isfinite(self.standardized).sum() < 3:
            raise InputError(
                "This model fits its data perfectly or has too few cases, so there are no "
                "residuals to examine. Check that the response is not among the predictors."
            )


def cases_of(fit: Any) -> Cases:
    if is_mixed(fit):
        marginal = np.asarray(fit.residuals("marginal"), float)
        cholesky = np.asarray(fit.residuals("cholesky"), float)
        return Cases("mixed", fit.design, fit, fit.design.y - marginal, marginal, cholesky)
    kind, solution = family_of(fit), solution_of(fit)
    return Cases(
        kind,
        design_of(fit),
        solution,
        solution.fitted,
        solution.weighted_residual if kind == "gaussian" else solution.residual,
        solution.standardized,
        solution.leverage,
        solution.cooks,
    )
