"""Likelihood-ratio tests between fits from rk.gls, rk.lmm and rk.lm."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import chdtrc, fdtrc

from regkit.errors import InputError
from regkit.models.comparability import spans
from regkit.models.fit import least_squares_design
from regkit.models.mixed.correlation import Independent
from regkit.models.mixed.grouping import group_rows
from regkit.models.mixed.likelihood import Likelihood
from regkit.models.mixed.satterthwaite import Satterthwaite
from regkit.models.mixed.specification import Specification

if TYPE_CHECKING:
    from regkit.models.mixed.results import MixedResults

USE_AIC = "Compare them by AIC, with rk.model_table."


@dataclass(frozen=True)
class _Candidate:
    spec: Specification
    likelihood: Likelihood
    index: pd.Index
    loglik: float

    @property
    def parameters(self) -> int:
        return self.likelihood.p + self.likelihood.size + 1

    def columns(self, name: str) -> np.ndarray:
        """X, y or Z, with rows in the data's order."""
        return self.likelihood.grouping.unsort(getattr(self.likelihood, name).T).T


def likelihood_ratio(fit: "MixedResults", other: Any) -> pd.DataFrame:
    pair = [_candidate(each, fit.reml) for each in (fit, other)]
    small, large = sorted(pair, key=lambda each: each.parameters)
    _check_comparable(small, large)
    _check_nested(small, large)
    table = pd.DataFrame(
        {
            "parameters": [small.parameters, large.parameters],
            "loglik": [small.loglik, large.loglik],
        },
        index=["smaller", "larger"],
    )
    table["aic"] = 2 * table.parameters - 2 * table.loglik
    table["bic"] = np.log(small.likelihood.df) * table.parameters - 2 * table.loglik
    table["df"] = table.parameters.diff()
    table["statistic"] = (2 * table.loglik.diff()).clip(lower=0)
    plain = chdtrc(table.df, table.statistic)
    if "nlme" in (small.spec.inference, large.spec.inference):
        return table.assign(p=plain)
    if _adds_random_effect(small, large):
        # A variance cannot be negative, so half the time one parameter has nothing to add.
        fewer = chdtrc(table.df - 1, table.statistic).where(table.df != 1, 0)
        mixture = ((plain + fewer) / 2).mask(table.statistic < 1e-6, 1)
        return table.assign(p_chi2=plain, p=mixture)
    if small.likelihood.size == large.likelihood.size:
        F, df = _fixed_effects_test(small, large)
        test = {"F": F, "df_resid": df, "p": fdtrc(table.df.iloc[-1], df, F)}
        return table.assign(p_chi2=plain).join(pd.DataFrame(test, ["larger"]))
    return table.assign(p=plain)


def _adds_random_effect(small: _Candidate, large: _Candidate) -> bool:
    # A random intercept that only takes over from compound symmetry is not new.
    replaced = small.spec.correlation == "compound" != large.spec.correlation
    return large.likelihood.q > small.likelihood.q + replaced


def _fixed_effects_test(small: _Candidate, large: _Candidate) -> tuple[float, float]:
    """The F test, by REML, of the extra terms. With few groups chi-squared rejects too often."""
    ml = large.likelihood
    reml = Likelihood(ml.X, ml.y, ml.Z, ml.strata, ml.correlation, reml=True)
    estimates = reml.maximize()
    errors, cov = Satterthwaite(reml, estimates.theta), estimates.cov
    if large.spec.has_many_weights:
        drift = errors.coefficients.drift
        cov = cov + drift.T @ drift
    basis, factor = np.linalg.qr(large.columns("X"))
    inner = linalg.solve_triangular(factor, basis.T @ small.columns("X"))
    extra = np.linalg.qr(inner, "complete")[0][:, small.likelihood.p :]
    return errors.f_test(extra.T, estimates.coef, cov)


def _candidate(fit: Any, reml: bool) -> _Candidate:
    if isinstance(getattr(fit, "likelihood", None), Likelihood):
        return _Candidate(fit.specification, fit.likelihood, fit.resid.index, fit.llf)
    design = least_squares_design(fit, "anova")
    if design.weights is not None:
        raise InputError("A weighted fit is not nested in a fit from rk.gls or rk.lmm.")
    n = len(design.y)
    errors = Independent(group_rows(None, np.arange(n)))
    plain = Likelihood(design.X, design.y, np.zeros((n, 0)), np.zeros(n, int), errors, reml)
    return _Candidate(Specification("", reml), plain, design.index, plain.maximize().loglik)


def _check_comparable(small: _Candidate, large: _Candidate) -> None:
    if small.spec.reml != large.spec.reml:
        raise InputError("One fit is by REML and the other by ML. Refit both with reml=False.")
    if not small.index.equals(large.index):
        rows = small.index.symmetric_difference(large.index)[:10].tolist()
        raise InputError(
            f"The fits use different rows ({rows or 'or the same rows in another order'}). "
            "Drop the incomplete rows first, and fit both to the same table."
        )
    if not np.allclose(small.columns("y"), large.columns("y"), rtol=1e-12, atol=0):
        raise InputError("The fits have different responses, so their likelihoods do not compare.")
    if small.spec.reml:
        # Even recoding a column shifts the restricted likelihood, through log det X'X.
        first, second = small.columns("X"), large.columns("X")
        sizes = [np.log(np.abs(np.diagonal(np.linalg.qr(X, "r")))).sum() for X in (first, second)]
        if not (_spans(first, second) and _spans(second, first) and np.ptp(sizes) < 1e-6):
            raise InputError(
                "REML likelihoods cannot compare fits with different fixed effects. "
                "Refit both with reml=False."
            )


def _check_nested(small: _Candidate, large: _Candidate) -> None:
    if small.parameters == large.parameters:
        raise InputError(f"The fits have equally many parameters, so there is no test. {USE_AIC}")
    if not _spans(large.columns("X"), small.columns("X")):
        raise InputError(f"The fits' fixed effects are not nested. {USE_AIC}")
    if not _covariance_nested(small, large) or large.loglik < small.loglik - 1e-3:
        raise InputError(f"The fits' covariance models are not nested. {USE_AIC}")


def _covariance_nested(small: _Candidate, large: _Candidate) -> bool:
    inner, outer = small.spec, large.spec
    Z, wider = small.columns("Z"), large.columns("Z")
    if (inner.correlation or Z.size) and inner.group != outer.group:
        return False
    if inner.variance is not None:
        strata = np.unique([small.columns("strata"), large.columns("strata")], axis=1)
        if strata.shape[1] > len(np.unique(strata[1])):
            return False
    ones = np.ones((len(Z), 1))
    if outer.correlation == "unstructured":
        return _spans(np.hstack([wider, ones]), Z) or outer.variance is not None
    if inner.correlation == "compound" and outer.correlation != "compound":
        return _spans(wider, np.hstack([Z, ones]))
    if outer.correlation == "compound":
        wider = np.hstack([wider, ones])
    return inner.correlation in (None, outer.correlation) and _spans(wider, Z)


def _spans(large: np.ndarray, small: np.ndarray) -> bool:
    return not small.size or (bool(large.size) and spans(large, small))
