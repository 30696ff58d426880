"""All use of statsmodels' private or undocumented parts: in reading its fits, and in making ours.

When a new statsmodels breaks regkit, look here. Nothing is written onto a user's model.
"""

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
from statsmodels.base.data import PandasData
from statsmodels.base.model import Results
from statsmodels.discrete import discrete_model
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import WLS

from regkit.common.messages import listing, rows_named
from regkit.errors import InputError, InputTypeError, RegkitError
from regkit.formula.design import Design, as_table, build_design, offset_fields
from regkit.formula.encoding import refuse_summaries, same_alone, with_gaps
from regkit.formula.parsing import Variable, parse_formula, read_fitted_terms
from regkit.formula.variables import evaluate, pick_columns
from regkit.models.covariance import LEVERAGE_POWERS, clustered
from regkit.models.estimability import aliasing_note, new_rows, solve_glm, solve_linear
from regkit.models.families import EVERY_FAMILY, Family, NegativeBinomial
from regkit.models.irls import GlmSolution
from regkit.models.least_squares import LeastSquares, spans
from regkit.models.solution import Solution

# What has been read from statsmodels' own models. An entry goes when its model does.
_SOLVED: WeakKeyDictionary[Any, tuple[Design, LeastSquares | GlmSolution]] = WeakKeyDictionary()


def solved(results: Any) -> tuple[Design, LeastSquares | GlmSolution]:
    """The design and the solution behind statsmodels results, whether or not regkit made them."""
    # Asked for params, statsmodels' wrapper would build a Series each time.
    results = getattr(results, "_results", results)
    family, model = _family(results), results.model
    # regkit solves the model afresh, and would silently lose these options.
    if type(results).__name__.startswith(("Regularized", "L1")) or hasattr(results, "constraints"):
        raise InputError("Penalised and constrained fits are not supported. Use .fit().")
    if _is_ours(model):
        return model.design, model.solution
    if model not in _SOLVED:
        if isinstance(model, GLM) and not family and (model.freq_weights != 1).any():
            raise InputError("Frequency weights are not supported. Repeat the rows instead.")
        if np.ndim(model.endog) > 1:
            raise InputError("This fit has several responses. Fit one at a time.")
        # A copy codes new rows, as the entry would keep the model itself alive for ever.
        twin = Results(copy.copy(model), results.params)
        design = _from_formula(twin) if _has_formula(model) else _from_arrays(model)
        design = _with_offset(design, model)
        _SOLVED[model] = design, solve_glm(design, family) if family else solve_linear(design)
    design, solution = _SOLVED[model]
    if isinstance(solution, GlmSolution) and results.scale != 1:
        solution = _as_quasi(solution, results)
    return design, solution


def _as_quasi(solution: GlmSolution, results: Any) -> GlmSolution:
    """A fit made with scale="X2". For two columns of counts, statsmodels omits the trials."""
    squares, trials = solution.pearson**2, np.broadcast_to(results.model.n_trials, results.nobs)
    sums = [squares.sum(), (squares / trials[_weights(results.model) > 0]).sum()]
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
        values = np.broadcast_to(values, len(model.endog))[_weights(model) > 0]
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
    columns = {name: data[name].astype(float) for name in parsed.columns}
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


def errors_of(results: Any, has_sigma: bool) -> str:
    """The kind of standard errors that a fit was made with, such as "classical" or "HC3"."""
    if (kind := getattr(results, "cov_type", "nonrobust")) != "nonrobust":
        return kind.upper() if kind.upper() in (*LEVERAGE_POWERS, "HAC") else kind
    fixed = has_sigma and isinstance(getattr(results.model, "scaletype", None), float)
    return "fixed scale" if fixed else "classical"


def carried_covariance(results: Any, linear: LeastSquares) -> np.ndarray:
    """The covariance that a fit was made with, for the coefficients of `linear.basis`."""
    model, to_basis = results.model, linear.r
    if not _is_ours(model):  # It keeps aliased columns, and its own order.
        to_basis = linear.coordinates(model.exog[_weights(model) > 0])
    width = to_basis.shape[1]  # A negative binomial's alpha comes after the coefficients.
    return to_basis @ np.asarray(results.cov_params())[:width, :width] @ to_basis.T


def inference_df(results: Any) -> float:
    """The residual degrees of freedom or, with clusters, one less than their number."""
    return getattr(results, "df_resid_inference", solved(results)[1].df)


def with_errors_of(given: Any, kind: str, other: Any) -> Any:
    """`other` fitted again with the standard errors of `given`, which are of this `kind`."""
    if form := cluster_form(given):
        groups = given.cov_kwds["groups"]
        return with_sandwich(other, clustered(solved(other)[1].working, form, groups), form, groups)
    recorded = ("description", "use_t", "adjust_df", "scaling_factor")
    options = {key: value for key, value in given.cov_kwds.items() if key not in recorded}
    if kind.startswith("fixed"):
        options = {"scale": given.scale}
    elif kind not in (*LEVERAGE_POWERS, "HAC"):
        options["df_correction"] = given.cov_kwds["adjust_df"]
    return other.model.fit(cov_type=kind, cov_kwds=options, use_t=given.use_t)


def with_sandwich(given: Any, sandwich: np.ndarray, kind: str, groups: np.ndarray | None) -> Any:
    """A copy of the results that carries this covariance, the inverse of `carried_covariance`."""
    results, linear = copy.copy(getattr(given, "_results", given)), solved(given)[1].working
    model, back = results.model, linear.r_inverse
    if not _is_ours(model):
        back = np.linalg.pinv(linear.coordinates(model.exog[_weights(model) > 0]))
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


def cluster_form(results: Any) -> str | None:
    """Such as "HC3", if `with_sandwich` gave the fit clustered errors."""
    return results.cov_kwds.get("form")


def own_residuals(results: Any) -> tuple[np.ndarray, np.ndarray]:
    """A fit's Pearson residuals as statsmodels gives them, and the positions of their rows."""
    residuals = np.asarray(results.resid_pearson, dtype=float)
    last = slice(-len(residuals), None)  # GLSAR has none for its first rows.
    used = _weights(results.model)[last] > 0
    return residuals[used], _positions(results.model)[0][last][used]


def named_columns(results: Any, design: Design, new: Any) -> Any:
    """A fit to arrays may be given new rows as an array, laid out as its X was."""
    if _has_formula(results.model) or not isinstance(new, np.ndarray | list):
        return new
    names = design.data.columns[1 : 1 + results.model.exog.shape[1]]
    rows = np.reshape(new, (-1, 1)) if np.ndim(new) < 2 == len(names) + 1 else np.atleast_2d(new)
    if rows.shape[1:] != (len(names),):
        raise InputError(f"Each new row needs the fit's {len(names)} columns: {listing(names)}.")
    return pd.DataFrame(rows, columns=names)


def _is_ours(model: Any) -> bool:
    return isinstance(model.data, FormulaData)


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
    (rows, missing), weights = _positions(model), _weights(model)
    labels = rows if model.data.row_labels is None else model.data.row_labels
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


def _from_formula(results: Any) -> Design:
    """The design keeps statsmodels' own columns and their names."""
    model = results.model
    spec, weights = model.data.model_spec, _weights(model)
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
    data, dropped = _rows_fitted(results, frame, outcome)
    behind = (name for term in parts.values() for part in term for name in part.columns.values())
    variables = list(dict.fromkeys(behind))
    encoder = _Encoder(results, variables)
    design = encoder.design = Design(
        formula=formula,
        response=outcome.name,
        y=np.asarray(model.endog, dtype=float)[positive],
        X=np.asarray(model.exog, dtype=float)[positive],
        columns=_column_names(model),
        terms={term: slices[term] for term in parts},
        has_intercept=len(slices) < len(spec.term_slices),
        weights=None if (weights == 1).all() else weights[positive],
        data=data[positive],
        dropped=dropped.append(data.index[~positive]),
        positions=_positions(model)[0][positive],
        encode=encoder,
        outcome=outcome,
        parts=parts,
        variables=variables if all(name in data for name in variables) else [],
    )
    return design


def _positions(model: Any) -> tuple[np.ndarray, pd.Index]:
    """Where the model's rows stood in the user's data, and where the incomplete ones did."""
    missing = pd.Index(getattr(model.data, "missing_row_idx", []), dtype=int)
    return np.delete(np.arange(len(model.endog) + len(missing)), missing), missing


def _weights(model: Any) -> np.ndarray:
    if isinstance(model, WLS):
        return np.asarray(model.weights, dtype=float)
    if not isinstance(model, GLM):
        return np.ones(len(model.endog))
    return np.asarray(model.iweights * model.n_trials, dtype=float)


def _rows_fitted(
    results: Any, frame: pd.DataFrame, outcome: Variable
) -> tuple[pd.DataFrame, pd.Index]:
    """The rows fitted, and the labels of those left out.

    statsmodels keeps no copy of the frame. If the user has changed it since, all that is left
    is what the fit's own arrays hold.
    """
    model = results.model
    labels, (rows, dropped) = model.data.row_labels, _positions(model)
    if len(frame) == len(rows) + len(dropped) and frame.index[rows].equals(labels):
        dropped = frame.index.delete(rows)
    else:
        rows = frame.index.get_indexer(labels) if frame.index.is_unique else np.array([-1])
    if (rows >= 0).all() and _still_gives(results, frame, rows, outcome):
        return frame.iloc[rows], dropped
    arrays = dict(zip(_column_names(model), model.exog.T, strict=True))
    arrays[outcome.name] = model.endog
    return pd.DataFrame({k: v for k, v in arrays.items() if k.isidentifier()}, labels), dropped


def _still_gives(results: Any, frame: pd.DataFrame, rows: np.ndarray, outcome: Variable) -> bool:
    def same(new: np.ndarray, old: np.ndarray) -> bool:
        return bool((np.abs(new - old) <= 1e-12 * np.abs(old).max(axis=0)).all())

    try:
        with warnings.catch_warnings(action="ignore"):
            X = np.asarray(results._transform_predict_exog(frame.reset_index(drop=True))[0], float)
    except Exception:  # Each formula engine has errors of its own.
        return False
    try:
        columns = pick_columns(frame, list(outcome.columns.values()))
        y = evaluate(outcome, {name: c.iloc[rows] for name, c in columns.items()}, {}, {})
    except RegkitError:  # The response uses one of the caller's names, which we cannot see.
        y = None
    # A binomial response may be labels, or two columns of counts.
    one_trial = np.all(getattr(results.model, "n_trials", 1) == 1)
    if isinstance(y, np.ndarray) and y.ndim == 1 and one_trial and not same(y, results.model.endog):
        return False
    return same(X[rows], results.model.exog)


@dataclass(repr=False, eq=False)
class _Encoder:
    """Codes new rows with the fit's own formula engine, and holds it to the rules of ours."""

    results: Any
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
                X = self.results._transform_predict_exog(new.reset_index(drop=True))[0]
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

    def _notes(self) -> list[str]:
        design = self.model.design
        notes = [aliasing_note(design, self.model.solution)]
        if count := len(design.dropped):
            notes.append(f"Rows left out for a missing value or zero weight: {count}.")
        return [note for note in notes if note]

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
