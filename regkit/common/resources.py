"""Where the data sets, notebooks and course sources are, in a wheel or a checkout."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent.parent

# Beside the notebooks: their keys, and the learner's progress.
STATE_FOLDER = ".regkit"


def bundled(folder: Literal["datasets", "notebooks", "course"]) -> Path:
    in_wheel = _PACKAGE / "bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / folder


def enclosing_workspace(start: Path = Path()) -> Path | None:
    """The learner's folder of notebooks, if `start`, or the current directory, is in one."""
    here = start.absolute()
    return next((f for f in (here, *here.parents) if (f / STATE_FOLDER / "keys").is_dir()), None)
