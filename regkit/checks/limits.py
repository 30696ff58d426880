"""How large a report may be. It is untrusted data, so its size bounds the work that it causes."""

from typing import Any

# What data of the wrong structure can raise. A report is whatever the student's process sent.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
MAX_VALUES = 20_000
MAX_LABEL = 200
MAX_TEXT = 1_000
_MAX_DEPTH = 8
# In values, with twenty characters of text counted as one more.
_BUDGET = 15 * MAX_VALUES


def is_within_limits(reported: Any) -> bool:
    level, left = [reported], _BUDGET
    for _ in range(_MAX_DEPTH):
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                left -= len(item) // 20 if len(item) <= MAX_TEXT else _BUDGET + 1
            elif isinstance(item, list | dict):
                left -= len(item)
                if left >= 0:
                    below += [*item, *item.values()] if isinstance(item, dict) else item
            if left < 0:
                return False
        level = below
    return not level
