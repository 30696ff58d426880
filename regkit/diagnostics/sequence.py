"""Which cases of a fit follow which. `Fit.steps` gives their places in time."""

import numpy as np

Pairs = tuple[np.ndarray, np.ndarray]  # The positions of the earlier cases, and of the later.


def pairs_at(steps: np.ndarray, lag: int = 1) -> Pairs:
    """The cases that lie exactly `lag` apart."""
    if (np.diff(steps) == 1).all():  # The usual case needs no search.
        return np.arange(len(steps) - lag), np.arange(lag, len(steps))
    order = np.argsort(steps, kind="stable")
    ordered = steps[order]
    later = np.searchsorted(ordered, ordered + lag).clip(max=len(steps) - 1)
    found = ordered[later] == ordered + lag
    return order[found], order[later[found]]
