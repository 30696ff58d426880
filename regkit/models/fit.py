"""`Fit`, the one interface to a fitted model, and `as_fit`, which makes one of a user's results.

A public function converts its argument once. What differs between kinds of fit is an attribute or
a method here, or of `MixedFit` in mixed/fit.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Protocol, Self, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from regkit.common.messages import rows_named
from regkit.errors import InputError, InputTypeError
from regkit.formula.design import Design, build_design, read_weights
from regkit.models import bridge, criteria
from regkit.models.covariance import LEVERAGE_POWERS, Covariance, Errors, f_tail, quantile, white
from regkit.models.estimability import new_rows
from regkit.models.irls import GlmSolution, fit_glm
from regkit.models.least_squares import PERFECT, LeastSquares, least_squares
from regkit.models.profile_limits import profile_limits

Interval = Literal["confidence", "prediction"]
Weights = str | ArrayLike | None


class Results(Protocol):
    """What a user holds: the result of `lm`, `glm`, `gls` or `lmm`, or of statsmodels' `fit`."""

    @property
    def params(self) -> Any: ...


class Fit(ABC):
    """A fitted model of any kind. Arrays have a value for each case used, or for each column."""

    design: Design
    coef: np.ndarray  # NaN for an aliased column.
    rank: int
    parameters: int  # All that was estimated: coefficients, variances and correlations.

    description: str  # How an error message speaks of this kind of fit.
    family_name = "gaussian"
    errors = "classical"  # Or the cov_type that it was made with, such as "HC3".
    restricted = False  # Whether the likelihood is REML's.
    is_perfect = False  # Whether the residuals that estimate sigma are only rounding error.
    dispersion: float | None = None  # If the family fixes it, and so no sigma is estimated.
    bounds = (-np.inf, np.inf)  # Of the response.
    ratio_of: str | None = None  # What exp(coefficient) multiplies, if there is a link.
    series: np.ndarray | None = None  # Each case's group, if the model has correlated errors.
    fitted_name = linear_predictor_name = "Fitted value"
    residual_name, standardized_name = "Residual", "Standardized residual"

    @property
    @abstractmethod
    def loglik(self) -> float: ...

    @property
    @abstractmethod
    def fitted(self) -> np.ndarray:
        """The mean, without any random effects."""

    @property
    @abstractmethod
    def residual(self) -> np.ndarray:
        """Allowing for any weights."""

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
    def formula(self) -> str:
        return self.design.formula

    @property
    def linear_predictor(self) -> np.ndarray:
        return self.fitted

    @property
    def pearson(self) -> np.ndarray:
        """Residuals that are independent and of equal variance, if the model is right."""
        return self.residual

    @property
    def leverage(self) -> np.ndarray | None:
        return None

    @property
    def cooks(self) -> np.ndarray | None:
        return None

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
        n, k, loglik = (
            len(self.design.y) - self.rank * self.restricted,
            self.parameters,
            self.loglik,
        )
        aic, bic = 2 * k - 2 * loglik, float(np.log(n) * k - 2 * loglik)
        aicc = aic + float(criteria.small_sample_penalty(n, k))
        return {"loglik": loglik, "aic": aic, "aicc": aicc, "bic": bic}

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


class IndependentFit(Fit):
    """A fit to independent cases. It solves a least squares problem, ``solution.working``."""

    description = "a linear or logistic fit, such as rk.lm or rk.glm returns"
    solution: LeastSquares | GlmSolution
    working_name: str  # Of that problem's response.
    df: float  # Of the estimate of sigma; infinite if there is none.

    def __init__(self, results: Any, design: Design, solution: Any) -> None:
        self.results, self.design, self.solution = results, design, solution
        self.coef, self.rank = solution.coef, solution.rank
        self.parameters = self.rank + (self.dispersion is None)
        self.errors = bridge.errors_of(results, self.dispersion is None)

    @abstractmethod
    def refitter(self) -> Callable[[list[int]], Any]:
        """A function that solves the model with only some of its columns."""

    @abstractmethod
    def tests(self, labels: list[str], df: Sequence[float], gain: Sequence[float]) -> pd.DataFrame:
        """A test of each fall in deviance, and then any row that they are tested against."""

    @property
    def loglik(self) -> float:
        return np.inf if self.is_perfect else self.solution.loglik

    @property
    def fitted(self) -> np.ndarray:
        return self.solution.fitted

    @property
    def standardized(self) -> np.ndarray:
        return self.solution.standardized

    @property
    def leverage(self) -> np.ndarray:
        return self.solution.leverage

    @property
    def cooks(self) -> np.ndarray:
        return self.solution.cooks

    def covariance(self, errors: Errors | None = None) -> Covariance:
        """The kind asked for, or else the one that the fit was made with."""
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
            elif np.isfinite(df):
                df = bridge.inference_df(results)
        # A fit also carries its choice of t or z, which its own summary shows.
        return Covariance(
            kind, linear, matrix, df, df if errors or results.use_t else np.inf, variance
        )

    def uncertainty(self, level: float, errors: Errors | None) -> tuple[Any, ...]:
        covariance = self.covariance(errors)
        se, df = covariance.se, covariance.t_df
        return se, df, self.coef - (margin := quantile(level, df) * se), self.coef + margin

    def predict(self, new: Any, interval: Interval, level: float, weights: Weights) -> pd.DataFrame:
        design, kept, covariance = self.design, self.solution.kept, self.covariance()
        X, index = design.X, design.index
        if new is not None:
            new = design.new_table(bridge.named_columns(self.results, design, new))
            X, index = new_rows(design, self.solution, new), new.index
        center, variance = (X := X[:, kept]) @ self.coef[kept], covariance.variance(X)
        if interval == "prediction":
            variance += covariance.error_variance / self.new_weights(new, weights)
        margin = quantile(level, covariance.t_df) * np.sqrt(variance)
        columns = {"fit": center, "lower": center - margin, "upper": center + margin}
        return pd.DataFrame(columns, index)

    def new_weights(self, new: pd.DataFrame | None, weights: Weights) -> np.ndarray:
        """The weights of new cases, which set the width of their prediction intervals."""
        if self.dispersion:
            raise InputError(
                "A prediction interval needs a linear fit. For the probability or the mean count, "
                "use interval='confidence'."
            )
        if weights is None and new is not None and self.design.weights is not None:
            raise InputError(
                "A prediction interval from a weighted fit needs the new cases' weights, on the "
                "scale of those fitted. Pass them as weights=."
            )
        if weights is None:
            weights = 1.0 if self.design.weights is None else self.design.weights
        values = read_weights(weights, self.design.data if new is None else new)
        if values is None or (values <= 0).any():
            raise InputError("The new cases' weights must all be positive.")
        return values

    def comparison(self, fits: Sequence[Self]) -> pd.DataFrame:
        solutions: list[Any] = [fit.solution for fit in fits]
        df = [np.nan, *(large.rank - small.rank for small, large in pairwise(solutions))]
        gain = [np.nan, *(large.gain_over(small) for small, large in pairwise(solutions))]
        table = self.tests([fit.formula for fit in fits], df, gain)[: len(fits)].copy()
        name = self.solution.misfit
        table.insert(0, name, [getattr(solution, name) for solution in solutions])
        table.insert(0, "df_resid", [solution.df for solution in solutions])
        return table

    def _overall_wald(self) -> float:
        X = self.design.X
        return self.covariance().wald(X[:, : int(self.design.has_intercept)], X)


class LinearFit(IndependentFit):
    """A fit by least squares, weighted or not."""

    description = "a least-squares fit, such as rk.lm('y ~ x', data)"
    solution: LeastSquares

    def __init__(self, results: Any, design: Design, solution: LeastSquares) -> None:
        super().__init__(results, design, solution)
        self.df, self.is_perfect = solution.df, solution.is_perfect
        self.working_name = design.response
        self.residual_name = "Residual" if design.weights is None else "Weighted residual"

    @property
    def residual(self) -> np.ndarray:
        return self.solution.weighted_residual

    def whitened(self) -> tuple[np.ndarray, np.ndarray | None]:
        if (weights := self.design.weights) is None:
            return self.design.X, None
        return self.design.X * np.sqrt(weights)[:, None], np.sqrt(weights)

    def statistics(self) -> dict[str, Any]:
        solution, intercept = self.solution, self.design.has_intercept
        effects = solution.effects[int(intercept) :]
        explained, rss, df = effects @ effects, np.float64(solution.rss), len(effects)
        if self.is_perfect and explained <= PERFECT**2 * (solution.effects @ solution.effects):
            explained = np.nan  # There is no variation to explain, only rounding error.
        with np.errstate(divide="ignore", invalid="ignore"):
            total, variance = explained + rss, rss / solution.df
            robust = self.errors != "classical" and rss
            F = np.divide(self._overall_wald() if robust else explained / variance, df)
            r2 = explained / total
        return {
            "sigma": variance**0.5,
            "r2": r2,
            "adj_r2": criteria.adj_r2(rss, solution.n, self.rank, total, intercept),
            "F": F,
            "p": float(f_tail(F, df, self.covariance().df)),
            "deviance": rss,
        }

    def refitter(self) -> Callable[[list[int]], LeastSquares]:
        # Differences between sub-models depend only on the data's coordinates in the fitted space.
        coordinates = self.solution.coordinates(self.design.X)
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

    def with_same_errors(self, other: Results) -> Any:
        """Another linear fit to the same rows, given this one's kind of standard errors."""
        if self.errors == "classical":
            return other
        return bridge.with_errors_of(self.results, self.errors, other)


class GeneralizedFit(IndependentFit):
    """A generalized linear model. What depends on its family is in families.py."""

    solution: GlmSolution
    dispersion, df = 1.0, np.inf
    working_name, linear_predictor_name = "Working response", "Linear predictor"
    residual_name, standardized_name = "Deviance residual", "Std. deviance residual"

    def __init__(self, results: Any, design: Design, solution: GlmSolution) -> None:
        super().__init__(results, design, solution)
        self.family = family = solution.family
        self.family_name, self.fitted_name = family.name, family.fitted_name
        self.bounds, self.ratio_of = family.bounds, family.ratio_of
        self.description = f"a {family.name} fit"

    @property
    def residual(self) -> np.ndarray:
        return self.solution.residual

    @property
    def pearson(self) -> np.ndarray:
        return self.solution.pearson

    @property
    def linear_predictor(self) -> np.ndarray:
        return self.solution.eta

    @cached_property
    def binary(self) -> bool:
        return self.family.has_trials and bool(np.isin(self.design.y, (0, 1)).all())

    @property
    def response_name(self) -> str:
        design = self.design
        if self.binary:
            return f"P({design.response} = {1 if design.event is None else design.event})"
        return "Proportion of successes" if design.outcome.function == "cbind" else design.response

    def whitened(self) -> tuple[np.ndarray, np.ndarray | None]:
        solution = self.solution
        variance = self.family.gap_and_variance(solution.y, solution.eta)[1]
        root = np.sqrt(solution.weights * variance)
        return self.design.X * root[:, None], root

    def uncertainty(self, level: float, errors: Errors | None) -> tuple[Any, ...]:
        se, df, *limits = super().uncertainty(level, errors)
        classical = (errors or self.errors) == "classical"
        return se, df, *(profile_limits(self.solution, level) if classical else limits)

    def predict(self, new: Any, interval: Interval, level: float, weights: Weights) -> pd.DataFrame:
        return self.family.mean(super().predict(new, interval, level, weights))

    def statistics(self) -> dict[str, Any]:
        solution, null = self.solution, self.solution.null(self.design.has_intercept)
        fall, df = max(null.deviance - solution.deviance, 0), null.df - solution.df
        chi2 = fall if self.errors == "classical" else self._overall_wald()
        constant = self.design.has_intercept and np.ptp(solution.y) == 0
        return {
            "r2": np.nan if constant or not null.deviance else fall / null.deviance,
            "chi2": chi2,
            "p": chdtrc(df, chi2) if df else np.nan,
            "deviance": solution.deviance,
            "null_deviance": null.deviance,
            "pearson": solution.pearson @ solution.pearson,
        }

    def refitter(self) -> Callable[[list[int]], GlmSolution]:
        X, y, weights = self.design.X, self.design.y, self.design.weights
        return lambda columns: fit_glm(X[:, columns], y, weights, self.family)

    def tests(self, labels: list[str], df: Sequence[float], gain: Sequence[float]) -> pd.DataFrame:
        p = np.where(np.greater(df, 0), chdtrc(df, gain), np.nan)
        return pd.DataFrame({"df": df, "chi2": gain, "p": p}, labels)


def is_results(given: object) -> TypeGuard[Results]:
    """For functions that take either a fit or a column of numbers."""
    return hasattr(given, "params") and not isinstance(given, pd.Series | pd.DataFrame)


def as_fit(results: Results | Fit) -> Fit:
    """The `Fit` behind whatever the user has fitted."""
    if isinstance(fit := getattr(results, "_fit", results), Fit):  # `gls` and `lmm` keep theirs.
        return fit
    design, solution = bridge.solved(results)
    if isinstance(solution, GlmSolution):
        return GeneralizedFit(results, design, solution)
    return LinearFit(results, design, solution)


def _of_kind(kind: Any, results: Results | Fit, method: str, way_out: str = "") -> Any:
    fit = as_fit(results)
    if not isinstance(fit, kind):
        message = f"rk.{method} needs {kind.description}, not {fit.description}. {way_out}"
        raise InputTypeError(message.strip())
    return fit


def independent_fit(results: Results | Fit, method: str, way_out: str = "") -> IndependentFit:
    """As `as_fit`, for a function of regkit that needs independent cases."""
    return _of_kind(IndependentFit, results, method, way_out)


def linear_fit(results: Results | Fit, method: str, way_out: str = "") -> LinearFit:
    """As `as_fit`, for a function of regkit that needs least squares."""
    return _of_kind(LinearFit, results, method, way_out)


def design_from(formula: str | Results | Fit, data: Any, weights: Any, method: str) -> Design:
    """The design of a formula with its data, or of a least-squares fit given in their place."""
    if isinstance(formula, str):
        return build_design(formula, data, weights)
    if data is not None or weights is not None:
        raise InputTypeError(
            f"rk.{method} takes a formula and then its data, or a fit alone. "
            "Give other options by name."
        )
    return linear_fit(formula, method).design
