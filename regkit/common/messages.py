"""Phrases shared by error messages, and the way to warn."""

import sys
import warnings
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from regkit.errors import InputError, RegkitWarning


def warn(message: str) -> None:
    """Warn at the user's own line, however deep in regkit this is called."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("regkit."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RegkitWarning, stacklevel=level)


def listing(items: Collection, limit: int = 6) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(str(item) for item, _ in zip(items, range(limit), strict=False))
    return shown + (f" and {len(items) - limit} more" if len(items) > limit else "")


def rows_named(labels: Collection) -> str:
    """Such as 'row 3' or 'rows 3, 7'."""
    return f"row{'' if len(labels) == 1 else 's'} {listing(labels)}"


def suggestion(name: object, known: Iterable, otherwise: str = "", prefix: str = "") -> str:
    """The nearest of the known names. If none is near: ``otherwise``, or a list of them."""
    names = {str(one).casefold(): f"{prefix}{one}" for one in known}
    if nearest := get_close_matches(str(name).casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return otherwise or f"There are: {listing(names.values(), 20)}."


def no_such_column(name: str, columns: Collection) -> InputError:
    advice = suggestion(name, columns, f"Its columns are {listing(columns, 20)}.")
    return InputError(f"The data has no column {name!r}. {advice}")
