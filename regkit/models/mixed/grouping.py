"""Which rows belong together, and in what order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from regkit.errors import InputError
from regkit.formula.variables import ABSENT, pick_columns


@dataclass(frozen=True)
class Grouping:
    """The rows sorted by group and then by time. All arrays but `order` are in that order."""

    order: np.ndarray
    codes: np.ndarray
    labels: pd.Index
    times: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def position(self) -> np.ndarray:
        """How many rows of its group come before each row."""
        return np.arange(len(self.codes)) - self.starts[self.codes]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Totals by group, along the last axis."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def earlier_sums(self, values: np.ndarray) -> np.ndarray:
        """For each row, the total over the earlier rows of its group, along the last axis."""
        running = np.cumsum(values, axis=-1) - values
        return running - np.repeat(running[..., self.starts], self.sizes, axis=-1)

    def project(self, W: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Split the rows of W, within each group, along its first `count` rows (Gram-Schmidt).

        Returns the coordinates, indexed by basis vector, row and group, and what is left of the
        later rows.
        """
        coordinates = np.zeros((count, len(W), len(self.sizes)))
        for k in range(count):
            products = self.sums(W[0] * W)
            length = np.sqrt(np.where(products[0] > 0, products[0], 1))
            coordinates[k, k:] = products / length
            W = W[1:] - W[0] * np.repeat(products[1:] / length**2, self.sizes, axis=-1)
        return coordinates, W

    def unsort(self, values: np.ndarray) -> np.ndarray:
        restored = np.empty_like(values)
        restored[..., self.order] = values
        return restored


def group_rows(groups: pd.Series | None, times: np.ndarray) -> Grouping:
    if groups is None:
        codes, labels = np.zeros(len(times), int), pd.Index(["all"])
    else:
        codes, labels = pd.factorize(groups, sort=True)
        labels = pd.Index(np.asarray(labels), name=groups.name)
    order = np.lexsort((times, codes))
    return Grouping(order, codes[order], labels, times[order])


def label_column(table: pd.DataFrame, name: str) -> pd.Series:
    """A column, or else a level of the index, with blank labels made missing."""
    if name not in table.columns and name in table.index.names:
        column = table.index.get_level_values(name).to_series(table.index)
    else:
        column = pick_columns(table, [name])[name]
    if column.dtype.kind != "O":
        return column
    codes, labels = pd.factorize(column)
    text = pd.Series(np.asarray(labels, object)).astype(str).str.strip()
    absent = text.str.casefold().isin(ABSENT)
    # As in a formula, "NA" is missing among numbers, but a label among labels.
    blank = absent if pd.to_numeric(text[~absent], errors="coerce").notna().all() else text == ""
    return column.mask(np.append(blank, False)[codes]) if blank.any() else column


def time_values(column: pd.Series) -> tuple[np.ndarray, str]:
    """A time column as numbers, with the name of their unit if it has one."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.ordered and not pd.api.types.is_numeric_dtype(column.cat.categories):
            return column.cat.codes.to_numpy(float), "level"
        column = column.astype(column.cat.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.astype("int64").to_numpy(float), "period"
    if pd.api.types.is_timedelta64_dtype(column):
        return (column / pd.Timedelta(days=1)).to_numpy(float), "day"
    if not pd.api.types.is_datetime64_any_dtype(column):
        try:
            values = pd.to_numeric(column).to_numpy(float)
        except (ValueError, TypeError):
            values = np.array([np.nan])
        if not np.isfinite(values).all():
            raise InputError(
                f"The time column {column.name!r} must hold finite numbers, dates or ordered "
                "categories. Convert it with pd.to_datetime or pd.Categorical(..., ordered=True)."
            )
        return values, ""
    dates = column.dt
    if dates.time.nunique() == 1:
        # Calendar steps count as equal, whatever the month's length or the change of clocks.
        if dates.day.nunique() == 1 or dates.is_month_end.all():
            return (12 * dates.year + dates.month).to_numpy(float), "month"
        column = dates.tz_localize(None)
    return ((column - column.min()) / pd.Timedelta(days=1)).to_numpy(float), "day"
