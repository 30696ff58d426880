"""Fill a course's slides/ folder. The instructor's own sources there replace ours."""

import itertools
from pathlib import Path

import nbformat

from autograder.course.syllabus import Syllabus
from autograder.slides.composing import compose
from autograder.slides.layout import Screen
from autograder.slides.source import read_deck
from autograder.slides.writing import fingerprint, notebook, page
from regkit.common.resources import bundled
from regkit.common.saving import together
from regkit.sources.names import named

FOLDER = "slides"


def decks_named(syllabus: Syllabus, words: list[str]) -> list[Path]:
    """By name or number. With no words, those that teach no chapter which the class leaves out."""
    known = syllabus.sources(FOLDER)
    if not words:
        dropped = syllabus.dropped()
        return [path for path in known.values() if not (dropped and dropped & _chapters(path))]
    return [known[name] for word in words for name in named(word, known, "There is no deck {}")]


def _chapters(path: Path) -> set[str]:
    """An instructor's deck is always wanted, unless it has a chapter's name."""
    ours = path.parent.parent == bundled("course")
    return {part.chapter for part in read_deck(path)} if ours else {path.stem}


def make_deck(path: Path, syllabus: Syllabus) -> tuple[list[Screen], Path | None]:
    """Its screens, and where an edited notebook that was in the way is now."""
    screens, out = compose(path, syllabus), syllabus.course.root / FOLDER
    target, kept = out / f"{path.stem}.ipynb", None
    with together() as batch:
        if target.exists() and _was_edited(target):
            names = (target.with_stem(f"{path.stem}-edited-{n}") for n in itertools.count(1))
            batch.write(kept := next(x for x in names if not x.exists()), target.read_bytes())
        batch.write(target, notebook(screens))
        batch.write(out / f"{path.stem}.html", page(screens, notes=False))
        batch.write(out / f"{path.stem}-notes.html", page(screens, notes=True))
    return screens, kept


def _was_edited(path: Path) -> bool:
    try:
        found = nbformat.read(path, 4)
        return found.metadata["regkit"]["slides"] != fingerprint(found.cells)
    except (ValueError, LookupError, AttributeError, nbformat.ValidationError):
        return True
