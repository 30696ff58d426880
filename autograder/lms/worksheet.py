"""Moodle's grading worksheet. Its words are translated, so it is read by its shape.

Its columns come in this order: the participant's number, who they are, the status, their group,
the grade, the maximum, whether the grade can be changed, and the time of handing in.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from autograder.course.people import letters
from autograder.lms.local_words import has_date, read_span, read_times
from regkit.data.grid import Grid

PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")
_NUMBER = re.compile(r"\d[\d.,]*")
_STATUS = ("status", "statut", "estado", "estatus", "estat", "stato")
_GROUP = ("group", "groupe", "gruppe", "grupo", "gruppo", "groep", "grup", "grupp", "grupa")
# In each language pack, a draft alone has words in brackets: "Draft (not submitted)".
_DRAFT = re.compile(r"[(（]|^(draft|brouillon|entwurf)", re.IGNORECASE)
# The time of these is not that of any work.
_REOPENED = ("reopened", "rouvert", "erneutgeoffnet", "reabiert", "reabert", "riapert", "heropend")


@dataclass(frozen=True)
class Row:
    """What Moodle says of one participant. Times are on the clock, in ISO form, with no zone."""

    number: str
    name: str
    group: str
    status: str
    handed_in: bool
    draft: bool
    late: bool
    # Empty, or None, if there is none or it could not be read.
    time: str
    extension: str
    seconds_late: float | None
    # When we read it, in UTC.
    read: str


@dataclass(frozen=True)
class Worksheet:
    grid: Grid
    # Positions of columns.
    grade: int
    maximum: int | None
    status: int | None
    time: int | None
    name: int | None
    group: int | None

    @classmethod
    def of(cls, grid: Grid) -> "Worksheet | None":
        if not grid.rows or not all(PARTICIPANT.fullmatch(row[0]) for row in grid.rows):
            return None
        titles, columns = [*map(letters, grid.header)], [*zip(*grid.rows, strict=True)]

        def titled(*names: str) -> int | None:
            return next((i for i, title in enumerate(titles) if title in names), None)

        def is_times(i: int) -> bool:
            return all(cell == "-" or has_date(cell) for cell in columns[i])

        def is_maximum(i: int) -> bool:
            return (
                len(set(columns[i])) == 1
                and bool(_NUMBER.fullmatch(columns[i][0]))
                and all(cell.replace(" ", "")[:1].isalpha() for cell in columns[i + 1])
                and any(map(is_times, range(i + 2, len(titles))))
            )

        # Someone may have deleted columns, and then only their titles tell.
        is_titled = titles[0] in ("identifier", "identifiant") or titled("bewertung")
        maximum = (
            titled("maximumgrade", "notemaximale", "bestwertung", "scale") if is_titled else None
        )
        maximum = maximum or next(filter(is_maximum, range(len(titles) - 3, 2, -1)), None)
        grade = titled("grade", "note", "bewertung") if is_titled else None
        if not (grade := grade or (maximum and maximum - 1)):
            return None
        # The last column of times is that of the grade.
        times = [*filter(is_times, range((maximum or grade) + 1, len(titles)))]
        time = titled("lastmodifiedsubmission") or (times[0] if len(times) > 1 else None)
        group, status = titled(*_GROUP), titled(*_STATUS)
        if status is None and time:
            before = [i for i in range(1, grade) if i != group and not is_times(i)]
            telling = [i for i in before if any(re.search(r" - |[(（]", c) for c in columns[i])]
            status = max(telling or before, default=None)
        named = 1 not in (status, grade, maximum) and "@" not in columns[1][0]
        return cls(grid, grade, maximum, status, time, 1 if named else None, group)

    @property
    def out_of(self) -> str:
        """The text of the maximum grade, or of the scale that stands in its place."""
        return "" if self.maximum is None else self.grid.rows[0][self.maximum]

    def rows(self) -> list[Row]:
        def column(position: int | None) -> list[str]:
            return ["" if position is None else row[position] for row in self.grid.rows]

        statuses = [status.replace("&nbsp;", " ") for status in column(self.status)]
        parts = [re.split(r" [-–] ", status) for status in statuses]
        times = read_times(column(self.time))
        extensions = read_times([next(filter(has_date, each), "") for each in parts])
        names, groups, cells = column(self.name), column(self.group), column(self.time)
        now, rows = datetime.now(UTC).replace(tzinfo=None).isoformat(), []
        for i, (state, *remarks) in enumerate(parts):
            late = next((r for r in remarks if re.search(r"\d", r) and not has_date(r)), "")
            span, time, extension = read_span(late), times[i], extensions[i]
            found = PARTICIPANT.fullmatch(self.grid.rows[i][0])
            rows.append(
                Row(
                    number=found[2] if found else "",
                    name=names[i],
                    group=groups[i],
                    status=statuses[i],
                    handed_in=bool(state or time)
                    and (cells[i] != "-" or bool(late or _DRAFT.search(state)))
                    and not letters(state).startswith(("nosubmission", *_REOPENED)),
                    draft=bool(_DRAFT.search(state)),
                    late=bool(late),
                    time=time.isoformat() if time else "",
                    extension=extension.isoformat() if extension else "",
                    seconds_late=span.total_seconds() if span else None,
                    read=now,
                )
            )
        return rows
