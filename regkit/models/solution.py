"""What any solved problem gives: standard errors, and what leaving out each case would change."""

from functools import cached_property
from typing import Any

import numpy as np


class Solution:
    """Measures shared by linear and generalized linear fits, defined as in R.

    A case with leverage 1 decides its own fitted value, so its measures are NaN.
    """

    y: np.ndarray
    coef: np.ndarray  # NaN for an aliased column.
    kept: np.ndarray  # The other columns.
    rank: int
    df: int
    sigma: float
    working: Any  # The `LeastSquares` whose hat matrix applies.
    _deletion_residual: Any

    @cached_property
    def se(self) -> np.ndarray:
        return np.sqrt(self.sigma**2 * np.diag(self.working.unscaled_covariance))

    @cached_property
    def leverage(self) -> np.ndarray:
        return self.working.hat_diagonal()

    @cached_property
    def remainder(self) -> np.ndarray:
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    @cached_property
    def standardized(self) -> np.ndarray:
        return self._deletion_residual / (self.sigma * np.sqrt(self.remainder))

    @cached_property
    def deleted_sigma(self) -> np.ndarray:
        """The residual standard deviation without each case."""
        squares = self._deletion_residual**2
        if self.df < 2:
            return np.full(len(squares), np.nan)
        rest = squares.sum() - squares / self.remainder
        # The residuals' rounding error is a share of the response, however small they are.
        noise = 1e-14 * np.sqrt(squares.sum() * (squares.sum() + np.sum(self.working.effects**2)))
        rest[rest * self.remainder < noise] = 0  # The other cases fit perfectly.
        return np.sqrt(rest / (self.df - 1))

    @cached_property
    def _externally_scaled(self) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._deletion_residual / (self.deleted_sigma * np.sqrt(self.remainder))

    @cached_property
    def dffits(self) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return self._externally_scaled * np.sqrt(self.leverage / self.remainder)

    @cached_property
    def dfbetas(self) -> np.ndarray:
        """A row per case and a column per coefficient."""
        linear = self.working
        change = np.full(linear.X.shape, np.nan)
        change[:, linear.kept] = linear.basis @ linear.r_inverse.T
        scale = self._externally_scaled / np.sqrt(self.remainder)
        with np.errstate(invalid="ignore"):
            return change * scale[:, None] / np.sqrt(np.diag(linear.unscaled_covariance))

    @cached_property
    def covratio(self) -> np.ndarray:
        ratio = (self.df - 1 + self._externally_scaled**2) / max(self.df, 1)
        return ratio**-self.rank / self.remainder
