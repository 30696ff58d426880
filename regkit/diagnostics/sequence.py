"""Which cases of a fit follow which. A row that was left out leaves a gap."""

from contextlib import suppress
from typing import Any

import numpy as np

from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.models.fit import design_of, is_mixed
from regkit.models.mixed.grouping import time_values

Pairs = tuple[np.ndarray, np.ndarray]  # The positions of the earlier cases, and of the later.


def row_numbers(design: Design) -> np.ndarray | None:
    """Each case's place in the table that was given, from 0; None if that cannot be told."""
    used, n = design.index, len(design.y)
    if not len(design.dropped):
        return np.arange(n)
    every = used.append(design.dropped)
    if not (every.is_unique and (used.is_monotonic_increasing or used.is_monotonic_decreasing)):
        return None
    return every.sort_values(ascending=used.is_monotonic_increasing).get_indexer(used)


def steps_of(fit: Any) -> np.ndarray | None:
    """Each case's place in time, as a whole number. Different groups lie too far apart to pair."""
    if is_mixed(fit):
        return _steps_in_groups(fit)
    missing = getattr(fit.model.data, "missing_row_idx", [])
    if has_formula(fit) and not len(missing):
        return row_numbers(design_of(fit))
    positive = positive_weights(fit)
    return np.delete(np.arange(len(positive) + len(missing)), missing)[positive]


def has_formula(fit: Any) -> bool:
    """False for a statsmodels fit to arrays."""
    return getattr(fit.model, "formula", None) is not None


def positive_weights(fit: Any) -> np.ndarray:
    """Which rows of a statsmodels fit count."""
    model = fit.model
    weights = model.iweights if hasattr(model, "iweights") else getattr(model, "weights", 1)
    return np.broadcast_to(weights, len(model.endog)) > 0


def _steps_in_groups(fit: Any) -> np.ndarray:
    grouping, time = fit.likelihood.grouping, fit.specification.time
    times = grouping.times
    if time is not None:
        with suppress(InputError):  # Occasions that have names are only ordered.
            times = time_values(fit.design.data[time])[0][grouping.order]
    waits, within = np.diff(times), np.diff(grouping.codes) == 0
    if time is not None and (waits[within] > 0).any():
        waits = waits / np.quantile(waits[within & (waits > 0)], 0.5, method="lower")
    steps = np.floor(waits + 0.51).clip(1, 1e6)  # A wait of 1.5 usual ones counts as a gap.
    steps[~within] = 1 + np.bincount(grouping.codes[1:], steps * within).max()
    return grouping.unsort(np.r_[0, steps.cumsum()].astype(np.int64))


def pairs_at(steps: np.ndarray, lag: int = 1) -> Pairs:
    """The cases that lie exactly `lag` apart."""
    order = np.argsort(steps, kind="stable")
    ordered = steps[order]
    later = np.searchsorted(ordered, ordered + lag).clip(max=len(steps) - 1)
    found = ordered[later] == ordered + lag
    return order[found], order[later[found]]
