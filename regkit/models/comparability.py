"""Whether two fits describe the same data, so that a test or a criterion can compare them."""

from typing import Any

import numpy as np
import pandas as pd

from regkit.common.messages import rows_named
from regkit.models.fit import design_of, family_of, is_mixed
from regkit.models.least_squares import least_squares


def why_not_comparable(a: Any, b: Any, *, any_order: bool = False) -> str | None:
    """The cause and the way out, or None if the fits' likelihoods can be compared."""
    first, second = (fit.design if is_mixed(fit) else design_of(fit) for fit in (a, b))
    rows, others = _rows(a), _rows(b)
    order = np.arange(len(others))
    if not rows.equals(others):
        differing = rows.symmetric_difference(others, sort=False)
        if len(differing) or not (any_order and rows.is_unique and others.is_unique):
            where = f"only one uses {rows_named(differing)}"
            return (
                f"The fits use different rows ({len(rows)} and {len(others)}; "
                f"{where if len(differing) else 'the order differs'}). Fit both to the same table, "
                "after dropping the rows where any of their variables is missing."
            )
        order = others.get_indexer(rows)
    if not _same(first.y, second.y[order]):
        return (
            f"The fits have different responses ({first.response} and {second.response}), so they "
            "cannot be compared. Fit both to the same values."
        )
    weights = [np.ones(len(rows)) if d.weights is None else d.weights for d in (first, second)]
    if not _same(weights[0], weights[1][order]):
        return "The fits have different weights. Fit both with the same ones."
    families = ["gaussian" if is_mixed(fit) else family_of(fit) for fit in (a, b)]
    if families[0] != families[1]:
        return f"A {families[0]} fit cannot be compared with a {families[1]} one."
    restricted = [is_mixed(fit) and fit.reml for fit in (a, b)]
    if restricted[0] != restricted[1]:
        return "One fit is by REML and the other by maximum likelihood. Refit with reml=False."
    if restricted[0] and not _same_fixed_effects(first.X, second.X[order]):
        return (
            "REML likelihoods cannot compare fits with different fixed effects. "
            "Refit both with reml=False."
        )
    return None


def spans(large: np.ndarray, small: np.ndarray) -> bool:
    """Whether each column of `small` is a combination of those of `large`."""
    zero = np.zeros(len(large))
    outer, inner = least_squares(large, zero), least_squares(small, zero)
    # Rounding grows with collinearity, as between a calendar year and its powers.
    condition = sum(
        np.linalg.cond(one.r / np.linalg.norm(one.r, axis=0)) for one in (outer, inner) if one.rank
    )
    left = inner.basis - outer.basis @ (outer.basis.T @ inner.basis)
    return bool(np.linalg.norm(left) <= min(1e-10 + 1e-13 * condition, 1e-3))


def _rows(fit: Any) -> pd.Index:
    return fit.resid.index if is_mixed(fit) else design_of(fit).index


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.abs(a - b).max() <= 1e-13 * np.abs(a).max())


def _same_fixed_effects(a: np.ndarray, b: np.ndarray) -> bool:
    # Even recoding a column shifts the restricted likelihood, through log det X'X.
    volumes = [np.log(np.abs(np.diagonal(np.linalg.qr(X, "r")))).sum() for X in (a, b)]
    return a.shape == b.shape and spans(a, b) and abs(volumes[0] - volumes[1]) < 1e-6
