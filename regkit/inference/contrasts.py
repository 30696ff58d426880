"""Comparisons among adjusted means."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, get_args

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice, check_level
from regkit.common.messages import listing, suggestion
from regkit.errors import InputError
from regkit.inference.coefficients import antilogs
from regkit.inference.grid import (
    Grid,
    Names,
    Scale,
    check_size,
    crossed,
    estimated,
    noted,
    reference_grid,
)
from regkit.inference.multiplicity import Adjustment, adjusted
from regkit.models.covariance import Errors
from regkit.models.fit import Results, as_fit
from regkit.models.threads import limit_threads

MOST_PAIRS, MOST_CORRELATED = 50_000, 500


@limit_threads
def contrasts(
    fit: Results,
    factor: str | Sequence[str],
    by: Names = None,
    *,
    control: Any = None,
    weights: Mapping[str, Any] | None = None,
    adjust: Adjustment | None = None,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    scale: Scale = "response",
    errors: Errors | None = None,
) -> pd.DataFrame:
    """Compare adjusted means: all pairs, each with a control, or by weights of your own.

    A contrast is Σ c m, for the adjusted means m. Its interval is estimate ± k se, where k is
    chosen so that all the intervals hold together with the chance `level`. Its p-value is the
    chance that the largest `|t|` among them is this large, if no means differ.

    Parameters
    ----------
    fit, factor, by, at, level, errors
        As in `means`. The comparisons at each level of `by` are adjusted on their own.
    control : a level, optional
        Compare each other level with this one.
    weights : dict, optional
        Your own contrasts, by name. Each is a list with a weight for every level, or a dict with
        some, such as ``{"drugs - none": {"a": 0.5, "b": 0.5, "none": -1}}``.
    adjust : {"tukey", "dunnett", "bonferroni", "scheffe", "none"}, optional
        By default Tukey's method for all pairs, and otherwise Dunnett's. Dunnett's uses the
        multivariate t with the estimates' own correlations, so it suits any contrasts.
    scale : {"response", "link"}
        With "response", a difference of logs becomes a ratio, and one of logits an odds ratio.
        Differences on other links, and weights that do not sum to 0, stay on the link's scale.

    Returns
    -------
    DataFrame
        ``estimate, se, df, statistic, p, lower, upper``. A ratio is tested on the log scale.

    See Also
    --------
    means, anova, plots.contrasts

    References
    ----------
    R's ``?emmeans::contrast`` and ``?emmeans::summary.emmGrid``, where Dunnett's method is "mvt".

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("len ~ supp + factor(dose)", rk.load("ToothGrowth"))
    >>> rk.contrasts(fit, "dose", control=0.5)[["estimate", "lower", "upper"]].round(1).T
    contrast  1.0 - 0.5  2.0 - 0.5
    estimate        9.1       15.5
    lower           6.4       12.7
    upper          11.9       18.2
    """
    check_level(level)
    check_choice("scale", scale, get_args(Scale))
    pairs = control is None and weights is None
    check_choice(
        "adjust", adjust := adjust or ("tukey" if pairs else "dunnett"), get_args(Adjustment)
    )
    if adjust == "tukey" and not pairs:
        raise InputError("Tukey's method is for all pairs. Leave out adjust=, to get Dunnett's.")
    grid = reference_grid(model := as_fit(fit), factor, by, at)
    logged = None if model.family else model.design.outcome.logarithm
    ratios = scale == "response" and bool(model.ratio_of or logged)
    names, C = _weights(grid, control, weights, "/" if ratios else "-")
    if adjust == "dunnett" and len(C) > MOST_CORRELATED:
        raise InputError(
            f"Dunnett's method takes at most {MOST_CORRELATED} comparisons, not {len(C)}. "
            'Use adjust="bonferroni".'
        )
    index = crossed([*grid.by, pd.Index(names, name="contrast")])
    L = C @ grid.rows.reshape(-1, C.shape[1], grid.rows.shape[1])
    found = estimated(model, L.reshape(len(index), -1), index, errors)
    table = found.table(level).set_axis(index)
    t, (p, multiple) = table["statistic"].to_numpy(), np.full((2, len(index)), np.nan)
    for rows in np.arange(len(index)).reshape(-1, len(C)):
        if (known := np.isfinite(t[rows])).any():
            own = rows[known]
            p[own], multiple[own] = adjusted(
                adjust, t[own], found.df[own], level, C[known], lambda own=own: found.cov(own)
            )
    margin = multiple * found.se
    table = table.assign(p=p, lower=found.estimate - margin, upper=found.estimate + margin)
    what = "Contrasts on the scale of the link"
    if not model.family:
        what = f"Contrasts of {model.design.response}"
    if ratios := ratios and np.allclose(C.sum(axis=1) / np.abs(C).max(axis=1), 0):
        table = antilogs(table, logged[1] if logged else np.e)
        what = f"{model.ratio_of} ratios".capitalize()
        if logged:
            what = f"Ratios of geometric means of {logged[0]}"
    how = "are not adjusted" if adjust == "none" else f"are adjusted by {adjust.title()}'s method"
    each = f", within each {' and '.join(axis.name for axis in grid.by)}" if grid.by else ""
    note = f"{grid.note}. The p-values and {100 * level:g}% intervals {how}{each}."
    return noted(table, what, note, ratios=ratios)


def _weights(grid: Grid, control: Any, weights: Any, sign: str) -> tuple[list[str], np.ndarray]:
    """The comparisons' names, and a row of weights on the means for each."""
    levels = grid.levels.tolist()
    labels = [" ".join(map(str, one)) if isinstance(one, tuple) else str(one) for one in levels]
    unit, groups = np.eye(len(levels)), len(grid.index) // len(levels)

    def place(level: Any) -> int:
        if level in levels or str(level) in labels:
            return levels.index(level) if level in levels else labels.index(str(level))
        raise InputError(f"There is no level {level!r}. {suggestion(level, labels)}")

    if weights is None:
        if len(levels) < 2:
            raise InputError("There is only one level, so there is nothing to compare.")
        if control is None:
            check_size(groups * len(levels) * (len(levels) - 1) // 2, MOST_PAIRS)
            pairs = list(combinations(range(len(levels)), 2))
        else:
            base = place(control)
            pairs = [(i, base) for i in range(len(levels)) if i != base]
        first, second = np.transpose(pairs)
        return [f"{labels[i]} {sign} {labels[j]}" for i, j in pairs], unit[first] - unit[second]
    if control is not None or not isinstance(weights, Mapping) or not weights:
        raise InputError(
            "Give either control=, or weights= as a dict such as {'a - b': [1, -1, 0]}."
        )
    rows = []
    for name, row in weights.items():
        named = isinstance(row, Mapping | pd.Series)
        numbers = pd.to_numeric(pd.Series(row), errors="coerce").to_numpy(float)
        rows.append(numbers @ unit[[place(level) for level in dict(row)]] if named else numbers)
        if len(rows[-1]) != len(levels) or not np.isfinite(rows[-1]).all() or not rows[-1].any():
            raise InputError(
                f"The contrast {name!r} needs a number for each of the {len(levels)} levels "
                f"({listing(labels, 12)}), and not all of them 0."
            )
    return list(map(str, weights)), np.array(rows)
