"""Small pieces of the commands' messages."""

from collections.abc import Collection, Mapping

from regkit.common.messages import listing


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def figure(points: float | None) -> str:
    return "" if points is None else f"{points:.4f}".rstrip("0").rstrip(".")


def basis(given: str) -> str:
    """What comes before the message for an answer that was marked on earlier wrong ones."""
    return f"Marked on the basis of {given}. "


def printable(text: str) -> str:
    """A message can quote a student's output, which must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def listed(groups: Mapping[str, Collection[str]], prefix: str = "") -> list[str]:
    """A line for each heading that has anybody under it."""
    return [f"{prefix}{heading}: {listing(who)}." for heading, who in groups.items() if who]
