"""Plots as answers: which points and curves are drawn, whatever their style."""

from typing import Any

import numpy as np

from regkit.checks.closeness import Tolerance
from regkit.checks.outlines import outline, same_outline
from regkit.checks.verdict import SAME, Verdict

_MAX_CURVES = 30
# Raw and standardized residuals have nearly one pattern, but neither is the other rescaled.
_EXACTLY = 1e-6
_NO_STYLE = ("None", "none", "", " ", None)


def describe(drawn: Any) -> dict[str, Any]:
    ax = _axes_of(drawn)
    logged = [ax.get_xscale() == "log", ax.get_yscale() == "log"]
    clouds = [c.get_offsets() for c in ax.collections if type(c).__name__ == "PathCollection"]
    curves = []
    for line in ax.lines:
        xy = line.get_xydata()
        if line.get_transform() != ax.transData:
            # axline and axhline keep their points in other coordinates.
            xy = ax.transData.inverted().transform(line.get_transform().transform(xy))
        if line.get_marker() not in _NO_STYLE:
            clouds.append(xy)
        if line.get_linestyle() not in _NO_STYLE:
            curves.append(_curve(_as_seen(xy, logged)))
    return {
        "points": _cloud(_as_seen(np.vstack([np.empty((0, 2)), *clouds]), logged)),
        "curves": [curve for curve in curves if curve][:_MAX_CURVES],
        "logged": logged,
        "dated": "Date" in type(ax.xaxis.get_major_formatter()).__name__,
        "labelled": any(a.get_xlabel() for a in ax.get_shared_x_axes().get_siblings(ax))
        and any(a.get_ylabel() for a in ax.get_shared_y_axes().get_siblings(ax)),
    }


def _axes_of(drawn: Any) -> Any:
    if isinstance(drawn, list | tuple | np.ndarray):
        drawn = np.ravel(drawn)[-1]
    (ax,) = (ax for ax in np.ravel(drawn.axes) if ax.get_label() != "<colorbar>")
    return ax


def _as_seen(xy: Any, logged: list[bool]) -> np.ndarray:
    seen = np.array(xy, float)
    with np.errstate(all="ignore"):
        seen[:, logged] = np.log(seen[:, logged])
    return seen[np.isfinite(seen).all(axis=1)]


def _cloud(xy: np.ndarray) -> dict[str, Any] | None:
    if len(xy) < 2:
        return None
    # Points drawn twice, to highlight them, count once.
    spread = np.where(np.ptp(xy, axis=0) > 0, np.ptp(xy, axis=0), 1)
    scaled = (xy - xy.min(axis=0)) / spread
    _, first = np.unique(scaled.round(6), axis=0, return_index=True)
    x, y = xy[first].T
    pairing = outline(scaled[first].sum(axis=1))
    return {"x": outline(x), "y": outline(y), "pairing": pairing, "count": len(x)}


def _curve(xy: np.ndarray) -> dict[str, list[float]] | None:
    if len(xy) < 2 or np.ptp(xy, axis=0).min() <= 1e-12:
        return None
    x, y = xy[np.argsort(xy[:, 0])].T
    grid = np.linspace(x[0], x[-1], 40)
    drawn = {"x": grid, "y": np.interp(grid, x, y)}
    return {name: [float(f"{v:.7g}") for v in values] for name, values in drawn.items()}


def _in_years(answer: dict[str, Any], key: dict[str, Any]) -> dict[str, Any]:
    """A plot against dates, as if it were against the years that the key has."""
    drawn, wanted = (next(filter(None, [r["points"], *r["curves"]]), None) for r in (answer, key))
    if not (answer.get("dated") and drawn and wanted):
        return answer
    # matplotlib counts days from 1970, and pandas counts years. Any day may stand for its year.
    for unit in 365.2425, 1:
        late = 1970 + drawn["x"][0] / unit - wanted["x"][0]
        if -0.01 < late < 1.01:
            parts = [
                part and part | {"x": 1970 - late + np.divide(part["x"], unit)}
                for part in [answer["points"], *answer["curves"][:_MAX_CURVES]]
            ]
            return answer | {"points": parts[0], "curves": parts[1:]}
    return answer


def _ends(values: list[float]) -> list[float]:
    return [min(values), max(values)]


def _axis_remark(given: dict[str, Any], wanted: dict[str, Any], name: str, slack: float) -> str:
    side = "horizontal" if name == "x" else "vertical"
    if same_outline(given["y"], wanted["x"], slack) and same_outline(
        given["x"], wanted["y"], slack
    ):
        return "The axes are the wrong way round."
    if same_outline(np.negative(given[name])[::-1], wanted[name], slack):
        return f"The values on the {side} axis have the wrong sign."
    if np.ptp(given[name]) and same_outline(given["pairing"], wanted["pairing"], slack):
        rescaled = np.interp(given[name], _ends(given[name]), _ends(wanted[name]))
        if same_outline(rescaled, wanted[name], _EXACTLY):
            return (
                f"The {side} axis has the right pattern, but its values are shifted or rescaled."
                " Check which quantity was asked for, and its units."
            )
    words = f"The {side} axis shows other values, or other cases."
    if "count" in wanted and given["count"] != wanted["count"]:
        words += (
            f" It has {int(given['count'])} distinct points, and should have {wanted['count']}."
        )
    return words


def compare(answer: dict[str, Any], key: dict[str, Any], tolerance: Tolerance) -> Verdict:
    answer = _in_years(answer, key)
    if key["points"]:
        given, wanted = answer["points"], key["points"]
        if not given:
            lines = " It has only lines. Draw each case as a point." * bool(answer["curves"])
            return Verdict(False, f"The plot shows no points.{lines}")
        # Plotting positions in Q-Q plots and the like differ a little between libraries.
        slack = 10 * tolerance.relative
        for axis, name in enumerate("xy"):
            # A log axis shows the same picture as logs to either base.
            logged = answer["logged"][axis] or key["logged"][axis]
            bases = np.outer([1, np.log(10), 1 / np.log(10)] if logged else 1, given[name])
            if not any(same_outline(values, wanted[name], slack) for values in bases):
                return Verdict(False, _axis_remark(given, wanted, name, slack))
        if not same_outline(given["pairing"], wanted["pairing"], slack):
            return Verdict(False, "The values are right, but they are paired wrongly.")
    height = np.ptp(key["points"]["y"]) if key["points"] else 0.0
    for curve in key["curves"]:
        if not any(_follows(mine, curve, height) for mine in answer["curves"][:_MAX_CURVES]):
            return Verdict(False, "A line or curve that was asked for is missing or misplaced.")
    if key["labelled"] and not answer["labelled"]:
        return Verdict(False, "The picture is right. Now label both axes.", partial_credit=0.75)
    return SAME


def _follows(given: dict[str, Any], wanted: dict[str, Any], height: float) -> bool:
    x, y = np.array(wanted["x"]), np.array(wanted["y"])
    shared = (x >= given["x"][0]) & (x <= given["x"][-1])
    gap = np.abs(np.interp(x[shared], given["x"], given["y"]) - y[shared])
    return bool(shared.mean() >= 0.5 and gap.max() <= 0.015 * max(height, np.ptp(y)))
