"""Short summaries of many values, which ignore the order of the rows."""

from typing import Any

import numpy as np


def outline(values: Any, points: int = 15, digits: int = 9) -> list[float]:
    """Evenly spaced quantiles."""
    quantiles = np.nanquantile(np.asarray(values, float), np.linspace(0, 1, points))
    if not np.isfinite(quantiles).all():
        raise ValueError("not finite")
    return [float(f"{value:.{digits}g}") for value in quantiles]


def same_outline(answer: Any, key: Any, relative: float, absolute: float = 0.0) -> bool:
    given, wanted = np.asarray(answer, float), np.asarray(key, float)
    allowed = relative * np.ptp(wanted) + 1e-7 * np.abs(wanted).max() + absolute
    return given.shape == wanted.shape and bool((np.abs(given - wanted) <= allowed).all())
