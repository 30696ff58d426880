"""The rows at which adjusted means are predicted, and the tables that are made from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Literal

import numpy as np
import pandas as pd

from regkit.common.display import number
from regkit.common.messages import listing, suggestion, warn
from regkit.errors import InputError, InputTypeError
from regkit.formula.design import Design
from regkit.formula.levels import averaged_rows, column_blocks, columns_of, levels_of
from regkit.models.covariance import Combinations, Errors
from regkit.models.fit import Fit

Names = str | Sequence[str] | None
Scale = Literal["response", "link"]
MOST_MEANS = 5_000


@dataclass(frozen=True)
class Grid:
    by: list[pd.Index]
    levels: pd.Index  # Of the factor; or the combinations, if there are several.
    index: pd.Index
    rows: np.ndarray  # Of the model matrix, and then the offset.
    note: str  # What was averaged over and held.


def reference_grid(fit: Fit, factor: Names, by: Names, at: Mapping[str, Any] | None) -> Grid:
    """A row for each level of `factor` within `by`. The rest is averaged over, or held fixed."""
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
            labels = pd.to_numeric(ends, downcast="integer")
            values[name] = pd.Series(ends, labels).drop_duplicates()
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
            partners = {one for used, _ in column_blocks(design) if name in used for one in used}
            interacts = not partners.isdisjoint(inner)
            others.append(name + " (which interacts: see by=)" * interacts)
    check_size(prod(len(values[name]) for name in shown), MOST_MEANS)
    rows = averaged_rows(design, values, shown)
    if usual_offset:
        rows[:, -1] = design.offset_at().mean()
        held.append(f"the mean of {' + '.join(part.name for part in design.offsets)}")
    axes = [values[name].index.rename(name) for name in shown]
    clauses = {"averaged over": others, "at": held}
    note = "".join(f", {words} {', '.join(items)}" for words, items in clauses.items() if items)
    return Grid(axes[: len(outer)], crossed(axes[len(outer) :]), crossed(axes), rows, note)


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


def estimated(fit: Fit, L: np.ndarray, index: pd.Index, errors: Errors | None) -> Combinations:
    found = fit.combinations(L[:, :-1], errors)
    if (unknown := np.isnan(found.estimate)).any():
        warn(
            f"Not estimable, and so NaN: {listing(index[unknown])}. Each needs a combination of "
            "levels that has no data. Use by= or at= to avoid it, or drop the interaction."
        )
    return replace(found, estimate=found.estimate + L[:, -1])


def check_size(rows: int, most: int) -> None:
    if rows > most:
        raise InputError(
            f"The table would have {rows:,} rows, and the limit is {most:,}. Choose some "
            "levels with at=."
        )


def crossed(axes: list[pd.Index]) -> pd.Index:
    if len(axes) == 1:
        return axes[0]
    # Sorted codes spare the user pandas' warning about an unsorted index.
    codes = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
    return pd.MultiIndex(axes, list(codes), names=[axis.name for axis in axes])


def noted(table: pd.DataFrame, what: str, note: str, **facts: Any) -> pd.DataFrame:
    note += " A row without numbers is not estimable." * bool(table["estimate"].isna().any())
    table.attrs = {"quantity": what, "note": what + note, **facts}
    return table
