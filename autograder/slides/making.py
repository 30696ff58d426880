"""Fill a course's slides/ folder. The instructor's own sources there replace ours."""

import itertools
from pathlib import Path

import nbformat

from autograder.slides.composing import Material, compose
from autograder.slides.layout import Screen
from autograder.slides.writing import fingerprint, notebook, page
from regkit.bank.reading import bank_files
from regkit.common.resources import bundled
from regkit.common.saving import together

FOLDER = "slides"


def sources_in(root: Path, *folders: str) -> dict[str, Path]:
    places = [place / folder for place in (bundled("course"), root) for folder in folders]
    found = {path.stem: path for place in places for path in place.glob("[!.]*.md")}
    return {name: found[name] for name in sorted(found) if name != "README"}


def material_of(root: Path) -> Material:
    return Material(sources_in(root, "chapters", "cases"), bank_files(root / "bank"))


def make_deck(path: Path, material: Material, out: Path) -> tuple[list[Screen], Path | None]:
    """Its screens, and where an edited notebook that was in the way is now."""
    screens, target, kept = compose(path, material), out / f"{path.stem}.ipynb", None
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
