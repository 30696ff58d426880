"""All use of statsmodels' private or undocumented parts: in reading its fits, and in making ours.

When a new statsmodels breaks regkit, look here. Nothing is written onto a user's model.
"""

import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from statsmodels.base.data import PandasData
from statsmodels.base.model import Results
from statsmodels.regression.linear_model import WLS

from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.models.covariance import LEVERAGE_POWERS
from regkit.models.estimability import new_rows
from regkit.models.least_squares import LeastSquares, spans
from regkit.models.solution import Solution


class Cases(NamedTuple):
    """What a model has kept of the rows that it fitted."""

    weights: np.ndarray  # Times any trials.
    trials: np.ndarray
    positions: np.ndarray  # Where they stood in the user's data.
    missing: pd.Index  # Where the incomplete rows did.
    labels: pd.Index


def cases_of(model: Any) -> Cases:
    trials = np.ones(len(model.endog)) * getattr(model, "n_trials", 1)
    weights = model.weights if isinstance(model, WLS) else getattr(model, "iweights", 1)
    missing = pd.Index(getattr(model.data, "missing_row_idx", []), dtype=int)
    positions = np.delete(np.arange(len(trials) + len(missing)), missing)
    labels = pd.Index(positions) if model.data.row_labels is None else model.data.row_labels
    return Cases(trials * np.asarray(weights, float), trials, positions, missing, labels)


def terms_of(model: Any) -> tuple[Any, dict[str, list[int]], dict[str, list[str]]]:
    """A formula's table; each term's columns; and, the intercept aside, its variables' code."""
    slices, codes = {}, {}
    for term, part in model.data.model_spec.term_slices.items():
        by_patsy = hasattr(term, "name")
        slices[name := term.name() if by_patsy else str(term)] = list(range(part.start, part.stop))
        if name not in ("Intercept", "1"):
            codes[name] = [factor.code if by_patsy else factor.expr for factor in term.factors]
    return model.data.frame, slices, codes


def model_matrix(model: Any, table: pd.DataFrame) -> np.ndarray:
    """A table's rows, coded by the model's own formula engine."""
    X = Results(model, None)._transform_predict_exog(table.reset_index(drop=True))[0]
    return np.asarray(X, dtype=float)


def unwrapped(results: Any) -> Any:
    """Asked for params, statsmodels' wrapper would build a Series each time."""
    return getattr(results, "_results", results)


def is_ours(model: Any) -> bool:
    return isinstance(model.data, FormulaData)


def errors_of(results: Any, has_sigma: bool) -> str:
    """The kind of standard errors that a fit was made with, such as "classical" or "HC3"."""
    if (kind := getattr(results, "cov_type", "nonrobust")) != "nonrobust":
        return kind.upper() if kind.upper() in (*LEVERAGE_POWERS, "HAC") else kind
    fixed = has_sigma and isinstance(getattr(results.model, "scaletype", None), float)
    return "fixed scale" if fixed else "classical"


def carried_covariance(results: Any, linear: LeastSquares) -> np.ndarray:
    """The covariance that a fit was made with, for the coefficients of `linear.basis`."""
    model, to_basis = results.model, linear.r
    if not is_ours(model):  # It keeps aliased columns, and its own order.
        to_basis = linear.coordinates(model.exog[cases_of(model).weights > 0])
    width = to_basis.shape[1]  # A negative binomial's alpha comes after the coefficients.
    return to_basis @ np.asarray(results.cov_params())[:width, :width] @ to_basis.T


def inference_df(results: Any, df: float) -> float:
    """The residual degrees of freedom or, with clusters, one less than their number."""
    return getattr(results, "df_resid_inference", df)


def with_errors_of(given: Any, kind: str, other: Any) -> Any:
    """`other` fitted again with the standard errors of `given`, which are of this `kind`."""
    recorded = ("description", "use_t", "adjust_df", "scaling_factor")
    options = {key: value for key, value in given.cov_kwds.items() if key not in recorded}
    if kind.startswith("fixed"):
        options = {"scale": given.scale}
    elif kind not in (*LEVERAGE_POWERS, "HAC"):
        options["df_correction"] = given.cov_kwds["adjust_df"]
    return other.model.fit(cov_type=kind, cov_kwds=options, use_t=given.use_t)


def with_sandwich(
    given: Any, linear: LeastSquares, sandwich: np.ndarray, kind: str, groups: np.ndarray | None
) -> Any:
    """A copy of the results that carries this covariance, the inverse of `carried_covariance`."""
    results = copy.copy(unwrapped(given))
    model, back = results.model, linear.r_inverse
    if not is_ours(model):
        back = np.linalg.pinv(linear.coordinates(model.exog[cases_of(model).weights > 0]))
    results._cache, results.cov_params_default = {}, back @ sandwich @ back.T
    results.cov_type, words = kind, f"Standard errors are robust ({kind})"
    results.cov_kwds = {"description": words}
    vars(results).pop("df_resid_inference", None)
    if groups is not None:
        results.cov_type, results.n_groups = "cluster", groups.max() + 1
        results.cov_kwds = {"description": f"{words} to clusters", "groups": groups, "form": kind}
        results.df_resid_inference = results.n_groups - 1
    results.use_t = groups is not None or isinstance(model, WLS) or results.use_t
    return type(given)(results) if hasattr(given, "_results") else results


def clusters_of(results: Any) -> tuple[str | None, Any]:
    """Such as "HC3", if `with_sandwich` gave the fit clustered errors; and any clusters' labels."""
    return results.cov_kwds.get("form"), results.cov_kwds.get("groups")


class FormulaData(PandasData):
    """Redirects the statsmodels functions that test terms, such as ``anova_lm`` of one fit."""

    @property
    def model_spec(self) -> None:
        raise InputError(
            "This part of statsmodels cannot read the formula of rk.lm or rk.glm. To test terms, "
            "use rk.anova(fit); to predict, rk.predict(fit, new)."
        )


def attach(model: Any, design: Design, solution: Solution) -> None:
    """Give a statsmodels model its formula, and the degrees of freedom that QR found."""
    model.design, model.solution = design, solution
    model.data.__class__ = FormulaData
    model.formula, model.data.frame = design.formula, design.data
    model.df_model = float(solution.rank - design.has_intercept)
    model.df_resid = float(solution.df)


class KnownRank:
    """Spares a solved GLM the decomposition by which statsmodels finds what `attach` will set."""

    def __init__(self, *args: Any, solved: bool = False, **kwargs: Any) -> None:
        self._solved = solved
        super().__init__(*args, **kwargs)

    def initialize(self: Any) -> None:
        if self._solved:
            self.wnobs = float(len(self.endog))
        else:
            super().initialize()  # type: ignore[misc]


class FormulaResults:
    """Makes a statsmodels result read new data through its `Design`, and adds regkit's notes."""

    model: Any
    _notes: Any

    def rows_to_predict(self, exog: Any, transform: bool = True) -> tuple[Any, Any]:
        """The kept columns of the model matrix, and the labels of its rows."""
        if exog is None or not transform:
            return super()._transform_predict_exog(exog, False)  # type: ignore[misc]
        design, solution = self.model.design, self.model.solution
        table = design.new_table(exog)
        return new_rows(design, solution, table)[:, solution.kept], table.index

    def offset_to_predict(self, exog: Any, transform: bool = True) -> Any:
        """The offset of those rows. A bare model matrix has none, as in statsmodels."""
        design = self.model.design
        known = design.offset is not None and (exog is None or transform)
        return design.offset_at(exog) if known else 0.0

    def contains(self, restricted: Any) -> bool:
        """Whether a linear fit is nested in this. statsmodels' answer depends on the units."""
        ours, theirs = self.model, restricted.model
        return bool(
            np.array_equal(ours.wendog, theirs.wendog)
            and theirs.df_resid > ours.df_resid
            and spans(ours.wexog, theirs.wexog)
        )

    _transform_predict_exog, _is_nested = rows_to_predict, contains

    def summary(self, *args: Any, **kwargs: Any) -> Any:
        """The statsmodels summary, with notes on what was left out."""
        summary = super().summary(*args, **kwargs)  # type: ignore[misc]
        if notes := self._notes():
            summary.add_extra_txt([*filter(None, [summary.extra_txt]), *notes])
        return summary


def influence_with(results: Any, solution: LeastSquares) -> Any:
    """Left to itself, statsmodels refits once a case, and gives rounding noise at leverage 1."""
    from statsmodels.stats.outliers_influence import OLSInfluence  # Slow to import.

    influence = OLSInfluence(results)
    influence._cache = {
        "hat_matrix_diag": solution.leverage,
        "resid_studentized_internal": solution.standardized,
        "resid_studentized_external": solution.studentized,
        "sigma2_not_obsi": solution.deleted_sigma**2,
        "dfbetas": solution.dfbetas[:, solution.kept],
        "cov_ratio": solution.covratio,
    }
    return influence
