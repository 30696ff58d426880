"""Turn a formula's terms into the columns of a model matrix, by R's rules."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from itertools import product
from math import prod
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from regkit.common.messages import listing
from regkit.errors import InputError, RegkitError
from regkit.formula.parsing import ParsedFormula, Variable, columns_behind
from regkit.formula.variables import Factor, evaluate, pick_columns, read_column

MOST_COLUMNS = 5_000


@dataclass
class Products:
    """A model matrix, held as the vectors that multiply to give each column. Slice it for rows."""

    pieces: list[tuple[np.ndarray, ...]]
    n: int

    def __getitem__(self, rows: slice) -> np.ndarray:
        X = np.empty((len(range(self.n)[rows]), len(self.pieces)), order="F")
        for column, own in zip(X.T, self.pieces, strict=True):
            column[:] = own[0][rows]
            for piece in own[1:]:  # In place, as fresh memory is slow.
                column *= piece[rows]
        return X


@dataclass
class Encoder:
    """Learns levels, centres and bases from the data fitted, and applies them to new rows."""

    formula: ParsedFormula
    names: dict[str, Any]
    state: dict = field(default_factory=dict)
    levels: dict[str, list] = field(default_factory=dict)
    training: dict[str, pd.Series] = field(default_factory=dict)
    centered: bool = False  # Whether each factor is coded to average zero over its levels.

    def __getstate__(self) -> dict[str, Any]:
        """A module that the formula borrows cannot be pickled or copied, but its name can."""
        modules = {k: v.__name__ for k, v in self.names.items() if isinstance(v, ModuleType)}
        return vars(self) | {"names": self.names | modules, "modules": list(modules)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name in state.pop("modules", []):
            state["names"][name] = import_module(state["names"][name])
        vars(self).update(state)

    def fit(self, columns: dict[str, pd.Series]) -> tuple[Products, list[str], dict]:
        """The model matrix, its column names, and each term's column positions."""
        self.training = columns
        return self._encode(columns, len(next(iter(columns.values()))))

    def __call__(self, new: pd.DataFrame) -> np.ndarray:
        """The model matrix of new rows. A row with a missing value is NaN."""
        refuse_summaries(self._uses_other_rows)
        columns = pick_columns(new, columns_behind(self.formula.predictors))
        complete = np.ones(len(new), dtype=bool)
        for name, column in columns.items():
            if self.training[name].dtype == np.float64:
                columns[name] = _as_numbers(column)
                complete &= columns[name].notna().to_numpy()
            else:
                blank = [label for label in column.unique() if not str(label).strip()]
                complete &= ~(column.isna() | column.isin(blank)).to_numpy()
        if not complete.any():  # A fitted row tells how many columns there are.
            first = {name: column.iloc[:1] for name, column in self.training.items()}
            return with_gaps(self._encode(first, 1)[0][:0], complete)
        for name, column in columns.items():
            column = column if complete.all() else column[complete]
            is_number = self.training[name].dtype == np.float64
            columns[name] = column if is_number else _as_labels(column, self.training[name])
        return with_gaps(self._encode(columns, int(complete.sum()))[0][:], complete)

    def _encode(self, columns: dict[str, pd.Series], n: int) -> tuple[Products, list[str], dict]:
        values: dict[str, Any] = {
            variable.name: evaluate(variable, columns, self.names, self.state)
            for variable in self.formula.predictors
        }
        indicators = cache(lambda name, reduced: self._indicators(name, values[name], reduced))
        names = ["Intercept"] if self.formula.has_intercept else []
        pieces: list[tuple] = [(np.broadcast_to(1.0, n),)] * len(names)
        terms = {}
        earlier: list[set[str]] = []
        has_constant = self.formula.has_intercept
        for term in self.formula.terms:
            parts = [variable.name for variable in term]
            blocks = []
            for name in parts:
                value = values[name]
                if isinstance(value, Factor):
                    # A factor gives up a level only if the term without it is in the model.
                    rest = set(parts) - {name}
                    reduced = any(rest <= other for other in earlier) if rest else has_constant
                    has_constant = has_constant or not rest
                    blocks.append(indicators(name, reduced))
                elif value.ndim == 1:
                    blocks.append({name: value})
                else:
                    blocks.append({f"{name}[{j + 1}]": v for j, v in enumerate(value.T)})
            width = prod(map(len, blocks))
            _refuse_too_wide(":".join(parts), width)
            terms[":".join(parts)] = list(range(len(names), len(names) + width))
            for backwards in product(*(block.items() for block in reversed(blocks))):
                names.append(":".join(label for label, _ in reversed(backwards)))
                pieces.append(tuple(column for _, column in backwards))
            earlier.append(set(parts))
        return Products(pieces, n), names, terms

    def _indicators(self, name: str, factor: Factor, reduced: bool) -> dict[str, np.ndarray]:
        if name not in self.levels:
            self.levels[name] = factor.observed_levels()
        levels = self.levels[name]
        if len(levels) < 2:
            raise InputError(
                f"{name} has fewer than two levels ({listing(levels)}) in the rows used, so its "
                "effect cannot be estimated. Remove it from the formula."
            )
        _refuse_too_wide(name, len(levels))
        position = {level: i for i, level in enumerate(levels)}
        codes, labels = pd.factorize(factor.labels.array)
        if unseen := [repr(label) for label in labels.tolist() if label not in position]:
            raise InputError(
                f"The model has no level {listing(unseen)} of {name}. "
                f"Its levels are {listing(levels, 12)}."
            )
        codes = np.array([position[label] for label in labels.tolist()], dtype=np.int16)[codes]
        if not reduced:
            return {f"{name}[{level}]": codes == i for level, i in position.items()}
        if self.centered:
            return {str(i): (codes == i) - 1 / len(levels) for i in range(1, len(levels))}
        if factor.contrasts is None:
            return {f"{name}[T.{level}]": codes == i for level, i in position.items() if i}
        try:
            coding = factor.contrasts.get_coding_matrix(levels, reduced_rank=True)
        except (ValueError, AttributeError) as error:
            raise InputError(
                f"The contrasts in {name} do not suit its levels, {listing(levels)}."
            ) from error
        label = factor.contrasts.get_factor_format(levels, reduced_rank=True)
        return {label.format(name=name, field=c): coding[c].to_numpy()[codes] for c in coding}

    @cached_property
    def _uses_other_rows(self) -> list[str]:
        """I(x - x.mean()) would take the mean of the new rows, and predict wrongly."""
        computed = [variable for variable in self.formula.predictors if not variable.is_column]
        with warnings.catch_warnings(action="ignore"):  # They were given when fitting.
            return [variable.name for variable in computed if not self._same_alone(variable)]

    def _same_alone(self, variable: Variable) -> bool:
        def values(columns: dict[str, pd.Series]) -> np.ndarray:
            value = evaluate(variable, columns, self.names, self.state)
            if isinstance(value, Factor):
                return pd.Index(self.levels[variable.name]).get_indexer(value.labels.tolist())
            return value

        own = {name: self.training[name] for name in variable.columns.values()}
        return same_alone(values(own), own, values)


def same_alone(
    whole: np.ndarray,
    columns: dict[str, pd.Series],
    compute: Callable[[dict[str, pd.Series]], np.ndarray],
) -> bool:
    """Whether rows computed alone get the values that they had in the ``whole`` table.

    A mean, a rank or a lag shows most in the extreme rows, so those are tried.
    """
    whole = whole.reshape(len(whole), -1)
    numbers = [column.to_numpy() for column in columns.values() if column.dtype.kind in "fiu"]
    rows = {0, len(whole) - 1}
    rows.update(int(pick(v)) for v in (whole[:, 0], *numbers) for pick in (np.argmin, np.argmax))
    rounding = 1e-10 * np.ptp(whole, axis=0) + 1e-14 * np.abs(whole).max(axis=0)
    for row in rows:
        try:
            alone = compute({name: column.iloc[[row]] for name, column in columns.items()})
        except RegkitError:
            return False
        if not (np.abs(alone.ravel() - whole[row]) <= rounding).all():
            return False
    return True


def refuse_summaries(names: list[str]) -> None:
    if names:
        raise InputError(
            f"{listing(names)} depends on the other rows, so it would mean something else for "
            "new data. Use center(x) or scale(x), or a fixed number."
        )


def with_gaps(X: np.ndarray, complete: np.ndarray) -> np.ndarray:
    """The rows of ``X`` in the places that are ``complete``, and NaN in the others."""
    if complete.all():
        return X
    full = np.full((len(complete), X.shape[1]), np.nan)
    full[complete] = X
    return full


def _as_numbers(new: pd.Series) -> pd.Series:
    numbers = read_column(new.astype(object) if new.dtype == "category" else new)
    if not is_numeric_dtype(numbers):
        raise InputError(f"{new.name!r} must hold numbers, as it did in the data fitted.")
    return numbers.astype(float)


def _as_labels(new: pd.Series, fitted: pd.Series) -> pd.Series:
    """New values of a factor, where 2, 2.0 and "2" all stand for the level that was fitted."""
    if not (is_numeric_dtype(new) or is_numeric_dtype(pd.Index(fitted.iloc[:1].tolist()))):
        return new
    known = {str(level).removesuffix(".0"): level for level in fitted.unique().tolist()}
    labels = [known.get(str(value).removesuffix(".0"), value) for value in new.tolist()]
    is_boolean = is_bool_dtype(new) or (is_bool_dtype(fitted) and set(labels) <= {0, 1})
    return pd.Series(labels, new.index, dtype=bool if is_boolean else object)


def _refuse_too_wide(term: str, width: int) -> None:
    if width > MOST_COLUMNS:
        raise InputError(
            f"{term} would need {width:,} columns, and the limit is {MOST_COLUMNS:,}. If it "
            "names the cases, remove it from the formula; for many groups, use rk.lmm."
        )
