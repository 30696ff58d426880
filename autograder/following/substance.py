"""Tell a result that took work from a guess, and from one with nothing left in it."""

import numpy as np

from regkit.checks.closeness import first_digit, is_rounded
from regkit.checks.nearby import numbers
from regkit.checks.report import Report

_LARGEST_COUNT = 1000


def is_measured(reported: Report) -> bool:
    """Whether it has too many digits to be guessed, unlike a label, a count or a plain power."""
    values = numbers(reported)
    values = values[(values % 1 != 0) | (np.abs(values) > _LARGEST_COUNT)]
    plain = is_rounded(values, values, first_digit(np.abs(values)) + 1)
    return reported["form"] in ("model", "plot") or not plain.all()


def is_degenerate(reported: Report, key: Report) -> bool:
    """Whether half of the key's measured values have become zero, infinite or one another."""
    wanted, values = numbers(key), numbers(reported)
    if not (wanted.any() and is_measured(key)):
        return False
    least = 1e-6 * np.abs(wanted[wanted != 0]).min()
    mine, theirs = ({f"{x:.7g}" for x in v[np.abs(v) > least]} for v in (values, wanted))
    # With fewer rows there are fewer values.
    share = min(1, reported["rows"] / key["rows"]) if "rows" in key else 1
    return 2 * len(mine) <= share * len(theirs)
