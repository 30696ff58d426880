"""Find the assignment that a student names, from whichever folder their terminal is in."""

import os
from pathlib import Path

from regkit.assignment.manifest import MANIFEST_FILE
from regkit.common.resources import enclosing_workspace
from regkit.errors import RegkitError

_DEPTHS = ("*", "*/*", "*/*/*")


def locate(given: Path) -> Path:
    """`given` if it is right. Or else the one assignment of that name around or below here."""
    if given.is_file() or (given / MANIFEST_FILE).is_file() or len(given.parts) > 1:
        return given
    here, name = Path.cwd(), given.stem if given.suffix == ".ipynb" else given.name
    found = [folder for folder in (here, *here.parents) if (folder / MANIFEST_FILE).is_file()]
    if not (found and name in ("", found[0].name)):
        shown = os.environ.get("JUPYTER_SERVER_ROOT")
        roots = {here, enclosing_workspace() or here, Path(shown or here).resolve()}
        below = (root.glob(f"{depth}/{MANIFEST_FILE}") for root in roots for depth in _DEPTHS)
        beside = found[0].parent.glob(f"*/{MANIFEST_FILE}") if found else ()
        found = sorted({path.parent for paths in (*below, beside) for path in paths})
        if not name and not found:
            return given
        named = [folder for folder in found if folder.name.casefold() == name.casefold()]
        if len(named) != 1:
            raise RegkitError(_advice(name, named, found))
        found = named
    return found[0] / given if given.suffix == ".ipynb" else found[0]


def _advice(name: str, named: list[Path], found: list[Path]) -> str:
    if not found:
        return (
            f"There is no assignment {name} in or below {Path.cwd()}. Fetch it or unpack its zip "
            "first, or give the whole path of its folder."
        )
    choices = "".join(f'\n  regkit submit "{folder}"' for folder in named or found)
    if named:
        return f"Several folders hold {name}. Name the one with your work:{choices}"
    return f"{f'There is no assignment {name} here. ' if name else ''}Name one of these:{choices}"
