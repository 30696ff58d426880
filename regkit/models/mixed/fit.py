"""The `Fit` of `gls` and `lmm`: its estimates, their uncertainty, and likelihood-ratio tests."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import chdtrc, fdtrc

from regkit.common.arguments import check_choice
from regkit.common.messages import listing
from regkit.errors import InputError
from regkit.formula.design import as_table
from regkit.models.covariance import Combinations, Errors, quantile
from regkit.models.independent import LinearFit
from regkit.models.interface import Fit, Interval, Weights
from regkit.models.least_squares import spans
from regkit.models.mixed.correlation import Independent
from regkit.models.mixed.grouping import group_rows, label_column, time_values
from regkit.models.mixed.likelihood import Likelihood
from regkit.models.mixed.satterthwaite import Satterthwaite
from regkit.models.mixed.specification import Model, Specification

USE_AIC = "Compare them by AIC, with rk.model_table."


class MixedFit(Fit):
    """A fit with correlated errors or random effects."""

    description = "a fit from rk.gls or rk.lmm"
    residual_name, standardized_name = "Marginal residual", "Cholesky residual"
    series: np.ndarray

    def __init__(self, model: Model) -> None:
        self.model, self.spec, self.design = model, model.specification, model.design
        self.likelihood = likelihood = model.likelihood
        self.grouping, self.estimates = likelihood.grouping, likelihood.maximize()
        self.coef, self.rank, self.restricted = self.estimates.coef, likelihood.p, likelihood.reml
        self.parameters = likelihood.p + likelihood.size + 1
        self.fitted = self.design.X @ self.coef
        self.residual = self.design.y - self.fitted
        self.series = self.grouping.unsort(self.grouping.codes)
        widened = self.spec.has_many_weights
        self.satterthwaite = Satterthwaite(likelihood, self.estimates.theta, widened)
        self.formula, self.loglik = self.spec.formula, self.estimates.loglik
        self.as_nlme = self.spec.inference == "nlme"

    @cached_property
    def pearson(self) -> np.ndarray:
        return self.whiten(self.residual[None])[0]

    @cached_property
    def standardized(self) -> np.ndarray:
        return self.pearson / self.estimates.sigma

    @cached_property
    def cov(self) -> np.ndarray:
        if not self.spec.has_many_weights:
            return self.estimates.cov
        drift = self.satterthwaite.coefficients.drift
        return self.estimates.cov + drift.T @ drift

    @cached_property
    def df(self) -> np.ndarray:
        """Of each coefficient's t test."""
        fit = self.likelihood
        if self.as_nlme:
            return fit.counted_df() if fit.q else np.full(fit.p, fit.n - fit.p)
        return self.satterthwaite.coefficients.df

    @property
    def steps(self) -> np.ndarray:
        """Different groups lie too far apart to pair."""
        grouping, time = self.grouping, self.spec.time
        times = grouping.times
        if time is not None:
            with suppress(InputError):  # Occasions that have names are only ordered.
                times = time_values(label_column(self.design.data, time))[0][grouping.order]
        waits, within = np.diff(times), np.diff(grouping.codes) == 0
        if time is not None and (waits[within] > 0).any():
            waits = waits / np.quantile(waits[within & (waits > 0)], 0.5, method="lower")
        steps = np.floor(waits + 0.51).clip(1, 1e6)  # A wait of 1.5 usual ones counts as a gap.
        steps[~within] = 1 + np.bincount(grouping.codes[1:], steps * within).max()
        return grouping.unsort(np.r_[0, steps.cumsum()].astype(np.int64))

    def whiten(self, W: np.ndarray) -> np.ndarray:
        """Each row of W, transformed as the errors must be to become independent."""
        ordered = W[:, self.grouping.order]
        return self.grouping.unsort(self.likelihood.whiten(self.estimates.theta, ordered))

    def whitened(self) -> tuple[np.ndarray, None]:
        return self.whiten(self.design.X.T).T, None

    def uncertainty(self, level: float, errors: Errors | None) -> tuple[Any, ...]:
        check_choice("errors, for a GLS or mixed fit,", errors or "classical", ["classical"])
        se = np.sqrt(self.cov.diagonal())
        margin = quantile(level, self.df) * se
        return se, self.df, self.coef - margin, self.coef + margin

    def combinations(self, L: np.ndarray, errors: Errors | None) -> Combinations:
        check_choice("errors, for a GLS or mixed fit,", errors or "classical", ["classical"])
        se = np.sqrt(np.einsum("ij,ij->i", L @ self.cov, L))
        return Combinations(L @ self.coef, se, self.df_of(L), L, self.cov)

    def df_of(self, L: np.ndarray) -> np.ndarray:
        """Of each row of L times the coefficients."""
        if self.as_nlme:
            return np.full(len(L), self.df.min())
        return self.satterthwaite.uncertainty(L).df

    def term_test(
        self, R: np.ndarray, given: list[int], own: list[int], alone: bool
    ) -> list[float]:
        """F and its denominator's df, for what the columns `own` add to the columns `given`.

        `R` holds the coordinates of the model's columns, in any coding, on `basis`. The df depend
        a little on how the hypothesis is written. Here it is as in lmerTest: `alone` makes each
        row hold a single one of the term's coefficients.
        """
        axes, triangle = np.linalg.qr(R[:, given + own])
        corner = triangle[len(given) :, len(given) :]
        L = axes[:, len(given) :].T @ self.basis[1]
        L = np.linalg.solve(corner if alone else np.diag(corner.diagonal()), L)
        F, df = self.satterthwaite.f_test(L, self.coef, self.cov)
        return [F, self.df[own].min() if self.as_nlme else df]

    @cached_property
    def basis(self) -> tuple[np.ndarray, np.ndarray]:
        """The QR decomposition of X."""
        return linalg.qr(self.design.X, mode="economic")

    def mean(self, new: Any) -> tuple[pd.Series, np.ndarray, np.ndarray | None, np.ndarray | None]:
        """At new rows: the mean and X, and Z and the groups' codes if the rows name groups."""
        new = self.design.data.set_axis(self.design.index) if new is None else as_table(new)
        X, random, group = self.design.matrix(new), self.model.random_design, self.spec.group
        mean, Z, codes = X @ self.coef, None, None
        if random is not None and group is not None and group in (*new, *new.index.names):
            Z, labels = random.matrix(new), label_column(new, group)
            codes = self.grouping.labels.get_indexer(np.asarray(labels))
            mean += (Z * self.estimates.random_effects[codes]).sum(axis=1)
            mean[labels.isna().to_numpy()] = np.nan
            if (unseen := (codes < 0) & ~np.isnan(mean)).any():
                raise InputError(
                    f"The fit has not seen {group} {listing(labels[unseen].unique())}. "
                    f"For a new group, leave out the column {group!r} to get the population mean."
                )
        return pd.Series(mean, new.index, name="fit"), X, Z, codes

    def predict(self, new: Any, interval: Interval, level: float, weights: Weights) -> pd.DataFrame:
        check_choice("interval, for a GLS or mixed fit,", interval, ["confidence"])
        mean, X, Z, codes = self.mean(new)
        if self.as_nlme:
            variance = self.likelihood.prediction(self.estimates.theta, X, Z, codes)[1]
            df = self.df.min()
        else:
            found = self.satterthwaite.uncertainty(X, Z, codes)
            variance, df = found.variance, found.df
        margin = quantile(level, df) * np.sqrt(variance)
        return pd.DataFrame({"fit": mean, "lower": mean - margin, "upper": mean + margin})

    def statistics(self) -> dict[str, Any]:
        return {"sigma": self.estimates.sigma, "method": "REML" if self.restricted else "ML"}

    def counterpart(self, other: Fit) -> Fit:
        if not isinstance(other, LinearFit):
            return other
        design, n, reml = other.design, len(other.design.y), self.restricted
        if design.weights is not None:
            raise InputError("A weighted fit is not nested in a fit from rk.gls or rk.lmm.")
        errors = Independent(group_rows(None, np.arange(n)))
        plain = Likelihood(design.X, design.y, np.zeros((n, 0)), np.zeros(n, int), errors, reml)
        return MixedFit(Model(Specification(design.formula, reml), design, None, plain))

    def comparison(self, fits: Sequence[Self]) -> pd.DataFrame:
        tests = [{}, *(_likelihood_ratio(small, large) for small, large in pairwise(fits))]
        rows = [
            {"parameters": fit.parameters, **fit.information(), **test}
            for fit, test in zip(fits, tests, strict=True)
        ]
        return pd.DataFrame(rows, [fit.formula for fit in fits]).drop(columns="aicc")


def _likelihood_ratio(small: MixedFit, large: MixedFit) -> dict[str, float]:
    df, chi2 = large.parameters - small.parameters, 2 * (large.loglik - small.loglik)
    if not df:
        raise InputError(f"The fits have equally many parameters, so there is no test. {USE_AIC}")
    if not _covariance_nested(small, large) or chi2 < -2e-3:
        raise InputError(f"The fits' covariance models are not nested. {USE_AIC}")
    test = {"df": df, "chi2": (chi2 := max(chi2, 0))}
    plain = chdtrc(df, chi2)
    if small.as_nlme or large.as_nlme:
        return test | {"p": plain}
    # A random intercept that only takes over from compound symmetry is not new.
    replaced = small.spec.correlation == "compound" != large.spec.correlation
    if large.likelihood.q > small.likelihood.q + replaced:
        # A variance cannot be negative, so half the time one parameter has nothing to add.
        fewer = chdtrc(df - 1, chi2) if df > 1 else 0
        return test | {"p_chi2": plain, "p": 1.0 if chi2 < 1e-6 else (plain + fewer) / 2}
    if small.likelihood.size == large.likelihood.size:
        F, df_resid = _fixed_effects_test(small, large)
        return test | {"p_chi2": plain, "F": F, "df_resid": df_resid, "p": fdtrc(df, df_resid, F)}
    return test | {"p": plain}


def _fixed_effects_test(small: MixedFit, large: MixedFit) -> tuple[float, float]:
    """The F test, by REML, of the extra terms. With few groups chi-squared rejects too often."""
    ml = large.likelihood
    restricted = Likelihood(ml.X, ml.y, ml.Z, ml.strata, ml.correlation, reml=True)
    fit = MixedFit(replace(large.model, likelihood=restricted))
    basis, factor = large.basis
    inner = linalg.solve_triangular(factor, basis.T @ small.design.X)
    extra = np.linalg.qr(inner, "complete")[0][:, small.rank :]
    return fit.satterthwaite.f_test(extra.T, fit.coef, fit.cov)


def _covariance_nested(small: MixedFit, large: MixedFit) -> bool:
    inner, outer = small.spec, large.spec
    Z, wider = (fit.grouping.unsort(fit.likelihood.Z.T).T for fit in (small, large))
    if (inner.correlation or Z.size) and inner.group != outer.group:
        return False
    if inner.variance is not None:
        both = [fit.grouping.unsort(fit.likelihood.strata) for fit in (small, large)]
        strata = np.unique(both, axis=1)
        if strata.shape[1] > len(np.unique(strata[1])):
            return False
    ones = np.ones((len(Z), 1))
    if outer.correlation == "unstructured":
        return spans(np.hstack([wider, ones]), Z) or outer.variance is not None
    if inner.correlation == "compound" and outer.correlation != "compound":
        return spans(wider, np.hstack([Z, ones]))
    if outer.correlation == "compound":
        wider = np.hstack([wider, ones])
    return inner.correlation in (None, outer.correlation) and spans(wider, Z)
