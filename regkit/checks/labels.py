"""One spelling for the names of cases, columns and terms, and a safe way to quote them."""

import re
from collections.abc import Iterable
from functools import lru_cache

_SYNONYMS = {"yes": "true", "no": "false", "(intercept)": "intercept", "const": "intercept"}


@lru_cache(maxsize=50_000)
def canonical(label: str) -> str:
    """Ignore case, spacing, the order in an interaction, and how a formula spells a term."""
    text = re.sub(r"[\s`]+|\bnp\.", "", label.casefold())
    text = re.sub(r"\b(?:c|factor)\(([^()]*)\)", r"\1", text).replace("**", "^")
    text = re.sub(r"^\(?([a-z])[).]$", r"\1", text)
    text = re.sub(r"^(-?\d+)\.0$", r"\1", text)
    return ":".join(sorted(_SYNONYMS.get(text, text).split(":")))


def quoted(text: object) -> str:
    """A Markdown code span, so that a student's text stays text."""
    return "`" + " ".join(str(text).replace("`", "'").split())[:200] + "`"


def listed(labels: Iterable[object], most: int = 8) -> str:
    items = list(labels)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(quoted, items[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
