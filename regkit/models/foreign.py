"""Read a fit that statsmodels made: find its design, and solve it afresh."""

import copy
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from keyword import iskeyword
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning
from statsmodels.discrete import discrete_model
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import WLS

from regkit.common.messages import listing, rows_named
from regkit.errors import InputError, InputTypeError, RegkitError
from regkit.formula.design import Design, as_table, build_design, offset_fields
from regkit.formula.encoding import refuse_summaries, same_alone, with_gaps
from regkit.formula.parsing import Variable, columns_behind, parse_formula, read_fitted_terms
from regkit.formula.variables import evaluate, pick_columns
from regkit.models import bridge
from regkit.models.estimability import solve_glm, solve_linear
from regkit.models.families import EVERY_FAMILY, Family, NegativeBinomial
from regkit.models.irls import GlmSolution
from regkit.models.least_squares import LeastSquares

# What has been read from statsmodels' own models. An entry goes when its model does.
_SOLVED: WeakKeyDictionary[Any, tuple[Design, LeastSquares | GlmSolution]] = WeakKeyDictionary()


def solved(results: Any) -> tuple[Design, LeastSquares | GlmSolution]:
    """The design and the solution behind statsmodels results, whether or not regkit made them."""
    results = bridge.unwrapped(results)
    family, model = _family(results), results.model
    # regkit solves the model afresh, and would silently lose these options.
    if type(results).__name__.startswith(("Regularized", "L1")) or hasattr(results, "constraints"):
        raise InputError("Penalised and constrained fits are not supported. Use .fit().")
    if bridge.is_ours(model):
        return model.design, model.solution
    if model not in _SOLVED:
        if isinstance(model, GLM) and not family and (model.freq_weights != 1).any():
            raise InputError("Frequency weights are not supported. Repeat the rows instead.")
        if np.ndim(model.endog) > 1:
            raise InputError("This fit has several responses. Fit one at a time.")
        # A copy codes new rows, as the entry would keep the model itself alive for ever.
        read = _from_formula if _has_formula(model) else _from_arrays
        design = _with_offset(read(copy.copy(model)), model)
        _SOLVED[model] = design, solve_glm(design, family) if family else solve_linear(design)
    design, solution = _SOLVED[model]
    if isinstance(solution, GlmSolution) and results.scale != 1:
        solution = _as_quasi(solution, results)
    return design, solution


def _as_quasi(solution: GlmSolution, results: Any) -> GlmSolution:
    """A fit made with scale="X2". For two columns of counts, statsmodels omits the trials."""
    squares, cases = solution.pearson**2, bridge.cases_of(results.model)
    sums = [squares.sum(), (squares / cases.trials[cases.weights > 0]).sum()]
    pearson = np.isclose(sums, results.scale * results.df_resid, rtol=1e-4).any()
    if isinstance(solution.family, NegativeBinomial) or not pearson:
        raise InputError(
            "A dispersion is supported only in a binomial or Poisson fit made with scale='X2'. "
            "Fit it that way, or use rk.glm with family='quasipoisson' or 'quasibinomial'."
        )
    return replace(solution, family=replace(solution.family, quasi=True))


def _with_offset(design: Design, model: Any) -> Design:
    """Write offset= and exposure= into the formula, by the column that they came from if any."""
    data, terms = design.data, []
    for name, written in ("offset", "{}"), ("exposure", "log({})"):
        if (values := getattr(model, name, None)) is None:
            continue
        values = np.broadcast_to(values, len(model.endog))[bridge.cases_of(model).weights > 0]
        # statsmodels keeps an exposure as its logarithm.
        forms = {"{}": values, "log({})": np.exp(values.clip(max=700))}
        numbers = data.select_dtypes("number").drop(columns=design.response, errors="ignore")
        found = [
            form.format(f"`{column}`")
            for column, own in numbers.items()
            for form, wanted in forms.items()
            if np.allclose(own.to_numpy(float, na_value=np.nan), wanted, rtol=1e-12, atol=0)
        ]
        if not found:
            name += "_" * (name in data)
            data, found = data.assign(**{name: forms[written]}), [written.format(name)]
        terms.append(f"offset({found[0]})")
    if not terms:
        return design
    data = as_table(data)
    parsed = parse_formula(f"I(0) ~ {' + '.join(terms)}", tuple(data.columns))
    columns = {name: data[name].astype(float) for name in columns_behind(parsed.offsets)}
    formula = " + ".join([design.formula, *(part.name for part in parsed.offsets)])
    return replace(design, formula=formula, data=data, **offset_fields(parsed, columns, {}))


def _family(results: Any) -> Family | None:
    """None for least squares. Any kind of fit that regkit cannot read is refused."""
    model: Any = getattr(results, "model", results) if hasattr(results, "params") else results
    names, what = ("", ""), f"a {type(model).__name__}"
    if model is results:
        if hasattr(type(model), "predict") and hasattr(model, "curve"):
            what = "a smoother, which has its own .fitted and .resid, and works with rk.predict"
        elif isinstance(model, list | tuple):
            what += ". Give several fits one by one, or put * before the list"
        elif hasattr(model, "fit") and hasattr(model, "exog"):
            what = "a model that is not yet fitted: call its .fit()"
        model = None
    elif isinstance(model, GLM):
        names = type(model.family).__name__, type(model.family.link).__name__
        what = f"a {names[0]} model with the {names[1]} link"
    elif hasattr(model, "exog_re"):
        what = "statsmodels' MixedLM. Fit the model with rk.lmm('y ~ x + (1 | group)', data)"
    if isinstance(model, WLS) or names == ("Gaussian", "Identity"):
        return None
    if names == NegativeBinomial.in_statsmodels[:2]:
        return NegativeBinomial(theta=1 / model.family.alpha, estimated=False)
    if (variance := getattr(model, "loglike_method", "nb2")) != "nb2":
        model, what = None, f"a negative binomial model with the {variance} variance"
    for family in EVERY_FAMILY:
        discrete = getattr(discrete_model, family.in_statsmodels[2], ())
        if names == family.in_statsmodels[:2] or isinstance(model, discrete):
            return family
    raise InputTypeError(f"This needs a fit such as rk.lm or rk.glm returns, not {what}.")


def own_residuals(results: Any) -> tuple[np.ndarray, np.ndarray]:
    """A fit's Pearson residuals as statsmodels gives them, and the positions of their rows."""
    residuals, cases = np.asarray(results.resid_pearson, float), bridge.cases_of(results.model)
    last = slice(-len(residuals), None)  # GLSAR has none for its first rows.
    used = cases.weights[last] > 0
    return residuals[used], cases.positions[last][used]


def named_columns(results: Any, design: Design, new: Any) -> Any:
    """A fit to arrays may be given new rows as an array, laid out as its X was."""
    if _has_formula(results.model) or not isinstance(new, np.ndarray | list):
        return new
    names = design.data.columns[1 : 1 + results.model.exog.shape[1]]
    rows = np.reshape(new, (-1, 1)) if np.ndim(new) < 2 == len(names) + 1 else np.atleast_2d(new)
    if rows.shape[1:] != (len(names),):
        raise InputError(f"Each new row needs the fit's {len(names)} columns: {listing(names)}.")
    return pd.DataFrame(rows, columns=names)


def _column_names(model: Any) -> list[str]:
    """Without the alpha that a negative binomial model lists after them."""
    return list(model.exog_names[: model.exog.shape[1]])


def _has_formula(model: Any) -> bool:
    return getattr(model, "formula", None) is not None


def _from_arrays(model: Any) -> Design:
    """A fit without a formula has a term for each column, but for a column of ones."""
    response = model.endog_names if isinstance(model.endog_names, str) else "y"
    given = pd.Series([response, *_column_names(model)]).astype(str).str.replace("`", "'")
    repeats = given.groupby(given).cumcount()
    names = given.where(repeats == 0, given + "." + repeats.astype(str)).tolist()
    weights, _, rows, missing, labels = bridge.cases_of(model)
    table = pd.DataFrame(np.column_stack([model.endog, model.exog]), labels, names, float)
    constant = [names[1 + j] for j in np.flatnonzero((model.exog == 1).all(axis=0))[:1]]
    y, *terms = (
        n if n.isidentifier() and not iskeyword(n) else f"`{n}`" for n in names if n not in constant
    )
    formula = f"{y} ~ {' + '.join(terms) or 1}{'' if constant else ' - 1'}"
    design = build_design(formula, table, None if (weights == 1).all() else weights)
    return replace(
        design,
        columns=constant + design.columns[len(constant) :],
        dropped=missing.append(design.dropped),
        positions=rows[design.positions],
    )


def _from_formula(model: Any) -> Design:
    """The design keeps statsmodels' own columns and their names."""
    weights, _, positions, *_ = bridge.cases_of(model)
    frame, slices, codes = bridge.terms_of(model)
    frame, positive = frame if isinstance(frame, pd.DataFrame) else as_table(frame), weights > 0
    formula = str(model.formula)
    outcome, parts = read_fitted_terms(formula, codes, tuple(map(str, frame.columns)))
    data, dropped = _rows_fitted(model, frame, outcome)
    variables = columns_behind(part for term in parts.values() for part in term)
    encoder = _Encoder(model, variables)
    design = encoder.design = Design(
        formula=formula,
        response=outcome.name,
        y=np.asarray(model.endog, dtype=float)[positive],
        X=np.asarray(model.exog, dtype=float)[positive],
        columns=_column_names(model),
        terms={term: slices[term] for term in parts},
        has_intercept=len(codes) < len(slices),
        weights=None if (weights == 1).all() else weights[positive],
        data=data[positive],
        dropped=dropped.append(data.index[~positive]),
        positions=positions[positive],
        encode=encoder,
        outcome=outcome,
        parts=parts,
        variables=variables if all(name in data for name in variables) else [],
    )
    return design


def _rows_fitted(
    model: Any, frame: pd.DataFrame, outcome: Variable
) -> tuple[pd.DataFrame, pd.Index]:
    """The rows fitted, and the labels of those left out.

    statsmodels keeps no copy of the frame. If the user has changed it since, all that is left
    is what the fit's own arrays hold.
    """
    *_, rows, dropped, labels = bridge.cases_of(model)
    if len(frame) == len(rows) + len(dropped) and frame.index[rows].equals(labels):
        dropped = frame.index.delete(rows)
    else:
        rows = frame.index.get_indexer(labels) if frame.index.is_unique else np.array([-1])
    if (rows >= 0).all() and _still_gives(model, frame, rows, outcome):
        return frame.iloc[rows], dropped
    arrays = dict(zip(_column_names(model), model.exog.T, strict=True))
    arrays[outcome.name] = model.endog
    return pd.DataFrame({k: v for k, v in arrays.items() if k.isidentifier()}, labels), dropped


def _still_gives(model: Any, frame: pd.DataFrame, rows: np.ndarray, outcome: Variable) -> bool:
    def same(new: np.ndarray, old: np.ndarray) -> bool:
        return bool((np.abs(new - old) <= 1e-12 * np.abs(old).max(axis=0)).all())

    try:
        with warnings.catch_warnings(action="ignore"):
            X = bridge.model_matrix(model, frame)
    except Exception:  # Each formula engine has errors of its own.
        return False
    try:
        columns = pick_columns(frame, list(outcome.columns.values()))
        y = evaluate(outcome, {name: c.iloc[rows] for name, c in columns.items()}, {}, {})
    except RegkitError:  # The response uses one of the caller's names, which we cannot see.
        y = None
    # A binomial response may be labels, or two columns of counts.
    one_trial = (bridge.cases_of(model).trials == 1).all()
    if isinstance(y, np.ndarray) and y.ndim == 1 and one_trial and not same(y, model.endog):
        return False
    return same(X[rows], model.exog)


@dataclass(repr=False, eq=False)
class _Encoder:
    """Codes new rows with the fit's own formula engine, and holds it to the rules of ours."""

    model: Any
    variables: list[str]
    design: Design = field(init=False)

    def __call__(self, new: pd.DataFrame) -> np.ndarray:
        refuse_summaries(self._uses_other_rows)
        complete = new.filter(self.variables).notna().all(axis=1).to_numpy()
        X = self._encode(new[complete]) if complete.any() else self.design.X[:0]
        return with_gaps(X, complete)

    @cached_property
    def _uses_other_rows(self) -> list[str]:
        return [term for term in self.design.terms if not self._same_alone(term)]

    def _same_alone(self, term: str) -> bool:
        design, positions = self.design, self.design.terms[term]
        if all(part.is_column for part in design.parts[term]):
            return True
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
                X = bridge.model_matrix(self.model, new)
        except Exception as error:  # Each formula engine has errors of its own.
            cause = str(error.__cause__ or error).splitlines()[0]
            raise InputError(f"The new data does not suit the formula: {cause}") from error
        if (bad := ~np.isfinite(X).all(axis=1)).any():
            raise InputError(
                f"The formula gives no finite number for {rows_named(new.index[bad])} of the "
                "new data. Correct or leave out those rows."
            )
        return X
