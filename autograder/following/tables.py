"""Make a DataFrame out of a student's report of one, which is untrusted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from autograder.following.substance import is_degenerate
from autograder.following.values import order, pools, require
from regkit.checks.closeness import LONG
from regkit.checks.labels import canonical
from regkit.checks.report import Report
from regkit.sources.evaluating import Namespace

_MISSING = ("nan", "None", "<NA>")


def table(reported: Report, key: Report, like: pd.DataFrame, scope: Namespace) -> pd.DataFrame:
    """It has the columns of `like`, and no others."""
    known = {str(label): label for pool in pools(scope) for label in pool}
    given = {canonical(name): v for name, v in (reported["numbers"] | reported["text"]).items()}
    mine = pd.DataFrame()
    for name, column in like.items():
        cells = given[canonical(str(name))]
        if column.dtype.kind in "fiu":
            values = np.array(cells, float)
            require(not np.isinf(values).any())
            whole = column.dtype.kind != "f" and (values % 1 == 0).all()
            mine[name] = values.astype(int) if whole else values
        else:
            mine[name] = _safe(cells, known)
    require(not is_degenerate(reported, key))
    if len(like) <= LONG:
        # A table of results may be wrong throughout, as a number may.
        require(len(mine) == len(like) and mine.count().equals(like.count()))
        return mine.iloc[order(reported["labels"], key["labels"], len(like))].set_axis(like.index)
    if labels := given.get(canonical(str(like.index.name)), reported["labels"]):
        mine.index = pd.Index(_safe(labels, known), name=like.index.name)
    require(len(mine) <= 2 * len(like) and any(_is_akin(*pair) for pair in _paired(mine, like)))
    return mine


def _safe(cells: list[Any], known: dict[str, Any]) -> list[Any]:
    """Labels of the author's, in any case or padding. Other text becomes "other 1", and so on."""
    folded = {label.strip(" ").lower() for label in known}
    safe: dict[str, Any] = {}
    for text in dict.fromkeys(map(str, cells)):
        if text in known or text in _MISSING:
            safe[text] = known.get(text)
        else:
            safe[text] = text if text.strip(" ").lower() in folded else f"other {len(safe)}"
    return [safe[str(cell)] for cell in cells]


def _paired(mine: pd.DataFrame, like: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The rows that both have, known by their labels or by one column, if they are half or more."""
    sides = [(mine.index, like.index), *((mine[name], like[name]) for name in like)]
    for ours, theirs in sides:
        _, left, right = np.intersect1d(_texts(ours), _texts(theirs), return_indices=True)
        if 2 * len(left) >= len(like):
            yield mine.iloc[left], like.iloc[right]


def _texts(labels: Any) -> list[str]:
    return [f"{label:.8g}" if isinstance(label, float) else str(label) for label in labels]


def _is_akin(mine: pd.DataFrame, like: pd.DataFrame) -> bool:
    """Whether each column of numbers is half right, in some unit, or right on another scale."""
    for name in like.select_dtypes("number"):
        given, wanted = mine[name].to_numpy(float), like[name].to_numpy(float)
        unit = np.nanmedian(given[wanted != 0] / wanted[wanted != 0]) or 1
        shares = [np.isclose(given, u * wanted, 0.01, equal_nan=True).mean() for u in (1, unit)]
        ranks = pd.DataFrame({"given": given, "wanted": wanted}).corr("spearman")
        if not (max(shares) >= 0.5 or abs(ranks.to_numpy()[0, 1]) > 0.99):
            return False
    return True
