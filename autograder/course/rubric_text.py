"""Read a rubric or mark scheme as its author wrote it."""

import re

_VALUE, _UNIT = r"(?P<value>[-+]?\d*\.?\d+)", r"(?:marks?|points?|pts?)\b"
# An item of a list, with the lines that continue it.
_ITEM = re.compile(r"^[-*] +(.+(?:\n(?![-*] ).*\S.*)*)\n?", re.MULTILINE)
_FORMS = (
    re.compile(rf"{_VALUE} *(?::|{_UNIT}(?: *[:-]| for\b)?) *(?P<text>.+)"),
    re.compile(rf"(?P<text>.+?) *[(\[]{_VALUE} *{_UNIT}[)\]]\.?"),
)


def lines_in(scheme: str) -> list[tuple[str, float]]:
    """Each line's text and points."""
    return list(filter(None, map(_line, _ITEM.findall(scheme))))


def notes_in(scheme: str) -> str:
    """What is not a line. It is for markers alone."""
    return _ITEM.sub(lambda item: "" if _line(item[1]) else item[0], scheme).strip()


def _line(item: str) -> tuple[str, float] | None:
    found = next(filter(None, (form.fullmatch(" ".join(item.split())) for form in _FORMS)), None)
    return (found["text"], float(found["value"])) if found else None
