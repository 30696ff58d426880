"""R's bs, ns and cut, which divide a variable's range. New rows get the knots that were fitted."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_transform

from regkit.common.messages import warn

MOST_PIECES = 1_000


@stateful_transform
def bs(values: Any, *args: Any, _state: Any = None, **options: Any) -> Any:
    """B-splines. Beyond the boundary knots, the outer polynomials go on."""
    spline = TRANSFORMS["bs"]
    if options.get("knots") is not None:
        options["knots"] = np.sort(np.ravel(options["knots"]))
    if "Boundary_knots" in options:
        options["lower_bound"], options["upper_bound"] = sorted(options.pop("Boundary_knots"))
    if "extrapolation" in options:
        return spline(values, *args, _state=_state, **options)
    basis = spline(values, *args, _state=_state, extrapolation="clip", **options)
    lower, upper = _state["lower_bound"], _state["upper_bound"]
    if lower <= np.min(values) and np.max(values) <= upper:
        return basis
    warn(
        f"The spline was made for values from {lower:g} to {upper:g}. Beyond them it goes on "
        "as a polynomial, which can be far from the truth."
    )
    return spline(values, *args, _state=_state, extrapolation="extend", **options)


@stateful_transform
def ns(
    values: Any,
    df: int | None = None,
    knots: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = None,
    _state: Any = None,
) -> np.ndarray:
    """Natural cubic splines: straight beyond the boundary knots. By default, knots at quantiles."""
    from scipy.interpolate import BSpline  # Slow to import.

    x = np.asarray(values, dtype=float)
    if "knots" not in _state:
        low, high = (x.min(), x.max()) if Boundary_knots is None else sorted(Boundary_knots)
        if knots is None:
            pieces = _count("df", 1 + intercept if df is None else df, 1 + intercept) - intercept
            knots = np.quantile(x[(low <= x) & (x <= high)], np.arange(1, pieces) / pieces)
        inner = np.sort(np.ravel(knots))
        if not (low < high and ((low < inner) & (inner < high)).all()):
            raise ValueError(
                f"its knots must lie strictly between {low:g} and {high:g}. Choose other knots=, "
                "or a smaller df if many values are tied"
            )
        _state["knots"] = np.r_[[low] * 4, inner, [high] * 4]
    knots = _state["knots"]
    each = np.eye(len(knots) - 4)[:, not intercept :]
    # The combinations of B-splines whose second derivative is 0 at both ends.
    bends = BSpline(knots, each, 3)(knots[[0, -1]], nu=2)
    spline = BSpline(knots, each @ np.linalg.qr(bends.T + 0.0, "complete")[0][:, 2:], 3)
    basis = spline(inside := x.clip(knots[0], knots[-1]))
    beyond = x != inside
    basis[beyond] += (x - inside)[beyond, None] * spline(inside[beyond], nu=1)
    return basis[:, 0] if basis.shape[1] == 1 else basis


@stateful_transform
def cut(
    values: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    _state: Any = None,
) -> Any:
    """Intervals between these breaks, or this number of intervals of equal width."""
    x = np.asarray(values, dtype=float)
    if "breaks" not in _state:
        if np.size(breaks) == 1:
            breaks = np.linspace(x.min(), x.max(), _count("breaks", np.ravel(breaks)[0], 2) + 1)
            breaks[[0, -1]] += np.ptp(x) * np.array([-0.001, 0.001])
        _state["breaks"] = np.sort(np.asarray(breaks, dtype=float))
    breaks = _state["breaks"]
    if not (np.diff(breaks) > 0).all():
        raise ValueError("its breaks must all differ")
    codes = np.searchsorted(breaks, x, "left" if right else "right") - 1
    if include_lowest:
        codes[x == breaks[0 if right else -1]] = 0 if right else len(breaks) - 2
    codes[codes == len(breaks) - 1] = -1
    if labels is False:
        return np.where(codes < 0, np.nan, codes + 1)
    names = (
        _intervals(breaks, right, include_lowest) if labels is None else np.ravel(labels).tolist()
    )
    if len(names) != len(breaks) - 1:
        raise ValueError(f"it needs {len(breaks) - 1} labels, one for each interval")
    return pd.Series(pd.Categorical.from_codes(codes, names), getattr(values, "index", None))


def _intervals(breaks: np.ndarray, right: bool, include_lowest: bool) -> list[str]:
    """Names such as (30,45], with three digits, or as many as tell the breaks apart."""
    for digits in range(3, 18):
        ends = [f"{end:.{digits}g}".replace("inf", "Inf") for end in breaks + 0.0]
        if len(set(ends)) == len(ends):
            break
    names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(ends)]
    if include_lowest:
        at = 0 if right else -1
        names[at] = f"[{names[at][1:-1]}]"
    return names


def _count(name: str, value: Any, least: int) -> int:
    if not (least <= value <= MOST_PIECES and value == int(value)):
        raise ValueError(f"{name} must be a whole number from {least} to {MOST_PIECES:,}")
    return int(value)
