"""Phrases shared by the statistics' error messages."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from regkit.errors import RegkitError


def listing(items: Collection, limit: int = 6) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(str(item) for item, _ in zip(items, range(limit), strict=False))
    return shown + (f" and {len(items) - limit} more" if len(items) > limit else "")


def rows_named(labels: Collection) -> str:
    """Such as 'row 3' or 'rows 3, 7'."""
    return f"row{'' if len(labels) == 1 else 's'} {listing(labels)}"


def suggestion(name: object, known: Iterable, all_are: str = "There are:") -> str:
    """The nearest of the known names or, if none is near, all of them."""
    names = {str(one).casefold(): str(one) for one in known}
    if nearest := get_close_matches(str(name).casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"{all_are} {listing(names.values(), 20)}."


def no_such_column(name: str, columns: Iterable) -> RegkitError:
    advice = suggestion(name, columns, "Its columns are")
    return RegkitError(f"The data has no column {name!r}. {advice}")
