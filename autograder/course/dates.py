"""Read a date and time as an instructor types it: rightly, or not at all."""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from regkit.common.messages import suggestion
from regkit.errors import RegkitError

_EXAMPLE = 'Write it like "2027-03-05 17:00" or "5 March 2027 5pm America/Chicago".'
_CLOCK = re.compile(
    r"(?:^|[ ,T]|(?<=\d)t)(\d\d?)(?=:\d\d| ?[aApP]\.?[mM]\b)(?::(\d\d))?(?::(\d\d)(?:\.\d+)?)?"
    r" ?(?:([aApP])\.?[mM]\b\.?)?"
)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE)


def read_moment(text: str, home: ZoneInfo) -> datetime:
    """The moment in UTC. With no zone it is in `home`; with no time, the end of the day."""
    text = " ".join(text.replace("\u2212", "-").split())
    found = _CLOCK.search(text)
    day = _day(text[: found.start()] if found else text, text)
    clock = datetime.combine(day, _time(found, text) if found else time(23, 59, 59))
    named = text[found.end() :].strip(" ()") if found else ""
    abbreviated = bool(re.fullmatch("[A-Za-z]{2,5}", named)) and named.upper() not in ("UTC", "GMT")
    zone = home if abbreviated or not named else _zone(named)
    readings = [clock.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    if readings[0].astimezone(UTC).astimezone(zone).replace(tzinfo=None) != clock:
        raise RegkitError(f"{text} does not exist in {zone}: the clocks go forward then.")
    if abbreviated:
        # CST alone is the name of three zones, and people write PST in summer.
        readings = [reading for reading in readings if reading.tzname() == named.upper()]
        if not readings:
            raise RegkitError(
                f"The course's zone, {home}, is on {clock.replace(tzinfo=home).tzname()} that day, "
                f"not {named}. Leave {named} out, or name a zone such as America/Los_Angeles."
            )
    if len({reading.utcoffset() for reading in readings}) > 1:
        raise RegkitError(
            f"{text} comes twice in {zone}, as the clocks go back. End it with {readings[0]:%z} "
            f"for the first or {readings[1]:%z} for the second."
        )
    return readings[0].astimezone(UTC)


def named_zone(name: str) -> ZoneInfo:
    if known := _zones().get(name.lower().replace(" ", "_")):
        return ZoneInfo(known)
    advice = suggestion(name, _zones().values(), "Name one such as America/Chicago.")
    raise RegkitError(f"{name} is not a time zone. {advice}")


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _zone(named: str) -> tzinfo:
    if named.upper() in ("Z", "UTC", "GMT"):
        return UTC
    if (offset := _OFFSET.fullmatch(named)) and int(offset[2]) <= 14:
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size)
    return named_zone(named)


def _time(found: re.Match[str], text: str) -> time:
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if hour > 23 or max(minute, second) > 59 or (found[4] and not 1 <= hour <= 12):
        raise RegkitError(f"There is no such time as in {text!r}. {_EXAMPLE}")
    if found[4]:
        hour = hour % 12 + 12 * (found[4].lower() == "p")
    if found[4] and (hour, minute) == (0, 0):
        raise RegkitError(f"{text} could start or end that day. Write 00:00 or 23:59.")
    return time(hour, minute, second)


def _day(part: str, text: str) -> date:
    part = re.sub(r"\bat$", "", part).strip(" ,")
    if not re.search(r"(?<!\d)20\d\d(?!\d)", part):
        raise RegkitError(f"{text!r} needs a date with its year in four digits. {_EXAMPLE}")
    # Whatever the text leaves open comes out differently in the two readings.
    defaults = {False: datetime(2001, 1, 1, 1, 1), True: datetime(2002, 3, 3, 3, 3)}
    year_first = bool(re.search(r"\d{4}[-/.]\d", part))
    try:
        readings = [
            parser.parse(part, default=default, dayfirst=first and not year_first, ignoretz=True)
            for first, default in defaults.items()
        ]
    except (ValueError, OverflowError):
        raise RegkitError(f"{text!r} is not a date and time. {_EXAMPLE}") from None
    if [reading.time() for reading in readings] != [d.time() for d in defaults.values()]:
        raise RegkitError(f"The time in {text!r} is not clear. {_EXAMPLE}")
    one, other = (reading.date() for reading in readings)
    if one != other:
        raise RegkitError(f"{text!r} could be {one:%d %B} or {other:%d %B}. {_EXAMPLE}")
    for word in re.findall("[A-Za-z]{3,}", part):
        weekday = parser.parserinfo().weekday(word)
        if weekday not in (None, one.weekday()):
            raise RegkitError(f"{one} is a {calendar.day_name[one.weekday()]}, not a {word}.")
    if re.search(r"\b(?!ST|ND|RD|TH)[A-Z]{2,5}$", part) and not re.search(r"[A-Z]{3} \d", part):
        raise RegkitError(f"Give a time before the zone in {text!r}. {_EXAMPLE}")
    return one
