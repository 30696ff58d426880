"""`Fit`, the one interface to a fitted model.

What differs between kinds of fit is an attribute or a method here. The kinds are in
independent.py and mixed/fit.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.models import criteria
from regkit.models.covariance import Combinations, Errors
from regkit.models.families import Family

Interval = Literal["confidence", "prediction"]
Weights = str | ArrayLike | None


class Results(Protocol):
    """What a user holds: the result of `lm`, `glm`, `gls` or `lmm`, or of statsmodels' `fit`."""

    @property
    def params(self) -> Any: ...


class Fit(ABC):
    """A fitted model of any kind. Arrays have a value for each case used, or for each column."""

    formula: str
    design: Design
    coef: np.ndarray  # NaN for an aliased column.
    rank: int
    parameters: int  # All that was estimated: coefficients, variances and correlations.
    loglik: float
    fitted: np.ndarray  # The mean, without any random effects.
    residual: np.ndarray  # Allowing for any weights.
    leverage: np.ndarray | None = None
    cooks: np.ndarray | None = None

    description: str  # How an error message speaks of this kind of fit.
    family: Family | None = None  # Of a generalized linear model.
    family_name, link = "gaussian", "identity"
    errors = "classical"  # Or the cov_type that it was made with, such as "HC3".
    restricted = False  # Whether the likelihood is REML's.
    is_perfect = False  # Whether the residuals that estimate sigma are only rounding error.
    dispersion: float | None = None  # If the family fixes it, and so no sigma is estimated.
    bounds = (-np.inf, np.inf)  # Of the response.
    ratio_of: str | None = None  # What exp(coefficient) multiplies, if the link makes it a ratio.
    series: np.ndarray | None = None  # Each case's group, if the model has correlated errors.
    fitted_name = linear_predictor_name = "Fitted value"
    residual_name, standardized_name = "Residual", "Standardized residual"

    @property
    @abstractmethod
    def standardized(self) -> np.ndarray: ...

    @abstractmethod
    def whitened(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The X that goes with the `pearson` residuals, and any root weights that are in it."""

    @abstractmethod
    def uncertainty(self, level: float, errors: Errors | None) -> tuple[Any, ...]:
        """The coefficients' standard errors, degrees of freedom, and lower and upper limits."""

    @abstractmethod
    def combinations(self, L: np.ndarray, errors: Errors | None) -> Combinations:
        """Each row of L times the coefficients, on the scale of the link and with no offset."""

    @abstractmethod
    def predict(self, new: Any, interval: Interval, level: float, weights: Weights) -> pd.DataFrame:
        """The table of `rk.predict`."""

    @abstractmethod
    def statistics(self) -> dict[str, Any]:
        """This kind of fit's own columns of `rk.model_table`."""

    @abstractmethod
    def comparison(self, fits: Sequence[Self]) -> pd.DataFrame:
        """A row for each of these nested fits, which end with this one, and its test."""

    def counterpart(self, other: "Fit") -> "Fit":
        """The other fit, restated if need be so that it can be tested against this one."""
        return other

    @property
    def linear_predictor(self) -> np.ndarray:
        return self.fitted

    @property
    def pearson(self) -> np.ndarray:
        """Residuals that are independent and of equal variance, if the model is right."""
        return self.residual

    @property
    def binary(self) -> bool:
        """Whether each case is a single yes or no."""
        return False

    @property
    def steps(self) -> np.ndarray:
        """Each case's place in time, as a whole number. A row that was left out leaves a gap."""
        return self.design.positions

    @property
    def response_name(self) -> str:
        return self.design.response

    def information(self) -> dict[str, float]:
        """The log-likelihood, AIC, AICc and BIC."""
        n = len(self.design.y) - self.rank * self.restricted
        found = criteria.information(self.loglik, n, self.parameters)
        return {"loglik": self.loglik} | {name: float(value) for name, value in found.items()}

    def require_errors(self, allowed: tuple[str, ...], method: str, way_out: str) -> None:
        """Refuse a fit whose covariance denies what a method assumes."""
        if self.errors not in allowed:
            raise InputError(
                f"{method} cannot allow for this fit's {self.errors} standard errors. {way_out}"
            )

    def require_scatter(self) -> None:
        if np.isfinite(self.standardized).sum() < 3:
            raise InputError(
                "This model fits its data perfectly or has too few cases, so there are no "
                "residuals to examine. Check that the response is not among the predictors."
            )
