"""What a linear or generalized linear fit shows when it is printed."""

from typing import Any

import numpy as np
import pandas as pd

from regkit.common.display import Summarized, number, p_value
from regkit.models.bridge import clusters_of
from regkit.models.covariance import f_tail
from regkit.models.estimability import aliasing_note
from regkit.models.fit import Fit, as_fit, independent_fit

MEASURES = {
    "sigma": "residual SD",
    "r2": "R²",
    "adj_r2": "adjusted R²",
    "deviance": "deviance",
    "null_deviance": "null deviance",
    "dispersion": "dispersion",
    "theta": "theta",
    "aic": "AIC",
    "bic": "BIC",
}


class ShownFit(Summarized):
    """For statsmodels results that regkit made, and for their wrappers."""

    def _notes(self: Any) -> list[str]:
        design = self.model.design
        notes = [aliasing_note(design, self.model.solution)]
        if count := len(design.dropped):
            notes.append(f"Rows left out for a missing value or zero weight: {count}.")
        return [note for note in notes if note]

    def _summary(self: Any) -> list[str | pd.DataFrame]:
        fit = independent_fit(self, "lm")
        design, covariance = fit.design, fit.covariance()
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.where(fit.is_perfect, np.nan, fit.coef / covariance.se)
        columns = {
            "estimate": fit.coef,
            "se": covariance.se,
            "t" if np.isfinite(covariance.t_df) else "z": statistic,
            "p": f_tail(statistic**2, 1, covariance.t_df),
        }
        about = [rows_used(len(design.y), len(design.dropped))]
        if design.event is not None:
            about.append(f"The model is for {fit.response_name}.")
        if fit.errors != "classical":
            about.append(f"Standard errors: {errors_named(fit)}.")
        if np.isfinite(covariance.t_df) and covariance.t_df != fit.solution.df:
            about.append(f"The tests have {covariance.t_df:g} df.")
        if fit.is_perfect:
            about.append("The fit is perfect, so there are no tests.")
        values = measures(fit)
        overall = [f"{MEASURES[name]} {number(values[name])}" for name in values if name != "bic"]
        parts = [
            f"{kind_of(self)}: {fit.formula}",
            " ".join(about),
            pd.DataFrame(columns, design.columns),
            f"Residual df {fit.solution.df}, {', '.join(overall)}.".replace(", .", "."),
            _overall_test(fit),
            aliasing_note(design, fit.solution),
        ]
        return [part for part in parts if part is not None]


def rows_used(n: int, dropped: int) -> str:
    left_out = f"; {dropped:,} dropped for a missing value or zero weight" if dropped else ""
    return f"{n:,} rows used{left_out}."


def errors_named(fit: Any, errors: str | None = None) -> str:
    """Such as "HC3" or "HC3, 27 clusters"."""
    if (kind := errors or fit.errors) != "cluster":
        return kind
    form, groups = clusters_of(fit.results)  # statsmodels allows two columns of them.
    count = " and ".join(str(len(set(labels))) for labels in np.atleast_2d(np.asarray(groups).T))
    return ", ".join(filter(None, [form, f"{count} clusters"]))


def kind_of(results: Any) -> str:
    """Such as "Linear model" or "Binomial model, logit link"."""
    fit = as_fit(results)
    if fit.link != "identity":
        name = fit.family_name.replace("_", " ").capitalize()
        return f"{name} model, {fit.link} link"
    if fit.series is not None:
        kind = "Mixed model" if len(results.random_sd) else "GLS"
        return f"{kind}, {'REML' if fit.restricted else 'ML'}"
    return "Linear model" if fit.design.weights is None else "Weighted linear model"


def measures(fit: Fit) -> dict[str, float]:
    """The usual measures of how well this kind of model fits, where they are defined."""
    values = fit.statistics() | ({} if fit.is_perfect else fit.information())
    values.pop("deviance" if "sigma" in values else "r2", None)
    return {name: values[name] for name in MEASURES if np.isfinite(values.get(name, np.nan))}


def _overall_test(fit: Fit) -> str | None:
    values = fit.statistics()
    if fit.is_perfect or np.isnan(values["p"]):
        return None
    name, p = "F" if "F" in values else "chi2", p_value(values["p"])
    df = fit.rank - fit.design.has_intercept
    return (
        f"Test of all terms ({df} df): {name} = {values[name]:.2f}, p {'= ' * ('<' not in p)}{p}."
    )
