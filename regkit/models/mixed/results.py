"""What rk.gls and rk.lmm return."""

from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr

from regkit.common.arguments import check_choice, check_level
from regkit.common.display import Summarized
from regkit.common.messages import warn
from regkit.models.mixed.correlation import Autoregressive, Unstructured
from regkit.models.mixed.fit import MixedFit
from regkit.models.mixed.specification import Model

Residual = Literal["marginal", "conditional", "cholesky"]
WANDERING = (
    "The correlation has run to its limit, 1: the errors wander and do not return to 0, so the "
    "intercept and sigma mean little. Add a trend, or model the changes from row to row."
)


class MixedResults(Summarized):
    """A fitted model with correlated errors or random effects.

    Attributes
    ----------
    params, bse, tvalues, pvalues, df
        Series by coefficient; `df` is each t test's degrees of freedom, by default
        Satterthwaite's.
    llf, aic, bic
        For a REML fit, from the restricted likelihood.
    sigma, error_sd
        The errors' standard deviation: at the first level of `variance`, and at each level.
    rho
        The AR(1) or compound correlation, or None.
    random_effects, random_cov, random_sd
        The predicted effects, a row for each group, with their covariance and standard deviations.
    fittedvalues, resid
        These include the random effects.
    """

    def __init__(self, model: Model) -> None:
        self._fit = fit = MixedFit(model)
        self.specification, self.design = model.specification, model.design
        self.likelihood, estimates, index = model.likelihood, fit.estimates, model.design.index
        self.formula, self.reml = self.specification.formula, self.specification.reml
        self.nobs, self.dropped = len(index), len(model.design.dropped)
        self.params, self.sigma = pd.Series(fit.coef, model.design.columns), estimates.sigma
        self.llf, self.aic, _, self.bic = fit.information().values()
        structure, theta = self.likelihood.correlation, estimates.correlation
        self.rho = structure.rho(theta)
        self._wanders = isinstance(structure, Autoregressive) and structure.wanders(theta)
        if self._wanders:
            warn(WANDERING)
        self.error_sd = pd.Series(self.sigma * estimates.sd_ratios, model.strata, name="error sd")

        grouping = self.likelihood.grouping
        effects = [] if model.random_design is None else list(model.random_design.columns)
        self.random_effects = pd.DataFrame(estimates.random_effects, grouping.labels, effects)
        self.random_cov = pd.DataFrame(estimates.random_cov, effects, effects)
        self.random_sd = pd.Series(np.sqrt(estimates.random_cov.diagonal()), effects, name="sd")
        self.groups = pd.Series(grouping.labels[fit.series], index)
        own = (self.likelihood.Z * estimates.random_effects[grouping.codes]).sum(axis=1)
        fitted = fit.fitted + grouping.unsort(own)
        self.fittedvalues = pd.Series(fitted, index, name="fitted")
        self.resid = pd.Series(model.design.y - fitted, index, name="conditional")

    @cached_property
    def bse(self) -> pd.Series:
        return pd.Series(np.sqrt(np.diagonal(self.cov_params())), self.params.index)

    @cached_property
    def df(self) -> pd.Series:
        return pd.Series(self._fit.df, self.params.index)

    @property
    def tvalues(self) -> pd.Series:
        return self.params / self.bse

    @property
    def pvalues(self) -> pd.Series:
        return 2 * stdtr(self.df, -self.tvalues.abs())

    def contrast_df(self, contrasts: ArrayLike) -> np.ndarray:
        """The degrees of freedom of each row of `contrasts` times the coefficients."""
        return self._fit.df_of(np.atleast_2d(np.asarray(contrasts, float)))

    def cov_params(self) -> pd.DataFrame:
        return pd.DataFrame(self._fit.cov, self.params.index, self.params.index)

    @property
    def correlation_matrix(self) -> pd.DataFrame:
        """The errors' correlation between occasions, for an unstructured fit."""
        structure = self.likelihood.correlation
        if not isinstance(structure, Unstructured):
            raise AttributeError('Only correlation="unstructured" has a matrix; see rho.')
        occasions = self._fit.model.occasions
        return pd.DataFrame(structure.matrix(self._fit.estimates.correlation), occasions, occasions)

    def residuals(self, kind: Residual = "conditional") -> pd.Series:
        """Residuals, with the data's index.

        "marginal" is the response less the fixed effects; "conditional" takes off the random
        effects too; "cholesky" is the marginal residuals transformed to be uncorrelated with
        variance 1 if the model is right.
        """
        check_choice("kind", kind, get_args(Residual))
        if kind == "conditional":
            return self.resid.copy()
        values = self._fit.standardized if kind == "cholesky" else self._fit.residual
        return pd.Series(values, self.design.index, name=kind)

    def whitened(self) -> tuple[pd.Series, pd.DataFrame]:
        """The response and design, transformed so that their errors are independent.

        Least squares on them, with no added intercept, gives this fit's coefficients.
        """
        index = self.design.index
        white = self._fit.whiten(np.vstack([self.design.y, self.design.X.T]))
        response = pd.Series(white[0], index, name=self.design.response)
        return response, pd.DataFrame(white[1:].T, index, self.params.index)

    def predict(self, new: Any = None, level: float | None = None) -> pd.Series | pd.DataFrame:
        """The mean at new rows: the group's if `new` has the group column, else the population's.

        With `level`, a table of fit, lower and upper. It makes no use of serial correlation, so it
        is not a forecast of the next error.
        """
        if level is None:
            return self._fit.mean(new)[0]
        check_level(level)
        return self._fit.predict(new, "confidence", level, None)

    def summary(self) -> "MixedResults":
        return self

    def _summary(self) -> list[str | pd.DataFrame]:
        spec = self.specification
        kind = "Linear mixed model" if self.likelihood.q else "Generalized least squares"
        rows = f"{self.nobs} rows"
        if spec.group is not None:
            rows += f" in {len(self.random_effects)} groups of {spec.group}"
        if self.dropped:
            rows += f" ({self.dropped} dropped for missing values)"
        columns = {"estimate": self.params, "se": self.bse, "df": self.df.round(1)}
        table = pd.DataFrame(columns | {"statistic": self.tvalues, "p": self.pvalues})
        return [
            f"{kind} by {'REML' if self.reml else 'ML'}: {self.formula}",
            f"{rows}. Log-likelihood {self.llf:.2f}, AIC {self.aic:.1f}, BIC {self.bic:.1f}.",
            table,
            *self._random_summary(),
            *self._error_summary(),
        ]

    def _random_summary(self) -> list[str | pd.DataFrame]:
        if not self.likelihood.q:
            return []
        table = self.random_sd.to_frame()
        correlation = self.random_cov / np.outer(self.random_sd, self.random_sd)
        for place, name in enumerate(table.index[:-1]):
            table[f"correlation with {name}"] = correlation[name].iloc[place + 1 :]
        parts: list[str | pd.DataFrame] = ["Random effects:", table]
        if self.likelihood.on_boundary(self._fit.estimates.theta):
            parts.append(
                "A variance is estimated as 0, or a correlation as 1 or -1: the data would be "
                "described as well with fewer random effects."
            )
        return parts

    def _error_summary(self) -> list[str | pd.DataFrame]:
        spec, structure = self.specification, self.likelihood.correlation
        parts: list[str | pd.DataFrame] = [f"Error standard deviation {self.sigma:.5g}."]
        if spec.variance is not None:
            parts = [self.error_sd.to_frame().T]
        if isinstance(structure, Autoregressive):
            apart = "neighbouring rows"
            if spec.time is not None:
                unit = self._fit.model.time_unit or "unit"
                plural = "" if structure.step == 1 else "s"
                apart = f"rows {structure.step:g} {unit}{plural} of {spec.time} apart"
            parts.append(f"AR(1) errors: rho = {self.rho:.4f} for {apart}.")
            parts += [WANDERING] * self._wanders
        elif isinstance(structure, Unstructured):
            parts += ["Correlation of the errors:", self.correlation_matrix.round(3)]
        elif self.rho is not None:
            parts.append(f"Compound symmetry: rho = {self.rho:.4f} for any two rows of a group.")
        return parts
