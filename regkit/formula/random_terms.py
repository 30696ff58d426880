"""Take the (terms | group) part out of a mixed model's formula."""

import re

from regkit.errors import InputError

EXAMPLE = '"y ~ x + (1 | group)" or "y ~ x + (x | group)"'


def split_formula(formula: str) -> tuple[str, str, str]:
    """The fixed formula, the random terms and the grouping column."""
    masked = re.sub(r"`[^`]*`|'[^']*'|\"[^\"]*\"", lambda name: "_" * len(name[0]), formula)
    spans, opened = [], []
    for place, character in enumerate(masked):
        if character == "(":
            opened.append(place)
        elif character == ")" and opened:
            start = opened.pop()
            is_term = masked[:start].rstrip().endswith(("~", "+"))
            if not opened and is_term and "|" in masked[start:place]:
                spans.append((start, place))
    if not spans:
        raise InputError(f"The formula {formula!r} has no random term. Write it as {EXAMPLE}.")
    start, end = spans[0]
    if len(spans) > 1 or masked[start:end].count("|") > 1:
        raise InputError(
            f"rk.lmm takes one random term, with a single bar, as in {EXAMPLE}; got {formula!r}. "
            "Nested, crossed and uncorrelated random effects are not supported."
        )
    bar = masked.index("|", start)
    terms, group = formula[start + 1 : bar].strip(), formula[bar + 1 : end].strip()
    if not terms or re.search("[/:+*]", masked[bar:end]):
        raise InputError(
            f"The random term {formula[start : end + 1]} must have terms before the bar and one "
            f"column after it, as in {EXAMPLE}. Nested groups are not supported."
        )
    before, after = formula[:start].rstrip(), formula[end + 1 :]
    fixed = before[:-1].rstrip() if before.endswith("+") else before + " 1"
    return fixed + after, terms, group.strip("`")
