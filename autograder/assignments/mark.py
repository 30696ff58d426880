"""What the marking of one answer gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mark:
    """The automatic mark of one question in one of our assignments."""

    points: float
    status: str
    mistake: str | None = None
    message: str = ""
    section: str = ""
