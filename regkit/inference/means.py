"""Adjusted means of groups, and comparisons among them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import prod
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice, check_level
from regkit.common.display import Table, number
from regkit.common.messages import listing, suggestion
from regkit.errors import InputError, InputTypeError, RegkitWarning
from regkit.formula.design import Design
from regkit.formula.levels import averaged_rows, column_blocks, columns_of, levels_of
from regkit.inference.multiplicity import Adjustment, adjusted
from regkit.models.covariance import Combinations, Errors, quantile
from regkit.models.fit import Fit, Results, as_fit

Names = str | Sequence[str] | None
Scale = Literal["response", "link"]
MOST_MEANS, MOST_PAIRS = 5_000, 50_000
MOST_CORRELATED = 500


def means(
    fit: Results,
    factor: str | Sequence[str],
    by: Names = None,
    *,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    scale: Scale = "response",
    errors: Errors | None = None,
) -> pd.DataFrame:
    """The mean that the model gives each group, when the groups are alike in all else.

    Each is l'b, with variance l'Vl. The row l averages the model matrix over the levels of the
    other factors, with equal weights, and holds each numeric variable at its mean. A numeric
    variable with only two values counts as a factor. An offset is held at its own mean: for rates,
    set the exposure to 1 with `at`.

    Parameters
    ----------
    fit : linear, generalized linear, GLS or mixed fit
    factor : str or list of str
        A list gives every combination of the factors' levels.
    by : str or list of str, optional
        Give the means separately at each level of these, and do not average over them.
    at : dict, optional
        Values to use for a variable, such as ``{"age": 40}`` or ``{"age": [30, 50]}``.
    level : float
    scale : {"response", "link"}
        "response" undoes a link, or a log of the response, after the averaging. After a log, the
        result is a geometric mean. "link" stays on the scale of the coefficients.
    errors : {"classical", "HC0", "HC1", "HC2", "HC3"}, optional
        As in `coefficients`.

    Returns
    -------
    DataFrame
        ``estimate, se, df, lower, upper``. Each interval is for its own mean. A mean that needs
        a combination of levels with no data is NaN, with a warning.

    See Also
    --------
    contrasts, marginal_effects, plots.means

    References
    ----------
    Searle, Speed and Milliken (1980), Population marginal means in the linear model; as cited by
    R's ``?emmeans::emmeans-package``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("Gas ~ Temp + Insul", rk.load("whiteside"))
    >>> rk.means(fit, "Insul")["estimate"].round(2).to_dict()
    {'Before': 4.91, 'After': 3.34}
    """
    check_level(level)
    check_choice("scale", scale, get_args(Scale))
    grid = _grid(model := as_fit(fit), factor, by, at)
    found = _estimated(model, grid.rows, grid.index, errors)
    margin = quantile(level, found.df) * found.se
    center, se, limits = found.estimate, found.se, found.estimate + np.outer([-1, 1], margin)
    what = f"Means of {model.design.response}"
    if model.family and scale == "link":
        what = "Means on the scale of the link"
    elif model.family:
        se = se * np.abs(model.family.slopes(center)[0])
        center, limits = model.family.mean(center), model.family.mean(limits)
        what = f"Means of {model.response_name}"
    elif scale == "response" and (logged := model.design.outcome.logarithm):
        center, limits = logged[1] ** center, logged[1] ** limits
        se, what = se * center * np.log(logged[1]), f"Geometric means of {logged[0]}"
    columns = {"estimate": center, "se": se, "df": found.df, "lower": limits[0], "upper": limits[1]}
    return _table(columns, grid.index, what, f"{grid.note}. Intervals are {100 * level:g}%.")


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
    chance that the largest |t| among them is this large, if no means differ.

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
        ``estimate, se, statistic, p, lower, upper``. A ratio is tested on the log scale.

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
    grid = _grid(model := as_fit(fit), factor, by, at)
    logged = None if model.family else model.design.outcome.logarithm
    ratios = scale == "response" and bool(model.ratio_of or logged)
    names, C = _weights(grid, control, weights, "/" if ratios else "-")
    if adjust == "dunnett" and len(C) > MOST_CORRELATED:
        raise InputError(
            f"Dunnett's method takes at most {MOST_CORRELATED} comparisons, not {len(C)}. "
            'Use adjust="bonferroni".'
        )
    index = _product([*grid.by, pd.Index(names, name="contrast")])
    L = C @ grid.rows.reshape(-1, C.shape[1], grid.rows.shape[1])
    found = _estimated(model, L.reshape(len(index), -1), index, errors)
    t, (p, multiple) = found.statistic, np.full((2, len(index)), np.nan)
    for rows in np.arange(len(index)).reshape(-1, len(C)):
        if (known := np.isfinite(t[rows])).any():
            own = rows[known]
            p[own], multiple[own] = adjusted(
                adjust, t[own], found.df[own], level, C[known], lambda own=own: found.cov(own)
            )
    center, se, limits = (
        found.estimate,
        found.se,
        found.estimate + np.outer([-1, 1], multiple * found.se),
    )
    what = (
        "Contrasts on the scale of the link"
        if model.family
        else f"Contrasts of {model.design.response}"
    )
    if ratios := ratios and np.allclose(C.sum(axis=1) / np.abs(C).max(axis=1), 0):
        base = logged[1] if logged else np.e
        center, limits = base**center, base**limits
        se = se * center * np.log(base)
        what = (
            f"Ratios of geometric means of {logged[0]}"
            if logged
            else f"{model.ratio_of} ratios".capitalize()
        )
    how = "are not adjusted" if adjust == "none" else f"are adjusted by {adjust.title()}'s method"
    each = f", within each {' and '.join(axis.name for axis in grid.by)}" if grid.by else ""
    note = f"{grid.note}. The p-values and {100 * level:g}% intervals {how}{each}."
    columns = {"estimate": center, "se": se, "statistic": t, "p": p}
    return _table(
        columns | {"lower": limits[0], "upper": limits[1]}, index, what, note, ratios=ratios
    )


@dataclass(frozen=True)
class _Grid:
    by: list[pd.Index]
    levels: pd.Index  # Of the factor; or the combinations, if there are several.
    index: pd.Index
    rows: np.ndarray  # Of the model matrix, and then the offset.
    note: str  # What was averaged over and held.


def _grid(fit: Fit, factor: Names, by: Names, at: Mapping[str, Any] | None) -> _Grid:
    design = fit.design
    inner, outer = _variables(design, factor), _variables(design, by)
    shown = outer + inner
    if not inner or len(set(shown)) < len(shown):
        raise InputError("Name at least one factor, and name none twice.")
    if not isinstance(at := {} if at is None else at, Mapping):
        raise InputTypeError(f"at must be a dict, such as {{'age': 40}}, not {at!r}.")
    given = dict(zip(_variables(design, list(at)), at.values(), strict=True))
    values, others, held = {}, [], []
    usual_offset = design.offsets and not {*design.offset_columns} & {*given, *shown}
    for name, column in columns_of(design).items():
        if name in given:
            chosen = pd.Series(given[name]).drop_duplicates()
            if chosen.empty or chosen.isna().any():
                raise InputError(f"at= has a missing value for {name}.")
            values[name] = chosen.set_axis(chosen.tolist())
        elif (levels := levels_of(design, name)) is not None:
            values[name] = levels
        elif column.isin(ends := [column.min(), column.max()]).all():
            values[name] = pd.Series(
                ends, pd.to_numeric(ends, downcast="integer")
            ).drop_duplicates()
        elif name in shown:
            raise InputError(
                f"{name} is a number in this model, so it has no levels. Choose its values, as in "
                f"at={{{name!r}: [{ends[0]:g}, {ends[1]:g}]}}, or fit it as factor({name})."
            )
        else:
            values[name] = pd.Series([column.mean()], [number(column.mean())])
        if name in shown or (usual_offset and name not in design.variables):
            continue
        if len(values[name]) == 1:
            held.append(f"{name} = {values[name].index[0]}")
        else:
            interacts = any(
                name in used and {*used} & {*inner} for used, _ in column_blocks(design)
            )
            others.append(name + " (which interacts: see by=)" * interacts)
    _limit(prod(len(values[name]) for name in shown), MOST_MEANS)
    rows = averaged_rows(design, values, shown)
    if usual_offset:
        rows[:, -1] = design.offset_at().mean()
        held.append(f"the mean of {' + '.join(part.name for part in design.offsets)}")
    axes = [values[name].index.rename(name) for name in shown]
    note = f", averaged over {', '.join(others)}" * bool(others) + f", at {', '.join(held)}" * bool(
        held
    )
    return _Grid(axes[: len(outer)], _product(axes[len(outer) :]), _product(axes), rows, note)


def _variables(design: Design, names: Names) -> list[str]:
    """The data's columns behind these names. Both dose and factor(dose) stand for dose."""
    known = {term: used[0] for term in design.terms if len(used := design.variables_in(term)) == 1}
    known |= {name: name for name in design.variables + design.offset_columns}
    listed: Any = [] if names is None else names if isinstance(names, list | tuple) else [names]
    for name in listed:
        if not isinstance(name, str):
            raise InputTypeError(f"Give a predictor's name as text, not a {type(name).__name__}.")
        if name not in known:
            advice = suggestion(name, design.variables)
            raise InputError(f"{name!r} is not a predictor in {design.formula!r}. {advice}")
    return [known[name] for name in listed]


def _weights(grid: _Grid, control: Any, weights: Any, sign: str) -> tuple[list[str], np.ndarray]:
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
            _limit(groups * len(levels) * (len(levels) - 1) // 2, MOST_PAIRS)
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


def _estimated(fit: Fit, L: np.ndarray, index: pd.Index, errors: Errors | None) -> Combinations:
    found = fit.combinations(L[:, :-1], errors)
    if (unknown := np.isnan(found.estimate)).any():
        warnings.warn(
            f"Not estimable, and so NaN: {listing(index[unknown])}. Each needs a combination of "
            "levels that has no data. Use by= or at= to avoid it, or drop the interaction.",
            RegkitWarning,
            stacklevel=3,
        )
    return replace(found, estimate=found.estimate + L[:, -1])


def _limit(rows: int, most: int) -> None:
    if rows > most:
        raise InputError(
            f"The table would have {rows:,} rows, and the limit is {most:,}. Choose some "
            "levels with at=."
        )


def _product(axes: list[pd.Index]) -> pd.Index:
    if len(axes) == 1:
        return axes[0]
    # Sorted codes spare the user pandas' warning about an unsorted index.
    codes = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
    return pd.MultiIndex(axes, list(codes), names=[axis.name for axis in axes])


def _table(
    columns: dict[str, Any], index: pd.Index, what: str, note: str, **facts: Any
) -> pd.DataFrame:
    table = Table(columns, index)
    unknown = table["estimate"].isna().any()
    note += " A row without numbers is not estimable." * bool(unknown)
    table.attrs = {"quantity": what, "note": what + note, **facts}
    return table
