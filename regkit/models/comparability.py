"""Whether two fits describe the same data, so that a test or a criterion can compare them."""

import numpy as np

from regkit.common.messages import rows_named
from regkit.models.fit import Fit
from regkit.models.least_squares import spans


def why_not_comparable(a: Fit, b: Fit, *, any_order: bool = False) -> str | None:
    """The cause and the way out, or None if the fits' likelihoods can be compared."""
    first, second = a.design, b.design
    rows, others = first.index, second.index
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
    weights = [d.case_weights for d in (first, second)]
    if not _same(weights[0], weights[1][order]):
        return "The fits have different weights. Fit both with the same ones."
    # Both of these give the chance of each count, so their likelihoods are on one scale.
    counts = {a.family_name, b.family_name} == {"poisson", "negative_binomial"}
    if a.family_name != b.family_name and not counts:
        return f"A {a.family_name} fit cannot be compared with a {b.family_name} one."
    if a.restricted != b.restricted:
        return "One fit is by REML and the other by ML. Refit both with reml=False."
    if a.restricted and not _same_fixed_effects(first.X, second.X[order]):
        return (
            "REML likelihoods cannot compare fits with different fixed effects. "
            "Refit both with reml=False."
        )
    return None


def is_nested(small: Fit, large: Fit) -> bool:
    """Whether the larger fit's terms can give every linear predictor of the smaller."""
    own, other = small.design.offset_at(), large.design.offset_at()
    X = small.design.X if _same(own, other) else np.column_stack([small.design.X, own - other])
    return spans(large.design.X, X)


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.abs(a - b).max() <= 1e-13 * np.abs(a).max())


def _same_fixed_effects(a: np.ndarray, b: np.ndarray) -> bool:
    # Even recoding a column shifts the restricted likelihood, through log det X'X.
    volumes = [np.log(np.abs(np.diagonal(np.linalg.qr(X, "r")))).sum() for X in (a, b)]
    return a.shape == b.shape and spans(a, b) and abs(volumes[0] - volumes[1]) < 1e-6
