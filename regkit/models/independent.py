"""The `Fit` of a linear model, and of a generalized linear one."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from regkit.common.arguments import check_choice
from regkit.common.messages import rows_named
from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.formula.encoding import Products
from regkit.models import bridge, criteria, foreign
from regkit.models.covariance import (
    LEVERAGE_POWERS,
    Combinations,
    Covariance,
    Errors,
    clustered,
    f_tail,
    quantile,
    white,
)
from regkit.models.estimability import new_rows
from regkit.models.families import Family, NegativeBinomial
from regkit.models.interface import Fit, Interval, Weights
from regkit.models.irls import GlmSolution, fit_glm
from regkit.models.least_squares import PERFECT, LeastSquares, least_squares
from regkit.models.profile_limits import profile_limits
from regkit.models.theta import largest_theta


def _from_solution(name: str) -> Any:
    """An attribute that the fit's solution computes when it is first asked for."""
    return property(attrgetter(f"solution.{name}"))


class IndependentFit(Fit):
    """A fit to independent cases. It solves a least squares problem, ``solution.working``."""

    description = "a linear or logistic fit, such as rk.lm or rk.glm returns"
    solution: LeastSquares | GlmSolution
    working_name: str  # Of that problem's response.
    df: float  # Of the estimate of sigma; infinite if there is none.

    loglik = _from_solution("loglik")
    standardized = _from_solution("standardized")
    leverage = _from_solution("leverage")
    cooks = _from_solution("cooks")

    def __init__(self, results: Any, design: Design, solution: Any) -> None:
        self.results, self.design, self.solution = results, design, solution
        self.formula, self.coef, self.rank = design.formula, solution.coef, solution.rank
        self.parameters = self.rank + (self.dispersion is None)
        self.errors = bridge.errors_of(results, self.dispersion is None)

    @abstractmethod
    def refitter(self, X: np.ndarray | Products) -> Callable[[list[int]], Any]:
        """A function that solves the model with some columns of X, a coding of its matrix."""

    @abstractmethod
    def tests(self, labels: list[str], df: Sequence[float], gain: Sequence[float]) -> pd.DataFrame:
        """A test of each fall in deviance, and then any row that they are tested against."""

    def whitened(self) -> tuple[np.ndarray, np.ndarray | None]:
        root = self.solution.working.root_weights
        return (self.design.X if root is None else self.design.X * root[:, None]), root

    def covariance(self, errors: Errors | None = None) -> Covariance:
        """The kind asked for, or else the one that the fit was made with."""
        check_choice("errors", "classical" if errors is None else errors, get_args(Errors))
        kind, linear, results = errors or self.errors, self.solution.working, self.results
        df, variance = self.df, self.solution.sigma**2
        if kind == "classical":
            return Covariance(kind, linear, None, df, df, variance)
        if kind in LEVERAGE_POWERS:
            # Computed here, because for a logistic fit statsmodels gives HC0 under all four names.
            if LEVERAGE_POWERS[kind] and (alone := linear.leverage == 1).any():
                raise InputError(
                    f"{kind} is undefined, as leverage is 1 in "
                    f"{rows_named(self.design.index[alone])}. Leave out those rows, or use HC1."
                )
            matrix = white(linear, kind)
        else:
            matrix = bridge.carried_covariance(results, linear)
            if kind.startswith("fixed"):
                df, variance = np.inf, results.scale
            elif np.isfinite(df) or bridge.clusters_of(results)[0]:
                df = bridge.inference_df(results, linear.df)
        # A fit also carries its choice of t or z, which its own summary shows.
        return Covariance(
            kind, linear, matrix, df, df if errors or results.use_t else np.inf, variance
        )

    def uncertainty(self, level: float, errors: Errors | None) -> tuple[Any, ...]:
        covariance = self.covariance(errors)
        se, df = covariance.se, covariance.t_df
        return se, df, self.coef - (margin := quantile(level, df) * se), self.coef + margin

    def combinations(self, L: np.ndarray, errors: Errors | None) -> Combinations:
        return self.covariance(errors).combinations(L, self.coef)

    def predict(self, new: Any, interval: Interval, level: float, weights: Weights) -> pd.DataFrame:
        design, kept, covariance = self.design, self.solution.kept, self.covariance()
        X, index = design.X, design.index
        if new is not None:
            new = design.new_table(foreign.named_columns(self.results, design, new))
            X, index = new_rows(design, self.solution, new), new.index
        center, variance = (X := X[:, kept]) @ self.coef[kept], covariance.variance(X)
        center += design.offset_at(new)
        if interval == "prediction":
            variance += covariance.error_variance / design.new_weights(new, weights)
        margin = quantile(level, covariance.t_df) * np.sqrt(variance)
        columns = {"fit": center, "lower": center - margin, "upper": center + margin}
        return pd.DataFrame(columns, index)

    def comparison(self, fits: Sequence[Self]) -> pd.DataFrame:
        solutions: list[Any] = [fit.solution for fit in fits]
        df = [np.nan, *(large.rank - small.rank for small, large in pairwise(solutions))]
        gain = [np.nan, *(large.gain_over(small) for small, large in pairwise(solutions))]
        table = self.tests([fit.formula for fit in fits], df, gain)[: len(fits)].copy()
        name = self.solution.misfit
        table.insert(0, name, [getattr(solution, name) for solution in solutions])
        table.insert(0, "df_resid", [solution.df for solution in solutions])
        return table

    def robust(self, errors: Any, groups: np.ndarray | None) -> Any:
        """A copy of the results with sandwich errors, for any clusters counted from 0."""
        linear = self.solution.working
        matrix = (
            self.covariance(errors).sandwich
            if groups is None
            else clustered(linear, errors, groups)
        )
        return bridge.with_sandwich(self.results, linear, matrix, errors, groups)

    def with_same_errors(self, other: "IndependentFit") -> Any:
        """The results of another fit to the same rows, with this one's kind of standard errors."""
        if self.errors == "classical":
            return other.results
        if (clusters := bridge.clusters_of(self.results))[0]:
            return other.robust(*clusters)
        return bridge.with_errors_of(self.results, self.errors, other.results)

    def _overall_test(self, gain: float) -> dict[str, float]:
        """Of all the terms, which lower the deviance by `gain`. With sandwich errors, Wald's."""
        X, intercept, covariance = self.design.X, int(self.design.has_intercept), self.covariance()
        with np.errstate(divide="ignore", invalid="ignore"):
            chi2 = np.divide(gain, covariance.error_variance)
        if self.errors != "classical" and not self.is_perfect:
            chi2 = covariance.wald(X[:, :intercept], X)
        F = chi2 / ((df := self.rank - intercept) or np.nan)
        statistic = {"chi2": chi2} if self.dispersion else {"F": F}
        return statistic | {"p": float(f_tail(F, df, covariance.df))}


class LinearFit(IndependentFit):
    """A fit by least squares, weighted or not."""

    description = "a least-squares fit, such as rk.lm('y ~ x', data)"
    solution: LeastSquares
    residual = _from_solution("weighted_residual")

    def __init__(self, results: Any, design: Design, solution: LeastSquares) -> None:
        super().__init__(results, design, solution)
        self.df, self.is_perfect = solution.df, solution.is_perfect
        self.working_name = design.response
        self.residual_name = "Residual" if design.weights is None else "Weighted residual"

    @cached_property
    def fitted(self) -> np.ndarray:  # type: ignore[override]
        fitted, offset = self.solution.fitted, self.design.offset
        return fitted if offset is None else fitted + offset

    def statistics(self) -> dict[str, Any]:
        solution, intercept = self.solution, self.design.has_intercept
        effects = solution.effects[int(intercept) :]
        explained, rss = effects @ effects, np.float64(solution.rss)
        if self.is_perfect and explained <= PERFECT**2 * (solution.effects @ solution.effects):
            explained = np.nan  # There is no variation to explain, only rounding error.
        total = (explained + rss) or np.nan
        return {
            "sigma": solution.sigma,
            "r2": explained / total,
            "adj_r2": criteria.adj_r2(rss, solution.n, self.rank, total, intercept),
            **self._overall_test(explained),
            "deviance": rss,
        }

    def refitter(self, X: np.ndarray | Products) -> Callable[[list[int]], LeastSquares]:
        # Differences between sub-models depend only on the data's coordinates in the fitted space.
        coordinates = self.solution.coordinates(X)
        return lambda columns: least_squares(coordinates[:, columns], self.solution.effects)

    def tests(self, labels: list[str], df: Sequence[float], gain: Sequence[float]) -> pd.DataFrame:
        return self.variance_table(
            [*labels, "Residuals"], [*df, self.solution.df], [*gain, self.solution.rss]
        )

    def variance_table(
        self, labels: list[str], df: Sequence[float], ss: Sequence[float]
    ) -> pd.DataFrame:
        """Each row tested against the last. A sum of squares that is only rounding error is 0."""
        noise = PERFECT**2 * (self.solution.effects @ self.solution.effects)
        sums = np.where(np.less_equal(ss, noise), 0.0, ss)
        with np.errstate(divide="ignore", invalid="ignore"):
            ms = sums / df
            F = np.append(ms[:-1] / ms[-1], np.nan)
        return pd.DataFrame(
            {"df": df, "ss": sums, "ms": ms, "F": F, "p": f_tail(F, df, df[-1])}, labels
        )


class GeneralizedFit(IndependentFit):
    """A generalized linear model. What depends on its family is in families.py."""

    solution: GlmSolution
    family: Family
    working_name, linear_predictor_name = "Working response", "Linear predictor"
    residual_name, standardized_name = "Deviance residual", "Std. deviance residual"

    fitted = _from_solution("fitted")
    residual = _from_solution("residual")
    pearson = _from_solution("pearson")
    linear_predictor = _from_solution("eta")

    def __init__(self, results: Any, design: Design, solution: GlmSolution) -> None:
        self.family = family = solution.family
        self.dispersion, self.df = (None, solution.df) if family.quasi else (1.0, np.inf)
        super().__init__(results, design, solution)
        self.estimates_theta = isinstance(family, NegativeBinomial) and family.estimated
        self.parameters += self.estimates_theta
        self.link, self.is_perfect = family.link, solution.is_perfect
        self.family_name, self.fitted_name = family.name, family.fitted_name
        self.bounds, self.ratio_of = family.bounds, family.ratio_of
        if design.offset is not None and family.link == "log":
            self.ratio_of = "rate"
        self.description = f"a {family.name} fit"

    @cached_property
    def binary(self) -> bool:
        return self.family.has_trials and bool(np.isin(self.design.y, (0, 1)).all())

    @property
    def response_name(self) -> str:
        design = self.design
        if self.binary:
            return f"P({design.response} = {1 if design.event is None else design.event})"
        return "Proportion of successes" if design.outcome.function == "cbind" else design.response

    def uncertainty(self, level: float, errors: Errors | None) -> tuple[Any, ...]:
        se, df, *limits = super().uncertainty(level, errors)
        classical = (errors or self.errors) == "classical"
        return se, df, *(profile_limits(self.solution, level) if classical else limits)

    def predict(self, new: Any, interval: Interval, level: float, weights: Weights) -> pd.DataFrame:
        if interval == "prediction":
            raise InputError(
                "A prediction interval needs a linear fit. For the probability or the mean count, "
                "use interval='confidence'."
            )
        return super().predict(new, interval, level, weights).apply(self.family.mean, raw=True)

    def statistics(self) -> dict[str, Any]:
        solution, null = self.solution, self.solution.null(self.design.has_intercept)
        fall, spread = max(null.deviance - solution.deviance, 0), {}
        constant = self.design.has_intercept and np.ptp(solution.y) == 0 == np.ptp(solution.offset)
        if self.family.quasi:
            spread["dispersion"] = solution.sigma**2
        elif isinstance(self.family, NegativeBinomial):
            finite = self.family.theta < largest_theta(self.design.y)
            spread["theta"] = self.family.theta if finite else np.inf
        return {
            "r2": np.nan if constant or not null.deviance else fall / null.deviance,
            **spread,
            **self._overall_test(fall),
            "deviance": solution.deviance,
            "null_deviance": null.deviance,
            "pearson": solution.pearson @ solution.pearson,
        }

    def refitter(self, X: np.ndarray | Products) -> Callable[[list[int]], GlmSolution]:
        X, y, weights = X[:], self.design.y, self.design.weights
        return lambda columns: fit_glm(X[:, columns], y, weights, self.family, self.design.offset)

    def tests(self, labels: list[str], df: Sequence[float], gain: Sequence[float]) -> pd.DataFrame:
        if self.family.quasi:
            F = np.divide(gain, np.where(np.greater(df, 0), df, np.nan)) / self.solution.sigma**2
            return pd.DataFrame({"df": df, "F": F, "p": f_tail(F, df, self.df)}, labels)
        p = np.where(np.greater(df, 0), chdtrc(df, gain), np.nan)
        return pd.DataFrame({"df": df, "chi2": gain, "p": p}, labels)

    def comparison(self, fits: Sequence[Self]) -> pd.DataFrame:
        for small, large in pairwise(fits):
            if small.family != large.family and not large.estimates_theta:
                raise InputError(
                    "The smaller fit has another family or link than the larger, so no test "
                    "applies. Compare their AIC with rk.model_table instead."
                )
        if not self.estimates_theta:
            return super().comparison(fits)
        # Each fit has its own theta, so their deviances are not on one scale.
        loglik = [fit.loglik for fit in fits]
        df = np.diff([fit.parameters for fit in fits], prepend=np.nan)
        gain = np.diff(loglik, prepend=np.nan).clip(0) * 2
        table = self.tests([fit.formula for fit in fits], df.tolist(), gain.tolist())
        # The Poisson is at the edge of theta's range, so half the time theta adds nothing.
        edge = np.array([False, *(a.family_name != b.family_name for a, b in pairwise(fits))])
        table["p"] = table["p"].mask(edge, (table["p"] + np.nan_to_num(chdtrc(df - 1, gain))) / 2)
        thetas = [getattr(fit.family, "theta", np.inf) for fit in fits]
        own = {"df_resid": [fit.solution.df for fit in fits], "theta": thetas, "loglik": loglik}
        return pd.concat([pd.DataFrame(own, table.index), table], axis=1)
