"""From a formula and a table to the arrays that a model is fitted to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regkit.common.messages import listing, rows_named
from regkit.errors import InputError, InputTypeError
from regkit.formula.encoding import Encoder
from regkit.formula.parsing import ParsedFormula, Variable, columns_behind, loosely, parse_formula
from regkit.formula.variables import Factor, callers_names, evaluate, pick_columns, read_column


@dataclass(frozen=True, repr=False, eq=False)
class Design:
    """A model's arrays, for the rows that have every value and a positive weight."""

    formula: str
    response: str
    y: np.ndarray
    X: np.ndarray
    columns: list[str]
    terms: dict[str, list[int]]  # Column positions by term, without the intercept.
    has_intercept: bool
    weights: np.ndarray | None
    data: pd.DataFrame  # The rows used, with all the table's columns.
    dropped: pd.Index  # The labels of the other rows.
    positions: np.ndarray  # Where the rows used stand in the table, counted from 0.
    encode: Callable[[pd.DataFrame], np.ndarray]
    outcome: Variable  # The response, as read from the formula.
    parts: dict[str, tuple[Variable, ...]]  # The variables that each term multiplies.
    variables: list[str] = field(default_factory=list)  # The data's columns behind the terms.
    levels: dict[str, list] = field(default_factory=dict)  # Of each factor among the predictors.
    event: Any = None  # The label that y = 1 stands for, when the response holds labels.
    offset: np.ndarray | None = None  # The sum of the offset(...) terms.
    encode_offsets: Encoder | None = None
    index: pd.Index = field(init=False)  # The labels of the rows used.

    def __post_init__(self) -> None:
        object.__setattr__(self, "index", self.data.index)
        # pandas will not group or sort by a name that is both a column and an index level.
        names = [None if name in self.data.columns else name for name in self.index.names]
        if names != self.index.names:
            object.__setattr__(self, "data", self.data.rename_axis(names))

    @property
    def offsets(self) -> list[Variable]:
        """The offset(...) terms, which are not among `terms`."""
        return self.encode_offsets.formula.predictors if self.encode_offsets else []

    @property
    def offset_columns(self) -> list[str]:
        return columns_behind(self.offsets)

    @property
    def net_y(self) -> np.ndarray:
        """The response less any offset: what least squares fits."""
        return self.y if self.offset is None else self.y - self.offset

    @property
    def case_weights(self) -> np.ndarray:
        """The weights, which are all 1 if none were given."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    def offset_at(self, new: Any = None) -> np.ndarray:
        """The offset of new rows, or of those fitted. Zeros if the model has none."""
        table = self.data if new is None else self.new_table(new)
        if self.offset is None or self.encode_offsets is None:
            return np.zeros(len(table))
        if absent := [name for name in self.offset_columns if name not in table.columns]:
            raise InputError(
                f"The model has {listing([part.name for part in self.offsets])}, so the new data "
                f"needs the column {listing(absent)}. For a rate, give an exposure of 1."
            )
        return self.offset if new is None else self.encode_offsets(table).sum(axis=1)

    def refuse_offset(self, way_out: str = "Use rk.lm or rk.glm.") -> None:
        if self.offsets:
            raise InputError(f"This method cannot allow for {self.offsets[0].name}. {way_out}")

    def variables_in(self, term: str) -> list[str]:
        """The columns that a term, or the response, is computed from."""
        return columns_behind(self.parts.get(term, [self.outcome] * (term == self.response)))

    def names_in(self, term: str) -> frozenset[str]:
        """What a term multiplies: log(x) and g in log(x):g."""
        return frozenset(part.name for part in self.parts[term])

    @cached_property
    def written_terms(self) -> list[str]:
        """The terms as a formula needs them, so that they can be joined with +."""
        return [":".join(part.written for part in self.parts[term]) for term in self.terms]

    def position_of(self, term: str) -> int | None:
        """Which term this is, with or without backticks, in any spacing and order of its parts."""
        for names in (list(self.terms), self.written_terms):
            if term in names:
                return names.index(term)
        return {loosely(own): at for at, own in enumerate(self.terms)}.get(loosely(term))

    def matrix(self, new: Any) -> np.ndarray:
        """The model matrix of new rows, coded as the fitted ones were; NaN if one is incomplete."""
        return self.encode(self.new_table(new))

    def new_weights(self, new: pd.DataFrame | None, weights: Any) -> np.ndarray:
        """The weights of new cases, which set the width of their prediction intervals."""
        if weights is None and new is not None and self.weights is not None:
            raise InputError(
                "A prediction interval from a weighted fit needs the new cases' weights, on the "
                "scale of those fitted. Pass them as weights=."
            )
        if weights is None:
            weights = 1.0 if self.weights is None else self.weights
        values = read_weights(weights, self.data if new is None else new)
        if values is None or (values <= 0).any():
            raise InputError("The new cases' weights must all be positive.")
        return values

    def new_table(self, new: Any) -> pd.DataFrame:
        """As `as_table`, except that a Series named for the only predictor is its column."""
        is_column = isinstance(new, pd.Series) and self.variables == [new.name]
        return as_table(new.to_frame() if is_column else new)


def build_design(
    formula: str, data: Any, weights: Any = None, *, binomial: bool = False, offsets: bool = False
) -> Design:
    """Evaluate ``formula`` on ``data``.

    With ``binomial``, the response may also be two labels or ``cbind(successes, failures)``;
    ``y`` is then the proportion of successes, and ``weights`` the number of trials.
    An offset(...) is refused unless the caller says, with ``offsets``, that it allows for one.
    """
    if not isinstance(formula, str):
        raise InputTypeError(
            f"The formula comes first, as text such as 'y ~ x', not a {type(formula).__name__}."
        )
    table = as_table(data)
    parsed = parse_formula(formula, tuple(table.columns.tolist()))
    names = callers_names(variables := [parsed.response, *parsed.predictors, *parsed.offsets])
    if not parsed.response.columns:
        raise InputError(f"The response, {parsed.response.name}, names no column of the data.")
    raw = pick_columns(table, columns_behind(variables))
    columns = {name: read_column(column) for name, column in raw.items()}
    if converted := {
        n: c for n, c in columns.items() if c.dtype.kind == "f" and raw[n].dtype.kind == "O"
    }:
        table = table.assign(**{name: column.array for name, column in converted.items()})
    weights = read_weights(weights, table)
    used = _usable_rows(columns, weights, len(table))
    while True:
        kept = columns if used.all() else {name: column[used] for name, column in columns.items()}
        value = evaluate(parsed.response, kept, names, {})
        y, trials, event = _response(parsed.response.name, value, binomial)
        if trials is None or trials.all():
            break
        used[used] = trials > 0
        if not used.any():
            raise InputError(f"{parsed.response.name} has no trials in any row.")
    weights = None if weights is None else weights[used]
    if trials is not None:
        if weights is not None:
            raise InputError("cbind(...) already gives the numbers of trials. Leave out weights.")
        weights = trials
    encoder = Encoder(parsed, names)
    products, column_names, terms = encoder.fit(kept)
    X = products[:]
    if not column_names:
        raise InputError(f"{formula!r} has nothing to estimate. Add a predictor or an intercept.")
    design = Design(
        formula=formula,
        response=parsed.response.name,
        y=y,
        X=X,
        columns=column_names,
        terms=terms,
        has_intercept=parsed.has_intercept,
        weights=weights,
        data=table.copy(deep=False) if used.all() else table[used],  # pandas copies on write.
        dropped=table.index[~used],
        positions=np.flatnonzero(used),
        encode=encoder,
        outcome=parsed.response,
        parts=dict(zip(terms, parsed.terms, strict=True)),
        variables=columns_behind(parsed.predictors),
        levels=encoder.levels,
        event=event,
        **offset_fields(parsed, kept, names),
    )
    if not offsets:
        design.refuse_offset()
    return design


def offset_fields(
    parsed: ParsedFormula, columns: dict[str, pd.Series], names: dict[str, Any]
) -> dict[str, Any]:
    """What a `Design` holds of a formula's offsets. They are coded as terms are, then summed."""
    if not parsed.offsets:
        return {}
    alone = ParsedFormula(parsed.response, tuple((part,) for part in parsed.offsets), False)
    encoder = Encoder(alone, names)
    values = encoder.fit(columns)[0][:]
    return {"offset": values.sum(axis=1), "encode_offsets": encoder}


def as_table(data: Any) -> pd.DataFrame:
    """A DataFrame from any library's table, one row, or a dict of columns or single values."""
    kind = type(data).__name__
    if (library := type(data).__module__.partition(".")[0]) != "builtins":
        kind = f"{library} {kind}"
    if isinstance(data, pd.Series):
        data = data.to_frame().T.infer_objects()
    elif isinstance(data, Mapping):
        single = all(np.ndim(value) == 0 for value in data.values())
        try:
            data = pd.DataFrame(dict(data), index=[0] if single else None)
        except ValueError as error:
            raise InputError(f"The columns do not make a table: {error}.") from error
    elif hasattr(type(data), "to_pandas"):
        try:
            data = data.to_pandas()
        except ImportError as error:
            raise InputError(
                f"A {kind} must be converted to pandas, and that needs pyarrow. "
                "Run %pip install pyarrow, restart the kernel, and try again."
            ) from error
    if not isinstance(data, pd.DataFrame):
        raise InputTypeError(
            f"The data must be a pandas DataFrame or a dict of columns, not a {kind}."
        )
    return data if data.columns.inferred_type == "string" else data.rename(columns=str)


def read_weights(weights: Any, table: pd.DataFrame) -> np.ndarray | None:
    """One weight a row, from a column's name, a Series (matched by label), an array or a number."""
    if weights is None:
        return None
    if isinstance(weights, str):
        weights = pick_columns(table, [weights])[weights]
    elif isinstance(weights, pd.Series) and not weights.index.equals(table.index):
        if not (weights.index.is_unique and table.index.isin(weights.index).all()):
            raise InputError(
                "The weights' row labels do not match the data's. Compute them from the same "
                "table, or pass weights.to_numpy() to match them by position."
            )
        weights = weights.reindex(table.index)
    try:
        values = np.array(weights, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("weights must be numbers, or the name of a numeric column.") from error
    if values.ndim == 0:
        values = np.full(len(table), values)
    if values.shape != (len(table),):
        raise InputError(f"There are {values.size} weights for {len(table)} rows. Give one a row.")
    if (bad := (values < 0) | np.isinf(values)).any():
        raise InputError(
            f"The weights are negative or infinite in {rows_named(table.index[bad])}. "
            "Correct them, or leave out those rows."
        )
    return values


def _usable_rows(columns: dict[str, pd.Series], weights: np.ndarray | None, n: int) -> np.ndarray:
    missing = {name: np.asarray(pd.isna(column.array)) for name, column in columns.items()}
    if weights is not None:
        missing["the weights"] = ~(weights > 0)
    used = ~np.logical_or.reduce(list(missing.values()))
    if not used.any():
        gaps = [f"{name} ({lost.sum()} of {n})" for name, lost in missing.items() if lost.any()]
        cause = f"values are missing from {listing(gaps)}" if gaps else "the data is empty"
        raise InputError(f"No row can be used: {cause}.")
    return used


def _response(
    name: str, value: np.ndarray | Factor, binomial: bool
) -> tuple[np.ndarray, np.ndarray | None, Any]:
    """The response as numbers, the trials of a cbind(), and the label that counts as 1."""
    if isinstance(value, Factor):
        levels = value.observed_levels()
        if all(isinstance(level, bool | np.bool_) for level in levels):
            return value.labels.to_numpy(dtype=float), None, True
        if not binomial or len(levels) != 2:
            advice = (
                "A logistic model needs exactly two"
                if binomial
                else "This model needs numbers; for two labels, use rk.glm"
            )
            raise InputError(f"The response {name} holds the labels {listing(levels)}. {advice}.")
        affirmative = [level for level in levels if str(level).casefold() in ("yes", "y", "true")]
        event = affirmative[0] if len(affirmative) == 1 else levels[1]
        return (value.labels == event).to_numpy(dtype=float), None, event
    if value.ndim == 1:
        return value.copy(), None, None
    if not binomial or value.shape[1] != 2:
        raise InputError(
            f"The response {name} has {value.shape[1]} columns. Give one, or give "
            "cbind(successes, failures) to rk.glm."
        )
    if (value < 0).any():
        raise InputError(f"{name} holds negative counts. Give cbind(successes, failures).")
    trials = value.sum(axis=1)
    return value[:, 0] / np.where(trials > 0, trials, 1), trials, None
