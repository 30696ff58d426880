"""Find sources by their names and numbers."""

import re
from collections.abc import Collection
from pathlib import Path

from regkit.common.messages import suggestion
from regkit.errors import InputError


def sources_in(*folders: Path) -> dict[str, Path]:
    """In the order of their names. One in a later folder replaces an earlier one of that name."""
    found = {path.stem: path for folder in folders for path in folder.glob("[!.]*.md")}
    return {name: found[name] for name in sorted(found) if name not in ("LICENSE", "README")}


def number_of(name: str) -> int | None:
    return int(found[0]) if (found := re.match(r"\d+", name)) else None


def named(word: str, known: Collection[str], missing: str) -> list[str]:
    """Those that go by a name, a number, or a range such as 1-8. `missing` has {} for the word."""
    word = word.strip().removesuffix(".md")
    found = [name for name in known if name.casefold() == word.casefold()]
    if not found and (span := re.fullmatch(r"(\d{1,9})(?: *[-–] *(\d{1,9}))?", word)):
        numbers = range(int(span[1]), int(span[2] or span[1]) + 1)
        found = [name for name in known if (n := number_of(name)) is not None and n in numbers]
    if not found:
        raise InputError(f"{missing.format(repr(word))}. {suggestion(word, known)}")
    return found
