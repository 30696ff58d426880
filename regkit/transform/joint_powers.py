"""Box-Cox powers for several variables at once, by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize
from statsmodels.tools.numdiff import approx_fprime

from regkit.common.arguments import check_level
from regkit.common.display import Summarized
from regkit.errors import InputError, InputTypeError
from regkit.formula.design import build_design
from regkit.models.covariance import quantile
from regkit.models.least_squares import UNEXPLAINED, least_squares
from regkit.transform.power_profile import (
    WIDEST_POWER,
    plainest_power,
    powers_from_logs,
    ratio_tests,
    require_positive,
)


@dataclass(repr=False)
class JointPowers(Summarized):
    """Powers that make several variables as nearly multivariate normal as they can be.

    Attributes
    ----------
    table : DataFrame
        A row per variable: `power`, `se`, the Wald interval's `lower` and `upper`, and `rounded`.
    tests : DataFrame
        Likelihood-ratio tests that all powers are 0, and that all are 1.
    """

    table: pd.DataFrame
    _likelihood: "_JointLikelihood"

    @property
    def power(self) -> pd.Series:
        return self.table["power"]

    @property
    def tests(self) -> pd.DataFrame:
        return self._test({"all 0 (logs)": 0, "all 1 (unchanged)": 1})

    def test(self, powers: Sequence[float]) -> pd.DataFrame:
        """The likelihood-ratio test of these powers, one for each variable in order."""
        if np.shape(powers) != self.power.shape:
            raise InputError(f"Give one power for each of {', '.join(self.table.index)}.")
        return self._test({", ".join(f"{power:.3g}" for power in powers): np.asarray(powers)})

    def _test(self, hypotheses: dict[str, Any]) -> pd.DataFrame:
        best = self.power.to_numpy()
        loss, least = self._likelihood.loss, self._likelihood.loss(best)[0]
        lost = {name: loss(np.full(len(best), at))[0] - least for name, at in hypotheses.items()}
        return ratio_tests(lost, len(best))

    def _summary(self) -> list[str | pd.DataFrame]:
        return ["Box-Cox powers towards joint normality:", self.table, "Tests:", self.tests]


def boxcox_joint(
    data: pd.DataFrame,
    columns: Sequence[str] | None = None,
    *,
    given: str = "1",
    level: float = 0.95,
) -> JointPowers:
    """Find powers for several variables at once, as R's ``car::powerTransform`` does.

    They minimise log det(S), where S is the residual covariance of the normalized scaled powers.

    Parameters
    ----------
    data : DataFrame
    columns : list of str, optional
        The positive variables to transform. By default, every column.
    given : str
        The right side of a formula, such as ``"type"``: normality is sought given these terms.
    level : float
        The intervals' confidence level.

    Returns
    -------
    JointPowers
        With `power`, `table`, `tests` and ``test(powers)``.

    See Also
    --------
    boxcox, predictor_power

    References
    ----------
    Velilla (1993), A note on the multivariate Box-Cox transformation to normality.

    Examples
    --------
    >>> rk.boxcox_joint(rk.load("Prestige"), ["income", "education"]).power.round(2).tolist()
    [0.26, 0.42]
    """
    check_level(level)
    if not isinstance(data, pd.DataFrame):
        raise InputTypeError("Give the table first: rk.boxcox_joint(data, ['x1', 'x2']).")
    chosen = data.columns if columns is None else [columns] if isinstance(columns, str) else columns
    names = list(dict.fromkeys(chosen))
    if not names or not set(names) <= set(data.columns):
        raise InputError(f"columns must be some of {list(data.columns)}; got {names}.")
    design = build_design(f"`{names[0]}` ~ {given}", data.dropna(subset=names))
    if not design.has_intercept:
        raise InputError(f"given={given!r} removes the intercept, which must stay.")
    values = np.array([_positive_column(design.data, name) for name in names])
    likelihood = _JointLikelihood(values, least_squares(design.X, design.y).basis)
    likelihood.require_independent(names)
    power, se = likelihood.maximize()
    margin = quantile(level, np.inf) * se
    table = pd.DataFrame(
        {"power": power, "se": se, "lower": power - margin, "upper": power + margin}, index=names
    )
    table["rounded"] = list(map(plainest_power, power, table["lower"], table["upper"]))
    return JointPowers(table, likelihood)


def _positive_column(data: pd.DataFrame, name: str) -> np.ndarray:
    try:
        values = data[name].to_numpy(float)
    except (TypeError, ValueError):
        raise InputError(f"{name} does not hold numbers. Leave it out of columns=[...].") from None
    require_positive(values, name, data.index)
    if len(np.unique(values)) < 3:
        raise InputError(f"{name} takes under three values, so no power helps. Leave it out.")
    return values


class _JointLikelihood:
    def __init__(self, values: np.ndarray, basis: np.ndarray):
        self.logs, self.basis = np.log(values), basis

    def transformed(self, powers: np.ndarray) -> np.ndarray:
        return np.vstack(list(map(powers_from_logs, self.logs, powers[:, None])))

    def residuals(self, powers: np.ndarray) -> np.ndarray:
        rows = self.transformed(powers)
        return rows - rows @ self.basis @ self.basis.T

    def require_independent(self, names: list[str]) -> None:
        if len(self.basis) < len(names) + self.basis.shape[1] + 2:
            raise InputError(f"{len(self.basis)} complete rows are too few for these variables.")
        for power in (0.0, 1.0):
            powers = np.full(len(names), power)
            left = np.abs(np.diagonal(np.linalg.qr(self.residuals(powers).T, mode="r")))
            tied = left < UNEXPLAINED * np.linalg.norm(self.transformed(powers), axis=1)
            if tied.any():
                name = names[tied.argmax()]
                raise InputError(f"{name} is determined by the other variables. Leave it out.")

    def loss(self, powers: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the profile log-likelihood, up to a constant, and its gradient."""
        step, n = 1e-4, len(self.basis)
        slopes = (self.transformed(powers + step) - self.transformed(powers - step)) / (2 * step)
        q, r = np.linalg.qr(self.residuals(powers).T)
        gradient = n * np.linalg.solve(r, (slopes @ q).T).diagonal()
        return n * np.log(np.abs(r.diagonal())).sum(), gradient

    def maximize(self) -> tuple[np.ndarray, np.ndarray]:
        count = len(self.logs)
        power = optimize.minimize(
            self.loss,
            np.full(count, 0.5),
            jac=True,
            bounds=[(-WIDEST_POWER, WIDEST_POWER)] * count,
            options={"ftol": 1e-14, "gtol": 1e-7},
        ).x
        information = approx_fprime(power, lambda at: self.loss(at)[1], 2e-4, centered=True)
        variance = np.linalg.inv(information).diagonal()
        return power, np.sqrt(np.where(variance > 0, variance, np.nan))
