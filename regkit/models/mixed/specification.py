"""From a formula, data and options to the arrays of the likelihood, with every check on the way."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice
from regkit.common.messages import listing, rows_named, warn
from regkit.errors import InputError, InputTypeError
from regkit.formula.design import Design, as_table, build_design
from regkit.models.mixed.correlation import STRUCTURES
from regkit.models.mixed.grouping import Grouping, group_rows, label_column, time_values
from regkit.models.mixed.likelihood import NO_MAXIMUM, Likelihood

MOST_STRATA = 50
MOST_RANDOM_EFFECTS = 10
ROUNDING = 1e-11  # what is left of a column, beside its size, when it is fitted exactly

Correlation = Literal["ar1", "compound", "unstructured"] | None
Inference = Literal["satterthwaite", "nlme"]


@dataclass(frozen=True)
class Specification:
    formula: str
    reml: bool
    correlation: Correlation = None
    group: str | None = None
    time: str | None = None
    variance: str | None = None
    inference: Inference = "satterthwaite"

    @property
    def has_many_weights(self) -> bool:
        """Whether standard errors must allow for the rows' weights being estimates."""
        flexible = self.correlation == "unstructured" or self.variance is not None
        return flexible and self.inference != "nlme"


@dataclass(frozen=True)
class Model:
    specification: Specification
    design: Design
    random_design: Design | None
    likelihood: Likelihood
    strata: pd.Index | None = None  # the levels of `variance`
    occasions: pd.Index | None = None  # the labels of an unstructured correlation
    time_unit: str = ""


def build_model(spec: Specification, fixed: str, random: str | None, data: pd.DataFrame) -> Model:
    data = as_table(data)
    _check_options(spec)
    rows = data if data.index.is_unique else data.reset_index(drop=True)
    names = (spec.group, spec.time, spec.variance)
    extras = {name: label_column(data, name).array for name in names if name is not None}
    labels = pd.DataFrame(extras, data.index)
    present = labels.notna().all(axis=1).to_numpy()
    complete = rows if present.all() else rows[present]
    if len(rows) and not len(complete):
        raise InputError(f"No row has a value of {' or '.join(extras)}.")
    design, random_design = build_design(fixed, complete), None
    if random is not None:
        used = complete.loc[design.index] if len(design.y) < len(complete) else complete
        random_design = build_design(f"{design.outcome.written} ~ {random}", used)
        if len(random_design.y) < len(design.y):
            design = build_design(fixed, complete.loc[random_design.index])
    kept = rows.index.get_indexer(design.index)
    used, dropped = labels.iloc[kept], data.index.delete(kept)
    design = replace(design, data=design.data.set_axis(used.index), dropped=dropped, positions=kept)

    unit = ""
    if spec.time is not None and spec.correlation != "ar1":
        # Only the order matters here, so the occasions may have names.
        times = pd.factorize(used[spec.time], sort=True)[0].astype(float)
    elif spec.time is not None:
        times, unit = time_values(used[spec.time])
    elif spec.group is not None:
        # Counted before rows are dropped, so that a missing value leaves a gap.
        codes = pd.factorize(labels[spec.group])[0]
        times = pd.Series(codes).groupby(codes).cumcount().to_numpy(float)[kept]
    else:
        times = kept.astype(float)
    grouping = group_rows(None if spec.group is None else used[spec.group], times)
    _check_grouping(spec, grouping, used, random is not None)
    strata, levels = _strata(spec.variance, used)

    Z = np.zeros((len(kept), 0)) if random_design is None else random_design.X
    _check_columns(design)
    if random_design is not None:
        _check_random(spec, random_design, grouping)
    order = grouping.order
    structure = STRUCTURES[spec.correlation](grouping)
    likelihood = Likelihood(
        design.X[order], design.y[order], Z[order], strata[order], structure, spec.reml
    )
    _check_identified(spec, design, likelihood)
    _check_errors_remain(spec, likelihood)
    occasions = None
    if spec.correlation == "unstructured":
        named = pd.Index(times.astype(int) + 1 if spec.time is None else used[spec.time])
        occasions = named[np.unique(times, return_index=True)[1]]
    return Model(spec, design, random_design, likelihood, levels, occasions, unit)


def _check_options(spec: Specification) -> None:
    check_choice("inference", spec.inference, get_args(Inference))
    check_choice("correlation", spec.correlation, STRUCTURES)
    if not isinstance(spec.reml, bool | np.bool_):
        raise InputTypeError(f"reml must be True or False; got {spec.reml!r}.")
    for option in ("group", "time", "variance"):
        name = getattr(spec, option)
        if name is not None and not isinstance(name, str):
            raise InputTypeError(f"{option} must be a column's name; got {type(name).__name__}.")
    if spec.correlation in ("compound", "unstructured") and spec.group is None:
        raise InputError(
            f"The {spec.correlation} correlation cannot be estimated from one series. "
            "Name the column of the groups with group=."
        )


def _check_grouping(
    spec: Specification, grouping: Grouping, used: pd.DataFrame, random: bool
) -> None:
    if spec.group is not None and (random or spec.correlation):
        if grouping.sizes.max() == 1:
            raise InputError(
                f"Each level of {spec.group!r} has one row, so nothing can be correlated within "
                "a group. Group by the column that the repeated measurements share."
            )
        if len(grouping.sizes) == 1 and (random or spec.correlation != "ar1"):
            raise InputError(f"{spec.group!r} has one level; this model needs several groups.")
    if spec.correlation in ("ar1", "unstructured"):
        ties = np.flatnonzero((np.diff(grouping.times) == 0) & (np.diff(grouping.codes) == 0))
        if len(ties):
            rows = rows_named(used.index[grouping.order[ties[0] : ties[0] + 2]])
            advice = "Each time may occur once in a group" + (
                "; if there are several series, name their column with group=."
                if spec.group is None
                else f" of {spec.group!r}."
            )
            raise InputError(f"{spec.time!r} is the same in {rows}. {advice}")


def _strata(variance: str | None, used: pd.DataFrame) -> tuple[np.ndarray, pd.Index]:
    if variance is None:
        return np.zeros(len(used), int), pd.Index(["all"])
    codes, levels = pd.factorize(used[variance], sort=True)
    levels = pd.Index(np.asarray(levels), name=variance)
    if len(levels) > MOST_STRATA:
        raise InputError(
            f"variance= gives each level its own variance, for at most {MOST_STRATA} levels; "
            f"{variance!r} has {len(levels)}. For a smooth trend, use rk.lm with weights."
        )
    lone = levels[np.bincount(codes) < 2]
    if len(lone):
        raise InputError(
            f"The levels {listing(lone)} of {variance!r} have one row each, too few for a "
            "variance of their own. Merge them with other levels."
        )
    return codes, levels


def _check_columns(design: Design) -> None:
    n, p = design.X.shape
    if not 0 < p < n - 1:
        raise InputError(
            f"The model has {p} coefficients and {n} usable rows. It needs at least one "
            "coefficient, and two rows more than it has coefficients."
        )
    columns = np.column_stack([design.X, design.y])
    new = np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))
    spent = new <= ROUNDING * np.linalg.norm(columns, axis=0)
    if spent[:-1].any():
        raise InputError(
            f"{design.columns[spent.argmax()]} is aliased: it is a combination of the columns "
            "before it. Take it out of the formula."
        )
    if spent[-1]:
        raise InputError(f"The terms fit {design.response} exactly: there are no errors to model.")


def _check_random(spec: Specification, random: Design, grouping: Grouping) -> None:
    count = len(random.columns)
    if not 0 < count <= MOST_RANDOM_EFFECTS or count >= grouping.sizes.max():
        raise InputError(
            f"The random term gives each {spec.group!r} {count} effects, and the largest group has "
            f"{grouping.sizes.max()} rows. Use 1 to {MOST_RANDOM_EFFECTS} effects, and fewer than "
            "the rows."
        )
    _check_columns(random)
    if spec.correlation in ("compound", "unstructured") and random.has_intercept:
        warn(
            f"A random intercept and the {spec.correlation} correlation describe the same thing. "
            "The coefficients and likelihood hold, but the split between the two is arbitrary. "
            "Keep one: use rk.gls, or leave out correlation=."
        )


def _check_identified(spec: Specification, design: Design, likelihood: Likelihood) -> None:
    if likelihood.size + likelihood.p >= likelihood.n:
        raise InputError(
            f"{likelihood.n} rows are too few for {likelihood.p} coefficients and "
            f"{likelihood.size + 1} covariance parameters. Use a simpler model."
        )
    shared = likelihood.q or spec.correlation in ("compound", "unstructured")
    if shared and (df := likelihood.counted_df()).min() <= 0:
        names = [name for name, left in zip(design.columns, df, strict=True) if left <= 0]
        raise InputError(
            f"The fixed effects {listing(names)} leave no degrees of freedom for the variation of "
            f"{spec.group!r}. The grouping cannot also be a fixed factor."
        )


def _check_errors_remain(spec: Specification, likelihood: Likelihood) -> None:
    """Refuse data that the model fits exactly, in all rows or at one level of `variance`.

    The likelihood then rises for ever, and where a search gave up would be a matter of rounding.
    """
    Z, grouping = likelihood.Z, likelihood.grouping
    if not likelihood.q and spec.correlation and spec.group is not None:
        Z = np.ones((likelihood.n, 1))  # A correlation of 1 gives each group its own level.
    if not Z.size and spec.variance is None:
        return
    for level in range(likelihood.strata.max() + 1):
        rows = likelihood.strata == level
        part = group_rows(pd.Series(grouping.codes[rows]), grouping.times[rows])
        columns = np.vstack([Z[rows].T, likelihood.X[rows].T, likelihood.y[rows]])
        sizes = np.linalg.norm(columns, axis=1, keepdims=True)
        within = part.project(columns / np.where(sizes > 0, sizes, 1), Z.shape[1])[1]
        basis, singular, _ = np.linalg.svd(within[:-1].T, full_matrices=False)
        basis = basis[:, singular > ROUNDING]
        spare = np.maximum(part.sizes - Z.shape[1], 0).sum() - basis.shape[1]
        left = np.linalg.norm(within[-1] - basis @ (within[-1] @ basis))
        if spare > 0 and left <= ROUNDING:
            raise InputError(NO_MAXIMUM)
