"""One column of numbers, from whatever holds it."""

from typing import Any

import numpy as np
import pandas as pd

from regkit.common.messages import rows_named
from regkit.errors import InputError, InputTypeError


def numeric_series(values: Any) -> pd.Series:
    """At least two finite numbers, with NaN where one is missing."""
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = pd.DataFrame(values).iloc[:, 0]
    if np.ndim(values) != 1:
        raise InputTypeError(
            f'Give one column of numbers, such as data["x"]; got {type(values).__name__}.'
        )
    series = pd.Series(values)
    name = "The series" if series.name is None else f"The column {series.name!r}"
    try:
        series = series.astype(float)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from error
    infinite = series.index[np.isinf(series)]
    if len(infinite):
        raise InputError(f"{name} is infinite in {rows_named(infinite)}.")
    if series.count() < 2:
        raise InputError(f"{name} needs at least 2 numbers; it has {series.count()}.")
    return series
