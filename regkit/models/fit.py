"""From a user's results to a `Fit`. A public function converts its argument once."""

from typing import Any, TypeGuard

import pandas as pd

from regkit.errors import InputTypeError
from regkit.formula.design import Design, build_design
from regkit.models import foreign
from regkit.models.independent import GeneralizedFit, IndependentFit, LinearFit
from regkit.models.interface import Fit, Results, Weights
from regkit.models.irls import GlmSolution


def is_results(given: object) -> TypeGuard[Results]:
    """For functions that take either a fit or a column of numbers."""
    return hasattr(given, "params") and not isinstance(given, pd.Series | pd.DataFrame)


def as_fit(results: Results | Fit) -> Fit:
    """The `Fit` behind whatever the user has fitted."""
    if isinstance(fit := getattr(results, "_fit", results), Fit):  # `gls` and `lmm` keep theirs.
        return fit
    design, solution = foreign.solved(results)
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


def design_from(formula: str | Results | Fit, data: Any, weights: Weights, method: str) -> Design:
    """The design of a formula with its data, or of a least-squares fit given in their place.

    It may have an offset, so fit its ``net_y``.
    """
    if isinstance(formula, str):
        return build_design(formula, data, weights, offsets=True)
    if data is not None or weights is not None:
        raise InputTypeError(
            f"rk.{method} takes a formula and then its data, or a fit alone. "
            "Give other options by name."
        )
    return linear_fit(formula, method).design
