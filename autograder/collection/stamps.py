"""Read the time in the name of a submission. nbgrader's reader is hours out for most zones."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_STAMP = re.compile(r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?) ?([A-Za-z]+|[+-]\d\d:?\d*)?")
_QUARTER_HOUR = timedelta(minutes=15)


def read_stamp(text: str, zones: Iterable[str], written: datetime) -> datetime:
    """The moment that a stamp names, in UTC.

    An abbreviation such as CST means several zones. It is looked for in `zones`; failing that, its
    offset is taken from when the stamp was `written`.
    """
    if not (match := _STAMP.fullmatch(text)):
        raise ValueError(f"{text!r} is not a time")
    clock, zone = datetime.fromisoformat(match[1]), match[2] or "UTC"
    if zone in ("UTC", "GMT", "Z"):
        return clock.replace(tzinfo=UTC)
    if zone[0] in "+-":
        return datetime.fromisoformat(match[1] + zone).astimezone(UTC)
    for name in zones:
        try:
            readings = [clock.replace(tzinfo=ZoneInfo(name), fold=fold) for fold in (0, 1)]
        except (ZoneInfoNotFoundError, ValueError):
            continue
        for reading in readings:
            if reading.tzname() == zone:
                return reading.astimezone(UTC)
    as_utc = clock.replace(tzinfo=UTC)
    return as_utc - round((as_utc - written) / _QUARTER_HOUR) * _QUARTER_HOUR
