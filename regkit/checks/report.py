"""Describe an answer as plain JSON data. This runs in the student's process, without any key."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, ValuesView
from typing import Any

import numpy as np
import pandas as pd

import regkit
from regkit.checks import figures, fits
from regkit.checks.limits import MAX_LABEL, MAX_TEXT, MAX_VALUES
from regkit.checks.question import MASK, NUMERAL, PANELS, SCIKIT, UNFITTED, Question
from regkit.errors import RegkitError

Report = dict[str, Any]


class _Unfit(Exception):
    """The answer is not the kind of thing that was asked for."""


def report(value: object, question: Question) -> Report:
    if value is ...:
        return {"form": "blank"}
    try:
        if question.probes:
            return _probed(value, question)
        described = _DESCRIBE[question.kind](value)
        if question.options and question.kind == "set":
            described = {"members": _letters(described["members"], question.options)}
        return {"form": question.kind, **described}
    except (_Unfit, TypeError, ValueError, AttributeError, OverflowError, LookupError):
        return {"form": "other", "got": _what_it_is(value, question.kind)[:MAX_LABEL]}


def natural_kind(value: object) -> str:
    """The kind of answer that a solution's value makes an exercise ask for."""
    if isinstance(value, str | bool | np.bool_):
        return "choice"
    if isinstance(value, set | frozenset):
        return "set"
    if isinstance(value, pd.DataFrame):
        return "table"
    if isinstance(value, list | tuple | dict | pd.Series | np.ndarray):
        return "array"
    if fits.is_fit(value):
        return "model"
    if hasattr(value, "get_xlabel"):
        return "plot"
    return "function" if callable(value) else "number"


def _probed(value: object, question: Question) -> Report:
    if question.kind == "function" and not callable(value):
        raise _Unfit
    results = []
    for probe in question.probes:
        try:
            results.append(eval(probe, {"np": np, "pd": pd, "rk": regkit, question.name: value}))
        except Exception as error:
            if question.kind == "state" and not isinstance(error, RegkitError):
                raise _Unfit from error
            problem = f"{type(error).__name__}: {error}"
            return {"form": "error", "probe": probe[:MAX_TEXT], "error": problem[:MAX_TEXT]}
    if all(result is None or result is ... for result in results):
        return {"form": "blank"}
    kinds = [natural_kind(result) for result in results]
    # A function may return 3.0 or array([3.0]); both are described as arrays.
    parts = [Question(question.name, "array" if kind == "number" else kind) for kind in kinds]
    return {"form": question.kind, "results": list(map(report, results, parts))}


def _what_it_is(value: Any, kind: str) -> str:
    if value is None:
        return "None"
    if isinstance(value, str):
        return NUMERAL if kind == "number" and re.fullmatch(r"-?[\d.]+", value) else "text"
    if hasattr(value, "exog") and hasattr(value, "fit"):
        return UNFITTED
    if kind == "model" and type(value).__module__.startswith("sklearn."):
        return SCIKIT
    if kind == "plot" and hasattr(value, "savefig") and len(value.axes) > 1:
        return PANELS
    if kind == "set" and isinstance(value, set | list | np.ndarray):
        items = value.ravel() if isinstance(value, np.ndarray) else value
        if all(isinstance(item, bool | np.bool_) for item in items):
            return MASK
    shape = getattr(value, "shape", None)
    if isinstance(value, list | tuple | set | dict):
        shape = (len(value),)
    size = f" of size {' by '.join(map(str, shape))}" if isinstance(shape, tuple) and shape else ""
    return type(value).__name__ + size


def _floats(value: Any) -> np.ndarray:
    if isinstance(value, list | tuple | ValuesView):
        value = [np.squeeze(item) for item in value]
    array = np.squeeze(np.asarray(value))
    if value is None or array.dtype.kind not in "fiuO" or array.size > MAX_VALUES:
        raise _Unfit
    return array.astype(float)


def _json_numbers(array: np.ndarray) -> list[float | str]:
    return [float(f"{x:.10g}") if math.isfinite(x) else str(x) for x in array.ravel().tolist()]


def _row_labels(index: pd.Index) -> list[str] | None:
    return None if index.equals(pd.RangeIndex(len(index))) else _texts(index)


def _texts(items: Iterable[object]) -> list[str]:
    return [str(item)[:MAX_LABEL] for item in items]


def _number(value: Any) -> Report:
    if isinstance(value, pd.Series) and value.count() == 1:
        # Such as the F column of a table with one test in it.
        value = value.dropna()
    (number,) = _json_numbers(_floats(value))
    return {"value": number, "whole": isinstance(value, int | np.integer)}


def _array(value: Any) -> Report:
    if isinstance(value, Mapping):
        value = pd.Series(_floats(list(value.values())), list(value))
    if isinstance(value, pd.DataFrame):
        value = value.infer_objects()
        names = list(value.select_dtypes(exclude="number"))
        value = (value.set_index(names) if len(names) == 1 else value).squeeze()
    array = _floats(value)
    labels = _row_labels(value.index) if isinstance(value, pd.Series) else None
    return {"shape": list(array.shape), "values": _json_numbers(array), "labels": labels}


def _table(value: Any) -> Report:
    if isinstance(value, dict):
        value = pd.DataFrame(value)
    if not isinstance(value, pd.DataFrame) or value.size > MAX_VALUES:
        raise _Unfit
    numbers, text = {}, {}
    for name, column in value.infer_objects().items():
        label = str(name)[:MAX_LABEL]
        if column.dtype.kind in "fiu":
            numbers[label] = _json_numbers(column.to_numpy(dtype=float, na_value=np.nan))
        else:
            text[label] = _texts(column)
    labels = _row_labels(value.index)
    return {"rows": len(value), "numbers": numbers, "text": text, "labels": labels}


def _choice(value: Any) -> Report:
    if isinstance(value, frozenset) and len(value) > 1:
        # A named mistake that several labels share.
        first, *others = sorted(_texts(value))
        return {"value": first, "others": others}
    value = value.index if _is_measure_by_name(value) else value
    if isinstance(value, Iterable) and not isinstance(value, str):
        (value,) = value
    if not isinstance(value, str | int | np.integer | np.bool_):
        raise _Unfit
    return {"value": str(value)[:MAX_LABEL]}


def _is_measure_by_name(value: Any) -> bool:
    """Whether a Series holds numbers about its cases, and not the cases' own numbers."""
    if not isinstance(value, pd.Series):
        return False
    return value.dtype.kind == "f" or (value.dtype.kind in "iu" and value.index.dtype.kind == "O")


def _set(value: Any) -> Report:
    if isinstance(value, pd.DataFrame) and value.index.dtype.kind in "iu":
        # Numbered rows may carry their names in a column. The key decides which is wanted.
        text = value.select_dtypes(exclude=["number", "bool"])
        if names := [column for _, column in text.items() if column.is_unique]:
            return _set(value.index) | {"names": _set(names[0].astype(str))["members"]}
    if isinstance(value, str):
        value = [part for part in re.split(r"[,+](?![^(]*\))", value) if part.strip()]
    elif isinstance(value, int | np.integer):
        value = [value]
    elif isinstance(value, pd.Series) and value.dtype.kind == "b":
        value = value.index[value]
    elif isinstance(value, pd.DataFrame) or _is_measure_by_name(value):
        # Rows picked out of a table stand for their cases.
        value = value.index
    members = list(value)
    if len(members) > MAX_VALUES or any(isinstance(item, bool | np.bool_) for item in members):
        raise _Unfit
    if not all(map(np.isscalar, members)):
        raise _Unfit
    return {"members": sorted({str(item).strip()[:MAX_LABEL] for item in members})}


def _letters(members: list[str], options: tuple[str, ...]) -> list[str]:
    """Letters may be run together, as in "cd", "a c" or "(a) and (c)"."""
    letters = set(re.sub(r"\band\b|[\W_]", "", " ".join(members).casefold()))
    return sorted(letters) if letters <= set(options) else members


_DESCRIBE: dict[str, Callable[[Any], Report]] = {
    "number": _number,
    "array": _array,
    "table": _table,
    "choice": _choice,
    "set": _set,
    "model": fits.describe,
    "plot": figures.describe,
}
