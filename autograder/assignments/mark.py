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
    # The student's own earlier answers, if it was marked on those: "your power of 0.5".
    given: str = ""
    # To be shown only once the work is closed: the true key, and a message that holds nothing back.
    right: str = ""
    disclosure: str = ""


@dataclass(frozen=True)
class Marking:
    marks: dict[str, Mark]
    # For the instructor: any of these makes the outcome "needs a look".
    concerns: list[str]
