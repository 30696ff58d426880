"""What the applets that choose among models have in common."""

import numpy as np

from regkit.selection.candidates import Candidates
from regkit.selection.subset_search import can_enumerate, every_subset
from regkit.selection.subsets import score

from .axis import Ticks
from .svg import figures, fixed

EXAMPLE = "y ~ .", "UScrime"
CRITERIA = {
    "rss": "RSS",
    "adj_r2": "Adjusted R²",
    "cp": "Cp",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
}
MOST_LISTED = 19  # terms


def written(criterion: str, value: float) -> str:
    return figures(value) if criterion == "rss" else fixed(value, 3 if criterion == "adj_r2" else 1)


def whole_ticks(first: int, last: int) -> Ticks:
    return tuple((count, str(count)) for count in range(first, last + 1, 1 + last // 11))


def every_model(candidates: Candidates) -> tuple[np.ndarray, dict[str, np.ndarray]] | None:
    """The size and the scores of each subset that respects its interactions, unless too many."""
    if len(candidates.groups) > MOST_LISTED or not can_enumerate(candidates):
        return None
    rss, k = every_subset(candidates)
    models, allowed = np.arange(len(rss)), k < candidates.n
    sizes = k - candidates.intercept
    for term, needs in enumerate(candidates.needs):
        has = models >> term & 1
        allowed &= (has == 0) | (models & needs == needs)
    return sizes[allowed], score(candidates, rss[allowed].clip(candidates.least_rss), k[allowed])
