"""What the marking of reported answers gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mark:
    """The automatic mark of one question in one of our assignments."""

    points: float
    status: str
    mistake: str | None = None
    message: str = ""
    section: str = ""


@dataclass(frozen=True)
class Marking:
    marks: dict[str, Mark]
    # For the instructor: any of these makes the outcome "needs a look".
    concerns: list[str]
