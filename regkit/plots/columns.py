"""Columns of the user's table, checked for plotting."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from regkit.common.messages import suggestion
from regkit.errors import InputError, InputTypeError

MAX_GROUPS = 16


def pick(names: Any, available: Sequence[Any], what: str) -> list[Any]:
    """One name or several as a list, each of them among `available`."""
    if isinstance(names, pd.Series) and names.name is not None and not names.isin(available).all():
        raise InputError(f"Give the name of the {what}, {names.name!r}, and not its values.")
    chosen = [names] if isinstance(names, str | int) else list(names)
    if not chosen:
        raise InputError(f"There is no {what} to plot.")
    for name in chosen:
        if name not in list(available):
            raise InputError(f"There is no {what} {name!r}. {suggestion(name, available)}")
    return chosen


def table(data: Any) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        raise InputTypeError(f"This plot takes a DataFrame first, not {type(data).__name__}.")
    if data.empty:
        raise InputError("The table is empty, so there is nothing to plot.")
    return data


def is_number(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def numbers(data: pd.DataFrame, name: Any) -> pd.Series:
    pick(name, list(data.columns), "column")
    try:
        values = pd.to_numeric(data[name]).astype(float)
    except (ValueError, TypeError):
        raise InputError(f"Column {name!r} must hold numbers to go on an axis.") from None
    return values.where(values.abs() < float("inf"))


def groups(column: pd.Series) -> pd.Categorical:
    found = pd.Categorical(column).remove_unused_categories()
    if len(found.categories) > MAX_GROUPS:
        raise InputError(
            f"{column.name!r} has {len(found.categories)} groups, and at most {MAX_GROUPS} can be "
            "told apart in a plot. Merge some, or plot a part of the data."
        )
    return found


def rows_by_group(data: pd.DataFrame, by: str | None) -> dict[Any, np.ndarray]:
    """A mask for each group in the column `by` or, without one, a single mask of all the rows."""
    if by is None:
        return {None: np.ones(len(data), bool)}
    found = groups(data[pick(by, list(data.columns), "column")[0]])
    return {name: found.codes == code for code, name in enumerate(found.categories)}
