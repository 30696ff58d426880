"""Which files in source/NAME/ students get, which only the grader gets, and which nobody does.

A file goes out unless something says that it holds answers: its content, its name, or that only
the private parts of the assignment use it. Use by the parts that students see outweighs a name.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.authoring import passages
from autograder.authoring.passages import Passage, Role, fits, links, names, patterns
from autograder.authoring.source import Source
from regkit.assignment.manifest import MANIFEST_FILE
from regkit.assignment.protocol import saved_cells
from regkit.common.folders import plain_files
from regkit.common.saving import DRAFTS

_LITTER = (DRAFTS, ".ipynb_checkpoints", "__pycache__", "*.pyc", ".git", ".DS_Store", "Thumbs.db")
_BACKUP = re.compile(r"(^|/)(\.|~\$|#)|(~|\.(bak|orig|old|swp|tmp))$", re.IGNORECASE)
_TEXT_SOURCES = (".md", ".myst", ".markdown", ".rmd", ".qmd")
_MAY_HOLD_ANSWERS = {*_TEXT_SOURCES, ".ipynb", ".py", ".r", ".html", ".tex", ".txt"}
_EXPORTS = (".pdf", ".html", ".tex", ".py", ".docx", ".zip")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_MARKED = re.compile(
    rb"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)|\{(solution|rubric)\}|\bsolution\"?: *true"
)
_ANSWER_WORDS = r"(?!\w*(?:re|dis)solution)\w*(solutions?|answers?)(keys?)?|solns?|solved|rubrics?"
# These can also be the subject of a data set.
_DOUBTFUL_WORDS = (
    r"sols?|ans|keys?|mark(ing)? ?schemes?|marking|grading|grades|hidden|private|secrets?"
    r"|instructors?|teachers?|backups?"
)
_FOR_DRAW = "only the draw cell uses it"
_TELLING_NAME = re.compile(rf"\b({_ANSWER_WORDS}|{_DOUBTFUL_WORDS})\b")
_SUSPECT_NAME = re.compile(rf"{_TELLING_NAME.pattern}|\b(copy|old|draft|bak)\b|\(\d+\)")


@dataclass
class Sorted:
    """Files by their paths within the folder."""

    # Students get these with the solutions cleared.
    notebooks: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)
    # Each with the reason.
    withheld: dict[str, str] = field(default_factory=dict)
    # The withheld files that hidden tests or the marker need.
    for_grader: list[str] = field(default_factory=list)


def listing(folder: Path, ignore: Sequence[str] = ()) -> list[str]:
    """The files in a folder, without those that programs leave there."""
    return list(plain_files(folder, [*_LITTER, *ignore], follow_links=True))


def contents(folder: Path, files: Iterable[str]) -> dict[str, bytes]:
    return {file: (folder / file).read_bytes() for file in files}


def sort_files(folder: Path, ignore: Sequence[str] = (), source: Source | None = None) -> Sorted:
    """Sort an assignment's folder. A personal assignment has a `source`."""
    made = (f"{source.slug}.ipynb", MANIFEST_FILE) if source else ()
    files = [file for file in listing(folder, ignore) if file not in made]
    at_top = [file for file in files if file.endswith(".ipynb") and "/" not in file]
    notebooks = {file: saved_cells((folder / file).read_bytes()) for file in at_top}
    masters = [] if source else _masters(notebooks)
    text = list(passages.of_source(source)) if source else []
    text += [passage for master in masters for passage in passages.of_notebook(notebooks[master])]
    others = [file for file in files if file not in masters]
    judge, result = _Judge(folder, text, others, masters), Sorted([*made[:1], *masters])
    for file in others:
        cells = notebooks.get(file, [])
        is_copy = any("rk.my_data(" in "".join(c["source"]) for c in cells) or _questions(cells)
        reason = "a copy of the assignment" if is_copy else judge.objection(file)
        if reason:
            result.withheld[file] = reason
            result.for_grader += [file] if judge.grader_needs(file) else []
        else:
            (result.notebooks if file in notebooks else result.given).append(file)
    return result


def with_files(source: Source, folder: Path, ignore: Sequence[str] = ()) -> Source:
    """A personal assignment, with the files from `folder` that students get or its draw reads."""
    sorting = sort_files(folder, ignore, source)
    drawn_from = [file for file, reason in sorting.withheld.items() if reason == _FOR_DRAW]
    return replace(source, files=contents(folder, [*sorting.given, *drawn_from]))


def has_marked_solutions(path: Path) -> bool:
    """Whether a file is a notebook's source in text form, a backup or an export, with solutions."""
    if path.suffix.lower() in _TEXT_SOURCES and path.with_suffix(".ipynb").exists():
        return True
    suffixes = {part.lower().strip("~#") for part in path.suffixes}
    return bool(suffixes & _MAY_HOLD_ANSWERS and _MARKED.search(path.read_bytes()))


class _Judge:
    def __init__(
        self, folder: Path, text: list[Passage], files: list[str], masters: list[str]
    ) -> None:
        self._folder, self._passages, self._masters = folder, text, masters
        self._text = {role: "\n".join(p.text for p in text if p.role is role) for role in Role}
        # A module that the assignment imports, or a page that it links, may name further files.
        unread = {file for file in files if file.endswith((".py", ".md"))}
        for role in Role.CODE, Role.PROSE, Role.TEST:
            uses = links if role is Role.PROSE else names
            while used := {file for file in unread if uses(self._text[role], file)}:
                unread -= used
                for file in sorted(used):
                    self._text[role] += "\n" + (folder / file).read_text("utf-8", "replace")
        run = [p.text for p in text if p.role in (Role.CODE, Role.SOLUTION)]
        self._uses = [use for code in run for use in passages.file_uses(code)] if files else []
        self._strings = {role: patterns(text) for role, text in self._text.items()}

    def objection(self, file: str) -> str:
        """Why students must not get a file; empty if they may."""
        path, named = self._folder / file, {r for r in Role if names(self._text[r], file)}
        if file.endswith(".ipynb") and "/" in file:
            return "a notebook in a subfolder"
        if has_marked_solutions(path):
            return "holds solutions"
        if self._is_output(file):
            return "written by the notebook"
        asked_for = Role.SOLUTION in named and path.suffix != ".py"
        if re.search(rf"\b({_ANSWER_WORDS})\b", _words(file)):
            asked_for &= Role.PROSE in named
        else:
            # As in f"data/{name}.csv".
            asked_for |= fits(
                file, {s for s in self._strings[Role.CODE] if re.search(r"\w/.*\*", s)}
            )
        if Role.CODE in named or links(self._text[Role.PROSE], file) or asked_for:
            return ""
        if named == {Role.DRAW}:
            return _FOR_DRAW
        if _BACKUP.search(file):
            return "a hidden file or a backup"
        if _TELLING_NAME.search(_words(file)):
            return "named like answers"
        if Role.PROSE in named:
            return ""
        if any(_is_export(file, master) for master in self._masters):
            return "may be an export of the notebook"
        if Role.SOLUTION in named:
            return ""
        if self._repeats_solutions(path):
            return "holds solutions"
        needed = fits(file, self._strings[Role.CODE] | self._strings[Role.SOLUTION])
        if Role.NOTE in named and (links(self._text[Role.NOTE], file) or not needed):
            return "only a model answer or mark scheme shows it"
        wild = {pattern for pattern in self._strings[Role.TEST] if "*" in pattern}
        if (Role.TEST in named or fits(file, wild)) and not needed:
            return "only hidden tests use it"
        return ""

    def grader_needs(self, file: str) -> bool:
        """Students' code runs beside these files, so it gets no more than it must."""
        if file.endswith(".ipynb") or self._is_output(file):
            return False
        if file.lower().endswith(_PICTURES):
            return True
        tested = any(names(self._text[role], file) for role in (Role.TEST, Role.CODE))
        return tested or fits(file, self._strings[Role.TEST])

    def _is_output(self, file: str) -> bool:
        """Whether the notebook's first use of a file is to write it, so it may hold answers."""
        return next((writes for writes, strings in self._uses if fits(file, strings)), False)

    def _repeats_solutions(self, path: Path) -> bool:
        if path.suffix.lower() not in _MAY_HOLD_ANSWERS:
            return False
        cells = saved_cells(path.read_bytes()) if path.suffix == ".ipynb" else []
        held = _lines(
            "\n".join("".join(c["source"]) for c in cells) or path.read_text("utf-8", "replace")
        )
        shown = _lines(self._text[Role.CODE] + "\n" + self._text[Role.PROSE])
        solutions = [_lines(p.text) - shown for p in self._passages if p.role is Role.SOLUTION]
        if (every := set().union(*solutions)) and every <= held:
            return True
        # A short line, or a small part of a solution, can be the same by chance.
        sizes = [(len("".join(lines & held)), len("".join(lines))) for lines in solutions]
        return any(shared >= max(40, whole / 2) for shared, whole in sizes)


def _masters(notebooks: dict[str, list[Any]]) -> list[str]:
    """The notebooks that set questions, without their solved copies and old versions."""
    suspect = [file for file in notebooks if _SUSPECT_NAME.search(_words(file))]
    plain = [file for file in notebooks if file not in suspect]

    def is_copy(file: str, original: str) -> bool:
        same_name = file.startswith(original.removesuffix(".ipynb"))
        return same_name or bool(_questions(notebooks[file]) & _questions(notebooks[original]))

    own = [file for file in suspect if not any(is_copy(file, original) for original in plain)]
    return sorted(f for f in plain + own if _questions(notebooks[f])) or plain or suspect


def _questions(cells: list[Any]) -> set[str]:
    marks = [cell["metadata"].get("nbgrader", {}) for cell in cells]
    return {m.get("grade_id", "") for m in marks if any(map(m.get, ("grade", "solution", "task")))}


def _is_export(file: str, master: str) -> bool:
    file, stem = file.lower(), master.lower().removesuffix(".ipynb")
    return file.startswith(f"{stem}_files/") or file in [stem + suffix for suffix in _EXPORTS]


def _words(file: str) -> str:
    """hw1AnswerKey.pdf is "hw 1 answer key pdf"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z])|[_./-]", " ", file)
    return spaced.lower()


def _lines(code: str) -> set[str]:
    kept = [x for x in code.splitlines() if not re.match(r"\s*(#|import |from |$)", x)]
    return {"".join(line.split()) for line in kept}
