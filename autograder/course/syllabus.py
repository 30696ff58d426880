"""What this class leaves out: the [edition] table of course.toml."""

from dataclasses import dataclass
from pathlib import Path

from autograder.course.folder import SETTINGS_FILE, SOURCES, Course
from regkit.common.resources import bundled
from regkit.common.saving import write_whole
from regkit.errors import RegkitError
from regkit.sources.names import named, sources_in

TEMPLATE = """
[edition]
# What `autograder edition` gives your students. Without these lines, it is the whole course.
# chapters = ["0-13", 16]
# skip = ["04-leverage/plausible"]    # exercises, assignments' questions, or whole cases
"""
WHERE = f"under [edition] in {SETTINGS_FILE}"
_SETTINGS = ("chapters", "skip")
_MISSING = f"The course has no {{}}, named {WHERE}"


@dataclass(frozen=True)
class Syllabus:
    course: Course

    def sources(self, folder: str) -> dict[str, Path]:
        """The chapters, cases, pages or slides, by name. The instructor's own replace ours."""
        return sources_in(bundled("course") / folder, self.course.root / folder)

    def readings(self) -> dict[str, Path]:
        return self.sources("chapters") | self.sources("cases")

    def with_exercises(self) -> dict[str, Path]:
        return self.readings() | sources_in(self.course.root / SOURCES)

    def copy(self, path: Path) -> str:
        """Give the instructor their own copy of a source, to edit, and say so."""
        own = Path(path.parent.name, path.name)
        if (self.course.root / own).exists():
            return f"You already have {own.as_posix()}."
        write_whole(self.course.root / own, path.read_bytes())
        return f"Made {own.as_posix()}."

    def chapters(self) -> dict[str, Path]:
        known = self.sources("chapters")
        if "chapters" not in self.course.table("edition", _SETTINGS):
            return known
        chosen = {name for word in self._list("chapters") for name in named(word, known, _MISSING)}
        if not chosen:
            raise RegkitError(f"chapters is empty {WHERE}. List some, or remove that line.")
        return {name: path for name, path in known.items() if name in chosen}

    def dropped(self) -> set[str]:
        return self.sources("chapters").keys() - self.chapters().keys()

    def skips(self) -> dict[str, set[str]]:
        """By source, the exercises to skip. "" stands for the whole of a case."""
        found: dict[str, set[str]] = {}
        for entry in self._list("skip"):
            source, _, exercise = map(str.strip, entry.partition("/"))
            names = named(source, self.with_exercises(), _MISSING)
            if len(names) > 1 or not (exercise or names[0] in self.sources("cases")):
                raise RegkitError(
                    f"skip has {entry!r} {WHERE}. Name one exercise, as in {names[0]}/NAME. "
                    "To drop a whole chapter, leave it out of `chapters`."
                )
            found.setdefault(names[0], set()).add(exercise)
        return found

    def skipped_in(self, name: str) -> frozenset[str]:
        return frozenset(self.skips().get(name, ()))

    def _list(self, key: str) -> list[str]:
        value = self.course.table("edition", _SETTINGS).get(key, [])
        words = ",".join(map(str, value if isinstance(value, list) else [value])).split(",")
        return [word.strip() for word in words if word.strip()]
