"""Read the dates and spans of time that an LMS writes in its user's language."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache

from babel import Locale
from babel.units import format_unit

from autograder.course.people import letters

_LANGUAGES = (
    "en fr de es pt it nl ca gl eu sv da nb fi et lv lt pl cs sk sl hr sr hu ro bg ru uk el tr "
    "he ar id ms ja ko zh"
)
_CLOCK = re.compile(
    r"(?<![\d./])(\d\d?)(?::| ?h ?|[時时시] ?|\.(?=\d\d$))(\d\d)(?::(\d\d))?(?!\d)"
    r"(?: ?([ap])\.? ?m\b\.?)?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+")
_UNITS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}


def has_date(text: str) -> bool:
    return bool(_CLOCK.search(text)) and len(re.findall(r"\d+", text)) > 3


def read_times(texts: Sequence[str]) -> list[datetime | None]:
    """The time on the clock in each text of one column, or None where that is not certain."""
    # A spreadsheet may have saved them as 03/04/2027. One 25/04 in the column settles them all.
    readings = [[_time(text, day_first) for text in texts] for day_first in (True, False)]
    fewest = min(reading.count(None) for reading in readings)
    best = [reading for reading in readings if reading.count(None) == fewest]
    return [times[0] if len(set(times)) == 1 else None for times in zip(*best, strict=True)]


def _time(text: str, day_first: bool) -> datetime | None:
    if not (clock := _CLOCK.search(text)):
        return None
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "p")
    elif re.search("下午|午後|오후", text):
        hour = hour % 12 + 12
    rest = f"{text[: clock.start()]} {text[clock.end() :]}"
    match re.findall(r"\d+", rest):
        case [year, month, day] if len(year) == 4:
            dates = [(int(year), int(month), int(day))]
        case [one, other, year]:
            day, month = (one, other) if day_first or f"{one}.{other}." in rest else (other, one)
            dates = [(2000 + int(year) % 100, int(month), int(day))]
        case [one, other] if 4 in (len(one), len(other)):
            day, year = sorted((one, other), key=len)
            dates = [(int(year), month, int(day)) for month in _months_named(rest)]
        case _:
            return None
    try:
        return datetime(*dates[0], hour, minute, second) if len(dates) == 1 else None
    except ValueError:
        return None


def _months_named(text: str) -> set[int]:
    words = set(map(letters, _WORD.findall(text)))
    for width in "wide", "abbreviated":
        found = set()
        for language in _LANGUAGES.split():
            months, weekdays = _calendar(language, width)
            named = {months[word] for word in words & months.keys()}
            # Listopad is November in Czech and October in Croatian: the weekday tells which.
            if named and words & weekdays:
                return named
            found |= named
        if found:
            return found
    return set()


@cache
def _calendar(language: str, width: str) -> tuple[dict[str, int], set[str]]:
    locale = Locale(language)
    months = {
        letters(_WORD.findall(name)[-1]): number
        for context in ("format", "stand-alone")
        for number, name in locale.months[context][width].items()
        if _WORD.search(name)
    }
    days = locale.days["format"][width].values()
    return months, {letters(word) for name in days for word in _WORD.findall(name)[:1]}


def read_span(text: str) -> timedelta | None:
    """The span in a text such as "3 days 2 hours late" or "En retard de 5 min 3 s"."""
    parts = [(int(n), letters(word)) for n, word in re.findall(r"(\d{1,4}) ?([^\W\d_]+)", text)]
    for language in _LANGUAGES.split() if parts else ():
        sizes = [_unit(word, language) for _, word in parts]
        if all(sizes) and sizes == sorted(set(sizes), reverse=True):
            return timedelta(seconds=sum(n * s for (n, _), s in zip(parts, sizes, strict=True)))
    return None


@cache
def _unit(word: str, language: str) -> int:
    """The seconds in the one unit whose name starts with this word, or 0."""
    stem = word.removesuffix("s") or word
    sizes = {
        size
        for unit, size in _UNITS.items()
        for count in (1, 2, 5)
        for name in _WORD.findall(format_unit(count, f"duration-{unit}", locale=language))
        if letters(name).startswith(stem)
    }
    return sizes.pop() if len(sizes) == 1 else 0
