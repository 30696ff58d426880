"""Describe a fit made by ``statsmodels.formula.api`` as a `Design`."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import WLS

from regkit.common.messages import rows_named
from regkit.errors import InputError, RegkitError
from regkit.formula.design import Design, as_table
from regkit.formula.encoding import refuse_summaries, same_alone, with_gaps
from regkit.formula.parsing import Variable, read_fitted_terms
from regkit.formula.variables import evaluate, pick_columns


def adopt(fit: Any, family: str) -> Design:
    """The design of a statsmodels fit, which keeps its own columns and their names."""
    model = fit.model
    spec = getattr(model.data, "model_spec", None)
    if spec is None:
        raise InputError("This fit has no formula. Make it with rk.lm, rk.glm or smf.ols.")
    if any(getattr(model, name, None) is not None for name in ("offset", "exposure")):
        raise InputError("Fits with an offset or an exposure are not supported.")
    weights = _weights(model, family)
    positive = weights > 0
    frame = model.data.frame
    frame = frame if isinstance(frame, pd.DataFrame) else as_table(frame)
    slices, codes = {}, {}
    for term, part in spec.term_slices.items():
        by_patsy = hasattr(term, "name")
        name = term.name() if by_patsy else str(term)
        if name not in ("Intercept", "1"):
            slices[name] = list(range(part.start, part.stop))
            codes[name] = [factor.code if by_patsy else factor.expr for factor in term.factors]
    formula = str(model.formula)
    outcome, parts = read_fitted_terms(formula, codes, tuple(map(str, frame.columns)))
    data, dropped = _rows_fitted(fit, frame, outcome)
    behind = (name for term in parts.values() for part in term for name in part.columns.values())
    variables = list(dict.fromkeys(behind))
    missing = getattr(model.data, "missing_row_idx", [])
    encoder = _Encoder(fit, variables)
    design = encoder.design = Design(
        formula=formula,
        response=formula.partition("~")[0].strip(),
        y=np.asarray(model.endog, dtype=float)[positive],
        X=np.asarray(model.exog, dtype=float)[positive],
        columns=list(model.exog_names),
        terms={term: slices[term] for term in parts},
        has_intercept=len(slices) < len(spec.term_slices),
        weights=None if (weights == 1).all() else weights[positive],
        data=data[positive],
        dropped=dropped.append(data.index[~positive]),
        positions=np.delete(np.arange(len(data) + len(missing)), missing)[positive],
        encode=encoder,
        outcome=outcome,
        parts=parts,
        variables=variables if all(name in data for name in variables) else [],
    )
    return design


def _weights(model: Any, family: str) -> np.ndarray:
    if isinstance(model, WLS):
        return np.asarray(model.weights, dtype=float)
    if not isinstance(model, GLM):
        return np.ones(len(model.endog))
    if (model.freq_weights != 1).any() and family == "gaussian":
        raise InputError("Frequency weights are not supported. Repeat the rows instead.")
    return np.asarray(model.iweights * model.n_trials, dtype=float)


def _rows_fitted(fit: Any, frame: pd.DataFrame, outcome: Variable) -> tuple[pd.DataFrame, pd.Index]:
    """The rows fitted, and the labels of those left out.

    statsmodels keeps no copy of the frame. If the user has changed it since, all that is left
    is what the fit's own arrays hold.
    """
    model = fit.model
    labels, missing = model.data.row_labels, getattr(model.data, "missing_row_idx", [])
    size = len(labels) + len(missing)
    rows, dropped = np.delete(np.arange(size), missing), pd.Index(missing, dtype=int)
    if len(frame) == size and frame.index[rows].equals(labels):
        dropped = frame.index.delete(rows)
    else:
        rows = frame.index.get_indexer(labels) if frame.index.is_unique else np.array([-1])
    if (rows >= 0).all() and _still_gives(fit, frame, rows, outcome):
        return frame.iloc[rows], dropped
    arrays = dict(zip(model.exog_names, model.exog.T, strict=True)) | {outcome.name: model.endog}
    return pd.DataFrame({k: v for k, v in arrays.items() if k.isidentifier()}, labels), dropped


def _still_gives(fit: Any, frame: pd.DataFrame, rows: np.ndarray, outcome: Variable) -> bool:
    def same(new: np.ndarray, old: np.ndarray) -> bool:
        return bool((np.abs(new - old) <= 1e-12 * np.abs(old).max(axis=0)).all())

    try:
        with warnings.catch_warnings(action="ignore"):
            X = np.asarray(fit._transform_predict_exog(frame.reset_index(drop=True))[0], float)
    except Exception:  # Each formula engine has errors of its own.
        return False
    try:
        columns = pick_columns(frame, list(outcome.columns.values()))
        y = evaluate(outcome, {name: c.iloc[rows] for name, c in columns.items()}, {}, {})
    except RegkitError:  # The response uses one of the caller's names, which we cannot see.
        y = None
    # A binomial response may be labels, or two columns of counts.
    one_trial = np.all(getattr(fit.model, "n_trials", 1) == 1)
    if isinstance(y, np.ndarray) and y.ndim == 1 and one_trial and not same(y, fit.model.endog):
        return False
    return same(X[rows], fit.model.exog)


@dataclass(repr=False, eq=False)
class _Encoder:
    """Codes new rows with the fit's own formula engine, and holds it to the rules of ours."""

    fit: Any
    variables: list[str]
    design: Design = field(init=False)
    uses_other_rows: list[str] | None = None

    def __call__(self, new: pd.DataFrame) -> np.ndarray:
        if self.uses_other_rows is None:
            self.uses_other_rows = [
                term
                for term, parts in self.design.parts.items()
                if not (all(part.is_column for part in parts) or self._same_alone(term))
            ]
        refuse_summaries(self.uses_other_rows)
        complete = new.filter(self.variables).notna().all(axis=1).to_numpy()
        X = self._encode(new[complete]) if complete.any() else self.design.X[:0]
        return with_gaps(X, complete)

    def _same_alone(self, term: str) -> bool:
        design, positions = self.design, self.design.terms[term]
        if design.variables:
            columns = pick_columns(design.data, design.variables)
            return same_alone(
                design.X[:, positions],
                columns,
                lambda row: self._encode(pd.DataFrame(row))[:, positions],
            )
        raise InputError(
            f"The data behind {term} has changed since the fit, or was not in its table. "
            "Fit the model again, with every variable as a column."
        )

    def _encode(self, new: pd.DataFrame) -> np.ndarray:
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                # formulaic would predict the baseline for a level that it has not seen.
                warnings.simplefilter("error", DataMismatchWarning)
                X = self.fit._transform_predict_exog(new.reset_index(drop=True))[0]
        except Exception as error:  # Each formula engine has errors of its own.
            cause = str(error.__cause__ or error).splitlines()[0]
            raise InputError(f"The new data does not suit the formula: {cause}") from error
        X = np.asarray(X, dtype=float)
        if (bad := ~np.isfinite(X).all(axis=1)).any():
            raise InputError(
                f"The formula gives no finite number for {rows_named(new.index[bad])} of the "
                "new data. Correct or leave out those rows."
            )
        return X
