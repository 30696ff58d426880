"""Regression for yes-or-no outcomes, proportions and counts, as statsmodels results."""

from typing import Any

import numpy as np
from statsmodels.base.wrapper import populate_wrapper
from statsmodels.genmod import families
from statsmodels.genmod import generalized_linear_model as statsmodels_glm

from regkit.common.arguments import check_choice, check_share, in_place_of
from regkit.common.messages import listing, rows_named, warn
from regkit.errors import InputError
from regkit.formula.design import Design, build_design
from regkit.formula.parsing import RandomEffectsError
from regkit.models.bridge import FormulaResults, KnownRank, attach
from regkit.models.criteria import information
from regkit.models.estimability import labelled_arrays, solve_glm
from regkit.models.families import Family, FamilyName, LinkName, NegativeBinomial, family_of
from regkit.models.fit import Weights, independent_fit
from regkit.models.irls import GlmSolution
from regkit.models.margins import margins
from regkit.models.profile_limits import profile_limits
from regkit.models.summary import ShownFit
from regkit.models.theta import ThetaLikelihood, largest_theta

OFFSET = "Write it in the formula, as in 'y ~ x + offset(log(t))'."


@in_place_of(offset=OFFSET, exposure=OFFSET)
def glm(
    formula: str,
    data: Any,
    family: FamilyName = "binomial",
    weights: Weights = None,
    *,
    link: LinkName | None = None,
) -> statsmodels_glm.GLMResultsWrapper:
    """Fit a logistic regression, or another model for proportions or counts.

    The model is log(p / (1 - p)) = x'b for a probability, or log(mean) = x'b for a count.
    For a rate, add ``offset(log(t))`` to the formula: then log(mean / t) = x'b.

    Parameters
    ----------
    formula : str
        A binomial response is 0 and 1, booleans, two labels, a proportion, or
        ``cbind(successes, failures)``. Of two labels, "yes" is modelled, or else the second
        level; the fit's ``event`` and its summary say which.
    data : DataFrame or dict
    family : {"binomial", "poisson", "quasibinomial", "quasipoisson", "negative_binomial"}
        A quasi family multiplies the variance by a dispersion, Pearson's chi-squared / df, which
        is the fit's ``scale``. It has t and F tests, and no likelihood or AIC. The negative
        binomial's variance is mean + mean² / ``theta``, and theta is estimated.
    weights : str, array or Series, optional
        The number of trials behind each proportion.
    link : {"logit", "probit", "cloglog"}, optional
        For a probability p: log(p / (1 - p)), which is the default; the normal quantile of p; or
        log(-log(1 - p)). Counts have the "log" link.

    Returns
    -------
    statsmodels GLM results
        Its ``conf_int()`` gives profile likelihood intervals.

    Raises
    ------
    SeparationError
        If a coefficient has no finite estimate. The message names the terms.

    See Also
    --------
    coefficients, anova, log_effects

    References
    ----------
    McCullagh and Nelder (1989), Generalized Linear Models; as cited by R's ``?glm``.
    R's ``?MASS::glm.nb``.

    Examples
    --------
    >>> import regkit as rk
    >>> doses = {"dose": [0, 1], "died": [2, 8], "lived": [8, 2]}
    >>> rk.glm("cbind(died, lived) ~ dose", doses).params.round(3).to_dict()
    {'Intercept': -1.386, 'dose': 2.773}
    """
    rules = family_of(family, link)
    return fit_generalized(glm_design(formula, data, weights, rules), rules)


def glm_design(formula: str, data: Any, weights: Weights, rules: Family) -> Design:
    """The design of a formula whose response must suit a family."""
    try:
        design = build_design(formula, data, weights, binomial=rules.has_trials, offsets=True)
    except RandomEffectsError:
        raise InputError(
            "Random effects such as (1 | group) are not supported in logistic or Poisson models. "
            "Add the group as a factor, as in 'y ~ x + factor(group)', or use statsmodels' GEE."
        ) from None
    if (bad := rules.impossible(design.y, design.weights)).any():
        raise InputError(
            f"{design.response} is {listing(np.unique(design.y[bad]).round(4), 3)} in "
            f"{rows_named(design.index[bad])}. A {rules.name} response must be {rules.response}."
        )
    return design


def fit_generalized(design: Design, family: Family) -> statsmodels_glm.GLMResultsWrapper:
    """The statsmodels results for a design."""
    solution, options = solve_glm(design, family.afresh()), {}
    y, X = labelled_arrays(design, solution)
    if isinstance(solution.family, NegativeBinomial):
        options["alpha"] = 1 / solution.family.theta
        if solution.family.theta >= largest_theta(design.y):
            warn(
                f"{design.response} varies no more than Poisson counts do, so theta has no finite "
                "estimate and this is the Poisson fit. Use family='poisson'."
            )
    name, link, _ = family.in_statsmodels
    theirs = getattr(families, name)(getattr(families.links, link)(), **options)
    model = GLM(y, X, family=theirs, offset=design.offset, var_weights=design.weights, solved=True)
    attach(model, design, solution)
    return model.fit()


class GLM(KnownRank, statsmodels_glm.GLM):
    """Gives statsmodels our solution, also when it is fitted again with another ``cov_type``."""

    solution: GlmSolution

    def fit(
        self,
        *args: Any,
        cov_type: Any = "nonrobust",
        cov_kwds: dict | None = None,
        use_t: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        errors = {"cov_type": cov_type, "cov_kwds": cov_kwds, "use_t": use_t}
        if args or kwargs or not hasattr(self, "solution"):  # Another model, or other data.
            return super().fit(*args, **errors, **kwargs)
        solution, kept = self.solution, self.solution.kept
        self.mu, self.weights = solution.fitted, solution.working.weights
        self.scale = float(solution.sigma**2)
        if use_t is None and solution.family.quasi:
            errors["use_t"] = True
        covariance = solution.working.unscaled_covariance[np.ix_(kept, kept)]
        results = GLMResults(self, solution.coef[kept], covariance, self.scale, **errors)
        if cov_type.upper().startswith("HC"):  # statsmodels gives HC0 for all four.
            sandwich = independent_fit(results, "glm").covariance(cov_type.upper())
            results.cov_params_default = sandwich.of_coefficients
        results.method, results.converged = "IRLS", True
        results.mle_settings = {"optimizer": "IRLS"}
        results.fit_history = {"iteration": solution.steps}
        return GLMResultsWrapper(results)


class GLMResults(ShownFit, FormulaResults, statsmodels_glm.GLMResults):
    """Has the full binomial likelihood, and profile intervals."""

    @property
    def event(self) -> Any:
        """The label whose probability is modelled, if the response holds labels."""
        return self.model.design.event

    @property
    def theta(self) -> float:
        """Of a negative binomial fit. statsmodels' alpha is 1 / theta."""
        return self.model.solution.family.theta

    @property
    def theta_se(self) -> float:
        """The standard error of theta; NaN if theta has no finite estimate."""
        solution = self.model.solution
        if self.theta >= largest_theta(solution.y):
            return np.nan
        likelihood = ThetaLikelihood(solution.y, solution.weights)
        return likelihood.slope_and_information(self.theta, solution.fitted)[1] ** -0.5

    @property
    def llf(self) -> float:
        return self.model.solution.loglik

    @property
    def llnull(self) -> float:
        return self.model.solution.null(self.model.design.has_intercept).loglik

    @property
    def null_deviance(self) -> float:
        return self.model.solution.null(self.model.design.has_intercept).deviance

    def llf_scaled(self, scale: float | None = None) -> float:
        return self.llf / (scale or 1)

    def info_criteria(self, crit: str, scale: float | None = None, dk_params: int = 0) -> float:
        """statsmodels would count an intercept that the formula may not have."""
        crit = crit.lower()
        check_choice("crit", crit, ["aic", "bic", "qaic"])
        loglik = self.llf_scaled(scale if crit == "qaic" else 1)
        parameters = independent_fit(self, "glm").parameters + dk_params
        return information(loglik, self.nobs, parameters)[crit.removeprefix("q")]

    @property
    def bic_deviance(self) -> float:
        return self.deviance - self.df_resid * np.log(self.nobs)

    def conf_int(self, alpha: float = 0.05) -> np.ndarray:
        """Profile likelihood intervals; with a robust covariance, Wald's."""
        check_share("alpha", alpha, 0.05)
        if self.cov_type != "nonrobust":
            return super().conf_int(alpha)
        solution = self.model.solution
        return profile_limits(solution, 1 - alpha).T[solution.kept]

    def get_hat_matrix_diag(self, observed: bool = True) -> np.ndarray:
        return self.model.solution.leverage

    get_margeff = margins

    def predict(self, exog: Any = None, transform: bool = True, *args: Any, **kwargs: Any) -> Any:
        """As in statsmodels, with any offset that the formula has."""
        if not args and kwargs.get("offset") is None and kwargs.get("exposure") is None:
            kwargs["offset"] = self.offset_to_predict(exog, transform)
        return super().predict(exog, transform, *args, **kwargs)

    def get_prediction(
        self, exog: Any = None, exposure: Any = None, offset: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        transform = args[0] if args else kwargs.pop("transform", True)
        X, index = self.rows_to_predict(exog, transform)
        if offset is None and exposure is None:
            offset = self.offset_to_predict(exog, transform)
        kwargs.setdefault("row_labels", index)
        prediction = super().get_prediction(X, exposure, offset, False, *args[1:], **kwargs)
        if link := getattr(prediction, "linpred", None):
            covariance = independent_fit(self, "glm").covariance()
            link.var_pred = covariance.variance(self.model.exog if X is None else X)
            slope = self.family.link.inverse_deriv(link.predicted_mean)
            prediction.var_pred = slope**2 * link.var_pred
        return prediction

    def _notes(self) -> list[str]:
        notes = super()._notes()
        if self.cov_type == "nonrobust":
            notes.insert(0, "The intervals are profile likelihood intervals.")
        if hasattr(self, "theta"):
            notes.insert(0, f"Theta is {self.theta:.4g}, with standard error {self.theta_se:.3g}.")
        if self.event is not None:
            response = self.model.design.response
            notes.insert(0, f"The model is for the probability that {response} is {self.event!r}.")
        return notes


class GLMResultsWrapper(ShownFit, statsmodels_glm.GLMResultsWrapper):
    """Labels the arrays. statsmodels' own wrapper would bypass our ``conf_int``."""


populate_wrapper(GLMResultsWrapper, GLMResults)
