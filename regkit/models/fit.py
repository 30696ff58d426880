"""The arrays and the solution behind a fit, whether regkit or statsmodels made it."""

from dataclasses import dataclass
from typing import Any, Protocol

from statsmodels.discrete import discrete_model
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import WLS

from regkit.errors import InputError
from regkit.formula.design import Design, build_design
from regkit.models.bridge import adopt
from regkit.models.glm import solve_glm
from regkit.models.least_squares import LeastSquares, least_squares

LEVERAGE_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


def design_of(fit: Any) -> Design:
    """The design of a fit from `rk.lm`, `rk.glm` or ``statsmodels.formula.api``."""
    _require_plain(fit)
    if not hasattr(fit.model, "design"):
        fit.model.design = adopt(fit, family_of(fit))
    return fit.model.design


def solution_of(fit: Any) -> Any:
    """A `LeastSquares` for a linear fit, or else a `GlmSolution`."""
    design, family = design_of(fit), family_of(fit)
    if not hasattr(fit.model, "solution"):
        fit.model.solution = (
            least_squares(design.X, design.y, design.weights)
            if family == "gaussian"
            else solve_glm(design, family)
        )
    return fit.model.solution


def least_squares_design(fit: Any, method: str) -> Design:
    """The design of a fit, which must be a least-squares one."""
    if is_mixed(fit) or not _is_fitted(fit) or is_glm(fit):
        raise InputError(
            f"rk.{method} needs a least-squares fit, such as rk.lm('y ~ x', data), "
            f"not {_described(fit)}."
        )
    return design_of(fit)


def design_from(formula: Any, data: Any, weights: Any, method: str) -> Design:
    """The design of a formula with its data, or of a least-squares fit given in their place."""
    if isinstance(formula, str):
        return build_design(formula, data, weights)
    if data is not None or weights is not None:
        raise InputError(
            f"rk.{method} takes a formula and then its data, or a fit alone. "
            "Give other options by name."
        )
    return least_squares_design(formula, method)


def is_glm(fit: Any) -> bool:
    """Whether the fit is logistic or Poisson, and not linear."""
    return family_of(fit) != "gaussian"


def is_mixed(fit: Any) -> bool:
    """Whether the fit is from `rk.gls` or `rk.lmm`, which make their own tables."""
    return hasattr(type(fit), "coefficient_table")


def family_of(fit: Any) -> str:
    """One of "gaussian", "binomial" and "poisson"; any other kind of fit is refused."""
    model: Any = getattr(fit, "model", None) if _is_fitted(fit) else None
    if isinstance(model, WLS):
        return "gaussian"
    if isinstance(model, discrete_model.Logit):
        return "binomial"
    if isinstance(model, discrete_model.Poisson):
        return "poisson"
    if isinstance(model, GLM):
        kind = type(model.family), type(model.family.link)
        known = {
            (families.Gaussian, families.links.Identity): "gaussian",
            (families.Binomial, families.links.Logit): "binomial",
            (families.Poisson, families.links.Log): "poisson",
        }
        if kind in known:
            return known[kind]
    raise InputError(f"This needs a fit such as rk.lm or rk.glm returns, not {_described(fit)}.")


def _require_plain(fit: Any) -> None:
    """regkit solves the model afresh, and would silently lose these options of statsmodels."""
    family, results = family_of(fit), getattr(fit, "_results", fit)
    if type(results).__name__.startswith(("Regularized", "L1")) or hasattr(results, "constraints"):
        raise InputError("Penalised and constrained fits are not supported. Use .fit().")
    if family != "gaussian" and results.scale != 1:
        raise InputError(
            "Fits with an estimated dispersion are not supported: read their own .summary(). "
            "Or fit without scale=, and use rk.coefficients(fit, errors='HC3')."
        )


def _is_fitted(fit: Any) -> bool:
    # Asked for params, statsmodels' wrapper would build a Series each time.
    return hasattr(getattr(fit, "_results", fit), "params")


def _described(fit: Any) -> str:
    model = getattr(fit, "model", fit) if _is_fitted(fit) else fit
    if is_mixed(fit):
        return "one from rk.gls or rk.lmm"
    if hasattr(type(fit), "predict") and hasattr(fit, "curve"):
        return "a smoother, which has its own .fitted, .resid and .predict(new)"
    if hasattr(fit, "fit") and hasattr(fit, "exog"):
        return "a model that is not yet fitted: call its .fit()"
    if isinstance(model, GLM):
        family, link = type(model.family).__name__, type(model.family.link).__name__
        return f"a {family} model with the {link} link"
    return f"a {type(model).__name__}"


class Results(Protocol):
    """What a user holds: the result of `lm`, `glm`, `gls` or `lmm`, or of statsmodels' `fit`."""

    @property
    def params(self) -> Any: ...


@dataclass(repr=False, eq=False)
class Fit:
    """A fitted model of any kind. Public functions get one from `as_fit` or `linear_fit`."""

    results: Any
    design: Design

    @property
    def errors(self) -> str:
        """The kind of standard errors that it was made with, such as "classical" or "HC3"."""
        return errors_of(self.results)

    def require_errors(self, allowed: tuple[str, ...], method: str, way_out: str) -> None:
        """Refuse a fit whose covariance denies what a method assumes."""
        require_errors(self.results, allowed, method, way_out)


@dataclass(repr=False, eq=False)
class LinearFit(Fit):
    """A fit by least squares, weighted or not."""

    solution: LeastSquares

    def with_same_errors(self, other: Results) -> Any:
        """Another linear fit to the same rows, given this one's kind of standard errors."""
        return with_errors_of(self.results, other)


def as_fit(results: Results) -> Fit:
    """The `Fit` behind whatever the user has fitted."""
    given: Any = results
    return Fit(given, given.design if is_mixed(given) else design_of(given))


def linear_fit(results: Results, method: str) -> LinearFit:
    """As `as_fit`, for a function of regkit that needs least squares."""
    return LinearFit(results, least_squares_design(results, method), solution_of(results))


def errors_of(fit: Any) -> str:
    """The kind of standard errors that a fit was made with, such as "classical" or "HC3"."""
    kind = "nonrobust" if is_mixed(fit) else getattr(fit, "cov_type", "nonrobust")
    if kind != "nonrobust":
        return kind.upper() if kind.upper() in (*LEVERAGE_POWERS, "HAC") else kind
    fixed = isinstance(getattr(getattr(fit, "model", None), "scaletype", None), float)
    return "fixed scale" if fixed and not is_glm(fit) else "classical"


def with_errors_of(given: Any, fit: Any) -> Any:
    """A linear fit to the same rows as `given`, with the same kind of standard errors."""
    kind = errors_of(given)
    if kind == "classical":
        return fit
    recorded = ("description", "use_t", "adjust_df", "scaling_factor")
    options = {key: value for key, value in given.cov_kwds.items() if key not in recorded}
    if kind.startswith("fixed"):
        options = {"scale": given.scale}
    elif kind not in (*LEVERAGE_POWERS, "HAC"):
        options["df_correction"] = given.cov_kwds["adjust_df"]
    return fit.model.fit(cov_type=kind, cov_kwds=options, use_t=given.use_t)


def require_errors(fit: Any, allowed: tuple[str, ...], method: str, way_out: str) -> None:
    """Refuse a fit whose covariance denies what a method assumes."""
    if (kind := errors_of(fit)) not in allowed:
        raise InputError(f"{method} cannot allow for this fit's {kind} standard errors. {way_out}")
