"""Evaluate a formula's variables on a table, as numbers or as factors."""

import ast
import inspect
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_eval
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from regkit.common.messages import listing, no_such_column, rows_named
from regkit.errors import InputError, RegkitWarning
from regkit.formula import knots
from regkit.formula.parsing import Variable, function_of

# Text is taken for numbers with typing errors when at least this share of it reads as numbers,
# in more different values than a set of labels such as 1, 2, 3, "4+" would have.
MOSTLY_NUMBERS = 0.8
MOST_NUMERIC_LABELS = 8
ABSENT = {"", "na", "n/a", "nan"}  # Only among numbers: as a label, NA may be North America.


@dataclass(frozen=True)
class Factor:
    """Labels, with the levels and contrasts that the formula asked for, if any."""

    labels: pd.Series
    contrasts: Any = None
    levels: list | None = None

    def observed_levels(self) -> list:
        """The levels that occur: in the order asked for, or the categories' own, or sorted."""
        present = set(self.labels.unique().tolist())
        if self.levels is not None:
            return [level for level in self.levels if level in present]
        if isinstance(self.labels.dtype, pd.CategoricalDtype):
            return [level for level in self.labels.cat.categories if level in present]
        # Letter case is ignored, as by R, so that the baseline is the same.
        return sorted(present, key=lambda v: (1, v.casefold(), v) if isinstance(v, str) else (0, v))


def _factor(labels: Any, contrasts: Any = None, *, levels: Any = None) -> Factor:
    labels = pd.Series(labels)
    if labels.dtype.kind == "f" and (labels % 1 == 0).all():
        labels = labels.astype("int64")
    contrasts = contrasts() if isinstance(contrasts, type) else contrasts
    return Factor(labels, contrasts, None if levels is None else list(levels))


def _relevel(labels: Any, ref: Any) -> Factor:
    labels = labels.labels if isinstance(labels, Factor) else labels
    return _factor(labels, TRANSFORMS["contr"].treatment(ref))


def _log(values: Any, base: float | None = None) -> Any:
    return np.log(values) if base is None else np.log(values) / np.log(base)


def _as_number(value: Any) -> Any:
    return value.astype(float) if hasattr(value, "dtype") and value.dtype.kind == "b" else value


FUNCTIONS = {
    **TRANSFORMS,
    "_as_number": _as_number,
    "Inf": np.inf,
    "bs": knots.bs,
    "C": _factor,
    "factor": _factor,
    "relevel": _relevel,
    "cbind": lambda *columns: np.column_stack(columns),
    "ifelse": np.where,
    "log": _log,
    "pmax": np.maximum,
    "pmin": np.minimum,
    **{name: getattr(np, name) for name in ("sqrt", "abs", "log1p", "sin", "cos", "pi")},
}
# Users have their own things by these names. As in R, only a function of theirs hides one of ours.
COMMON_NAMES = {
    "c": lambda *values: np.hstack(values),
    "cut": knots.cut,
    "ns": knots.ns,
    "offset": lambda values: np.asarray(values, dtype=float),
}
FOR_R_USERS = {
    "mean": "Use center(x) or scale(x).",
    "sd": "Use scale(x).",
    "ordered": "Use C(x, Poly) for polynomial contrasts.",
    "quantile": "Give the numbers themselves, as in knots=c(30, 45).",
    "seq": "List the numbers, as in c(0, 10, 20).",
}


def read_column(column: pd.Series) -> pd.Series:
    """Numbers as floats, also when held as text; labels as they are; blank text as missing."""
    if isinstance(column.dtype, pd.CategoricalDtype) or is_bool_dtype(column):
        return column
    if is_numeric_dtype(column):
        return column if column.dtype == np.float64 else column.astype(float)
    if column.dtype.kind in "mM":
        return column
    codes, values = pd.factorize(column.to_numpy(dtype=object))
    if all(isinstance(value, bool | np.bool_) for value in values):
        return column.astype("boolean")
    blank = np.array([not str(value).strip() for value in values])
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    absent = np.array([str(value).strip().casefold() in ABSENT for value in values])
    words = np.isnan(numbers) & ~absent
    if not words.any():
        return pd.Series(np.append(numbers, np.nan)[codes], column.index, name=column.name)
    is_word = np.append(words, False)[codes]
    if np.isfinite(numbers).sum() > MOST_NUMERIC_LABELS and is_word.mean() <= 1 - MOSTLY_NUMBERS:
        raise InputError(
            f"The column {column.name!r} holds numbers, but also the text "
            f"{listing([repr(word) for word in values[words]])} in "
            f"{rows_named(column.index[is_word])}. Correct those values or make them missing; "
            "if the column holds labels, convert it with .astype('category')."
        )
    return column.mask(np.append(blank, False)[codes]) if blank.any() else column


def callers_names(variables: list[Variable]) -> dict[str, Any]:
    """The constants and functions that a formula borrows from the code that called regkit."""
    borrowed = (variable.borrowed for variable in variables if not variable.is_column)
    wanted = set().union(*borrowed) - FUNCTIONS.keys()
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("regkit."):
        frame = frame.f_back
    scopes = (frame.f_globals, frame.f_locals) if frame else ()
    return {name: scope[name] for scope in scopes for name in wanted if name in scope}


def evaluate(
    variable: Variable, columns: dict[str, pd.Series], names: dict[str, Any], state: dict
) -> np.ndarray | Factor:
    """The variable's values. ``state`` keeps what center() or poly() learnt from the first data."""
    if variable.is_column:
        value = columns[variable.columns[variable.code]]
    else:
        value = _run(variable, columns, names, state)
    index = next(iter(columns.values())).index
    if isinstance(value, Factor):
        return _complete(value, variable, index)
    if not variable.columns or np.shape(value)[:1] != (len(index),):
        raise InputError(
            f"{variable.name} must give one value for each row, from the data's own columns. "
            "Add what it needs to the data as a column."
        )
    if value.ndim == 1 and value.dtype.kind in "mM":
        raise InputError(
            f"{variable.name} holds dates or times. Make it a number first, such as the days "
            "since the start: (dates - dates.min()).dt.days."
        )
    if value.ndim == 1 and value.dtype.kind not in "fiu":
        labels = value if isinstance(value, pd.Series) else pd.Series(value)
        return _complete(Factor(labels), variable, index)
    numbers = np.asarray(value, dtype=float)
    if not np.isfinite(numbers).all():
        bad = ~np.isfinite(numbers).reshape(len(index), -1).all(axis=1)
        found = "; ".join(
            f"{name} is {listing(columns[name][bad].unique())}"
            for name in variable.columns.values()
        )
        raise InputError(
            f"{variable.name} is not a finite number in {rows_named(index[bad])}, where {found}. "
            "Correct or leave out those rows, or choose a transformation that suits their values."
        )
    return numbers


def _complete(factor: Factor, variable: Variable, index: pd.Index) -> Factor:
    if not variable.is_column and (absent := factor.labels.isna().to_numpy()).any():
        raise InputError(
            f"{variable.name} gives no label for {rows_named(index[absent])}. Make it cover "
            "every value, or leave out those rows."
        )
    return factor


def _run(
    variable: Variable, columns: dict[str, pd.Series], names: dict[str, Any], state: dict
) -> Any:
    # A user's function may write to its argument.
    own = {alias: columns[name].copy(deep=False) for alias, name in variable.columns.items()}
    scope = FUNCTIONS | names | own
    for name, ours in COMMON_NAMES.items():
        scope[f"_{name}"] = names[name] if callable(names.get(name)) and name != "offset" else ours
    try:
        with np.errstate(all="ignore"):
            value = stateful_eval(_as_in_r(variable.code), scope, {}, state, None)
    except RegkitWarning:  # The caller has made warnings into errors.
        raise
    except NameError as error:
        raise InputError(
            f"{variable.name} uses {error.name!r}, which is neither a column of the data nor a "
            f"known function. {FOR_R_USERS.get(error.name or '', 'Check its spelling.')}"
        ) from error
    except Exception as error:  # A formula may call any function.
        text = [name for name in variable.columns.values() if not is_numeric_dtype(columns[name])]
        cause = f"{listing(text)} holds labels, not numbers ({error})" if text else error
        raise InputError(f"{variable.name} cannot be computed: {cause}.") from error
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, dict):  # A spline basis.
        return np.column_stack([v for k, v in value.items() if not str(k).startswith("__")])
    if isinstance(value, pd.Series) or (isinstance(value, np.ndarray) and value.ndim == 1):
        # Numbers held as objects would be taken for labels.
        return pd.Series(value).infer_objects() if value.dtype == object else value
    return value


@lru_cache(maxsize=512)
def _as_in_r(code: str) -> str:
    """Make True and False count as 1 and 0 in arithmetic, as in R. To numpy, + would mean "or".

    Calls to the `COMMON_NAMES` are renamed too, so that a constant may share a function's name.
    """

    def number(node: ast.expr) -> ast.expr:
        return ast.Call(ast.Name("_as_number"), [node], [])

    tree = ast.parse(code, mode="eval")
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.BitAnd | ast.BitOr):
            node.left, node.right = number(node.left), number(node.right)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd | ast.USub):
            node.operand = number(node.operand)
        elif isinstance(node, ast.Call) and _is_arithmetic(function_of(node) or ""):
            node.args = [a if isinstance(a, ast.Starred) else number(a) for a in node.args]
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id=name) as called) if name in COMMON_NAMES:
                called.id = f"_{name}"
    return ast.unparse(tree)


def _is_arithmetic(name: str) -> bool:
    """Whether numpy would compute this function of booleans as logic, or to only 3 digits."""
    function = getattr(np, name, None) or FUNCTIONS.get(name)
    return isinstance(function, np.ufunc) and not name.startswith(("bitwise", "invert"))


def pick_columns(table: pd.DataFrame, names: list[str]) -> dict[str, pd.Series]:
    """The named columns, each of which must be there exactly once."""
    for name in names:
        if name not in table.columns:
            raise no_such_column(name, table.columns)
        if not table.columns.is_unique and (table.columns == name).sum() > 1:
            raise InputError(f"The data has more than one column named {name!r}. Rename one.")
    return {name: table[name] for name in names}
