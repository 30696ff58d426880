"""What this class leaves out: the [edition] table of course.toml."""

import re
from dataclasses import dataclass
from pathlib import Path

from autograder.course.folder import SETTINGS_FILE, SOURCES, Course
from regkit.common.messages import suggestion
from regkit.common.resources import bundled
from regkit.errors import RegkitError

TEMPLATE = """
[edition]
# What `autograder edition` gives your students. Without these lines, it is the whole course.
# chapters = ["0-13", 16]
# skip = ["04-leverage/plausible"]    # exercises, assignments' questions, or whole cases
"""
WHERE = f"under [edition] in {SETTINGS_FILE}"


@dataclass(frozen=True)
class Syllabus:
    course: Course

    def sources(self, folder: str) -> dict[str, Path]:
        """The chapters, cases or pages, by name. The instructor's own replace ours."""
        roots = bundled("course"), self.course.root
        found = {path.stem: path for root in roots for path in (root / folder).glob("[!.]*.md")}
        return {name: found[name] for name in sorted(found) if name not in ("LICENSE", "README")}

    def chapters(self) -> dict[str, Path]:
        known = self.sources("chapters")
        if "chapters" not in self._table():
            return known
        chosen = {name for word in self._list("chapters") for name in named(word, known)}
        if not chosen:
            raise RegkitError(f"chapters is empty {WHERE}. List some, or remove that line.")
        return {name: path for name, path in known.items() if name in chosen}

    def dropped(self) -> set[str]:
        return self.sources("chapters").keys() - self.chapters().keys()

    def skips(self) -> dict[str, set[str]]:
        """By source, the exercises to skip. "" stands for the whole of a case."""
        found: dict[str, set[str]] = {}
        for entry in self._list("skip"):
            cases = self.sources("cases")
            assignments = {path.stem: path for path in (self.course.root / SOURCES).glob("*.md")}
            source, _, exercise = map(str.strip, entry.partition("/"))
            names = named(source, self.sources("chapters") | cases | assignments)
            if len(names) > 1 or not (exercise or names[0] in cases):
                raise RegkitError(
                    f"skip has {entry!r} {WHERE}. Name one exercise, as in {names[0]}/NAME. "
                    "To drop a whole chapter, leave it out of `chapters`."
                )
            found.setdefault(names[0], set()).add(exercise)
        return found

    def skipped_in(self, name: str) -> frozenset[str]:
        return frozenset(self.skips().get(name, ()))

    def _table(self) -> dict[str, object]:
        table = self.course.settings.get("edition", {})
        if not isinstance(table, dict) or table.keys() - {"chapters", "skip"}:
            raise RegkitError(f"The only settings {WHERE} are chapters and skip.")
        return table

    def _list(self, key: str) -> list[str]:
        value = self._table().get(key, [])
        words = ",".join(map(str, value if isinstance(value, list) else [value])).split(",")
        return [word.strip() for word in words if word.strip()]


def number_of(name: str) -> int | None:
    return int(found[0]) if (found := re.match(r"\d+", name)) else None


def named(word: str, known: dict[str, Path]) -> list[str]:
    """The sources that go by a name, a number, or a range of numbers such as 1-8."""
    found = [name for name in known if name.casefold() == word.removesuffix(".md").casefold()]
    if not found and (span := re.fullmatch(r"(\d{1,9})(?: *[-–] *(\d{1,9}))?", word)):
        numbers = range(int(span[1]), int(span[2] or span[1]) + 1)
        found = [name for name in known if (n := number_of(name)) is not None and n in numbers]
    if not found:
        raise RegkitError(f"The course has no {word!r}, named {WHERE}. {suggestion(word, known)}")
    return found
