"""What the grader takes from a course's configuration. It is read without importing nbgrader."""

import os
from pathlib import Path

from autograder.course.database import database_path
from autograder.course.folder import SETTINGS_FILE, Course
from regkit.assignment.jupyter_settings import USUAL_EXCHANGE
from regkit.errors import RegkitError
from regkit.kernel.limits import Limits

# Loaded before forking if the assignment mentions the word. Each is safe to fork.
_LIBRARIES = {
    "pandas": ["pandas"],
    "matplotlib": ["matplotlib.pyplot"],
    "scipy": ["scipy.stats", "scipy.optimize"],
    "statsmodels": ["statsmodels.api", "statsmodels.formula.api"],
    "seaborn": ["seaborn"],
    "sklearn": ["sklearn.linear_model", "sklearn.metrics", "sklearn.model_selection"],
    "sympy": ["sympy"],
    "networkx": ["networkx"],
    "regkit": ["pandas", "matplotlib.pyplot", "statsmodels.formula.api", "regkit"],
}


def limits_of(course: Course) -> Limits:
    """The defaults, then nbgrader's time limit for a cell, then [grading] in course.toml."""
    limits = Limits()
    for section in "ExecutePreprocessor", "Execute":
        if "timeout" in course.config.get(section, {}):
            seconds = course.config[section].timeout
            seconds = seconds if seconds and seconds > 0 else limits.notebook_seconds
            limits = Limits.for_cells_of(seconds)
    caps = {k: v for k, v in course.table("grading").items() if k != "readable"}
    try:
        return limits.changed(caps)
    except RegkitError as error:
        raise RegkitError(f"[grading] in {SETTINGS_FILE}: {error}") from None


def confinement_of(
    course: Course, name: str, readable: tuple[str, ...] = ()
) -> tuple[tuple[str, ...], ...]:
    """The arguments of the Sandbox for an assignment."""
    directory = course.config.CourseDirectory
    root = Path(directory.root)
    steps = ("source", "submitted", "autograded", "feedback", "solution")
    folders = {step: root / directory.get(f"{step}_directory", step) for step in steps}
    private = [course.root, root, *folders.values()]
    private.append(course.config.Exchange.get("root") or USUAL_EXCHANGE)
    if database := database_path(directory.get("db_url", "")):
        private.append(root / database)

    text = b"".join(path.read_bytes() for path in (folders["source"] / name).glob("*.ipynb"))
    libraries = [
        m for word, modules in _LIBRARIES.items() if word.encode() in text for m in modules
    ]

    listed = course.table("grading").get("readable", [])
    if not isinstance(listed, list):
        raise RegkitError(f'In {SETTINGS_FILE}, readable must be a list: readable = ["/data"].')
    shared = [*(str(course.root / str(path)) for path in listed), *map(os.path.abspath, readable)]
    if missing := [path for path in shared if not os.path.exists(path)]:
        raise RegkitError(f"{missing[0]} is to be readable by students' code, but does not exist.")
    return tuple(libraries), tuple(map(str, private)), tuple(shared)
